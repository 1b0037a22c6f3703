"use client";
import { useEffect, useState } from "react";

export default function Notes({ placeholder = null }) {
  const [notes, setNotes] = useState(null);
  useEffect(() => {
    fetch("/notes.json").then((response) => response.json()).then(setNotes);
  }, []);
  return notes ? notes.map((note) => <p key={note}>{note}</p>) : placeholder;
}
