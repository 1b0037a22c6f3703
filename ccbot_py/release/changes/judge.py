"""When a page counts as changed: the one definition, for the summary, `changes` and `serve`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import Literal

from msgspec import Struct

from ccbot_py.archive.stored import StoredResponse
from ccbot_py.archive.stream import work_through
from ccbot_py.archive.tasks import OWN_TEXT
from ccbot_py.children import usable_cores
from ccbot_py.exchange import Exchange
from ccbot_py.page.own_text import OwnText

SAMPLE = 30  # pages of a host that are searched for an edit that they all share
_MIN_PAGES = 6
_MIN_SHARE = 0.8
_MAX_WORKERS = 4  # by default; each takes about 45 MB

Verdict = Literal["changed", "same-text", "truncated"]


class SiteWide(Struct):
    """Lines that left or entered nearly every page of a host at once: a new footer, say."""

    removed: list[str] = []
    added: list[str] = []


class TextPair(Struct, gc=False):
    """Two versions of a page whose bytes differ."""

    url: str
    before: OwnText
    after: OwnText
    is_cut: bool  # one of them, by the size limit

    @property
    def may_hold_furniture(self) -> bool:
        """Without a <main>, only the other pages can show that a line is the site's."""
        return not (self.before.has_main and self.after.has_main)

    @property
    def addresses_differ(self) -> bool:
        return (self.before.links, self.before.pictures) != (self.after.links, self.after.pictures)

    def lines(self, site_wide: SiteWide) -> tuple[list[str], list[str]]:
        """What is compared."""
        shared = {*site_wide.removed, *site_wide.added} if self.may_hold_furniture else set()
        before, after = (
            [line for line in each.text.split("\n")[:-1] if line not in shared]
            for each in (self.before, self.after)
        )
        if self.is_cut:  # the cut moves with every byte before it
            whole = max(min(len(before), len(after)) - 1, 0)
            return before[:whole], after[:whole]
        return before, after

    def verdict(self, site_wide: SiteWide) -> Verdict:
        before, after = self.lines(site_wide)
        if before != after:
            return "changed"
        return "truncated" if self.is_cut else "same-text"


def text_pairs(
    versions: Iterable[tuple[Exchange, Exchange]], workers: int | None = None
) -> Iterator[TextPair]:
    """This is where pages are parsed."""
    if workers is None:
        workers = min(usable_cores(), _MAX_WORKERS)
    responses = map(StoredResponse, chain.from_iterable(versions))
    with closing(work_through(OWN_TEXT, responses, workers)) as results:
        for (old, before), (new, after) in zip(results, results, strict=True):
            is_cut = bool(old.exchange.truncated or new.exchange.truncated)
            yield TextPair(new.exchange.url, before, after, is_cut)


def find_site_wide(sample: Iterable[TextPair]) -> SiteWide:
    """`sample` is of a host on which the bytes of most pages differ."""
    removed: Counter[str] = Counter()
    added: Counter[str] = Counter()
    pairs = [pair for pair in sample if pair.may_hold_furniture]
    for pair in pairs:
        before, after = map(Counter, pair.lines(SiteWide()))
        removed.update((before - after).keys())
        added.update((after - before).keys())
    least = max(_MIN_PAGES, _MIN_SHARE * len(pairs))
    return SiteWide(
        [line for line, pages in removed.items() if pages >= least],
        [line for line, pages in added.items() if pages >= least],
    )
