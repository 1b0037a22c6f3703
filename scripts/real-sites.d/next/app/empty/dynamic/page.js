"use client";
import dynamic from "next/dynamic";

const Notes = dynamic(() => import("../../notes"), { ssr: false });

export default function Page() {
  return <Notes />;
}
