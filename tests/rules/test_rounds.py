"""What one round has learnt about a live host still holds in the next."""

from tests.support.webs import Reply, Web, crawl, page, sql


def test_a_pace_that_refusals_slowed_stays_slow(tmp_path):
    pages = {"http://a/": page("/1", "/2", "/3", "/4"), "http://a/4": page("/5", "/6")}
    web = Web(pages | {f"http://a/{n}": Reply(429) for n in (1, 2, 3)}, lambda url: page())
    with web.serve() as at:
        crawl(at("a"), dir=tmp_path, rounds=3, backoff_base=0.2)
    assert web.gaps()[web.urls().index("http://a/5")] > 0.15


def test_a_page_that_fails_on_a_host_that_has_served_uses_up_a_try(tmp_path):
    with Web({"http://a/": page("/broken"), "http://a/broken": Reply(500)}).serve() as at:
        for now in "2027-01-01", "2027-03-01":
            crawl(at("a"), dir=tmp_path, rounds=2, top_n=1, now=now)
    assert sql(tmp_path, "SELECT retries FROM crawldb WHERE url LIKE '%/broken'") == [(2,)]
