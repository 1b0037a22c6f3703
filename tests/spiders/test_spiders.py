"""A user's spider under CCBot's rules."""

import asyncio
import gzip
import json
import re
import shlex
import sys
import time
from pathlib import Path

import pytest
import scrapy
from scrapy.exceptions import CloseSpider

import ccbot_py
from ccbot_py import UsageError
from ccbot_py.pipeline.api import run_plan
from ccbot_py.pipeline.plan import make_plan
from ccbot_py.pipeline.with_spider import spider_order
from ccbot_py.spiders.load import load_spider
from tests.support.cli import ccbot
from tests.support.sites import folder
from tests.support.webs import Reply, Web, crawl, page, plain, redirect

A = "https://a.test"


class Every(scrapy.Spider):
    def parse(self, response):
        yield {"url": response.url, "kind": type(response).__name__}


class Chain(scrapy.Spider):
    name = "chain"
    start_urls = [f"{A}/0"]

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(response.css("a")[:1])


def site():
    pages = {f"{A}/{n}": page(f"/{n + 1}", "/aside") for n in range(5)}
    pages |= {f"{A}/": page("/0", "/no", "/gone"), f"{A}/5": page(), f"{A}/aside": plain("Aside")}
    pages |= {f"{A}/robots.txt": plain("User-agent: *\nDisallow: /no\nSitemap: /map")}
    return Web(pages | {f"{A}/map": plain(f"{A}/mapped"), f"{A}/mapped": page()})


def scrape(tmp_path, spider, web=None, **options):
    """The result, and the items."""
    file = tmp_path / "items.jsonl"
    target = [web or site()] if "target" not in options else [options.pop("target")]
    as_ = None if isinstance(target[0], Path) else A
    result = crawl(
        *target, as_=as_, dir=tmp_path / "d", spider=spider, overwrite_output=file, **options
    )
    return result, [json.loads(line) for line in file.read_bytes().splitlines()]


def paths(items):
    return sorted(item["url"].removeprefix(A) for item in items)


ALL = ["/", "/0", "/1", "/2", "/3", "/4", "/5", "/aside", "/mapped"]


def test_without_start_urls_it_gets_every_archived_page_typed(tmp_path):
    result, items = scrape(tmp_path, Every)
    assert paths(items) == ALL
    assert {item["kind"] for item in items} == {"HtmlResponse", "TextResponse"}
    assert (result.spider.items, result.pages_released) == (9, 9)


def test_with_them_only_its_requests_are_fetched_in_every_run(tmp_path):
    for _ in range(2):
        _, items = scrape(tmp_path, Chain, web := site())
        assert web.urls() == [f"{A}/robots.txt", *(f"{A}/{n}" for n in range(6))]
        assert (len(items), round(min(web.gaps()))) == (6, 1)


def test_the_other_kind_gets_from_the_archive_what_is_not_due_and_never_a_304(tmp_path):
    class Flagged(scrapy.Spider):
        def parse(self, response):
            yield {"text": response.css("p::text").get(), "flags": response.flags}

    web = Web({f"{A}/": lambda sent: Reply(304) if sent["If-Modified-Since"] else page(text="Tea")})
    for day, flags, requests in ("01-01", [], 1), ("01-02", ["cached"], 1), ("03-01", [], 2):
        items = scrape(tmp_path, Flagged, web, now=f"2027-{day}")[1]
        assert (items, len(web.page_urls())) == ([{"text": "Tea", "flags": flags}], requests)


def test_a_site_that_was_scraped_is_left_alone_by_a_later_crawl(tmp_path):
    class OnePage(Every):
        start_urls = ["https://theirs.test/"]

    web = Web(fallback=lambda url: page("/more"))
    run_plan(web.plan(tmp_path, now="2027-01-01"), spider_order(OnePage))
    web.crawl(tmp_path, f"{A}/", now="2028-01-01")  # when theirs would be due
    assert web.page_urls() == ["https://theirs.test/", f"{A}/", f"{A}/more"]


def test_it_runs_under_a_running_loop(tmp_path):
    async def notebook():
        return scrape(tmp_path, Chain)[1]

    assert len(asyncio.run(notebook())) == 6


