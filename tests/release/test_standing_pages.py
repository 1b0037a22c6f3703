"""Which pages still stand after a later crawl, for `export` and for `changes`."""

import json

import pytest

from ccbot_py import RunError, open_release
from ccbot_py.cli.summary import summary_lines
from ccbot_py.exchange import FetchError
from ccbot_py.release.changes.difference import as_line
from ccbot_py.release.export import export
from tests.support.cli import ccbot
from tests.support.webs import Reply, Web, plain, redirect

SITE = "http://tea.test"
OPEN, CLOSED = plain(""), plain("User-agent: *\nDisallow: /members")
FOR_TEABOT = plain("User-agent: TeaBot\nDisallow: /members")


def page(inside, before=""):
    body = f"<title>Tea</title><main>{before}<h1>Tea</h1><p>Warm the pot.</p>{inside}</main>"
    return Reply(200, body, {"Content-Type": "text/html"})


def crawl(root, *versions):
    """A week apart."""
    for week, pages in enumerate(versions):
        web = Web({SITE + path: reply for path, reply in pages.items()})
        seeds = [SITE + path for path in pages if path != "/robots.txt"]
        web.crawl(root, *seeds, now=f"2026-09-{1 + 7 * week:02}T09:00", revisit=True)
    return open_release(root)


def under(robots):
    return {"/": page("Sencha"), "/members": page("Gyokuro"), "/robots.txt": robots}


def urls(pages):
    return [each.url.removeprefix(SITE) for each in pages]


def listed(found):
    return {each.url.removeprefix(SITE): each.change for each in found.changes}


def test_a_page_that_robots_txt_has_since_closed_is_left_out_and_counted(tmp_path):
    release = crawl(tmp_path / "ccbot-data", under(OPEN), under(CLOSED), under(Reply(503)))
    assert urls(release.pages()) == ["/"]
    assert release.page(f"{SITE}/members") is None
    assert "robots.txt now disallows: 1" in ccbot("export", "a.jsonl", cwd=tmp_path).stdout
    assert "Gyokuro" not in (tmp_path / "a.jsonl").read_text()
    with pytest.raises(RunError, match="--disallowed"):
        export(release, tmp_path / "b.jsonl", "tea.test/members")

    assert urls(release.pages(crawl=release.crawls[-1])) == ["/", "/members"]
    assert release.page(f"{SITE}/members", disallowed=True).text.endswith("Gyokuro")
    printed = ccbot("export", "a.jsonl", "--disallowed", "--json", cwd=tmp_path).stdout
    assert json.loads(printed)["pages"] == 2


def test_a_page_that_is_opened_again_is_back(tmp_path):
    release = crawl(tmp_path, under(OPEN), under(CLOSED), under(OPEN))
    assert urls(release.pages()) == ["/", "/members"]


@pytest.mark.parametrize(
    ("rules", "agent", "left"),
    [
        ({"/robots.txt": CLOSED}, "", ["/", "/new"]),
        ({"/robots.txt": redirect("/rules"), "/rules": CLOSED}, "", ["/", "/new"]),
        ({"/robots.txt": FOR_TEABOT}, "TeaBot", ["/", "/new"]),
        ({"/robots.txt": FOR_TEABOT}, "", ["/", "/members", "/new"]),
        ({"/robots.txt": Reply(404)}, "", ["/", "/members", "/new"]),
    ],
)
def test_a_page_is_closed_by_a_new_robots_txt_even_if_it_was_not_due(tmp_path, rules, agent, left):
    first = Web({SITE + path: reply for path, reply in under(OPEN).items()})
    first.crawl(tmp_path, f"{SITE}/", f"{SITE}/members", now="2026-09-01T09:00", agent=agent)
    pages = under(OPEN) | rules | {"/new": page("Assam")}
    web = Web({SITE + path: reply for path, reply in pages.items()})
    assert web.crawl(tmp_path, f"{SITE}/new", now="2026-09-03T09:00", agent=agent).fetch_total == 1
    assert urls(open_release(tmp_path).pages()) == left


@pytest.mark.parametrize(
    ("visits", "older"),
    [
        ([{}], 0),
        ([{}, {"/": Reply(503)}], 1),
        ([{}, {"/": Reply(429)}], 1),
        ([{}, {"/": Reply(FetchError("disconnect"))}], 1),
        ([{}, {"/robots.txt": Reply(503)}], 2),
        ([{}, {"/": Reply(503)}, {"/": Reply(304)}], 0),
        ([{"/": Reply(503)}, {}], 0),
        ([{}, {"/twin": Reply(503)}], 0),  # it is not written
    ],
)
def test_a_copy_that_the_latest_visit_did_not_confirm_is_counted(tmp_path, visits, older):
    site = under(OPEN) | {"/twin": page("Sencha")}
    release = crawl(tmp_path, *(site | visit for visit in visits))
    counts = export(release, tmp_path / "pages.jsonl")
    assert (counts.pages, counts.unconfirmed) == (2, older)


