"""The opt-out ledger: URLs, folders, hosts and domains that are neither fetched nor indexed."""

import os
import re
from bisect import bisect_right
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from ccbot_py.errors import UsageError, masked
from ccbot_py.files import open_text
from ccbot_py.urls.patterns import parse_pattern, split_pattern, wide_prefixes, without_overlaps
from ccbot_py.urls.surt import surt

LEDGER = "state/optout.txt"
# A pattern, then perhaps a date and a comment. A spreadsheet adds quotes, commas or semicolons.
_LINE = re.compile(r'"?(\S+?)"?(?:[\s,;]+"?(\d{4}-\d\d-\d\d)"?)?(?:\s+#.*)?')


class Entry(Struct):
    pattern: str  # in normal form
    kind: str  # "url", "prefix", "host" or "domain"
    added: str = ""  # an ISO date

    def __str__(self) -> str:
        return f"{self.added:<10}  {self.kind:<6}  {self.pattern}"

    def prefixes(self) -> list[str]:
        url, _ = split_pattern(self.pattern)
        return wide_prefixes(url, "exact" if self.kind == "url" else self.kind)


def parse_entry(text: str, added: str = "") -> Entry:
    pattern = parse_pattern(text)
    kind = "url" if pattern.match_type == "exact" else pattern.match_type
    return Entry(str(pattern), kind, added)


class OptOuts:
    """Entries match by index key, so http and https, and a host's `www.` twin, go together."""

    def __init__(self, root: Path, entries: list[Entry], version: tuple[int, int] | None) -> None:
        self.root = root
        self.entries = entries
        self.prefixes = without_overlaps([p for entry in entries for p in entry.prefixes()])
        self._version = version

    @classmethod
    def load(cls, root: Path) -> "OptOuts":
        version = _version(root)
        return cls(root, _read(root / LEDGER) if version else [], version)

    def refreshed(self) -> "OptOuts":
        """This ledger, or a new one if the file has changed. Cheap enough to call often."""
        return self if _version(self.root) == self._version else self.load(self.root)

    def __bool__(self) -> bool:
        return bool(self.entries)

    def covers(self, url: str) -> bool:
        return bool(self.prefixes) and self._covers_key(surt(url))

    def covers_line(self, index_line: bytes) -> bool:
        return bool(self.prefixes) and self._covers_key(index_line.partition(b" ")[0].decode())

    def _covers_key(self, key: str) -> bool:
        start = f"{key} "
        place = bisect_right(self.prefixes, start)
        return place > 0 and start.startswith(self.prefixes[place - 1])


def add_entries(root: Path, entries: list[Entry]) -> list[Entry]:
    """Append those that are new, and return all as the ledger has them. Queries obey at once."""
    known = {entry.pattern: entry for entry in OptOuts.load(root).entries}
    today = datetime.now(UTC).date().isoformat()
    new = dict.fromkeys(entry.pattern for entry in entries if entry.pattern not in known)
    path = root / LEDGER
    path.parent.mkdir(exist_ok=True)
    with path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        unended = file.read(1) not in b"\n"  # an editor may have left the last line open
        file.write(("\n" * unended + "".join(f"{each}\t{today}\n" for each in new)).encode())
        file.flush()
        os.fsync(file.fileno())
    return [known.get(each.pattern, Entry(each.pattern, each.kind, today)) for each in entries]


def _read(path: Path) -> list[Entry]:
    entries = []
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if (line := line.strip()) and not line.startswith("#"):
                try:
                    entries.append(_parse_line(line))
                except UsageError as error:
                    raise UsageError(f"{path}, line {number}: {error}") from None
    return entries


def _parse_line(line: str) -> Entry:
    if match := _LINE.fullmatch(line):
        return parse_entry(*match.groups(""))
    raise UsageError(
        f"'{masked(line)[:200]}' is not one pattern and, optionally, a date like 2026-01-31"
    )


def _version(root: Path) -> tuple[int, int] | None:
    try:
        status = (root / LEDGER).stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_mtime_ns, status.st_size
