export default function Page() {
  return <><h1>Gallery</h1>{["Bean", "Pea", "Leek"].map((name) => <img key={name} src="/leaf.svg" alt={name} />)}</>;
}
