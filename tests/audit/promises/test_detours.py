"""A redirect keeps a promise only if a fact shows that the page has moved."""

import gzip

import pytest

from ccbot_py.audit.evidence.names import is_same_page, language_folder
from tests.support.sites import (
    SITE,
    check,
    document,
    essay,
    found,
    html,
    pdf,
)
from tests.support.webs import Reply, plain, redirect


@pytest.mark.parametrize(
    ("source", "target", "is_same"),
    [
        ("/a", "/a/", True),
        ("/A.html", "/a/", True),
        ("/latest/a", "/3.1/a.html", True),
        ("/docs/latest/", "/docs/2.1/", True),
        ("/", "/en/", True),
        ("/en/", "/", True),
        ("/home/", "/", True),
        ("/blog/page/1/", "/blog/", True),
        ("/a?lang=en", "/a", True),
        ("/docs/intro", "/docs/", False),
        ("/a", "/", False),
        ("/", "/coming-soon/", False),
        ("/?p=7", "/", False),
        ("/a", "/subscribe", False),
        ("/wiki.php?id=a", "/wiki.php?id=denied", False),
    ],
)
def test_which_redirects_keep_a_pages_name(source, target, is_same):
    assert is_same_page(SITE + source, SITE + target) == is_same


def test_two_letters_are_not_always_a_language():
    paths = "/ja/a", "/pt-BR/", "/js/a", "/japan/a"
    assert [language_folder(SITE + path) for path in paths] == ["ja", "pt", "", ""]


@pytest.mark.parametrize(
    ("source", "status", "target", "verdict"),
    [
        ("/a/old", 301, "/a/new", "pass"),
        ("/js/tea", 302, "/ts/tea", "pass"),
        ("/en/tea", 302, "/tea", "pass"),
        ("/a/old", 302, "/a/new", "incomplete"),
        ("/ja/tea", 302, "/tea", "fail"),
        ("/pt-br/tea", 302, "/tea", "fail"),
        ("/docs/", 302, "/docs/intro", "pass"),
        ("/a/old", 301, "/", "fail"),
    ],
)
def test_one_redirect_under_expect(tmp_path, source, status, target, verdict):
    page = Reply(200, '<html lang="en">' + document(body=essay("tea")), html().headers)
    pages = {target: page, source: redirect(target, status), "/": html(source)}
    assert check(pages, tmp_path, expect="/*").verdict == verdict


def test_most_of_a_baselines_pages_are_not_deleted_on_purpose(tmp_path):
    pages = {f"/{name}": html(body=essay(name)) for name in "abcd"}
    home, file = {"/": html(*pages)}, tmp_path / "base.json"
    check(home | pages, tmp_path, save_baseline=file)
    without_one = pages | {"/": html("/b", "/c", "/d"), "/a": Reply(404)}
    assert check(without_one, tmp_path, baseline=file).passed
    assert ("page-lost", "error", "/a") in found(check({"/": html()}, tmp_path, baseline=file))


def test_an_expected_page_that_leads_to_a_sign_in_is_missing(tmp_path):
    pages = {"/": html("/a", "/b"), "/a": redirect("/login", 302), "/login": html()}
    pages |= {"/b": redirect("/docs/auth", 301), "/docs/auth": html(body=essay("tokens", 20))}
    result = check(pages, tmp_path, expect=["/a", "/b"])
    assert found(result) == {("expected-missing", "error", "/a")}


ARTICLES = {f"/a/{name}": html(body=essay(name), title=name) for name in ("tea", "milk", "honey")}
OFFER = html(body=essay("our offer", 8))
JSON = "application/json"
REFRESH = '<meta http-equiv="refresh" content="2; url=/offer">'
STAND_INS = {
    "a page below": lambda path: {path: redirect(path + "/pay", 302), path + "/pay": OFFER},
    "a prefix": lambda path: {path: redirect("/pre" + path, 302), "/pre" + path: OFFER},
    "a reason": lambda path: {path: redirect(path + "?no=cookie", 302), path + "?no=cookie": OFFER},
    "a refresh": lambda path: {path: html(head=REFRESH, body="Wait a moment."), "/offer": OFFER},
    "a notice": lambda path: {path: html(body="<main>For subscribers only.</main>", title=path)},
    "an error as data": lambda path: {path: Reply(200, '{"error": 1}', {"Content-Type": JSON})},
    "packed bytes": lambda path: {
        path: Reply(200, gzip.compress(essay(path, 300).encode()), html().headers)
    },
}


@pytest.mark.parametrize("stand_in", STAND_INS)
def test_what_stands_in_for_a_sections_pages_keeps_no_promise(tmp_path, stand_in):
    pages, file = ARTICLES | {"/": html(*ARTICLES, body=essay("us"))}, tmp_path / "base.json"
    assert check(pages, tmp_path, expect="/a/*", save_baseline=file).passed
    for path in ARTICLES:
        pages |= STAND_INS[stand_in](path)
    assert "kept" not in {each.result for each in check(pages, tmp_path, baseline=file).promises}


def test_a_home_page_that_gives_way_to_coming_soon_is_in_doubt(tmp_path):
    pages = {"/": redirect("/soon", 302), "/soon": html(body="We are building something new.")}
    assert check(pages, tmp_path, expect="/").verdict == "incomplete"


def test_the_english_page_under_another_languages_url_is_in_doubt(tmp_path):
    page = Reply(200, '<html lang="en">' + document(body=essay("tea")), html().headers)
    pages = {"/": html("/tea", "/ja/tea"), "/tea": page, "/ja/tea": page}
    assert found(check(pages, tmp_path, expect="/*")) == {("unproven", "warning", "/ja/tea")}


def test_a_baselines_files_must_stay_what_they_were(tmp_path):
    paper = Reply(200, pdf("On tea"), {"Content-Type": "application/pdf"})
    pages = {"/": html("/paper", "/1.txt"), "/paper": paper, "/1.txt": plain(essay("tea"))}
    check(pages, tmp_path, save_baseline=(file := tmp_path / "base.json"))
    pages |= {"/paper": html(), "/1.txt": plain("version 1 of a pointer")}
    assert {path for *_, path in found(check(pages, tmp_path, baseline=file))} == {
        "/paper",
        "/1.txt",
    }


def test_a_menus_link_to_an_account_is_not_what_a_star_expects(tmp_path):
    pages = {"/": html("/account"), "/account": redirect("/login?next=/account", 302)}
    pages["/login?next=/account"] = html(body='<form><input type="password"></form>')
    assert check(pages, tmp_path, expect="/*").passed
    assert not check(pages, tmp_path, expect="/account").passed
