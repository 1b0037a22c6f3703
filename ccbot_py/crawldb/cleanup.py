"""Cleanup: forget URLs that nothing has named for a long time. Captures are not touched."""

from msgspec import Struct

from ccbot_py.crawldb.dedup import DEAD_ORPHAN_DAYS
from ccbot_py.crawldb.linked import renew_links
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.policies.columns import DAY, State

STALE_DAYS = 395.0  # Common Crawl's thirteen months


class Cleanup(Struct):
    dry_run: bool
    removed: int
    remaining: int
    states: dict[str, int]  # of the removed
    examples: list[str]


def cleanup(store: Store, now: float, days: float, gone: bool, dry_run: bool) -> Cleanup:
    """Remove orphans and URLs unseen for `days`, and with `gone` all dead ones. Seeds stay."""
    if store.manifest.runs:
        renew_links(store, store.manifest.runs[-1].clock)  # in case no dedup has
    unseen = f"({now!r} - last_seen) / {DAY}"
    stale = f"""seed_score IS NULL AND (
        {unseen} > {days!r}
        OR (state = {int(State.db_orphan)} AND {unseen} > {DEAD_ORPHAN_DAYS})
        OR (state = {int(State.db_gone)} AND {gone}))"""
    removed = f"(FROM {store.crawldb()} WHERE {stale})"
    counts = store.rows(f"SELECT state, count(*) FROM {removed} GROUP BY state ORDER BY state")
    total = sum(count for _, count in counts)
    result = Cleanup(
        dry_run=dry_run,
        removed=total,
        remaining=store.manifest.size - total,
        states={State(state).name: count for state, count in counts},
        examples=[url for (url,) in store.rows(f"SELECT url FROM {removed} ORDER BY url LIMIT 10")],
    )
    if total and not dry_run:
        # Should the page that led to a removed URL answer 304 for ever, the URL would be lost.
        store.run(
            f"CREATE OR REPLACE TEMP TABLE leads AS SELECT DISTINCT linked_from FROM {removed}"
        )
        columns = "* REPLACE (if(url IN (FROM leads), NULL, server_time) AS server_time)"
        store.rewrite_all(lambda table: f"SELECT {columns} FROM {table} WHERE NOT ({stale})")
        store.manifest.fetch_list = None
        store.directory.commit()
    return result
