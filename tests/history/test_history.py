"""`history` over twelve crawls of one site, through `ccbot serve` and through pywb."""

import http.client
import json
import statistics
from collections import Counter
from contextlib import closing, contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from ccbot_py.audit.key_pages.model import KeyPages
from ccbot_py.errors import RunError, UsageError
from ccbot_py.history import index as index_module
from ccbot_py.history.client import Client
from ccbot_py.history.history import open_index, parse_subject, read_history
from ccbot_py.history.key_pages import read_key_pages_history
from ccbot_py.release.build import build_release
from ccbot_py.release.index import zipnum
from ccbot_py.urls.patterns import Pattern, parse_pattern
from tests.support import sites
from tests.support.captures import HTML, START, capture, write_segment
from tests.support.cli import ccbot, ccbot_json
from tests.support.clients import pywb
from tests.support.record import answering
from tests.support.releases import serving
from tests.support.sites import SHELL, SITE, document

PAGE, PLAIN_HTTP = f"{SITE}/menu", "http://tea.example"
CHALLENGE = '<script id="anubis_challenge"></script>'
MANAGED = "# BEGIN Cloudflare Managed content\nUser-agent: CCBot\nDisallow: /\n"


def robots(text="", status=200, url=f"{SITE}/robots.txt"):
    return capture(text, url, status, [("Content-Type", "text/plain")], robots=True)


def moved(url, target, **fields):
    return capture("", url, 301, [("Location", target)], **fields)


# Newest first: the verdict on the page, the verdict on the site, and the captures.
MONTHS = [
    ("robots", "robots", [robots(MANAGED)]),
    ("saved", "saved", [capture(document(), PAGE), capture("", f"{SITE}/admin", 403)]),
    (
        "unchanged",
        "unchanged",
        [robots(), capture("", PAGE, 304, refers_to_date=START), capture("", f"{SITE}/admin", 403)],
    ),
    ("blocked", "blocked", [capture("", PAGE, 403, [*HTML, ("cf-mitigated", "challenge")])]),
    ("blocked", "blocked", [capture(CHALLENGE, PAGE)]),
    ("saved", "saved", [capture(document(body=SHELL), PAGE)]),
    ("redirects", "redirects", [robots(), moved(PAGE, "https://other.example/")]),
    ("failed", "failed", [moved(f"{PLAIN_HTTP}/menu", PAGE), capture("Oops", PAGE, 500)]),
    ("robots", "robots", [robots(status=503)]),
    (
        "robots",
        "not_reached",
        [
            moved(f"{SITE}/robots.txt", "https://cdn.example/rules", robots=True),
            robots("User-agent: *\nDisallow: /menu", url="https://cdn.example/rules"),
        ],
    ),
    # The one saved page sorts last, so only a client that pages finds it.
    (
        "not_reached",
        "saved",
        [
            robots(status=404),
            *(capture("", f"{SITE}/gone/{n}", 404) for n in range(30)),
            capture(document(), f"{SITE}/zz"),
        ],
    ),
    ("not_reached", "not_reached", [capture(document(), "https://shop.tea.example/")]),
]
CRAWLS = [f"CC-MAIN-2026-{48 - 4 * age:02}" for age in range(12)]
OF_PAGE, OF_SITE, _ = map(list, zip(*MONTHS, strict=True))


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    root = tmp_path_factory.mktemp("release")
    for age, (_, _, captures) in enumerate(MONTHS):
        write_segment(root, captures, True, CRAWLS[age], START - age * 28 * 86400)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(zipnum, "BLOCK_LINES", 2)
        build_release(root)
    return root


@pytest.fixture(scope="module")
def server(release):
    with serving(release) as running:
        yield running


@contextmanager
def front(server, fault=lambda number, path: None, index_port=None):
    """A proxy that injects faults, and may send index queries elsewhere. Yields URL and log."""
    asked = []

    def answer(path, headers):
        asked.append(path)
        if reply := fault(len(asked), path):
            return reply
        port = index_port if index_port and "-index?" in path else server.port
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            connection.request("GET", path, headers=dict(headers))
            response = connection.getresponse()
            return response.status, {}, response.read()

    with answering(answer) as url:
        yield url, asked


def history(url, cache, pattern=PAGE, crawls=12):
    index = open_index(url, None, cache, Client(sleep=lambda seconds: None))
    return read_history(index, parse_pattern(pattern), crawls)


def verdicts(result):
    return [each.verdict for each in result.crawls]


def every_third_busy(number, path):
    return (503, {}, b"Slow down") if number % 3 == 0 else None


