"""What each page says that no other page of its site does.

A page's own words rest on guesses about its markup, which leave out dialogs, footers and the
like. This takes all the text that CCBot saves, wherever it stands.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.stored import capture
from ccbot_py.page.signals.model import CUT
from ccbot_py.page.source import read_source
from ccbot_py.page.text import extract_text
from ccbot_py.page.tokens import tokenize


class UniqueText:
    """This takes time, so it is made only for a baseline."""

    def __init__(self, evidence: Evidence, folder: Path) -> None:
        """`folder` is the check's crawl directory."""
        self._evidence, self._folder = evidence, folder
        self._pages: Counter[int] = Counter()  # that have each line, by its hash

    def unique_lines(self, url: str) -> list[str]:
        if not self._pages:
            self._pages.update(self._hashes_of_all_lines())
        lines = (line for line in self.lines(url) if self._pages[hash(line)] == 1)
        return [line for line in lines if not line.isdigit()]  # a theme may number code's lines

    def lines(self, url: str) -> list[str]:
        """Each of them once."""
        evidence = self._evidence
        text = evidence.texts.by_url.get(url, "") if evidence.archived(url) else ""
        if text.endswith(CUT) and (page := capture(self._folder, evidence.outcomes[url])):
            text = extract_text(tokenize(read_source(page).html))
        return list(dict.fromkeys(text.split("\n")))

    def _hashes_of_all_lines(self) -> Iterator[int]:
        seen: set[int] = set()  # a page under a second URL is no other page
        for url in self._evidence.texts.by_url:
            hashes = tuple(map(hash, self.lines(url)))
            if hash(hashes) not in seen:
                seen.add(hash(hashes))
                yield from hashes
