import gzip
import socket
import subprocess
from io import BytesIO

import pytest
from warcio.warcwriter import WARCWriter

from ccbot_py.errors import UsageError
from ccbot_py.transport.inprocess import respond
from ccbot_py.transport.local.folder import Folder
from ccbot_py.transport.router import Mount, Router, is_source, portable_source
from tests.support import needs
from tests.support.bad_servers import CHUNKED, OK, PAGE, reply, serve, then
from tests.support.fetching import SITE, fetch_all, fetch_from, local_router, outcome

PROJECT = "https://org.github.io/project/"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


@pytest.fixture
def site(tmp_path):
    names = ["index.html", "about.html", "docs/index.html", "old/index.htm", "both.html"]
    names += ["both/index.html", "thé vert.html", "404.html", "bare/a.PDF", ".env", "_next/a.js"]
    write(tmp_path / "site", {name: name for name in names})
    return tmp_path / "site"


def told(exchange):
    return exchange.status, exchange.header("location") or exchange.body.decode()


@pytest.mark.parametrize("prefix", [SITE, PROJECT])
def test_a_folder_behaves_like_a_static_host(site, prefix):
    expected = {
        "": (200, "index.html"),
        "?q=a": (200, "index.html"),
        "about": (200, "about.html"),
        "about.html": (200, "about.html"),
        "docs?q=a": (301, f"{prefix}docs/?q=a"),
        "docs/": (200, "docs/index.html"),
        "old/": (200, "old/index.htm"),
        "both": (200, "both.html"),
        "both/": (200, "both/index.html"),
        "th%C3%A9%20vert": (200, "thé vert.html"),
    }
    missing = [
        "about/",
        "About.html",
        "DOCS/",
        "bare/",
        "bare",
        ".env",
        "about.html/x",
        "%00",
        "%FF",
    ]
    expected |= dict.fromkeys(missing, (404, "404.html"))
    assert {path: told(fetch_from(site, path, prefix)) for path in expected} == expected


