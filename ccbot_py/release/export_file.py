"""An export on disk, as JSON Lines or Parquet: written whole, and only over another export."""

import glob
import gzip
import shutil
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import duckdb
import msgspec

from ccbot_py.errors import RunError, UsageError
from ccbot_py.files import atomic_write
from ccbot_py.release.parquet import parquet_writer

SUFFIXES = (".jsonl", ".jsonl.gz", ".parquet")
MEMORY_LIMIT = "300MB"  # for DuckDB
_ROW_GROUP_BYTES = "16MB"
# JSON allows these in a string, but Python's `splitlines` and some editors end a line there.
_LINE_ENDS = {end.encode(): b"\\u%04x" % ord(end) for end in "\x85\u2028\u2029"}


class ExportRow(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    url: str
    title: str
    text: str
    languages: list[str]
    fetched: datetime
    digest: str
    truncated: bool  # not the reason, or loaders would guess no type for a run of nulls


_COLUMNS = dict.fromkeys(ExportRow.__struct_fields__, "VARCHAR") | {
    "languages": "VARCHAR[]",
    "fetched": "TIMESTAMPTZ",
    "truncated": "BOOLEAN",
}


def write_export(path: Path, rows: Iterable[ExportRow]) -> None:
    suffix = next(filter(path.name.lower().endswith, SUFFIXES), None)
    if suffix is None:
        raise UsageError(f"cannot tell the format of {path}; end its name in {', '.join(SUFFIXES)}")
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    _require_replaceable(path, suffix)
    target = path.resolve()  # a link stays a link
    try:
        with atomic_write(target) as file:
            if target.exists():
                shutil.copymode(target, file.name)  # a private file stays private
            if suffix == ".parquet":
                _write_parquet(file, _lines(rows), target.parent)
            elif suffix == ".jsonl.gz":
                with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
                    packed.writelines(_lines(rows))
            else:
                file.writelines(_lines(rows))
            _require_replaceable(path, suffix)  # hours may have passed
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror}") from None


def _lines(rows: Iterable[ExportRow]) -> Iterator[bytes]:
    for row in rows:
        line = msgspec.json.encode(row)
        if not line.isascii():
            for end, escape in _LINE_ENDS.items():
                line = line.replace(end, escape)
        yield line + b"\n"


def _write_parquet(file: BinaryIO, lines: Iterable[bytes], folder: Path) -> None:
    """DuckDB reads and writes only files. They go beside the export, as /tmp may be memory."""
    with TemporaryDirectory(".tmp", ".", folder) as scratch:
        rows, table = Path(scratch, "rows"), Path(scratch, "table")
        with rows.open("wb") as staged:
            longest = max(map(staged.write, lines), default=0)
        with parquet_writer("Parquet", Path(scratch), MEMORY_LIMIT) as database:
            # Or row groups cannot be limited in bytes. One thread keeps the order all the same.
            database.execute("SET preserve_insertion_order = false").fetchall()
            database.execute(
                "COPY (FROM read_json($rows, columns = $columns, format = 'newline_delimited',"
                " hive_partitioning = false, maximum_object_size = $longest)) TO $table"
                f" (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES '{_ROW_GROUP_BYTES}')",
                {
                    "rows": glob.escape(str(rows)),
                    "columns": _COLUMNS,
                    "longest": longest + 1,
                    "table": str(table),
                },
            ).fetchall()
        with table.open("rb") as written:
            shutil.copyfileobj(written, file)


def _require_replaceable(path: Path, suffix: str) -> None:
    if path.exists() and not (path.is_file() and _is_empty_or_export(path, suffix)):
        raise UsageError(f"{path} exists and is not an export; choose another name, or delete it")


def _is_empty_or_export(path: Path, suffix: str) -> bool:
    """By its columns, so an export that someone has added a column to is theirs."""
    if path.stat().st_size == 0:
        return True
    try:
        if suffix == ".parquet":
            with duckdb.connect() as database:
                table = database.read_parquet(
                    glob.escape(str(path.absolute())), hive_partitioning=False
                )
                return table.columns == list(_COLUMNS)
        with gzip.open(path) if suffix == ".jsonl.gz" else path.open("rb") as file:
            msgspec.json.decode(file.readline(), type=ExportRow)
    except (duckdb.Error, ValueError, msgspec.DecodeError, gzip.BadGzipFile, EOFError, zlib.error):
        return False
    return True
