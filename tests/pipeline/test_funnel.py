"""The funnel's equations, checked against the web's own log, over random webs."""

import random
from collections import Counter

import pytest

from ccbot_py.crawldb import fetchlist, generate, merge, shuffle
from ccbot_py.fetch import fetcher
from ccbot_py.frontier import queues as frontier
from tests.support.random_web import random_web
from tests.support.webs import Web, page, plain, redirect, sql, states

BUDGETS = [
    {},
    {"max_pages": 40},
    {"max_pages_per_host": 7},
    {"time_limit": 20},
    {"rounds": 2, "max_pages": 30},
    {"max_depth": 1, "max_errors": 2},
    {"max_redirects": 1},
]


def assert_adds_up(web, result, dir):
    assert result.fetch_total == result.fetch_list + result.followed_redirects
    assert result.fetch_total == sum(result.status.values())
    rows = sql(dir, "SELECT url, started IS NOT NULL, listed, followed, target FROM outcomes")
    assert len({row[0] for row in rows}) == len(rows) == result.fetch_total
    followed = sorted(target for *_, followed, target in rows if followed)
    assert followed == sorted(url for url, _, listed, *_ in rows if not listed)
    assert len(followed) == result.followed_redirects
    requested = [url for url in web.page_urls() if not url.endswith("/map.txt")]
    assert Counter(requested) == Counter(url for url, sent, *_ in rows if sent)


@pytest.mark.parametrize("seed", range(28))
def test_both_equations_hold_exactly(tmp_path, seed):
    web, seeds = random_web(seed)
    budget = BUDGETS[seed % len(BUDGETS)]
    result = web.crawl(tmp_path, *seeds, **budget)
    assert_adds_up(web, result, tmp_path)
    assert 5 <= result.fetch_total <= budget.get("max_pages", 1000)
    assert all(min(web.gaps(origin), default=1) >= 1 - 1e-6 for origin in seeds)


@pytest.mark.parametrize("seed", range(4))
def test_they_hold_over_a_run_that_is_stopped_and_resumed(tmp_path, seed):
    web, seeds = random_web(seed)
    dice = random.Random(seed)
    for _ in range(100):
        with web.stages(tmp_path, *seeds) as stages:
            rows = iter(range(dice.randrange(12, 30)))
            stages.plan.watcher = lambda *_, rows=rows, stop=stages.plan.stop: (
                next(rows, None) is None and stop.set()
            )
            result = stages.crawl()
        if not result.interrupted:
            break
    assert result.resumed
    assert_adds_up(web, result, tmp_path)
    assert max(Counter(web.urls("map.txt")).values()) == 1


@pytest.mark.parametrize("seed", range(3))
def test_short_rounds_overflow_and_partitions_change_nothing(tmp_path, monkeypatch, seed):
    web, seeds = random_web(seed, errors=False, chains=False)
    roomy = web.crawl(tmp_path / "roomy", *seeds)
    web.log.clear()
    monkeypatch.setattr(fetcher, "MAX_ROWS", 25)
    monkeypatch.setattr(merge, "PARTITION_ROWS", 40)
    monkeypatch.setattr(merge, "SLICE_ROWS", 16)
    monkeypatch.setattr(merge, "SMALL_ROWS", 0)
    monkeypatch.setattr(shuffle, "SORT_ROWS", 30)
    monkeypatch.setattr(generate, "SLICE_ROWS", 16)
    monkeypatch.setattr(frontier, "SHORT_QUEUE", 1)
    monkeypatch.setattr(frontier, "CAPACITY", 6)
    monkeypatch.setattr(fetchlist, "PIECE_ROWS", 3)
    tight = web.crawl(tmp_path / "tight", *seeds)
    assert_adds_up(web, tight, tmp_path / "tight")
    assert tight.status == roomy.status
    assert states(tmp_path / "tight") == states(tmp_path / "roomy")
    assert len(list(tmp_path.glob("tight/state/crawldb/*"))) > 1


@pytest.mark.parametrize("seed", range(3))
def test_stages_by_hand_equal_one_crawl(tmp_path, seed):
    web, seeds = random_web(seed, errors=False, chains=False)
    whole = web.crawl(tmp_path / "whole", *seeds)

    def stage(name, *seeds):
        with web.stages(tmp_path / "by-hand", *seeds) as stages:
            return getattr(stages, name)() if name != "update" else stages.updated

    stage("inject", *seeds)
    while stage("generate").size:
        funnel = stage("fetch")
        assert stage("update") > 0
        once = sql(tmp_path / "by-hand", "FROM crawldb ORDER BY url")
        assert stage("update") == 0
        assert sql(tmp_path / "by-hand", "FROM crawldb ORDER BY url") == once
    stage("dedup")
    assert funnel.status == whole.status
    assert states(tmp_path / "by-hand") == states(tmp_path / "whole")


@pytest.mark.parametrize("stop_after", ["a.test/", "/index", "/moved"])
def test_a_stop_loses_no_sitemap_that_was_still_to_be_read(tmp_path, stop_after):
    index = "<sitemapindex><sitemap><loc>https://cdn.test/moved</loc></sitemap></sitemapindex>"
    pages = {
        "https://a.test/robots.txt": plain("Sitemap: https://cdn.test/index"),
        "https://cdn.test/robots.txt": plain("User-agent: *\nCrawl-delay: 9"),
        "https://cdn.test/index": plain(index),
        "https://cdn.test/moved": redirect("/map"),
        "https://cdn.test/map": plain("https://a.test/mapped"),
    }
    web = Web(pages, lambda url: page())
    with web.stages(tmp_path, "https://a.test") as stages:
        stages.plan.watcher = lambda row, _: row.url.endswith(stop_after) and stages.plan.stop.set()
        assert stages.crawl().interrupted
    assert web.crawl(tmp_path).status["success"] == 2
    assert len(web.page_urls()) == len(set(web.page_urls())) == 5
