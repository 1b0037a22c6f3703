// The parts that views are made of. Crawled strings only ever become text nodes.
const BATCH = 100;
const MAX_PRINTED = 5000; // of one list
let printing = false;

const numbers = new Intl.NumberFormat("en");
const number = (value) => (typeof value === "number" ? numbers.format(value) : "");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

// `what` is a tag with classes, such as "p.muted". Children that are false or empty are left out.
function element(what, children = [], attributes = {}) {
  const [tag, ...classes] = what.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of [children].flat(3)) if (child) node.append(child);
  return node;
}

function address(state) {
  const given = Object.entries(state).filter(([, value]) => value);
  return `#${new URLSearchParams(given)}`.replaceAll("%2F", "/").replaceAll("%3A", ":");
}

const pageLink = (page) => element("a.url", page.name, { href: address({ page: page.url }) });
const heading = (children) => element("h1", children, { tabindex: -1 });
const fateLabel = (page) => element("span.fate", [element(`i.${page.fate}`), index.fates[page.fate][0]]);

function section(title, note, ...children) {
  return element("section", [element("h2", [title, " ", element("span.muted", note)]), children]);
}

// Fill `parent` a batch at a time. Returns the line that says how much is shown, and shows more.
// The address keeps the number shown, under `key`, so that Back finds the list as it was.
function inBatches(parent, items, make, key, batch = BATCH) {
  const said = element("span.muted");
  const button = element("button", "Show more");
  const line = element("p.more", [said, button]);
  let shown = 0;

  function showUpTo(limit) {
    for (const item of items.slice(shown, limit)) parent.append(make(item));
    shown = Math.min(limit, items.length);
    said.textContent = `These are the first ${number(shown)} of ${number(items.length)}.`;
    line.hidden = shown === items.length;
  }
  button.onclick = () => {
    const first = shown;
    showUpTo(shown + Math.max(shown, BATCH));
    amendAddress({ [key]: shown });
    parent.children[first].querySelector("a")?.focus();
  };
  const wanted = Math.max(Math.floor(readAddress()[key]) || 0, batch);
  showUpTo(printing ? Math.max(wanted, MAX_PRINTED) : wanted);
  return line;
}

function linkList(items, key) {
  const list = element("ul.card");
  const more = inBatches(list, items, (page) => element("li", pageLink(page)), key, 30);
  return element("div.columns", [list, more]);
}
