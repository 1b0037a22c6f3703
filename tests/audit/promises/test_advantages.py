"""What the check was given, and CCBot is not, keeps no promise."""

import random

import pytest

from tests.support.sites import SITE, check, document, essay, found, html, robots, sitemap
from tests.support.webs import redirect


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


def members_site(is_open):
    def app(environ, start_response):
        path = environ["PATH_INFO"]
        pages = {"/": document("/a", "/b"), "/a": document(body=essay("a", 30))}
        pages["/b"] = document(body=essay("b", 30))
        status = "200 OK" if path in pages else "404 Not Found"
        if "HTTP_COOKIE" not in environ:
            status = status if is_open else "401 Unauthorized"
            pages["/b"] = document(body=essay("b", 5))
        start_response(status, [("Content-Type", "text/html")])
        return [pages.get(path, "").encode()]

    return app


def test_a_page_that_only_a_header_opens_is_in_doubt(tmp_path):
    result = check(members_site(True), tmp_path, expect="/*", headers=["Cookie: member=1"])
    assert found(result) == {("unproven", "warning", "/b")}


def test_a_header_may_open_a_whole_staging_site(tmp_path):
    result = check(members_site(False), tmp_path, expect="/*", headers=["Cookie: staff=1"])
    assert result.passed and "--header" in result.promises[0].because


def test_a_recheck_adds_its_promises_to_those_of_the_earlier_check(tmp_path):
    pages = {"/": html("/a"), "/a": html(), "/robots.txt": robots("User-agent: *", "Disallow: /b")}
    assert not check(pages, tmp_path, forbid="/a").passed
    again = check(pages, tmp_path, recheck=True, forbid="/b")
    assert {(p.pattern, p.result) for p in again.promises} == {("/a", "broken"), ("/b", "kept")}
