"""`ccbot check` on real WordPress, MediaWiki and DokuWiki."""

import urllib.request
from itertools import pairwise

import pytest

from ccbot_py.robots.rules import parse_robots
from tests.support.cli import ccbot_json
from tests.support.cms import SYSTEMS, DokuWiki, MediaWiki, WordPress

PASS, FAIL, INCOMPLETE = 0, 1, 3


def check(site, status, *flags):
    return ccbot_json("check", site.url, "-d", site.home / "check", *flags, status=status)


def alarms(result, code=None):
    """The URLs that have a warning or an error."""
    serious = [each for each in result["findings"] if each["severity"] != "info"]
    return {each["url"] for each in serious if code in (None, each["code"])}


def promises(result):
    return {each["kind"]: each["result"] for each in result["promises"]}


def suggesting(site):
    return "--suggest-robots", site.home / "suggested.txt"


def check_as_suggested(site, *flags):
    return check(site, PASS, "--robots", site.home / "suggested.txt", *flags)


def assert_the_suggestion_leaves_the_articles_and_little_else(site, before):
    after = check_as_suggested(site)
    captures = {page["url"] for page in after["pages"] if page["status"] == "success"}
    articles = {article.url for article in site.public + site.private}
    stock = ("/hello-world/", "/sample-page/", "?p=1", "?page_id=2")  # WordPress comes with two
    articles |= {url for url in captures if url.endswith(stock)}
    assert captures >= articles
    assert before["sample"]["captures"] > 2 * len(articles) >= 4 / 3 * len(captures)
    assert before["suggestion"]["captures_after"] == after["sample"]["captures"]
    assert before["sample"]["content"] == after["sample"]["content"]
    assert alarms(after) <= alarms(before)


@pytest.fixture(params=SYSTEMS)
def site(request, tmp_path):
    with SYSTEMS[request.param](tmp_path, articles=3) as running:
        yield running


def test_private_pages_are_kept_out_only_when_their_doors_are_closed_too(site):
    site.disallow(site.private_pattern)
    forbid = "--forbid", site.private_pattern
    if isinstance(site, MediaWiki):
        site.write_footer_pages()
    leaking = check(site, FAIL, *forbid, "--expect", "/*", *suggesting(site))
    assert promises(leaking) == {"expect": "kept", "forbid": "broken"}
    assert promises(check_as_suggested(site, *forbid)) == {"forbid": "kept"}

    site.disallow(site.private_pattern, *site.door_patterns)
    flags = ["--forbid", site.private_pattern, "--forbid-text", site.private[0].phrase]
    result = check(site, PASS, "--expect", "/*", *flags)
    assert promises(result) == {"expect": "kept", "forbid": "kept", "forbid-text": "kept"}
    assert alarms(result) == set()


def test_dokuwiki_s_own_guard_keeps_a_namespace_out(tmp_path):
    with DokuWiki(tmp_path, articles=3) as site:
        site.guard_private()
        site.disallow(*site.door_patterns)
        assert promises(check(site, PASS, "--forbid", site.private_pattern)) == {"forbid": "kept"}


def test_wordpress_s_open_api_breaks_both_promises(tmp_path):
    with WordPress(tmp_path, articles=3) as site:
        site.disallow("/paid/", "/*feed/", "/*feed=")
        result = check(site, FAIL, "--forbid", "/paid/*", "--forbid-text", site.private[0].phrase)
    assert promises(result) == {"forbid": "broken", "forbid-text": "broken"}
    assert any("/wp-json/wp/v2/posts" in url for url in alarms(result, "forbidden-archived"))


def test_a_theme_may_show_whole_posts_in_wordpress_s_search_results(tmp_path):
    with WordPress(tmp_path, articles=1) as site:
        site.disallow("/paid/", "/*wp-json/", "/*rest_route=", "/*feed", "/*atom")
        site.plugin("add_filter('the_excerpt', fn($e) => is_search() ? get_the_content() : $e);")
        result = check(site, INCOMPLETE, "--forbid", "/paid/*")
    assert alarms(result) == {
        site.url + each.format(n) for each in ("?s=rota{}", "search/rota{}/") for n in "123"
    }


