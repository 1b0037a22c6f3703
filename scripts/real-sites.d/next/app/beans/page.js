import { beans } from "../texts";

export default function Page() {
  return <article><h1>Beans</h1><p>{beans}</p></article>;
}
