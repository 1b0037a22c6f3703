"""Seed lists: Nutch's one URL a line, or a spreadsheet's export with a column of URLs."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from ccbot_py.errors import UsageError
from ccbot_py.textfiles import open_text
from ccbot_py.urls.normalize import normalize, parse_target

_FIELDS = {"nutch.score": "score", "nutch.fetchinterval": "interval"}
_URL_TITLE = re.compile(
    r"(?:[a-z]+[ _-])?(?:url|uri|address|link|loc|page|seed|site|website|host|hostname|domain)s?"
)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_QUOTES = "\"'“”‘’<>"
# Nothing in such a line can be a quote, a comment, a second column or a setting.
_is_plain_url = re.compile(r"https?://[^\s,;\"]++\n?").fullmatch


class Seed(Struct, gc=False):
    url: str
    score: float = 1.0
    interval: float | None = None  # seconds between fetches


def read_seeds(path: Path | str) -> Iterator[Seed]:
    """Yield a file's seeds in order, repeats included. A bad line raises UsageError."""
    layout = _Layout("," if str(path).lower().endswith(".csv") else None)
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if _is_plain_url(line) and (url := normalize(line)):
                layout.started = True
                yield Seed(url)
                continue
            try:
                seed = layout.read(line)
            except (UsageError, csv.Error) as error:
                raise UsageError(f"{path}, line {number}: {error}") from None
            if seed:
                yield seed


class _Layout:
    """How a file's lines divide into cells. A header row, if there is one, decides."""

    def __init__(self, delimiter: str | None) -> None:
        self.delimiter = delimiter
        self.titles: list[str] = []
        self.url_column = 0
        self.started = False

    def read(self, line: str) -> Seed | None:
        line = line.lstrip("\ufeff").rstrip()  # joined files have a BOM in the middle
        if not line.strip('\t ,;"') or line.lstrip('\t "').startswith("#"):
            return None
        first, self.started = not self.started, True
        if first and self._read_header(line):
            return None
        cells = self._cells(line)
        if len(cells) <= self.url_column:
            raise UsageError(f"the column '{self.titles[self.url_column]}' is missing")
        url = parse_target(
            cells[self.url_column].strip(_QUOTES)
            if _quoted(cells[self.url_column])
            else cells[self.url_column]
        )
        return Seed(url, **dict(self._settings(cells)))

    def _read_header(self, line: str) -> bool:
        delimiter = next((each for each in "\t;," if each in line), self.delimiter)
        titles = [title.lower() for title in _split(line, delimiter or ",")]
        columns = [index for index, title in enumerate(titles) if _URL_TITLE.fullmatch(title)]
        if not columns or any("." in title and title not in _FIELDS for title in titles[:1]):
            return False
        self.delimiter, self.titles = delimiter, titles
        self.url_column = next((index for index in columns if "url" in titles[index]), columns[0])
        return True

    def _cells(self, line: str) -> list[str]:
        if self.titles and self.delimiter:
            return _split(line, self.delimiter)
        if "\t" in line.strip():
            return _split(_COMMENT.sub("", line).strip(), "\t")
        if self.delimiter or line.lstrip().startswith('"'):
            return _split(line, ";" if '";' in line else ",")
        # Commas and semicolons are legal in a URL, so only final ones count as empty cells.
        cells = _COMMENT.sub("", line).rstrip(",; ").split()
        if stray := [cell for cell in cells[1:] if not cell.startswith("nutch.")]:
            raise UsageError(
                f"unexpected '{stray[0][:60]}'; give one URL a line, and write a space in it as %20"
            )
        return cells

    def _settings(self, cells: list[str]) -> Iterator[tuple[str, float]]:
        """Nutch's settings, from `name=value` cells or titled columns. Other cells are notes."""
        titled = zip(self.titles, cells, strict=False)
        named = (
            cell.partition("=")[::2] for cell in cells if cell.startswith("nutch.") and "=" in cell
        )
        for name, value in (*titled, *named):
            if field := _FIELDS.get(name.strip().lower()):
                if value:
                    yield field, _number(name, value.rpartition("=")[2])
            elif name.startswith("nutch."):
                raise UsageError(
                    f"unknown setting '{name[:60]}'; use nutch.score or nutch.fetchInterval"
                )


def _quoted(cell: str) -> bool:
    return cell[:1] in _QUOTES


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _number(name: str, text: str) -> float:
    try:
        if 0 <= (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise UsageError(f"{name} must be a number of 0 or more, such as 2.5, not '{text[:60]}'")
