"""The fetcher's loop: ask the scheduler, send, record, and checkpoint now and then.

On the virtual clock one request is made at a time and batches are taken up at fixed points, so
that the same web gives the same crawl on any machine and with any number of workers.
"""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ccbot_py.archive.capture import Processed
from ccbot_py.exchange import Exchange
from ccbot_py.fetch.checkpoints import Checkpoints
from ccbot_py.fetch.clock import Clock, VirtualClock
from ccbot_py.fetch.progress import Progress
from ccbot_py.fetch.recorder import Recorder
from ccbot_py.fetch.sender import Sender
from ccbot_py.frontier.rows import Job
from ccbot_py.frontier.scheduler import Scheduler
from ccbot_py.frontier.supply import Ranking, Supply
from ccbot_py.outcomes import Outcome, Report, SideRequest
from ccbot_py.page.wanted import SignalsWanted
from ccbot_py.urls import parts

TICK_SECONDS = 0.25
SYNC_SECONDS = 1.0
BATCH_SECONDS = 0.05
# Requests sent together also end together, and each host's wait starts only then.
BURST = 8
MAX_BATCHES = 8  # with the workers; more would only use memory
# A run's first pages are parsed before the next is chosen, so small budgets get the very best.
EAGER_PAGES = 200

Watcher = Callable[[Outcome | SideRequest, Exchange | None], None]


@dataclass
class RunContext:
    root: Path
    crawl_id: str
    run: int
    next_seq: int
    clock: Clock
    stop: threading.Event
    progress: Progress
    watcher: Watcher | None
    signals: SignalsWanted | None
    each_second: Callable[[], None]


