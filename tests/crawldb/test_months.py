"""The CrawlDb from run to run: revisits, retries, dedup, orphans and cleanup."""

import itertools
from itertools import pairwise

import pytest

from ccbot_py.crawldb.store.views import STATES
from ccbot_py.policies.columns import State
from tests.support.webs import Reply, Web, page, redirect, sql, states

A = "https://a.test"


def month(number):
    return f"{2027 + number // 12}-{number % 12 + 1:02}-01"


def changing(*links):
    edition = itertools.count()
    return lambda _: page(*links, text=f"@URL, edition {next(edition)}")


def unchanging(*links):
    return lambda sent: Reply(304) if sent["If-Modified-Since"] else page(*links)


def entry(dir, url, columns):
    return sql(dir, f"SELECT {columns} FROM crawldb WHERE url = '{url}'")[0]


def test_a_page_that_never_changes_is_fetched_ever_more_rarely(tmp_path):
    web = Web({f"{A}/": changing("/same", "/304"), f"{A}/same": page(), f"{A}/304": unchanging()})
    months = {url: [] for url in web.pages}
    for number in range(12):
        web.log.clear()
        web.crawl(tmp_path, A, now=month(number))
        for url in web.page_urls():
            months[url].append(number)
    assert months[f"{A}/"] == list(range(12))
    assert months[f"{A}/same"] == months[f"{A}/304"]
    gaps = [later - earlier for earlier, later in pairwise(months[f"{A}/same"])]
    assert gaps == sorted(gaps)
    assert (gaps[0], gaps[-1] > 2) == (1, True)
    assert states(tmp_path)[f"{A}/same"] == "db_notmodified"


def test_nutchs_worked_example(tmp_path):
    web = Web({f"{A}/": page()})
    web.crawl(tmp_path, A, now="2027-01-01", delay=0)
    web.crawl(tmp_path, now="2027-01-31", delay=0)
    days = entry(tmp_path, f"{A}/", "interval_days, datediff('day', fetch_time, next_fetch)")
    assert days == (pytest.approx(42), 33)


def test_with_nothing_due_the_run_says_when_and_asks_for_nothing(tmp_path):
    web = Web({f"{A}/": page()})
    web.crawl(tmp_path, A, now="2027-01-01", delay=0)
    result = web.crawl(tmp_path, now="2027-01-02")
    assert (result.fetch_total, result.next_due, len(web.log)) == (0, "2027-01-28T00:00:01Z", 2)
    assert web.crawl(tmp_path, now=result.next_due).fetch_total == 1


def test_three_failures_make_a_url_gone_and_its_interval_then_grows(tmp_path):
    web = Web({f"{A}/": Reply(500), f"{A}/fine": page()})
    seen = []
    for number in range(5):
        web.crawl(tmp_path, f"{A}/fine", A, now=month(number), refetch=True)
        seen.append(entry(tmp_path, f"{A}/", "state, retries, interval_days"))
    assert seen == [
        ("db_unfetched", 1, 30),
        ("db_unfetched", 2, 30),
        ("db_gone", 3, 45),
        ("db_gone", 4, 67.5),
        ("db_gone", 5, 81),
    ]
    web.pages[f"{A}/"] = page()
    web.crawl(tmp_path, refetch=True)
    assert entry(tmp_path, f"{A}/", "state, retries") == ("db_fetched", 0)


def test_revisits_do_not_count_the_same_links_again(tmp_path):
    web = Web({f"{A}/": changing("/1", "/2"), f"{A}/1": changing("/2"), f"{A}/2": changing()})
    for number in range(3):
        web.crawl(tmp_path, A, now=month(number))
    assert entry(tmp_path, f"{A}/2", "inlinks") == (2,)


def test_all_eight_states(tmp_path):
    links = ["/same", "/copy", "/copy-2", "/404", "/500", "/perm", "/perm-2", "/temp", "/inside"]
    web = Web(
        {
            f"{A}/": page(*links, "/dropped", "/empty", "/empty-2"),
            f"{A}/same": unchanging(),
            f"{A}/copy": page(text="twice"),
            f"{A}/copy-2": page(text="twice"),
            f"{A}/500": Reply(500),
            f"{A}/perm": redirect("https://out.test/1"),
            f"{A}/perm-2": redirect("https://out.test/1"),
            f"{A}/temp": redirect("https://out.test/2", 302),
            f"{A}/inside": redirect("/same"),
            f"{A}/dropped": page(),
            f"{A}/empty": Reply(200),
            f"{A}/empty-2": Reply(200),
        }
    )
    web.crawl(tmp_path, A, now=month(0))
    web.pages[f"{A}/"] = page(*links, "/empty", "/empty-2")
    web.crawl(tmp_path, now=month(13))
    assert {url.removeprefix(A): state for url, state in states(tmp_path).items()} == {
        "/": "db_fetched",
        "/same": "db_notmodified",
        "/copy": "db_notmodified",
        "/copy-2": "db_duplicate",
        "/404": "db_gone",
        "/500": "db_unfetched",
        "/perm": "db_redir_perm",
        "/perm-2": "db_duplicate",
        "/temp": "db_redir_temp",
        "/inside": "db_duplicate",
        "/dropped": "db_orphan",
        "/empty": "db_notmodified",
        "/empty-2": "db_notmodified",
    }
    assert list(STATES) == [state.name for state in State]


def test_cleanup_removes_the_unlinked_but_not_what_a_304_still_links(tmp_path):
    web = Web({f"{A}/": page("/hub", "/old"), f"{A}/hub": unchanging("/leaf")}, lambda url: page())
    web.crawl(tmp_path, A, now=month(0))
    web.pages[f"{A}/"] = page("/hub")
    web.crawl(tmp_path, now=month(14))
    with web.stages(tmp_path) as stages:
        assert stages.cleanup(dry_run=True).examples == [f"{A}/old"]
    assert len(states(tmp_path)) == 4
    with web.stages(tmp_path) as stages:
        assert stages.cleanup().removed == 1
    assert set(states(tmp_path)) == {f"{A}/", f"{A}/hub", f"{A}/leaf"}


def test_a_crawl_left_alone_for_years_loses_nothing_to_cleanup(tmp_path):
    web = Web({f"{A}/": page("/1")}, lambda url: page())
    web.crawl(tmp_path, A, now="2010-01-01")
    with web.stages(tmp_path) as stages:
        assert stages.cleanup().removed == 0
