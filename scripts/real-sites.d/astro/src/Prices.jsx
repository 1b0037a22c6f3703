export default function Prices() {
  return <p>Membership costs five coins a year and covers twelve packets of seed.</p>;
}
