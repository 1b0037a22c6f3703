"""Short passages from all over a text. Their hashes show later how much of the text is left.

Only letters and digits count, so a new theme, layout or spacing changes no passage.
"""

import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from ccbot_py.page.signals.phrases import letters

LENGTH = 16  # letters, which is about three words
TAKEN = 40  # from one text; those of its site's furniture are left out later
KEPT = 16  # of those
_REACH = 2 * LENGTH  # characters, in which so many letters mostly stand
_MASK = 0xFFFFFF


def take_passages(lines: Sequence[str]) -> Iterator[tuple[str, int]]:
    """At even steps through the text: a line, and the hash of a passage in it."""
    starts = [0, *accumulate(map(len, lines))]
    for step in range(TAKEN if starts[-1] else 0):
        place = starts[-1] * step // TAKEN
        number = bisect_right(starts, place) - 1
        line, at = lines[number], place - starts[number]
        passage = letters(line[at : at + _REACH])[:LENGTH]
        if len(passage) < LENGTH:  # so near its end, or the whole of a short line
            passage = letters(line[max(at - _REACH, 0) : at + _REACH])[-LENGTH:]
        if passage:
            yield line, _hash(passage)


def written(hashes: Iterable[int]) -> str:
    """As a baseline holds them."""
    distinct = list(dict.fromkeys(hashes))
    number = min(KEPT, len(distinct))
    return " ".join(f"{distinct[step * len(distinct) // number]:06x}" for step in range(number))


def passages_of(text: str) -> str:
    """For a document, which has no furniture."""
    return written(each for _, each in take_passages([" ".join(text.split())]))


def hashes_in(passages: str) -> set[int]:
    return {int(each, 16) for each in passages.split()}


def every_passage(lines: Iterable[str]) -> set[int]:
    """The hashes of all that could be taken from this text, however it was split into lines."""
    plain = list(map(letters, lines))
    text = "".join(plain)
    found = {_hash(text[at : at + LENGTH]) for at in range(len(text))}
    return found | {_hash(line) for line in plain if len(line) < LENGTH}


def _hash(passage: str) -> int:
    return zlib.crc32(passage.encode()) & _MASK
