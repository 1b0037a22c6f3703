import csv
import io
import json
import re
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from turbohtml import parse

from ccbot_py.audit.evidence.ledger import FATES
from ccbot_py.audit.findings.codes import CODES, finding
from ccbot_py.audit.promises.model import Kind, Promise, Result
from ccbot_py.audit.reports import links, terms
from ccbot_py.audit.reports.broken import BrokenLinks
from ccbot_py.audit.reports.grouping import tally
from ccbot_py.audit.reports.markdown import MARKER, markdown_report
from ccbot_py.audit.reports.model import PageRow, Report
from ccbot_py.audit.reports.tables import csv_report, junit_report
from ccbot_py.audit.reports.terminal import summary
from ccbot_py.errors import UsageError
from ccbot_py.web.pages import readable
from ccbot_py.wording import duration
from tests.support.cli import ccbot
from tests.support.sites import SHELL, SITE, build, check, document, essay, folder, html


def report_of(findings, **fields):
    about = {"command": "check", "subject": SITE, "verdict": "fail", "headline": "Bad."}
    return Report(findings=findings, table=CODES, **about | fields)


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "a;=1", 'a;"=1'])
def test_csv_cells_are_never_formulas(cell):
    text = csv_report(report_of([finding("blocked", SITE, cell, cell)]))
    for delimiter in ",;":
        cells = [each for row in csv.reader(io.StringIO(text), delimiter=delimiter) for each in row]
        assert not any(each.strip().startswith(tuple("=+-@")) for each in cells)


def test_crawled_text_is_only_text_in_markdown():
    said = "<img src=x> [a](b) @all\n# Pass `x"
    promises = [Promise(Kind.FORBID_TEXT, said, Result.BROKEN, said)]
    text = markdown_report(report_of([finding("blocked", SITE, said, said)], promises=promises))
    outside_code = re.sub(r"\\.|`[^`\n]*`", "", text.removeprefix(MARKER))
    assert not set("<[@`") & set(outside_code) and "\n# Pass" not in text


PROMISES = [
    Promise(Kind.FORBID, "/members/*", Result.KEPT, "robots.txt, line 2"),
    Promise(Kind.EXPECT, "/shop/*", Result.BROKEN, "3 are empty"),
    Promise(Kind.FORBID_TEXT, "secret", Result.UNKNOWN, "the server said \x1b[2J\n\ufffe"),
]


def test_the_promises_follow_the_verdict():
    report = report_of([finding("blocked", SITE, "Refused.")], promises=PROMISES)
    assert summary(report).splitlines()[-4:-1] == [
        "FAIL  Bad. (1 error)",
        "  Kept out: /members/* (robots.txt, line 2)",
        "  Not all archived: /shop/* (3 are empty)",
    ]
    assert "secret (the server said \\x1b[2J\\n" in summary(report)
    assert markdown_report(report).splitlines()[5:7] == [
        "- Kept out: `/members/*` (robots.txt, line 2)",
        "- **Not all archived**: `/shop/*` (3 are empty)",
    ]


@pytest.mark.parametrize(
    ("verdict", "tags", "counts"),
    [
        ("fail", ["system-out", "failure", "error"], ["4", "2", "1"]),
        ("pass", ["system-out"] * 3, ["4", "0", "0"]),
    ],
)
def test_junit_has_a_test_for_each_promise(verdict, tags, counts):
    [suite] = ElementTree.fromstring(
        junit_report(report_of([], promises=PROMISES, verdict=verdict))
    )
    cases = suite.findall("*[@classname='ccbot.promise']")
    assert [case[0].tag for case in cases] == tags
    assert (cases[0].get("name"), cases[0][0].text) == ("forbid /members/*", str(PROMISES[0]))
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == counts


def test_the_total_lost_comes_first_and_then_its_cause():
    urls = [f"{SITE}/{n}" for n in range(189)]
    findings = [finding("js-shell", f"{SITE}/app{n}", "Empty.") for n in range(300)]
    findings += [finding("page-lost", url, "Lost.", cause="robots-disallow") for url in urls]
    findings.append(finding("robots-disallow", f"{SITE}/", "Line 2."))
    report = report_of(findings, lost=dict.fromkeys(urls, "Disallowed."))
    assert summary(report).startswith("Lost since the baseline: 189 pages.\n\nerror   robots-dis")
    assert markdown_report(report).splitlines()[3] == "**Lost since the baseline: 189 pages.**"
    for text in summary(report), markdown_report(report), junit_report(report):
        assert text.index("why the baseline has lost 189 pages") < text.index("js-shell")


def test_pages_that_were_not_compared_are_counted():
    for make in summary, markdown_report:
        text = make(report_of([], uncompared=30))
        assert "Not compared with the baseline: 30 pages." in text and "Lost" not in text


