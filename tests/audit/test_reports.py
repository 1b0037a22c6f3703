import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

from ccbot_py.audit.findings.codes import CODES, finding
from ccbot_py.audit.reports.files import write_report
from ccbot_py.audit.reports.markdown import MARKER, markdown_report
from ccbot_py.audit.reports.model import PageRow, Report
from ccbot_py.audit.reports.tables import csv_report
from ccbot_py.errors import UsageError
from tests.support import needs
from tests.support.cli import ccbot
from tests.support.sites import SHELL, SITE, check, document, folder, html, robots
from tests.support.webs import Reply

MARKUP = "</script><script>document.title='ran'</script><img src=x onerror=alert(1)>"
ESCAPED = MARKUP.replace("<", "&lt;")


def report_of(findings, **fields):
    about = {"command": "check", "subject": SITE, "verdict": "fail", "headline": "Bad."}
    return Report(findings=findings, table=CODES, **about, **fields)


@pytest.fixture
def page():
    """A browser tab that notes every request and error."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=needs.program("chromium"), args=["--disable-background-networking"]
        )
        tab = browser.new_page()
        tab.requests, tab.errors = [], []
        tab.on("request", lambda request: tab.requests.append(request.url))
        tab.on("pageerror", lambda error: tab.errors.append(error))
        tab.on("console", lambda message: tab.errors.append(message.text))
        yield tab
        browser.close()


def test_the_report_loads_nothing_and_shows_crawled_markup_as_text(tmp_path, page):
    pages = {
        "/robots.txt": robots("User-agent: *", f"Crawl-delay: {MARKUP}"),
        "/": html("/a", "/paid", "/%3Cscript%3E"),
        "/a": html(title=ESCAPED, body=f"<p>Text {ESCAPED} &lt;!-- {{{{ 7*7 }}}}</p>"),
        "/paid": Reply(402, "", {"crawler-price": MARKUP}),
    }
    check(pages, tmp_path, expect=f"/{MARKUP}")
    page.goto(address := (tmp_path / "report.html").as_uri())
    expect(page.locator("#verdict")).to_have_text("fail")
    expect(page.locator("#funnel b")).to_have_text(["4", "2", "2"])
    for code in "blocked", "robots-warning", "expected-missing":
        expect(page.locator("details", has_text=code)).to_contain_text(MARKUP)

    page.fill("#search", "ONERROR success")
    expect(page.locator("#rows tr")).to_have_count(1)
    expect(page.locator("#rows")).to_contain_text(MARKUP)
    page.click("#rows button")
    expect(page.locator("#page-text")).to_contain_text(f"Text {MARKUP} <!-- {{{{ 7*7 }}}}")

    colours = []
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours[0] != colours[1]
    assert page.title().startswith("ccbot check") and page.locator("img").count() == 0
    assert (page.requests, page.errors) == ([address], [])


def test_twenty_thousand_pages_are_one_problem_and_one_batch_of_rows(tmp_path, page):
    urls = [f"{SITE}/tea/{number}" for number in range(20_000)]
    report = report_of(
        [finding("js-shell", url, "Empty.") for url in urls[:5000]],
        pages=[PageRow(url, "success", "ok", 200, "Tea", 2, 1) for url in urls],
        texts={url: f"About {url}" for url in urls},
    )
    write_report(report, "html", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("details")).to_have_count(1)
    expect(page.locator("#rows tr")).to_have_count(100)
    page.click("text=List all 5,000")
    expect(page.locator("#shown")).to_have_text("5,000 of 20,000")
    page.click("#more")
    expect(page.locator("#rows tr")).to_have_count(200)
    page.click("#clear")
    page.fill("#search", "tea/19999")
    page.click("#rows button")
    expect(page.locator("#page-text")).to_have_text(f"About {SITE}/tea/19999")


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "a;=1", 'a;"=1'])
def test_csv_cells_are_never_formulas(cell):
    text = csv_report(report_of([finding("blocked", SITE, cell, cell)]))
    for delimiter in ",;":
        cells = [each for row in csv.reader(io.StringIO(text), delimiter=delimiter) for each in row]
        assert not any(each.strip().startswith(tuple("=+-@")) for each in cells)


def test_crawled_text_is_only_text_in_markdown():
    said = "<img src=x> [a](b) @all\n# Pass `x"
    text = markdown_report(report_of([finding("blocked", SITE, said, said)]))
    outside_code = re.sub(r"\\.|`[^`\n]*`", "", text.removeprefix(MARKER))
    assert not set("<[@`") & set(outside_code) and "\n# Pass" not in text


def test_a_report_never_replaces_somebodys_own_file(tmp_path):
    check({"/": html()}, tmp_path)
    (tmp_path / "report.html").write_text("mine", encoding="utf-8")
    with pytest.raises(UsageError, match="not a report of ccbot's"):
        check({"/": html()}, tmp_path)
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == "mine"


def test_the_ci_recipe(tmp_path):
    shells = {f"p{n}.html": document(body=SHELL) for n in range(6)}
    files = {
        "index.html": document(*shells, "/missing"),
        "robots.txt": "User-agent: *\nCrawl-delay: \x1b]0;title\x07\ufffe\n",
    }
    folder(tmp_path / "dist", files | shells)
    command = ["check", "dist", "--as", SITE, "--junit", "out/junit.xml", "--csv", "out/f.csv"]

    printed = ccbot(*command, cwd=tmp_path, status=1).stdout
    assert printed.index("js-shell") < printed.index("broken-link")
    assert printed.count("js-shell") == 1 and "... and 3 more" in printed
    assert "\\x1b]0;title" in printed and "\x1b" not in printed
    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert [each.get("type") for each in suite.iter("failure")] == [None, "js-shell"]
    with open(tmp_path / "out/f.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["code"] for row in csv.DictReader(file)].count("js-shell") == 6

    baseline = ccbot(*command, "--json", cwd=tmp_path, status=1).stdout
    keys = {"code", "severity", "url", "message", "fix", "vendor"}
    assert all(keys <= each.keys() for each in json.loads(baseline)["findings"])
    (tmp_path / "baseline.json").write_text(baseline, encoding="utf-8")
    assert "PASS" in ccbot(*command, "--baseline", "baseline.json", cwd=tmp_path).stdout
    assert not list(ElementTree.parse(tmp_path / "out/junit.xml").iter("failure"))
