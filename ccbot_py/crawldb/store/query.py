"""A user's own SQL, which can read the views and nothing else."""

from collections.abc import Iterator
from typing import Any

import duckdb

from ccbot_py.crawldb.store.sql import Store, quoted, quoted_file, refuse_damage
from ccbot_py.errors import UsageError

URL_INDEX = "cc-index/table/cc-main/warc"


def query(store: Store, sql: str) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """The column names and the rows."""
    root = store.directory.root
    files = [store.directory.state / part.path for part in store.manifest.parts()]
    if "ccindex" in sql.lower() and (index := sorted((root / URL_INDEX).glob("*/*/*.parquet"))):
        names = ", ".join(map(quoted_file, index))
        table = f"read_parquet([{names}], hive_partitioning = true)"
        store.run(f"CREATE TEMP VIEW ccindex AS FROM {table}")
        files += index
    store.expect_any_query()
    allowed = ", ".join(f"{quoted(path)}, {quoted_file(path)}" for path in files)
    store.run(f"""
        SET preserve_insertion_order = true; SET allowed_paths = [{allowed}]::VARCHAR[];
        SET enable_external_access = false; SET lock_configuration = true""")
    try:
        statements = store.db.extract_statements(sql)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise UsageError("db sql is read-only: give it one SELECT, DESCRIBE or SHOW statement")
        result = store.db.execute(sql)
    except duckdb.Error as error:
        raise _bad_query(store, error) from None
    return [column[0] for column in result.description], _rows(store, result)


def _rows(store: Store, result: Any) -> Iterator[tuple[Any, ...]]:
    try:
        while rows := result.fetchmany(10_000):
            yield from rows
    except duckdb.Error as error:
        raise _bad_query(store, error) from None


def _bad_query(store: Store, error: duckdb.Error) -> UsageError:
    if not isinstance(
        error, duckdb.ParserException | duckdb.BinderException | duckdb.CatalogException
    ):
        refuse_damage(store.directory)
    return UsageError(" ".join(str(error).partition("\nLINE ")[0].split()))