def test_the_latest_robots_txt_decides_for_the_agent_that_fetched_the_page(tmp_path):
    def visit(day, robots, path, **options):
        web = Web({SITE + each: reply for each, reply in under(robots).items()})
        web.crawl(tmp_path, SITE + path, now=f"2026-09-{day}T09:00", **options)
        return urls(open_release(tmp_path).pages())

    crawl(tmp_path, under(OPEN), under(CLOSED))
    assert visit(10, CLOSED, "/a", agent="TeaBot") == ["/"]
    assert visit(12, FOR_TEABOT, "/b") == ["/", "/members"]
    assert visit(13, plain("User-agent: *\nAllow: /"), "/c") == ["/", "/members"]
    said = ccbot("explain", f"{SITE}/members", "-d", tmp_path).stdout
    assert "robots.txt disallows this" not in said


@pytest.mark.parametrize("answer", [redirect("/rules"), Reply(403), OPEN])
def test_only_rules_open_a_page_again_that_has_not_answered_since(tmp_path, answer):
    crawl(tmp_path, under(OPEN), under(CLOSED))
    web = Web({f"{SITE}/robots.txt": answer, f"{SITE}/rules": Reply(503)})
    web.crawl(tmp_path, f"{SITE}/new", now="2026-09-10T09:00")
    assert urls(open_release(tmp_path).pages()) == ["/"]


def test_an_older_copy_is_counted_in_the_export_of_one_crawl_too(tmp_path):
    later = under(OPEN) | {"/": Reply(503)}
    release = crawl(tmp_path, under(OPEN), under(OPEN))
    web = Web({SITE + path: reply for path, reply in later.items()})
    web.crawl(tmp_path, now="2026-09-10T09:00", revisit=True)
    counts = [export(release, tmp_path / "a.jsonl", crawl=each) for each in release.crawls]
    assert [each.unconfirmed for each in counts] == [1, 0]


def test_a_page_is_removed_exactly_when_it_leaves_the_export(tmp_path):
    statuses = [204, 402, 404, 405, 408, 429, 451, 500]
    before = {"/": page("")} | {f"/{status}": page(status) for status in statuses}
    after = before | {f"/{status}": Reply(status) for status in statuses}
    release = crawl(tmp_path, before, after)
    gone = set(before) - set(urls(release.pages()))
    assert gone == {"/204", "/402", "/404", "/405", "/451"}
    assert listed(release.changes()) == dict.fromkeys(gone, "removed")


def test_a_304_brings_back_a_page_that_was_refused(tmp_path):
    replies = page("Assam"), Reply(451), Reply(304), page("Assam")
    release = crawl(tmp_path, *({"/": page(""), "/a": reply} for reply in replies))
    assert listed(release.changes(from_=2, to=3)) == {"/a": "added"}
    assert listed(release.changes(from_=1, to=3)) == listed(release.changes(from_=3, to=4)) == {}


def test_alt_text_and_a_list_of_chapters_are_the_page_s_own_but_its_menus_are_not(tmp_path):
    def version(word):
        link = f'<a href="/">{word}</a>'
        return {
            "/alt": page(f'<img src="a.png" alt="A {word} pot">'),
            "/chapters": page(f'<nav class="nav"><ul><li>{link}</ul></nav>'),
            "/sidebar": page("", before=f"<nav>{link}</nav>"),
            "/aside": page(f"<aside><nav>{link}</nav></aside>"),
            "/pager": page(f'<nav class="pagination-nav">{link}</nav>'),
            "/next": page(f'<nav><a rel="next" href="/">{word}</a></nav>'),
        }

    found = crawl(tmp_path, version("red"), version("blue")).changes(diff=True)
    assert listed(found) == {"/alt": "changed", "/chapters": "changed"}
    assert "A [-red-]{+blue+} pot" in as_line(found.changes[0].difference[0])


def test_a_menu_in_every_page_s_main_is_reported_once(tmp_path):
    def version(word):
        return {f"/{n}": page(f'<p>{n}</p><nav><a href="/0">{word}</a></nav>') for n in range(8)}

    crawl(tmp_path, version("red"))
    web = Web({SITE + path: reply for path, reply in version("blue").items()})
    result = web.crawl(tmp_path, f"{SITE}/0", now="2026-09-08T09:00", revisit=True)
    found = open_release(tmp_path).changes()
    assert listed(found) == {} and found.site_wide["tea.test"].added == ["blue"]
    (line,) = (line for line in summary_lines(result) if "0 changed" in line)
    assert "every page of tea.test" in line and line.endswith("See ccbot changes.")
