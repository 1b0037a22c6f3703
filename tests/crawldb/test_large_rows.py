"""Memory must not grow with the number of links in a row. A small limit stands for a big site."""

import pytest

from ccbot_py.crawldb.store import sql as store
from tests.support.webs import Web, crawl, page, plain, sql

A = "https://a.test"


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(store, "MEMORY_LIMIT", "120MB")
    monkeypatch.setattr(store, "BATCH_BYTES", 8_000_000)
    monkeypatch.setattr("ccbot_py.crawldb.update.SLICE_BYTES", 2_000_000)


def test_a_big_menu(tmp_path):
    menu = page(*(f"/shop/{'tea-' * 20}{n}" for n in range(700)))
    assert Web(fallback=lambda url: menu).crawl(tmp_path, A).status["success"] == 701
    assert sql(tmp_path, "SELECT DISTINCT inlinks FROM crawldb WHERE depth = 1") == [(700,)]
    assert sql(tmp_path, "SELECT count(*), count(DISTINCT target) FROM links") == [(700 * 700, 700)]


def test_many_full_sitemaps(tmp_path):
    def reply(url):
        if url.endswith("robots.txt"):
            return plain("Sitemap: /map")
        if url.endswith("map"):
            return plain("\n".join(f"{url}/{'tea-' * 60}{n}" for n in range(5000)))
        return page()

    seeds = [f"https://h{n}.test" for n in range(40)]
    Web(fallback=reply).crawl(tmp_path, *seeds, max_pages_per_host=2)
    assert sql(tmp_path, "SELECT count(*) FROM crawldb") == [(40 * 5001,)]


def test_no_more_requests_go_out_than_their_bodies_could_fill(tmp_path):
    def slow(url):
        reply = page()
        reply.seconds = 0.05
        return reply

    web = Web(fallback=slow)
    with web.serve() as at:
        seeds = [at(f"h{n}") for n in range(12)]
        crawl(*seeds, dir=tmp_path, max_bytes_in_flight=3 * 5 * 2**20)
    at_once = [sum(other.start <= hit.start < other.end for other in web.log) for hit in web.log]
    assert (len(web.log), max(at_once)) == (24, 3)
