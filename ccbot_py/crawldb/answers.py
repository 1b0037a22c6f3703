"""What each URL last said. A 304 or a failure leaves that standing, however long ago it was."""

from collections.abc import Iterator

from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.sql import Store


def find_answers(store: Store) -> None:
    """Make the table `answers`: each URL's `key`, and the `seq` of the outcome that stands."""
    store.run(f"""
        CREATE OR REPLACE TEMP TABLE answers AS
        SELECT {schema.key("url")} AS key, max(seq) AS seq FROM {store.outcomes()}
        WHERE fetch_state IN ('success', 'gone', 'redir_temp', 'redir_perm') GROUP BY key""")


def answer_rows(store: Store) -> Iterator[str]:
    """SQL for those outcomes, as many at a time as fit in memory."""
    for rows in store.in_batches(store.manifest.outcomes, schema.OUTCOMES):
        yield f"(FROM {rows} SEMI JOIN answers USING (seq))"
