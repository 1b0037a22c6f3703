"""A sound site passes quietly, and advice is of use."""

import re

import pytest

import ccbot_py
from ccbot_py.exchange import FetchError
from tests.support import bad_servers
from tests.support.sites import (
    PROSE,
    SHELL,
    SITE,
    build,
    check,
    document,
    fates,
    found,
    html,
    only,
    robots,
    sitemap,
)
from tests.support.webs import Reply


@pytest.mark.parametrize("name", ["200.html", "index.csr.html", "404.html", "en/404.html"])
def test_a_frameworks_fallback_is_no_page(tmp_path, name):
    result = build(tmp_path, {"index.html": document(), name: document(body=SHELL)}, expect="/*")
    assert result.passed and not found(result)
    assert name in result.promises[0].because


def test_a_link_that_a_script_fills_in_is_information(tmp_path):
    template = '<div v-for="item in items"><a href="{{item.url}}">{{item.name}}</a></div>'
    result = check({"/": html(template, "${link}")}, tmp_path, expect="/*")
    assert result.passed and not found(result)


def test_a_whole_opt_out_may_announce_a_sitemap_to_others(tmp_path):
    rules = robots("User-agent: CCBot", "Disallow: /", f"Sitemap: {SITE}/sitemap.xml")
    result = check({"/robots.txt": rules, "/sitemap.xml": sitemap("/")}, tmp_path, forbid="/*")
    assert result.passed and not found(result)


@pytest.mark.parametrize("failing", ["/robots.txt", "/"])
def test_one_dropped_connection_is_no_block_by_name(tmp_path, failing):
    def first_time_not(reply):
        answers = [Reply(FetchError("disconnect"))]
        return lambda headers: answers.pop() if answers else reply

    pages = {"/": html(), "/robots.txt": robots()}
    result = check(pages | {failing: first_time_not(pages[failing])}, tmp_path)
    assert "blocked" not in {each.code for each in result.findings}


def test_one_refused_http_2_stream_is_no_block_by_name(tmp_path):
    refused = []

    def script(asked):
        if not refused:
            refused.append(asked)
            yield bad_servers.frame(bad_servers.RST_STREAM, asked.stream, (7).to_bytes(4))
        else:
            yield bad_servers.h2_reply(asked.stream, status="404")

    tls = bad_servers.tls_context("127.0.0.1", protocols=("h2",))
    with bad_servers.serve(script, tls=tls) as server:
        result = ccbot_py.check(f"https://127.0.0.1:{server.port}", dir=tmp_path, insecure=True)
    assert refused and "by name" not in result.summary()


def test_facets_that_combine_without_end_are_a_trap(tmp_path):
    def shop(path):
        chosen = re.findall(r"=(\w)", path)
        start = f"{path}{'&' if chosen else '?'}f[{len(chosen)}]="
        links = [start + facet for facet in "abcdefgh" if facet not in chosen]
        return path.startswith("/shop") and html(*links, body="<p>Our teas, in any order.</p>")

    assert only(check({"/": html("/shop"), "*": shop}, tmp_path), "trap").severity == "warning"


def test_a_header_against_training_and_routes_after_a_hash_are_named(tmp_path):
    result = check({"/": html("#/guide", headers={"Content-Usage": "train-ai=n"})}, tmp_path)
    assert "the header Content-Usage" in only(result, "opt-out-ignored").message
    assert only(result, "hash-routes").evidence == "such as #/guide"


def test_a_page_that_only_members_reach_is_not_to_be_linked(tmp_path):
    files = {"index.html": document(), "members/a.html": document("/help.html", body="Welcome.")}
    files |= {"help.html": document(), "robots.txt": "User-agent: *\nDisallow: /members/"}
    result = build(tmp_path, files, forbid="/members/*")
    assert result.passed and not found(result)
    assert "Only pages under --forbid" in only(result, "not-reached").message


def test_a_nofollow_link_to_nothing_is_a_broken_link(tmp_path):
    home = document('<a rel="nofollow" href="/gone.html">Prices</a>')
    assert found(build(tmp_path, {"index.html": home})) == {
        ("broken-link", "warning", "/gone.html")
    }


@pytest.mark.parametrize(
    ("beside", "fate"),
    [
        ("", "archived"),
        ("<footer>Tea Ltd</footer>", "archived"),
        ('<div id="root"></div>', "empty"),
    ],
)
def test_a_header_that_is_the_whole_page_is_its_text(tmp_path, beside, fate):
    body = f"<header><h1>Tea</h1><p>{PROSE}</p></header>{beside}<script src=/a.js></script>"
    assert fates(build(tmp_path, {"index.html": document(body=body)}))["/"] == fate
