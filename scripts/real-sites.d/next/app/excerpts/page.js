import { beans, peas } from "../texts";

export default function Page() {
  return <><h1>Latest</h1><h2><a href="/beans/">Beans</a></h2><p>{beans}</p><h2><a href="/peas/">Peas</a></h2><p>{peas}</p></>;
}
