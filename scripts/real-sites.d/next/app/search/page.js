export default function Page() {
  return <><h1>Search</h1><form action="/search/"><label>Plant name <input name="q" /></label><button>Search</button></form></>;
}
