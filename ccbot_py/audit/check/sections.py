"""The parts of an open page that are named after other pages, as in a list of whole posts."""

from collections.abc import Callable, Iterator

from turbohtml import Element

from ccbot_py.audit.evidence.names import loose_path
from ccbot_py.audit.platforms.listing import TEASER_WORDS
from ccbot_py.exchange import Exchange
from ccbot_py.page.signals.words import count_words
from ccbot_py.page.tree import build_tree, select, select_one, spaced_text
from ccbot_py.urls.normalize import resolve

_PAST_A_TEASER = 2 * TEASER_WORDS  # words, with a title, a date and tags
_HEADINGS = "h1, h2, h3, h4"


def anchor_of(url: str) -> str:
    """A page that gathers a whole manual for printing calls /a/b/ "a-b"."""
    return loose_path(url).strip("/").replace("/", "-")


def long_sections(
    page: Exchange, is_closed: Callable[[str], bool], by_anchor: dict[str, str]
) -> Iterator[str]:
    """The closed pages under whose name it has more than a teaser."""
    root = build_tree(page).root
    for heading in select(root, _HEADINGS):
        link = select_one(heading, "a[href]") or heading.closest("a[href]")
        url = resolve(page.url, link.attr("href") or "") if link else None
        if url and is_closed(url) and _words_under(heading) > _PAST_A_TEASER:
            yield url
    for node in select(root, ":is(section, article)[id]"):
        url = by_anchor.get(node.attr("id") or "")
        if url and count_words(spaced_text(node)) > _PAST_A_TEASER:
            yield url


def _words_under(heading: Element) -> int:
    """Those of the item that it opens, or else those up to the next heading beside it."""
    item = heading.closest("article, li")
    if item is not None and select_one(item, _HEADINGS) == heading:
        return count_words(spaced_text(item))
    words, node = 0, heading.next_sibling
    while node is not None and not (isinstance(node, Element) and node.tag == heading.tag):
        words += count_words(spaced_text(node)) if isinstance(node, Element) else 0
        node = node.next_sibling
    return words
