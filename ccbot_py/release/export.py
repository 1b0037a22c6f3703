"""`ccbot export`: choose the pages of a release, and make a row of each."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import cache
from itertools import starmap, tee
from pathlib import Path

from msgspec import Struct, json

from ccbot_py.archive.stored import PageText, StoredResponse, TextKind
from ccbot_py.archive.stream import work_through
from ccbot_py.archive.tasks import EXTRACT
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.errors import RunError, masked
from ccbot_py.page.media import HTML_TYPES
from ccbot_py.page.own_text import PROSE_TYPES
from ccbot_py.release.api import ArchivedPage, Release
from ccbot_py.release.export_file import ExportRow, write_export
from ccbot_py.release.index.sort import sort_in_little_memory
from ccbot_py.release.index.zipnum import Row
from ccbot_py.release.later_runs import since_archived

_decode_row = json.Decoder(Row).decode
_decode_export_row = json.Decoder(ExportRow).decode


class Exported(Struct, omit_defaults=True):
    """But for the last three, the counts add up to the number of pages that were asked for."""

    file: str
    pages: int
    duplicates: int
    without_text: int
    missing: int = 0  # their files are away, and a crawl has since gone on without them
    disallowed: int = 0  # by robots.txt, since they were archived
    removed: dict[int, int] = {}  # by the status that they answered with at the latest visit
    text_files: int = 0  # which have no WET text
    simplified: int = 0  # their markup is past a limit
    truncated: int = 0  # of the pages that were written
    unconfirmed: int = 0  # an older copy stands, since the latest visit failed or broke off


def export(
    release: Release,
    path: Path,
    pattern: str | None = None,
    crawl: str | None = None,
    keep_duplicates: bool = False,
    text: TextKind = "wet",
    keep_disallowed: bool = False,
) -> Exported:
    counts = Exported(str(path), pages=0, duplicates=0, without_text=0)
    types = HTML_TYPES if text == "wet" else PROSE_TYPES
    pages = _not_removed(release.last_copies(pattern, crawl), counts)
    if not keep_disallowed:
        pages = _allowed(pages, counts)
    pages = _of_types(pages, types, counts)
    pages = _on_disk(release.root, pages, counts)
    # The same bytes give the same WET text, so those copies need no parse.
    if text == "wet" and not keep_duplicates:
        lines = _best_of_each(map(_by_bytes, pages), counts)
        pages = (ArchivedPage(release.root, _decode_row(line)) for line in lines)
    with closing(_texts(release.root, pages, text, counts)) as texts:
        rows: Iterable[ExportRow]
        if text == "wet" or keep_duplicates:
            rows = starmap(_row, texts)
        else:
            rows = map(_decode_export_row, _best_of_each(starmap(_by_text, texts), counts))
        write_export(path, _counted(release.root, pattern, crawl, rows, counts))
    return counts


def _not_removed(pages: Iterable[ArchivedPage], counts: Exported) -> Iterator[ArchivedPage]:
    for page in pages:
        if page.ended_by:
            counts.removed[page.ended_by] = counts.removed.get(page.ended_by, 0) + 1
        else:
            yield page


def _allowed(pages: Iterable[ArchivedPage], counts: Exported) -> Iterator[ArchivedPage]:
    for page in pages:
        if page.disallowed:
            counts.disallowed += 1
        else:
            yield page


def _of_types(
    pages: Iterable[ArchivedPage], media_types: frozenset[str], counts: Exported
) -> Iterator[ArchivedPage]:
    for page in pages:
        if page.media_type in media_types:
            yield page
        elif page.media_type in PROSE_TYPES:
            counts.text_files += 1
        else:
            counts.without_text += 1


def _on_disk(root: Path, pages: Iterable[ArchivedPage], counts: Exported) -> Iterator[ArchivedPage]:
    """A file that has only just gone may be on a disk that is not mounted, so that is an error.

    Once a crawl has missed it, that crawl has asked for its pages again. Those that it could not
    get, as when they are now out of scope, must not stop every later export.
    """
    exists = cache(lambda filename: (root / filename).exists())
    missed = cache(lambda: set(_missed_by_last_run(root)))
    for page in pages:
        filename = page.row["filename"]
        if exists(filename):
            yield page
        elif filename in missed():
            counts.missing += 1
        else:
            raise RunError(
                f"{root / filename} is missing; put it back, or crawl again, or if it is gone"
                f" for good run ccbot drop {page.crawl}"
            )


def _missed_by_last_run(root: Path) -> list[str]:
    directory = Directory(root)
    if directory.exists:
        directory.load()
    return directory.manifest.missing


def _best_of_each(lines: Iterable[bytes], counts: Exported) -> Iterator[bytes]:
    """Of each digest's best `_sort_line`, the JSON, in the order of the index.

    A set of digests would grow with the crawl, so sort by digest on disk, and then back.
    """

    def best_of_each_digest() -> Iterator[bytes]:
        previous = None
        for line in sort_in_little_memory(lines):
            digest = line.partition(b" ")[0]
            if digest == previous:
                counts.duplicates += 1
            else:
                yield line.partition(b"\t")[2]
            previous = digest

    for line in sort_in_little_memory(best_of_each_digest()):
        yield line.partition(b"\t")[2]


def _by_bytes(page: ArchivedPage) -> bytes:
    return _sort_line(page, page.digest, 0, page.row)


def _by_text(page: ArchivedPage, found: PageText) -> bytes:
    """First comes a page that calls itself canonical, and last one that names another."""
    rank = {page.url: 0, None: 1}.get(found.canonical, 2)
    return _sort_line(page, found.digest, rank, _row(page, found))


def _sort_line(page: ArchivedPage, digest: str, rank: int, value: object) -> bytes:
    """Sorts by digest, by rank, https first, and shortest first. Past a tab, as the index does."""
    scheme_rank = 0 if page.url.startswith("https:") else 1
    by_digest = f"{digest} {rank} {scheme_rank} {len(page.url):09}"
    by_key = f"{page.row['urlkey']} {page.url}"
    return f"{by_digest}\t{by_key}\t".encode() + json.encode(value) + b"\n"


def _texts(
    root: Path, pages: Iterable[ArchivedPage], kind: TextKind, counts: Exported
) -> Generator[tuple[ArchivedPage, PageText], None, None]:
    # `tee` holds on to dozens of items, so it gets index rows, and not pages with their bodies.
    to_read, to_write = tee(page.row for page in pages)
    responses = (StoredResponse(ArchivedPage(root, row).response, kind=kind) for row in to_read)
    with closing(work_through(EXTRACT, responses)) as results:
        for (_, found), row in zip(results, to_write, strict=True):
            counts.simplified += found.is_simplified
            if found.text:
                yield ArchivedPage(root, row), found
            else:
                counts.without_text += 1


def _row(page: ArchivedPage, found: PageText) -> ExportRow:
    is_cut = page.truncated is not None
    return ExportRow(
        page.url, found.title, found.text, found.languages, page.fetched, page.digest, is_cut
    )


def _counted(
    root: Path, pattern: str | None, crawl: str | None, rows: Iterable[ExportRow], counts: Exported
) -> Iterator[ExportRow]:
    unconfirmed = since_archived(root, crawl).unconfirmed
    for row in rows:
        counts.pages += 1
        counts.truncated += row.truncated
        counts.unconfirmed += row.url in unconfirmed
        yield row
    if counts.pages:
        return
    if counts.disallowed:
        raise RunError("robots.txt now disallows these pages; --disallowed exports them anyway")
    if counts.text_files:
        raise RunError("only text files have text here; --text main exports them")
    if counts.removed:
        statuses = " or ".join(map(str, sorted(counts.removed)))
        raise RunError(f"these pages answered {statuses} at the latest visit, so none is exported")
    which = f"that matches {masked(pattern)}" if pattern else "to export"
    raise RunError(f"{root} has no page with text {which}; ccbot lookup lists what it holds")
