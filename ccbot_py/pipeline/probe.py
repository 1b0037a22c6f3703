"""Requests after a run, which wait their turn like any other and are not recorded."""

import asyncio
from collections import defaultdict
from pathlib import Path

from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.fetch.clock import RealClock
from ccbot_py.fetch.waits import LogName, WaitLog, gather_waits, task_log
from ccbot_py.frontier.politeness import Politeness
from ccbot_py.pipeline.runs import clock_start, wait_log_name
from ccbot_py.pipeline.setup import Setup
from ccbot_py.transport.router import Router
from ccbot_py.urls import parts


class Prober:
    """Any number of requests on one event loop, and one at a time for each host."""

    def __init__(self, setup: Setup, run: Run, home: Path, insists: bool = False) -> None:
        """If it `insists`, it asks even a host that has failed too often for a crawl to go on."""
        self._insists = insists
        self._setup, self._state, self._run_name = setup, home / "state", wait_log_name(run)
        self._clock = RealClock(clock_start(run, setup.router.in_process))
        self._router = setup.router_for_task(1)
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._opened: tuple[Politeness, WaitLog] | None = None

    async def fetch(self, request: Request, router: Router | None = None) -> Exchange:
        """`router` is for a host that the run's own does not reach. Raises FetchError."""
        router = router or self._router
        if router.route(request.url).kind == "in-process":
            request.sent_at = self._clock.now()
            return await router.fetch(request)
        politeness, log = self._open()
        host = politeness.host(request.url)
        async with self._turns[host.name]:
            if host.ready_at - self._clock.now() > max(self._setup.settings.max_wait, host.pace):
                raise FetchError("host-abandoned", "the host has asked for a long wait")
            if host.abandoned and not self._insists:
                raise FetchError("host-abandoned", "the host has failed too often")
            while (left := host.ready_at - self._clock.now()) > 0:
                await asyncio.sleep(left + 0.001)
            politeness.start(host)
            log.note(politeness.changed_waits())
            request.sent_at = self._clock.now()
            answer: Exchange | FetchError
            try:
                answer = await router.fetch(request)
            except FetchError as error:
                answer = error
            politeness.answered(host, answer, is_page=False, now=self._clock.now())
            log.note(politeness.changed_waits())
        if isinstance(answer, FetchError):
            raise answer
        return answer

    def obey_crawl_delay(self, url: str, seconds: float) -> None:
        politeness = self._open()[0]
        host = politeness.host(url)
        politeness.set_crawl_delay(host, parts.origin(url), max(seconds, host.pace))

    async def close(self) -> None:
        if self._opened:
            self._opened[1].close()
        await self._router.close()

    def _open(self) -> tuple[Politeness, WaitLog]:
        """Not before a server is asked, since a folder or an app is owed no wait."""
        if not self._opened:
            settings, now = self._setup.settings, self._clock.now()
            waits = gather_waits(self._state, self._run_name, now, settings.max_wait)
            log = WaitLog(LogName(task_log(self._state, 0), self._run_name), now)
            self._opened = Politeness(settings, self._setup.identity.delay, earlier=waits), log
        return self._opened


async def probe(
    setup: Setup, run: Run, home: Path, url: str, user_agent: str | None, router: Router | None
) -> Exchange:
    """One request, through the run's own router or another. Raises FetchError."""
    agent = user_agent or setup.identity.user_agent(setup.router.route(url).kind)
    prober = Prober(setup, run, home, insists=True)
    try:
        return await prober.fetch(Request(url, agent), router)
    finally:
        if router:
            await router.close()
        await prober.close()
