import pytest

from ccbot_py.audit.evidence import readings
from ccbot_py.audit.evidence.signals import read_signals
from ccbot_py.exchange import Exchange
from tests.support.sites import PROSE, SHELL, SITE, document

SCRIPT = '<script src="/app.js"></script>'
MENU = "<nav>" + '<a href="/x">Green and white teas</a>' * 200 + "</nav>"
FOOTER = f"<footer>{PROSE * 3}</footer>"


def signals(body, path="/a", **parts):
    source = document(body=body, **parts).encode()
    return read_signals(Exchange(SITE + path, b"", 200, "", [], source))


@pytest.mark.parametrize(
    "body",
    [
        SHELL,
        f"<noscript>You need to enable JavaScript to run this app.</noscript>{SHELL}",
        f"<app-root></app-root>{SCRIPT}",
        f'<div id="app"><img src="spinner.gif"><p>Loading…</p></div>{SCRIPT}',
        f'{MENU}<div id="__next"></div>{FOOTER}{SCRIPT}',
        f"{MENU}<main></main>{FOOTER}{SCRIPT}",
        f'<h1>Tea</h1><main><div id="app"></div></main><p>© Tea Ltd</p>{SCRIPT}',
        f'<div class="navbar"><a href="/">Home</a> and more</div><div id="shop"></div>{SCRIPT}',
        '<div style="display: contents"><script>start()</script></div>',
        f'<main><div id="content">Loading...</div></main>{SCRIPT}',
    ],
)
def test_an_empty_content_area_is_a_shell(body):
    assert signals(body).js_shell.endswith("is empty")


@pytest.mark.parametrize(
    "body",
    [
        '<div id="root"></div>',  # empty, but no script would fill it
        f"<p>Closed today.</p>{SCRIPT * 8}",
        f"<h1>Contact</h1>{SCRIPT}",
        f'<main><p>Hello.</p><div id="app"></div></main>{SCRIPT}',
        f'<p>{PROSE}</p><div id="app"></div>{SCRIPT}',
        f'<div id="root"><img src="tea.jpg"></div>{SCRIPT}',
        f'<iframe src="/film"></iframe><div id="modal"></div>{SCRIPT}',
        f"{MENU}{SCRIPT}",
        f'<div class="wy-grid-for-nav"><h1>Tea</h1></div><div id="modal"></div>{SCRIPT}',
        f'<p>{"お茶を淹れる前に急須を温めます。" * 9}</p><div id="app"></div>{SCRIPT}',
        '<script>location.replace("/b")</script>',
        '<div id="a"></div><script type="application/ld+json">{}</script>',
    ],
)
def test_a_short_page_is_not(body):
    assert not signals(body).js_shell


def test_error_pages_search_pages_and_redirect_stubs_are_exempt():
    refresh = '<meta http-equiv="refresh" content="0; url=/b">'
    pages = signals(SHELL, "/404.html"), signals(SHELL, "/search/"), signals(SHELL, head=refresh)
    assert [(page.role, page.js_shell) for page in pages] == [
        ("error", ""),
        ("search", ""),
        ("redirect", ""),
    ]


@pytest.mark.parametrize(
    ("title", "body", "signs"),
    [
        ("404: This page could not be found.", "<h1>404</h1>", 2),
        ("Tea - Not Found", "<p>Sorry, that page doesn’t exist.</p>", 2),
        ("Seite nicht gefunden", "<h1>Seite nicht gefunden</h1>", 2),
        ("Lookups", "<h1>Lookups</h1><p>Returns null if the key is not found.</p>", 1),
        ("404 Not Found", f"<h1>404 Not Found</h1><p>{PROSE * 30}</p>", 0),
    ],
)
def test_signs_of_an_error_page(title, body, signs):
    assert len(signals(body, title=title).not_found) == signs


@pytest.mark.parametrize(
    "data",
    [
        '{"isAccessibleForFree": false, "hasPart": {"cssSelector": "p:::"}}',
        '{"isAccessibleForFree": true, "hasPart": {"cssSelector": "p"}}',
        '{"isAccessibleForFree": false, "hasPart": 3, "cssSelector": [null]}',
        r'{"isAccessibleForFree": false, "cssSelector": ["\ud800", "[", ""]}',
        '{"isAccessibleForFree": fal',
        "[" * 5000 + '"isAccessibleForFree"',
    ],
    ids=range(6),
)
def test_odd_json_ld_is_no_leak(data):
    head = f'<script type="application/ld+json">{data}</script>'
    assert signals(f"<p>{PROSE * 3}</p>", head=head).paywall == ""


def test_texts_share_a_budget_and_short_ones_stay_whole(monkeypatch):
    monkeypatch.setattr(readings, "MAX_TEXT", 50_000)
    texts = readings.Texts()
    texts.add("short", PROSE)
    for number in range(100):
        texts.add(str(number), PROSE * 100)
    assert 25_000 < sum(map(len, texts.by_url.values())) <= 50_000
    assert texts.by_url["short"] == PROSE and "ccbot explain" in texts.by_url["0"]
