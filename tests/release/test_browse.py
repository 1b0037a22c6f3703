"""`ccbot serve` in a real browser."""

import json
import re
import socket

import pytest
from playwright.sync_api import expect

from ccbot_py.release.build import build_release
from ccbot_py.release.optout import add_entries, parse_entry
from tests.support.browser import (
    PHONE,
    chromium_only,
    fits,
    open_tab,
    serious_violations,
    whole_browser,
)
from tests.support.captures import CRAWL, HTML, START, capture, write_segment
from tests.support.releases import serving

HOME, BUSY = "https://tea.example/", "https://tea.example/busy"
MARKUP = "<script>document.title='ran'</script>"
MONTH = 28 * 86400
# Every way to reach another host that came to mind. @ is the second server.
BUSY_PAGE = """<!doctype html><head><base href="@/base/">
<meta http-equiv="refresh" content="0; url=@/refresh">
<link rel="stylesheet" href="@/css"><link rel="preconnect" href="@"><link rel="prefetch" href="@/p">
<style>@import "@/import"; body { background: url(@/background) } h1 { color: rgb(0, 128, 0) }
@font-face { font-family: f; src: url(@/font) } p { font-family: f }</style>
<script src="@/js"></script><script>document.write("It ran."); fetch("@/fetch")</script></head>
<body onload="location = '@/onload'"><h1>Busy</h1><p style="background: url(@/inline)">Text</p>
<a href="@/link" ping="@/ping" target="_top">Away</a>
<form action="@/form"><button formaction="@/button">Send</button></form>
<img src="@/img" srcset="@/srcset 2x" alt="Leaves"><video src="@/video" poster="@/poster"></video>
<iframe src="@/frame"></iframe><iframe srcdoc="<link rel=preconnect href=@>"></iframe>
<map><area href="@/area"></map><link-card class="own">Card</link-card>
<object data="@/object"></object><embed src="@/embed">
<noscript><img src="@/noscript"><link rel="preconnect" href="@"></noscript>
<div><template shadowrootmode="open"><link rel="preconnect" href="@"></template></div>
<svg><image href="@/svg"/><a xlink:href="@/svg-link"><text y="20">Drawn</text></a></svg>
<math><mtext><table><mglyph><style><iframe src="@/misnested"></iframe></style></table></math>"""


