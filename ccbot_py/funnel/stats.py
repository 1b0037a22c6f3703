"""`ccbot stats`: the funnel of every crawl as CSV files, pictures, one page and a table."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ccbot_py.files import write_output
from ccbot_py.funnel import glossary, series
from ccbot_py.funnel.counts import Funnel
from ccbot_py.funnel.published import COMMON_CRAWL
from ccbot_py.funnel.tables import csv_files

if TYPE_CHECKING:
    from ccbot_py.funnel.plots import Picture


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    text_columns: int = 1  # the rest are numbers
    terms: Mapping[str, str] = {}  # what its words mean, for the page

    def text(self) -> str:
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        formats = [f"{{:{'<>'[n >= self.text_columns]}{width}}}" for n, width in enumerate(widths)]
        lines = ["  ".join(formats).format(*row).rstrip() for row in rows]
        return "\n".join(filter(None, [self.title, *lines, self.note]))


def status_table(funnels: Sequence[Funnel]) -> Table:
    def shares(funnel: Funnel) -> list[str]:
        return [f"{share:.1f}%" for share in series.percentages(series.statuses(funnel)).values()]

    rows = [[funnel.crawl, f"{funnel.fetch_total:,}", *shares(funnel)] for funnel in funnels]
    return Table(
        "Fetch status by crawl",
        ["crawl", "total", *series.statuses(COMMON_CRAWL)],
        [*rows, ["Common Crawl", "", *shares(COMMON_CRAWL)]],
        f"Common Crawl's shares are those of its {COMMON_CRAWL.crawl}.",
        terms=glossary.CRAWL | glossary.STATUSES,
    )


def reason_table(funnel: Funnel) -> Table:
    rows = [
        [status, reason, f"{count:,}"]
        for status in series.statuses(funnel)
        for reason, count in funnel.reasons.get(status, {}).items()
    ]
    note = (
        f"{funnel.fetch_list:,} listed + {funnel.followed_redirects:,} redirect targets = "
        f"{funnel.fetch_total:,} in all; {funnel.pages_released:,} pages released."
    )
    return Table(f"Reasons in {funnel.crawl}", ["status", "reason", "URLs"], rows, note, 2)


def write_stats(folder: Path, funnels: Sequence[Funnel], name: str = "index.html") -> Path:
    """Write the CSV files, the pictures and the page that shows them. Returns the page."""
    from ccbot_py.funnel.plots import funnel_pictures  # matplotlib is slow to import

    tables = [status_table(funnels), reason_table(funnels[-1])]
    write_files(folder, csv_files(funnels))
    return write_page(folder, "Crawler metrics", tables, funnel_pictures(funnels), name)


def write_page(
    folder: Path,
    title: str,
    tables: Sequence[Table],
    pictures: Sequence["Picture"],
    name: str = "index.html",
    links: Mapping[str, str] | None = None,
) -> Path:
    """Write the pictures, and a page that holds its own copies so that it can be sent alone."""
    from ccbot_py.web.pages import render  # a crawl's summary needs only the tables

    images = [(picture, base64.b64encode(picture.png).decode()) for picture in pictures]
    page = render(
        "ccbot_py.funnel", "stats.html", title=title, tables=tables, images=images, links=links
    )
    write_files(folder, {f"{picture.name}.png": picture.png for picture in pictures})
    write_files(folder, {name: page})
    return folder / name


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        with write_output(folder / name) as file:
            file.write(content.encode() if isinstance(content, str) else content)
