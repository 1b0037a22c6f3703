"""SQL over the state's Parquet files."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import msgspec

from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.database import Database
from ccbot_py.crawldb.store.database import quoted as quoted
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.crawldb.store.manifest import Manifest, Part
from ccbot_py.errors import RunError
from ccbot_py.urls.normalize import MAX_URL_LENGTH

# Past this DuckDB spills to disk.
MEMORY_LIMIT = "400MB"
MAX_THREADS = 4  # each needs its share of that memory
SMALL_ROWS = 20_000  # up to here, threads and thorough planning cost more than they save
BATCH_BYTES = 32_000_000  # of URLs that are sorted or merged at once
TINY_BYTES = 1_000_000  # of rows whose files are read in one query

S = TypeVar("S", bound=msgspec.Struct)
Map = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]


def quoted_file(path: Path) -> str:
    """A file for DuckDB to read. It takes every name as a glob, so those signs are escaped."""
    return quoted("".join(f"[{sign}]" if sign in "[*?" else sign for sign in str(path)))


def parquet(paths: list[Path]) -> str:
    files = ", ".join(map(quoted_file, paths))
    if len(paths) == 1:  # the usual case, which is quicker to plan without a list
        return f"read_parquet({files}, hive_partitioning = false)"
    return f"read_parquet([{files}], hive_partitioning = false, union_by_name = true)"


def parquet_options(group_rows: int) -> str:
    """A group of rows is held in memory while it is written."""
    return f"FORMAT parquet, ROW_GROUP_SIZE {group_rows}, ROW_GROUP_SIZE_BYTES {BATCH_BYTES}"


def empty(columns: Mapping[str, str]) -> str:
    nulls = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in columns.items())
    return f"(SELECT {nulls} WHERE false)"


class Store:
    def __init__(self, directory: Directory, spill: Path) -> None:
        self.directory = directory
        self._spill = spill
        self.spread(map_here, 1)

    def spread(self, map: Map, width: int) -> None:
        """`map` calls a function on each item, `width` at once: here, or on a cluster."""
        self.map, self.width = map, width

    def __reduce__(self) -> tuple[object, ...]:
        """A copy, here or on another machine, has a connection of its own."""
        return Store, (self.directory, self.directory.scratch_path().with_suffix(""))

    @cached_property
    def _database(self) -> Database:
        database = Database(self._spill, MEMORY_LIMIT, keeps_order=False)
        _size_up(database, sum(part.rows for part in self.manifest.parts()))
        return database

    @property
    def db(self) -> duckdb.DuckDBPyConnection:
        return self._database.connection

    @property
    def manifest(self) -> Manifest:
        return self.directory.manifest

    def expect_any_query(self) -> None:
        """Such as a user's own, which may join small tables into a huge one."""
        self._database.expect_large_work(_threads())

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        rows: list[Any] = self.db.execute(sql, parameters or None).fetchall()
        return rows

    def structs(self, kind: type[S], sql: str, *parameters: Any) -> list[S]:
        """The rows as values of `kind`, whose fields the columns are named for."""
        rows = self.rows(sql, *parameters)
        names = [column[0] for column in self.db.description]
        return [msgspec.convert(dict(zip(names, row, strict=True)), kind) for row in rows]

    def run(self, sql: str) -> None:
        self.rows(sql)

    def value(self, sql: str, *parameters: Any) -> Any:
        return self.rows(sql, *parameters)[0][0]

    def columns(self, sql: str, *parameters: Any) -> dict[str, Any]:
        """The result as numpy columns. It must hold no NULL."""
        columns: dict[str, Any] = self.db.execute(sql, parameters or None).fetchnumpy()
        return columns

    def rows_at_once(self, table: str, rows: int, most: int) -> int:
        """How many of a table's `rows` to work on together: `most`, or fewer for long URLs."""
        if rows * MAX_URL_LENGTH <= BATCH_BYTES:
            return most
        length = self.value(f"SELECT coalesce(avg(strlen(url)), 1) FROM {table}")
        return max(min(most, int(BATCH_BYTES / length)), 1)

    def table(self, parts: Iterable[Part], columns: Mapping[str, str]) -> str:
        """SQL that stands for these files as one table. To join two, give one an alias."""
        paths = [self.directory.state / part.path for part in parts]
        return parquet(paths) if paths else empty(columns)

    def all_columns(self, parts: Iterable[Part], columns: Mapping[str, str]) -> str:
        """The same, with NULL for each column that files of an older format lack."""
        parts = list(parts)
        table = self.table(parts, columns)
        if all(part.columns == len(columns) for part in parts):
            return table
        return f"(FROM {empty(columns)} UNION ALL BY NAME FROM {table})"

    def in_batches(self, parts: Iterable[Part], columns: Mapping[str, str]) -> Iterator[str]:
        """The same, a file or a few small ones at a time: their links may not fit in memory."""
        batch: list[Part] = []
        for part in parts:
            if batch and sum(each.bytes or TINY_BYTES for each in [*batch, part]) > TINY_BYTES:
                yield self.all_columns(batch, columns)
                batch = []
            batch.append(part)
        if batch:
            yield self.all_columns(batch, columns)

    def crawldb(self, *parts: Part) -> str:
        return self.table(parts or self.manifest.crawldb.values(), schema.CRAWLDB)

    def outcomes(self, runs: Iterable[int] | None = None) -> str:
        return self.all_columns(_of_runs(self.manifest.outcomes, runs), schema.OUTCOMES)

    def requests(self, runs: Iterable[int] | None = None) -> str:
        return self.all_columns(_of_runs(self.manifest.requests, runs), schema.REQUESTS)

    def write(self, table: str, select: str, group_rows: int = 60_000) -> Part:
        """Write a file for the next commit."""
        path = self.directory.new_path(table)
        options = f"{parquet_options(group_rows)}, COMPRESSION zstd"
        target = quoted(self.directory.state / path)
        return Part(path, self._copy(select, target, f"{options}, USE_TMP_FILE false"))

    def write_scratch(
        self, select: str, *parameters: Any, group_rows: int = 60_000
    ) -> tuple[Path, int]:
        """A file that passes rows from one step to the next, and how many it has."""
        path = self.directory.scratch_path()
        return path, self._copy(select, quoted(path), parquet_options(group_rows), *parameters)

    def _copy(self, select: str, target: str, options: str, *parameters: Any) -> int:
        rows: int = self.value(f"COPY ({select}) TO {target} ({options})", *parameters)
        _size_up(self._database, rows)
        return rows

    def rewrite_all(self, select: Callable[[str], str]) -> None:
        """Replace the CrawlDb at the next commit. `select` is given each partition as a table."""
        for number, part in list(self.manifest.crawldb.items()):
            self._put(number, self.write("crawldb", select(self.crawldb(part))))

    def rewrite_each(self, partitions: list[int], select: Callable[[int], str]) -> None:
        """Replace some, through `map`. So `select` cannot rely on our temporary tables."""
        parts = self.map(lambda number: self.write("crawldb", select(number)), partitions)
        for number, part in zip(partitions, parts, strict=True):
            self._put(number, part)

    def _put(self, partition: int, part: Part) -> None:
        self.manifest.crawldb[partition] = part
        if not part.rows:
            del self.manifest.crawldb[partition]

    def close(self) -> None:
        if database := self.__dict__.pop("_database", None):
            database.close()


