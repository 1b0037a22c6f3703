"""A closed page's words in another order, as in a table's export. Few of its passages are left."""

from collections.abc import Iterable, Iterator

from ccbot_py.audit.evidence.survey import Copy, Share

_LEAST_WORDS = 30
_SHARE = 0.9


class RareWords:
    """A word is rare if at most one open page has it."""

    def __init__(self) -> None:
        self._originals: dict[str, set[str]] = {}
        self._sought: set[str] = set()  # the originals' words that are rare so far
        self._on_a_page: set[str] = set()
        self._held: dict[str, set[str]] = {}  # by an open URL

    def add_original(self, url: str, words: Iterable[str]) -> None:
        self._originals[url] = set(words)
        self._sought |= self._originals[url]

    def search(self, url: str, words: Iterable[str], is_a_page: bool) -> None:
        held = self._sought.intersection(words)
        if len(held) >= _SHARE * _LEAST_WORDS:
            self._held[url] = held
        if is_a_page:
            self._sought -= held & self._on_a_page
            self._on_a_page |= held

    def found(self) -> Iterator[Copy]:
        suspects = {url: held & self._sought for url, held in self._held.items()}
        suspects = {url: held for url, held in suspects.items() if held}
        for original, words in self._originals.items():
            rare = words & self._sought
            if len(rare) < _LEAST_WORDS:
                continue
            for url, held in suspects.items():
                if len(rare & held) >= _SHARE * len(rare):
                    yield Copy(url, original, Share.MUCH)
