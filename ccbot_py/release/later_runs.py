"""What later runs have learnt of the archived pages. Only the CrawlDb's rows can tell."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.crawldb.store.schema import ORIGIN, WHOLE_CONTENT
from ccbot_py.outcomes import LIMIT_OF_REASON
from ccbot_py.robots.access import MAX_REDIRECTS
from ccbot_py.robots.rules import Robots, parse_robots
from ccbot_py.urls import parts

if TYPE_CHECKING:
    from ccbot_py.crawldb.store.sql import Store

_DENIED = "reason = 'robots-disallow'"
_ANSWERED = "http_status IS NOT NULL"


class Since(NamedTuple):
    disallowed: frozenset[str] = frozenset()  # robots.txt has closed them
    unconfirmed: frozenset[str] = frozenset()  # the latest visit did not bring or confirm them


def since_archived(root: Path) -> Since:
    directory = Directory(root)
    if directory.exists:
        directory.load()
    if len(directory.manifest.runs) < 2:  # a run gives each URL one outcome
        return Since()
    return _read(root, directory.manifest.generation, directory.manifest.runs[-1].wall_started)


@lru_cache(1)
def _read(root: Path, *version: float) -> Since:
    """The answer is kept for that `version` of the state, since a program may ask page by page."""
    from ccbot_py.crawldb.store.views import read_store  # DuckDB is slow to import

    with read_store(root) as store:
        disallowed = frozenset([*_denied(store), *_closed_before_due(store)])
        return Since(disallowed, frozenset(_unconfirmed(store)))


def _denied(store: "Store") -> list[str]:
    """A later failure changes nothing. Only a response shows that the URL is open again."""
    rows = store.rows(f"""
        SELECT url FROM {store.outcomes()}
        WHERE url IN (SELECT url FROM {store.outcomes()} WHERE {_DENIED})
        GROUP BY url HAVING max(seq) FILTER ({_DENIED}) > max(seq) FILTER ({_ANSWERED})""")
    return [url for (url,) in rows]


def _closed_before_due(store: "Store") -> Iterator[str]:
    """A run reads a site's new robots.txt, but visits only some of its pages."""
    changed = dict(_changed_rules(store))
    if not changed:
        return
    rows = store.rows(
        f"""SELECT url, max(run) FROM {store.outcomes()}
        WHERE {_ANSWERED} AND {ORIGIN.format(url="url")} IN (SELECT unnest(?)) GROUP BY url""",
        list(changed),
    )
    for url, answered_in in rows:
        read_in, robots = changed[parts.origin(url)]
        if answered_in < read_in and not robots.allows(url):
            yield url


def _changed_rules(store: "Store") -> Iterator[tuple[str, tuple[int, Robots]]]:
    """For each origin whose robots.txt has changed, its latest rules and the run that read them."""
    rows = store.rows(f"""
        SELECT url, count(DISTINCT hash(text, target)) > 1, max(run),
               arg_max(row(target, text, content_type), seq)
        FROM {store.requests()}
        WHERE kind = 'robots' AND http_status < 500 AND http_status <> 429 AND reason <> 'cut-short'
        GROUP BY url""")
    answers = {url: rest for url, *rest in rows}
    agents = {run.id: run.robots_token for run in store.manifest.runs}
    for origin in set(map(parts.origin, answers)):
        url = f"{origin}/robots.txt"
        if url not in answers:
            continue
        has_changed, run, (target, text, content_type) = answers[url]
        for _ in range(MAX_REDIRECTS):
            if target in answers:
                hop_has_changed, _, (target, text, content_type) = answers[target]
                has_changed |= hop_has_changed
        if has_changed and text and (agent := agents.get(run)):
            yield origin, (run, parse_robots(text.encode(), url, agent, content_type))


def _unconfirmed(store: "Store") -> list[str]:
    rows = store.rows(f"""
        SELECT url FROM {store.outcomes()} WHERE reason NOT IN {tuple(LIMIT_OF_REASON)}
        GROUP BY url
        HAVING max(seq) > coalesce(max(seq) FILTER (status = 'notmodified' OR {WHOLE_CONTENT}),
                                   max(seq) FILTER (status = 'success'))""")
    return [url for (url,) in rows]
