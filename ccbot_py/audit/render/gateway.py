"""The only way out of the browser: which of its requests are sent, by the check's transport."""

import asyncio
import time
from dataclasses import dataclass

from msgspec import structs

from ccbot_py.audit.evidence.evidence import Evidence, bars_site
from ccbot_py.errors import UsageError
from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.fetch.identity import EXACT_USER_AGENT, HONEST_USER_AGENT
from ccbot_py.page.links import redirect_target
from ccbot_py.pipeline.probe import Prober
from ccbot_py.pipeline.setup import Setup
from ccbot_py.robots.access import MAX_REDIRECTS, Meaning, meaning_of
from ccbot_py.robots.rules import ALLOW_ALL, Robots, parse_robots
from ccbot_py.settings.model import Settings
from ccbot_py.transport.router import Router
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import parse_target

MAX_REQUESTS = 1_000  # to servers, in one check
MAX_ASSET_BYTES = 30_000_000
MAX_KEPT_BYTES = 300_000_000  # since each asset is fetched once, all are kept


class Withheld(Exception):
    """A request that got no answer. The message says why."""


class OverBudget(Withheld):
    """A request that would have been sent, had the check not run out of time or requests."""


@dataclass
class Allowance:
    """Of one page, whose scripts may ask for new URLs without end."""

    requests: int = 100  # to servers
    reads: int = 1_000  # of a folder, an archive or an app


def named_origins(settings: Settings) -> set[str]:
    try:
        return {parts.origin(parse_target(text)) for text in settings.render_origins}
    except UsageError as error:
        raise UsageError(f"setting render_origins: {error}") from None


class Gateway:
    def __init__(self, setup: Setup, prober: Prober, evidence: Evidence) -> None:
        self._setup, self._prober, self._evidence = setup, prober, evidence
        ends = [evidence.chain(seed)[-1] for seed in evidence.seeds]
        own = [*evidence.seeds, *filter(evidence.archived, ends), *setup.router.routes]
        self._own = {parts.origin(url) for url in own if url}
        self._named = named_origins(setup.settings)
        # A name gets no pass from the address guard, unless it says outright that it is loopback.
        hosts = (parts.host(origin + "/") for origin in self._named)
        trusted = frozenset(filter(parts.is_loopback, hosts))
        self._outside = Router((), structs.replace(setup.options, trusted_hosts=trusted))
        self._answers: dict[str, asyncio.Task[Exchange]] = {}
        self._robots: dict[str, asyncio.Task[Robots | None]] = {}  # by origin
        self._requests = self._bytes = 0

    async def get(self, url: str, page: str, accept: str, allowance: Allowance) -> Exchange:
        """For a script on `page`. Raises Withheld.

        Redirects are followed here, since the browser would follow them without asking us.
        """
        for _ in range(MAX_REDIRECTS + 1):
            await self._admit(url, page)
            if url not in self._answers:
                self._spend(url, allowance)
            exchange = await self._once(url, accept)
            if not (target := redirect_target(exchange)):
                return exchange
            url = target
        raise Withheld("too many redirects")

    async def close(self) -> None:
        tasks = [*self._answers.values(), *self._robots.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._outside.close()
        await self._prober.close()

    def _is_reachable(self, url: str, page: str) -> bool:
        origin = parts.origin(url)
        is_own = origin in self._own or origin == parts.origin(page)
        return origin in self._named or (is_own and self._setup.router.covers(url))

    async def _admit(self, url: str, page: str) -> None:
        scope, origin = self._setup.scope, parts.origin(url)
        if not self._is_reachable(url, page):
            is_own = origin == parts.origin(page)
            raise Withheld("outside what is mapped" if is_own else "another origin")
        if scope.opted_out(url) or scope.filtered(url) == "excluded":
            raise Withheld("excluded")
        if not self._is_live(url):
            return
        if origin not in self._robots:
            self._robots[origin] = asyncio.create_task(self._read_robots(origin, page))
        robots = await asyncio.shield(self._robots[origin])
        if robots is None:
            raise Withheld("its robots.txt cannot be read")
        if (robots.crawl_delay or 0) > self._setup.settings.max_crawl_delay:
            raise Withheld("its Crawl-delay is too long")
        if not robots.allows(url):
            raise Withheld("robots.txt disallows it")
        self._prober.obey_crawl_delay(url, robots.crawl_delay or 0)

    async def _read_robots(self, origin: str, page: str) -> Robots | None:
        url = origin + "/robots.txt"
        if file := self._evidence.robots_file(url):
            return None if bars_site(file) else self._evidence.robots(url)
        for _ in range(MAX_REDIRECTS + 1):
            exchange = await self._once(url, "*/*")
            target = redirect_target(exchange)
            meaning = meaning_of(exchange.status, exchange.truncated, target)
            if meaning is Meaning.RULES:
                token, kind = self._setup.identity.token, exchange.header("content-type")
                return parse_robots(exchange.body, url, token, kind)
            if meaning is Meaning.NO_RULES:
                return ALLOW_ALL
            if not target or not self._is_reachable(target, page):
                break
            url = target
        return None

    def _spend(self, url: str, allowance: Allowance) -> None:
        if self._is_live(url):
            if time.monotonic() >= self._evidence.deadline:
                raise OverBudget("past --time-limit")
            if allowance.requests <= 0 or self._requests >= MAX_REQUESTS:
                raise OverBudget("too many requests")
            allowance.requests -= 1
            self._requests += 1
        else:
            if allowance.reads <= 0:
                raise OverBudget("too many requests")
            allowance.reads -= 1

    async def _once(self, url: str, accept: str) -> Exchange:
        if url not in self._answers:
            self._answers[url] = asyncio.create_task(self._send(url, accept))
        # Other pages may be waiting for it, even if this one has been given up.
        return await asyncio.shield(self._answers[url])

    async def _send(self, url: str, accept: str) -> Exchange:
        if self._bytes > MAX_KEPT_BYTES:
            raise OverBudget("too much has been fetched")
        is_covered = self._is_covered(url)
        router = self._setup.router if is_covered else self._outside
        agent = self._setup.identity.user_agent(kind := router.route(url).kind)
        if agent == EXACT_USER_AGENT and kind == "network" and not is_covered:
            agent = HONEST_USER_AGENT  # it may be someone else's server
        request = Request(
            url, agent, content_limit=MAX_ASSET_BYTES, extra_headers=(("Accept", accept),)
        )
        try:
            exchange = await self._prober.fetch(request, None if is_covered else router)
        except FetchError as error:
            raise Withheld(f"{error.reason}: {error.detail}".removesuffix(": ")) from None
        self._bytes += len(exchange.body)
        return exchange

    def _is_covered(self, url: str) -> bool:
        """Whether the check's own transport answers for it."""
        if self._setup.router.routes:
            return self._setup.router.covers(url)
        return parts.origin(url) in self._own or parts.origin(url) not in self._named

    def _is_live(self, url: str) -> bool:
        return not self._is_covered(url) or self._setup.router.route(url).kind != "in-process"
