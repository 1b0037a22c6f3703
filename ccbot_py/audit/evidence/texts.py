"""The pages' texts, for the report."""

from ccbot_py.page.signals.model import CUT

MAX_TEXT = 32_000_000  # characters in one report, shared between its pages


class Texts:
    """The pages' texts, in bounded memory: when they outgrow it, the longest are cut."""

    def __init__(self) -> None:
        self.by_url: dict[str, str] = {}
        self._size = 0
        self._longest = 1_000_000

    def add(self, url: str, text: str) -> None:
        if text:
            self.by_url[url] = kept = self._cut(text)
            self._size += len(kept)
        while self._size > MAX_TEXT and self._longest:
            self._longest = self._longest * 3 // 4
            self.by_url = {url: self._cut(text) for url, text in self.by_url.items()}
            self._size = sum(map(len, self.by_url.values()))

    def _cut(self, text: str) -> str:
        return text if len(text) <= self._longest + len(CUT) else text[: self._longest] + CUT