def test_a_folder_opens_no_socket_and_takes_no_time(site, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", None)
    router = Router([Mount(SITE, site)])
    page, pdf, other = fetch_all(
        router, SITE, SITE + "bare/a.PDF", "http://example.org/", if_modified_since=4e9
    )
    assert (page.status, page.elapsed, page.ip, router.in_process) == (200, 0, None, True)
    assert page.headers == [("Content-Type", "text/html"), ("Content-Length", "10")]
    assert b"\r\nHost: example.org\r\n" in page.request_head
    assert (pdf.header("content-type"), other.reason) == ("application/pdf", "unmapped")
    assert [outcome(fetch_from(site, limit=n)) for n in (9, 10)] == ["cut:length", "whole"]


def test_there_is_no_way_out_of_a_folder(site):
    write(site.parent, {"site-private/index.html": "secret"})
    links = {"out": "../site-private", "out.html": "../site-private/index.html", "loop": "loop"}
    for name, target in {**links, "latest": "docs", "again": "."}.items():
        (site / name).symlink_to(target)
    for way in ("../", "%2E%2E/", "..%2F", "..%5C", "docs/../../", f"{site.parent}/"):
        assert fetch_from(site, f"{way}site-private/index.html").status == 404
    assert {fetch_from(site, path).status for path in ("out/", "out.html", "loop")} == {404}
    assert told(fetch_from(site, "again/latest/")) == (200, "docs/index.html")
    pages = Folder(site, SITE).pages()
    assert {url.removeprefix(SITE) for url in pages} == {
        "",
        "404.html",
        "about.html",
        "both.html",
        "both/",
        "docs/",
        "old/",
        "th%C3%A9%20vert.html",
    }
    for urls in pages.values():
        assert len({fetch_from(site, url.removeprefix(SITE)).body for url in urls}) == 1


def test_robots_txt_above_a_sub_path(site, tmp_path):
    write(tmp_path, {"site/robots.txt": "folder", "given.txt": "given"})
    url, given = "https://org.github.io/robots.txt", tmp_path / "given.txt"
    router = Router([Mount(PROJECT, site)])
    assert [router.covers(each) for each in (url, PROJECT, PROJECT[:-1] + "s/")] == [
        True,
        True,
        False,
    ]
    assert fetch_all(router, url)[0].status == 404
    assert (
        fetch_all(local_router([Mount(PROJECT, site)], robots_file=given), url)[0].body == b"given"
    )
    assert fetch_from(site, "robots.txt").body == b"folder"
    assert fetch_from(site, "robots.txt", robots_file=given).body == b"given"


def test_a_given_robots_txt_speaks_only_for_the_users_own_hosts(tmp_path):
    write(tmp_path, {"given.txt": "given"})
    router = local_router(robots_file=tmp_path / "given.txt", trusted_hosts={"own.localhost"})
    with serve(then(reply(b"theirs"))) as server:
        urls = [f"http://{name}.localhost:{server.port}/robots.txt" for name in ("own", "linked")]
        assert [each.body for each in fetch_all(router, *urls)] == [b"given", b"theirs"]


def test_the_longest_prefix_wins_and_the_empty_one_covers_the_rest(site):
    class Everything:
        async def fetch(self, request):
            return respond(request, 200, [], b"everything")

        async def close(self):
            self.closed = True

    rest = Everything()
    router = Router([Mount("", rest), Mount(SITE, site), Mount(SITE + "v2/", site / "docs")])
    got = fetch_all(router, SITE, SITE + "v2/", "http://a.test/robots.txt")
    assert [each.body for each in got] == [b"index.html", b"docs/index.html", b"everything"]
    assert rest.closed


def test_github_pages(site):
    page = fetch_from(site, static_host="github-pages")
    assert page.header("content-type") == "text/html; charset=utf-8"
    assert [line[:6] for line in Folder(site, SITE, "github-pages").unchecked] == ["_next:"]
    write(site, {".nojekyll": ""})
    assert not Folder(site, SITE, "github-pages").unchecked


REDIRECTS = """# moved pages
/home   /   # the old name
/news/:year/:slug /blog/:slug/:year 302

/manual/* /docs/:splat 308
/store id=:id /item/:id
/about /elsewhere
/both /about 302!
/gone /about.html 410
/café /thé
https://www.example.org/* https://example.org/:splat 301!
/api/* https://api.example.org/:splat 200
/ /de 302 Language=de
/nonsense
/app/* /docs 200
"""
HEADERS = """/*
  X-Robots-Tag: noarchive
/docs/*
  X-Robots-Tag: noindex
  Basic-Auth: ann:sesame
/:name/*.PDF
  content-type: text/plain
"""
TOML = """[build]
publish = "site"
[[redirects]]
from = "/home"
to = "/second"
[[redirects]]
from = "/toml/"
to = "https://example.com/"
status = 307
[[headers]]
for = "/about"
values = { Link = "</>; rel=canonical" }
[[edge_functions]]
path = "/x"
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_netlify(site, saved):
    files = {"_redirects": REDIRECTS, "_headers": HEADERS, "../netlify.toml": TOML}
    write(site, {name: saved(text) for name, text in files.items()})
    expected = {
        "home/?a=b": (301, "/?a=b"),
        "news/2026/tea": (302, "/blog/tea/2026"),
        "news/2026": (404, "404.html"),
        "manual/a/b/": (308, "/docs/a/b/"),
        "store?id=7": (301, "/item/7"),
        "store": (404, "404.html"),
        "about": (200, "about.html"),
        "about/": (301, SITE + "about"),
        "both": (302, "/about"),
        "gone": (410, "about.html"),
        "caf%C3%A9": (301, "/th%C3%A9"),
        "app/any/thing": (200, "docs/index.html"),
        "toml": (307, "https://example.com/"),
        "": (200, "index.html"),
        "_headers": (404, "404.html"),
    }

    def get(path, prefix=SITE):
        return fetch_from(site, path, prefix, static_host="netlify")

    assert {path: told(get(path)) for path in expected} == expected
    assert told(get("docs/", "https://www.example.org/")) == (301, SITE + "docs/")
    assert get("api/x").reason == "not-emulated"
    assert get("docs/").headers[2:] == [("X-Robots-Tag", "noarchive, noindex")]
    assert get("bare/a.PDF").header("content-type") == "text/plain"
    assert get("about").header("link") == "</>; rel=canonical"
    assert [line.split(":")[0] for line in Folder(site, SITE, "netlify").unchecked] == [
        *(f"_redirects, line {number}" for number in (12, 13, 14)),
        "_headers, line 5",
        "netlify.toml",
    ]
    assert fetch_from(site, "home").status == 404


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("http://127.0.0.1:{port}/a?b", SITE + "a?b"),
        ("http://localhost:{port}/a", SITE + "a"),
        ("http://example.org:{port}/a", SITE + "a"),
        ("http://example.org/a", SITE + "a"),
        ("/a", "/a"),
        ("http://localhost:1/a", "http://localhost:1/a"),
        ("https://www.example.org/", "https://www.example.org/"),
    ],
)
def test_a_dev_server_stands_under_the_production_name(sent, kept):
    def script(asked):
        yield reply(b"", f"location: {sent.format(port=server.port)}", status="302 Found")

    with serve(script) as server:
        source = f"http://ann:ses%40me@127.0.0.1:{server.port}"
        router = Router([Mount(SITE, source)])
        [exchange] = fetch_all(router, SITE + "x?y")
    assert (exchange.url, exchange.header("location")) == (SITE + "x?y", kept)
    assert router.route(SITE)[:2] == ("loopback", server.url)
    unrecorded = b"X-Forwarded-Proto: https\r\nAuthorization: Basic YW5uOnNlc0BtZQ==\r\n\r\n"
    assert server.asked[0].head == exchange.request_head[:-2] + unrecorded
    assert b"\r\nHost: example.org\r\n" in exchange.request_head


@pytest.mark.parametrize("base", ["", "project/"])
def test_a_dev_server_under_a_sub_path(base):
    with serve(then(reply(b"", f"Location: /{base}a/", status="301 Moved"))) as server:
        router = Router([Mount(PROJECT, server.url + base)])
        page, _ = fetch_all(router, PROJECT + "a", "https://org.github.io/robots.txt")
    assert [asked.path for asked in server.asked] == [f"/{base}a", "/robots.txt"]
    assert page.header("location") == ("/project/a/" if base else PROJECT + "a/")


@pytest.mark.parametrize("flags", [[], ["--no-warc-compression"]])
def test_replay_of_wgets_warc(tmp_path, flags):
    zipped = gzip.compress(PAGE)
    answers = {
        "/": CHUNKED + b"3\r\ntea\r\n0\r\n\r\n",
        "/zipped": reply(zipped, "Content-Encoding: gzip"),
    }
    with serve(lambda asked: [answers[asked.path]]) as server:
        answers["/moved"] = reply(b"", f"Location: {server.url}zipped", status="301 Moved")
        wget = [needs.program("wget"), "-q", "--no-proxy", "--warc-file=site", *flags]
        subprocess.run([*wget, server.url, server.url + "moved"], cwd=tmp_path, check=True)
    [warc] = tmp_path.glob("site.warc*")
    for prefix in (server.url, SITE):
        got = [
            told(fetch_from(warc, path, prefix)) for path in ("", "zipped", "moved", "robots.txt")
        ]
        assert got == [(200, "tea"), (200, PAGE.decode()), (301, prefix + "zipped"), (404, "")]
        assert fetch_from(warc, "other", prefix).reason == "not-archived"


def write_warc(path, *captures, zipped=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=zipped)
        for url, block, headers in captures:
            writer.write_record(
                writer.create_warc_record(
                    url, "response", BytesIO(block), len(block), warc_headers_dict=headers
                )
            )
    return path


def test_replay_of_a_release(tmp_path):
    segment = tmp_path / "crawl-data/CC-MAIN-2026-39/segments/1788480000000.0"
    warc = write_warc(
        segment / "warc/a.warc.gz",
        (SITE, reply(b"new"), {"WARC-Date": "2026-02-01T00:00:00Z"}),
        (SITE, reply(b"old"), {"WARC-Date": "2026-01-01T00:00:00Z"}),
        (SITE + "big", OK + b"\r\ntea", {"WARC-Truncated": "length"}),
        ("https://example.com/", reply(), {}),
    )
    write_warc(segment / "robotstxt/a.warc.gz", (SITE + "robots.txt", reply(b"rules"), {}))
    write_warc(
        segment / "crawldiagnostics/a.warc.gz", (SITE + "x", reply(b"", status="410 Gone"), {})
    )
    for source in (tmp_path, segment, warc.parent, warc):
        got = [told(fetch_from(source, path)) for path in ("", "robots.txt", "x")]
        assert got == [(200, "new"), (200, "rules"), (410, "")]
    assert outcome(fetch_from(warc, "big")) == "cut:length"
    with pytest.raises(UsageError, match=r"such as https://example\.org or"):
        Router([Mount("https://example.net/", warc)])


@pytest.mark.parametrize("zipped", [True, False])
def test_a_damaged_warc_gives_what_it_has_or_one_line(tmp_path, zipped):
    warc = write_warc(
        tmp_path / "a.warc", (SITE, reply(), {}), (SITE + "b", reply(), {}), zipped=zipped
    )
    whole = warc.read_bytes()
    for length in range(len(whole) // 2 + 2, len(whole), 7):
        warc.write_bytes(whole[:length])
        assert fetch_from(warc).body == PAGE
        assert outcome(fetch_from(warc, "b")) in ("not-archived", "cut:disconnect", "whole")
    for content, message in [(b"<html>\n", "not a WARC"), (b"", "no HTTP responses")]:
        warc.write_bytes(content)
        with pytest.raises(UsageError, match=message):
            fetch_from(warc)
    if not zipped:
        warc.write_bytes(gzip.compress(whole))
        with pytest.raises(UsageError, match="recompress"):
            fetch_from(warc)


def test_what_is_a_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "public").mkdir()
    sources = [
        "public",
        "./missing",
        "build/html",
        "a.b:app",
        "src/a.py:make()",
        "a.warc.gz",
        "C:\\site",
    ]
    others = [
        "example.org",
        "example.org/a",
        "localhost:3000",
        "localhost/a",
        "[::1]:80",
        "https://a.test/b.warc",
    ]
    assert [text for text in sources + others if is_source(text)] == sources
    assert portable_source("public") == str(tmp_path / "public")
    assert portable_source("https://ann:sesame@a.test/b") == "https://a.test/b/"
    assert portable_source("localhost:3000") == "http://localhost:3000/"
    assert portable_source(object()) is None


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("./missing", "cannot read the folder"),
        ("missing", "not a folder"),
        ("missing.warc.gz", "cannot read"),
        ("ftp://ann:sesame@a.test/", "not a folder"),
        ("http://ann:ses/ame@a b/", "not a folder"),
        ("no_such_module:app", "No module named"),
        ("json:nothing", "no attribute"),
        ("os:getcwd", r"write 'os:getcwd\(\)'"),
        (7, "not a WSGI or ASGI app"),
    ],
)
def test_a_bad_source_is_named_without_its_password(source, message):
    with pytest.raises(UsageError, match=message) as refused:
        Router([Mount(SITE, source)])
    assert "ann:" not in str(refused.value)
