"""DuckDB databases, which are used again: starting one takes as long as ten small queries."""

import os
from collections import defaultdict
from pathlib import Path

import duckdb

MAX_IDLE = 2  # a crawl has two open at once
# Small work is done sooner than it is planned. These steps of DuckDB's planner still pay: they keep
# it from reading or holding what a query does not need.
_ALWAYS_PAY = (
    *("filter_pushdown", "unused_columns", "column_lifetime", "empty_result_pullup"),
    *("build_side_probe_side", "deliminator", "in_clause", "top_n", "cte_inlining"),
)

# By process, because a fork can neither use nor close its parent's. Each has its memory limit.
_idle: defaultdict[int, list[tuple[duckdb.DuckDBPyConnection, str]]] = defaultdict(list)


class Database:
    """One user's database, until `close`. It starts as is quickest for small work.

    It may be lent again, so whatever is made in it must be TEMP, which ends with the connection.
    """

    def __init__(self, spill: Path, memory_limit: str, keeps_order: bool) -> None:
        """Past `memory_limit` DuckDB spills to the folder `spill`."""
        try:
            self._instance, last_limit = _idle[os.getpid()].pop()
        except IndexError:
            self._instance, last_limit = _start(), ""
        self.connection = self._instance.cursor()
        self.connection.execute(f"""
            SET temp_directory = {quoted(spill)};
            SET preserve_insertion_order = {keeps_order}; SET enable_progress_bar = false""")
        # Setting it gives all free memory back to the system, which pays only after large work.
        if memory_limit != last_limit:
            self.connection.execute(f"SET memory_limit = {quoted(memory_limit)}")
        self._memory_limit, self._is_large = memory_limit, False

    def expect_large_work(self, threads: int) -> None:
        if not self._is_large:
            self._is_large = True
            self.connection.execute(f"""
                SET threads = {threads}; RESET async_threads; RESET disabled_optimizers;
                RESET GLOBAL disable_parquet_prefetching; {_keeping("16MB")}""")

    def close(self) -> None:
        self.connection.close()
        idle = _idle[os.getpid()]
        if len(idle) < MAX_IDLE and self._reset():
            idle.append((self._instance, "" if self._is_large else self._memory_limit))
        else:
            self._instance.close()

    def _reset(self) -> bool:
        """DuckDB refuses this once it has spilled, or if its settings have been locked."""
        try:
            self._instance.execute("SET temp_directory = ''")
            if self._is_large:
                _expect_small_work(self._instance)
        except duckdb.Error:
            return False
        return True


def quoted(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def _start() -> duckdb.DuckDBPyConnection:
    instance = duckdb.connect(
        config={
            "threads": 1,
            "async_threads": 0,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
            "write_buffer_row_group_count": 1,
        }
    )
    _expect_small_work(instance)
    return instance


def _expect_small_work(instance: duckdb.DuckDBPyConnection) -> None:
    steps = instance.execute("FROM duckdb_optimizers()").fetchall()
    skipped = ",".join(name for (name,) in steps if name not in _ALWAYS_PAY)
    # Waking another thread to read or write a small file takes longer than doing it here.
    instance.execute(f"""
        SET threads = 1; SET async_threads = 0; SET disabled_optimizers = '{skipped}';
        SET GLOBAL disable_parquet_prefetching = true; {_keeping("128MB")}""")


def _keeping(size: str) -> str:
    """SQL for how much freed memory to keep. Small work would only ask for it again at once."""
    return f"""
        SET allocator_flush_threshold = '{size}';
        SET allocator_bulk_deallocation_flush_threshold = '{size}'"""
