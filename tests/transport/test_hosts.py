import asyncio
import json

import pytest

from ccbot_py.errors import UsageError
from ccbot_py.exchange import Request
from ccbot_py.transport.local.folder import Folder
from ccbot_py.transport.router import Mount, Router
from tests.support.fetching import SITE, fetch_from, local_router
from tests.support.folders import told, write


def named(folder):
    return [each.what for each in folder.unapplied()]


def test_github_pages(site):
    page = fetch_from(site, static_host="github-pages")
    assert page.header("content-type") == "text/html; charset=utf-8"
    assert [line[:6] for line in named(Folder(site, SITE, "github-pages"))] == [".env: ", "_next:"]
    write(site, {".nojekyll": ""})
    assert not named(Folder(site, SITE, "github-pages"))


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
/ /de 302 Country=de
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
    assert [line.split(":")[0] for line in named(Folder(site, SITE, "netlify"))] == [
        *(f"_redirects, line {number}" for number in (12, 13, 14)),
        "_headers, line 5",
        "netlify.toml",
    ]
    assert fetch_from(site, "home", static_host="plain").status == 404


def answers(site, expected, **options):
    return {path: told(fetch_from(site, path, **options)) for path in expected}


def test_a_plain_server_adds_no_suffix_and_reads_no_rules(site):
    write(site, {"_redirects": "/home /"})
    expected = {
        "about": (404, "404.html"),
        "about.html": (200, "about.html"),
        "both": (301, SITE + "both/"),
        "home": (404, "404.html"),
    }
    assert answers(site, expected, static_host="plain") == expected


def test_netlify_ignores_the_case_of_files(site):
    write(site, {"Guide/Code.html": "code"})
    for path in ("guide/code.html", "Guide/Code.html", "GUIDE/code"):
        assert told(fetch_from(site, path, static_host="netlify")) == (200, "code")
    assert fetch_from(site, "guide/code.html", static_host="vercel").status == 404


def test_a_query_goes_before_a_targets_fragment(site):
    write(site, {"_redirects": "/a /about#team"})
    assert told(fetch_from(site, "a?b=c")) == (301, "/about?b=c#team")


def test_cloudflare_pages(site):
    lines = ["/about /both", "/a/* /docs/:splat 301", "/b /both.html 200", "/c /docs/ 200"]
    lines += ["/d / 301!", "/e / 404", "https://example.org/f /", "/* /index.html 200"]
    headers = "/*\n X-Robots-Tag: noindex\n/docs/*\n ! X-Robots-Tag\n"
    headers += "https://:project.pages.dev/*\n X-Robots-Tag: none\n"
    write(site, {"_redirects": "\n".join(lines), "_headers": headers, "docs/404.html": "near"})
    expected = {
        "about": (302, "/both"),  # although there is a file
        "about.html?q": (308, SITE + "about?q"),
        "about/": (308, SITE + "about"),
        "docs": (308, SITE + "docs/"),
        "docs/index.html": (308, SITE + "docs/"),
        "both/": (200, "both/index.html"),
        "a/x/": (301, "/docs/x/"),
        "b": (308, SITE + "both"),
        "c": (200, "docs/index.html"),
        "docs/x/y": (404, "near"),
        **dict.fromkeys(["a", "d", "e", "f", "_headers"], (404, "404.html")),
    }
    host = {"static_host": "cloudflare-pages"}
    assert answers(site, expected, **host) == expected
    tags = [fetch_from(site, path, **host).header("x-robots-tag") for path in ("", "docs/")]
    assert tags == ["noindex", None]
    preview = fetch_from(site, "", "https://tea.pages.dev/", **host)
    assert preview.header("x-robots-tag") == "noindex, none"
    unchecked = named(Folder(site, SITE, "cloudflare-pages"))
    assert [line.split(":")[0] for line in unchecked] == [f"_redirects, line {n}" for n in "5678"]
    (site / "404.html").unlink()
    assert told(fetch_from(site, "robots.txt", **host)) == (200, "index.html")


