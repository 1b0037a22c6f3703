"""The HTML report of a large site: how long it takes to write, to open and to search."""

import random
import statistics
import time

from benchmarks.measure import row, table
from ccbot_py.audit.evidence.ledger import PageRow
from ccbot_py.audit.evidence.texts import Texts
from ccbot_py.audit.findings.codes import CODES, finding
from ccbot_py.audit.reports.files import write_report
from ccbot_py.audit.reports.links import Inlinks
from ccbot_py.audit.reports.model import Report
from tests.support.browser import launched, open_tab
from tests.support.sites import SITE, essay

SIZES = 10_000, 100_000
MENU_LINKS, OTHER_LINKS = 30, 15  # on each page
SEARCHES = "9999", "tea", "чай 12", "no such words"

# Each gives the seconds until the browser has painted the result.
_PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
_OPENED = f"async () => {{ {_PAINTED} return performance.now() / 1000; }}"
_SEARCH = f"""async (words) => {{
    const began = performance.now(), box = document.querySelector("#search");
    box.value = words;
    box.dispatchEvent(new Event("input"));
    {_PAINTED}
    return (performance.now() - began) / 1000;
}}"""


def report(home, runs):
    """The rows are made up, and fill the report's whole allowance of text and links."""
    table("Pages", "File MB", "Write s", "Open s", "Slowest search s")
    for size in SIZES:
        made, file = _made_up(size), home / f"{size}.html"
        began = time.perf_counter()
        write_report(made, "html", file)
        writing = time.perf_counter() - began
        with launched() as browser:
            times = [_use(browser, file) for _ in range(runs)]
        medians = (f"{statistics.median(each):.2f}" for each in zip(*times, strict=True))
        row(f"{size:,}", f"{file.stat().st_size / 1e6:.0f}", f"{writing:.1f}", *medians)


def _use(browser, file):
    with open_tab(browser) as tab:
        tab.goto(file.as_uri())
        opening = tab.evaluate(_OPENED)
        tab.click("text=Search all")
        tab.click("#search")
        searches = [tab.evaluate(_SEARCH, words) for words in SEARCHES]
        assert tab.inner_text("#matches").endswith(": 0") and not tab.errors
    return opening, max(searches)


def _made_up(size):
    """A tenth of the URLs are Cyrillic, a twentieth are shells, and one menu link is broken."""
    chance, texts, text = random.Random(1), Texts(), essay("tea", 20)
    pages, findings = [], []
    for number in range(size):
        folder = "%D1%87%D0%B0%D0%B9" if number % 10 == 5 else "notes"
        url, title = f"{SITE}/{folder}/how-to-brew-tea-{number}/", f"How to brew tea, part {number}"
        page = PageRow(url, "success", "ok", 200, title, 200, 3, "archived", "text/html")
        if number % 20 == 19:
            page.fate, page.reason = "empty", "js-shell"
            findings.append(finding("js-shell", url, "It is empty.", "an empty #root"))
        pages.append(page)
        texts.add(url, text)
    urls = [page.url for page in pages]
    pages.append(PageRow(f"{SITE}/gone", "failed", "not-found", 404, fate="failed"))
    findings.append(finding("broken-link", pages[-1].url, "Gone.", linked_from=tuple(urls)))
    inlinks = Inlinks(pages)
    for url in urls:
        inlinks.add(url, urls[:MENU_LINKS] + chance.sample(urls, OTHER_LINKS))
    about = {"command": "check", "subject": SITE, "verdict": "fail", "headline": "Made up."}
    contents = {"pages": pages, "texts": texts.by_url, "inlinks": inlinks}
    return Report(findings=findings, table=CODES, **about, **contents)
