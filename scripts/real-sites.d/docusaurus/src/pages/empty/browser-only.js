import BrowserOnly from "@docusaurus/BrowserOnly";
import Layout from "@theme/Layout";

export default function Page() {
  return <Layout title="Prices"><main><BrowserOnly>{() => <p>Membership costs five coins a year and covers twelve packets of seed.</p>}</BrowserOnly></main></Layout>;
}
