"""What later runs have learnt of the archived pages. Only the CrawlDb's rows can tell."""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.crawldb.store.schema import ORIGIN, WHOLE_CONTENT
from ccbot_py.outcomes import LIMIT_OF_REASON
from ccbot_py.robots.access import MAX_REDIRECTS
from ccbot_py.robots.rules import Robots, agent_token, parse_robots

if TYPE_CHECKING:
    from ccbot_py.crawldb.store.sql import Store


class Since(NamedTuple):
    disallowed: frozenset[str] = frozenset()  # robots.txt has closed them
    unconfirmed: frozenset[str] = frozenset()  # the latest visit did not bring or confirm them


class _Version(NamedTuple):
    """What a URL that was asked for robots.txt has answered since `seq`."""

    seq: int
    target: str | None
    text: str | None
    content_type: str | None


def since_archived(root: Path, crawl: str | None = None) -> Since:
    """The pages of a `crawl` count as they were then, so none of them is disallowed."""
    directory = Directory(root)
    if directory.exists:
        directory.load()
    manifest = directory.manifest
    if len(manifest.runs) < 2:  # a run gives each URL one outcome
        return Since()
    return _read(root, crawl, manifest.generation, manifest.runs[-1].wall_started)


@lru_cache(1)
def _read(root: Path, crawl: str | None, *version: float) -> Since:
    """The answer is kept for that `version` of the state, since a program may ask page by page."""
    from ccbot_py.crawldb.store.views import read_store  # DuckDB is slow to import

    with read_store(root) as store:
        disallowed = frozenset() if crawl else _disallowed(store)
        return Since(disallowed, frozenset(_unconfirmed(store, crawl)))


def _disallowed(store: "Store") -> frozenset[str]:
    """The latest rules decide. Where there are none, a page that was denied stays so."""
    is_denied = "reason = 'robots-disallow'"
    denied = store.rows(f"""
        SELECT url FROM {store.outcomes()}
        WHERE url IN (SELECT url FROM {store.outcomes()} WHERE {is_denied}) GROUP BY url
        HAVING max(seq) FILTER ({is_denied}) > max(seq) FILTER (http_status IS NOT NULL)""")
    is_open = {url: False for (url,) in denied} | dict(_under_newer_rules(store))
    return frozenset(url for url in is_open if not is_open[url])


def _under_newer_rules(store: "Store") -> Iterator[tuple[str, bool]]:
    """Each page that is older than its robots.txt, and whether that allows it."""
    files = _latest_robots_files(store)
    agents = {run.id: _robots_token(run) for run in store.manifest.runs}

    @cache
    def rules(origin: str, agent: str) -> Robots:
        file = files[origin]
        return parse_robots(
            (file.text or "").encode(), f"{origin}/robots.txt", agent, file.content_type
        )

    older = store.rows(
        f"""
        SELECT url, origin, arg_max(run, seq) FROM {store.outcomes()}
        JOIN (SELECT unnest(?::VARCHAR[]) AS origin, unnest(?::BIGINT[]) AS file_seq)
            ON origin = {ORIGIN.format(url="url")}
        WHERE http_status IS NOT NULL GROUP BY url, origin, file_seq HAVING max(seq) < file_seq""",
        list(files),
        [file.seq for file in files.values()],
    )
    for url, origin, run in older:
        yield url, rules(origin, agents.get(run, "CCBot")).allows(url)


def _latest_robots_files(store: "Store") -> dict[str, _Version]:
    """By origin, where there are rules. A request that failed changes nothing."""
    rows = store.rows(f"""
        WITH changes AS (
            SELECT url, seq, target, text, content_type FROM {store.requests()}
            WHERE kind = 'robots' AND http_status < 500 AND http_status <> 429
                AND reason <> 'cut-short'
            QUALIFY hash(text, target) IS DISTINCT FROM
                lag(hash(text, target)) OVER (PARTITION BY url ORDER BY seq))
        SELECT DISTINCT ON (url) * FROM changes ORDER BY url, seq DESC""")
    versions = {url: _Version(*rest) for url, *rest in rows}
    files = {}
    for url, file in versions.items():
        for _ in range(MAX_REDIRECTS):
            if following := versions.get(file.target):
                file = following._replace(seq=max(file.seq, following.seq))
        if url.endswith("/robots.txt") and file.text:
            files[url.removesuffix("/robots.txt")] = file
    return files


def _robots_token(run: Run) -> str:
    """Runs of 0.2.0 did not note it."""
    return run.robots_token or agent_token(run.settings.get("agent") or "CCBot")


def _unconfirmed(store: "Store", crawl: str | None) -> list[str]:
    runs = (run.id for run in store.manifest.runs if crawl is None or run.crawl <= crawl)
    rows = store.rows(f"""
        SELECT url FROM {store.outcomes(runs)} WHERE reason NOT IN {tuple(LIMIT_OF_REASON)}
        GROUP BY url
        HAVING max(seq) > coalesce(max(seq) FILTER (status = 'notmodified' OR {WHOLE_CONTENT}),
                                   max(seq) FILTER (status = 'success'))""")
    return [url for (url,) in rows]
