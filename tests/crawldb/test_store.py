"""Short cuts for small work must not be taken with large work."""

from contextlib import closing

from ccbot_py.crawldb.store import sql
from ccbot_py.crawldb.store.database import Database
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.crawldb.store.manifest import Part


def short_cuts(database):
    return database.connection.execute("""
        SELECT current_setting('threads') = 1, current_setting('disabled_optimizers') <> '',
               current_setting('disable_parquet_prefetching')""").fetchone()


def test_a_database_is_small_again_for_its_next_user(tmp_path):
    for _ in range(2):
        with closing(Database(tmp_path, "100MB", keeps_order=False)) as database:
            assert short_cuts(database) == (True, True, True)
            database.expect_large_work(threads=2)
            assert short_cuts(database) == (False, False, False)


def test_only_files_that_are_known_to_be_tiny_are_read_together(tmp_path, monkeypatch):
    monkeypatch.setattr(sql, "TINY_BYTES", 100)
    monkeypatch.setattr(sql.Store, "all_columns", lambda _, parts, __: [p.bytes for p in parts])
    parts = [Part("", 1, bytes=size) for size in (60, 40, 1, 500, 1, None, 1)]
    batches = sql.Store(Directory(tmp_path), tmp_path).in_batches(parts, {})
    assert list(batches) == [[60, 40], [1], [500], [1], [None], [1]]
