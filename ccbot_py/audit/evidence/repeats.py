"""Text that a site puts on most of its pages, and that is therefore no page's own."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

from msgspec import Struct

from ccbot_py.page.signals.content import Block, Content
from ccbot_py.page.signals.snippets import TAKEN, written

MAX_SAMPLE = 3_000  # pages that are compared; furniture shows on any sample
_MIN_PAGES = 3  # a text on two pages may be a post and the list that quotes it
_MIN_PAGES_FOR_A_POST = 6  # a new blog's only post is on its home page and its tags' pages too
_LONG_BLOCK = 25  # words
_ENOUGH_SNIPPETS = 4


class Repeats(Struct):
    """Pages with the same prose count as one here, so that a copy does not empty its original."""

    pages: int = 0
    counts: dict[int, int] = {}  # for each block that is on several of them: on how many

    def own_words(self, content: Content) -> int:
        return content.own_words(partial(self.is_furniture, content))

    def own_snippets(self, content: Content) -> str:
        """The rarer ones tell most: a product's description, and not the terms of delivery."""
        furniture = {block.key for block in content.blocks() if self.is_furniture(content, block)}
        own = [each for each in content.snippets() if each.key not in furniture]
        rare = [each for each in own if self.counts.get(each.key, 0) < _MIN_PAGES_FOR_A_POST]
        unique = [each for each in rare if each.key not in self.counts]
        if len(unique) >= TAKEN / 4:  # fewer may be all that tells two versions of a page apart
            rare = unique
        return written(each.hash for each in (rare if len(rare) >= _ENOUGH_SNIPPETS else own))

    def is_common(self, key: int) -> bool:
        count = self.counts.get(key, 0)
        return count >= _MIN_PAGES and count > self.pages / 2

    def is_furniture(self, content: Content, block: Block) -> bool:
        count = self.counts.get(block.key, 0)
        is_suspect = bool(content.waiting or content.slot)
        if block.in_main:  # where lists quote posts, so it takes nearly every page
            least = _MIN_PAGES if is_suspect else _MIN_PAGES_FOR_A_POST
            return count >= least and count >= 0.8 * self.pages
        # On a page that is seen to wait for a script, being on any other page is enough.
        if count and (content.waiting or (content.slot and count == self.pages)):
            return True
        may_be_a_post = block.words > _LONG_BLOCK and not (block.is_label or content.has_main)
        if may_be_a_post and not is_suspect and count < _MIN_PAGES_FOR_A_POST:
            return False
        return self.is_common(block.key)


def find_repeats(contents: Iterable[Content]) -> Repeats:
    distinct = list({content.packed: content for content in contents}.values())
    by_prose: dict[frozenset[int], set[int]] = {}
    for content in distinct[:: len(distinct) // MAX_SAMPLE + 1]:
        blocks = content.blocks()
        prose = frozenset(block.key for block in blocks if not block.is_label)
        by_prose.setdefault(prose, set()).update(block.key for block in blocks)
    counts = Counter(key for keys in by_prose.values() for key in keys)
    return Repeats(len(by_prose), {key: count for key, count in counts.items() if count > 1})
