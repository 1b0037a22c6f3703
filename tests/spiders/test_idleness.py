"""Scrapy closes a spider that it finds idle, and may look on any turn of the loop."""

import asyncio

import scrapy

from tests.support.sites import SITE, html, site
from tests.support.webs import crawl


def test_a_spider_is_never_idle_while_a_response_is_on_its_way_to_it(tmp_path):
    pages = {f"/{number}": html(f"/{number + 1}") for number in range(5)} | {"/5": html()}
    visited, idle_after = [], []

    class Watched(scrapy.Spider):
        start_urls = (f"{SITE}/0",)

        def parse(self, response):
            if not visited:
                asyncio.get_running_loop().call_soon(self.watch)
            visited.append(response.url)
            yield from response.follow_all(css="a")

        def watch(self):
            if len(visited) < len(pages) and self.crawler.engine.spider:
                if self.crawler.engine.spider_is_idle():
                    idle_after.append(visited[-1])
                asyncio.get_running_loop().call_soon(self.watch)

    crawl(site(pages), as_=SITE, dir=tmp_path, spider=Watched)
    assert (len(visited), idle_after) == (len(pages), [])
