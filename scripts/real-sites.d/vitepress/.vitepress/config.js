const paths = "beans peas short excerpts gallery japanese code empty/client-only empty/mounted".split(" ");

export default {
  title: "Seed library",
  srcDir: "docs",
  sitemap: { hostname: "https://site.example" },
  themeConfig: {
    search: { provider: "local" },
    nav: [{ text: "Guides", link: "/beans" }],
    sidebar: paths.map((path) => ({ text: path, link: `/${path}` })),
    editLink: { pattern: "https://code.example/:path" },
    footer: { message: "Run by volunteers. Open on Saturdays from ten until two." },
  },
};
