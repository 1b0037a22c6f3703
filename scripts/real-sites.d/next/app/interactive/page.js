"use client";
import { useState } from "react";

export default function Page() {
  const [count, setCount] = useState(1);
  return <><h1>Packets</h1><p>One packet sows a row of three metres. Count how many your plot needs.</p><button onClick={() => setCount(count + 1)}>{count}</button></>;
}
