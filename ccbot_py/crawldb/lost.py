"""Captures that the directory no longer holds, whether they were dropped, deleted or moved.

The CrawlDb outlives the WARC files. A 304 confirms a capture, and a page that is not due relies on
one, so a URL whose capture is lost is due at once, and is asked for whole.
"""

from pathlib import Path

from ccbot_py.crawldb.answers import find_answers
from ccbot_py.crawldb.merge import Merger
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.crawldb.store.sql import Store, parquet


def missing_files(store: Store) -> list[str]:
    """The WARC files that pages were written to, and that are absent or cut short."""
    ends = store.rows(f"""
        SELECT filename, max("offset" + length) FROM {store.outcomes()}
        WHERE filename IS NOT NULL GROUP BY filename ORDER BY filename""")
    return [name for name, end in ends if _size(store.directory.root / name) < end]


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def find_lost(store: Store, files: list[str]) -> None:
    """Make the table `lost`: the URLs of which the archive is wrong without these files.

    Either a page's content is in them, or the 404 or redirect that ended a page is. Where
    `has_older` is true, an outdated capture in another file would pass for the page.
    """
    find_answers(store)
    store.rows("CREATE OR REPLACE TEMP TABLE missing AS SELECT unnest(?::VARCHAR[]) AS name", files)
    outcomes = store.outcomes()
    store.run(f"""
        CREATE OR REPLACE TEMP TABLE lost AS
        SELECT url, key, seq, depth, ended, filename, status = 'success' AS is_page, key IN (
            SELECT {schema.key("url")} FROM {outcomes}
            WHERE status = 'success' AND filename NOT IN (FROM missing)) AS has_older
        FROM {outcomes} JOIN answers USING (seq)
        WHERE filename IN (FROM missing) AND (is_page OR has_older)""")


def ask_again_for_lost(merger: Merger, run: Run) -> None:
    """The caller commits. Schedules stay as they are, and so does every stored row."""
    store, manifest = merger.store, merger.store.manifest
    manifest.missing = missing_files(store)
    if not manifest.missing:
        return
    find_lost(store, manifest.missing)
    _recall_forgotten(merger, run)
    is_lost = "key IN (SELECT key FROM lost)"
    unmarked = f"{is_lost} AND server_time IS DISTINCT FROM {schema.LOST}"
    if not store.value(f"SELECT count(*) FROM {store.crawldb()} WHERE {unmarked}"):
        return
    columns = f"* REPLACE (if({is_lost}, {schema.LOST}, server_time) AS server_time)"
    store.rewrite_all(lambda table: f"SELECT {columns} FROM {table}")
    if fetch_list := manifest.fetch_list:
        fetch_list.parts = [
            store.write("fetchlist", f"SELECT {columns} FROM {store.table([part], {})}")
            for part in fetch_list.parts
        ]


def _recall_forgotten(merger: Merger, run: Run) -> None:
    """Only a new answer can overrule an outdated capture, even if cleanup has removed its URL."""
    store = merger.store
    found = schema.FOUND.format(depth="depth", seq="seq", place=0)
    path, count = store.write_scratch(f"""
        SELECT url, ended AS seen, {found} AS found, 'link' AS via, 0 AS hops
        FROM lost ANTI JOIN {store.crawldb()} USING (key) WHERE has_older""")
    if count:
        merger.merge([[f"FROM {parquet([path])}"]], run.started, run.id)
