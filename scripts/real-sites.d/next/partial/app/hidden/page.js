import { beans } from "../../../app/texts";

export default function Page() {
  return <><h1>Beans</h1><p>{beans}</p></>;
}
