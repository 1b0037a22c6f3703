"""Look domains up in a ranks file of Common Crawl's, in one pass and without holding it."""

import csv
import glob
import gzip
import re
import zlib
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from msgspec import Struct

from ccbot_py.errors import UsageError
from ccbot_py.urls.domains import registered_domain, reverse_host

COLUMNS = ("harmonicc_pos", "harmonicc_val", "pr_pos", "pr_val", "host_rev", "n_hosts")
_NEEDED = ("harmonicc_pos", "pr_pos", "host_rev")
_MAX_PREAMBLE_LINES = 100
_MAX_LINE_CHARS = 10_000

# DuckDB would hold all of a gzipped file in memory, so it gets the text a piece at a time.
PIECE_BYTES = 64 * 1024 * 1024

# Lines of other domains fall into the group NULL, which gives the last position and any fault.
_SCAN = """
WITH cells AS (
    SELECT c{harmonicc_pos} AS harmonic, c{pr_pos} AS pagerank, c{host_rev} AS name
    FROM read_csv($path, columns = $columns, delim = $delimiter, skip = $skip,
                  header = false, auto_detect = false, quote = '"',
                  null_padding = true, strict_mode = false, parallel = false)
    WHERE CASE WHEN starts_with(c0, '#')  -- a comment, unless it is a spreadsheet's error
               THEN regexp_full_match(c0, '#([A-Z/0]+[!?]|N/A)') ELSE true END
), lines AS (
    SELECT try_cast(harmonic AS DOUBLE) AS h, try_cast(pagerank AS DOUBLE) AS p, harmonic, pagerank,
           name, coalesce(h >= 1 AND p >= 1 AND h = trunc(h) AND p = trunc(p) AND h + p < 1e15
                          AND name IS NOT NULL, false) AS sound,
           lower(CASE WHEN contains(name, ' ') THEN trim(name) ELSE name END) AS host
    FROM cells
), keyed AS (SELECT *, {keys} AS key FROM lines)
SELECT CASE WHEN sound AND key IN (SELECT unnest($wanted::VARCHAR[])) THEN key END,
       min(h), min(p), max(greatest(h, p)) FILTER (sound),
       first([harmonic, pagerank, name])
           FILTER (CASE WHEN sound THEN false ELSE trim(concat(harmonic, pagerank, name)) != '' END)
FROM keyed GROUP BY ALL
"""


class _Layout(Struct):
    delimiter: str
    columns: list[str]
    skip: int  # lines above the first row

    def needed_cells(self, line: str) -> list[str]:
        cells = dict(zip(self.columns, _split(line, self.delimiter), strict=False))
        return [cells.get(column, "") for column in _NEEDED]


def scan_ranks(path: Path, domains: Collection[str]) -> tuple[dict[str, tuple[int, int]], int]:
    """The harmonic and PageRank positions of those domains that are listed, and the last position.

    In a ranking of hosts, a domain stands where its best host does.
    """
    layout = _find_layout(path)
    keys = "host" if "n_hosts" in layout.columns else _host_and_its_domains(domains)
    query = _SCAN.format(keys=keys, **{name: layout.columns.index(name) for name in _NEEDED})
    parameters = {
        "columns": {f"c{number}": "VARCHAR" for number in range(len(layout.columns))},
        "delimiter": layout.delimiter,
        "wanted": [reverse_host(domain) for domain in domains],
    }
    known: dict[str, tuple[int, int]] = {}
    last = 0
    config: dict[str, Any] = {"autoinstall_known_extensions": False}
    with (
        _reading(path),
        duckdb.connect(config=config) as database,
        closing(_pieces(path)) as pieces,
    ):
        for number, piece in enumerate(pieces):
            place = {"path": glob.escape(str(piece)), "skip": 0 if number else layout.skip}
            for key, h, p, greatest, faulty in database.execute(
                query, parameters | place
            ).fetchall():
                if faulty:
                    raise _fault(path, layout, [(cell or "").strip() for cell in faulty])
                last = max(last, int(greatest or 0))
                if key:
                    before = known.get(name := reverse_host(key), (h, p))
                    known[name] = int(min(h, before[0])), int(min(p, before[1]))
    if not last:
        raise _unreadable(path, "it has no rows")
    return known, last


def _pieces(path: Path) -> Generator[Path, None, None]:
    """A temporary file that holds each piece in turn, unpacked and ending with a whole line."""
    with TemporaryDirectory(prefix="ccbot-") as folder, _open(path, "rb") as file:
        piece = Path(folder, "ranks.txt")
        while text := file.read(PIECE_BYTES):
            piece.write_bytes(text + file.readline(_MAX_LINE_CHARS))
            yield piece


def _host_and_its_domains(domains: Collection[str]) -> str:
    """SQL for a reversed host and for its first labels, as many as a wanted domain has."""
    lengths = {name.count(".") + 1 for name in domains if registered_domain(f"www.{name}") == name}
    prefixes = [rf"regexp_extract(host, '^(?:[^.]*\.){{{n - 1}}}[^.]*')" for n in sorted(lengths)]
    return f"unnest([{', '.join(['host', *prefixes])}])"


def _find_layout(path: Path) -> _Layout:
    """From the header, or from the first row of an excerpt that has lost it."""
    with closing(_lines(path)) as lines:
        for number, line in enumerate(islice(lines, _MAX_PREAMBLE_LINES)):
            for delimiter in "\t;,":
                cells = _split(line, delimiter)
                names = [re.sub(r"[ -]", "_", cell.lstrip("#").lower()) for cell in cells]
                if set(_NEEDED) <= set(names):
                    return _Layout(delimiter, names, skip=number + 1)
                if len(cells) in (5, 6) and cells[0].isdigit() and cells[2].isdigit():
                    return _Layout(delimiter, list(COLUMNS[: len(cells)]), skip=number)
    raise UsageError(
        f"{path} is not a ranks file: it needs the tab-separated columns #{', #'.join(COLUMNS[:5])}"
        ", as in Common Crawl's *-domain-ranks.txt.gz"
    )


def _fault(path: Path, layout: _Layout, cells: list[str]) -> UsageError:
    # DuckDB does not count lines, so look for this one again.
    rows = islice(enumerate(_lines(path), 1), layout.skip, None)
    longest = max(cells, key=len)
    found = (n for n, line in rows if longest in line and layout.needed_cells(line) == cells)
    shown = ", ".join(
        f"#{name} is {cell[:60]!r}" for name, cell in zip(_NEEDED, cells, strict=True)
    )
    return UsageError(
        f"{path}, line {next(found, 'unknown')}: {shown}; "
        "a row needs two positions, whole numbers from 1, and a name"
    )


def _lines(path: Path) -> Generator[str, None, None]:
    with _reading(path), _open(path, "rt", "utf-8-sig") as file:
        yield from iter(lambda: file.readline(_MAX_LINE_CHARS), "")


def _open(path: Path, mode: str, encoding: str | None = None) -> Any:
    return (gzip.open if path.suffix == ".gz" else open)(path, mode, encoding=encoding)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise _unreadable(path, str(error).splitlines()[0]) from None
    except UnicodeDecodeError:
        raise _unreadable(path, "save it as UTF-8 text, or name it *.gz if it is gzipped") from None
    except (OSError, EOFError, zlib.error) as error:
        raise _unreadable(path, getattr(error, "strerror", None) or str(error)) from None


def _split(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]


def _unreadable(path: Path, why: str) -> UsageError:
    return UsageError(f"cannot read the ranks file {path}: {why}")
