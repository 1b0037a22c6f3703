"""Was the crawler polite? Judged from the servers' log alone, with none of the crawler's code."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ccbot_py.policies.columns import DAY
from ccbot_py.simulation.servers import Hit
from ccbot_py.simulation.sites import Site
from ccbot_py.urls.parts import origin, path_and_query

_ROUNDING = 1e-4  # seconds; epoch times are floats


class Violation(NamedTuple):
    rule: str
    url: str


def violations(log: Iterable[Hit], delay: float) -> Iterator[Violation]:
    """`delay` is the pause that the scenario demands for every host."""
    previous: dict[Site, Hit] = {}
    robots_read: dict[str, float] = {}
    for hit in sorted(log, key=lambda hit: hit.start):
        site = hit.site
        if before := previous.get(site):
            gap = hit.start - before.end + _ROUNDING
            owed = {"delay": delay, "crawl-delay": site.crawl_delay}
            owed["retry-after"] = before.reply.retry_after
            yield from (Violation(rule, hit.url) for rule, wait in owed.items() if gap < wait)
        previous[site] = hit
        if hit.reply.what == "robots":
            robots_read[origin(hit.url)] = hit.start
        elif hit.start - robots_read.get(origin(hit.url), 0) > DAY and hit.reply.what != "sitemap":
            yield Violation("robots-unread", hit.url)
        elif _is_disallowed(site, path_and_query(hit.url)):
            yield Violation("disallowed", hit.url)


def _is_disallowed(site: Site, path: str) -> bool:
    return site.kind == "closed" or (site.kind == "private" and path.startswith("/private/"))
