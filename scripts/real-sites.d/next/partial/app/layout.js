import Menu from "./menu";

export const metadata = { title: "Seed library" };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <nav><a href="/">Home</a> <a href="/half/">Tomatoes</a> <a href="/clock/">Hours</a> <Menu /></nav>
        <main>{children}</main>
      </body>
    </html>
  );
}
