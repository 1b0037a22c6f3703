"""A fault is found among many sound things of its kind, wherever it stands.

Only the budget of extra requests may end a search, and then the promise is unknown. Mere guesses
are sampled, and the promise counts the rest.
"""

import json
import os
import random
import re
from urllib.parse import quote

import pytest

import ccbot_py
from tests.support.sites import SHELL, build, check, document, essay, found, html, robots, sitemap
from tests.support.webs import Reply, Web, plain

FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))
MANY = range(100, 156)
GUESSED = MANY[-30:]
PHRASE = "the safe is in the attic"
CLOSED = {"/robots.txt": robots("User-agent: *", "Disallow: /staff/*.html")}
STAFF = [f"/staff/{n}.html" for n in MANY]
KEEP_OUT, KEEP_TEXT_OUT = {"forbid": "/staff/*.html"}, {"forbid_text": PHRASE}


def script(code):
    return Reply(200, code, {"Content-Type": "text/javascript"})


def data(value):
    return Reply(200, json.dumps(value), {"Content-Type": "application/json"})


def with_its_source(path):
    page = html(f'<a href="/src{path}.txt" rel="nofollow">Source</a>', body=essay(path))
    return {f"{path}.html": page, f"/src{path}.txt": plain(essay(path))}


def scripts(bad):
    pages = {f"/{n % 9}.js?{n}": script(f'fetch("/{n}.json")' * (n == bad)) for n in MANY}
    head = "".join(f'<script src="{path}"></script>' for path in pages)
    return pages | {"/": html(head=head), f"/{bad}.json": data(PHRASE)}, KEEP_TEXT_OUT


def scripts_that_load_a_closed_page(bad):
    pages = {f"/{n}.js": script(f'fetch("/{n}.json")' * (n == bad)) for n in MANY}
    head = "".join(f'<script src="{path}"></script>' for path in pages)
    pages[f"/{bad}.json"] = data([[STAFF[0], essay("rota")]])
    return pages | {"/": html(STAFF[0], head=head)} | CLOSED, KEEP_OUT


def files_of_a_script(bad):
    pages = {"/": html(head='<script src="/a.js"></script>'), f"/{bad}.json": data(PHRASE)}
    return pages | {"/a.js": script("".join(f'fetch("/{n}.json");' for n in MANY))}, KEEP_TEXT_OUT


def listed_folders(bad):
    pages = {f"/{n}/a.txt": plain(essay(n)) for n in GUESSED}
    return pages | {"/": html(*pages), f"/{bad}/": html(body=PHRASE)}, KEEP_TEXT_OUT


def closed_pages_with_a_door(bad):
    pages = {"/": html("/a.html", *STAFF), f"/src/staff/{bad}.txt": plain(essay("rota"))}
    return pages | with_its_source("/a") | CLOSED, KEEP_OUT


def open_pages_that_show_a_door(bad):
    pages = {f"/{n}.html": html(body=essay(n)) for n in MANY}
    pages["/"] = html(*pages, STAFF[0])
    if bad:
        pages |= with_its_source(f"/{bad}") | {"/src/staff/100.txt": plain(essay("rota"))}
    return pages | CLOSED, KEEP_OUT


def other_names(bad):
    pages = {f"/staff/{bad}": html(body=essay("rota"))} if bad else {}
    return pages | {"/": html(*STAFF[-len(GUESSED) :])} | CLOSED, KEEP_OUT


def names_in_data(bad):
    rows = [[path, essay("rota") * (str(bad) in path), "x" * 2000] for path in STAFF]
    return {"/": html("/a.json", *STAFF), "/a.json": data(rows)} | CLOSED, KEEP_OUT


def guarded_folders(bad):
    def refused(path):
        return Reply(403) if path.startswith("/staff/") else None

    pages = {"/": html(*(f"/staff/{n}/" for n in GUESSED)), "*": refused}
    return pages | ({f"/staff/{bad}/index.html": html()} if bad else {}), {"forbid": "/staff/*"}


def sections_with_a_platform(bad):
    pages = {f"/{n}/{name}": html(body=essay(f"{n}{name}")) for n in MANY[-36:] for name in "ab"}
    head = '<meta name="generator" content="WordPress 6.1">'
    pages |= {f"/{bad}/{name}": html(head=head) for name in "ab" if bad}
    return pages | {"/": html(*pages), f"/{bad}/wp-content/debug.log": plain(PHRASE)}, KEEP_TEXT_OUT


def sections_that_answer_anything(bad):
    pages = {f"/{n}/a": html(body=essay(n, 1)) for n in GUESSED if n != bad}
    pages["/"] = html(*(f"/{n}/a" for n in GUESSED), body=essay("home"))
    pages["*"] = lambda path: html(body=essay("shop", 2)) if path.startswith(f"/{bad}/") else None
    return pages, {"expect": "/*"}


