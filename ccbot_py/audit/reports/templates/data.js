"use strict";
// The report's data, as embedded.py writes it.
const $ = (id) => document.getElementById(id);
const index = JSON.parse($("index").textContent);

// Every URL that the report names. Only those of the ledger have a fate.
const pages = index.urls.map((url, place) => {
  const [fate, reason, http, title, words, depth] = index.pages[place] ?? [];
  const links = index.linkCounts?.[place];
  const name = index.names[place];
  return { place, url, name, fate, reason, http, title, words, depth, links, found: [], broken: [] };
});
const ledger = pages.slice(0, index.pages.length);
const pagesAt = (places) => places.map((place) => pages[place]);
const fullName = (page) => (page.name.startsWith("/") ? index.origin + page.name : page.name);
const targetOf = (page) => pages[index.targets[page.place]];

for (const problem of index.problems) {
  problem.findings = problem.findings.map(([place, detail, sources]) => {
    const found = { problem, page: pages[place], detail, sources };
    found.page.found.push(found);
    if (problem.code === "broken-link") {
      for (const source of sources) pages[source].broken.push(found.page);
    }
    return found;
  });
}

function detailsOf(page) {
  if (!page.fate) return {};
  const chunk = $(`chunk-${Math.floor(page.place / index.chunkPages)}`);
  return JSON.parse(chunk.textContent)[page.place % index.chunkPages];
}

function pagesOf(filter) {
  if (Object.hasOwn(index.sets, filter)) return pagesAt(index.sets[filter]);
  if (filter === "all") return ledger;
  if (filter === "not-archived") return ledger.filter((page) => !index.savedFates.includes(page.fate));
  return ledger.filter((page) => page.fate === filter);
}

// A keyboard may type é as one character or as two.
const folded = (text) => text.normalize().toLowerCase();

function searchText(page) {
  if (page.searchText === undefined) {
    const codes = page.found.map((found) => found.problem.code).join(" ");
    const fate = page.fate ? `${page.title} ${page.fate} ${page.reason} ${page.http ?? ""}` : "";
    const decoded = page.url.endsWith(page.name) ? "" : fullName(page);
    page.searchText = folded(`${page.url} ${decoded} ${fate} ${codes}`);
  }
  return page.searchText;
}

function search(among, query) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  if (!words.length) return among;
  return among.filter((page) => words.every((word) => searchText(page).includes(word)));
}