def assert_every_verdict(url, asked, cache):
    page = history(url, cache)
    assert [each.crawl for each in page.crawls] == CRAWLS
    assert verdicts(page) == OF_PAGE
    assert [each.vendor for each in page.crawls[:5]] == [
        "Cloudflare",
        None,
        None,
        "Cloudflare",
        "Anubis",
    ]
    assert [page.crawls[age].copy.shell for age in (1, 5)] == [False, True]
    assert "Warm the pot" in page.crawls[1].copy.excerpt
    assert "https://other.example/" in page.crawls[6].message
    assert [found.code for found in page.findings] == ["robots-disallow"]
    assert verdicts(history(url, cache, "tea.example")) == OF_SITE
    assert verdicts(history(url, cache, "*.tea.example")) == [*OF_SITE[:-1], "saved"]
    assert any("page=2" in path for path in asked)


def test_against_ccbot_serve(server, tmp_path):
    with front(server, every_third_busy) as (url, asked):
        assert_every_verdict(url, asked, tmp_path)


def key_pages(url, cache, paths, crawls=12):
    index = open_index(url, None, cache, Client(sleep=lambda seconds: None))
    listed = KeyPages("pages.txt", [SITE + path for path in paths])
    return read_key_pages_history(index, listed, crawls, lambda message: None)


def test_key_pages_get_the_verdicts_that_each_gets_alone_in_fewer_requests(server, tmp_path):
    paths = ["/menu", "/zz", "/admin", *(f"/gone/{n}" for n in range(20))]
    with front(server) as (url, asked):
        pages = key_pages(url, tmp_path / "together", paths).pages
        queries = Counter(path.partition("-index?")[0] for path in asked if "-index?" in path)
        for page in pages[1:4]:
            assert page.crawls == history(url, tmp_path / "alone", page.url).crawls
    assert verdicts(pages[0]) == OF_PAGE
    assert [page.saved_in for page in pages[:3]] == [
        [CRAWLS[n] for n in (1, 2, 5)],
        [CRAWLS[10]],
        [],
    ]
    assert statistics.median(queries.values()) == 2  # the listing's size, and the listing
    assert max(queries.values()) < len(paths) / 2


def test_key_pages_of_a_site_too_large_to_list_are_asked_for_one_by_one(server, tmp_path):
    with front(server) as (url, asked):
        pages = key_pages(url, tmp_path, ["/zz", "/gone/1", "/menu"], crawls=11).pages
    assert [page.crawls[10].verdict for page in pages] == ["saved", "failed", "not_reached"]
    assert sum(f"{CRAWLS[10]}-index" in path and "=exact" in path for path in asked) == 4  # robots


def test_key_pages_are_unknown_when_the_index_fails(server, tmp_path):
    def fault(number, path):
        return (500, {}, b"") if "-index?" in path else None

    with front(server, fault) as (url, asked):
        result = key_pages(url, tmp_path, ["/a", "/b", "/c", "/d"], crawls=1)
    assert ([verdicts(page) for page in result.pages], len(asked)) == ([["unknown"]] * 4, 2)
    assert result.failure
    assert result.report().headline.endswith("0 of 4 key pages; 4 unknown")


def test_the_command_takes_key_pages_as_paths_of_a_site(server, tmp_path):
    (tmp_path / "pages.csv").write_text("Page,Views\n/menu,12\n/admin,3\n")
    flags = ["--pages", "pages.csv", "--index", f"http://127.0.0.1:{server.port}", "--crawls", 2]
    done = ccbot("history", "tea.example", *flags, "--report", "report.html", cwd=tmp_path)
    rows = [line.split() for line in done.stdout.splitlines() if line.startswith(("Page", "/"))]
    assert rows == [
        ["Page", *CRAWLS[:2]],
        ["/menu", "robots", "saved"],
        ["/admin", "robots", "blocked"],
    ]
    assert 'id="key-pages"' in (tmp_path / "report.html").read_text()
    assert "name its site" in ccbot("history", *flags, cwd=tmp_path, status=2).stderr


def test_against_pywb(release, server, tmp_path):
    # pywb answers the index queries. It serves neither the files nor this collinfo.json.
    with pywb(release, tmp_path) as port, front(server, every_third_busy, port) as (url, asked):
        assert_every_verdict(url, asked, tmp_path)


def test_one_range_request_shows_the_copy_and_a_second_run_asks_nothing(server, tmp_path):
    with front(server) as (url, asked):
        first = history(url, tmp_path, crawls=2)
        assert sum("/warc/" in path for path in asked) == 1
        asked.clear()
        assert history(url, tmp_path, crawls=2) == first
    assert asked == ["/collinfo.json"]


@pytest.mark.parametrize(
    "reply",
    [(500, {}, b""), (404, {}, b"<h1>Not Found"), (200, {}, b"<html>"), (200, {}, b'{"url": "htt')],
    ids=["error", "wrong address", "portal", "cut line"],
)
def test_a_failed_lookup_is_unknown_and_is_not_cached(server, tmp_path, reply):
    faults = {CRAWLS[2]: reply}
    with front(server, lambda _, path: faults.get(path[1:16])) as (url, _):
        assert verdicts(history(url, tmp_path, crawls=4)) == [*OF_PAGE[:2], "unknown", OF_PAGE[3]]
        faults.clear()
        assert verdicts(history(url, tmp_path, crawls=4)) == OF_PAGE[:4]


