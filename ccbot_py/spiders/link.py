"""The crawl's end of its talk with a spider. It is the `Feed` of each round."""

import sys
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from ccbot_py.errors import CcbotError, RunError
from ccbot_py.exchange import Exchange
from ccbot_py.fetch.feed import POLL_SECONDS
from ccbot_py.frontier.robots import is_robots_txt
from ccbot_py.outcomes import Outcome, SideRequest
from ccbot_py.spiders import messages as m
from ccbot_py.spiders.hosts import start_host
from ccbot_py.spiders.summary import SpiderSummary
from ccbot_py.transport.request import unusual_headers
from ccbot_py.urls import parts

MAX_BACKLOG = 64  # pages that wait for the spider; beyond that, nothing more is sent
ERROR_SECONDS = 10  # for the spider to close, when the command has failed anyway

Refusal = Callable[[m.Ask], str | None]


class SpiderLink:
    """Holds the spider's open requests, and the answer for each URL that has an outcome in this
    run. So every request is answered once, and no server is asked for a URL twice.

    The host's thread only puts messages down. All else is done by the crawl, one thread at a time.
    """

    def __init__(self, order: m.Order, timeout: float) -> None:
        self.start_urls: list[str] = []
        self.unvisited: set[str] = set()  # asked for, when nothing more could be fetched
        self.given: set[str] = set()  # as a `Page`
        self.budget_is_spent: Callable[[], object] = lambda: False
        self._name, self._timeout = str(getattr(order.spider, "__name__", order.spider)), timeout
        self._lock = threading.Lock()
        self._asked: list[m.Ask] = []  # and not looked at yet
        self._open: dict[str, m.Ask] = {}
        self._new: list[tuple[str, int]] = []
        self._answers: dict[str, m.Answer] = {}
        self._first_headers: dict[str, m.Headers] = {}  # by origin
        self._unusual_headers: set[str] = set()
        self._opened: m.Opened | None = None
        self._ended: m.Ended | None = None
        self._settled = m.Settled(0, is_idle=False)
        self._sent = self._from_archive = 0
        self._is_finishing = self._is_closing = False
        self._quiet_since = time.monotonic()
        self._host = start_host(order, self._hear, self._died)

    def open(self) -> m.Opened:
        while not self._opened:
            self._check()
            time.sleep(POLL_SECONDS)
        self._name, self.chooses_pages = self._opened.name, self._opened.chooses_pages
        self.start_urls = [ask.url for ask in list(self._asked) if ask.is_start]
        return self._opened

    def begin(self, root: Path, refusal: Refusal, earlier: Iterable[Outcome]) -> None:
        """`earlier` are the outcomes of an interrupted run, which are given again."""
        self._root, self._refusal = root, refusal
        self._quiet_since = time.monotonic()
        for row in earlier:
            self.see(row, None)

    def give(self, page: m.Page) -> None:
        if page.url not in self.given:
            self.given.add(page.url)
            self._send(page)

    def give_earlier(self, page: m.Page) -> None:
        """One that this run has not fetched."""
        self._from_archive += 1
        self._answers.setdefault(page.url, m.Answer(page.url, page.response))
        self.give(page)

    def finish(self, should_stop: Callable[[], bool]) -> None:
        """Nothing more can be fetched. Returns when the spider has done all that it still can."""
        self._is_finishing = True
        self._send(m.Finish())
        self._asked += self._open.values()
        self._open = {}
        while not self.has_closed and not should_stop():
            self._take_in()
            self._check()
            time.sleep(POLL_SECONDS)

    def close(self, reason: str) -> SpiderSummary:
        """Let the pipelines and feeds finish their files. The reason "error" empties no file."""
        if reason == "error":
            self._timeout = min(self._timeout, ERROR_SECONDS)
        try:
            if not self._ended:
                self._quiet_since = time.monotonic()
                self._host.send(m.Close(reason))
            while not self._ended:
                self._check()
                time.sleep(POLL_SECONDS)
        finally:
            has_failed = not self._ended or self._ended.error
            self._host.end(min(self._timeout, 1) if has_failed else self._timeout)
        self._check()
        self._ended.summary.from_archive = self._from_archive
        self._ended.summary.archived_headers = sorted(self._unusual_headers)
        return self._ended.summary

    # As a feed

    @property
    def has_closed(self) -> bool:
        return self._ended.error is None if self._ended else self._is_closing

    @property
    def is_busy(self) -> bool:
        settled = self._settled  # read first, since the requests that it covers came before it
        self._take_in()
        if self.has_closed:
            return False
        may_ask = not (self._open or settled.is_idle or self.budget_is_spent())
        is_busy = settled.messages < self._sent or may_ask or self.is_behind
        if not is_busy:
            self._quiet_since = time.monotonic()
        self._check()
        return is_busy

    @property
    def is_behind(self) -> bool:
        settled = self._settled
        # While a callback waits for an answer, Scrapy may begin no page at all.
        backlog = 0 if self._open else settled.backlog
        return settled.is_paused or self._sent - settled.messages + backlog > MAX_BACKLOG

    def see(self, row: Outcome | SideRequest, exchange: Exchange | None) -> None:
        if not isinstance(row, Outcome):
            return
        stored = None
        if row.http_status and row.filename and row.offset is not None and row.length:
            path = self._root / row.filename
            stored = m.Stored(path, row.offset, row.length, row.ip, row.http_version)
        self._answers[row.url] = m.Answer(row.url, stored, row.reason)
        response = exchange or stored
        if response and row.status == "success" and not self.chooses_pages:
            self.give(m.Page(row.url, row.depth, response))
        if self._open.pop(row.url, None):
            self._send(m.Answer(row.url, response, row.reason))

    def new_requests(self) -> list[tuple[str, int]]:
        new, self._new = self._new, []
        return new

    def open_requests(self) -> list[tuple[str, int]]:
        """URL and depth of each of its requests that has no outcome yet."""
        self._new = []
        return [(url, ask.depth) for url, ask in self._open.items()]

    def added_headers(self, url: str) -> m.Headers:
        if ask := self._open.get(url):
            return ask.headers
        if not is_robots_txt(url):
            return ()
        # A robots.txt that is refused allows everything. So it needs the site's password, and
        # must not be asked for as JSON.
        headers = self._first_headers.get(parts.origin(url), ())
        return tuple(each for each in headers if not each[0].lower().startswith("accept"))

    def _take_in(self) -> None:
        with self._lock:
            asks, self._asked = self._asked, []
        for ask in asks:
            if reason := self._refusal(ask):
                self._send(m.Answer(ask.url, None, reason, is_refusal=True))
            elif answer := self._answers.get(ask.url):
                self._send(answer)
            elif self._is_finishing:
                self.unvisited.add(ask.url)
                self._send(m.Answer(ask.url, None, m.UNVISITED))
            else:
                self._open[ask.url] = ask
                self._first_headers.setdefault(parts.origin(ask.url), ask.headers)
                self._unusual_headers.update(unusual_headers(ask.headers))
                self._new.append((ask.url, ask.depth))

    def _send(self, message: m.ToSpider) -> None:
        self._sent += 1
        self._host.send(message)

    def _check(self) -> None:
        """Raises the spider's error. Call it only while the crawl waits for the spider."""
        if not self._ended and time.monotonic() - self._quiet_since > self._timeout:
            self._fail(
                f"{self._name} is stuck: it gave no request or item for {self._timeout:g} s;"
                " if it needs longer, add --set spider_timeout=SECONDS"
            )
        if self._ended and self._ended.error:
            error: CcbotError = self._ended.error
            raise error

    def _fail(self, message: str) -> None:
        self._ended = self._ended or m.Ended(SpiderSummary(), RunError(message))

    # In the host's thread

    def _hear(self, messages: list[m.ToCrawl]) -> None:
        self._quiet_since = time.monotonic()
        for message in messages:
            if isinstance(message, m.Ask):
                with self._lock:
                    self._asked.append(message)
            elif isinstance(message, m.Settled):
                self._settled = message
            elif isinstance(message, m.ImportPath):
                sys.path += [folder for folder in message.folders if folder not in sys.path]
            elif isinstance(message, m.Opened):
                self._opened = message
            elif isinstance(message, m.Closing):
                self._is_closing = True
            else:
                self._ended = self._ended or message

    def _died(self, how: str) -> None:
        self._fail(f"{self._name} stopped: its process ended {how}; the same command resumes")
