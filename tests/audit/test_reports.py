import csv
import io
import json
import re
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from ccbot_py.audit.evidence.ledger import FATES
from ccbot_py.audit.findings.codes import CODES, finding
from ccbot_py.audit.reports import links, terms
from ccbot_py.audit.reports.grouping import tally
from ccbot_py.audit.reports.markdown import MARKER, markdown_report
from ccbot_py.audit.reports.model import PageRow, Report
from ccbot_py.audit.reports.tables import csv_report, junit_report
from ccbot_py.audit.reports.terminal import summary
from ccbot_py.errors import UsageError
from ccbot_py.web.pages import readable
from ccbot_py.wording import duration
from tests.support.cli import ccbot
from tests.support.sites import SHELL, SITE, check, document, folder, html


def report_of(findings, **fields):
    about = {"command": "check", "subject": SITE, "verdict": "fail", "headline": "Bad."}
    return Report(findings=findings, table=CODES, **about, **fields)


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


def test_like_problems_are_one_in_every_report_and_keep_their_causes():
    lines = [finding("robots-disallow", f"{SITE}/{n}", f"Line {n}.") for n in range(210)]
    report = report_of([finding("blocked", SITE, "Refused."), *lines])
    assert tally(report.problems()) == "2 errors"
    for text in summary(report), markdown_report(report), junit_report(report):
        assert text.index("210 URLs") < text.index("Refused.") and "Line 2." in text


def test_too_many_links_cut_the_longest_lists_and_no_count(monkeypatch):
    monkeypatch.setattr(links, "MAX_LINKS", 150)
    urls = [f"{SITE}/{n}" for n in range(100)]
    inlinks = links.Inlinks([PageRow(url, "success") for url in urls])
    for url, following in pairwise(urls):
        inlinks.add(url, [urls[0], url, following, following, "https://other.example/"])
    assert inlinks.counts == [98] + [1] * 99
    assert inlinks.sources[1:] == [[n] for n in range(99)]
    assert 10 < len(inlinks.sources[0]) <= 51


@pytest.mark.parametrize(
    ("encoded", "shown"),
    [
        ("/caf%C3%A9?q=%d1%87", "/café?q=ч"),
        ("https://xn--mnchen-3ya.example/", "https://münchen.example/"),
        ("/a%2Fb%20c%3F", "/a%2Fb%20c%3F"),
        ("/caf%E9", "/caf%E9"),
        ("/%E2%80%AEfdp.exe", "/%E2%80%AEfdp.exe"),
    ],
)
def test_urls_are_decoded_unless_that_would_mislead(encoded, shown):
    assert readable(encoded) == shown


def test_a_long_duration_has_no_decimals():
    assert (duration(44.2 * 60), duration(3.3 * 3600)) == ("44 minutes", "3.3 hours")


def test_the_html_report_has_words_for_every_fate():
    assert terms.FATES.keys() == {*FATES, "file"}
