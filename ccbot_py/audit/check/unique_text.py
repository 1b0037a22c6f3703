"""What each page says that no other page of its site does.

A page's own words rest on guesses about its markup, which leave out dialogs, footers and the
like. This takes all the text that CCBot saves, wherever it stands.
"""

from array import array
from collections import Counter
from pathlib import Path

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.stored import capture
from ccbot_py.page.signals.model import CUT
from ccbot_py.page.signals.words import count_words
from ccbot_py.page.source import read_source
from ccbot_py.page.text import extract_text
from ccbot_py.page.tokens import tokenize


class UniqueText:
    """This takes time, so the pages are read only when a baseline needs them."""

    def __init__(self, evidence: Evidence, folder: Path) -> None:
        """`folder` is the check's crawl directory."""
        self._evidence, self.folder = evidence, folder
        self._pages: Counter[int] = Counter()  # that have each line, by its hash
        # By URL, the hash and the words of each line. The lines themselves may not fit in memory.
        self._summaries: dict[str, tuple[array[int], array[int]]] = {}

    def unique_words(self, url: str) -> int:
        self._read_all_once()
        lines = zip(*self._summaries.get(url, ()), strict=True)
        return sum(words for line, words in lines if self._pages[line] == 1)

    def unique_lines(self, url: str) -> list[str]:
        self._read_all_once()
        return [line for line in self.lines(url) if self._pages[hash(line)] == 1]

    def lines(self, url: str) -> list[str]:
        """Each of them once."""
        evidence = self._evidence
        text = evidence.texts.by_url.get(url, "") if evidence.archived(url) else ""
        if text.endswith(CUT) and (page := capture(self.folder, evidence.outcomes[url])):
            text = extract_text(tokenize(read_source(page).html))
        lines = dict.fromkeys(text.split("\n"))
        return [line for line in lines if not line.isdigit()]  # a theme may number code's lines

    def _read_all_once(self) -> None:
        if self._summaries:
            return
        seen: set[int] = set()  # a page under a second URL is no other page
        for url in self._evidence.texts.by_url:
            lines = self.lines(url)
            hashes = array("q", map(hash, lines))
            self._summaries[url] = hashes, array("I", map(count_words, lines))
            if (whole := hash(hashes.tobytes())) not in seen:
                seen.add(whole)
                self._pages.update(hashes)