@pytest.mark.parametrize("reply", [(200, {}, b"the whole file"), (206, {}, b"not gzip")])
def test_an_unread_copy_proves_nothing(server, tmp_path, reply):
    with front(server, lambda _, path: reply if "crawl-data" in path else None) as (url, _):
        found = history(url, tmp_path, crawls=5)
    # The index shows a 304 and a 403 by itself. The last 200 is a challenge page.
    assert verdicts(found) == ["unknown", "unknown", "unchanged", "blocked", "unknown"]


def test_an_index_read_in_part_is_never_not_reached(server, tmp_path, monkeypatch):
    monkeypatch.setattr(index_module, "MAX_PAGES", 1)
    found = history(server.address, tmp_path, "tea.example", crawls=11)
    assert found.crawls[10].verdict == "unknown" and "more than was read" in found.notes[0]


def test_a_wrong_index_address_is_named(server, tmp_path):
    with pytest.raises(RunError, match=r"/nowhere/collinfo\.json.*404"):
        history(f"{server.address}/nowhere", tmp_path)


def test_the_command_stops_when_the_server_keeps_refusing(server, tmp_path):
    def blocked_after_one_crawl(_, path):
        return (503, {"Retry-After": "86400"}, b"") if CRAWLS[1] in path else None

    with front(server, blocked_after_one_crawl) as (url, asked):
        done = ccbot("history", PAGE, "--index", url, "-d", tmp_path, "--json", status=3)
    found = [each["verdict"] for each in json.loads(done.stdout)["crawls"]]
    assert found == ["robots", "unknown", "unknown"]
    assert "24 hours" in done.stderr and not any(CRAWLS[2] in path for path in asked)


def test_a_comparison_catches_a_rule_added_at_the_cdn(server, tmp_path):
    sites.check({"/": sites.html("/menu"), "/menu": sites.html()}, tmp_path)
    options = ["--index", server.address, "-d", tmp_path, "--compare", tmp_path]
    found = ccbot_json("history", "tea.example", *options)
    differences = [x for x in found["findings"] if x["code"] == "differs-from-check"]
    assert {(x["url"], x["vendor"]) for x in differences} == {
        (f"{SITE}/", "Cloudflare"),
        (PAGE, "Cloudflare"),
    }
    text = ccbot("history", PAGE, *options, "--report", tmp_path / "history.html").stdout
    assert "saved in 2 of 3 crawls" in text and "Warm the pot" in text
    assert "added by Cloudflare" in (tmp_path / "history.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "pattern", "inside", "outside"),
    [
        ("a.test", Pattern("https://a.test/", "host"), "www.a.test/x", "b.a.test/"),
        ("a.test/", Pattern("https://a.test/", "exact"), "a.test/", "a.test/x"),
        ("http://a.test/d/*", Pattern("http://a.test/d/", "prefix"), "a.test/d/x", "a.test/d2"),
        ("a.test/d/*", Pattern("https://a.test/d/", "prefix"), "a.test/d/?p=2", "a.test/d-old"),
        ("*.a.test", Pattern("https://a.test/", "domain"), "b.a.test/x", "aa.test/"),
    ],
)
def test_patterns(text, pattern, inside, outside):
    assert parse_pattern(text) == pattern
    assert pattern.covers(f"https://{inside}") and not pattern.covers(f"https://{outside}")


@pytest.mark.parametrize("text", ["*", "*.org", "*.a.test/x", "ftp://a.test/"])
def test_bad_patterns(text):
    with pytest.raises(UsageError):
        parse_subject(text)


def pages_of(host, challenged, pages):
    urls = [f"https://{host}/{n or ''}" for n in range(pages)]
    return [capture(CHALLENGE if n in challenged else document(), x) for n, x in enumerate(urls)]


