"""Signs in one page that it has only the start of its text. They only put a promise in doubt."""

import re

from turbohtml import Element

from ccbot_py.page.signals import furniture
from ccbot_py.page.signals.content import Line, main_lines
from ccbot_py.page.tree import select_one

_TEASER_WORDS, _WHOLE_WORDS = 500, 150  # the longest teaser, and the shortest whole article
_CLUE, _NEAR = 30, 250  # characters: that find a line in the text, and that are read around it
_LAST_LINES = 3  # a byline and tags may follow the text
_TAIL = 4_000  # bytes, in which a cache may leave a comment after the page
_LANDMARKS = (b"main", b"article")
_LINK_OF_AN_ITEM = ":is(h2, h3, h4, li, article:not(:has(h1))) > a[href]:not([href^='#'])"

_INVITATION = re.compile(
    r"(?i)(?:(?:log|sign) ?(?:in|up)|subscribe|register|upgrade|join|become an? \w+)(?: \w+){0,3}"
    r" to (?:(?:continue|keep) reading|continue\W*$"
    r"|(?:read|unlock|view|see) (?:on|this|the (?:rest|full)))"
    r"|must be (?:logged|signed) in to (?:read|view)|(?:continue|keep) reading with"
    r"|this \w+ is (?:only )?(?:available )?(?:for|to) (?:\w+ ){0,4}(?:members|subscribers)",
    re.MULTILINE,
)
_TRAILS_OFF = re.compile(r"(?i)(?:…|\.\.\.)\W{0,3}$|continue reading\b.{0,80}$")
_WORD_COUNT = re.compile(r'"wordCount"\s*:\s*"?(\d{1,9})')


def declared_words(root: Element, scripts: list[Element]) -> int:
    """The length that the page's JSON-LD or microdata gives for its one article."""
    data = "".join(node.text for node in scripts if "ld+json" in (node.attr("type") or ""))
    counts = set(_WORD_COUNT.findall(data))
    for node in root.select("meta[itemprop=wordCount]"):
        counts.update(re.findall(r"^\d{1,9}", node.attr("content") or ""))
    return int(counts.pop()) if len(counts) == 1 else 0


def is_an_excerpt(root: Element, lines: list[Line], words: int) -> bool:
    """Its text trails off, and it is no list, which would link each excerpt to its page."""
    if words >= _WHOLE_WORDS:
        return False
    own = main_lines(lines)
    if not any(_TRAILS_OFF.search(line.text[-_NEAR:]) for line in own[-_LAST_LINES:]):
        return False
    return select_one(furniture.find_main(root) or root, _LINK_OF_AN_ITEM) is None


def breaks_off(body: bytes, scripts: list[Element]) -> bool:
    """As a file does that was half uploaded. HTML may leave out `</html>`, but no `</main>`."""
    if any("src" in node.attrs and "</" in node.text for node in scripts):
        return True  # it was left open, and has swallowed what follows
    if b"</html" in body[-_TAIL:].lower():
        return bool(scripts) and scripts[-1].text.rstrip().endswith("</html>")  # it was left open
    tags = _LANDMARKS if body.rstrip().endswith(b">") else (*_LANDMARKS, b"div", b"section")
    return any(body.count(b"<" + tag) > body.count(b"</" + tag) for tag in tags)


def find_invitation(text: str, lines: list[Line], words: int) -> str:
    """The words with which a teaser breaks off. They may stand in furniture, so `text` is read."""
    prose = [line for line in lines if not line.is_label] if words <= _TEASER_WORDS else []
    own = main_lines(prose)
    end = text.rfind(own[-1].text[-_CLUE:]) if own else -1
    after = _NEAR if words < _WHOLE_WORDS else _CLUE  # a box after a whole article is an advert
    found = _INVITATION.search(text, max(end - _NEAR, 0), end + after) if end >= 0 else None
    return found[0] if found else ""
