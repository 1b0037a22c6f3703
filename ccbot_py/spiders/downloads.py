"""Scrapy's download handler: it asks the crawl for a URL, and makes a response of the answer."""

import asyncio
import sys
import time
from collections.abc import Callable
from functools import lru_cache, partial
from ipaddress import ip_address
from typing import Any

import scrapy
from msgspec import structs
from scrapy import exceptions, signals
from scrapy.core.downloader import Downloader, Slot
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from ccbot_py.errors import RunError, masked
from ccbot_py.exchange import Exchange
from ccbot_py.fetch.downloader import RESULT, typed_response
from ccbot_py.spiders.messages import UNVISITED, Answer, Ask, Headers, Page, Stored
from ccbot_py.spiders.summary import SpiderSummary
from ccbot_py.transport.network.devserver import basic_auth
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import as_requested

FLUSH_SECONDS = 30  # the fetch task writes a capture out within a second, unless it has failed
PAGE = "ccbot_page"  # a key of Request.meta

REFUSED_META = {
    "proxy": "proxy",
    "cookiejar": "cookiejar",
    "retry_times": "retry",
    "bindaddress": "bindaddress",
    "playwright": "playwright",
}
REPLACED_META = ("dont_obey_robotstxt", "download_timeout", "max_retry_times")
# With one of these, the archive would not get the URL's whole page.
REFUSED_HEADERS = ("host", "range", "if-", "content-length", "transfer-encoding", "upgrade")
OUR_HEADERS = ("user-agent", "accept-encoding", "connection")
SAME_PAGE_HEADERS = (*OUR_HEADERS, "referer")  # a repeat may differ in these


# The funnel counts these, so each is also an IgnoreRequest, which Scrapy does not log as an error.
class CannotResolveHostError(exceptions.CannotResolveHostError, IgnoreRequest):
    pass


class DownloadConnectionRefusedError(exceptions.DownloadConnectionRefusedError, IgnoreRequest):
    pass


class DownloadTimeoutError(exceptions.DownloadTimeoutError, IgnoreRequest):
    pass


class DownloadFailedError(exceptions.DownloadFailedError, IgnoreRequest):
    pass


ERRORS: dict[str, type[Exception]] = {
    "dns": CannotResolveHostError,
    "connect": DownloadConnectionRefusedError,
    "timeout": DownloadTimeoutError,
    **dict.fromkeys(("disconnect", "protocol", "tls", "tls-certificate"), DownloadFailedError),
}


class UnpacedDownloader(Downloader):
    """Scrapy's middlewares and signals, without its queues: the crawl keeps the pace."""

    def fetch(self, request: scrapy.Request) -> Deferred[Any]:  # type: ignore[override]
        self.active.add(request)
        download = deferred_from_coro(self.middleware.download_async(self._from_crawl, request))
        return download.addBoth(self._hand_over, request)

    def _hand_over(self, result: object, request: scrapy.Request) -> object:
        """The scraper gets it on this very turn. In a gap, Scrapy could find the spider idle."""
        self.active.remove(request)
        return result

    async def _from_crawl(self, request: scrapy.Request) -> Response:
        # Scrapy's scheduler reads the slots, to share its requests fairly among hosts.
        key = request.meta[self.DOWNLOAD_SLOT] = self.get_slot_key(request)
        delay = self.crawler.settings.getfloat("DOWNLOAD_DELAY")
        slot = self.slots[key] = self.slots.get(key) or Slot(1, delay)
        slot.active.add(request)
        send = partial(self.signals.send_catch_log, request=request, spider=self.crawler.spider)
        send(signals.request_reached_downloader)
        try:
            response = await self.handlers.download_request_async(request)
            send(signals.response_downloaded, response=response)
            return response
        finally:
            slot.active.remove(request)
            send(signals.request_left_downloader)


