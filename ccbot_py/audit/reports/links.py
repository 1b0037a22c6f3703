"""Which pages link to each URL, for the HTML report."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ccbot_py.audit.evidence.ledger import PageRow

if TYPE_CHECKING:  # `history` and `logs` need no DuckDB
    from ccbot_py.crawldb.store.sql import Store

MAX_LINKS = 2_000_000  # in one report, shared between its pages
_BATCH_ROWS = 100


class Inlinks:
    """Pages are named by their place in the ledger. Past MAX_LINKS, the longest lists are cut."""

    def __init__(self, pages: Sequence[PageRow]) -> None:
        self.counts = [0] * len(pages)  # never cut
        self.sources: list[list[int]] = [[] for _ in pages]
        self._places = {page.url: place for place, page in enumerate(pages)}
        self._size = 0
        self._longest = len(pages)

    def add(self, url: str, links: Iterable[str]) -> None:
        source = self._places.get(url)
        if source is None:
            return
        for target in set(map(self._places.get, links)):
            if target is None or target == source:
                continue
            self.counts[target] += 1
            if self.counts[target] <= self._longest:
                self.sources[target].append(source)
                self._size += 1
        while self._size > MAX_LINKS:
            self._longest = min(self._longest, max(self.counts)) * 3 // 4
            for sources in self.sources:
                del sources[self._longest :]
            self._size = sum(map(len, self.sources))


def read_inlinks(store: "Store", pages: Sequence[PageRow]) -> Inlinks:
    """From a check's crawl. Links that were not followed count too."""
    inlinks = Inlinks(pages)
    seen = set()  # a resumed check may have fetched a page twice
    select = f"SELECT url, links, unfollowed FROM {store.outcomes()} WHERE status = 'success'"
    result = store.db.execute(select)
    while batch := result.fetchmany(_BATCH_ROWS):
        for url, links, unfollowed in batch:
            if url not in seen:
                seen.add(url)
                inlinks.add(url, [*(links or ()), *(link for link, _ in unfollowed or ())])
    return inlinks
