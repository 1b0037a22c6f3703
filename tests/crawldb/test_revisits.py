"""When a page is fetched again, and when the server may answer 304."""

import pytest

from tests.support.small_webs import A, BreakingWeb, open_web
from tests.support.webs import Reply, page, plain, redirect, sql

HOME = f"{A}/"


def interval(dir, url=HOME):
    [(days,)] = sql(dir, f"SELECT interval_days FROM crawldb WHERE url = '{url}'")
    return days


def was_conditional(web):
    return [bool(hit.headers["If-Modified-Since"]) for hit in web.log if hit.url == HOME]


@pytest.mark.parametrize(
    ("text", "limits", "days"),
    [
        ("changed", {}, 24),
        ("changed", {"min_interval_days": 28}, 28),
        ("first", {"max_interval_days": 35}, 35),
    ],
)
def test_a_change_shortens_the_interval_and_the_limits_bound_it(tmp_path, text, limits, days):
    web = open_web({HOME: page(text="first")})
    web.crawl(tmp_path, A, now="2027-01-01")
    web.pages[HOME] = page(text=text)
    web.crawl(tmp_path, now="2027-02-01", **limits)
    assert interval(tmp_path) == pytest.approx(days)


def test_what_we_have_seen_outweighs_a_sitemaps_changefreq(tmp_path):
    entry = f"<urlset><url><loc>{HOME}</loc><changefreq>daily</changefreq></url></urlset>"
    web = open_web({f"{A}/map": plain(entry)})
    web.crawl(tmp_path, A, now="2027-01-01")
    web.pages[f"{A}/robots.txt"] = plain("Sitemap: /map")
    web.crawl(tmp_path, f"{A}/other", now="2027-01-02")
    assert web.urls("map")
    assert interval(tmp_path) == 30


@pytest.mark.parametrize(
    ("cause", "conditional"), [("time", False), ("disconnect", False), ("length", True)]
)
def test_a_body_that_broke_off_is_asked_for_whole(tmp_path, cause, conditional):
    web = BreakingWeb({HOME: page()}, cut={HOME: cause})
    web.crawl(tmp_path, A, now="2027-01-01")
    web.crawl(tmp_path, now="2027-03-01")
    assert was_conditional(web) == [False, conditional]


@pytest.mark.parametrize("meanwhile", [Reply(404), redirect("/away", 302)], ids=["404", "302"])
def test_a_page_that_was_away_is_asked_for_whole(tmp_path, meanwhile):
    web = open_web({})
    for now, reply in ("2027-01-01", page()), ("2027-03-01", meanwhile), ("2027-09-01", page()):
        web.pages[HOME] = reply
        web.crawl(tmp_path, A, now=now)
    assert was_conditional(web) == [False, True, False]


def test_revisit_makes_everything_due_and_only_refetch_asks_for_it_whole(tmp_path):
    web = open_web({HOME: page()})
    for options in {}, {}, {"revisit": True}, {"refetch": True}:
        web.crawl(tmp_path, A, **options)
    assert was_conditional(web) == [False, True, False]


def test_what_a_revisit_skips_is_due_in_the_next_run(tmp_path):
    pages = {f"{A}/{n}": page() for n in range(20)}
    web = open_web(dict(pages))
    web.crawl(tmp_path, *pages, now="2027-01-01")
    web.pages |= dict.fromkeys(pages, Reply(503))
    assert web.crawl(tmp_path, now="2027-01-03", revisit=True).status["skipped"] > 10
    web.pages |= pages
    assert web.crawl(tmp_path, now="2027-01-06").status["success"] == len(pages)
