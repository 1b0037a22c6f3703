"""Killing a crawl and starting it again never hurries a host."""

import time

from tests.support.cli import start_ccbot
from tests.support.webs import Reply, Web, crawl, page

HANG = Reply(seconds=60)


def kill_crawl(dir, *arguments, when):
    """Returns the last moment at which the crawl was surely alive."""
    with start_ccbot("crawl", "-d", dir, *arguments) as process:
        try:
            while not when():
                assert process.poll() is None, "the crawl ended too soon"
                time.sleep(0.01)
            return time.monotonic()
        finally:
            process.kill()


def kill_after_answers_from_a(web, at, dir, count, *options):
    """Kill the crawl when it has taken in `count` answers from the host `a`.

    The server cannot see that moment. So the host `b` has an endless chain of pages, and twenty
    more of those show that the crawl has moved on, however slow the machine is.
    """

    def has_moved_on():
        of_a = [place for place, url in enumerate(web.urls()) if "//a/" in url]
        return len(of_a) >= count and len(web.log) > of_a[-1] + 20

    web.fallback = lambda url: page(f"/{len(web.log)}") if "//b/" in url else Reply(404)
    kill_crawl(dir, at("a"), at("b"), *options, when=has_moved_on)
    web.fallback = lambda url: page(at("a") + "/new")


def test_a_retry_after_is_remembered(tmp_path):
    web = Web({"http://a/": Reply(429, headers={"Retry-After": "3600"})})
    with web.serve() as at:
        kill_after_answers_from_a(web, at, tmp_path, 2)
        assert crawl(dir=tmp_path).resumed
    assert web.urls("//a/") == ["http://a/robots.txt", "http://a/"]


def test_a_host_that_was_given_up_stays_so_until_the_next_run(tmp_path):
    web = Web({"http://a/": Reply(500)})
    with web.serve() as at:
        options = ["--set", "max_errors=1", "--set", "backoff_base=0.01"]
        kill_after_answers_from_a(web, at, tmp_path, 2, *options)
        assert crawl(dir=tmp_path).resumed
        assert web.urls("//a/") == ["http://a/robots.txt", "http://a/"]
        crawl(dir=tmp_path)
    assert "http://a/new" in web.urls()


def test_errors_before_the_kill_count_towards_giving_up(tmp_path):
    replies = iter([Reply(500)] * 3 + [HANG])
    web = Web({"http://a/": page(*map(str, range(9))), "http://a/robots.txt": Reply(404)})
    web.fallback = lambda url: next(replies, Reply(500))
    with web.serve() as at:
        options = ["--set", "backoff_base=0.01"]
        kill_crawl(tmp_path, at("a"), *options, when=lambda: len(web.log) == 6)
        web.pages.clear()
        web.log.clear()
        crawl(dir=tmp_path)
    assert web.urls() == ["http://a/robots.txt"] * 2


def test_a_request_that_was_cut_off_earns_the_full_pause(tmp_path):
    web = Web({"http://a/": HANG})
    with web.serve() as at:
        killed = kill_crawl(tmp_path, at("a"), "--delay", 2, when=web.page_urls)
        web.pages["http://a/"] = page()
        crawl(dir=tmp_path, delay=0)
    assert web.log[2].start - killed >= 2