def test_a_file_in_a_project_has_its_package_and_its_settings(tmp_path):
    files = {
        "scrapy.cfg": "[settings]\ndefault = tea.settings",
        "tea/__init__.py": "",
        "tea/settings.py": "KIND = 'green'",
        "tea/items.py": "Tea = dict",
        "tea/spiders/__init__.py": "",
        "tea/spiders/one.py": "import scrapy\nfrom ..items import Tea\n"
        "class One(scrapy.Spider):\n"
        "    def parse(self, response): yield Tea(kind=self.settings['KIND'])",
    }
    spider = folder(tmp_path / "project", files) / "tea/spiders/one.py"
    assert scrape(tmp_path, spider, Web({f"{A}/": page()}))[1] == [{"kind": "green"}]


def test_a_request_joins_the_crawl_and_a_page_reaches_both_callbacks(tmp_path):
    class Asking(Every):
        def parse(self, response):
            yield from super().parse(response)
            if response.url.endswith("/5"):
                yield scrapy.Request(f"{A}/unlinked", self.more, cb_kwargs={"why": "new"})
                yield scrapy.Request(f"{A}/0", self.more, cb_kwargs={"why": "old"})
                yield scrapy.Request(f"{A}/1")

        def more(self, response, why):
            yield {"url": f"{response.url} {why}"}

    (web := site()).pages[f"{A}/unlinked"] = page()
    _, items = scrape(tmp_path, Asking, web)
    assert paths(items) == sorted([*ALL, "/unlinked", "/unlinked new", "/0 old"])
    assert len(web.urls()) == len(set(web.urls()))


def test_what_ccbot_cannot_send_is_refused_by_name(tmp_path):
    class Pushy(Chain):
        def parse(self, response):
            ask = {"errback": self.refused}
            yield scrapy.FormRequest(f"{A}/1", formdata={"a": "b"}, **ask)
            yield scrapy.Request(f"{A}/2", cookies={"id": "1"}, **ask)
            yield scrapy.Request(f"{A}/3", meta={"proxy": "http://localhost:1"}, **ask)
            yield scrapy.Request(f"{A}/4", headers={"Range": "bytes=0-9"}, **ask)
            yield scrapy.Request("https://b.test/", **ask)
            yield scrapy.Request(f"{A}/5", headers={"User-Agent": "Other"}, **ask)
            yield scrapy.Request(f"{A}/no", **ask)

        def refused(self, failure):
            yield {"why": str(failure.value)}

    result, items = scrape(tmp_path, Pushy, web := site())
    reasons = ["POST", "cookies", "header Range", "header User-Agent", "out-of-scope", "proxy"]
    assert sorted(result.spider.refused) == reasons
    assert sorted(item["why"] for item in items) == sorted([*reasons, "robots-disallow"])
    assert web.page_urls() == [f"{A}/0"]


def test_errors_cost_only_their_page_and_are_told(tmp_path):
    class Clumsy(Every):
        def parse(self, response):
            yield {"url": response.url, "odd": object() if response.url.endswith("/3") else 1}
            if response.url.endswith("/1"):
                raise KeyError("tea")

    result, items = scrape(tmp_path, Clumsy)
    assert (len(items), result.spider.errors) == (8, 2)
    assert re.search(r"/1>.*KeyError: 'tea' \(.*test_spiders.py, line", result.spider.first_error)


def test_a_slow_callback_never_shortens_a_gap(tmp_path):
    class Slow(Every):
        def parse(self, response):
            time.sleep(0.25 if response.url.endswith("/") else 0)
            yield {"url": response.url}

    web = Web(fallback=lambda url: page(*map(str, range(6))))
    with web.serve() as at:
        result = crawl(at("a"), dir=tmp_path, spider=Slow, delay=0.05)
    assert (result.spider.items, min(web.gaps()) >= 0.05) == (7, True)


def test_a_spider_can_end_the_run_and_a_budget_can(tmp_path):
    class Enough(Chain):
        def parse(self, response):
            if response.url.endswith("/2"):
                raise CloseSpider("enough")
            yield from super().parse(response)

    result, items = scrape(tmp_path, Enough)
    assert (len(items), result.spider.closed, result.interrupted) == (2, "enough", False)
    result, items = scrape(tmp_path, Chain, max_pages=3)
    assert (len(items), result.limits) == (3, {"max_pages": 1})


