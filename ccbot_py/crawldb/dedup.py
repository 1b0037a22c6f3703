"""Dedup and orphans: states that come from comparing entries, not from fetching them."""

from collections.abc import Callable
from pathlib import Path

from ccbot_py.crawldb.datum import MAX_RETRIES
from ccbot_py.crawldb.linked import renew_links
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.sql import Store, parquet
from ccbot_py.policies.columns import DAY, State

ORPHAN_DAYS = 360
DEAD_ORPHAN_DAYS = 120  # for URLs that are gone or duplicates

# Nutch puts the later fetch second, but then the winner would depend on the order of fetching.
_BEST_FIRST = "score DESC, starts_with(url, 'https:') DESC, length(url), url"
_HAS_CONTENT = f"state IN ({int(State.db_fetched)}, {int(State.db_notmodified)})"
_REDIRECTS = f"state IN ({int(State.db_redir_temp)}, {int(State.db_redir_perm)})"


def dedup(store: Store, now: float) -> dict[str, int]:
    """Mark duplicates and orphans, and return how many of each are new."""
    renewed = renew_links(store, now)
    duplicate, orphan = int(State.db_duplicate), int(State.db_orphan)
    crawldb, partitions = store.crawldb(), store.manifest.partitions
    shares = min(store.width, partitions)

    def find(share: int) -> tuple[Path, int]:
        """Copies can be in any partition, so the work is shared by what they have in common."""

        def ours(column: str) -> str:
            return f"hash({column}) % {shares} = {share}"

        selects = [_copies(crawldb, ours), _orphans(crawldb, ours, now)]
        if any(run.may_have_redirects for run in store.manifest.runs):
            selects.append(_needless_redirects(crawldb, ours))
        return store.write_scratch(" UNION ALL ".join(f"({select})" for select in selects))

    files = dict(store.map(find, list(range(shares))))
    found = parquet(list(files))
    marked = (
        f"(SELECT url, shard % {partitions} AS part, max(state) AS state FROM {found} GROUP BY ALL)"
    )
    marks = []
    if any(files.values()):
        marks = store.rows(f"SELECT part, state, count(*) FROM {marked} GROUP BY ALL")
    store.rewrite_each(
        sorted({number for number, _, _ in marks}),
        lambda number: (
            f"""
            SELECT c.* REPLACE (coalesce(m.state, c.state)::TINYINT AS state)
            FROM {store.crawldb(store.manifest.crawldb[number])} AS c
            LEFT JOIN (FROM {marked} WHERE part = {number}) AS m USING (url)"""
        ),
    )
    if marks or renewed:
        store.directory.commit()
    return {
        "duplicates": sum(count for _, state, count in marks if state == duplicate),
        "orphans": sum(count for _, state, count in marks if state == orphan),
    }


def _copies(crawldb: str, ours: Callable[[str], str]) -> str:
    """Of the pages with one signature, all but the best."""
    return f"""
        SELECT url, shard, {int(State.db_duplicate)} AS state FROM {crawldb}
        WHERE {_HAS_CONTENT} AND hash(signature) IN (
            SELECT hash(signature) FROM {crawldb} WHERE {_HAS_CONTENT} AND signature IS NOT NULL
                AND {ours("signature")}
            GROUP BY ALL HAVING count(*) > 1)
        QUALIFY row_number() OVER (PARTITION BY signature ORDER BY {_BEST_FIRST}) > 1"""


def _needless_redirects(crawldb: str, ours: Callable[[str], str]) -> str:
    """Redirects to a URL that has an entry of its own; of those to any other, all but the best."""
    return f"""
        SELECT url, shard, {int(State.db_duplicate)} FROM (
            SELECT url, shard, score, target FROM {crawldb}
            WHERE {_REDIRECTS} AND target <> url AND {ours("target")}
        ) LEFT JOIN (SELECT key AS entry FROM {crawldb}) ON entry = {schema.key("target")}
        QUALIFY entry IS NOT NULL
             OR row_number() OVER (PARTITION BY target ORDER BY {_BEST_FIRST}) > 1"""


def _orphans(crawldb: str, ours: Callable[[str], str], now: float) -> str:
    dead = f"""state IN ({int(State.db_gone)}, {int(State.db_duplicate)})
               OR (state = {int(State.db_unfetched)} AND retries >= {MAX_RETRIES})"""
    return f"""
        SELECT url, shard, {int(State.db_orphan)} FROM {crawldb}
        WHERE seed_score IS NULL AND state <> {int(State.db_orphan)} AND {ours("key")}
          AND {now!r} - last_seen > {DAY} * if({dead}, {DEAD_ORPHAN_DAYS}, {ORPHAN_DAYS})"""
