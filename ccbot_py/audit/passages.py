"""Which lines of one version of a page are not in another, which may break its lines anew."""

from collections import Counter
from collections.abc import Iterator

from ccbot_py.page.signals.words import tokens

SHINGLE = 4  # words in a row; shorter runs recur by chance


def lost_lines(lines: list[str], other: str) -> list[int]:
    """A line is there if it is a line of `other`, or if most of its words run through it.

    Each word of `other` counts once, or one product would stand for all that are worded alike.
    """
    worded = [tuple(tokens(line)) for line in lines]
    theirs = [tuple(tokens(line)) for line in other.split("\n")]
    same = set(worded) & set(theirs)
    unused = Counter(_shingles(tuple(word for line in theirs if line not in same for word in line)))
    return [n for n, words in enumerate(worded) if words not in same and not _take(words, unused)]


def _take(words: tuple[str, ...], unused: Counter[int]) -> bool:
    covered: set[int] = set()
    for start, shingle in enumerate(_shingles(words)):
        if unused[shingle] > 0:
            unused[shingle] -= 1
            covered.update(range(start, start + SHINGLE))
    return len(covered) > len(words) / 2


def _shingles(words: tuple[str, ...]) -> Iterator[int]:
    return map(hash, zip(*(words[start:] for start in range(SHINGLE)), strict=False))