def test_cloudflare_drops_redirects_past_its_limit(site):
    write(site, {"_redirects": "/a/* /\n" + "".join(f"/{n} /\n" for n in range(2, 200))})
    folder = Folder(site, SITE, "cloudflare-pages")
    assert [status_of(folder, path) for path in ("100", "101")] == [302, 404]
    assert named(folder)[0].startswith("_redirects, line 101: past")


def status_of(folder, path, agent="CCBot/2.0"):
    return asyncio.run(folder.fetch(Request(SITE + path, agent))).status


def vercel(site, **config):
    write(site, {"vercel.json": json.dumps(config)})


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, [404, 404, 200, 200, 200, 200]),
        ({"cleanUrls": True}, [200, 200, "/about", 200, 200, "/docs"]),
        ({"trailingSlash": False}, [404, "/about", 200, 200, "/docs", 200]),
        (
            {"cleanUrls": True, "trailingSlash": True},
            ["/about/", 200, "/about/", "/docs/", 200, "/docs/"],
        ),
    ],
)
def test_vercels_slashes_and_suffixes(site, config, expected):
    (site / "_next").rename(site / "assets")
    vercel(site, **config)
    paths = ("about", "about/", "about.html", "docs", "docs/", "docs/index.html")
    got = [fetch_from(site, path) for path in paths]
    assert [each.header("location") or each.status for each in got] == expected
    assert fetch_from(site).status == 200


def test_vercel_serves_a_next_js_export_without_suffixes(site):
    vercel(site)
    assert told(fetch_from(site, "about")) == (200, "about.html")


def test_vercels_rules(site):
    def rule(source, destination, **more):
        return {"source": source, "destination": destination, **more}

    def tag(source, value):
        return {"source": source, "headers": [{"key": "x-robots-tag", "value": value}]}

    vercel(
        site,
        redirects=[
            rule("/both.html{/}?", "/", permanent=False),
            rule("/manual/:path*", "/docs/:path*"),
            rule(r"/post/:id(\d+)", "/n/:id?from=post", statusCode=301),
            rule("/café/(.*)", "/tea/$1"),
            rule("/find", "/item/:id", has=[{"type": "query", "key": "id"}]),
            rule("/docs/", "/login", missing=[{"type": "cookie", "key": "member"}]),
            rule("/", "/no", has=[{"type": "header", "key": "User-Agent", "value": "GPTBot.*"}]),
            rule("/", "/de", has=[{"type": "header", "key": "x-vercel-ip-country"}]),
            rule("/bad/*", "/"),
            rule("/bad/([)", "/"),
            "nonsense",
        ],
        headers=[tag("/(.*)", "noarchive"), tag("/about.html", "noindex")],
        rewrites=[rule("/feed", "/api/feed"), rule("/((?!post/).*)", "/index.html")],
    )
    expected = {
        "both.html": (307, "/"),
        "manual": (308, "/docs/"),
        "manual/a/b?c": (308, "/docs/a/b?c"),
        "post/12": (301, "/n/12?from=post"),
        "post/ab": (404, "404.html"),
        "caf%C3%A9/x": (308, "/tea/x"),
        "find?id=7": (308, "/item/7?id=7"),
        "find": (200, "index.html"),
        "docs/": (308, "/login"),
        "about.html": (200, "about.html"),
        "vercel.json": (200, "index.html"),
    }
    assert answers(site, expected) == expected
    assert fetch_from(site, "feed").reason == "not-emulated"
    tags = [fetch_from(site, path).header("x-robots-tag") for path in ("", "about.html")]
    assert tags == ["noarchive", "noindex"]
    folder = Folder(site, SITE)
    assert [status_of(folder, "", agent) for agent in ("CCBot/2.0", "GPTBot/1.0")] == [200, 308]
    assert [line.split(":")[0] for line in named(folder)] == [
        *(f"vercel.json, redirects {number}" for number in (8, 9, 10, 11)),
        "vercel.json, rewrites 1",
    ]


