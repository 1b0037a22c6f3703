"""Match a spider's requests with the crawl's outcomes. All of it runs in the spider's thread."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, NamedTuple

import scrapy
from msgspec import structs
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response, TextResponse
from twisted.python.failure import Failure
from w3lib.url import canonicalize_url

from ccbot_py.archive.reader import record_at, stored_exchange
from ccbot_py.exchange import Exchange
from ccbot_py.fetch.downloader import typed_response
from ccbot_py.outcomes import Outcome
from ccbot_py.scope import Scope
from ccbot_py.settings.model import Settings
from ccbot_py.spiders.redirects import handles_redirect, redirected, refresh_target
from ccbot_py.spiders.rules import request_refusal
from ccbot_py.spiders.summary import SpiderSummary
from ccbot_py.urls.normalize import normalize

FLUSH_POLL_SECONDS = 0.05


class CrawlRules(NamedTuple):
    root: Path
    settings: Settings
    scope: Scope


class Requests:
    def __init__(
        self,
        spider: scrapy.Spider,
        summary: SpiderSummary,
        start_work: Callable[[Awaitable[None]], None],
    ) -> None:
        self.pending: dict[str, list[scrapy.Request]] = {}  # by URL, until it has an outcome
        self.new: deque[tuple[str, int]] = deque()  # URL and depth, for the frontier
        self.early: list[scrapy.Request] = []  # those that came before the crawl began
        self.chooses_pages = (
            bool(spider.start_urls) or type(spider).start is not scrapy.Spider.start
        )
        self._spider, self._summary, self._start_work = spider, summary, start_work
        self._offsite = OffsiteMiddleware(spider.crawler.stats)
        self._outside: CrawlRules | None = None
        self._outcomes: dict[str, Outcome] = {}
        self._seen: set[str] = set()

    def begin(self, outside: CrawlRules, earlier: list[Outcome]) -> None:
        """`earlier` are the outcomes of an interrupted run, which are given again."""
        self._outside = outside
        self._outcomes = {row.url: row for row in earlier}
        for request in self.early:
            self.add(request)
        self.early = []
        if not self.chooses_pages:
            self._start_work(self._parse_again(earlier))

    def add(self, request: scrapy.Request) -> bool:
        """False for a repeat, as Scrapy's own scheduler would say."""
        if not self._outside:
            self.early.append(request)
            return True
        url = normalize(request.url)
        if refusal := request_refusal(request) or (None if url else "not-http"):
            self._refuse(request, refusal)
            return True
        assert url
        if not request.dont_filter:
            # To Scrapy, the order of a query's parameters makes no difference.
            fingerprint = canonicalize_url(url) if "?" in url else url
            is_repeat = fingerprint in self._seen
            self._seen.update((url, fingerprint))
            if is_repeat:
                return False
        if refusal := self._refusal(request, url, self._outside):
            self._refuse(request, refusal)
        elif url in self._outcomes:
            self._start_work(self._answer(request, self._outcomes[url], None))
        else:
            self.pending.setdefault(url, []).append(request)
            self.new.append((url, request.meta.get("depth", 0)))
        return True

    def is_repeat(self, request: scrapy.Request) -> bool:
        """True only if `add` would say False. It is quick, as it knows URLs only in normal form."""
        is_seen = request.url.partition("#")[0] in self._seen
        return is_seen and not request.dont_filter and not request_refusal(request)

    def take(self, row: Outcome, exchange: Exchange | None) -> None:
        self._outcomes[row.url] = structs.replace(row, links=None, hosts=None, unfollowed=None)
        if row.status == "success" and not self.chooses_pages:
            self._start_work(self._parse(row, exchange))
        for request in self.pending.pop(row.url, ()):
            self._start_work(self._answer(request, row, exchange))

    def _refusal(self, request: scrapy.Request, url: str, outside: CrawlRules) -> str | None:
        may_leave = request.dont_filter or request.meta.get("allow_offsite")
        if not may_leave and not self._offsite.should_follow(request, self._spider):
            return "allowed_domains"
        if request.meta.get("depth", 0) > outside.settings.max_depth:
            return "max-depth"
        if request.meta.get("redirect_times", 0) > outside.settings.max_redirects:
            return "redirect-limit"
        return outside.scope.refusal(url)

    def _refuse(self, request: scrapy.Request, reason: str) -> None:
        self._summary.note_refusal(reason, request.url)
        if request.errback:
            self._start_work(self._fail(request, reason))

    async def _answer(
        self, request: scrapy.Request, row: Outcome, exchange: Exchange | None
    ) -> None:
        if row.target and not handles_redirect(self._spider, request, row.http_status):
            self.add(redirected(request, row.target, row.http_status))
        elif row.http_status is None:
            await self._fail(request, row.reason)
        elif row.status != "success" or self.chooses_pages or not self._is_plain(request):
            response = await self._response(request, row, exchange)
            if target := refresh_target(response):
                self.add(redirected(request, target, "meta refresh"))
            else:
                await self._respond(response, request)

    def _is_plain(self, request: scrapy.Request) -> bool:
        """Whether it asks only for what every page gets: a call of `parse`."""
        return request.callback in (None, self._spider.parse) and not request.cb_kwargs

    async def _parse_again(self, rows: list[Outcome]) -> None:
        for row in rows:
            if row.status == "success":
                await self._parse(row, None)

    async def _parse(self, row: Outcome, exchange: Exchange | None) -> None:
        request = scrapy.Request(row.url, meta={"depth": row.depth})
        await self._respond(await self._response(request, row, exchange), request)

    async def _response(
        self, request: scrapy.Request, row: Outcome, exchange: Exchange | None
    ) -> Response:
        exchange = exchange or await self._from_archive(row)
        request.meta["download_latency"] = exchange.elapsed
        response = typed_response(exchange, request)
        if isinstance(response, HtmlResponse):
            response._encoding = response.encoding  # or it is looked up again for every link
        return response

    async def _respond(self, response: Response, request: scrapy.Request) -> None:
        self._spider.crawler.signals.send_catch_log(
            scrapy.signals.response_received,
            response=response,
            request=request,
            spider=self._spider,
        )
        await self._scrape(response, request)
        if isinstance(response, TextResponse):
            # It and its selector hold each other, so the parsed page would wait for the garbage
            # collector, which cannot see how large that is.
            response._cached_selector = None

    async def _from_archive(self, row: Outcome) -> Exchange:
        """A run requests no URL twice. A second request for one is answered from its WARC."""
        assert self._outside and row.filename and row.offset is not None and row.length
        path = self._outside.root / row.filename
        while path.stat().st_size < row.offset + row.length:
            await asyncio.sleep(FLUSH_POLL_SECONDS)  # the task writes it out within a second
        return stored_exchange(record_at(path, row.offset, row.length))

    async def _fail(self, request: scrapy.Request, reason: str) -> None:
        await self._scrape(Failure(IgnoreRequest(reason)), request)  # type: ignore[no-untyped-call]

    async def _scrape(self, result: Response | Failure, request: scrapy.Request) -> None:
        engine: Any = self._spider.crawler.engine
        if engine.spider and not engine.scraper.slot.closing:
            await engine.scraper.enqueue_scrape(result, request).asFuture(
                asyncio.get_running_loop()
            )
