"""Dedup and orphans: states that come from comparing entries, not from fetching them."""

from ccbot_py.crawldb.datum import MAX_RETRIES
from ccbot_py.crawldb.linked import renew_links
from ccbot_py.crawldb.store.sql import Store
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
    crawldb = store.crawldb()
    duplicate, orphan = int(State.db_duplicate), int(State.db_orphan)
    store.run(f"""
        CREATE OR REPLACE TEMP TABLE marked AS
        SELECT url, any_value(shard) AS shard, max(state) AS state FROM (
            SELECT url, shard, {duplicate} AS state FROM ({_copies(crawldb)})
            UNION ALL SELECT url, shard, {duplicate} FROM ({_needless_redirects(crawldb)})
            UNION ALL SELECT url, shard, {orphan} FROM ({_orphans(crawldb, now)})
        ) GROUP BY url""")
    marks = store.rows(f"""
        SELECT shard % {store.manifest.partitions}, state, count(*) FROM marked GROUP BY ALL""")
    for number in {number for number, _, _ in marks}:
        store.rewrite(
            number,
            f"""SELECT c.* REPLACE (coalesce(m.state, c.state)::TINYINT AS state)
                FROM {store.crawldb(store.manifest.crawldb[number])} AS c
                LEFT JOIN marked AS m USING (url)""",
        )
    if marks or renewed:
        store.directory.commit()
    return {
        "duplicates": sum(count for _, state, count in marks if state == duplicate),
        "orphans": sum(count for _, state, count in marks if state == orphan),
    }


def _copies(crawldb: str) -> str:
    """Of the pages with one signature, all but the best."""
    return f"""
        SELECT url, shard FROM {crawldb}
        WHERE {_HAS_CONTENT} AND hash(signature) IN (
            SELECT hash(signature) FROM {crawldb} WHERE {_HAS_CONTENT} AND signature IS NOT NULL
            GROUP BY ALL HAVING count(*) > 1)
        QUALIFY row_number() OVER (PARTITION BY signature ORDER BY {_BEST_FIRST}) > 1"""


def _needless_redirects(crawldb: str) -> str:
    """Redirects to a URL that has an entry of its own; of those to any other, all but the best."""
    return f"""
        SELECT url, shard FROM (
            SELECT url, shard, score, target FROM {crawldb} WHERE {_REDIRECTS} AND target <> url
        ) LEFT JOIN (SELECT key AS entry FROM {crawldb}) ON entry = md5_number_lower(target)
        QUALIFY entry IS NOT NULL
             OR row_number() OVER (PARTITION BY target ORDER BY {_BEST_FIRST}) > 1"""


def _orphans(crawldb: str, now: float) -> str:
    dead = f"""state IN ({int(State.db_gone)}, {int(State.db_duplicate)})
               OR (state = {int(State.db_unfetched)} AND retries >= {MAX_RETRIES})"""
    return f"""
        SELECT url, shard FROM {crawldb}
        WHERE seed_score IS NULL AND state <> {int(State.db_orphan)}
          AND {now!r} - last_seen > {DAY} * if({dead}, {DEAD_ORPHAN_DAYS}, {ORPHAN_DAYS})"""
