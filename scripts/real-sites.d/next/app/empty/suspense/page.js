"use client";
import { useSearchParams } from "next/navigation";
import { Suspense } from "react";

function Prices() {
  return <p>Membership costs five coins a year and covers twelve packets of seed. {useSearchParams().get("code")}</p>;
}

export default function Page() {
  return <><h1>Prices</h1><Suspense fallback={<p>Fetching the latest prices, please wait</p>}><Prices /></Suspense></>;
}
