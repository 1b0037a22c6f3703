"""`-o FILE` and `-O FILE`, as Scrapy's setting FEEDS, and a CSV feed that runs no formula."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError as ScrapyUsageError
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FeedExporter
from scrapy.settings import Settings
from scrapy.statscollectors import StatsCollector
from scrapy.utils.conf import feed_process_params_from_cli

from ccbot_py.errors import UsageError
from ccbot_py.files import csv_cell, printable

GUARDED_CELLS = "ccbot/guarded_cells"  # a key of Scrapy's stats
_LINE = re.compile(r"[^\r\n]+")
_SIGNED_NUMBER = re.compile(r"[+-][\d.,]*")


class TextCsvExporter(CsvItemExporter):
    """Scrapy's, except that a crawled page cannot put a formula into a spreadsheet."""

    _stats: StatsCollector | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **options: Any) -> Self:
        exporter = cls(*args, **options)
        exporter._stats = crawler.stats
        return exporter

    def _build_row(self, values: Iterable[Any]) -> Iterator[Any]:
        for value in super()._build_row(values):
            # A spreadsheet that splits on ";" misreads the quotes, so any line may start a cell.
            cell = _LINE.sub(_without_formula, value) if isinstance(value, str) else value
            if self._stats and isinstance(value, str) and cell != value:
                self._stats.inc_value(GUARDED_CELLS)
            yield cell


def _without_formula(line: re.Match[str]) -> str:
    """A line that is harmless stays exactly as it is."""
    text = line[0]
    spaced = " ".join(text.split())  # a tab before "=" does not disarm it
    is_harmless = csv_cell(spaced) == printable(spaced) or _SIGNED_NUMBER.fullmatch(spaced)
    return text if is_harmless else csv_cell(text)


def add_feeds(settings: Settings, append_to: list[str], overwrite: list[str]) -> None:
    """As under `scrapy crawl`, they join the project's feeds and replace the spider's own."""
    if not append_to and not overwrite:
        return
    try:
        chosen = feed_process_params_from_cli(settings, append_to, overwrite_output=overwrite)
    except ScrapyUsageError as error:
        raise UsageError(str(error)) from None
    settings.set("FEEDS", chosen, "cmdline")


def check_writable(chosen: dict[Any, Any]) -> None:
    for uri in map(str, chosen):
        if uri == "stdout:":
            raise UsageError("-o needs a file, since the summary is what goes to stdout")
        # Scrapy would find out only at the first item, and lose them all.
        if "://" not in uri and "%(" not in uri:
            path = Path(uri).absolute()
            nearest = next(each for each in (path, *path.parents) if each.exists())
            if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
                raise UsageError(f"cannot write the items to {uri}")


def appended_files(chosen: dict[Any, Any]) -> list[str]:
    """The feeds' files that already hold something, and will be added to."""
    names = [str(uri) for uri, options in chosen.items() if not options.get("overwrite")]
    return [name for name in names if os.path.isfile(name) and os.path.getsize(name)]


def keep_old_files(crawler: Crawler) -> None:
    """Scrapy would replace the last run's items with an empty feed."""
    if exporter := crawler.get_extension(FeedExporter):
        for slot in exporter.slots:
            slot.store_empty = False
