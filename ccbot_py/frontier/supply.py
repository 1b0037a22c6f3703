"""What the fetcher needs from the CrawlDb, without knowing how it is stored."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import md5
from pathlib import Path
from typing import Protocol

from ccbot_py.outcomes import FetchItem
from ccbot_py.policies.columns import Column


def url_key(url: str) -> int:
    """A URL's 64-bit hash; the same as DuckDB's md5_number_lower."""
    return int.from_bytes(md5(url.encode(), usedforsecurity=False).digest()[8:], "little")


class KeySet:
    """A set of URLs at eight bytes each: their keys, sorted."""

    def __init__(self, sorted_keys: Sequence[int] = ()) -> None:
        self._keys = sorted_keys

    def __contains__(self, key: int) -> bool:
        index = bisect_left(self._keys, key)
        return index < len(self._keys) and self._keys[index] == key


@dataclass
class Past:
    """What the run did before this process took it up."""

    taken: dict[str, int] = field(default_factory=dict)  # outcomes, by host
    targets: list[FetchItem] = field(default_factory=list)  # followed, but without an outcome yet
    sitemaps: dict[str, list[str]] = field(default_factory=dict)  # read; with what each lists


class Supply(Protocol):
    expand: bool  # new links are fetched at once, not left for a later fetch list
    # As of the last checkpoint:
    known: KeySet  # in the CrawlDb
    done: KeySet  # has an outcome in this run
    listed: KeySet  # on the fetch list

    def journal_folder(self) -> Path:
        """A new one at each call."""

    def read(self, limit: int) -> list[FetchItem]:
        """The next part of the fetch list; empty at its end."""

    def checkpoint(self, relist: bool) -> bool:
        """Fold in the older journal. Whether a new fetch list, if asked for, follows."""

    def next_round(self, out_of_time: bool) -> bool:
        """All that was listed is done. Whether a new fetch list follows."""


class Ranking(Protocol):
    def weigh(self, domains: list[str]) -> tuple[Column, list[int]]:
        """Each domain's weight, and how many hosts it may have."""

    def observe(self, host: str, linked_hosts: list[str]) -> None:
        """A page was fetched."""

    @property
    def stale(self) -> bool: ...

    def refresh(self) -> None: ...
