"use client";
import { useEffect, useState } from "react";

export default function Page() {
  const [now, setNow] = useState("");
  useEffect(() => setNow(`It is now ${new Date().toLocaleTimeString()}.`), []);
  return <><h1>Hours</h1><p>We open on Saturdays from ten until two, and on the first Wednesday evening of each month.</p><p>{now}</p></>;
}
