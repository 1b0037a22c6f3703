"""Look a pattern up in every crawl of a release at once."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import json

from ccbot_py.errors import RunError, UsageError
from ccbot_py.release.index.zipnum import Index, indexed_crawls
from ccbot_py.release.optout import Ledger
from ccbot_py.urls.patterns import absolute_url, split_pattern, wide_prefixes

Row = dict[str, str]
_decode_fields = json.Decoder(Row).decode


def parse_line(line: bytes) -> Row:
    key, timestamp, fields = line.split(b" ", 2)
    return {"urlkey": key.decode(), "timestamp": timestamp.decode(), **_decode_fields(fields)}


def released_crawls(root: Path) -> list[str]:
    """Newest first. It is an error to have none."""
    if crawls := indexed_crawls(root):
        return crawls
    if (root / "crawl-data").is_dir():
        raise UsageError(f"{root} has WARC files but no index yet; run ccbot release")
    raise UsageError(f"{root} holds no release; run ccbot crawl first, or give --dir")


def lookup(
    root: Path, pattern: str, match_type: str | None = None, crawl_id: str | None = None
) -> Iterator[Row]:
    """The index rows that match, each with its `crawl`: newest crawl first, then index order."""
    prefixes = wide_prefixes(*split_pattern(pattern, match_type))
    crawls = released_crawls(root)
    if crawl_id and crawl_id not in crawls:
        raise UsageError(f"{root} has no crawl {crawl_id}; its newest is {crawls[0]}")
    ledger = Ledger.load(root)
    for crawl in [crawl_id] if crawl_id else crawls:
        index = Index(root, crawl)
        for line in index.lines(index.blocks(prefixes), prefixes):
            if not ledger.covers_line(line):
                yield {"crawl": crawl, **parse_line(line)}


def newest_capture(root: Path, url: str, crawl_id: str | None = None) -> Row:
    """The row of the newest capture with content. Of URLs that share a key, the one asked for."""
    normal = absolute_url(url.strip())
    scheme_given = url.strip().lower().startswith(("http:", "https:"))
    address = normal.partition("://")[2]

    def preference(row: Row) -> tuple[bool, bool, bool, str, bool, int]:
        return (
            row["url"].partition("://")[2] == address,
            row["url"] == normal if scheme_given else row["status"] in ("200", "304"),
            row["status"] != "304",
            row["timestamp"],
            row["status"] == "200",
            int(row["offset"]),
        )

    if best := max(lookup(root, url, "exact", crawl_id), key=preference, default=None):
        return best
    if Ledger.load(root).covers(normal):
        raise RunError(f"{url} is on the opt-out ledger")
    raise RunError(f"{url} is in no index of {root}; ccbot explain tells why")


def describe(row: Row) -> str:
    """One line for a person to read."""
    time = "{}{}{}{}-{}{}-{}{} {}{}:{}{}:{}{}".format(*row["timestamp"])
    redirect = f" -> {row['redirect']}" if "redirect" in row else ""
    return f"{row['crawl']}  {time}  {row['status']}  {row['mime']:<12}  {row['url']}{redirect}"
