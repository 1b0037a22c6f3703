export default {
  title: "Seed library",
  url: "https://site.example",
  baseUrl: "/",
  trailingSlash: true,
  staticDirectories: ["public"],
  presets: [["classic", { docs: { editUrl: "https://code.example/" }, blog: { onUntruncatedBlogPosts: "ignore" } }]],
  themeConfig: {
    announcementBar: { content: "The autumn seed swap takes place in the town hall this year." },
    navbar: {
      title: "Seed library",
      items: [
        { to: "/docs/beans/", label: "Guides" },
        { to: "/blog/", label: "Blog" },
        { to: "/empty/browser-only/", label: "Prices" },
      ],
    },
    footer: { copyright: "Run by volunteers. Open on Saturdays from ten until two." },
  },
};
