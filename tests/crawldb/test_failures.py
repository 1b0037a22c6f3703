"""A passing failure is never made final, and known failures never keep us from the rest."""

import pytest

from ccbot_py import RunError
from ccbot_py.exchange import FetchError
from ccbot_py.pipeline.plan import make_plan
from tests.support.webs import Reply, Web, page, redirect, sql, states

A = "https://a.test"
DAYS = [f"2027-03-{day:02}" for day in range(1, 12, 2)]


def site(count):
    return Web({f"{A}/": page(*(f"/{n}" for n in range(count)))}, lambda url: page())


def crawl_anyway(web, *args, **options):
    try:
        return web.crawl(*args, **options)
    except RunError as error:
        return error.result


@pytest.mark.parametrize("robots_answers", [False, True])
@pytest.mark.parametrize("trouble", [FetchError("connect"), FetchError("timeout"), 500, 503, 429])
def test_a_hosts_outage_retires_no_page(tmp_path, trouble, robots_answers):
    site(3).crawl(tmp_path, A, now="2027-01-01")
    down = Web({f"{A}/robots.txt": Reply(404)} if robots_answers else {}, lambda _: Reply(trouble))
    for day in DAYS:
        assert crawl_anyway(down, tmp_path, now=day).fetch_total == 4
    assert "db_gone" not in states(tmp_path).values()
    assert site(3).crawl(tmp_path, now=DAYS[-1]).status["success"] == 4


def test_in_the_profile_nutch_it_does(tmp_path):
    down = Web(fallback=lambda url: Reply(FetchError("connect")))
    nutch = make_plan(dir=tmp_path, settings="nutch").settings
    for day in DAYS[:3]:
        crawl_anyway(down, tmp_path, A, now=day, **nutch)
    assert states(tmp_path) == {f"{A}/": "db_gone"}


def test_tries_count_only_a_day_apart(tmp_path):
    web = site(1)
    web.pages[f"{A}/0"] = Reply(500)
    seen = []
    for time in "01T00", "01T09", "01T18", "02T03", "02T12", "03T06":
        web.crawl(tmp_path, A, now=f"2027-03-{time}:00", refetch=True)
        seen += sql(tmp_path, "SELECT retries, state FROM crawldb WHERE url LIKE '%0'")
    assert [retries for retries, _ in seen] == [1, 1, 1, 2, 2, 3]
    assert [state for _, state in seen] == ["db_unfetched"] * 5 + ["db_gone"]


@pytest.mark.parametrize("rounds", [None, 5])
def test_urls_that_failed_go_last(tmp_path, rounds):
    web = site(35)
    web.pages[f"{A}/0"] = page(*(f"/{n}" for n in range(1, 6)))  # so they have the best scores
    web.pages |= {f"{A}/{n}": Reply(500) for n in range(1, 6)}
    web.crawl(tmp_path, A, now="2027-01-01", rounds=rounds, scoring=ByLinks)
    second = web.crawl(tmp_path, now="2027-02-01", rounds=rounds, scoring=ByLinks)
    assert (second.status["success"], second.status["skipped"]) == (31, 0)


class ByLinks:
    def weight(self, domains):
        return 1

    def score(self, pages):
        return {"inlinks": pages.inlinks}

    def urgency(self, pages):
        return {}


def unchanging(*links):
    return lambda sent: Reply(304) if sent["If-Modified-Since"] else page(*links)


@pytest.mark.parametrize("leaf", [page(), page(text="copied"), Reply(404), redirect("/end")])
def test_a_url_stays_while_any_page_links_to_it(tmp_path, leaf):
    pages = {"/": page("/a", "/b", "/c"), "/a": unchanging("/leaf"), "/b": page("/leaf", "/old")}
    pages |= {"/c": page(text="copied"), "/leaf": leaf}
    web = Web({A + path: reply for path, reply in pages.items()}, lambda url: page())
    web.crawl(tmp_path, A, now="2027-01-01")
    known = set(states(tmp_path))
    web.pages[f"{A}/b"] = page()
    for now in "2027-03-01", "2027-09-01", "2028-02-01", "2028-04-01":
        web.crawl(tmp_path, now=now)
    with web.stages(tmp_path) as stages:
        stages.cleanup()
    assert known - set(states(tmp_path)) == {f"{A}/old"}
    assert "db_orphan" not in states(tmp_path).values()
