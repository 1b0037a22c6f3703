"""What the answer of a feed, an API or another door says about a site's pages."""

import re
from html import unescape
from urllib.parse import quote

from msgspec import Struct

from ccbot_py.page.signals.words import count_words

TEASER_WORDS = 60  # WordPress's excerpts have 55

_CODE = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)", re.DOTALL | re.IGNORECASE)
_TAG = re.compile(r"<[a-zA-Z/!][^<>]*+>")
_LINK = re.compile(r"<a\s[^<>]*+>.{0,500}?</a>", re.DOTALL)
_PASSWORD_FIELD = re.compile(r"""type=["']?password""")


class Item(Struct, frozen=True):
    url: str  # a page's usual URL
    words: int  # of its text, in this answer; 0 for a bare name, a teaser or a protected post


class Listing(Struct):
    items: list[Item] = []
    more: list[str] = []  # further URLs of the catalogue, such as its next page
    is_whole: bool = True  # if not, the answer was cut short and may give other pages too


def without_tags(html: str) -> str:
    return unescape(_TAG.sub(" ", _CODE.sub(" ", html)))


def words_in(html: str) -> int:
    """A password form with a few words around it stands in place of a text, and counts as none."""
    words = count_words(without_tags(html))
    if words <= TEASER_WORDS and _PASSWORD_FIELD.search(html):
        return 0
    return words


def words_in_summary(html: str) -> int:
    """A teaser counts as no text. Themes add links to it, which repeat the title."""
    if words_in(_LINK.sub(" ", html)) <= TEASER_WORDS:
        return 0
    return words_in(html)


def spelled(name: str) -> str:
    """A wiki page's name as the wiki writes it in a URL."""
    return quote(name.replace(" ", "_"), safe=";@$!*(),/~:", errors="replace")
