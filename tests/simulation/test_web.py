"""The generated web by itself, and the judge of politeness on logs that deserve a verdict."""

import asyncio
import re
from collections import Counter

import pytest

from ccbot_py.exchange import FetchError, Request
from ccbot_py.robots.rules import parse_robots
from ccbot_py.simulation.pages import Web
from ccbot_py.simulation.scenario import DEFAULT_SCENARIO, load_scenario
from ccbot_py.simulation.servers import Servers
from ccbot_py.simulation.truth import Observer
from ccbot_py.simulation.violations import violations
from ccbot_py.sitemaps.parse import parse_sitemap

NOW, DAY = 1_780_000_000, 86400


def servers(seed=1, **changes):
    changes = {f"web.{key}": value for key, value in ({"outages": 0} | changes).items()}
    return Servers(Web(load_scenario(DEFAULT_SCENARIO, changes), seed))


def get(net, url, after=0, since=None):
    return asyncio.run(net.fetch(Request(url, "CCBot/2.0", since, NOW + after)))


def sites(net):
    return [net.web.sites.site(rank) for rank in range(1, net.web.plan.domains + 1)]


def first(net, kind, **traits):
    wanted = {"kind": kind} | traits
    return next(s for s in sites(net) if all(getattr(s, k) == v for k, v in wanted.items()))


def links(exchange):
    return re.findall('href="(.*?)"', exchange.body.decode())


def test_a_page_depends_on_the_seed_and_not_on_what_was_asked_before():
    def homes(net, order):
        return {site.rank: get(net, site.origin + "/").body for site in sites(net)[:8][::order]}

    assert homes(servers(), 1) == homes(servers(), -1) != homes(servers(seed=2), 1)


