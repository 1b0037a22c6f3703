"""Run a spider on Scrapy's own engine, and talk with the crawl on its behalf.

A slow callback can hold the crawl up, but can never hurry a host: all that leaves here is a wish.
"""

import asyncio
import gc
import logging
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import ExitStack, suppress
from typing import Any

import scrapy
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from ccbot_py.errors import CcbotError, RunError, UsageError, explain_error
from ccbot_py.spiders import messages as m
from ccbot_py.spiders.components import LOOK_AHEAD, LastWord, for_crawls_requests, put_in_ours
from ccbot_py.spiders.downloads import Downloads
from ccbot_py.spiders.feeds import (
    GUARDED_CELLS,
    add_feeds,
    appended_files,
    check_writable,
    keep_old_files,
)
from ccbot_py.spiders.load import load_spider
from ccbot_py.spiders.logs import ErrorCounter, counting, showing_log
from ccbot_py.spiders.reactor import run_with_reactor, size_thread_pool
from ccbot_py.spiders.repeats import OffsiteExample
from ccbot_py.spiders.rules import chosen, gather, judge
from ccbot_py.spiders.summary import SpiderSummary

START_SECONDS = 0.5  # that the crawl waits for the rest of `start()`, which may wait for the crawl
MAX_SCHEDULED = 10_000  # while so many requests wait in Scrapy's scheduler, `start()` is paused
POLL_SECONDS = 0.002
# The pauses after a batch: turns of the loop first. A slower callback may be waiting for the crawl.
SETTLE_PAUSES = [0.0] * 30 + [POLL_SECONDS] * 25
BATCH = 16  # responses that are given to Scrapy at once
COLLECT_BYTES = 2_000_000
ITEM_POLL_SECONDS = 0.25
# By then it has been set up as a spider that gets every page of the crawl.
LATE_START = "its start requests come too late; set start_urls in __init__, or write start()"

Receive = Callable[[], list[m.ToSpider]]  # it blocks, and an empty list is the last
Send = Callable[[list[m.ToCrawl]], None]


def run_spider(receive: Receive, send: Send) -> None:
    """From the `Order` to `Ended`, in this thread."""
    [order] = receive()
    assert isinstance(order, m.Order)
    runner, error = Runner(order, receive, send), None
    try:
        run_with_reactor(runner.run)
    except CcbotError as ours:
        error = ours
    except BaseException as theirs:
        if runner.has_opened:
            error = RunError(f"{runner.name} stopped: {explain_error(theirs)}")
        else:
            error = UsageError(f"{runner.name} did not start: {explain_error(theirs)}")
    runner.undo.close()
    send([m.Ended(runner.summary, error)])