def test_vercels_older_routes(site):
    routes = [
        {"src": "/.*", "headers": {"X-Robots-Tag": "noindex"}, "continue": True},
        {"src": "/a/(?<rest>.*)", "status": 301, "headers": {"Location": "/docs/$rest"}},
        {"handle": "filesystem"},
        {"src": "/(.*)", "dest": "index.html"},
    ]
    vercel(site, routes=routes)
    expected = {
        "a/b": (301, "/docs/b"),
        "about.html": (200, "about.html"),
        "x": (200, "index.html"),
    }
    assert answers(site, expected) == expected
    assert fetch_from(site).header("x-robots-tag") == "noindex"


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text + "\r\n"])
@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"site/_redirects": ""}, "Netlify would serve it, going by _redirects."),
        ({"netlify.toml": "", "site/_headers": ""}, "going by netlify.toml and _headers."),
        ({"site/vercel.json": "{}"}, "Vercel would serve it, going by vercel.json."),
        ({"vercel.json": '{"outputDirectory": "./site/"}'}, "Vercel"),
        ({"vercel.json": "{}", "site/_redirects": ""}, "vercel.json. Not used: _redirects."),
        ({"site/_routes.json": "{}", "site/_redirects": ""}, "Cloudflare Pages"),
        ({"wrangler.toml": 'pages_build_output_dir = "site"'}, "Cloudflare Pages"),
        ({"wrangler.jsonc": '{"pages_build_output_dir": "./site", // x\n}'}, "Cloudflare Pages"),
        ({"site/CNAME": "example.org"}, "GitHub Pages"),
        ({"vercel.json": '{"outputDirectory": "other"}'}, None),
        ({"netlify.toml": '[build]\npublish = "other"'}, None),
        ({"wrangler.toml": 'main = "worker.js"', "site/.nojekyll": ""}, None),
    ],
)
def test_a_folders_own_files_name_its_host(site, files, said, saved):
    write(site.parent, {name: saved(text) for name, text in files.items()})
    notes = Router([Mount(SITE, site), Mount("https://www.example.org/", site)]).notes()
    assert [said in note for note in notes] == ([True] if said else [])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("vercel.json", '{"cleanUrls": true,\n}', "vercel.json: .*line [12]"),
        ("vercel.json", '{"cleanUrls": "yes"}', "vercel.json: .*cleanUrls"),
        ("vercel.json", "[]", "vercel.json: Expected `object`"),
        ("netlify.toml", "[[redirects]", "netlify.toml: .*line 1"),
    ],
)
def test_a_host_file_that_cannot_be_read_is_named(site, name, text, message):
    write(site, {name: text})
    with pytest.raises(UsageError, match=message):
        Folder(site, SITE)
    assert fetch_from(site, static_host="plain").status == 200


@pytest.mark.parametrize(
    ("host", "about", "docs"),
    [
        ("plain", "about.html", "docs/"),
        ("netlify", "about.html", "docs/"),
        ("cloudflare-pages", "about", "docs/"),
        ("vercel", "about", "docs"),
    ],
)
def test_a_folder_lists_each_file_under_the_url_that_serves_it(site, host, about, docs):
    vercel(site, cleanUrls=True, trailingSlash=False)
    contents = local_router([Mount(SITE, site)], static_host=host).contents()
    by_path = {held.url.removeprefix(SITE): held for held in contents}
    assert SITE + "about.html" in by_path[about].urls
    assert SITE + "docs/index.html" in by_path[docs].urls
    assert by_path["bare/a.PDF"].media_type == "application/pdf"
    assert {fetch_from(site, path, static_host=host).status for path in by_path} == {200}


def test_a_file_that_rules_or_another_mount_hide_is_not_listed(site):
    write(site, {"_redirects": "/bare/* / 302!\n/old/* https://old.example/ 200!"})
    router = Router([Mount(SITE, site), Mount(SITE + "_next/", site / "docs")])
    paths = [held.url.removeprefix(SITE) for held in router.contents()]
    assert [path for path in paths if path.startswith(("bare", "old", "_"))] == ["_next/"]


