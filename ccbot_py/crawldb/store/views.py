"""The state as users see it: read-only views, which work while a crawl is running."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.crawldb.store.sql import Store, empty, open_store, quoted

STATES = (
    *("db_unfetched", "db_fetched", "db_gone", "db_redir_temp", "db_redir_perm"),
    *("db_notmodified", "db_duplicate", "db_orphan"),
)


@contextmanager
def read_store(root: Path | str) -> Iterator[Store]:
    directory = Directory(root)
    with (
        directory.reading(),
        tempfile.TemporaryDirectory(prefix="ccbot-") as spill,
        open_store(directory, Path(spill)) as store,
    ):
        yield store


@contextmanager
def open_views(root: Path | str) -> Iterator[Store]:
    """A store with the views of docs/crawldb.md, as of the last update."""
    with read_store(root) as store:
        for name, select in _views(store).items():
            # Deferred, so that a view that is not used costs next to nothing.
            store.run(f"CREATE TEMP VIEW {name} WITH (DEFER_BINDING) AS {select}")
        yield store


def view(store: Store, name: str) -> str:
    """SQL that stands for one of them, in any store. That is quicker than making them all."""
    return f"({_views(store)[name]})"


def state_counts(store: Store) -> dict[str, int]:
    counts = dict(store.rows(f"SELECT state, count(*) FROM {store.crawldb()} GROUP BY state"))
    return {name: counts.get(number, 0) for number, name in enumerate(STATES)}


def _time(column: str) -> str:
    return f"make_timestamp(({column} * 1e6)::BIGINT)"


def _times(*columns: str) -> str:
    return ", ".join(f"{_time(column)} AS {column}" for column in columns)


def _views(store: Store) -> dict[str, str]:
    outcomes, requests = store.outcomes(), store.requests()
    host = schema.HOST.format(url="url")
    runs = ", ".join(
        f"({run.id}, {quoted(run.crawl)}, {run.started!r}::DOUBLE, {run.finished})"
        for run in store.manifest.runs
    )
    columns = {"run": "INTEGER", "crawl": "VARCHAR", "started": "DOUBLE", "finished": "BOOLEAN"}
    runs = f"(VALUES {runs}) AS runs({', '.join(columns)})" if runs else empty(columns)
    rows = f"""
        SELECT * REPLACE ({_times("started", "ended")}), {host} AS host
        FROM {{}} JOIN (SELECT run, crawl FROM {runs}) USING (run)"""
    return {
        "runs": f"SELECT * REPLACE ({_times('started')}) FROM {runs}",
        "crawldb": f"""
            SELECT url, {list(STATES)}[state + 1] AS state, score, {_times("next_fetch")},
                   interval_days, retries, signature,
                   {_times("modified", "last_seen", "fetch_time")},
                   {host} AS host, domain, seed_score IS NOT NULL AS seed, inlinks, priority,
                   found >> {schema.DEPTH_SHIFT} AS depth, via, parent, hops, target, last_run
            FROM {store.crawldb()}""",
        "outcomes": rows.replace("{}", outcomes),
        "requests": rows.replace("{}", requests),
        "links": f"""
            SELECT run, url AS source, unnest(links) AS target
            FROM {outcomes} WHERE status = 'success'""",
        "sitemap_entries": f"""
            SELECT run, url AS sitemap, unnest(links) AS url, unnest(priorities) AS priority
            FROM {requests} WHERE kind = 'sitemap'""",
        "unfollowed": f"""
            SELECT run, pair[1] AS target, pair[2] AS reason,
                   arg_min(url, seq) AS source, count(*) AS sources
            FROM (SELECT run, seq, url, unnest(unfollowed) AS pair FROM {outcomes}
                  UNION ALL SELECT run, seq, url, unnest(unfollowed) FROM {requests})
            GROUP BY ALL""",
    }
