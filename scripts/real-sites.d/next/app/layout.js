import Link from "next/link";

export const metadata = { title: "Seed library" };
const paths = `beans peas short excerpts gallery japanese interactive search
  empty/effect empty/skeleton empty/suspense empty/dynamic`.split(/\s+/);

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <header>
          <Link href="/">Seed library</Link>
          <nav>{paths.map((path) => <Link key={path} href={`/${path}/`}>{path} </Link>)}</nav>
        </header>
        <main>{children}</main>
        <div className="cookies"><p>We use one cookie to remember your basket, and no others.</p></div>
        <footer>Run by volunteers. Open on Saturdays from ten until two.</footer>
      </body>
    </html>
  );
}
