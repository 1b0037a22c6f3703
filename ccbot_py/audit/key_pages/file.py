"""Read key pages as people have them: one a line, or in a column of an export."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, takewhile
from pathlib import Path

from ccbot_py.audit.key_pages.model import KeyPages
from ccbot_py.errors import UsageError, masked
from ccbot_py.files import open_text
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import parse_target

MAX_PAGES = 10_000
_QUOTES = "\"'“”‘’<>"
_HOST = r"(?:[\w-]+\.)+[^\W\d_]{2,}(?::\d+)?"
_is_a_page = re.compile(rf"(?i)/|https?://|{_HOST}/").match
_has_a_page_in_a_cell = re.compile(r'[,;\t]"?(?:/|https?://)').search
_is_a_word_for_pages = re.compile("(?:url|uri|address|page|path|link|loc)s?").fullmatch
_is_a_host = re.compile(_HOST).fullmatch
_is_a_host_title = re.compile(r"(?i)host ?(?:name)?").fullmatch
_is_no_page = re.compile(r"(?i)|\(.*\)|(?:grand )?totals?").fullmatch  # analytics says (not set)

Row = tuple[int, list[str]]  # with the number of its line


def read_key_pages(path: Path | str, site: str | None) -> KeyPages:
    """Paths belong to the origin of `site`. Raises UsageError, which names the line."""
    with open_text(path) as file:
        lines = [line.lstrip("\ufeff") for line in file]  # joined files have a BOM in the middle
    if any("\0" in line for line in lines):
        raise UsageError(f"{path} is not UTF-8 text; save it as CSV in UTF-8")
    urls: dict[str, None] = {}
    skipped = []
    try:
        for number, cell in _cells(lines, str(path).lower().endswith(".csv"), site):
            if _is_no_page(cell):
                skipped.append(number)
            else:
                urls[_url(number, cell, site)] = None
    except UsageError as error:
        raise UsageError(f"{path}, {error}") from None
    if not urls:
        raise UsageError(f"{path} names no page; give URLs, or paths that start with /")
    if len(urls) > MAX_PAGES:
        raise UsageError(f"{path} names {len(urls):,} pages, and --pages takes {MAX_PAGES:,}")
    return KeyPages(str(path), list(urls), skipped)


def _cells(lines: list[str], is_csv: bool, site: str | None) -> list[tuple[int, str]]:
    """For each row but the header, the number of its line and its page, or "" if it has none."""
    is_a_report = bool(lines) and _is_a_comment(lines[0])
    lines = ["\n" if _is_a_comment(line) else line for line in lines]
    cells = []
    if is_csv and is_a_report:
        for number in list(_lines_of_other_tables(lines)):
            cells.append((number, ""))
            lines[number - 1] = "\n"
    delimiter = _delimiter(lines, is_csv)
    rows = _split(lines, delimiter) if delimiter else _plain(lines)
    first = next((n for n, (_, row) in enumerate(rows) if any(map(_is_a_page, row))), None)
    if first is None:
        return [(number, row[0]) for number, row in rows if _is_the_site(row[0], site)]
    start = _header_end([row for _, row in rows[:first]])
    above, rows = rows[:start], rows[start:]
    header = above[-1][1] if above else []
    column = _column(header, rows, site)
    _refuse_uneven(rows, header)
    for number, row in above:
        if _is_a_mistyped_page(row, column):
            cells.append((number, row[column]))
        elif row is not header or (len(row) == 1 and not _is_a_title_of_pages(row[0])):
            cells.append((number, ""))
    return sorted(cells + [(number, _page(row, column, header)) for number, row in rows])


def _is_a_comment(line: str) -> bool:
    """A first column may be titled `#`, and may hold a name such as `#1 in sales`."""
    text = line.strip().lstrip('"')
    is_a_row = re.match('#"?[,;\t]"?\\w', text) or _has_a_page_in_a_cell(text)
    return text[:-1] == "sep=" or (text.startswith("#") and not is_a_row)


def _lines_of_other_tables(lines: list[str]) -> Iterator[int]:
    """A report from analytics has more tables, such as views by day, with blank lines between."""
    for is_blank, group in groupby(enumerate(lines, 1), lambda each: each[1].isspace()):
        table = dict(group)
        cells = (cell.strip('" ') for line in table.values() for cell in re.split("[,;\t]", line))
        if not is_blank and len(table) > 1 and not any(map(_is_a_page, cells)):
            yield from table


def _delimiter(lines: list[str], is_csv: bool) -> str | None:
    """None for a plain list, in which a comma or a semicolon belongs to the URL."""
    unquoted = [
        re.sub('"[^"]+"(?=[,;\t])|(?<=[,;\t])"[^"]+"', '""', line.strip()) for line in lines
    ]
    sample = list(filter(None, unquoted))[:50]
    # A decimal comma may be on every line of data, but it is not in the header.
    best = max("\t;,", key=lambda mark: sum(mark in line for line in sample))
    above = list(takewhile(lambda line: not _is_a_page(line.lstrip(_QUOTES)), sample))
    below = sample[len(above) :]
    if above and not any(best in line for line in above):
        return "\t" if is_csv else None  # the header has one column
    if is_csv or not below or (best == "\t" and any(best in line for line in below)):
        return best
    return best if above and all(best in line for line in below) else None


def _plain(lines: list[str]) -> list[Row]:
    rows = []
    for number, line in enumerate(lines, 1):
        text = re.sub(r"\s#.*", "", line).strip().rstrip(",;").strip(_QUOTES)
        if _is_a_page(text) and (stray := re.search(r"\s.*|[,;](?:/|https?://).*", text)):
            raise UsageError(
                f"line {number}: unexpected '{masked(stray[0].strip())[:60]}'; give one page a "
                "line, and write a space in it as %20"
            )
        if text:
            rows.append((number, [text]))
    return rows


def _split(lines: list[str], delimiter: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, number = [], 1
    try:
        for cells in reader:
            # A quote that is never closed would swallow the rows below it.
            if any(re.search(r"\n(?:/|https?://)", cell) for cell in cells):
                raise UsageError(f"line {number}: a quote is never closed")
            if _filled(cells := [cell.strip() for cell in cells]):
                rows.append((number, cells))
            number = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"line {number}: {error}") from None
    return rows


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _header_end(rows: list[list[str]]) -> int:
    """How many of the rows above the first page are titles and the header, which is the last."""
    ranks = [(_filled(row), any(map(_is_a_title_of_pages, row))) for row in rows]
    return ranks.index(max(ranks)) + 1 if rows else 0


def _is_a_title_of_pages(cell: str) -> bool:
    """`Page path` is, and `Page title` is not."""
    words = set(re.findall("[a-z]+", cell.lower()))
    return "title" not in words and any(map(_is_a_word_for_pages, words))


def _column(header: list[str], rows: list[Row], site: str | None) -> int:
    """The first with the site's pages under a fitting title, or else the only one with pages."""
    pages = [(n, cell) for _, row in rows for n, cell in enumerate(row) if _is_a_page(cell)]
    ours = {n for n, cell in pages if _is_on_the_site(cell, site)}
    columns = sorted({n for n, _ in pages}, key=lambda n: (n not in ours, n))
    titled = [n for n in columns if header[n:] and _is_a_title_of_pages(header[n])]
    rivals = [n for n in titled if n in ours] if titled else columns
    is_plainly_titled = bool(titled) and len(header[titled[0]].split()) == 1
    if rivals[1:] and not is_plainly_titled:
        number = next(number for number, cells in rows if any(map(_is_a_page, cells[1:])))
        raise UsageError(f"line {number}: several columns hold pages; title the right one URL")
    return (titled or columns)[0]


