"""Cleanup: forget URLs that nothing has named for a long time. Captures are not touched."""

from msgspec import Struct

from ccbot_py.crawldb.answers import answer_rows, find_answers
from ccbot_py.crawldb.dedup import DEAD_ORPHAN_DAYS
from ccbot_py.crawldb.linked import renew_links
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.policies.columns import DAY, State

STALE_DAYS = 395.0  # Common Crawl's thirteen months


class Cleanup(Struct):
    dry_run: bool
    removed: int
    remaining: int
    states: dict[str, int]  # of the removed
    examples: list[str]
    spared: int  # stale pages that stay until they have been asked for once more


def cleanup(store: Store, now: float, days: float, gone: bool, dry_run: bool) -> Cleanup:
    """Remove orphans and URLs unseen for `days`, and with `gone` all dead ones. Seeds stay."""
    if store.manifest.runs:
        renew_links(store, store.manifest.runs[-1].clock)  # in case no dedup has
    unseen = f"({now!r} - last_seen) / {DAY}"
    stale = f"""seed_score IS NULL AND (
        {unseen} > {days!r}
        OR (state = {int(State.db_orphan)} AND {unseen} > {DEAD_ORPHAN_DAYS})
        OR (state = {int(State.db_gone)} AND {gone}))"""
    find_answers(store)
    spared = _find_unchecked(store, stale)
    stale += " AND key NOT IN (FROM unchecked)"
    removed = f"(FROM {store.crawldb()} WHERE {stale})"
    counts = store.rows(f"SELECT state, count(*) FROM {removed} GROUP BY state ORDER BY state")
    total = sum(count for _, count in counts)
    result = Cleanup(
        dry_run=dry_run,
        removed=total,
        remaining=store.manifest.size - total,
        states={State(state).name: count for state, count in counts},
        examples=[url for (url,) in store.rows(f"SELECT url FROM {removed} ORDER BY url LIMIT 10")],
        spared=spared,
    )
    if total and not dry_run:
        # Should a page that leads to a removed URL answer 304 for ever, the URL would be lost.
        _find_leads(store, removed)
        is_lead = f"key IN (FROM leads) AND server_time <> {schema.LOST}"
        columns = f"* REPLACE (if({is_lead}, NULL, server_time) AS server_time)"
        store.rewrite_all(lambda table: f"SELECT {columns} FROM {table} WHERE NOT ({stale})")
        store.manifest.fetch_list = None
        store.directory.commit()
    return result


def _find_unchecked(store: Store, stale: str) -> int:
    """Make the table `unchecked`: archived pages that were not asked for since they lost their
    last link, being not yet due, out of scope or beyond a budget. Returns how many.

    Such a page may have been deleted. Were it forgotten, its capture would pass for it for ever.
    """
    starts = f"{[run.started for run in store.manifest.runs]}::DOUBLE[]"
    first_run_unnamed = f"list_min([start FOR start IN {starts} IF start > last_seen])"
    pages = f"SELECT seq FROM {store.outcomes()} WHERE status = 'success'"
    count: int = store.value(f"""
        CREATE OR REPLACE TEMP TABLE unchecked AS
        SELECT key FROM (FROM {store.crawldb()} WHERE {stale}) JOIN answers USING (key)
        WHERE fetch_time < {first_run_unnamed} AND seq IN ({pages})
          AND server_time IS DISTINCT FROM {schema.LOST}""")
    return count


def _find_leads(store: Store, removed: str) -> None:
    """Make the table `leads`: the pages that, when last fetched whole, linked to a removed URL."""
    store.run(f"""
        CREATE OR REPLACE TEMP TABLE removed AS SELECT key FROM {removed};
        CREATE OR REPLACE TEMP TABLE leads (key UBIGINT)""")
    for rows in answer_rows(store):
        store.run(f"""
            INSERT INTO leads SELECT DISTINCT {schema.key("url")}
            FROM (SELECT url, unnest(links) AS link FROM {rows})
            WHERE {schema.key("link")} IN (FROM removed)""")
