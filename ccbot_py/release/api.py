"""`open_release`: read the pages of a crawl directory from Python."""

import os
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ccbot_py.errors import UsageError
from ccbot_py.exchange import Exchange
from ccbot_py.outcomes import BROKE_OFF, TROUBLE_CODES
from ccbot_py.release.index.zipnum import Row, indexed_crawls
from ccbot_py.release.inventory import crawls_on_disk
from ccbot_py.release.rows import by_url, matching_rows
from ccbot_py.urls.patterns import absolute_url, parse_pattern, split_pattern, wide_prefixes

# The WARC reader and the HTML parser are imported on first use: a lookup needs neither.
if TYPE_CHECKING:
    from ccbot_py.page.own_text import OwnText
    from ccbot_py.page.parse import Page
    from ccbot_py.release.changes.compare import Changes

_EVERYTHING = [""]  # as prefixes of index lines


class ArchivedPage:
    """One saved response. Its record is read, and its HTML parsed, only when they are needed."""

    def __init__(self, root: Path, row: Row) -> None:
        self._root = root
        self.row = row  # the fields of its index line
        self.url: str = row["url"]
        self.crawl: str = row["crawl"]
        self.status: int = int(row["status"])
        self.media_type: str = row.get("mime-detected", "")
        self.digest: str = row.get("digest", "")
        self.truncated: str | None = row.get("truncated")
        self.disallowed = False  # by the robots.txt that a later run read
        self.ended_by: int | None = None  # a later status, if the URL has no content any more

    def __repr__(self) -> str:
        return f"<ArchivedPage {self.status} {self.url}>"

    @property
    def fetched(self) -> datetime:
        stamp = self.row["timestamp"]
        return datetime.fromisoformat(f"{stamp[:8]}T{stamp[8:]}").replace(tzinfo=UTC)

    @cached_property
    def response(self) -> Exchange:
        from ccbot_py.archive.reader import record_at, stored_exchange

        path = self._root / self.row["filename"]
        return stored_exchange(record_at(path, int(self.row["offset"]), int(self.row["length"])))

    @property
    def headers(self) -> list[tuple[str, str]]:
        return self.response.headers

    def header(self, name: str) -> str | None:
        """The first value of a header, whatever the case of its name."""
        return self.response.header(name.lower())

    @property
    def body(self) -> bytes:
        return self.response.body

    @property
    def text(self) -> str:
        return self._parsed.text

    @property
    def main_text(self) -> str:
        """Its title, its heading and its own text, without the site's menus and footer."""
        return self._own.text

    @property
    def markdown(self) -> str:
        return self._own.markdown

    @property
    def title(self) -> str:
        return self._parsed.title or ""

    @property
    def languages(self) -> list[str]:
        return self._parsed.languages

    @property
    def links(self) -> list[str]:
        return self._parsed.links

    @property
    def nofollow(self) -> list[str]:
        return self._parsed.nofollow

    @cached_property
    def _parsed(self) -> "Page":
        from ccbot_py.archive.stored import parse_stored

        return parse_stored(self.response, max_links=sys.maxsize)

    @cached_property
    def _own(self) -> "OwnText":
        from ccbot_py.page.own_text import PROSE_TYPES, OwnText, read_own_text

        if self.status != 200 or self.media_type not in PROSE_TYPES:
            return OwnText()
        return read_own_text(self.response, with_markdown=True)


