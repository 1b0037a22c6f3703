"""URLs as 64-bit numbers, so that millions of them fit in memory."""

from bisect import bisect_left
from collections.abc import Sequence
from hashlib import md5


def url_key(url: str) -> int:
    """The same hash as `crawldb.store.schema.key` gives in SQL."""
    return int.from_bytes(md5(url.encode(), usedforsecurity=False).digest()[8:], "little")


class KeySet:
    """A set of URLs at eight bytes each: their keys, sorted."""

    def __init__(self, sorted_keys: Sequence[int] = ()) -> None:
        self._keys = sorted_keys

    def __contains__(self, key: int) -> bool:
        index = bisect_left(self._keys, key)
        return index < len(self._keys) and self._keys[index] == key
