"use client";
import { useEffect, useState } from "react";

export default function Menu() {
  const [mounted, setMounted] = useState(false);
  useEffect(() => setMounted(true), []);
  return mounted && <a href="/hidden/">Beans</a>;
}
