"""The sitemaps that robots.txt announces: which to request, and what to take from them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ccbot_py.frontier.assignment import Assignment
from ccbot_py.frontier.discovery import Discovery
from ccbot_py.frontier.jobs import SitemapJob
from ccbot_py.frontier.queues import Frontier
from ccbot_py.settings.model import Settings
from ccbot_py.sitemaps.parse import Sitemap
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain

MAX_LEVELS = 3  # of indexes within indexes
DEFAULT_PRIORITY = 0.5
SLICE_ENTRIES = 1_000


class SitemapReader:
    def __init__(
        self, settings: Settings, discovery: Discovery, frontier: Frontier, assignment: Assignment
    ) -> None:
        self.found: dict[str, dict[str, Any]] = {}  # by the URL of a sitemap that has been read
        self._settings = settings
        self._discovery = discovery
        self._frontier = frontier
        self._expand = assignment.expand
        self._already_read = assignment.sitemaps
        self._seen: set[str] = set()
        self._files: Counter[str] = Counter()
        self._urls: Counter[str] = Counter()
        for origin, urls, _ in assignment.sitemaps.values():
            self._files[origin] += 1
            self._urls[origin] += urls

    def jobs(self, urls: list[str], origin: str, level: int = 0, hops: int = 0) -> list[SitemapJob]:
        """Requests for those of `urls` that this run has not asked for."""
        jobs = []
        for url in urls:
            if url in self._seen:
                continue
            if url in self._already_read:
                self._seen.add(url)
                jobs += self.jobs(self._already_read[url][2], origin, level + 1)
            # One past the limit is let through, so that a row tells of the limit.
            elif self._files[origin] <= self._settings.sitemap_max_files:
                self._seen.add(url)
                self._files[origin] += 1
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
        if given and self._expand and self._frontier.has_enough(parts.host(job.origin + "/")):
            return "enough-urls"
        return None

    def read(self, job: SitemapJob, sitemap: Sitemap) -> Iterator[None]:
        """Take in its entries, yielding between slices. What its row says is then in `found`."""
        # A sitemap speaks only for its own domain and for the site that announced it.
        domains = {_domain(job.url), _domain(job.origin + "/")}
        links: list[str] = []
        priorities: list[float] = []
        intervals: list[float | None] = []
        refused: list[tuple[str, str]] = []
        for start in range(0, len(sitemap.entries), SLICE_ENTRIES):
            if start:
                yield
            some = sitemap.entries[start : start + SLICE_ENTRIES]
            entries = {entry.url: entry for entry in some if _domain(entry.url) in domains}
            priority = {
                url: DEFAULT_PRIORITY if entry.priority is None else entry.priority
                for url, entry in entries.items()
            }
            accepted, others, _ = self._discovery.sitemap_entries(priority)
            links += accepted or ()
            priorities += [priority[url] for url in accepted or ()]
            intervals += [entries[url].interval for url in accepted or ()]
            refused += others or ()
            refused += [(entry.url, "cross-submit") for entry in some if entry.url not in entries]
            self._urls[job.origin] += len(entries)
        self.found[job.url] = {
            "links": links,
            "priorities": priorities,
            "intervals": intervals,
            "unfollowed": refused or None,
            "sitemaps": sitemap.children or None,
            "problems": sitemap.problems or None,
        }


def _domain(url: str) -> str:
    return registered_domain(parts.host(url), private=True)