def test_a_site_is_not_judged_by_its_home_page_alone(tmp_path):
    hosts = {
        "inner.test": (range(1, 6), 6),
        "home.test": ([0], 6),
        "open.test": ([], 5),
        "most.test": (range(1, 9), 9),
        "shut.test": (range(9), 9),
    }
    write_segment(tmp_path, [x for host in hosts for x in pages_of(host, *hosts[host])])
    build_release(tmp_path)
    found = {}
    with serving(tmp_path) as server:
        for host, (_, pages) in hosts.items():
            check = [
                SimpleNamespace(url=x.exchange.url, status="success")
                for x in pages_of(host, [], pages)
            ]
            index = open_index(server.address, None, tmp_path, Client())
            index.record = Mock(wraps=index.record)
            result = read_history(index, parse_pattern(host), 1, check)
            (record,), reads = result.crawls, index.record.call_count
            in_doubt = "not read" in record.message
            found[host] = record.verdict, result.comparison.kept_out, reads, in_doubt
            if not in_doubt:
                assert result.comparison.also_saved == pages - result.comparison.kept_out
                assert record.message.startswith(f"{result.comparison.also_saved} URL")
    assert found == {
        "inner.test": ("saved", 5, 6, False),
        "home.test": ("saved", 1, 6, False),
        "open.test": ("saved", 0, 3, False),
        "most.test": ("saved", 7, 8, True),
        "shut.test": ("blocked", 8, 8, True),
    }


SECOND = [
    capture(document(), f"{SITE}/docs/"),
    capture(document(), f"{SITE}/blog-old"),
    capture("", f"{SITE}/docs", 503),
    moved(f"{SITE}/docs", "/docs/", ended=START + 60),
    capture(document(), f"{SITE}/shop"),
    capture("", f"{SITE}/shop/", 404),
    capture(document(title="Page not found", body="<h1>Page not found</h1>"), f"{SITE}/soft"),
    capture("%PDF-", f"{SITE}/report.pdf?v=1"),
    *[robots("User-agent: *\nDisallow: /private")] * 20,
    capture("", f"{SITE}/robots.txt", 503, robots=True, ended=START + 60),
    moved("https://moved.example/robots.txt", "https://cdn.example/rules", robots=True),
    moved("https://moved.example/old", "/caf\xc3\xa9"),
]


@pytest.fixture(scope="module", params=["ccbot serve", "pywb"])
def ask(request, tmp_path_factory):
    """Gives the verdict and the message for a pattern, in a crawl of SECOND."""
    root, home = tmp_path_factory.mktemp("second"), tmp_path_factory.mktemp("home")
    write_segment(root, SECOND)
    build_release(root)
    index = pywb(root, home) if request.param == "pywb" else nullcontext()
    with serving(root) as server, index as port, front(server, index_port=port) as (url, _):

        def ask(pattern):
            (record,) = history(url, home, pattern).crawls
            return record.verdict, record.message

        yield ask


def test_a_folder_covers_its_own_page_and_no_neighbour(ask):
    assert ask(f"{SITE}/docs/*") == ("saved", "1 URL saved.")
    assert ask(f"{SITE}/blog/*")[0] == "not_reached"


def test_a_similar_url_is_not_the_url(ask):
    assert ask(f"{SITE}/report.pdf?v=1")[0] == "saved"
    assert ask(f"{SITE}/report.pdf?v=2")[0] == "not_reached"
    said = [ask(f"{SITE}/{path}")[0] for path in ("shop", "shop/", "docs")]
    assert said == ["saved", "failed", "saved"]


def test_a_saved_error_page_is_called_one(ask):
    assert "is an error page" in ask(f"{SITE}/soft")[1]


def test_one_failure_among_many_captures_of_robots_txt_explains_nothing(ask):
    verdict, message = ask(PAGE)
    assert verdict == "not_reached" and "1 of 21" in message
    verdict, message = ask(f"{SITE}/private")
    assert verdict == "robots" and "Disallow: /private" in message


@pytest.mark.parametrize("pattern", ["unseen.example", "moved.example/page"])
def test_a_robots_txt_that_was_not_archived_may_have_been_requested(ask, pattern):
    verdict, message = ask(pattern)
    assert verdict == "not_reached" and "No robots.txt was archived" in message


def test_a_redirect_keeps_the_bytes_of_its_location(ask):
    assert ask("moved.example/old")[1].endswith("to https://moved.example/caf%C3%A9.")


def test_a_403_from_the_data_server_stops_the_questions(server, tmp_path):
    def forbidden(_, path):
        return (403, {}, b"") if "crawl-data" in path else None

    with front(server, forbidden) as (url, asked):
        found = history(url, tmp_path)
    assert set(verdicts(found)) == {"unknown"} and "403" in found.failure
    assert ["crawl-data" in path for path in asked].index(True) == len(asked) - 1


def test_a_refusal_beside_saved_pages_is_not_blamed_on_the_user_agent(server, tmp_path):
    (found,) = history(server.address, tmp_path, "tea.example", crawls=2).crawls[1].findings
    assert (found.url, found.severity) == (f"{SITE}/admin", "warning")
    assert "user agent" not in found.fix


def test_refusals_are_listed_beside_a_page_that_is_unchanged_too(server, tmp_path):
    with front(server) as (url, _):
        _, saved, unchanged = history(url, tmp_path, "tea.example/*", crawls=3).crawls
    for each in saved, unchanged:
        assert [found.url for found in each.findings] == [f"{SITE}/admin"]