class Downloads:
    """Holds the requests that wait for the crawl, by URL. Each URL there has been asked for."""

    lazy = True

    def __init__(
        self, crawler: Crawler, summary: SpiderSummary, ask: Callable[[Ask], None]
    ) -> None:
        self.requests_waiting = self.bytes_given = 0
        self._waiting: dict[str, list[asyncio.Future[Answer]]] = {}
        self.gives_every_page = self.expects_cookies = False
        self._crawler, self._summary, self._ask = crawler, summary, ask
        self._passwords: dict[str, Headers] = {}  # by origin
        self._asked_with: dict[str, int] = {}  # by URL, a hash of its first request's headers
        self._served: set[str] = set()  # URLs whose answer the spider has had
        self._has_answered = self._has_given_up = False

    def answer(self, answer: Answer) -> None:
        self._has_answered = True
        for future in self._waiting.pop(answer.url, ()):
            self.requests_waiting -= 1
            if not future.done():
                future.set_result(answer)

    def give_page(self, page: Page) -> None:
        meta = {PAGE: page, "depth": page.depth, "dont_redirect": True}
        self._crawler.engine.crawl(scrapy.Request(page.url, meta=meta, dont_filter=True))

    def give_up(self) -> None:
        """Scrapy does not close while a request is under way."""
        self._has_given_up = True
        for url in list(self._waiting):
            self.answer(Answer(url, None, UNVISITED))

    async def download_request(self, request: scrapy.Request) -> Response:
        if page := request.meta.pop(PAGE, None):
            flags = ["cached"] if page.is_earlier else []
            self._served.add(page.url)
            return self._response(request, await _read(page.response), flags)
        answer = await self._answer_to(request)
        if answer.is_refusal:
            self._summary.note_refusal(answer.reason, request.url)
        elif answer.reason != UNVISITED:
            if request.dont_filter and answer.url in self._served:  # Scrapy would ask again
                self._summary.note_repeat(answer.url)
            self._served.add(answer.url)
        if answer.reason == UNVISITED:
            request.errback = None  # the page is not lost; the run has only ended before it
        if answer.response is None:
            raise ERRORS.get(answer.reason, IgnoreRequest)(answer.reason)
        response = self._response(request, await _read(answer.response), [])
        if self.expects_cookies and b"Set-Cookie" in response.headers:
            self._summary.cookie_from = self._summary.cookie_from or masked(response.url)
        if self.gives_every_page and response.status == 200 and self._is_for_parse(request):
            response.request = request.replace(callback=_nothing)  # `parse` has the page already
        return response

    async def close(self) -> None:
        pass

    async def _answer_to(self, request: scrapy.Request) -> Answer:
        url, meta = as_requested(request.url), request.meta
        headers = {str(name): value for name, value in request.headers.to_unicode_dict().items()}
        refusal = self._refusal(request, headers)
        if refusal or not url:
            return Answer(request.url, None, refusal or "not-http", is_refusal=True)
        if self._has_given_up:
            return Answer(url, None, UNVISITED)
        if self._was_asked_otherwise(url, headers):
            return Answer(url, None, "repeat with other headers", is_refusal=True)
        for key in meta.keys() & REPLACED_META:
            self._summary.note_replaced(f"meta {key}")
        self._summary.sets_priority |= self._has_own_priority(request)
        if url not in self._waiting:
            if password := basic_auth(request.url):  # as in a target, it is for the whole origin
                self._passwords[parts.origin(url)] = tuple(password)
            headers = dict(self._passwords.get(parts.origin(url), ())) | headers
            added = tuple(pair for pair in headers.items() if pair[0].lower() not in OUR_HEADERS)
            is_start = meta.get("is_start_request") or not self._has_answered
            is_start &= not (meta.get("depth") or "redirect_times" in meta or self.gives_every_page)
            self._ask(
                Ask(url, meta.get("depth", 0), meta.get("redirect_times", 0), added, is_start)
            )
        future = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(url, []).append(future)
        self.requests_waiting += 1
        answer: Answer = await future
        return answer

    def _refusal(self, request: scrapy.Request, headers: dict[str, str]) -> str | None:
        """What the request has that CCBot cannot send."""
        if request.method != "GET":
            return str(request.method)
        if request.body:
            return "body"
        if request.cookies:
            return "cookies"
        agent = self._crawler.settings["USER_AGENT"]
        for name, value in headers.items():
            # Under another name, another part of robots.txt would apply.
            is_disguise = name.lower() == "user-agent" and value != agent
            if is_disguise or name.lower().startswith(REFUSED_HEADERS):
                return f"header {name}"
        return next((why for key, why in REFUSED_META.items() if request.meta.get(key)), None)

    def _has_own_priority(self, request: scrapy.Request) -> bool:
        """Scrapy's middlewares adjust it too, for a redirect and by depth."""
        if not request.priority or "redirect_times" in request.meta:
            return False
        by_depth = -request.meta.get("depth", 0) * self._crawler.settings.getint("DEPTH_PRIORITY")
        return bool(request.priority != by_depth)

    def _was_asked_otherwise(self, url: str, headers: dict[str, str]) -> bool:
        """A run has one response for a URL, and other headers may ask for another page."""
        telling = [pair for pair in headers.items() if pair[0].lower() not in SAME_PAGE_HEADERS]
        fingerprint = hash(frozenset(telling))
        return self._asked_with.setdefault(url, fingerprint) != fingerprint

    def _is_for_parse(self, request: scrapy.Request) -> bool:
        assert self._crawler.spider
        return request.callback in (None, self._crawler.spider.parse) and not request.cb_kwargs

    def _response(self, request: scrapy.Request, exchange: Exchange, flags: list[str]) -> Response:
        meta, settings = request.meta, self._crawler.settings
        self.bytes_given += len(exchange.body)
        meta["download_latency"] = exchange.elapsed
        if settings["DOWNLOADER_MIDDLEWARES"]:
            meta[RESULT] = exchange
        truncated = exchange.truncated
        if len(exchange.body) > (meta.get("download_maxsize") or sys.maxsize):
            truncated = "length"
        if truncated == "disconnect" and not meta.get(
            "download_fail_on_dataloss", settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        ):
            flags.append("dataloss")
        elif truncated:
            raise _cut_short(truncated)
        url = exchange.url if basic_auth(request.url) else request.url.partition("#")[0]
        # Scrapy gives a body that it has decoded without the header that names the coding.
        headers = [each for each in exchange.headers if each[0].lower() != "content-encoding"]
        version = exchange.http_version
        return typed_response(
            structs.replace(exchange, url=url, headers=headers),
            request,
            flags=flags,
            ip_address=_address(exchange.ip) if exchange.ip else None,
            protocol=version if version == "h2" else version.upper(),
        )


_address = lru_cache(ip_address)


def _cut_short(truncated: str) -> Exception:
    if truncated == "length":
        return exceptions.DownloadCancelledError(
            "the body is over the limit; DOWNLOAD_MAXSIZE or --set content_limit raises it"
        )
    if truncated == "time":
        return exceptions.DownloadTimeoutError("the body did not arrive in time")
    return exceptions.ResponseDataLossError("the body did not arrive whole")


async def _read(response: Exchange | Stored) -> Exchange:
    if isinstance(response, Exchange):
        return response
    from ccbot_py.archive.reader import record_at, stored_exchange  # few runs need it

    path, deadline = response.path, time.monotonic() + FLUSH_SECONDS
    while path.stat().st_size < response.offset + response.length:
        if time.monotonic() > deadline:
            raise RunError(f"{path} ends before the capture at byte {response.offset}")
        await asyncio.sleep(0.05)
    exchange = stored_exchange(record_at(path, response.offset, response.length))
    exchange.ip, exchange.http_version = response.ip, response.http_version or "http/1.1"
    return exchange


def _nothing(response: Response) -> None:
    pass
