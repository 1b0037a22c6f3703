"""Each origin's robots.txt: which request is next, and what its rules allow."""

from msgspec import Struct, structs

from ccbot_py.exchange import Exchange, FetchError
from ccbot_py.frontier.jobs import Fetched, RobotsJob
from ccbot_py.frontier.statuses import Judgement
from ccbot_py.robots.access import Meaning, meaning_of
from ccbot_py.robots.rules import ALLOW_ALL, SIMPLIFIED, Robots, parse_robots
from ccbot_py.settings.model import Settings
from ccbot_py.urls import parts

CACHE_SECONDS = 24 * 3600
CUT_SHORT = "cut-short", "the file did not arrive whole"


class Access(Struct, frozen=True):
    """What we may fetch from an origin. It holds the file, not the rules, so that it can travel."""

    file: tuple[bytes, str, str | None] | None = None  # body, URL and Content-Type
    barred: Judgement | None = None  # the outcome of all its URLs
    crawl_delay: float = 0.0
    expires: float = 0.0


class RobotsCache:
    """Holds each origin's `Access` for a day, and knows whose robots.txt is being asked for."""

    def __init__(
        self, settings: Settings, token: str, known: dict[str, Access], awaited: set[str]
    ) -> None:
        self.learned: dict[str, Access] = {}
        self._settings = settings
        self._token = token
        self._cache = dict(known)
        self._rules: dict[str, Robots] = {}
        self._pending = set(awaited)

    def lookup(self, origin: str, now: float) -> Access | None:
        access = self._cache.get(origin)
        return access if access and now < access.expires else None

    def deciding_origin(self, url: str, seed_origins: list[str], now: float) -> str:
        """Whose robots.txt judges the URL, or must be read next before that is known.

        A Crawl-delay that is too long closes its origin, and a seed's closes its whole site. So the
        seeds' files are read first, or it would be chance which pages were fetched before.
        """
        for origin in seed_origins:
            access = self.lookup(origin, now)
            if not access or (access.barred and access.barred.reason == "crawl-delay"):
                return origin
        return parts.origin(url)

    def rules(self, origin: str, access: Access) -> Robots:
        if not access.file:
            return ALLOW_ALL
        if origin not in self._rules:
            body, url, content_type = access.file
            self._rules[origin] = parse_robots(body, url, self._token, content_type)
        return self._rules[origin]

    def refusal(self, url: str, origin: str, now: float) -> Judgement | None:
        """Why the URL must not be requested, by that origin's robots.txt if it is known."""
        if not (access := self.lookup(origin, now)):
            return None
        if access.barred:
            return access.barred
        rules = self.rules(origin, access)
        if rules.allows(url):
            return None
        line = rules.deciding_line(url)
        detail = f"line {line.number}: {line.text}" if line else None
        if rules.may_forbid_wrongly(url):
            detail = f"{detail}{SIMPLIFIED}"
        return Judgement("denied", "robots-disallow", "gone", detail)

    def size(self, origin: str) -> int:
        """Of the rules that `refusal` has had to go through for this origin."""
        return self._rules.get(origin, ALLOW_ALL).size

    def request(self, origin: str) -> RobotsJob | None:
        """The request to make, unless one is under way."""
        if origin in self._pending:
            return None
        self._pending.add(origin)
        return RobotsJob(origin + "/robots.txt", (origin,))

    def store(self, job: RobotsJob, access: Access, now: float, rules: Robots | None) -> None:
        access = structs.replace(access, expires=now + CACHE_SECONDS)
        self._pending.discard(job.origins[0])
        for origin in job.origins:
            self._cache[origin] = self.learned[origin] = access
            self._rules.pop(origin, None)
            if rules:
                self._rules[origin] = rules

    def read(self, job: RobotsJob, fetched: Fetched, target: str | None) -> Access | RobotsJob:
        """What the response settles, or the request that must follow it."""
        result = fetched.result
        if isinstance(result, FetchError):
            return unreachable(result.reason, result.detail)
        meaning = meaning_of(result.status, result.truncated, target, job.hops)
        if meaning is Meaning.OVERLOADED:
            if job.retries < self._settings.robots_retries:
                first = job.origins[0]
                return RobotsJob(first + "/robots.txt", (first,), retries=job.retries + 1)
            detail = f"robots.txt answers HTTP {result.status}"
            return Access(barred=Judgement("denied", "robots-unavailable", None, detail))
        if meaning is Meaning.REDIRECT and target:
            origins = job.origins
            if is_robots_txt(target):
                origins += (parts.origin(target),)
            return RobotsJob(target, origins, job.hops + 1, job.retries)
        if meaning is Meaning.CUT_SHORT:
            return unreachable(*CUT_SHORT)
        if isinstance(fetched.document, Robots):
            return self._granted(result, fetched.document)
        return Access()

    def _granted(self, exchange: Exchange, rules: Robots) -> Access:
        file = exchange.body, exchange.url, exchange.header("content-type")
        delay, longest = rules.crawl_delay or 0.0, self._settings.max_crawl_delay
        if delay > longest:
            detail = f"Crawl-delay {delay:g} is above {longest:g}"
            return Access(file, Judgement("denied", "crawl-delay", "gone", detail))
        return Access(file, crawl_delay=delay)


def is_robots_txt(url: str) -> bool:
    return parts.path_and_query(url) == "/robots.txt"


def unreachable(reason: str, detail: str) -> Access:
    return Access(barred=Judgement("failed", reason, "outage", f"robots.txt: {detail or reason}"))
