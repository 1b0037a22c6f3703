"""What the owner says must be archived, and what must not."""

import html
import re

from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.errors import UsageError
from ccbot_py.settings.model import Settings

_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\([\"/nrt])")
_PLAIN_QUOTES = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "\xad": None})


class Expectations:
    def __init__(self, settings: Settings) -> None:
        self.expect = [Glob(pattern) for pattern in settings.expect]
        self.forbid = [Glob(pattern) for pattern in settings.forbid]
        self.forbid_text = {text: _folded(text) for text in settings.forbid_text}
        if not all(self.forbid_text.values()):
            raise UsageError("--forbid-text is empty; give a phrase from the text to keep out")

    def forbidding(self, url: str) -> Glob | None:
        return next((glob for glob in self.forbid if glob.matches(url)), None)

    def expecting(self, url: str) -> Glob | None:
        """--forbid wins, so that `--expect '/*' --forbid '/paid/*'` means what it seems to."""
        glob = next((glob for glob in self.expect if glob.matches(url)), None)
        return glob if glob and not self.forbidding(url) else None

    def leaks(self, text: str, source: str) -> dict[str, str]:
        """The forbidden phrases in a response, each with where it is.

        The WARC keeps the whole source, so a phrase in an attribute or in a script's data counts.
        """
        unescaped = _JSON_ESCAPE.sub(_unescape, html.unescape(source))
        places = {"in the source": _folded(unescaped), "in the text": _folded(text)}
        return {
            phrase: place
            for phrase, folded in self.forbid_text.items()
            for place, content in places.items()
            if folded in content
        }


def _folded(text: str) -> str:
    return " ".join(text.translate(_PLAIN_QUOTES).casefold().split())


def _unescape(match: re.Match[str]) -> str:
    if match[1]:
        return chr(int(match[1], 16))
    return " " if match[2].isalpha() else match[2]
