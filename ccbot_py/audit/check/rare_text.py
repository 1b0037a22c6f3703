"""How much each page says that the rest of its site does not.

A page's own words rest on guesses about its markup, which leave out dialogs, footers and the
like. This count takes all the text that CCBot saves, wherever it stands.
"""

from array import array
from collections import Counter
from pathlib import Path

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.stored import capture
from ccbot_py.audit.evidence.survey import Length
from ccbot_py.page.signals.model import CUT
from ccbot_py.page.signals.words import count_words
from ccbot_py.page.source import read_source
from ccbot_py.page.text import extract_text
from ccbot_py.page.tokens import tokenize

_RARE = 2  # pages; a line may be on a post, and on the list that quotes it


def measure_pages(evidence: Evidence, folder: Path) -> dict[str, Length]:
    """This takes time, so it is done only for a baseline."""
    keys: dict[str, int] = {}  # of each page's text; a copy does not make its lines common
    line_keys: dict[int, array[int]] = {}
    words: dict[int, int] = {}
    pages: Counter[int] = Counter()
    for url in filter(evidence.archived, evidence.texts.by_url):
        text = _whole_text(evidence, url, folder)
        keys[url] = key = hash(text)
        if key not in line_keys:
            lines = {hash(line): line for line in text.split("\n")}
            words |= {each: _words_in(line) for each, line in lines.items() if each not in words}
            line_keys[key] = array("q", lines)
            pages.update(line_keys[key])
    return {
        url: Length(
            all_words=sum(words[line] for line in line_keys[key]),
            rare_words=sum(words[line] for line in line_keys[key] if pages[line] <= _RARE),
        )
        for url, key in keys.items()
    }


def _words_in(line: str) -> int:
    return 0 if line.isdigit() else count_words(line)  # a theme may number the lines of code


def _whole_text(evidence: Evidence, url: str, folder: Path) -> str:
    text = evidence.texts.by_url[url]
    if text.endswith(CUT) and (page := capture(folder, evidence.outcomes[url])):
        return extract_text(tokenize(read_source(page).html))
    return text