class Fetcher:
    def __init__(
        self,
        context: RunContext,
        scheduler: Scheduler,
        sender: Sender,
        supply: Supply,
        ranking: Ranking,
    ) -> None:
        self._context = context
        self._clock = context.clock
        self._scheduler = scheduler
        self._frontier = scheduler.frontier
        self._sender = sender
        self._supply = supply
        self._ranking = ranking
        self._recorder = Recorder(
            context.root,
            context.crawl_id,
            self._clock.date(self._clock.now()),
            scheduler.settings,
            context.signals,
            self._complete,
        )
        self._in_flight: dict[asyncio.Task[None], int] = {}  # each with the most that it may bring
        self._bytes_in_flight = 0
        self._failure: BaseException | None = None
        self._news = asyncio.Event()
        self._batch_due = math.inf
        self._next_tick = self._next_sync = 0.0
        self._checkpoints = Checkpoints(
            supply, self._recorder, self._frontier, scheduler.discovery, self._clock.virtual
        )

    async def run(self) -> None:
        try:
            self._recorder.open_journal(self._supply.journal_folder())
            while not self._context.stop.is_set() and await self._step():
                pass
            await self._cancel_requests()
            await self._record()
            await self._recorder.write_all()
            await self._recorder.close_journal()
            await self._checkpoints.finish()
        finally:
            await self._cancel_requests()
            await self._recorder.close()

    async def _step(self) -> bool:
        """Do what can be done now, or wait until something can. False when the run is over."""
        if self._failure:
            raise self._failure
        await self._record(eager=self._context.progress.done < EAGER_PAGES)
        await self._keep_house()
        if await self._send_ready():
            return True
        if self._scheduler.reports:
            return True
        recorder = self._recorder
        if self._scheduler.starved and (recorder.gathered or self._clock.virtual):
            self._scheduler.starved = False
            await (recorder.write_all() if self._clock.virtual else self._submit())
            return True
        spent = self._frontier.budget.left <= 0 and not self._frontier.open
        first = None if spent else self._scheduler.politeness.first_in_line()
        if first and isinstance(self._clock, VirtualClock):
            self._clock.time = first[0]
        elif first or self._in_flight:
            await self._wait(first[0] if first and self._has_room() else math.inf)
        elif recorder.gathered or recorder.batches:
            await recorder.write_all()
        elif woken := self._frontier.budget.share(force=True):
            self._scheduler.wake(woken)
        elif self._checkpoints.busy:
            await self._checkpoints.finish()
        elif self._checkpoints.list_is_read or spent:
            late = self._clock.now() >= self._scheduler.politeness.deadline
            return await self._checkpoints.next_round(late)
        else:
            self._checkpoints.read_list()
        return True

    async def _send_ready(self) -> bool:
        """Send to hosts that are ready. True if there is more to do at once."""
        for _ in range(BURST):
            job = self._scheduler.next_job(self._clock.now()) if self._has_room() else None
            if job is None:
                return False
            if self._clock.virtual:
                await self._fetch(job)
                return True
            task = asyncio.ensure_future(self._fetch(job))
            self._in_flight[task] = self._sender.content_limit(job)
            self._bytes_in_flight += self._in_flight[task]
            task.add_done_callback(self._landed)
        await asyncio.sleep(0)
        return True

    def _has_room(self) -> bool:
        if self._bytes_in_flight >= self._sender.settings.max_bytes_in_flight:
            return False
        return len(self._in_flight) < self._sender.concurrency

    async def _fetch(self, job: Job) -> None:
        started = self._clock.now()
        result, server, server_time = await self._sender.send(job, started)
        ended = self._clock.now()
        if self._clock.virtual and isinstance(result, Exchange):
            ended += result.elapsed
        row = self._scheduler.complete(job, result, started, ended)
        if (captured := self._clock.date(ended)) != ended:
            row.captured = captured
        if isinstance(row, Outcome) and row.status == "success":
            row.server, row.server_time = server, server_time

    def _landed(self, task: asyncio.Task[None]) -> None:
        self._bytes_in_flight -= self._in_flight.pop(task)
        self._failure = self._failure or (None if task.cancelled() else task.exception())
        self._news.set()

    async def _cancel_requests(self) -> None:
        for task in self._in_flight:
            task.cancel()
        await asyncio.gather(*self._in_flight, return_exceptions=True)

    async def _wait(self, until: float) -> None:
        self._news.clear()
        wake_at = min(self._next_tick, self._batch_due)
        seconds = min(until - self._clock.now(), wake_at - time.monotonic())
        # Timers are kept in whole milliseconds, and one that fires early would make us spin.
        timer = asyncio.get_running_loop().call_later(seconds + 0.001, self._news.set)
        await self._news.wait()
        timer.cancel()

    async def _record(self, eager: bool = False) -> None:
        recorder, real = self._recorder, not self._clock.virtual
        while reports := self._scheduler.reports:
            self._scheduler.reports = []
            for report in reports:
                if recorder.add(report):
                    await self._submit()
        if recorder.gathered and real:
            self._batch_due = min(self._batch_due, time.monotonic() + BATCH_SECONDS)
        if recorder.gathered and (eager or self._batch_due <= time.monotonic()):
            await self._submit()
        while recorder.first_is_ready() if real else eager and recorder.batches:
            await recorder.write_first()
        if not recorder.gathered:
            self._batch_due = math.inf

    async def _submit(self) -> None:
        self._batch_due = math.inf
        if result := await self._recorder.submit():
            result.add_done_callback(lambda _: self._news.set())
        while len(self._recorder.batches) > MAX_BATCHES:
            await self._recorder.write_first()

    def _complete(self, report: Report, processed: Processed | None) -> None:
        context, row = self._context, report.row
        row.run, row.seq = context.run, context.next_seq
        context.next_seq += 1
        if processed:
            row.hosts, row.signals = processed.hosts or None, processed.signals
            self._ranking.observe(parts.host(row.url), processed.hosts)
        if isinstance(row, Outcome):
            if processed:
                row.digest, row.media_type = processed.digest, processed.media_type
                row.links_cut = processed.links_cut or None
            if processed and row.status == "success":
                self._scheduler.discovery.page_links(row, processed.links, processed.nofollow)
            self._frontier.close(row.url)
            context.progress.status[row.status] += 1
            context.progress.done += 1
        if context.watcher:
            context.watcher(row, report.exchange)

    async def _keep_house(self) -> None:
        now = time.monotonic()
        if now >= self._next_tick:
            self._next_tick = now + TICK_SECONDS
            self._show_progress()
            if now >= self._next_sync:
                self._next_sync = now + SYNC_SECONDS
                self._recorder.start_sync()
                self._context.each_second()
            if not self._clock.virtual:
                self._scheduler.wake(self._frontier.budget.share(overdue=True))
        if self._scheduler.discovery.expand and self._ranking.stale and not self._checkpoints.busy:
            await asyncio.to_thread(self._ranking.refresh)
            self._frontier.budget.reweigh()
        await self._checkpoints.keep_up()

    def _show_progress(self) -> None:
        progress, frontier = self._context.progress, self._frontier
        progress.waiting = len(frontier.open) + int(
            min(len(frontier.waiting), frontier.budget.left)
        )
        progress.waiting_for = ""
        if first := self._scheduler.politeness.first_in_line():
            seconds, host = first[0] - self._clock.now(), first[1]
            if seconds > 0 and not self._clock.virtual:
                progress.waiting_for = f"{host.name} ({host.why_wait}, {seconds:.0f} s)"
        elif self._in_flight:
            busy = (host.name for host in self._scheduler.politeness.hosts.values() if host.busy)
            progress.waiting_for = f"{next(busy, 'a host')} (its response)"
