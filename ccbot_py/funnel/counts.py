"""The funnel of a run or a crawl, counted from its outcome rows."""

from collections import Counter
from pathlib import Path
from typing import Self

from msgspec import Struct, field

from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.crawldb.store.views import read_store
from ccbot_py.outcomes import STATUSES


class Funnel(Struct):
    crawl: str
    fetch_list: int = 0
    followed_redirects: int = 0
    fetch_total: int = 0
    pages_released: int = 0
    status: dict[str, int] = field(default_factory=dict)  # all six
    reasons: dict[str, dict[str, int]] = field(default_factory=dict)  # by status; commonest first
    schemes: dict[str, int] = field(default_factory=dict)  # distinct released URLs: http, https
    http_versions: dict[str, int] = field(default_factory=dict)  # h2, http/1.0, http/1.1
    tls_versions: dict[str, int] = field(default_factory=dict)  # tls/1.2, tls/1.3
    ip_versions: dict[str, int] = field(default_factory=dict)  # IPv4, IPv6
    crawldb: dict[str, int] = field(default_factory=dict)  # db_fetched ..., before fetching

    @classmethod
    def count(cls, store: Store, runs: list[Run], outcomes: str | None = None) -> Self:
        """The funnel of some runs of one crawl, from their stored rows or from `outcomes`."""
        outcomes = outcomes or store.outcomes(run.id for run in runs)
        funnel = cls(runs[0].crawl, status=dict.fromkeys(STATUSES, 0), crawldb=runs[0].crawldb)
        groups = store.rows(f"""
            SELECT status, reason, listed, http_version, tls_version,
                   CASE WHEN ip LIKE '%:%' THEN 'IPv6' WHEN ip LIKE '%.%' THEN 'IPv4' END, count(*)
            FROM {outcomes} GROUP BY ALL ORDER BY ALL""")
        for status, reason, listed, http, tls, ip, count in groups:
            funnel.fetch_total += count
            funnel.fetch_list += count if listed else 0
            funnel.followed_redirects += 0 if listed else count
            funnel.status[status] += count
            _add(funnel.reasons.setdefault(status, {}), reason, count)
            _add(funnel.http_versions, http, count)
            _add(funnel.tls_versions, tls, count)
            _add(funnel.ip_versions, ip, count)
        released = store.rows(f"""
            SELECT split_part(url, ':', 1), count(*), count(DISTINCT hash(url)) FROM {outcomes}
            WHERE status = 'success' AND filename IS NOT NULL GROUP BY ALL ORDER BY ALL""")
        funnel.pages_released = sum(pages for _, pages, _ in released)
        funnel.schemes = {scheme: urls for scheme, _, urls in released}
        for status, reasons in funnel.reasons.items():
            funnel.reasons[status] = dict(Counter(reasons).most_common())
        return funnel


def crawl_funnels(root: Path | str) -> list[Funnel]:
    """One funnel a crawl ID, oldest first."""
    with read_store(root) as store:
        runs = store.manifest.runs
        return [
            Funnel.count(store, [run for run in runs if run.crawl == crawl])
            for crawl in store.manifest.crawl_ids()
        ]


def _add(counts: dict[str, int], key: str | None, count: int) -> None:
    if key:
        counts[key] = counts.get(key, 0) + count
