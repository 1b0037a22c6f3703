"""Put the fetcher together and run it, on an event loop and a thread of its own.

That is why a crawl works from a notebook or a test, whatever loop the caller has running.
"""

import asyncio
import math
from collections.abc import Coroutine, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from ccbot_py.crawldb.generate import Generator
from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.fetch.clock import Clock, RealClock, VirtualClock
from ccbot_py.fetch.downloader import open_downloader
from ccbot_py.fetch.fetcher import Fetcher, RunContext
from ccbot_py.fetch.loop import run_on_own_loop
from ccbot_py.fetch.sender import Sender
from ccbot_py.fetch.waits import WaitLog
from ccbot_py.frontier.budget import Budget
from ccbot_py.frontier.discovery import Discovery
from ccbot_py.frontier.politeness import Politeness
from ccbot_py.frontier.queues import Frontier
from ccbot_py.frontier.robots import RobotsCache
from ccbot_py.frontier.scheduler import Scheduler
from ccbot_py.frontier.sitemaps import SitemapReader
from ccbot_py.frontier.statuses import is_overload, retry_after
from ccbot_py.frontier.supply import Past
from ccbot_py.pipeline.plan import Plan
from ccbot_py.pipeline.runs import clock_start
from ccbot_py.pipeline.setup import Setup
from ccbot_py.pipeline.supply import RunSupply

T = TypeVar("T")


class Fetching:
    def __init__(self, plan: Plan, setup: Setup, generator: Generator, run: Run) -> None:
        self._plan = plan
        self._setup = setup
        self._generator = generator
        self._settings = generator.settings
        self._store = generator.store
        self._run = run
        virtual = setup.router.in_process
        start = clock_start(run, virtual)
        self._clock: Clock = (
            VirtualClock(start, free=run.now is not None) if virtual else RealClock(start)
        )

    def fetch(self, supply: RunSupply, past: Past) -> None:
        limit = self._settings.time_limit or math.inf
        with self._politeness(self._clock.now() + limit) as politeness:
            self._on_own_loop(self._fetch(supply, self._scheduler(supply, past, politeness)))

    def probe(self, url: str, user_agent: str | None) -> Exchange:
        with self._politeness(math.inf) as politeness:
            return self._on_own_loop(self._probe(politeness, url, user_agent))

    async def _fetch(self, supply: RunSupply, scheduler: Scheduler) -> None:
        plan, setup, settings, run = self._plan, self._setup, self._settings, self._run
        directory = self._store.directory
        context = RunContext(
            root=directory.root,
            crawl_id=run.crawl,
            run=run.id,
            next_seq=directory.manifest.next_seq,
            clock=self._clock,
            stop=plan.stop,
            progress=plan.progress,
            watcher=plan.watcher,
            signals=plan.signals,
            each_second=setup.reread_ledger,
        )
        try:
            async with open_downloader(setup.router, settings) as downloader:
                sender = Sender(
                    settings,
                    setup.identity,
                    setup.router,
                    downloader,
                    concurrency=min(settings.concurrency, setup.options.max_connections),
                    conditional=not run.refetch,
                    simulated=setup.simulated,
                )
                await Fetcher(context, scheduler, sender, supply, self._generator.ranks).run()
        finally:
            await setup.router.close()

    def _scheduler(self, supply: RunSupply, past: Past, politeness: Politeness) -> Scheduler:
        settings, scope = self._settings, self._setup.scope
        # By hand, a budget is the size of one fetch list, and generate has applied it.
        budget = Budget(None if supply.by_hand else settings.max_pages, self._generator.ranks)
        frontier = Frontier(settings, self._generator.scoring, budget)
        discovery = Discovery(settings, scope, frontier, supply, self._plan.link_filter)
        robots = RobotsCache(settings, self._setup.identity.token)
        sitemaps = SitemapReader(settings, discovery, frontier, past.sitemaps)
        scheduler = Scheduler(settings, scope, politeness, frontier, discovery, robots, sitemaps)
        for host, outcomes in past.taken.items():
            frontier.count_past(host, outcomes)
        for target in past.targets:
            scheduler.follow(target, self._clock.now())
        return scheduler

    async def _probe(self, politeness: Politeness, url: str, user_agent: str | None) -> Exchange:
        host, clock = politeness.host(url), self._clock
        if host.ready_at - clock.now() > max(self._settings.max_wait, host.pace):
            raise FetchError("host-abandoned", "the host has asked for a long wait")
        await asyncio.sleep(0 if clock.virtual else max(host.ready_at - clock.now() + 0.002, 0))
        router = self._setup.new_router()
        agent = user_agent or self._setup.identity.user_agent(router.route(url).kind)
        politeness.start(host)
        error, asked = True, 0.0
        try:
            exchange = await router.fetch(Request(url, agent, sent_at=clock.now()))
            if error := is_overload(exchange.status):
                asked = retry_after(exchange, clock.now())
            return exchange
        finally:
            politeness.finish(host, clock.now(), error, asked)
            await router.close()

    @contextmanager
    def _politeness(self, deadline: float) -> Iterator[Politeness]:
        settings, delay = self._settings, self._setup.identity.delay
        if self._clock.virtual:
            yield Politeness(settings, delay, deadline)
            return
        path = (
            self._plan.waits_file or (self._plan.home or self._plan.directory) / "state/waits.jsonl"
        )
        name = f"{self._run.id}@{self._run.wall_started}"
        with closing(WaitLog(path, name, self._clock.now(), settings.max_wait)) as log:
            yield Politeness(settings, delay, deadline, log)

    def _on_own_loop(self, work: Coroutine[Any, Any, T]) -> T:
        def stop() -> None:
            self._plan.stop.set()
            self._store.db.interrupt()

        return run_on_own_loop(work, stop)