def test_against_a_baseline_each_problem_is_new_or_known_and_has_its_severity():
    new, old = finding("js-shell", SITE, "Empty."), finding("broken-link", SITE, "Gone.")
    promise = Promise(Kind.BASELINE, "base.json", Result.KEPT, "9 pages")
    report = report_of([new, replace(old, known=True)], promises=[promise])
    printed = summary(report)
    assert "new error js-shell" in printed and "known warning broken-link" in printed
    assert "(1 new error, 1 known warning)" in printed
    assert "### New error" in markdown_report(report) and "Known warning" in junit_report(report)
    assert "new" not in summary(report_of([new]))


def test_the_lines_of_a_fix_can_be_pasted():
    report = report_of([finding("blocked", SITE, "No.", fix="Add:\nUser-agent: *\nDisallow: /a_*")])
    for text in summary(report), markdown_report(report):
        assert re.search(r"\n {4,}User-agent: \*\n {4,}Disallow: /a_\*\n", text)


def test_no_holder_of_a_broken_link_is_cut_and_an_ignored_link_is_not_broken(monkeypatch):
    monkeypatch.setattr(links, "MAX_LINKS", 50)
    urls = [f"{SITE}/{n}" for n in range(100)]
    gone, ignored, unfollowed = dead = [f"{SITE}/{name}" for name in ("gone", "ignored", "nf")]
    pages = [PageRow(url, "success", fate="archived") for url in urls]
    pages += [PageRow(url, "failed", "not-found", 404, fate="failed") for url in (gone, ignored)]
    pages.append(PageRow(unfollowed, "unvisited", "nofollow", 404, fate="unreached"))
    report = report_of([finding("broken-link", gone, "Gone.")], pages=pages)
    report.inlinks = links.Inlinks(pages)
    for url in urls:
        report.inlinks.add(url, [urls[0], *dead])
    assert BrokenLinks(report).holders == {gone: urls, unfollowed: urls}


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


def test_every_report_of_a_check_states_every_promise_and_the_losses(tmp_path):
    names = [f"guides/{n}.html" for n in range(4)] + ["members/rota.html"]
    files = {name: document(body=f"<p>{essay(name)}") for name in names}
    files |= {"index.html": document(*names), "robots.txt": "User-agent: *\nDisallow: /members/"}
    build(tmp_path, files, save_baseline=tmp_path / "base.json")
    files["robots.txt"] += "\nDisallow: /guides/"
    paths = {"junit": tmp_path / "junit.xml", "markdown": tmp_path / "summary.md"}
    promised = {"expect": ["/guides/*"], "forbid": ["/members/*"], "forbid_text": ["Oolong"]}
    result = build(tmp_path, files, baseline=tmp_path / "base.json", **promised, **paths)

    printed = result.summary()
    assert printed.startswith("Lost since the baseline: 4 pages.\n\nnew error robots-disallow")
    assert "Kept out: /members/* (robots.txt, line 2" in printed
    markdown = re.sub(r"[`*\\]", "", paths["markdown"].read_text(encoding="utf-8"))
    junit = ElementTree.parse(paths["junit"]).findall("*/*[@classname='ccbot.promise']/*")
    page = parse((tmp_path / "data/report.html").read_text(encoding="utf-8"))
    assert sorted(promise.kind for promise in result.promises) == sorted({*Kind} - {Kind.PAGES})
    stated = [str(promise) for promise in result.promises]
    assert [each.text for each in junit] == stated
    assert [each.text for each in page.select("#promises li > :last-child")] == stated
    assert all(each in printed and re.sub(r"[`*]", "", each) in markdown for each in stated)
    assert "Lost since the baseline: 4 pages." in page.select_one("#losses").text


def test_a_check_that_is_barred_cut_short_or_ignores_losses_still_counts_them(tmp_path):
    files = {f"p{n}.html": document(body=f"<p>{essay(f'p{n}')}") for n in range(9)}
    files["index.html"] = document(*files)
    build(tmp_path, files, save_baseline=(base := tmp_path / "base.json"))

    barred = build(tmp_path, files | {"robots.txt": "User-agent: *\nDisallow: /"}, baseline=base)
    assert barred.summary().startswith("Lost since the baseline: 10 pages.\n\nnew error robots-dis")
    cut_short = build(tmp_path, files, baseline=base, max_pages=3)
    assert cut_short.summary().startswith("Not compared with the baseline: 7 pages.")
    shrunk = files | {"p0.html": document(body="<p>Back soon with more.")}
    ignored = build(tmp_path, shrunk, baseline=base, ignore=["page-lost"])
    assert ignored.summary().startswith("Lost since the baseline: 1 page.")
    assert "Most of the text" in (tmp_path / "data/report.html").read_text(encoding="utf-8")
