"""Repeated requests are dropped early, without anyone's noticing."""

import scrapy
from hypothesis import given
from hypothesis import strategies as st
from scrapy import signals
from scrapy.utils.request import fingerprint
from w3lib.url import canonicalize_url

from ccbot_py.spiders.repeats import SeenUrls
from tests.spiders.test_spiders import A, Chain, paths, scrape

REPEATS = 20


class Repeating(Chain):
    """Asks for /1, which asks for itself again and again."""

    def parse(self, response):
        yield {"url": response.url}
        for n in range(REPEATS if response.url.endswith("/1") else 1):
            yield scrapy.Request(f"{A}/1#{n}")


PIECES = [*"aA/.?&#=;~é", "%41", "%2f", "%7e", "..", "b=1", "a=2"]
HOSTS = [
    "http://a.test",
    "http://A.test",
    "http://a.test:80",
    "https://a.test:443",
    "https://a.test",
]
URLS = st.builds(
    lambda host, pieces: f"{host}/{''.join(pieces)}",
    st.sampled_from(HOSTS),
    st.lists(st.sampled_from(PIECES), max_size=4),
)


@given(URLS)
def test_a_repeat_is_what_scrapy_takes_for_one(url):
    seen, fingerprints = SeenUrls(), set()
    seen.urls = set()
    for each in url, canonicalize_url(url), url.lower(), url.replace(":80", ""), url.rstrip("/"):
        request = scrapy.Request(each)
        assert seen.request_seen(request) == (fingerprint(request) in fingerprints)
        fingerprints.add(fingerprint(request))


def test_repeats_stop_short_of_the_scheduler_and_are_still_counted(tmp_path, monkeypatch):
    asked, stats, request_seen = [], {}, SeenUrls.request_seen
    monkeypatch.setattr(
        SeenUrls, "request_seen", lambda self, new: asked.append(new) or request_seen(self, new)
    )

    class Deep(Repeating):
        def closed(self, reason):
            stats.update(self.crawler.stats.get_stats())

    assert paths(scrape(tmp_path, Deep)[1]) == ["/0", "/1"]
    assert len(asked) == 1
    assert (stats["request_depth_max"], stats["dupefilter/filtered"]) == (2, REPEATS)


def test_a_signal_is_sent_for_every_repeat(tmp_path):
    heard = []

    class Listening(Repeating):
        async def start(self):
            self.crawler.signals.connect(self.hear, signals.request_scheduled)
            yield scrapy.Request(f"{A}/0")

        def hear(self, request):
            heard.append(request)

    scrape(tmp_path, Listening)
    assert len(heard) == 2 + REPEATS


def test_another_kind_of_request_for_a_seen_url_is_no_repeat(tmp_path):
    class Insisting(Repeating):
        def parse(self, response):
            yield from super().parse(response)
            if response.url.endswith("/1"):
                yield scrapy.Request(f"{A}/1", method="POST")
                yield scrapy.Request(f"{A}/1", self.again, dont_filter=True)

        def again(self, response):
            yield {"url": f"{response.url} again"}

    result, items = scrape(tmp_path, Insisting)
    assert paths(items) == ["/0", "/1", "/1 again"]
    assert result.spider.refused == {"POST": 1}
    assert (result.spider.repeats, result.spider.first_repeat) == (1, f"{A}/1")
    assert any("1 repeated request" in line for line in result.spider.lines())