class Runner:
    """Holds one Scrapy crawler. Apart from `_listen`, all of it runs on the reactor's loop."""

    def __init__(self, order: m.Order, receive: Receive, send: Send) -> None:
        self.name = str(order.spider)
        self.summary = SpiderSummary()
        self.has_opened = False
        self.undo = ExitStack()  # what it has changed in the process
        self._order, self._receive, self._send = order, receive, send
        self._outbox: list[m.ToCrawl] = []
        self._inbox: deque[m.ToSpider] = deque()
        self._taken = 0  # from the inbox
        self._news = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._has_asked = self._start_has_ended = self._is_finishing = False
        self._closing_for: str | None = None  # the reason, if it is we who close the spider

    async def run(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._loop.set_exception_handler(_log_as_scrapys)
        self._errors = ErrorCounter(self.summary)
        self.undo.enter_context(counting(self._errors))
        spider, settings = load_spider(self._order.spider, self._order.settings)
        add_feeds(settings, self._order.output, self._order.overwrite_output)
        self.name = spider.__name__
        self._crawler = crawler = Crawler(spider, settings)
        self._downloads = Downloads(crawler, self.summary, self._ask)
        crawler.addons = LastWord(crawler, self._apply_rules)
        crawler.signals.connect(self._engine_started, signals.engine_started)
        name = {} if getattr(spider, "name", None) else {"name": self.name}
        try:
            await crawler.crawl_async(**name | self._order.arguments)
        finally:
            for task in self._tasks:
                task.cancel()
        self._sum_up()

    def _apply_rules(self) -> None:
        spider, settings = self._crawler.spider, self._crawler.settings
        assert spider
        has_start = type(spider).start is not scrapy.Spider.start
        if hasattr(spider, "start_requests") and not has_start:
            raise UsageError(
                f"{self.name}: Scrapy no longer calls start_requests(); write async def start()"
            )
        gather(spider, settings)
        values = chosen(settings)
        verdict = judge(values)
        chooses_pages = has_start or bool(spider.start_urls)
        domains = list(filter(None, getattr(spider, "allowed_domains", None) or ()))
        if not chooses_pages:
            verdict.ours["scrapy"], domains = for_crawls_requests(values), []
        elif domains:
            verdict.ours["scope"] = "domain"  # which Scrapy narrows to those hosts
        check_writable(feeds := settings.getdict("FEEDS"))
        if settings["JOBDIR"]:
            vars(spider).setdefault("state", {})  # a resumed run's pages fill it again
        self._downloads.expects_cookies = settings.getbool("COOKIES_ENABLED")
        self._downloads.gives_every_page = not chooses_pages
        put_in_ours(settings, values, self._downloads, self)
        size_thread_pool(settings.getint("REACTOR_THREADPOOL_MAXSIZE"))
        self.undo.enter_context(showing_log(settings))
        self.summary.replaced = verdict.replaced
        self._opened = m.Opened(
            self.name, chooses_pages, domains, verdict.ours, appended_files(feeds)
        )

    def _engine_started(self) -> None:
        crawler = self._crawler
        crawler.signals.connect(self._idle, signals.spider_idle)
        self._offsite = OffsiteExample(crawler, self._note_offsite)
        threading.Thread(target=self._listen, name="ccbot-listener", daemon=True).start()
        self._start_task(self._work())
        self._start_task(self._watch_items())

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """As the last spider middleware. Scrapy alone would read an endless `start()` at once."""
        scheduler: Any = self._crawler.engine.scheduler
        try:
            async for each in start:
                if self._is_finishing:
                    return
                if isinstance(each, scrapy.Request) and not self._opened.chooses_pages:
                    self.summary.first_error = LATE_START
                    return
                yield each
                await asyncio.sleep(0)
                while len(scheduler) >= MAX_SCHEDULED and not self._is_finishing:
                    await asyncio.sleep(0.05)
        finally:
            self._start_has_ended = True
            self._news.set()

    # Opening

    def _ask(self, ask: m.Ask) -> None:
        if not self._has_asked:
            self._has_asked = True
            self._loop.call_later(START_SECONDS, self._open)
            self._news.set()
        self._say(ask)

    def _open(self) -> None:
        if self.has_opened or self._closing_for:
            return
        if self.summary.first_error:
            self._close("error")
        else:
            self.has_opened = True
            if self._opened.settings.get("scrapy"):
                self._send([m.ImportPath(sys.path)])
            self._say(self._opened)

    # Talking

    def _say(self, message: m.ToCrawl) -> None:
        if not self._outbox:
            self._loop.call_soon(self._flush)
        self._outbox.append(message)

    def _flush(self) -> None:
        messages, self._outbox = self._outbox, []
        try:
            self._send(messages)
        except Exception as error:  # such as a setting that cannot be pickled
            self._errors.fatal = f"{self.name} could not reach the crawl: {explain_error(error)}"
            self._close("error")

    def _listen(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            while messages := self._receive():
                self._loop.call_soon_threadsafe(self._hear, messages)

    def _hear(self, messages: list[m.ToSpider]) -> None:
        for message in messages:
            if isinstance(message, m.Close):
                self._close(message.reason)
            else:
                self._inbox.append(message)
        self._news.set()

    async def _work(self) -> None:
        """Give Scrapy a batch, and say when the spider has made what requests it had to make."""
        engine, backlog = self._crawler.engine, 0
        while await self._news.wait() and engine.spider:
            self._news.clear()
            for _ in range(min(BATCH, len(self._inbox))):
                self._take(self._inbox.popleft())
            for pause in SETTLE_PAUSES:
                await asyncio.sleep(pause)
                if self._only_waits():
                    break
            if self._start_has_ended and (self._has_asked or not self._opened.chooses_pages):
                self._open()
            if not engine.spider:
                return
            self._free_pages()
            self._help_to_close()
            is_idle, before = False, backlog
            if not self._opened.chooses_pages:
                is_idle = engine.spider_is_idle()
                backlog = len(engine.scheduler)  # type: ignore[arg-type]
            self._say(m.Settled(self._taken, is_idle, backlog, engine.paused))
            if self._inbox or backlog != before:
                self._news.set()

    def _take(self, message: m.ToSpider) -> None:
        self._taken += 1
        if isinstance(message, m.Answer):
            self._downloads.answer(message)
        elif isinstance(message, m.Page):
            self._downloads.give_page(message)
        elif isinstance(message, m.Finish):
            self._start_task(self._finish())

    def _free_pages(self) -> None:
        """A response and its selector hold each other, and the collector cannot see how large
        the parsed page is."""
        if self._downloads.bytes_given >= COLLECT_BYTES:
            self._downloads.bytes_given = 0
            gc.collect(1)

    async def _watch_items(self) -> None:
        """An item is a sign of life, and one that cannot be stored is the end."""
        stats, engine, state = self._crawler.stats, self._crawler.engine, None
        while not self._errors.fatal:
            await asyncio.sleep(ITEM_POLL_SECONDS)
            names = "item_scraped_count", "item_dropped_count", "response_received_count"
            state, before = [engine.paused, *map(stats.get_value, names)], state
            if state != before:
                self._news.set()
            self._help_to_close()
        self._close("error")

    def _only_waits(self) -> bool:
        """Whether all that is under way is requests that the crawl has been asked for."""
        engine = self._crawler.engine
        if engine.scheduler is None:
            return True  # it has closed
        assert engine.scraper.slot
        return (
            engine.scraper.slot.is_idle()
            and len(engine.downloader.active) == self._downloads.requests_waiting
            and (engine.needs_backout() or not engine.scheduler.has_pending_requests())
        )

    # Closing

    def _idle(self) -> None:
        # Scrapy repeats this signal. From a spider that keeps itself open, it is no sign of life.
        if not self._opened.chooses_pages:
            self._news.set()
            raise DontCloseSpider  # the crawl says when it is over
        if not self.has_opened:
            keep_old_files(self._crawler)  # if it closes now, the command fails

    def _help_to_close(self) -> None:
        """Before it closes, Scrapy waits for all the requests that we let it make ahead."""
        engine = self._crawler.engine
        if engine.downloader.total_concurrency != LOOK_AHEAD or self._closing_for:
            return
        assert engine.scraper.slot
        is_full = engine.downloader.needs_backout() or engine.scraper.slot.needs_backout()
        if engine.running and engine.needs_backout() and not is_full:  # it has no other sign
            self._say(m.Closing())
            self._downloads.give_up()

    async def _finish(self) -> None:
        """Scrapy would not close by itself if `start()` waits, or if the spider stays open."""
        self._is_finishing = True
        engine = self._crawler.engine
        while engine.spider and (engine.downloader.active or not self._only_waits()):
            await asyncio.sleep(POLL_SECONDS)
        self._close("finished")

    def _close(self, reason: str) -> None:
        if self._crawler.engine.spider and not self._closing_for:
            self._closing_for = reason
            if reason == "error":
                keep_old_files(self._crawler)
            # Not among `_tasks`, since it must run to its end.
            closing = self._crawler.engine.close_spider_async(reason=reason)
            self._closing = self._loop.create_task(closing)
            self._downloads.give_up()

    def _sum_up(self) -> None:
        summary, stats = self.summary, self._crawler.stats
        summary.items = stats.get_value("item_scraped_count", 0)
        summary.dropped = stats.get_value("item_dropped_count", 0)
        summary.guarded_cells = stats.get_value(GUARDED_CELLS, 0)
        if "allowed_domains" in summary.examples:
            summary.refused["allowed_domains"] = stats.get_value("offsite/filtered")
        delay = self._crawler.settings.getfloat("DOWNLOAD_DELAY")
        if any(slot.delay != delay for slot in self._crawler.engine.downloader.slots.values()):
            summary.note_replaced("slot.delay")
        if (reason := stats.get_value("finish_reason")) not in ("finished", self._closing_for):
            summary.closed = reason
        if self._errors.fatal:
            raise RunError(self._errors.fatal)
        if self.has_opened:
            return
        if problem := summary.first_error or summary.closed:
            raise UsageError(f"{self.name} did not start: {problem}")
        refused = "".join(f"; refused {url} ({why})" for why, url in summary.examples.items())
        raise UsageError(f"{self.name} has no start request for an http(s) URL{refused}")

    def _note_offsite(self, url: str) -> None:
        if "allowed_domains" not in self.summary.refused:
            self.summary.note_refusal("allowed_domains", url)

    def _start_task(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(self._loop.create_task(work))


def _log_as_scrapys(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Scrapy closes a feed in a task whose result it never reads."""
    if isinstance(error := context.get("exception"), Exception):
        where = context.get("future") or context["message"]
        logging.getLogger("scrapy").error("Unhandled error in %s", where, exc_info=error)
