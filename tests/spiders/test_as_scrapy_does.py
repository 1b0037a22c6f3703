"""What we do for a request in place of Scrapy's downloader and scheduler."""

import pytest
import scrapy

from tests.spiders.test_spiders import A, Chain, paths, scrape
from tests.support.webs import Reply, Web, crawl, page, redirect


class Following(Chain):
    def parse(self, response):
        yield {"url": response.url, "meta": response.meta}
        yield from response.follow_all(css="a")


def refreshing(content):
    html = f'<meta http-equiv="refresh" content="{content}">'
    return Reply(200, html, {"Content-Type": "text/html"})


def test_allowed_domains_go_by_the_host_whatever_the_port(tmp_path):
    site = "https://www.a.test:8443"

    class Ported(Following):
        start_urls, allowed_domains = [f"{site}/"], [None, "a.test"]

    web = Web({f"{site}/": page("/1", "https://nota.test/"), f"{site}/1": page()})
    spider = crawl(web, as_=site, dir=tmp_path, spider=Ported).spider
    assert (spider.items, spider.refused) == (2, {"allowed_domains": 1})


def test_the_order_of_a_querys_parameters_makes_no_new_request(tmp_path):
    links = "/?b=2&a=1", "/?a=1&b=2", "/?a=2&b=1"
    web = Web({f"{A}/0": page(*links)} | {A + link: page() for link in links})
    assert paths(scrape(tmp_path, Following, web)[1]) == ["/0", "/?a=2&b=1", "/?b=2&a=1"]


def test_a_meta_refresh_is_a_redirect_and_meta_tells_of_both(tmp_path):
    web = Web({f"{A}/0": redirect("/1"), f"{A}/1": refreshing("0; url=/2"), f"{A}/2": page()})
    [item] = scrape(tmp_path, Following, web)[1]
    assert item["url"] == f"{A}/2"
    assert item["meta"]["redirect_urls"] == [f"{A}/0", f"{A}/1"]
    assert item["meta"]["redirect_reasons"] == [301, "meta refresh"]
    assert item["meta"]["download_latency"] >= 0


@pytest.mark.parametrize(
    ("content", "meta"),
    [("300; url=/1", {}), ("5; url=/0", {}), ("0; url=/1", {"dont_redirect": 1})],
)
def test_a_refresh_that_is_no_redirect_gives_the_page(tmp_path, content, meta):
    class Asking(Following):
        async def start(self):
            yield scrapy.Request(f"{A}/0", meta=meta)

    web = Web({f"{A}/0": refreshing(content), f"{A}/1": page()})
    assert paths(scrape(tmp_path, Asking, web)[1]) == ["/0"]