def test_endless_redirects_end(tmp_path):
    web = Web({f"{A}/robots.txt": Reply(404)}, lambda url: redirect(f"{url}0"))
    result, items = scrape(tmp_path, Chain, web)
    assert (items, result.spider.refused, len(web.page_urls())) == ([], {"redirect-limit": 1}, 5)


@pytest.mark.parametrize(("spider", "count"), [(Every, 9), (Chain, 6)])
def test_a_resumed_run_gives_all_its_items_and_asks_for_no_page_again(tmp_path, spider, count):
    web = site()
    plan = make_plan([web], as_=A, dir=tmp_path / "d", values={"only_warc": True})
    plan.watcher = lambda row, _: row.url.endswith("/2") and plan.stop.set()
    assert run_plan(plan, spider_order(spider)).interrupted
    result, items = scrape(tmp_path, spider, web)
    assert (result.resumed, len(items), len(set(paths(items)))) == (True, count, count)
    assert len(web.page_urls()) == len(set(web.page_urls()))


def test_over_an_archive_it_gives_the_same_items_and_changes_nothing(tmp_path):
    scrape(tmp_path, Every)
    ccbot("optout", "add", f"{A}/aside", "-d", tmp_path / "d")
    before = {path: path.stat().st_mtime for path in (tmp_path / "d").rglob("*")}
    _, items = scrape(tmp_path, Every, target=tmp_path / "d")
    assert paths(items) == [path for path in ALL if path != "/aside"]
    assert len(scrape(tmp_path, Chain, target=next(tmp_path.glob("d/*/*/*/*/warc/*.gz")))[1]) == 6
    assert before == {path: path.stat().st_mtime for path in (tmp_path / "d").rglob("*")}


def test_over_an_archive_it_gets_the_pages_of_an_export_whatever_robots_txt_did(tmp_path):
    moved, ailing, choosy = sites = [f"https://{name}.test" for name in ("m", "a", "c")]
    web = Web({f"{site}/": page("/1") for site in sites} | {f"{site}/1": page() for site in sites})
    web.pages[f"{moved}/robots.txt"] = redirect("/rules.txt")
    web.pages[f"{moved}/rules.txt"] = plain("User-agent: *\nAllow: /")
    web.pages[f"{choosy}/robots.txt"] = plain("User-agent: CCBot\nDisallow: /")
    archive = tmp_path / "archive"
    web.crawl(archive, *sites, now="2027-01-01", agent="TeaBot")
    web.pages[f"{ailing}/robots.txt"] = web.pages[f"{moved}/1"] = Reply(503)
    web.crawl(archive, now="2027-03-01")

    exported = sorted(each.url for each in ccbot_py.open_release(archive).pages())
    assert sorted(item["url"] for item in scrape(tmp_path, Every, target=archive)[1]) == exported
    assert len(exported) == 6


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"spider": Every, "cluster": "local"}, "one process"),
        ({"spider": Every, "output": "items.xyz"}, "xyz"),
        ({"spider": Every, "output": __file__ + "/items.jsonl"}, "cannot write"),
        ({"spider": dict}, "no subclass"),
        ({"output": "items.jsonl"}, "--spider"),
        ({"scrapy": {"ITEM_PIPELINES": {"mine.Pipeline": 1}}}, "ITEM_PIPELINES.*--spider"),
    ],
)
def test_bad_input_is_named(tmp_path, options, said):
    with pytest.raises(UsageError, match=said):
        ccbot_py.crawl(web := site(), as_=A, dir=tmp_path, **options)
    assert web.log == []


@pytest.mark.parametrize(
    ("name", "modules", "said"),
    [
        ("nowhere.py:Spider", [], "nowhere.py"),
        (__name__, [], "holds Every, Chain"),
        ("docs", ["tests.spiders.shop"], "the project has only .*teas"),
        ("teas", [], "folder of scrapy.cfg"),
    ],
)
def test_a_spider_that_is_not_found_is_named(monkeypatch, name, modules, said):
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(UsageError, match=said):
        load_spider(name, {"SPIDER_MODULES": modules})


