"""The manifest names the files that make up the state. Replacing it is the only commit."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

FORMAT_VERSION = 2


class Part(Struct):
    """An immutable Parquet file."""

    path: str  # from state/
    rows: int
    # For outcomes and requests:
    run: int = 0
    bytes: int | None = None  # of the rows as JSON
    columns: int | None = None  # how many; a new format only adds to them


class Run(Struct, kw_only=True):
    id: int
    crawl: str  # the crawl ID
    started: float  # by the crawl's clock; what is due is judged by this
    clock: float  # the latest time in its rows
    wall_started: float
    now: float | None = None  # as given by --now
    revisit: bool = False  # every URL is due
    refetch: bool = False  # the same, and no request is conditional
    staged: bool = False  # begun by `ccbot generate`
    spider: str | None = None  # the class that `--spider` named; only that one resumes the run
    robots_token: str | None = None  # the name for which it read robots.txt
    settings: dict[str, Any] = {}  # what the user chose, for resuming
    unstored: list[str] = []  # the names of those that could not be kept
    crawldb: dict[str, int] = {}  # states before fetching
    rounds: int = 0  # fetch lists made
    outcomes: int = 0
    may_have_redirects: bool = True  # False spares each round the search for them
    finished: bool = False

    @property
    def all_due(self) -> bool:
        return self.revisit or self.refetch


class FetchList(Struct):
    parts: list[Part]

    @property
    def size(self) -> int:
        return sum(part.rows for part in self.parts)


class Manifest(Struct, kw_only=True):
    version: int = FORMAT_VERSION
    generation: int = 0  # counts commits, and makes file names unique
    next_seq: int = 1
    journal: int = 0  # the first that has not been folded in
    partitions: int = 1
    crawldb: dict[int, Part] = {}  # by partition; an empty one has no file
    outcomes: list[Part] = []
    requests: list[Part] = []
    fetch_list: FetchList | None = None
    runs: list[Run] = []
    mounts: dict[str, str | None] = {}  # None stands for an object given to the Python API
    robots_file: str | None = None
    robots_sites: list[str] = []  # those that it speaks for
    needs_secrets: list[str] = []  # origins that were given a password or a header
    settings: dict[str, Any] = {}  # those that a later run continues, such as the scope
    unreleased: list[str] = []  # crawl IDs with captures that no index has yet
    missing: list[str] = []  # WARC files that the last run had to do without

    @property
    def open_run(self) -> Run | None:
        return self.runs[-1] if self.runs and not self.runs[-1].finished else None

    @property
    def size(self) -> int:
        return sum(part.rows for part in self.crawldb.values())

    def parts(self) -> list[Part]:
        listed = self.fetch_list.parts if self.fetch_list else []
        return [*self.crawldb.values(), *self.outcomes, *self.requests, *listed]

    def has_rows(self, run: Run) -> bool:
        return any(part.run == run.id for part in (*self.outcomes, *self.requests))

    def crawl_ids(self) -> list[str]:
        """Of the crawls that fetched anything, oldest first."""
        return sorted({run.crawl for run in self.runs if run.outcomes})


def crawl_id(time: float) -> str:
    year, week, _ = datetime.fromtimestamp(time, UTC).isocalendar()
    return f"CC-MAIN-{year}-{week:02}"


def iso_time(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
