import Notes from "../../notes";

export default function Page() {
  const bar = <div className="h-4 rounded bg-gray-200" />;
  return <Notes placeholder={<div className="animate-pulse">{bar}{bar}{bar}</div>} />;
}