class Release:
    """A crawl directory, for reading. It holds no file open and writes none there."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def __repr__(self) -> str:
        return f"<Release {self.root}>"

    @property
    def crawls(self) -> list[str]:
        """Their IDs, newest first."""
        return sorted({*indexed_crawls(self.root), *crawls_on_disk(self.root)}, reverse=True)

    def pages(
        self, pattern: str | None = None, *, crawl: str | None = None, disallowed: bool = False
    ) -> Iterator[ArchivedPage]:
        """The newest content of each URL that still has any, in index order.

        `disallowed` keeps the pages that robots.txt has closed since. So does naming a `crawl`.
        """
        return _standing(self.last_copies(pattern, crawl), disallowed)

    def last_copies(self, pattern: str | None, crawl: str | None) -> Iterator[ArchivedPage]:
        """As `pages`, with those too that are `disallowed` or `ended_by` a later status."""
        prefixes = _EVERYTHING
        if pattern is not None:
            parsed = parse_pattern(pattern)
            prefixes = wide_prefixes(parsed.url, parsed.match_type)
        self._require(crawl)
        return self._last_copies(prefixes, crawl)

    def page(
        self, url: str, *, crawl: str | None = None, disallowed: bool = False
    ) -> ArchivedPage | None:
        """What `pages` gives for one URL. Without a scheme, https is tried and then http."""
        url = url.strip()
        self._require(crawl)
        pages = _standing(self._last_copies(wide_prefixes(url, "exact"), crawl), disallowed)
        found = {page.url: page for page in pages}
        if url.lower().startswith(("http:", "https:")):
            return found.get(absolute_url(url))
        return found.get(absolute_url(f"https://{url}")) or found.get(absolute_url(url))

    def lookup(
        self, pattern: str, *, match: str | None = None, crawl: str | None = None
    ) -> Iterator[ArchivedPage]:
        """Every capture that matches, of any status: newest crawl first, then index order."""
        prefixes = wide_prefixes(*split_pattern(pattern, match))
        self._require(crawl)
        crawls = self.crawls if crawl is None else [crawl]
        return (
            ArchivedPage(self.root, row)
            for each in crawls
            for row in matching_rows(self.root, [each], prefixes)
        )

    def changes(
        self,
        pattern: str | None = None,
        *,
        from_: str | int | None = None,
        to: str | int | None = None,
        diff: bool = False,
    ) -> "Changes":
        """What `ccbot changes` finds. `from_` and `to` are crawl IDs or numbers of runs."""
        from ccbot_py.release.changes.compare import find_changes

        return find_changes(self.root, pattern, from_, to, diff)

    def _last_copies(self, prefixes: list[str], crawl: str | None) -> Iterator[ArchivedPage]:
        from ccbot_py.release.later_runs import since_archived

        closed = frozenset() if crawl else since_archived(self.root).disallowed
        # The content that a 304 confirms may be in any earlier crawl.
        crawls = [each for each in self.crawls if crawl is None or each <= crawl]
        rows = filter(_tells_of_page, matching_rows(self.root, crawls, prefixes))
        for captures in by_url(rows):
            newest_first = sorted(captures, key=fetch_order, reverse=True)
            latest = newest_first[0]
            copies = [each for each in newest_first if each["status"] == "200"]
            whole = [each for each in copies if each.get("truncated") not in BROKE_OFF]
            if copies and crawl in (None, latest["crawl"]):
                page = ArchivedPage(self.root, (whole or copies)[0])
                page.disallowed = page.url in closed
                if latest["status"] not in ("200", "304"):
                    page.ended_by = int(latest["status"])
                yield page

    def _require(self, crawl: str | None) -> None:
        if crawl is not None and crawl not in self.crawls:
            raise UsageError(f"{self.root} has no crawl {crawl}; its newest is {self.crawls[0]}")


def open_release(directory: str | os.PathLike[str] = "ccbot-data") -> Release:
    """Open a directory that `ccbot crawl` wrote."""
    release = Release(Path(directory).expanduser().absolute())
    if not release.crawls:
        raise UsageError(f"{directory} holds no release; run ccbot crawl first, or give --dir")
    return release


def _tells_of_page(row: Row) -> bool:
    """A server that is slow or in trouble says nothing about whether its page still exists."""
    status = int(row["status"])
    return "/robotstxt/" not in row["filename"] and status not in TROUBLE_CODES and status < 500


def _standing(pages: Iterable[ArchivedPage], disallowed: bool) -> Iterator[ArchivedPage]:
    return (page for page in pages if not page.ended_by and (disallowed or not page.disallowed))


def fetch_order(row: Row) -> tuple[str, str, str, int]:
    """Timestamps are in whole seconds, so segments and offsets settle ties."""
    return row["crawl"], row["timestamp"], row["filename"], int(row["offset"])
