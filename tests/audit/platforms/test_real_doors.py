"""The table of platforms, held against the real systems."""

import http.client
from itertools import product

import pytest

from ccbot_py.audit.platforms.installation import items_in, recognise
from ccbot_py.exchange import Exchange
from ccbot_py.page.tree import build_tree
from ccbot_py.robots.rules import parse_robots
from ccbot_py.urls.normalize import resolve
from ccbot_py.urls.parts import path_and_query
from tests.support.cms import SYSTEMS, MediaWiki, WordPress

WORDS = 220  # of each generated article
LAYOUTS = [("pretty", ""), ("plain", "/sub")]


@pytest.fixture(
    scope="module",
    params=[(name, *layout) for name in SYSTEMS for layout in LAYOUTS],
    ids=lambda each: f"{each[0]}-{each[1]}",
)
def site(request, tmp_path_factory):
    name, urls, under = request.param
    with SYSTEMS[name](tmp_path_factory.mktemp(name), urls, under, articles=8) as running:
        yield running


def get(site, url):
    assert url.startswith(site.origin)
    connection = http.client.HTTPConnection("127.0.0.1", site.port)
    connection.request("GET", path_and_query(url))
    response = connection.getresponse()
    exchange = Exchange(url, b"", response.status, "", response.getheaders(), response.read())
    connection.close()
    if location := exchange.header("location"):
        return get(site, resolve(url, location))
    return exchange


@pytest.fixture(scope="module")
def installation(site):
    return recognise(get(site, site.url))


def words_of(listing, article):
    return max((item.words for item in listing.items if item.url == article.url), default=0)


def test_it_is_recognised_from_any_page(site, installation):
    again = recognise(get(site, site.public[0].url))
    assert installation.name == again.name == type(site).__name__
    assert installation.folder == again.folder == site.url
    assert installation.doors(site.private[0].url) == again.doors(site.private[0].url)


def test_a_door_counts_just_when_it_holds_the_text(site, installation):
    article = site.private[0]
    open_doors = 0
    for door in installation.doors(article.url):
        answer = get(site, door)
        words = words_of(installation.read(answer), article)
        if article.phrase.encode() in answer.body:
            assert WORDS <= words <= WORDS + 5, door
            open_doors += 1
        else:
            assert words == 0, door
    assert open_doors >= 2


def test_no_door_gives_the_text_of_a_page_that_is_not_there(site, installation):
    missing = site.private[0].url.replace("ota1", "ota7").replace("p=9001", "p=9007")
    for door in installation.doors(missing):
        items = installation.read(get(site, door)).items
        assert not [item for item in items if item.url == missing and item.words], door


def test_the_catalogues_name_every_article_and_come_to_an_end(site, installation):
    urls, named = installation.catalogues(), set()
    for url in urls:
        listing = installation.read(get(site, url))
        assert listing.is_whole
        named |= {item.url for item in listing.items}
        urls += [each for each in listing.more if each not in urls]
        assert len(urls) < 60
    assert named >= {article.url for article in site.public + site.private}
    assert all(map(installation.is_tool, urls))
    assert not any(map(installation.is_tool, named))


def advised(site, installation):
    lines = ["User-agent: *", *(f"Disallow: {path}" for path in installation.disallow_paths())]
    return parse_robots("\n".join(lines).encode(), site.origin + "/robots.txt", "ccbot")


def test_the_advised_rules_close_every_door_and_no_page(site, installation):
    robots = advised(site, installation)
    ways_in = installation.doors(site.private[0].url) + installation.catalogues()
    assert not [url for url in ways_in if robots.allows(url)]
    assert all(robots.allows(url) for url in (site.url, site.public[0].url))


def test_the_announced_feed_is_read_without_knowing_the_site(site):
    home = get(site, site.url)
    link = build_tree(home).root.select_one("link[type$='rss+xml'], link[type$='atom+xml']")
    feed = get(site, resolve(home.url, link.attr("href")))
    article = site.private[0]
    [item] = [item for item in items_in(feed) if item.url.startswith(article.url)]
    assert item.words == (WORDS if article.phrase.encode() in feed.body else 0)


def test_no_door_gives_a_text_that_the_system_itself_guards(site, installation):
    """This changes the site, so it comes last."""
    article = site.private[0]
    site.guard_private()
    for url in installation.doors(article.url) + installation.catalogues():
        answer = get(site, url)
        assert article.phrase.encode() not in answer.body
        assert words_of(installation.read(answer), article) == 0, url


def test_a_wiki_in_another_language_has_doors_under_its_own_names(tmp_path):
    with MediaWiki(tmp_path, "pretty", "/w", articles=1) as site:
        site.configure("$wgLanguageCode = 'de';")
        installation, article = recognise(get(site, site.url)), site.private[0]
        [door] = [url for url in installation.doors(article.url) if "/wiki/Spezial:" in url]
        export = get(site, door)
    assert installation.is_tool(export.url)
    assert words_of(installation.read(export), article) == WORDS
    assert {"/wiki/Spezial:", "/wiki/*curid=", "/w/index.php?"} < set(installation.disallow_paths())


def test_the_advised_rules_close_each_spelling_of_wordpress_s_feeds(tmp_path):
    folders = "", "index.php/", "category/paid/", "search/rota1/"
    spellings = product(folders, ("feed", "atom", "rss2", "rdf"), ("", "/", "?paged=1"))
    with WordPress(tmp_path, articles=1) as site:
        urls = [site.url + "".join(each) for each in spellings]
        leaks = [url for url in urls if site.private[0].phrase.encode() in get(site, url).body]
        installation = recognise(get(site, site.url))
    robots = advised(site, installation)
    assert len(leaks) > len(urls) / 2 and not list(filter(robots.allows, leaks))
    assert all(robots.allows(site.url + name) for name in ("feedback/", "news/cattle-feed/"))
