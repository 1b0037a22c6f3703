import { peas } from "../texts";

export default function Page() {
  return <article><h1>Peas</h1><p>{peas}</p></article>;
}
