"""Snippets from all over a text. Their hashes show later how much of the text is left.

Only letters count, so no snippet changes with a theme, a layout, a date or a price. Figures are
counted apart: a table may get other ones, but not lose them.
"""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count, takewhile

LENGTH = 16  # letters, which is about three words
TAKEN = 40  # from one text; those of its site's furniture are left out later
KEPT = 16  # of those
_REACH = 2 * LENGTH  # characters, in which so many letters mostly stand
_LONGEST_REACH = 20 * _REACH
_MASK = 0xFFFFFF
_ONLY_DIGITS = bytes(byte if bytes([byte]).isdigit() else ord(" ") for byte in range(256))
_NOT_A_LETTER = re.compile(r"[\W\d_]+")


def take_snippets(lines: Sequence[str], steps: int = TAKEN) -> Iterator[tuple[int, int]]:
    """At even steps through the text: the number of a line, and the hash of a snippet in it."""
    starts = [0, *accumulate(map(len, lines))]
    for step in range(steps if starts[-1] else 0):
        place = starts[-1] * step // steps
        number = bisect_right(starts, place) - 1
        line, at = lines[number], place - starts[number]
        snippet = _letters(line[at : at + _REACH])[:LENGTH]
        if len(snippet) < LENGTH:  # so near its end, among figures, or the whole of a short line
            snippet = _letters(line[max(at - _LONGEST_REACH, 0) : at + _REACH])[-LENGTH:]
        if len(snippet) == LENGTH or (snippet and snippet == _letters(line[:_LONGEST_REACH])):
            yield number, _hash(snippet)


def written(hashes: Iterable[int]) -> str:
    """As a baseline holds them."""
    distinct = list(dict.fromkeys(hashes))
    number = min(KEPT, len(distinct))
    return " ".join(f"{distinct[step * len(distinct) // number]:06x}" for step in range(number))


def snippets_of(text: str) -> str:
    """For a document, which has no furniture."""
    return written(each for _, each in take_snippets([" ".join(text.split())]))


def count_figures(text: str) -> int:
    """Each counts once, so a table that is set to zero has hardly any."""
    figures = set(text.encode(errors="replace").translate(_ONLY_DIGITS).split())
    numbering = takewhile(figures.__contains__, (b"%d" % n for n in count(1)))  # of lines or parts
    return len(figures) - len(list(numbering))


def count_vocabulary(text: str) -> int:
    return len(set(_NOT_A_LETTER.split(text.casefold())) - {""})


def hashes_in(snippets: str) -> set[int]:
    return {int(each, 16) for each in snippets.split()}


def missing_from(lines: Iterable[str], sought: set[int]) -> set[int]:
    """The snippets that stand nowhere in this text, however it is split into lines."""
    plain = list(map(_letters, lines))
    text = "".join(plain)
    missing = sought.difference(_hash(line) for line in plain if len(line) < LENGTH)
    for start in range(len(text)):
        if not missing:
            break
        missing.discard(_hash(text[start : start + LENGTH]))
    return missing


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.casefold())


def _hash(snippet: str) -> int:
    return zlib.crc32(snippet.encode()) & _MASK
