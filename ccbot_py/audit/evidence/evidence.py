"""What a crawl saw of a site. Every finding is drawn from this, and from nothing else."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import structs

from ccbot_py.audit.evidence.expectations import Expectations
from ccbot_py.audit.evidence.readings import Reading, Texts, read_response
from ccbot_py.exchange import Exchange
from ccbot_py.outcomes import Outcome, SideRequest
from ccbot_py.robots.rules import ALLOW_ALL, Robots, parse_robots
from ccbot_py.settings.model import Settings
from ccbot_py.urls import parts

MAX_CHAIN = 30  # redirects that are traced
_NOTHING = Reading()


class Control(NamedTuple):
    """A refused request, made again under a neutral name."""

    url: str
    refusal: tuple[int | None, str | None]  # see Evidence.refusal
    passed: bool
    answer: str


class Unfollowed(NamedTuple):
    url: str
    reason: str
    source: str


class Evidence:
    def __init__(self, settings: Settings, seeds: Iterable[str]) -> None:
        self.settings = settings
        self.seeds = dict.fromkeys(seeds)
        self.own_origins = set(map(parts.origin, self.seeds))  # and where they or sitemaps lead
        self.expectations = Expectations(settings)
        self.outcomes: dict[str, Outcome] = {}  # in the order of the crawl, without their links
        self.requests: dict[str, SideRequest] = {}  # the last for each URL
        self.readings: dict[str, Reading] = {}
        self.texts = Texts()
        self.in_sitemap: dict[str, str] = {}  # a page, and a sitemap that lists it
        self.redirected_from: dict[str, str] = {}
        self.gates: Counter[str] = Counter()  # redirects to each URL, whatever its query
        # These are filled in when the crawl is over.
        self.unfollowed: list[Unfollowed] = []
        self.sources: dict[str, list[str]] = {}  # some pages that link to a URL that was not saved
        self.unseen_links: set[str] = set()  # dead, but not a link that a visitor can click
        self.control: Control | None = None
        self.fallback_digests: set[str] = set()  # of the 200s that made-up URLs got
        self._robots: dict[str, dict[str, Robots]] = {}  # by the file's URL, then by agent

    def add(self, row: Outcome | SideRequest, exchange: Exchange | None) -> None:
        if isinstance(row, Outcome):
            if row.target and row.target != row.url and row.url not in self.outcomes:
                self.redirected_from.setdefault(row.target, row.url)
                self.gates[row.target.partition("?")[0]] += 1
            if row.target and self.wanted(row.url):
                self.own_origins.add(parts.origin(row.target))
            self.outcomes[row.url] = structs.replace(row, links=None, hosts=None)
            if not row.target:
                self.outcomes[row.url].unfollowed = None
        else:
            self.requests[row.url] = row
            self._robots.pop(row.url, None)
            self.own_origins.update(map(parts.origin, row.links or ()))
            self.in_sitemap |= dict.fromkeys(row.links or (), row.url)
            if row.links or row.sitemaps:  # then it is what it should be, and may be large
                self.readings.pop(row.url, None)
                return
        if exchange:
            self.readings[row.url], text = read_response(exchange, self.expectations)
            self.texts.add(row.url, text if isinstance(row, Outcome) else "")

    def reading(self, url: str) -> Reading:
        return self.readings.get(url, _NOTHING)

    def archived(self, url: str) -> bool:
        """Whether the page itself was saved, and not a challenge in its place."""
        row = self.outcomes.get(url)
        return row is not None and row.status == "success" and not self.reading(url).stop

    def refusal(self, row: Outcome | SideRequest) -> tuple[int | None, str | None]:
        """Responses with the same status and vendor are taken for the same block."""
        stop = self.reading(row.url).stop
        return row.http_status, stop.vendor if stop else None

    def wanted(self, url: str) -> str:
        """Why the owner evidently wants this URL crawled, or "" if nothing says so."""
        for each in self.way_back(url):
            if self.expectations.forbidding(each):
                return ""
            if each in self.seeds:
                return "a start page"
            if each in self.in_sitemap:
                return "in the sitemap"
            if self.expectations.expecting(each):
                return "expected"
        return ""

    def way_back(self, url: str) -> list[str]:
        """The URL, the one that redirects to it, and so on."""
        urls = [url]
        while len(urls) < MAX_CHAIN and self.redirected_from.get(urls[-1], url) not in urls:
            urls.append(self.redirected_from[urls[-1]])
        return urls

    def chain(self, url: str) -> list[str]:
        """The URL and where its redirects lead. A loop ends with the URL that closes it."""
        urls = [url]
        while len(urls) < MAX_CHAIN and (row := self.outcomes.get(urls[-1])) and row.target:
            urls.append(row.target)
            if row.target in urls[:-1]:
                break
        return urls

    def last_request(self, url: str) -> SideRequest | None:
        """The response that a robots.txt or sitemap URL came to, after its redirects."""
        row = self.requests.get(url)
        for _ in range(MAX_CHAIN):
            if not row or row.target not in self.requests:
                break
            row = self.requests[str(row.target)]
        return row

    def robots_file(self, url: str) -> SideRequest | None:
        return self.last_request(parts.origin(url) + "/robots.txt")

    def robots(self, url: str, agent: str = "") -> Robots:
        """The rules for this URL's origin: ours, or those for another agent."""
        row = self.robots_file(url)
        if not row or not row.text:
            return ALLOW_ALL
        agent = agent or self.settings.agent or "CCBot"
        parsed = self._robots.setdefault(row.url, {})
        if agent not in parsed:
            parsed[agent] = parse_robots(row.text.encode(), row.url, agent, row.content_type)
        return parsed[agent]