KINDS = [
    *(scripts, files_of_a_script, listed_folders, closed_pages_with_a_door),
    *(open_pages_that_show_a_door, other_names, names_in_data, guarded_folders),
    *(sections_with_a_platform, sections_that_answer_anything, scripts_that_load_a_closed_page),
]


@pytest.mark.parametrize("kind", KINDS)
def test_the_one_fault_among_many_is_found(tmp_path, kind):
    pages, promise = kind(None)
    assert check(pages, tmp_path, **promise).passed
    pages, promise = kind(random.Random(FIRST_SEED).choice(MANY[-3:]))
    result = check(pages, tmp_path, **promise)
    assert not result.passed and "extra_requests" not in result.summary()


@pytest.mark.parametrize("kind", [scripts, other_names, sections_that_answer_anything])
def test_each_url_that_the_budget_leaves_out_is_in_doubt(tmp_path, kind):
    pages, promise = kind(MANY[-1])
    result = check(pages, tmp_path, extra_requests=20, **promise)
    assert result.verdict == "incomplete" and len(found(result)) > 9


def test_guesses_are_few_and_the_promise_counts_the_rest(tmp_path):
    pages = {f"/{n}/a": html(body=essay(n, 1)) for n in MANY} | CLOSED
    pages["/a.json"] = data([f"/api/{n}" for n in MANY])
    pages["/"] = html("/a.json", *(f"/{n}/a" for n in MANY), *STAFF, body=essay("home"))
    expect, forbid = check(pages, tmp_path, expect="/1*", **KEEP_OUT).promises
    assert f"tried in {len(MANY) - 50} folders" in expect.because
    assert f"left out {len(MANY) - 3 + len(MANY) - 50} URLs" in forbid.because


def test_no_guess_is_at_a_url_that_may_act(tmp_path):
    def post(path):
        like = f'<a rel="nofollow" href="/like?page={quote(path, safe="")}">Like</a>'
        return html(like, path.replace(".html", "/publish/"), body=essay(path))

    asked, pages = [], {f"/posts/{n}.html": post(f"/posts/{n}.html") for n in range(4)}
    pages |= {"/": html(*pages), "/robots.txt": robots("User-agent: *", "Disallow: /*/publish/")}
    check(pages | {"*": asked.append}, tmp_path, forbid="/*/publish/")
    assert asked and not [path for path in asked if re.search(r"like|\d/publish", path)]


def test_each_of_many_sites_is_asked_for_its_sitemap(tmp_path):
    origins = [f"https://h{n}.tea.example" for n in range(12)]
    replies = {f"{origin}/": html() for origin in origins}
    replies |= {f"{origin}/sitemap.xml": sitemap("/", origin=origin) for origin in origins}
    sites = dict.fromkeys(origins, Web(replies, lambda url: Reply(404)))
    codes = [each.code for each in ccbot_py.check(origins, map=sites, dir=tmp_path).findings]
    assert codes.count("sitemap-unannounced") == len(origins)
    result = ccbot_py.check(origins, map=sites, dir=tmp_path, extra_requests=9)
    assert any("extra_requests" in each.evidence for each in result.findings)


def test_a_page_with_too_many_tags_to_tell_its_text_from_its_menu_is_in_doubt(tmp_path):
    menu = f"<nav>{essay('menu')}{'<i></i>' * 151_000}</nav>"
    pages = {"/": html("/app"), "/app": html(body=menu + SHELL)}
    assert found(check(pages, tmp_path, expect="/app")) == {("unproven", "warning", "/app")}


def test_a_challenge_is_known_behind_any_amount_of_style(tmp_path):
    style = f"<style>{'a{color:red}' * 12_000}</style>"
    body = "<p>We need to review your connection.</p><script>window._cf_chl_opt={}</script>"
    pages = {"/": html("/a"), "/a": html(title="Just a moment...", head=style, body=body)}
    assert ("blocked", "error", "/a") in found(check(pages, tmp_path, expect="/a"))


@pytest.mark.parametrize("host", ["plain", "cloudflare-workers"])
def test_a_served_git_repository_may_hold_any_phrase(tmp_path, host):
    files = {"index.html": document(), "docs/.git/objects/ab/cdef": b"x\x9c"}
    assert build(tmp_path, files, host=host, **KEEP_TEXT_OUT).verdict == "incomplete"
    files["robots.txt"] = "User-agent: *\nDisallow: /docs/.git/"
    assert build(tmp_path, files, host=host, **KEEP_TEXT_OUT).passed
