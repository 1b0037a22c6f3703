"""What the check was given, and CCBot is not, keeps no promise."""

import io
import random

import pytest
from msgspec import json
from warcio.warcwriter import WARCWriter

import ccbot_py
from tests.support.sites import SITE, check, document, essay, found, html, pdf, robots, sitemap
from tests.support.webs import Reply, redirect


def test_a_site_in_a_sub_path_has_a_home_page_too(tmp_path):
    (seeds := tmp_path / "seeds.txt").write_text(f"{SITE}/project/\n{SITE}/project/a")
    pages = {"/project/": html(), "/project/a": html()}
    result = check(pages, tmp_path, as_=f"{SITE}/project/", seeds=seeds, expect="/*")
    assert found(result) == {("unproven", "warning", "/project/a")}


@pytest.mark.parametrize("seed", range(3))
def test_a_page_that_only_a_seed_leads_to_is_in_doubt(tmp_path, seed):
    dice, paths = random.Random(seed), [f"/p{number}" for number in range(30)]
    links = {path: dice.sample(paths, dice.randint(0, 2)) for path in ["/", *paths]}
    pages = {path: html(*targets) for path, targets in links.items()}
    links["/p1"], pages["/p1"] = ["/p2"], redirect("/p2", 301)
    pages["/robots.txt"] = robots(f"Sitemap: {SITE}/map.xml")
    pages["/map.xml"] = sitemap("/p1")
    known = ["/", "/p1"]
    for path in known:
        known += [target for target in links[path] if target not in known]
    (seeds := tmp_path / "seeds.txt").write_text("\n".join(SITE + path for path in links))
    result = check(pages, tmp_path, seeds=seeds, expect="/*")
    assert found(result) == {("unproven", "warning", path) for path in links.keys() - known}


def members_site(for_strangers):
    def app(environ, start_response):
        pages = {"/": document("/a", body=essay("us", 30)), "/a": document(body=essay("a"))}
        status, page = "200 OK", pages.get(environ["PATH_INFO"])
        if "HTTP_COOKIE" not in environ:
            status, page = for_strangers
        start_response(status if page else "404 Not Found", [("Content-Type", "text/html")])
        return [(page or "").encode()]

    return app


@pytest.mark.parametrize("promise", ["expect", "forbid", "forbid_text", "pages"])
def test_a_header_puts_every_promise_about_an_open_site_in_doubt(tmp_path, promise):
    (pages := tmp_path / "pages.txt").write_text("/a")
    app = members_site(("200 OK", document(body=essay("us", 3))))
    asked = {promise: pages if promise == "pages" else "/a" if promise == "expect" else "/b"}
    result = ccbot_py.check(app, as_=SITE, dir=tmp_path, headers=["Cookie: member=1"], **asked)
    assert found(result) == {("unproven", "warning", "/")}


@pytest.mark.parametrize(
    "gate",
    [
        ("401 Unauthorized", "No."),
        ("503 Unavailable", "No."),
        ("200 OK", document(body='<form><input type="password">')),
    ],
)
def test_a_header_may_open_a_whole_staging_site(tmp_path, gate):
    result = check(members_site(gate), tmp_path, expect="/*", headers=["Cookie: staff=1"])
    assert result.passed and "--header" in result.promises[0].because


@pytest.mark.parametrize(
    ("cookie", "link", "passes"),
    [("next-auth.csrf=1", "/", True), ("wp_logged_in=1", "/", False), ("id=1", "/logout/", False)],
)
def test_a_warc_whose_recorder_signed_in_on_the_way_is_in_doubt(tmp_path, cookie, link, passes):
    answer = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{document(link)}"
    records = [
        ("/robots.txt", "request", "GET /robots.txt HTTP/1.1\r\n\r\n"),
        ("/robots.txt", "response", answer),
        ("/", "request", f"GET / HTTP/1.1\r\nCookie: {cookie}\r\n\r\n"),
        ("/", "response", answer),
    ]
    with open(tmp_path / "a.warc", "wb") as file:
        writer = WARCWriter(file, gzip=False)
        for path, kind, message in records:
            payload = io.BytesIO(message.encode())
            writer.write_record(writer.create_warc_record(SITE + path, kind, payload))
    result = check(tmp_path / "a.warc", tmp_path, expect="/")
    assert (result.promises[0].result == "kept") == passes


def test_the_json_of_a_check_that_was_cut_short_is_no_whole_baseline(tmp_path):
    pages = {"/": html("/a", "/b", "/c"), "/a": html(), "/b": html(), "/c": html()}
    (baseline := tmp_path / "base.json").write_bytes(
        json.encode(check(pages, tmp_path, max_pages=2))
    )
    assert check(pages, tmp_path, baseline=baseline).promises[0].result == "unknown"


def test_a_recheck_adds_its_promises_to_those_of_the_earlier_check(tmp_path):
    pages = {"/": html("/a"), "/a": html(), "/robots.txt": robots("User-agent: *", "Disallow: /b")}
    assert not check(pages, tmp_path, forbid="/a").passed
    again = check(pages, tmp_path, recheck=True, forbid="/b")
    assert {(p.pattern, p.result) for p in again.promises} == {("/a", "broken"), ("/b", "kept")}


def test_a_site_that_sends_strangers_to_a_welcome_page_is_not_closed(tmp_path):
    def app(environ, start_response):
        is_stranger = "HTTP_COOKIE" not in environ
        headers = [("Content-Type", "text/html"), ("Location", "/welcome")]
        start_response("302 Found" if is_stranger else "200 OK", headers)
        return [b"" if is_stranger else document(body=essay(environ["PATH_INFO"])).encode()]

    assert check(app, tmp_path, expect="/", headers=["Cookie: a=1"]).verdict == "incomplete"


def test_a_rate_limit_does_not_show_that_a_site_is_closed(tmp_path):
    app = members_site(("429 Too Many Requests", "Later."))
    assert check(app, tmp_path, expect="/", headers=["Cookie: a=1"]).verdict == "incomplete"


def test_a_host_header_is_no_secret(tmp_path):
    app = members_site(("200 OK", document()))
    assert (
        check(app, tmp_path, expect="/", headers=["Host: localhost"]).promises[0].result == "kept"
    )


def test_a_file_that_only_a_raised_limit_keeps_whole_is_in_doubt(tmp_path):
    paper = pdf("On tea").replace(b"\n", b"\n%" + b"x" * 6_000_000 + b"\n", 1)
    pages = {"/": html("/a.pdf"), "/a.pdf": Reply(200, paper, {"Content-Type": "application/pdf"})}
    assert check(pages, tmp_path, expect="/a.pdf", content_limit=10**7).verdict == "incomplete"


def test_of_two_columns_of_pages_neither_is_taken_in_silence(tmp_path):
    (pages := tmp_path / "pages.csv").write_text("Old URL,New URL\n/a,/b\n")
    with pytest.raises(ccbot_py.UsageError, match="several columns"):
        ccbot_py.check(members_site(None), as_=SITE, dir=tmp_path, pages=pages)
