import Notes from "../../notes";

export default function Page() {
  return <><h1>Tomatoes</h1><Notes placeholder={<p>Loading…</p>} /></>;
}