def test_sizes_and_links_are_heavy_tailed():
    net = servers(external_links=1, links=100)
    sizes = sorted(site.pages for site in sites(net))
    assert sizes[-1] > 10 * sizes[len(sizes) // 2]
    home = sites(net)[0].origin + "/"
    found = [link for month in range(20) for link in links(get(net, home, month * 30 * DAY))]
    counts = sorted(Counter(re.findall(r"(\d+)\.test", " ".join(found))).values())
    assert counts[-1] > 10 * counts[len(counts) // 2]


def test_a_huge_web_is_made_only_as_far_as_it_is_asked_for():
    net = servers(domains=100_000)
    assert get(net, net.web.sites.site(1).origin + "/").status == 200
    assert net.web.place.cache_info().currsize < 20


def test_pages_change_and_die_and_others_are_born():
    net = servers()
    site = first(net, "ordinary")
    urls = [net.web.place(site, number).url(NOW) for number in range(1, 200)]
    today = [get(net, url) for url in urls]
    assert {page.status for page in today} == {200}
    later = [get(net, url, 90 * DAY) for url in urls]
    assert {page.status for page in later} >= {200, 301, 404}
    alive = [new.body == old.body for old, new in zip(today, later, strict=True) if new.body]
    assert set(alive) == {True, False}
    born = site.origin + next(page.header("location") for page in later if page.status == 301)
    assert (get(net, born).status, get(net, born, 90 * DAY).status) == (404, 200)


def test_only_an_unchanged_page_is_304():
    net = servers(conditional_requests=1)
    home = first(net, "ordinary").origin + "/"
    assert get(net, home, 1, since=NOW).status == 304
    assert get(net, home, 30 * DAY, since=NOW).status == 200


def test_each_kind_of_site_behaves_as_named():
    net = servers()

    def robots(site):
        url = site.origin + "/robots.txt"
        return parse_robots(get(net, url).body, url)

    assert get(net, first(net, "walled").origin + "/").status == 403
    assert links(get(net, first(net, "script_only").origin + "/")) == []
    assert robots(first(net, "slow")).crawl_delay >= 10
    assert not robots(closed := first(net, "closed")).allows(closed.origin + "/")
    private = first(net, "private")
    allowed = [robots(private).allows(net.web.place(private, n).url(NOW)) for n in range(3)]
    assert allowed == [True, True, False]
    assert "/calendar/999999" in links(get(net, first(net, "calendar").origin + "/calendar/999998"))
    (sitemap,) = robots(first(net, "ordinary", has_sitemap=True)).sitemaps
    entries = parse_sitemap(get(net, sitemap).body, sitemap).entries
    assert {get(net, entry.url).status for entry in entries} == {200}
    for origin in first(net, "dead").origin, "https://example.org", "https://www.oak1.test":
        with pytest.raises(FetchError, match="dns"):
            get(net, origin + "/")


def test_aliases_chains_and_duplicates_lead_to_the_same_page():
    net = servers()
    site = first(net, "ordinary")
    url = net.web.place(site, 7).url(NOW)
    assert get(net, url + "?ref=1").body == get(net, url).body
    assert get(net, url.replace("www.", "")).header("location") == url
    assert get(net, site.origin + "/go/7-2").header("location") == "/go/7-1"
    assert site.origin + get(net, site.origin + "/go/7-1").header("location") == url


def test_a_rate_limiter_answers_429_only_when_pushed():
    net = servers()
    home = first(net, "rate_limited", retry_after=True, cool_off=3600).origin + "/"
    assert {get(net, home, 61 * turn).status for turn in range(10)} == {200}
    pushed = [get(net, home, DAY + turn) for turn in range(10)]
    assert (pushed[0].status, pushed[-1].status) == (200, 429)
    assert get(net, home, DAY + 9 + int(pushed[-1].header("retry-after"))).status == 200


def test_the_scenario_says_how_limiters_and_slow_sites_behave():
    net = servers(
        fewest_burst=7, most_burst=7, brief_refusals=1, brief_refusal_seconds=9, crawl_delays=[11]
    )
    assert {(site.burst, site.cool_off) for site in sites(net)} == {(7, 9)}
    assert {site.crawl_delay for site in sites(net)} == {0, 11}


def test_an_outage_spares_robots_txt():
    net = servers(outages=1, giants=0)
    origin = first(net, "ordinary").origin
    assert [get(net, origin + path).status for path in ("/robots.txt", "/")] == [200, 503]


RUDE = {
    None: ("ordinary", {}, [("/robots.txt", 0), ("/", 7), ("/", 14)]),
    "delay": ("ordinary", {}, [("/robots.txt", 0), ("/", 5)]),  # counted from the response's end
    "crawl-delay": ("slow", {}, [("/robots.txt", 0), ("/", 9)]),
    "robots-unread": ("ordinary", {}, [("/robots.txt", 0), ("/", DAY + 1)]),
    "disallowed": ("private", {}, [("/robots.txt", 0), ("/private/2-0", 9)]),
    "retry-after": (
        "rate_limited",
        {"retry_after": True},
        [("/robots.txt", 0), *(("/", 7 * turn) for turn in range(1, 7))],
    ),
}


@pytest.mark.parametrize("rule", RUDE)
def test_the_judge_catches_a_rude_crawler(rule):
    kind, traits, requests = RUDE[rule]
    net = servers()
    for path, after in requests:
        get(net, first(net, kind, **traits).origin + path, after)
    assert {found.rule for found in violations(net.log, delay=5)} == {rule} - {None}


def test_coverage_freshness_and_waste_of_a_few_requests():
    net = servers()
    observer = Observer(net.web, important_pages=2, delay=0)
    home = net.web.sites.site(1).origin + "/"
    for after, path in enumerate(["robots.txt", "", "", "?ref=1", "nothing"]):
        get(net, home + path, 2 * after)
    month = observer.month("first", net.log, NOW)
    assert (month.coverage, month.freshness, month.wasted, month.violations) == (0.5, 1, 0.75, 0)
    assert +Counter(month.requests) == {"new": 1, "unchanged": 1, "duplicate": 1, "missing": 1}
    idle = observer.month("second", [], NOW + 30 * DAY)
    assert (idle.coverage, idle.freshness) == (0.5, 0)
