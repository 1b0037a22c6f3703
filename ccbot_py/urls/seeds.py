"""Seed lists: Nutch's one URL a line, or a spreadsheet's export with a column of URLs."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from msgspec import Struct

from ccbot_py.errors import UsageError, masked
from ccbot_py.files import open_text
from ccbot_py.urls.normalize import normalize, parse_target

_SETTINGS = {"nutch.score": "score", "nutch.fetchinterval": "interval"}
_URL_TITLE = re.compile(
    r"(?:[a-z]+[ _-])?(?:url|uri|address|link|loc|page|seed|site|website|host|hostname|domain)s?"
)
_COMMENT = re.compile(r"\s#.*")
# Commas and semicolons are legal in a URL, so they divide only before what cannot be its rest.
_BETWEEN_CELLS = re.compile(r"[,;]?\s++|[,;](?=nutch\.)|(?<=[/,;])[,;](?=https?://)")
_QUOTES = "\"'“”‘’<>"
# Nothing in such a line can be a quote, a comment, a second column, a setting or a password.
_is_plain_url = re.compile(r"https?://[!#-+\--:<-?A-~]++\n?").fullmatch
_has_credentials = re.compile(r"(?:https?://)?[^/?#]*@", re.IGNORECASE).match


class Seed(Struct, gc=False):
    url: str
    score: float = 1.0
    interval: float | None = None  # seconds between fetches


def read_seeds(path: Path | str) -> Iterator[Seed]:
    """Yield a file's seeds in order, repeats included. A bad line raises UsageError."""
    with open_text(path) as file:
        lines = enumerate(file, 1)
        layout = _Layout(str(path).lower().endswith(".csv"), (line for _, line in lines))
        for number, line in lines:
            if _is_plain_url(line) and (url := normalize(line)):
                layout.started = True
                yield Seed(url)
                continue
            try:
                seed = layout.read(line)
            except csv.Error:
                raise UsageError(f"{path}, line {number}: a quote is never closed") from None
            except UsageError as error:
                raise UsageError(f"{path}, line {number}: {error}") from None
            if seed:
                yield seed


class _Layout:
    """How a file's lines divide into cells. A header row, if there is one, decides."""

    def __init__(self, is_csv: bool, further_lines: Iterator[str]) -> None:
        self.further_lines = further_lines  # a quoted cell may run on into them
        self.is_csv = is_csv
        self.delimiter: str | None = None
        self.titles: list[str] = []
        self.url_column = 0
        self.started = False

    def read(self, line: str) -> Seed | None:
        line = line.lstrip("\ufeff").rstrip()  # joined files have a BOM in the middle
        if line.lstrip('\t ,;"')[:1] in ("", "#") or line[:-1] == "sep=":  # Excel's hint
            return None
        first, self.started = not self.started, True
        if first and self._read_header(line):
            return None
        if self.delimiter:
            cells = _split(line, self.delimiter, self.further_lines)
        else:
            cells = self._untitled_cells(line)
        if len(cells) <= self.url_column:
            raise UsageError(f"the column '{self.titles[self.url_column]}' is missing")
        target = cells[self.url_column]
        if target[:1] in _QUOTES:
            target = target.strip(_QUOTES)
        if _has_credentials(target):
            raise UsageError("a URL with a user or password must be given on the command line")
        return Seed(parse_target(target), **dict(self._settings(cells)))

    def _read_header(self, line: str) -> bool:
        delimiter = _first_delimiter(line)
        titles = [title.lower() for title in _split(line, delimiter or ",")]
        columns = [index for index, title in enumerate(titles) if _URL_TITLE.fullmatch(title)]
        if not columns or ("." in titles[0] and titles[0] not in _SETTINGS):
            return False
        self.delimiter, self.titles = delimiter, titles
        self.url_column = next((index for index in columns if "url" in titles[index]), columns[0])
        return True

    def _untitled_cells(self, line: str) -> list[str]:
        """The URL, then settings and notes."""
        line = _COMMENT.sub("", line).strip()
        if "\t" in line:
            cells = _split(line, "\t")
        elif self.is_csv or line.startswith('"'):
            cells = _split(line, _first_delimiter(line) or ",")
        else:
            cells = _BETWEEN_CELLS.split(line.rstrip(",; "))
            _refuse([cell for cell in cells[1:] if not cell.startswith("nutch.")])
        _refuse([cell for cell in cells[1:] if cell.startswith(("http://", "https://"))])
        return cells

    def _settings(self, cells: list[str]) -> Iterator[tuple[str, float]]:
        """Nutch's settings, as `name=value` cells or as titled columns."""
        for index, cell in enumerate(cells):
            if cell.startswith("nutch.") and index != self.url_column:
                name, _, value = cell.partition("=")
            elif cell and index < len(self.titles) and self.titles[index] in _SETTINGS:
                name, value = self.titles[index], cell
            else:
                continue
            if not (field := _SETTINGS.get(name.strip().lower())):
                raise UsageError(
                    f"unknown setting '{name[:60]}'; use nutch.score or nutch.fetchInterval"
                )
            yield field, _number(name, value)


def _first_delimiter(line: str) -> str | None:
    match = re.match(r'(?:"[^"]*+")?[^\t,;]*+([\t,;])', line)
    return match[1] if match else None


def _split(line: str, delimiter: str, further_lines: Iterable[str] = ()) -> list[str]:
    lines = chain([line], further_lines)
    unclosed = line.count('"') % 2 == 1  # strictness keeps it from swallowing the file unnoticed
    cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=unclosed))
    return [cell.strip() for cell in cells]


def _refuse(stray: list[str]) -> None:
    if stray:
        raise UsageError(
            f"unexpected '{masked(stray[0])[:60]}'; "
            "give one URL a line, and write a space in it as %20"
        )


def _number(name: str, text: str) -> float:
    try:
        if 0 <= (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise UsageError(f"{name} must be a number of 0 or more, such as 2.5, not '{text[:60]}'")
