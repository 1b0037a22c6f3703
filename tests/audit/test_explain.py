import subprocess
import sys

import pytest

import ccbot_py
from ccbot_py.audit.explain.explain import explain
from ccbot_py.errors import UsageError
from tests.support.cli import ccbot, ccbot_json
from tests.support.sites import PROSE, SHELL, SITE, check, html, robots, site, sitemap
from tests.support.webs import Reply, redirect

PAGES = {
    "/robots.txt": robots("User-agent: *", "Disallow: /cart", f"Sitemap: {SITE}/sitemap.xml"),
    "/sitemap.xml": sitemap("/listed"),
    "/": html("/a", "/cart", "/old", "/logo.png", "https://other.example/"),
    "/a": html("/b", "/gone", '<a rel="nofollow" href="/hidden">x</a>'),
    "/b": html(title="Sencha \x1b[2J", body=f"<p>{PROSE}</p>"),
    "/old": redirect("/older"),
    "/older": redirect("/app", 302),
    "/app": html(body=SHELL),
    "/listed": html(),
}


@pytest.fixture(scope="module", params=["check", "crawl"])
def dir(request, tmp_path_factory):
    path = tmp_path_factory.mktemp(request.param)
    getattr(ccbot_py, request.param)(site(PAGES), as_=SITE, dir=path, only_warc=True)
    return path


def test_every_kind_of_url_has_a_story(dir):
    expected = {
        "/b": (True, "success", "ok", "warc"),
        "/old": (False, "redirect", "moved-permanently", "crawldiagnostics"),
        "/gone": (False, "failed", "not-found", "crawldiagnostics"),
        "/cart": (False, "denied", "robots-disallow", None),
        "/hidden": (False, "unvisited", "nofollow", None),
        "/logo.png": (False, "unvisited", "suffix", None),
        "https://other.example": (False, "unvisited", "out-of-scope", None),
        "/sitemap.xml": (False, "unvisited", "sitemap-file", None),
        "tea.example/cart/never-seen": (False, "unvisited", "unknown", None),
    }
    stories = {url: explain(url, dir) for url in expected}
    told = {url: (s.archived, s.status, s.reason, s.subset) for url, s in stories.items()}
    assert told == expected
    assert [step.url for step in stories["/b"].found] == [f"{SITE}/", f"{SITE}/a", f"{SITE}/b"]
    assert PROSE.strip() in stories["/b"].text and stories["/b"].next_visit > stories["/b"].fetched
    assert [hop.http_status for hop in stories["/old"].hops] == [301, 302, 200]
    assert [each.code for each in stories["/old"].findings] == ["js-shell"]
    assert str(stories["tea.example/cart/never-seen"].robots).endswith("line 2: Disallow: /cart")
    assert [step.via for step in explain("/listed", dir).found] == ["robots.txt", "sitemap"]


def test_the_command_names_the_newest_run_or_check(tmp_path):
    with pytest.raises(UsageError, match="holds no crawl or check"):
        explain(SITE, tmp_path)
    ccbot_py.crawl(site(PAGES), as_=SITE, dir=tmp_path, only_warc=True)
    printed = ccbot("explain", f"{SITE}/b#top", "-d", tmp_path).stdout
    assert "run 1 of crawl CC-MAIN" in printed and "Sencha" in printed and "\x1b" not in printed

    check(PAGES | {"/robots.txt": Reply(503)}, tmp_path)
    story = ccbot_json("explain", SITE, "-d", tmp_path)
    assert story["source"].startswith(f"check 1 of {SITE}/")
    assert (story["status"], story["reason"]) == ("denied", "robots-unavailable")
    assert "answer 200" in story["findings"][0]["fix"]


def test_explain_does_not_load_the_crawler():
    code = (
        "import sys, ccbot_py.audit.explain.explain; print({'scrapy', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_opted_out_page_shows_no_text_and_no_next_visit(tmp_path):
    ccbot_py.crawl(site(PAGES), as_=SITE, dir=tmp_path, only_warc=True)
    ccbot("optout", "add", f"{SITE}/b", "-d", tmp_path)
    story = explain("/b", tmp_path)
    assert (story.text, story.next_visit) == (None, None)
    printed = "\n".join(story.lines(whole_text=True))
    assert "opt-out ledger" in printed and "Next visit" not in printed
    assert explain("/a", tmp_path).text


def test_an_unknown_url_points_to_its_twin_with_or_without_a_slash(tmp_path):
    check({"/": html("/pricing/", "/about"), "/pricing/": html(), "/about": html()}, tmp_path)
    assert f"Did you mean {SITE}/pricing/?" in explain("/pricing", tmp_path).message
    assert f"Did you mean {SITE}/about?" in explain("/about/", tmp_path).message
    assert "Did you mean" not in explain("/other", tmp_path).message
