"""Depths by the shortest way.

Best-first fetching can reach a page by a long way before a short one. The page's own depth is
then corrected, but not that of the pages beyond it, which `--max-depth` would wrongly cut.
"""

from ccbot_py.crawldb.store.schema import DEPTH_SHIFT
from ccbot_py.crawldb.store.sql import Store


def shorten_depths(store: Store, run: int) -> bool:
    """Follow the run's links again from pages that got shallower. Whether any depth changed."""
    crawldb, outcomes = store.crawldb(), store.outcomes([run])
    store.run(f"""
        CREATE OR REPLACE TEMP TABLE shorter AS
        WITH RECURSIVE reached(url, depth, parent) USING KEY (url) AS (
            SELECT url, found >> {DEPTH_SHIFT}, c.parent FROM {crawldb} AS c JOIN {outcomes} AS o
            USING (url) WHERE found >> {DEPTH_SHIFT} < o.depth
            UNION ALL
            SELECT link, min(step.depth), arg_min(source, step.depth)
            FROM (SELECT unnest(links) AS link, url AS source,
                         r.depth + (status = 'success')::INTEGER AS depth
                  FROM reached AS r JOIN {outcomes} USING (url)) AS step
            JOIN {crawldb} AS c ON c.url = link
            LEFT JOIN recurring.reached AS known ON known.url = link
            WHERE step.depth < coalesce(known.depth, c.found >> {DEPTH_SHIFT})
            GROUP BY link
        )
        SELECT reached.* FROM reached JOIN {crawldb} USING (url)
        WHERE depth < found >> {DEPTH_SHIFT}""")
    if not store.value("SELECT count(*) FROM shorter"):
        return False
    order = f"(found & {2**DEPTH_SHIFT - 1})"
    columns = f"""c.* REPLACE (coalesce((s.depth << {DEPTH_SHIFT}) + {order}, found) AS found,
                               coalesce(s.parent, c.parent) AS parent)"""
    store.rewrite_all(
        lambda table: f"SELECT {columns} FROM {table} c LEFT JOIN shorter s USING (url)"
    )
    store.directory.commit()
    return True