@pytest.mark.parametrize(
    ("line", "path", "target"),
    [
        ("/a/:splat /b/:splat", "a/x", "/b/x"),
        ("/a/:x/:x /b/:x", "a/1/2", "/b/1"),
        ("/:splat/* /b/:splat", "a/x/y", "/b/x/y"),
        ("/*a*a*a*a*a*a*a*a*a*b /b", "a" * 2000, None),
        ("/a(b)+[c /b", "a(b)+%5Bc", "/b"),
    ],
    ids=range(5),
)
def test_odd_patterns_neither_crash_nor_hang(site, line, path, target):
    write(site, {"_redirects": line})
    assert fetch_from(site, path).header("location") == target


def workers(site, **assets):
    write(site.parent, {"wrangler.json": json.dumps({"assets": {"directory": "site", **assets}})})


@pytest.mark.parametrize(
    ("handling", "expected"),
    [
        ("auto-trailing-slash", [200, "about", "about", "docs/", 200, "docs/", "both", 200]),
        ("force-trailing-slash", ["about/", 200, "about/", "docs/", 200, "docs/", 200, 200]),
        ("drop-trailing-slash", [200, "about", "about", 200, "docs", "docs", "both", 200]),
        ("none", [404, 404, 200, 404, 404, 200, 200, 404]),
    ],
)
def test_workers_slashes_and_suffixes(site, handling, expected):
    workers(site, html_handling=handling)
    paths = ("about", "about/", "about.html", "docs", "docs/", "docs/index.html", "both.html", "")
    got = [fetch_from(site, path) for path in paths]
    assert [(e.header("location") or "").removeprefix(SITE) or e.status for e in got] == expected
    assert {each.status for each in got} <= {200, 307, 404}


def test_workers_rules_and_missing_files(site):
    files = {"_redirects": "/about /both", ".assetsignore": "*.pdf\n/old", "docs/404.html": "near"}
    write(site, files)
    workers(site)
    assert told(fetch_from(site, "about")) == (302, "/both")
    for path in ("none", "bare/a.PDF", "old/index.htm", ".assetsignore"):
        status, body = told(fetch_from(site, path))
        assert status == 404 and body != "404.html"
    workers(site, not_found_handling="404-page")
    assert told(fetch_from(site, "docs/a/b")) == (404, "near")
    workers(site, not_found_handling="single-page-application")
    assert told(fetch_from(site, "docs/a/b")) == (200, "index.html")


def test_wrangler_is_followed_to_the_configuration_that_a_build_wrote(tmp_path):
    built = {"assets": {"directory": "../client", "not_found_handling": "single-page-application"}}
    files = {
        "package.json": "{}",
        ".wrangler/deploy/config.json": '{"configPath": "../../dist/app/wrangler.json"}',
        "dist/app/wrangler.json": json.dumps(built),
        "dist/client/index.html": "home",
    }
    write(tmp_path, files)
    assert told(fetch_from(tmp_path / "dist/client", "none")) == (200, "home")


@pytest.mark.parametrize(
    ("host", "served"),
    [
        (None, "node_modules"),
        ("netlify", "node_modules"),
        ("vercel", ".drafts"),
        ("cloudflare-pages", ".drafts"),
        ("cloudflare-workers", ".drafts .git node_modules"),
        ("github-pages", ".drafts node_modules"),
        ("plain", ".drafts .git node_modules"),
    ],
)
def test_which_hosts_serve_dot_folders_and_packages(site, host, served):
    folders = (".drafts", ".git", ".git/objects", "node_modules")
    write(site, {f"{folder}/a.txt": "" for folder in folders})
    fetched = [f for f in folders if fetch_from(site, f"{f}/a.txt", static_host=host).status == 200]
    urls = [held.url for held in Folder(site, SITE, host).contents()]
    assert fetched == [f for f in folders if f"{SITE}{f}/a.txt" in urls] == served.split()


