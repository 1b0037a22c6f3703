"""Find and open web archives: WARC and ARC files, and the WARC files inside a WACZ."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from warcio.archiveiterator import ArchiveIterator, WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.limitreader import LimitReader

from ccbot_py.errors import UsageError
from ccbot_py.transport.sources import ARCHIVE_SUFFIXES

_SUBSETS = ("warc", "robotstxt", "crawldiagnostics")
_ZIP_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and of an extra field


class Archive(NamedTuple):
    """A run of records: a whole file, or one member of a WACZ."""

    file: Path
    start: int
    size: int
    modified: int  # so that a changed file is another archive


def find_archives(source: Path) -> tuple[Archive, ...]:
    archives: list[Archive] = []
    for file in _files(source):
        with _readable(file):
            stat = file.stat()
            spans = _members(file) if file.suffix.lower() == ".wacz" else [(0, stat.st_size)]
            archives += [Archive(file, *span, stat.st_mtime_ns) for span in spans]
    return tuple(archives)


@contextmanager
def open_records(archive: Archive, offset: int = 0) -> Iterator[Any]:
    """warcio's iterator over the records from `offset` on, with their blocks left unparsed."""
    with _readable(archive.file), archive.file.open("rb") as file:
        file.seek(archive.start + offset)
        stream = LimitReader(file, archive.size - offset)
        if archive.file.name.lower().endswith((".arc", ".arc.gz")):
            yield ArchiveIterator(stream, no_record_parse=True, arc2warc=True)
        else:
            yield WARCIterator(stream, no_record_parse=True)


def _files(source: Path) -> list[Path]:
    if source.is_dir():
        folder = source / "crawl-data" if (source / "crawl-data").is_dir() else source
        if folder.name in _SUBSETS and folder.parent.parent.name == "segments":
            folder = folder.parent
        return sorted(
            path for path in folder.rglob("*") if path.name.lower().endswith(ARCHIVE_SUFFIXES)
        )
    # Common Crawl's layout keeps robots.txt and redirects in two more files of the same name.
    subsets = _SUBSETS if source.parent.name in _SUBSETS else ()
    siblings = (source.parent.parent / subset / source.name for subset in subsets)
    return sorted({source, *filter(Path.is_file, siblings)})


def _members(wacz: Path) -> Iterator[tuple[int, int]]:
    """The start and size of each WARC. zipfile's own seek would read all that comes before."""
    with wacz.open("rb") as file, zipfile.ZipFile(file) as package:
        for member in package.infolist():
            if not member.filename.endswith((".warc", ".warc.gz")):
                continue
            if member.compress_type != zipfile.ZIP_STORED:
                raise UsageError(f"{wacz} compresses its WARC files; unzip it and name the folder")
            file.seek(member.header_offset)
            lengths = _ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size))
            yield file.tell() + sum(lengths), member.file_size


@contextmanager
def _readable(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except (ArchiveLoadFailed, zlib.error, zipfile.BadZipFile, struct.error, ValueError) as error:
        if "recompress" in str(error):
            raise UsageError(
                f"{file} is gzipped as a whole; repair it with `warcio recompress`, or unzip it"
            ) from None
        raise UsageError(f"{file} is not a WARC, ARC or WACZ file, or is damaged") from None
