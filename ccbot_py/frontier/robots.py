"""Each origin's robots.txt: how it is fetched, and what its response means (RFC 9309, 2.3)."""

from msgspec import Struct, structs

from ccbot_py.exchange import Exchange, FetchError
from ccbot_py.frontier.statuses import Verdict, is_overload
from ccbot_py.outcomes import SideRequest
from ccbot_py.robots.lines import decode
from ccbot_py.robots.rules import ALLOW_ALL, Robots, parse_robots
from ccbot_py.settings.model import Settings
from ccbot_py.urls import parts

MAX_REDIRECTS = 5
CACHE_SECONDS = 24 * 3600
REDIRECTS = frozenset({301, 302, 303, 307, 308})


class RobotsJob(Struct):
    url: str
    origins: tuple[str, ...]  # the one that asked, and those whose robots.txt it redirected to
    hops: int = 0
    retries: int = 0


class Access(Struct):
    """What we may fetch from an origin."""

    rules: Robots = ALLOW_ALL
    barred: Verdict | None = None  # the outcome of all its URLs
    expires: float = 0.0

    def refusal(self, url: str) -> Verdict | None:
        if self.rules.allows(url):
            return self.barred
        line = self.rules.deciding_line(url)
        detail = f"line {line.number}: {line.text}" if line else None
        return Verdict("denied", "robots-disallow", "gone", detail)


class RobotsCache:
    def __init__(self, settings: Settings, token: str) -> None:
        self._settings = settings
        self._token = token
        self._cache: dict[str, Access] = {}
        self._too_slow: dict[str, Access] = {}  # a Crawl-delay binds a host's every origin
        self._pending: set[str] = set()

    def lookup(self, origin: str, now: float) -> Access | None:
        if self._too_slow and (bar := self._too_slow.get(_site(origin))) and now < bar.expires:
            return bar
        access = self._cache.get(origin)
        return access if access and now < access.expires else None

    def request(self, origin: str) -> RobotsJob | None:
        """The request to make, unless one is under way."""
        if origin in self._pending:
            return None
        self._pending.add(origin)
        return RobotsJob(origin + "/robots.txt", (origin,))

    def store(self, job: RobotsJob, access: Access, now: float) -> None:
        access.expires = now + CACHE_SECONDS
        self._pending.discard(job.origins[0])
        self._cache |= dict.fromkeys(job.origins, access)
        if access.barred and access.barred.reason == "crawl-delay":
            for origin in job.origins:
                self._too_slow[_site(origin)] = Access(ALLOW_ALL, access.barred, access.expires)

    def read(
        self, job: RobotsJob, result: Exchange | FetchError, row: SideRequest
    ) -> Access | RobotsJob:
        """What the response settles, or the request that must follow it."""
        if isinstance(result, FetchError):
            return unreachable(result.reason, result.detail)
        if is_overload(result.status):
            if job.retries < self._settings.robots_retries:
                first = job.origins[0]
                return RobotsJob(first + "/robots.txt", (first,), retries=job.retries + 1)
            detail = f"robots.txt answers HTTP {result.status}"
            return Access(barred=Verdict("denied", "robots-unavailable", None, detail))
        if result.status in REDIRECTS and row.target and job.hops < MAX_REDIRECTS:
            return self._redirect(job, row.target, row.ended)
        if result.status != 200:
            return Access()
        if result.truncated in ("time", "disconnect"):
            # The rule that forbids a page may be in the part that never came.
            row.reason, row.detail = "cut-short", "the file did not arrive whole"
            return unreachable(row.reason, row.detail)
        return self._parse(result, row)

    def _redirect(self, job: RobotsJob, target: str, now: float) -> Access | RobotsJob:
        origins = job.origins
        if parts.path_and_query(target) == "/robots.txt":
            if cached := self.lookup(parts.origin(target), now):
                return structs.replace(cached)
            origins += (parts.origin(target),)
        return RobotsJob(target, origins, job.hops + 1, job.retries)

    def _parse(self, exchange: Exchange, row: SideRequest) -> Access:
        row.content_type = exchange.header("content-type")
        rules = parse_robots(exchange.body, exchange.url, self._token, row.content_type)
        row.text, row.crawl_delay = decode(exchange.body), rules.crawl_delay
        row.sitemaps = rules.sitemaps
        longest = self._settings.max_crawl_delay
        if (rules.crawl_delay or 0) > longest:
            detail = f"Crawl-delay {rules.crawl_delay:g} is above {longest:g}"
            return Access(rules, Verdict("denied", "crawl-delay", "gone", detail))
        return Access(rules)


def _site(origin: str) -> str:
    return parts.site(parts.host(origin + "/"))


def unreachable(reason: str, detail: str) -> Access:
    # Nutch would now fetch the pages unasked; the RFC says not to.
    return Access(barred=Verdict("failed", reason, "outage", f"robots.txt: {detail or reason}"))
