"""Index lines for captures that no index has yet."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ccbot_py.archive.derived import derive_line
from ccbot_py.archive.layout import SUBSETS, segment_start
from ccbot_py.archive.reader import captures, stored_exchange
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.errors import RunError
from ccbot_py.page.parse import read_head
from ccbot_py.release.index.sort import sort_in_little_memory
from ccbot_py.release.index.zipnum import parse_line
from ccbot_py.release.inventory import Serial


def unreleased_lines(root: Path, serials: list[Serial], prefixes: list[str]) -> Iterator[bytes]:
    """As an index would give them: those that start with a prefix, sorted, without line ends."""
    starts = tuple(prefix.encode() for prefix in prefixes)
    wanted = (line for line in _all_lines(root, serials) if line.startswith(starts))
    return (line.rstrip() for line in sort_in_little_memory(wanted))


def _all_lines(root: Path, serials: list[Serial]) -> Iterator[bytes]:
    directory = Directory(root)
    if directory.exists:
        directory.load()
    run = directory.manifest.open_run
    for serial in serials:
        # The files of a run that is under way, or was killed, may end in the middle of anything.
        growing = run is not None and segment_start(serial.segment) >= int(run.started)
        if (root / serial.path("cdx")).exists():
            yield from _saved_lines(root, serial, growing)
        else:
            for subset in SUBSETS:
                try:
                    yield from _scanned_lines(root, serial.path(subset))
                except RunError:
                    if not growing:
                        raise


def _saved_lines(root: Path, serial: Serial, growing: bool) -> Iterator[bytes]:
    """The lines that the crawl wrote beside its WARC files."""
    path = root / serial.path("cdx")
    with path.open("rb") as file:
        for line in file:
            if not growing and not line.endswith(b"\n"):
                raise RunError(f"{path} is cut short; run ccbot release to write it again")
            if not growing or _is_written(root, line):
                yield line


def _is_written(root: Path, line: bytes) -> bool:
    """Whether the line and its record are both on disk, whole."""
    if not line.endswith(b"\n"):
        return False
    row = parse_line(line)
    return int(row["offset"]) + int(row["length"]) <= (root / row["filename"]).stat().st_size


def _scanned_lines(root: Path, filename: str) -> Iterator[bytes]:
    """After `--only-warc` there are no lines. These lack the charset and the languages."""
    for offset, (request, response, *_) in islice(captures(root / filename), 1, None):
        exchange = stored_exchange(response)
        derived = derive_line(response, exchange, read_head(exchange))
        yield derived.index_line(filename, offset + len(request.member))