def _size_up(database: Database, rows: int) -> None:
    if rows > SMALL_ROWS:
        database.expect_large_work(_threads())


def _threads() -> int:
    return min(os.cpu_count() or 1, MAX_THREADS)


def map_here(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    return [function(item) for item in items]


@contextmanager
def open_store(directory: Directory, spill: Path) -> Iterator[Store]:
    """A store whose damaged files are named, which DuckDB's own errors often fail to do."""
    with closing(Store(directory, spill)) as store:
        try:
            yield store
        except (duckdb.OutOfMemoryException, duckdb.InterruptException):
            raise
        except duckdb.Error:
            refuse_damage(directory)
            raise


def refuse_damage(directory: Directory) -> None:
    directory.load()
    for part in directory.manifest.parts():
        path = directory.state / part.path
        if not path.exists():
            raise RunError(f"{path} is missing; restore it from a backup")
        try:
            with duckdb.connect(config={"memory_limit": MEMORY_LIMIT, "threads": 1}) as db:
                db.execute(f"SELECT max(hash(COLUMNS(*))) FROM {parquet([path])}").fetchall()
        except duckdb.OutOfMemoryException:
            continue
        except duckdb.Error:
            raise RunError(f"{path} is damaged; restore it from a backup") from None


def _of_runs(parts: list[Part], runs: Iterable[int] | None) -> list[Part]:
    wanted = None if runs is None else set(runs)
    return [part for part in parts if wanted is None or part.run in wanted]
