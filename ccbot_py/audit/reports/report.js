"use strict";
// Crawled strings only ever become text nodes. The table holds one batch of rows at a time, and
// the pages' texts are not parsed until one is asked for.
const BATCH = 100;
const $ = (id) => document.getElementById(id);
const data = (name) => JSON.parse($(`${name}-data`).textContent);
const number = (value) => value?.toLocaleString("en") ?? "";

function element(tag, children, className = "") {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

const pages = new Map();
for (const [url, outcome, reason, http, title, words, depth, fate, , target] of data("pages")) {
  const status = fate || outcome;
  pages.set(url, { url, status, outcome, reason, http, title, words, depth, target, found: [] });
}
const problems = data("findings");
for (const problem of problems) {
  for (const [url, evidence, sources] of problem.urls) {
    if (!pages.has(url)) pages.set(url, { url, status: "", reason: "", title: "", found: [] });
    pages.get(url).found.push({ problem, evidence, sources });
  }
}
const all = [...pages.values()];
for (const page of all) {
  const codes = page.found.map((found) => found.problem.code);
  page.haystack = [page.url, page.title, page.status, page.outcome, page.reason, page.http, ...codes]
    .join(" ")
    .toLowerCase();
}
for (const status of new Set(all.map((page) => page.status))) {
  if (status) $("status").append(new Option(status));
}

let matches = all;
let onlyProblem = null;
let texts = null;

function filter() {
  const words = $("search").value.toLowerCase().split(/\s+/);
  const status = $("status").value;
  matches = all.filter(
    (page) =>
      (!status || page.status === status) &&
      (!onlyProblem || page.found.some((found) => found.problem === onlyProblem)) &&
      words.every((word) => page.haystack.includes(word)),
  );
  $("clear").hidden = !onlyProblem;
  $("clear").textContent = `Only ${onlyProblem?.code} ✕`;
  $("rows").replaceChildren();
  showMore();
}

function showMore() {
  const start = $("rows").children.length;
  $("rows").append(...matches.slice(start, start + BATCH).map(row));
  $("more").hidden = start + BATCH >= matches.length;
  $("shown").textContent = `${number(matches.length)} of ${number(all.length)}`;
}

function row(page) {
  const open = element("button", [page.url]);
  open.onclick = () => showPage(page);
  const cells = [
    [open],
    [page.title],
    page.status ? [element("i", [], page.status), page.status] : [],
    [page.http ?? ""],
    [number(page.words)],
    [number(page.depth)],
    page.found.flatMap(({ problem }) => [element("code", [problem.code], problem.severity), " "]),
  ];
  return element("tr", cells.map((cell) => element("td", cell)));
}

function showPage(page) {
  texts ??= data("texts");
  const facts = [page.title, page.status, page.reason, page.http && `HTTP ${page.http}`];
  facts.push(page.target && `to ${page.target}`);
  $("page-url").textContent = page.url;
  $("page-facts").replaceChildren(
    element("p", [facts.filter(Boolean).join(" · ")], "muted"),
    ...page.found.map(({ problem, evidence, sources }) =>
      element("p", [
        problem.known
          ? element("span", ["known"], "badge info")
          : element("span", [problem.severity], `badge ${problem.severity}`),
        ` ${problem.message} `,
        element("span", [evidence], "muted"),
        element("br", []),
        `Fix: ${problem.fix}`,
        element("br", []),
        sources.length ? `Linked from: ${sources.join(", ")}` : "",
      ]),
    ),
  );
  $("page-text").textContent = texts[page.url] || "(none)";
  $("page").showModal();
}

function only(problem) {
  onlyProblem = problem;
  $("search").value = $("status").value = "";
  filter();
  $("pages").scrollIntoView();
}

$("search").oninput = $("status").onchange = filter;
$("more").onclick = showMore;
$("clear").onclick = () => only(null);
for (const button of document.querySelectorAll("[data-problem]")) {
  button.onclick = () => only(problems[button.dataset.problem]);
}
filter();
