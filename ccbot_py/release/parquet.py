"""DuckDB, set up to stream rows into a Parquet file in their order and in bounded memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ccbot_py.errors import RunError


@contextmanager
def parquet_writer(
    what: str, scratch: Path, memory_limit: str
) -> Iterator[duckdb.DuckDBPyConnection]:
    """`what` names the file in an error."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": memory_limit,
        "temp_directory": str(scratch),
        "threads": 1,  # more would hold rows back in memory to keep their order
        "autoinstall_known_extensions": False,
    }
    try:
        with duckdb.connect(config=config) as database:
            database.execute("SET enable_progress_bar = false").fetchall()
            yield database
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise RunError(f"cannot write {what}: {str(error).splitlines()[0]}") from None
