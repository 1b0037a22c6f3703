export default function Page() {
  return <><h1>Contact</h1><p>Ring the bell.</p></>;
}
