"""A page that was not fetched again, or answered 304, still holds the links that it had."""

from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.policies.columns import State


def renew_links(store: Store, now: float) -> bool:
    """Count as seen `now` the URLs that such pages link to. Whether there were any.

    What we know of a page is trusted until it is due again. The caller commits.
    """
    manifest = store.manifest
    earlier = [part for part in manifest.outcomes if part.run != manifest.runs[-1].id]
    if not earlier:
        return False
    dead = f"{int(State.db_gone)}, {int(State.db_orphan)}"
    store.run(f"""
        CREATE OR REPLACE TEMP TABLE standing AS
        SELECT max(seq) AS seq
        FROM (SELECT {schema.key("url")} AS key, seq FROM {store.outcomes()}
              WHERE status IN ('success', 'redirect'))
        SEMI JOIN (SELECT key FROM {store.crawldb()}
                   WHERE next_fetch > {now!r} AND state NOT IN ({dead})) USING (key)
        GROUP BY key;
        CREATE OR REPLACE TEMP TABLE linked (key UBIGINT)""")
    for rows in store.in_batches(earlier, schema.OUTCOMES):
        store.run(f"""
            INSERT INTO linked SELECT {schema.key("link")} FROM (
                SELECT DISTINCT unnest(links) AS link
                FROM {rows} SEMI JOIN standing USING (seq))""")
    if not store.value("SELECT count(*) FROM linked"):
        return False
    seen = f"if(key IN (FROM linked), greatest(last_seen, {now!r}), last_seen)"
    store.rewrite_all(lambda table: f"SELECT * REPLACE ({seen} AS last_seen) FROM {table}")
    return True
