"""The sitemaps that robots.txt announces: which to request, and what to take from them."""

from collections import Counter

from msgspec import Struct

from ccbot_py.exchange import Exchange
from ccbot_py.frontier.discovery import Discovery
from ccbot_py.frontier.queues import Frontier
from ccbot_py.outcomes import SideRequest
from ccbot_py.settings.model import Settings
from ccbot_py.sitemaps.parse import parse_sitemap
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain

MAX_LEVELS = 3  # of indexes within indexes
DEFAULT_PRIORITY = 0.5


class SitemapJob(Struct):
    url: str
    origin: str  # whose robots.txt announced it
    level: int = 0
    hops: int = 0


class SitemapReader:
    def __init__(
        self,
        settings: Settings,
        discovery: Discovery,
        frontier: Frontier,
        already_read: dict[str, list[str]],
    ) -> None:
        self._settings = settings
        self._discovery = discovery
        self._frontier = frontier
        self._already_read = already_read
        self._seen: set[str] = set()
        self._files: Counter[str] = Counter()
        self._urls: Counter[str] = Counter()

    def jobs(self, urls: list[str], origin: str, level: int = 0, hops: int = 0) -> list[SitemapJob]:
        """Requests for those of `urls` that this run has not asked for."""
        jobs = []
        for url in urls:
            # One past the limit is let through, so that a row tells of the limit.
            if url in self._seen or self._files[origin] > self._settings.sitemap_max_files:
                continue
            self._seen.add(url)
            self._files[origin] += 1
            if url in self._already_read:
                jobs += self.jobs(self._already_read[url], origin, level + 1)
            else:
                over = self._files[origin] > self._settings.sitemap_max_files
                jobs.append(SitemapJob(url, origin, MAX_LEVELS + 1 if over else level, hops))
        return jobs

    def refusal(self, job: SitemapJob) -> str | None:
        """Why the request is no longer worth making, if so."""
        given = self._urls[job.origin]
        if job.level > MAX_LEVELS or given >= self._settings.sitemap_max_urls:
            return "sitemap-limit"
        if job.hops > self._settings.max_redirects:
            return "redirect-limit"
        queue = self._frontier.queue(parts.host(job.origin + "/"))
        if given and self._discovery.expand and queue.waiting >= self._frontier.room(queue):
            return "enough-urls"  # the run's budgets end before the URLs in hand do
        return None

    def read(self, job: SitemapJob, exchange: Exchange, row: SideRequest) -> list[SitemapJob]:
        """Take in the response, and return the requests that it leads to."""
        if row.target:
            return self.jobs([row.target], job.origin, job.level, job.hops + 1)
        if exchange.status != 200:
            return []
        sitemap = parse_sitemap(exchange.body, exchange.url, bool(exchange.truncated))
        row.problems, row.sitemaps = sitemap.problems or None, sitemap.children or None
        # A sitemap speaks only for its own domain and for the site that announced it.
        domains = {_domain(job.url), _domain(job.origin + "/")}
        entries = {entry.url: entry for entry in sitemap.entries if _domain(entry.url) in domains}
        priorities = {
            url: DEFAULT_PRIORITY if entry.priority is None else entry.priority
            for url, entry in entries.items()
        }
        self._discovery.sitemap_entries(row, priorities)
        row.priorities = [priorities[url] for url in row.links or ()]
        row.intervals = [entries[url].interval for url in row.links or ()]
        foreign = [(e.url, "cross-submit") for e in sitemap.entries if e.url not in entries]
        row.unfollowed = [*(row.unfollowed or ()), *foreign] or None
        self._urls[job.origin] += len(entries)
        return self.jobs(sitemap.children, job.origin, job.level + 1)


def _domain(url: str) -> str:
    return registered_domain(parts.host(url), private=True)