def test_netlify_judges_language_and_cookies_by_the_crawlers_request(site):
    lines = ["/ /de 302! Language=de,fr", "/ /in 302! Cookie=member", "/ /en 302! Language=es,en"]
    write(site, {"_redirects": "\n".join(lines)})
    assert told(fetch_from(site)) == (302, "/en")


def test_vercel_tries_later_rewrites_on_a_target_that_is_missing(site):
    pairs = [("/a", "/about.html"), ("/b", "/about"), ("/c", "/app/c"), ("/app/(.*)", "/docs")]
    vercel(site, cleanUrls=True, rewrites=[{"source": a, "destination": b} for a, b in pairs])
    expected = {"a": (404, "404.html"), "b": (200, "about.html"), "c": (200, "docs/index.html")}
    assert answers(site, expected) == expected


@pytest.mark.parametrize("refusal", [{"status": 403}, {"mitigate": {"action": "deny"}}])
@pytest.mark.parametrize(
    "value", [".*(GPTBot|CCBot).*", {"pre": "CCBot/"}, {"inc": ["CCBot/2.0"]}, {"neq": "Other"}]
)
def test_vercels_routes_can_turn_a_crawler_away(site, refusal, value):
    has = [{"type": "header", "key": "user-agent", "value": value}]
    vercel(site, routes=[{"src": "/about.html"}, {"src": "/(.*)", "has": has, **refusal}])
    folder = Folder(site, SITE)
    assert [status_of(folder, "", agent) for agent in ("CCBot/2.0", "Other")] == [403, 200]
    assert status_of(folder, "about.html") == 200  # its own route came first
    assert not folder.unapplied()


def test_vercels_bulk_redirects(site):
    files = {
        "a.csv": "source,destination,permanent,statusCode\n/About.html,/a,true,\n/b,/c,,301\n",
        "b.jsonl": '{"source": "/d", "destination": "/e", "preserveQueryParams": true}\n',
    }
    write(site.parent / "moved", files)
    write(site.parent, {"vercel.json": '{"bulkRedirectsPath": "moved"}'})
    expected = {"about.html?q": (308, "/a"), "b": (301, "/c"), "d?q": (307, "/e?q")}
    assert answers(site, expected) == expected


def test_vercels_build_output(tmp_path):
    routes = [
        {"src": "^/old$", "status": 308, "headers": {"Location": "/about"}},
        {"handle": "filesystem"},
        {"src": "^/shop/(.*)$", "dest": "/render"},
        {"handle": "error"},
        {"src": "/.*", "status": 404, "dest": "/404.html"},
    ]
    output = {"version": 3, "routes": routes, "overrides": {"about.html": {"path": "about"}}}
    files = {"config.json": json.dumps(output), "functions/render.func/index.js": ""}
    write(tmp_path / ".vercel/output", files | {"static/about.html": "about"})
    write(tmp_path, {"vercel.json": '{"redirects": [{"source": "/shop/x", "destination": "/"}]}'})
    static = tmp_path / ".vercel/output/static"
    expected = {"old": (308, "/about"), "about": (200, "about"), "shop/x": (308, "/")}
    assert answers(static, expected) == expected
    assert fetch_from(static, "about.html").status == 404
    assert fetch_from(static, "shop/a").reason == "not-emulated"
    folder = Folder(static, SITE)
    assert [held.url for held in folder.contents()] == [SITE + "about"]
    assert [each.prefix for each in folder.unapplied()] == [SITE + "render", SITE + "shop"]


def test_workers_redirects_to_its_own_spelling_of_a_path(site):
    name = "a@b+c&d=(e),f;g$h!'~ é"
    write(site, {f"{name}.html": "odd"})
    workers(site)
    escaped = "a%40b%2Bc%26d%3D(e)%2Cf%3Bg%24h!'~%20%C3%A9"
    linked = name.replace(" é", "%20%C3%A9")
    assert told(fetch_from(site, linked)) == (307, SITE + escaped)
    [held] = [each for each in Folder(site, SITE).contents() if SITE + linked in each.urls]
    assert held.url == SITE + escaped and told(fetch_from(site, escaped)) == (200, "odd")
