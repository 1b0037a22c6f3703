"""Politeness over real sockets, judged by the server's own log."""

from ccbot_py.fetch.identity import EXACT_USER_AGENT
from tests.support.webs import Reply, Web, crawl, page, plain, reasons, redirect, sql


def test_robots_txt_comes_first_and_binds_redirect_targets_too(tmp_path):
    web = Web(
        {
            "http://a/robots.txt": plain("User-agent: CCBot\nDisallow: /private"),
            "http://a/": page("/private/1", "/door", "/open"),
            "http://a/door": redirect("/private/2"),
            "http://a/open": Reply(200, "hello", {"Set-Cookie": "id=1"}),
        }
    )
    with web.serve() as at:
        result = crawl(at("a"), dir=tmp_path)
    assert web.urls() == ["http://a/robots.txt", "http://a/", "http://a/door", "http://a/open"]
    assert (result.fetch_list, result.followed_redirects, result.status["denied"]) == (4, 1, 2)
    order = ["User-Agent", "Accept", "Accept-Language", "Accept-Encoding", "Host", "Connection"]
    assert all(list(hit.headers) == order for hit in web.log)
    assert web.log[0].headers["User-Agent"] == EXACT_USER_AGENT


def test_a_host_and_its_twin_get_one_request_at_a_time_and_the_full_pause(tmp_path):
    web = Web(fallback=lambda url: Reply(200, "slow", seconds=0.03))
    with web.serve() as at:
        web.pages = {
            "http://a/robots.txt": plain(f"Sitemap: {at('a')}/map.txt\nCrawl-delay: 0.01"),
            "http://a/map.txt": plain(f"{at('www.a')}/3\n{at('a')}/4"),
            "http://a/": page("/1", f"{at('www.a')}/2", "/moved"),
            "http://a/moved": redirect(f"{at('www.a')}/5"),
        }
        result = crawl(at("a"), dir=tmp_path, delay=0.1)
    assert result.status["success"] == 6
    assert len(web.log) == 10
    assert min(web.gaps()) >= 0.1


def test_gaps_grow_after_429_and_503_until_the_host_is_given_up(tmp_path):
    web = Web({"http://a/": page(*(f"/{n}" for n in range(8)))})
    web.pages |= {f"http://a/{n}": Reply((429, 503)[n % 2]) for n in range(8)}
    with web.serve() as at:
        result = crawl(at("a"), dir=tmp_path, delay=0.02, backoff_base=0.05)
    after_errors = web.gaps()[2:]
    assert len(after_errors) == 4
    assert all(gap >= 0.02 + 0.05 * 2**n for n, gap in enumerate(after_errors))
    assert (result.status["failed"], result.status["skipped"]) == (5, 3)
    assert result.abandoned_hosts == ["a.localhost"]


def test_a_redirect_chain_ends_after_five_requests_in_every_run(tmp_path):
    web = Web({f"http://a/{n}": redirect(f"/{n + 1}") for n in range(9)})
    with web.serve() as at:
        first = crawl(at("a") + "/0", dir=tmp_path)
        assert web.page_urls() == [f"http://a/{n}" for n in range(5)]
        crawl(dir=tmp_path, refetch=True)
    assert sorted(web.page_urls()) == sorted([f"http://a/{n}" for n in range(5)] * 2)
    assert (first.fetch_list, first.followed_redirects) == (1, 4)
    assert sql(tmp_path, "SELECT DISTINCT reason FROM unfollowed") == [("redirect-limit",)]


def test_a_slow_host_does_not_hold_up_a_chain_on_another(tmp_path):
    web = Web({f"http://fast/{n}": page(f"/{n + 1}") for n in range(30)})
    web.pages["http://slow/robots.txt"] = plain("User-agent: *\nCrawl-delay: 2")
    web.pages["http://slow/"] = page()
    with web.serve() as at:
        crawl(at("slow"), at("fast") + "/0", dir=tmp_path)
    assert len(web.urls("//fast")) == 32
    assert web.urls()[-1] == "http://slow/"
    assert min(web.gaps("//slow")) >= 2


def test_a_pending_wait_outlives_the_run(tmp_path):
    web = Web({"http://a/": Reply(500, headers={"Retry-After": "1"})})
    with web.serve() as at:
        crawl(at("a"), dir=tmp_path)
        web.pages["http://a/"] = Reply(429, headers={"Retry-After": "3600"})
        crawl(dir=tmp_path)
        assert web.gaps()[1] >= 1
        crawl(dir=tmp_path)
    assert len(web.log) == 4
    assert list(reasons(tmp_path).values()) == ["host-abandoned"]


def test_if_modified_since_is_the_wall_time_of_the_fetch_from_that_server(tmp_path):
    import time
    from email.utils import parsedate_to_datetime

    web = Web({"http://a/": lambda sent: Reply(304) if "If-Modified-Since" in sent else page()})
    with web.serve() as at:
        before = int(time.time())
        crawl(at("a"), dir=tmp_path, now="2031-01-01")
        second = crawl(dir=tmp_path, now="2031-03-01")
        sent = parsedate_to_datetime(web.log[-1].headers["If-Modified-Since"]).timestamp()
        assert before <= sent <= time.time()
        assert second.status["notmodified"] == 1
        assert crawl(dir=tmp_path, now="2031-03-02", refetch=True).status["success"] == 1
        with web.serve() as elsewhere:
            moved = crawl(dir=tmp_path, now="2032-01-01", map={at("a"): elsewhere("a")})
    assert moved.status["success"] == 1


class Stamp:
    seen = []

    def process_request(self, request):
        request.headers["X-Lesson"] = "7"

    def process_response(self, request, response):
        self.seen.append((response.status, response.headers.get("Content-Type")))
        return response


def test_a_users_scrapy_middleware_sees_every_exchange(tmp_path):
    web = Web({"http://a/": page()})
    with web.serve() as at:
        crawl(at("a"), dir=tmp_path, scrapy={"DOWNLOADER_MIDDLEWARES": {Stamp: 100}})
    assert [hit.headers["X-Lesson"] for hit in web.log] == ["7", "7"]
    assert Stamp.seen == [(404, None), (200, b"text/html")]