@pytest.fixture(scope="module")
def other_server():
    """It accepts nothing, so every connection that is made to it stays in its queue."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


@pytest.fixture(scope="module")
def root(tmp_path_factory, other_server):
    root = tmp_path_factory.mktemp("browsed")
    other = f"http://127.0.0.1:{other_server.getsockname()[1]}"
    first = [
        capture("<p>Green tea.", HOME, headers=[*HTML, ("X-Note", MARKUP)]),
        capture(re.sub(r"@(?!import|font)", other, BUSY_PAGE), BUSY),
        capture("<p>Samovars.", f"{HOME}%D1%87%D0%B0%D0%B9"),
        capture("", f"{HOME}old", 301, [("Location", HOME)]),
        capture(b"%PDF-1.4\x00\xff", f"{HOME}a.pdf", headers=[("Content-Type", "application/pdf")]),
        capture(f"<svg>{MARKUP}</svg>", f"{HOME}a.txt", headers=[("Content-Type", "text/plain")]),
        capture("<p>A secret.", "https://private.example/diary"),
        *(capture("x", f"https://many.example/{n:03}") for n in range(120)),
    ]
    write_segment(root, first)
    later = {
        "CC-MAIN-2026-41": capture("<p>Black tea.", HOME, ended=START + MONTH),
        "CC-MAIN-2026-45": capture("", HOME, 304, ended=START + 2 * MONTH, refers_to_date=START),
    }
    for crawl, each in later.items():
        write_segment(root, [each], crawl_id=crawl, start=each.ended - 1)
    build_release(root)
    return root


@pytest.fixture(scope="module")
def site(root):
    with serving(root) as running:
        yield running


@pytest.fixture
def tab(browser, site):
    with open_tab(browser) as tab:
        tab.goto(site.address)
        yield tab


@pytest.fixture
def whole_tab(browser, site):
    with whole_browser(browser) as whole, open_tab(whole) as tab:
        tab.goto(site.address)
        yield tab


def look_up(tab, typed):
    tab.fill("[name=url]", typed)
    tab.click("text=Look up >> nth=0")
    tab.wait_for_url(re.compile("/lookup"))


def open_capture(tab, url, view):
    look_up(tab, url)
    tab.locator("tbody a").first.click()
    tab.click(f"nav >> text={view}")


def test_programs_still_get_the_list_of_crawls(site):
    for accept in {}, {"Accept": "*/*"}, {"Accept": "application/json"}:
        response = site.get("/", headers=accept)
        assert json.loads(response.body)[-1]["id"] == CRAWL
        assert response.getheader("Vary") == "Accept"
    assert json.loads(site.get("/collinfo.json", headers={"Accept": "text/html"}).body)


def test_from_the_crawls_to_a_urls_captures_and_their_text_and_headers(tab):
    expect(tab.locator("tbody a")).to_have_text(["CC-MAIN-2026-45", "CC-MAIN-2026-41", CRAWL])
    look_up(tab, " tea.example ")
    expect(tab.locator("tbody a").last).to_have_text(f"{HOME}old")
    expect(tab.get_by_text(f"{HOME}чай")).to_be_visible()
    tab.click(f"a:text-is('{HOME}')")
    expect(tab.locator("tbody td:last-child")).to_have_text(["Unchanged", "Changed", "First copy"])
    tab.locator("tbody a").first.click()
    tab.click("text=the copy of 2026-10-06")
    expect(tab.locator("#text")).to_have_text("Black tea.")
    tab.click("text=All its captures")
    tab.locator("tbody a").last.click()
    tab.click("nav >> text=Headers")
    expect(tab.locator("tr", has_text="X-Note")).to_contain_text(MARKUP)
    assert tab.errors == []


def test_a_long_list_goes_on_and_a_crawl_narrows_it(tab):
    look_up(tab, "*.many.example")
    expect(tab.locator("tbody tr")).to_have_count(100)
    tab.click("text=Next")
    expect(tab.locator("tbody a")).to_have_text([re.compile(f"/{n}$") for n in range(100, 120)])
    tab.click("nav >> text=ccbot serve")
    tab.click("a:text-is('CC-MAIN-2026-41')")
    expect(tab.locator("tbody a")).to_have_text([HOME])
    tab.fill("[name=url]", HOME)
    tab.press("[name=url]", "Enter")
    expect(tab.locator("tbody td:last-child")).to_have_text(["Changed"])


def test_a_saved_copy_runs_nothing_and_connects_to_no_other_server(whole_tab, other_server):
    tab = whole_tab
    open_capture(tab, BUSY, "Saved copy")
    copy, address = tab.frame_locator("iframe"), tab.url
    expect(copy.locator("h1")).to_have_css("color", "rgb(0, 128, 0)")
    for text in "Away", "Send", "Drawn":
        copy.get_by_text(text, exact=True).click()
    tab.wait_for_timeout(500)
    with pytest.raises(BlockingIOError):
        other_server.accept()
    shown = copy.locator("body").inner_text()
    assert not re.search("It ran|<area|<link", shown) and tab.url == address
    expect(copy.locator("h1")).to_have_text("Busy")


def test_other_files_are_text_or_a_download(tab, site):
    open_capture(tab, f"{HOME}a.txt", "Saved copy")
    expect(tab.locator("pre")).to_have_text(f"<svg>{MARKUP}</svg>")
    tab.goto(site.address)
    open_capture(tab, f"{HOME}a.pdf", "Saved copy")
    response = site.get(tab.get_attribute("a[download]", "href"))
    assert response.getheader("Content-Type") == "application/octet-stream"
    assert response.body == b"%PDF-1.4\x00\xff"


def test_an_opt_out_hides_a_capture_at_once_even_by_its_address(tab, site, root):
    open_capture(tab, "private.example/diary", "Text")
    expect(tab.locator("#text")).to_have_text("A secret.")
    path = tab.url.removeprefix(site.address)
    add_entries(root, [parse_entry("private.example")])
    for each in path, path.replace("view=text", "view=raw"), "/lookup?url=private.example":
        response = site.get(each)
        assert response.status == 404 and b"secret" not in response.body
    assert b"private.example" not in site.get("/lookup", skip=100).body


@pytest.mark.parametrize(
    ("path", "query", "status", "said"),
    [
        ("/lookup", {"url": f"{HOME}none"}, 404, "End it with *"),
        ("/lookup", {"url": MARKUP}, 400, "&lt;script&gt;"),
        ("/lookup", {"crawl": "../state"}, 404, "no crawl"),
        ("/lookup", {"skip": "-1"}, 400, "whole number"),
        ("/lookup", {"skip": "100001"}, 400, "ends after 100,000"),
        ("/captures", {"url": HOME, "skip": "50"}, 404, "only 3 captures"),
        ("/capture", {}, 400, "Give a URL"),
        ("/capture", {"url": HOME, "id": "1"}, 404, "no such capture"),
    ],
)
def test_a_bad_request_gets_a_page_that_says_why(site, path, query, status, said):
    response = site.get(path, **query)
    assert response.status == status and said in response.body.decode()
    assert MARKUP not in response.body.decode()


def every_page(tab, site):
    for path in "/", "/lookup?url=tea.example", "/lookup?url=none.example", f"/captures?url={HOME}":
        tab.goto(site.address + path)
        yield path
    tab.locator("tbody a").last.click()
    for view in "Text", "Headers", "Saved copy":
        tab.click(f"nav >> text={view}")
        expect(tab.locator("[aria-current]")).to_have_text(view)
        yield view


def test_every_page_fits_a_phone(tab, site):
    tab.set_viewport_size(PHONE)
    assert [name for name in every_page(tab, site) if not fits(tab)] == []


@chromium_only
def test_axe_finds_nothing_serious(tab, site):
    for name in every_page(tab, site):
        assert serious_violations(tab) == [], name