@pytest.mark.parametrize(
    ("closed", "door"),
    [
        (["/index.php", "/rest.php", "/wiki/Special:"], "/api.php?"),
        (["/api.php", "/rest.php", "/wiki/Special:", "/*action="], "/index.php"),
    ],
)
def test_one_open_door_of_mediawiki_is_enough(tmp_path, closed, door):
    with MediaWiki(tmp_path, articles=1) as site:
        site.disallow("/wiki/Staff:", "/wiki/*%3A", "/?*=", *closed)
        result = check(site, FAIL, "--forbid", "/wiki/Staff:*")
    leaks = alarms(result, "forbidden-archived")
    assert leaks
    assert all(url.startswith(site.origin + door) for url in leaks)


def test_mediawiki_gives_a_closed_page_by_its_number(tmp_path):
    with MediaWiki(tmp_path, articles=1) as site:
        site.disallow("/*Staff", "/api.php", "/rest.php", "/*Special", "/*action=")
        result = check(site, INCOMPLETE, "--forbid", "/wiki/Staff:*")
        [door] = alarms(result, "unproven")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        texts = (opener.open(door.replace("=1", f"={n}")).read().decode() for n in range(1, 9))
        assert any(site.private[0].phrase in text for text in texts)


def test_dokuwiki_s_articles_are_not_sampled_so_their_loss_is_seen(tmp_path):
    baseline = tmp_path / "baseline.json"
    with DokuWiki(tmp_path, articles=40) as site:
        result = check(site, PASS, "--save-baseline", baseline, *suggesting(site))
        assert_the_suggestion_leaves_the_articles_and_little_else(site, result)
        archived = {page["url"] for page in result["pages"] if page["fate"] == "archived"}
        assert archived >= {article.url for article in site.public}
        assert alarms(result) == set()
        site.delete(*site.public[30:])
        result = check(site, FAIL, "--baseline", baseline, "--fail-on", "warning")
    assert alarms(result, "page-lost") == {article.url for article in site.public[30:]}


def test_a_post_behind_a_password_or_in_a_script_is_not_what_was_expected(tmp_path):
    with WordPress(tmp_path, articles=5) as site:
        locked, drawn = site.public[:2]
        site.write(locked, password="harbour")
        site.empty(drawn)
        result = check(site, FAIL, "--expect", "/news/*")
    assert alarms(result, "expected-missing") == {locked.url, drawn.url}


@pytest.mark.parametrize("wiki", [MediaWiki, DokuWiki])
def test_what_a_wiki_says_about_an_empty_page_is_not_its_text(tmp_path, wiki):
    with wiki(tmp_path, articles=5) as site:
        site.disallow(*site.door_patterns)
        site.empty(emptied := site.public[0])
        result = check(site, FAIL, "--expect", emptied.url)
    assert alarms(result, "expected-missing") == {emptied.url}


@pytest.mark.parametrize(("urls", "under"), [("pretty", ""), ("plain", "/blog")])
def test_stock_wordpress_passes_quietly(tmp_path, urls, under):
    """Its sitemap and pages name /wp-admin/ and xmlrpc.php, which answers 405."""
    with WordPress(tmp_path, urls, under, articles=12) as site:
        result = check(site, PASS, "--expect", "/*", *suggesting(site))
        assert alarms(result) == set()
        assert_the_suggestion_leaves_the_articles_and_little_else(site, result)


def test_stock_mediawiki_is_warned_only_of_the_pages_that_its_footer_lacks(tmp_path):
    with MediaWiki(tmp_path, articles=3) as site:
        result = check(site, PASS, *suggesting(site))
        assert_the_suggestion_leaves_the_articles_and_little_else(site, result)
    names = ("About", "Privacy_policy", "General_disclaimer")
    assert alarms(result) == {f"{site.origin}/wiki/Harbour_Wiki:{name}" for name in names}


def test_requests_to_doors_obey_robots_txt_and_the_pace(tmp_path):
    delay = 0.05
    with WordPress(tmp_path, articles=1) as site:
        site.disallow("/paid/", "/wp-json/", "/*feed/")
        check(site, FAIL, "--forbid", "/paid/*", "--delay", delay)
        requests = site.requests()
    text = (tmp_path / "www" / "robots.txt").read_bytes()
    robots = parse_robots(text, f"{site.origin}/robots.txt")
    assert [each.path for each in requests if "rest_route=" in each.path]
    assert not [each.path for each in requests if not robots.allows(site.origin + each.path)]
    assert min(later.at - earlier.at for earlier, later in pairwise(requests)) >= delay
