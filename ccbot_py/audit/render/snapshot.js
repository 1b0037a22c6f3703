// What a visitor gets: the visible part of the page as HTML, with shadow roots in their places,
// and every link that CCBot would follow, even in a menu that is closed.
(maxLength) => {
  const NOT_TEXT = new Set(["script", "style", "noscript", "template", "svg", "math", "iframe"]);
  const escaped = (text) => text.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const html = [];
  const links = new Set();

  const isConsentBanner = (element, style) =>
    style.position === "fixed" &&
    !element.querySelector("main, h1") &&
    element.textContent.length < 3000 &&
    /cookie|consent/i.test(element.textContent);

  const childrenOf = (element) => {
    const slotted = element.localName === "slot" ? element.assignedNodes() : [];
    const shadow = element.shadowRoot ?? window[Symbol.for("shadows")]?.get(element); // shadows.js
    return slotted.length ? slotted : (shadow ?? element).childNodes;
  };

  // Unlike `display: none`, `visibility: hidden` can be undone by a child.
  const visit = (node, shown, veiled = false) => {
    if (node.nodeType === Node.TEXT_NODE && shown && !veiled) html.push(escaped(node.data));
    if (node.nodeType !== Node.ELEMENT_NODE || NOT_TEXT.has(node.localName)) return;
    const tag = node.localName;
    const isLink = (tag === "a" || tag === "area") && node.hasAttribute("href");
    if (isLink && !/nofollow/i.test(node.rel)) links.add(node.href);
    if (shown) {
      const style = getComputedStyle(node);
      shown = style.display !== "none" && !isConsentBanner(node, style);
      veiled = style.visibility !== "visible";
    }
    if (shown) {
      const names = ["id", "class", "role", "href"].filter((name) => node.hasAttribute(name));
      const pairs = names.map((name) => ` ${name}="${escaped(node.getAttribute(name))}"`);
      html.push(`<${tag}${pairs.join("")}>`);
    }
    for (const child of childrenOf(node)) visit(child, shown, veiled);
    if (shown && tag !== "br") html.push(`</${tag}>`);
  };

  html.push(`<title>${escaped(document.title)}</title>`);
  if (document.body) visit(document.body, true);
  return {
    html: html.join("").slice(0, maxLength).toWellFormed(),
    links: [...links].slice(0, 5000),
    beacons: window[Symbol.for("beacons")]?.slice(0, 5000) ?? [], // from beacons.js
  };
}
