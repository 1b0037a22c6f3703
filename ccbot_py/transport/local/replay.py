"""Answer from WARC files. Only offsets are kept in memory."""

import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from ccbot_py.errors import UsageError
from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.transport.inprocess import finish, respond
from ccbot_py.transport.local.held import Held
from ccbot_py.transport.network.http1 import Http1
from ccbot_py.transport.response import Response
from ccbot_py.transport.sources import WARC_SUFFIXES
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import normalize, resolve_location

_SUBSETS = ("warc", "robotstxt", "crawldiagnostics")
_LONGEST_STUB = 1024


class _Capture(NamedTuple):
    """Of two captures of a URL, the greater is replayed."""

    spelled_alike: bool  # "/a//b" may only have redirected to the "/a/b" that it normalises to
    date: str
    file: Path
    offset: int


class Replay:
    knows_whole_origin = True

    def __init__(self, source: Path, prefix: str) -> None:
        self._captures, self._prefix = _index(source), prefix
        self._base = prefix  # what the prefix was called when it was recorded
        origins = recorded_origins(source)
        if prefix and parts.origin(prefix) not in origins:
            if len(origins) > 1:
                raise UsageError(
                    f"{source} holds nothing of {parts.origin(prefix)}; "
                    f"name one of its sites, such as {' or '.join(origins[:3])}"
                )
            self._base = origins[0] + parts.path_and_query(prefix)
            if not any(url.startswith(self._base) for url in self._captures):
                self._base = f"{origins[0]}/"

    async def fetch(self, request: Request) -> Exchange:
        url = request.url
        if url.startswith(self._prefix):
            url = self._base + url.removeprefix(self._prefix)
        else:  # robots.txt, above a sub-path
            url = parts.origin(self._base) + parts.path_and_query(url)
        capture = self._captures.get(url)
        if capture:
            exchange = finish(request, _read(capture, request.content_limit))
            if self._base != self._prefix:
                exchange.headers = [self._renamed(url, *header) for header in exchange.headers]
            return exchange
        if parts.path_and_query(url) == "/robots.txt":
            return respond(request, 404, [], b"")
        raise FetchError("not-archived", "the WARC holds no response for this URL")

    async def close(self) -> None:
        pass

    def contents(self) -> list[Held]:
        """Every URL under the prefix that was captured with status 200."""
        contents = []
        for url, capture in sorted(self._captures.items()):
            if url.startswith(self._base) and (response := _read(capture, 1)).status == 200:
                named = {name.lower(): value for name, value in response.headers}
                kind = named.get("content-type", "").partition(";")[0].strip().lower()
                url = self._prefix + url.removeprefix(self._base)
                contents.append(Held(url, [url], kind))
        return contents

    def _renamed(self, url: str, name: str, value: str) -> tuple[str, str]:
        target = name.lower() == "location" and resolve_location(url, value)
        if target and target.startswith(self._base):
            return name, self._prefix + target.removeprefix(self._base)
        return name, value


def recorded_origins(source: Path) -> list[str]:
    """The origins in a WARC file or crawl directory, the one with most URLs first."""
    return [origin for origin, _ in Counter(map(parts.origin, _index(source))).most_common()]


def _warc_files(source: Path) -> list[Path]:
    if source.is_dir():
        folder = source / "crawl-data" if (source / "crawl-data").is_dir() else source
        if folder.name in _SUBSETS and folder.parent.parent.name == "segments":
            folder = folder.parent
        return sorted(path for path in folder.rglob("*") if path.name.endswith(WARC_SUFFIXES))
    # Common Crawl's layout keeps robots.txt and redirects in two more files of the same name.
    subsets = _SUBSETS if source.parent.name in _SUBSETS else ()
    siblings = (source.parent.parent / subset / source.name for subset in subsets)
    return sorted({source, *filter(Path.is_file, siblings)})


def _index(source: Path) -> dict[str, _Capture]:
    files = _warc_files(source)
    try:
        versions = tuple((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
    captures = _scan(versions)
    if not captures:
        raise UsageError(f"{source} holds no HTTP responses; WAT and WET files cannot be replayed")
    return captures


@lru_cache(1)  # one archive is often mounted for several origins
def _scan(versions: tuple[tuple[Path, int, int], ...]) -> dict[str, _Capture]:
    captures: dict[str, _Capture] = {}
    for file, size, _ in versions:
        for target, date, offset in _responses(file, size):
            if url := normalize(target):
                capture = _Capture(url == target, date, file, offset)
                captures[url] = max(capture, captures.get(url, capture))
    return captures


def _responses(file: Path, size: int) -> Iterator[tuple[str, str, int]]:
    with _records(file) as records:
        try:
            for record in records:
                if record.rec_type == "response":
                    header = record.rec_headers.get_header
                    target = header("WARC-Target-URI", "")  # warcio takes off wget's <brackets>
                    yield target, header("WARC-Date", ""), records.get_record_offset()
        except ArchiveLoadFailed as error:
            # A writer that was killed leaves the first bytes of one last record.
            if "recompress" in str(error) or records.offset <= max(0, size - _LONGEST_STUB):
                raise


@contextmanager
def _records(file: Path, offset: int = 0) -> Iterator[Any]:
    try:
        with file.open("rb") as stream:
            stream.seek(offset)
            yield WARCIterator(stream, no_record_parse=True)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except (ArchiveLoadFailed, zlib.error) as error:
        if "recompress" in str(error):
            raise UsageError(
                f"{file} is gzipped as a whole; repair it with `warcio recompress`, or unzip it"
            ) from None
        raise UsageError(f"{file} is not a WARC file, or is damaged") from None


def _read(capture: _Capture, limit: int) -> Response:
    """Parse the record as if a server had sent it: wget keeps chunks and compression."""
    response, wire = Response(limit), Http1()
    wire.expect(response)
    with _records(capture.file, capture.offset) as records:
        record = next(records)
        try:
            while not response.done and (data := record.raw_stream.read(64 * 1024)):
                wire.feed(data)
        except FetchError as error:
            response.cut(error)
    wire.end()
    response.cut(FetchError("not-archived", "the WARC record is cut short"))
    if reason := record.rec_headers.get_header("WARC-Truncated"):
        response.truncated = reason if reason in ("length", "time") else "disconnect"
    return response