def _page(row: list[str], column: int, header: list[str]) -> str:
    """Analytics may give the host of a path in a column of its own."""
    cell = row[column] if row[column:] else ""
    for title, host in zip(header, row, strict=False):
        if cell.startswith("/") and _is_a_host_title(title) and _is_a_host(host):
            return host + cell
    return cell


def _refuse_uneven(rows: list[Row], header: list[str]) -> None:
    """A comma in a URL that has no quotes would cut it short."""
    width = len(header) or min(len(cells) for _, cells in rows)
    for number, cells in rows:
        if any(cells[width:]) and not _is_no_page(cells[0]):
            raise UsageError(f"line {number}: it has more cells than the rest; put quotes round it")


def _is_a_mistyped_page(row: list[str], column: int) -> bool:
    """Above the first page, `pricing`, `about.html` and `1. /about` are not taken for titles."""
    cell = row[column] if row[column:] else ""
    if " " in cell:
        return bool(re.search(r"://|\s/\w", cell)) and len(row) == 1
    if _is_a_title_of_pages(cell) and "/" not in cell:
        return False
    return bool(re.search(r"\w[./]\w|/$", cell)) or (len(row) == 1 and cell.islower())


def _is_on_the_site(page: str, site: str | None) -> bool:
    host = re.sub(r"(?i)^https?://", "", page).partition("/")[0].partition(":")[0]
    return not host or _is_the_site(host, site)


def _is_the_site(cell: str, site: str | None) -> bool:
    return site is not None and parts.site(cell.lower()) == parts.site(parts.host(site))


def _url(number: int, cell: str, site: str | None) -> str:
    shown = f"line {number}: '{masked(cell)[:80]}'"
    if not (_is_a_page(cell) or _is_the_site(cell, site)):
        raise UsageError(f"{shown} is no URL, and no path that starts with /")
    if "*" in cell.partition("?")[0]:
        raise UsageError(f"{shown} is a pattern; list the pages, or use --expect")
    if re.search("#[!/].", cell):
        raise UsageError(f"{shown} needs a URL of its own, since CCBot never sees what follows #")
    if re.match(r"(?i)https?://[^/?#]*@", cell):
        raise UsageError(f"{shown} has a user or password, which belong on the command line")
    if cell.startswith("/"):
        if not site:
            raise UsageError(f"{shown} is a path, so name its site too")
        cell = parts.origin(site) + cell
    elif site and not re.match("(?i)https?://", cell):
        cell = f"{site.partition(':')[0]}://{cell}"
    try:
        return parse_target(unicodedata.normalize("NFC", cell))  # macOS takes accents apart
    except UsageError as error:
        raise UsageError(f"line {number}: {error}") from None
