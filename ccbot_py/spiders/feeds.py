"""`-o FILE` and `-O FILE`, as Scrapy's setting FEEDS."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError as ScrapyUsageError
from scrapy.extensions.feedexport import FeedExporter
from scrapy.settings import Settings
from scrapy.utils.conf import feed_process_params_from_cli

from ccbot_py.errors import UsageError

Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


def feeds(custom_settings: dict[str, Any], append_to: Files, overwrite: Files) -> dict[str, Any]:
    try:
        chosen = feed_process_params_from_cli(
            Settings(custom_settings), _names(append_to), overwrite_output=_names(overwrite)
        )
    except ScrapyUsageError as error:
        raise UsageError(str(error)) from None
    for uri in map(str, chosen):
        if uri == "stdout:":
            raise UsageError("-o needs a file, since the summary is what goes to stdout")
        # Scrapy would find out only at the first item, and lose them all.
        if "://" not in uri and "%(" not in uri:
            path = Path(uri).absolute()
            nearest = next(each for each in (path, *path.parents) if each.exists())
            if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
                raise UsageError(f"cannot write the items to {uri}")
    return chosen


def appended_files(chosen: dict[Any, Any]) -> list[str]:
    """The feeds' files that already hold something, and will be added to."""
    names = [str(uri) for uri, options in chosen.items() if not options.get("overwrite")]
    return [name for name in names if os.path.isfile(name) and os.path.getsize(name)]


def keep_old_files(crawler: Crawler) -> None:
    """Scrapy would replace the last run's items with an empty feed."""
    if exporter := crawler.get_extension(FeedExporter):
        for slot in exporter.slots:
            slot.store_empty = False


def _names(files: Files) -> list[str]:
    if isinstance(files, str | os.PathLike):
        return [os.fspath(files)]
    return [os.fspath(each) for each in files or ()]
