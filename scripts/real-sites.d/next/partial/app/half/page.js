import Notes from "../../../app/notes";

export default function Page() {
  return <><h1>Tomatoes</h1><p>These notes follow a tomato from the packet to the next harvest of seed.</p><Notes /></>;
}
