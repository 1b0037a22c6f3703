"""The index rows of a directory's captures, whether or not they have reached an index yet."""

import heapq
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

from msgspec import json

from ccbot_py.archive.derived import derive_line
from ccbot_py.archive.layout import SUBSETS, segment_start
from ccbot_py.archive.reader import captures, stored_exchange
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.errors import RunError
from ccbot_py.page.parse import read_head
from ccbot_py.release.catalog import listed_serials
from ccbot_py.release.index.sort import sort_in_little_memory
from ccbot_py.release.index.zipnum import Index, indexed_crawls
from ccbot_py.release.inventory import Serial, serials_on_disk
from ccbot_py.release.optout import Ledger

Row = dict[str, str]
_decode_fields = json.Decoder(Row).decode


def parse_line(line: bytes) -> Row:
    key, timestamp, fields = line.split(b" ", 2)
    return {"urlkey": key.decode(), "timestamp": timestamp.decode(), **_decode_fields(fields)}


def matching_rows(root: Path, crawls: list[str], prefixes: list[str]) -> Iterator[Row]:
    """The rows that start with a prefix and are not opted out, in index order, with `crawl`."""
    ledger = Ledger.load(root)
    indexed = indexed_crawls(root)
    sources = []
    unreleased: list[Serial] = []
    for crawl in crawls:
        serials = set(serials_on_disk(root, crawl))
        if crawl in indexed:
            serials -= set(listed_serials(root, crawl))
            index = Index(root, crawl)
            sources.append(index.lines(index.blocks(prefixes), prefixes))
        unreleased += serials
    if unreleased:
        starts = tuple(prefix.encode() for prefix in prefixes)
        wanted = (line for line in _unreleased_lines(root, unreleased) if line.startswith(starts))
        sources.append(line.rstrip() for line in sort_in_little_memory(wanted))
    # If a list of files was lost or is out of date, a line comes from two sources.
    for line, _ in groupby(heapq.merge(*sources)):
        if not ledger.covers_line(line):
            row = parse_line(line)
            yield {"crawl": row["filename"].split("/")[1], **row}


def _unreleased_lines(root: Path, serials: list[Serial]) -> Iterator[bytes]:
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