def test_the_manuals_example(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/spiders.md").read_text(encoding="utf-8")
    [code], [*_, commands] = (
        re.findall(f"(?s)```{kind}\n(.*?)```", manual) for kind in ("python", "sh")
    )
    folder(tmp_path, {"titles.py": code, "public/index.html": "<title>Tea</title>"})
    for command in commands.splitlines():
        assert (
            "The spider gave 1 item." in ccbot(*shlex.split(command, True)[1:], cwd=tmp_path).stdout
        )
    assert json.loads((tmp_path / "titles.jsonl").read_bytes())["title"] == "Tea"
    assert (tmp_path / "titles.csv").read_bytes() == b"url,title\r\nhttps://example.org/,Tea\r\n"


def test_a_crawl_says_when_it_cannot_detect_languages(tmp_path, monkeypatch):
    monkeypatch.setattr("ccbot_py.pipeline.stages.find_spec", lambda name: None)
    [warning] = ccbot_py.crawl(site(), as_=A, dir=tmp_path).warnings
    assert 'pip install ".[language]"' in warning


@pytest.mark.parametrize("priority", [0, 5])
def test_only_a_priority_of_the_spiders_own_is_remarked_on(tmp_path, priority):
    class Keen(Chain):
        custom_settings = {"DEPTH_PRIORITY": 1}

        def parse(self, response):
            yield from response.follow_all(css="a", priority=priority)

    web = Web({f"{A}/0": page("/old"), f"{A}/old": redirect("/new"), f"{A}/new": page()})
    result, _ = scrape(tmp_path, Keen, web)
    assert result.pages_released == 2
    assert sum("priority" in line for line in result.spider.lines()) == bool(priority)


@pytest.mark.parametrize("spider", [Every, Chain])
def test_a_spider_over_the_archive_gets_no_page_that_robots_txt_has_since_closed(tmp_path, spider):
    pages = {f"{A}/0": page("/1"), f"{A}/1": page()}
    Web(pages).crawl(tmp_path / "data", f"{A}/0")
    closed = pages | {f"{A}/robots.txt": plain("User-agent: *\nDisallow: /1")}
    Web(closed).crawl(tmp_path / "data", revisit=True, now=time.time() + 2 * 86400)
    output = tmp_path / "items.jsonl"
    result = ccbot_py.crawl(tmp_path / "data", spider=spider, output=output, dir=tmp_path / "x")
    assert [json.loads(line)["url"] for line in output.read_text().splitlines()] == [f"{A}/0"]
    assert any("robots.txt has since disallowed 1 page" in each for each in result.warnings)
    assert result.spider.refused == ({"robots-disallow": 1} if spider is Chain else {})


@pytest.mark.parametrize(("folder", "name"), [("", "https://b.test"), ("crawl-data", None)])
def test_later_runs_count_however_the_archive_is_named(tmp_path, folder, name):
    pages = {f"{A}/0": page("/1", "/2"), f"{A}/1": page(), f"{A}/2": page()}
    Web(pages).crawl(tmp_path / "data", f"{A}/0")
    later = {f"{A}/robots.txt": plain("User-agent: *\nDisallow: /1"), f"{A}/2": Reply(503)}
    Web(pages | later).crawl(tmp_path / "data", revisit=True, now=time.time() + 2 * 86400)
    output = tmp_path / "items.jsonl"
    result = ccbot_py.crawl(
        tmp_path / "data" / folder, as_=name, spider=Every, output=output, dir=tmp_path / "x"
    )
    given = sorted(json.loads(line)["url"] for line in output.read_text().splitlines())
    assert given == [f"{name or A}/0", f"{name or A}/2"]
    assert any("since disallowed 1 page" in each for each in result.warnings)
    assert any("only an older copy of 1 page" in each for each in result.warnings)


def test_the_spiders_own_headers_are_named_if_the_archive_holds_them(tmp_path):
    class Member(Chain):
        async def start(self):
            headers = {"X-Member": "hunter2", "X-Api-Key": "1", "Accept": "text/html"}
            headers |= {"Accept-Code": "7", "Referer": "https://user:hunter2@a.test/"}
            headers |= {"Origin": "https://a.test/?access_token=user:hunter2"}
            yield scrapy.Request(f"{A}/5", headers=headers)

    result, _ = scrape(tmp_path, Member)
    assert result.spider.archived_headers == ["Accept-Code", "X-Member"]
    archived = b"".join(gzip.decompress(each.read_bytes()) for each in tmp_path.rglob("*.warc.gz"))
    assert b"X-Member" in archived and b"user:hunter2" not in archived
    assert any("X-Member" in line and "hunter2" not in line for line in result.spider.lines())
    assert scrape(tmp_path / "plain", Chain)[0].spider.archived_headers == []
