"""A page as a stream of tags and text, which is how Common Crawl's extractor reads it.

This is not the tokenizer of the HTML standard. Only scripts and styles hold code, so a tag inside
`<iframe>` or `<noframes>` is a tag. `<script/>` is closed. Line ends stay as they are written.
Nothing is nested or moved, so the time that a page takes depends on its length alone.
"""

import re
from collections.abc import Iterator, Set
from functools import cache, lru_cache
from html.entities import html5
from itertools import compress, count
from operator import not_

from msgspec import Struct
from turbohtml import unescape

from ccbot_py.page.elements import TAGS_FOR_LINKS

Attributes = dict[str, str]

_NAME = r"/?+[a-zA-Z][^\t-\r\ <>/]*+"  # white space is spelled out, since `\s` is slower
# What follows a tag's name. A "<" ends the tag too, unless it is in a value.
INSIDE = r"""[^<>=]*+(?:=(?:"[^"]*+"|\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))[^<>=]*+)*+"""
_ATTRIBUTE = re.compile(r"""([^\s=]++)(?:\s*+(=)\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?""", re.A)
_PLAIN_NAME = re.compile(r" ([a-z-]++)=")
_MAX_PLAIN_TAG = 1_000  # characters; this bounds a cache
_REFERENCE = re.compile(r"&(?:#\w++;?|[a-zA-Z0-9]++(?:;|(?!=)))")

# Most tags are one of these few, with a class at most. They mean nothing for links or text.
_IDLE_TAG = r"""<(?:/span|/code|/em|(?:span|code|em)(?:\ class="[^"]*+"|))>"""

END_OF_CODE = r"/(?i:(?P=code_tag))[\s/>]"  # after its "<"
# Between "<!--" and "-->", a script may write a whole other script.
_WRITTEN_SCRIPT = r"<(?i:script)[\s/>] (?:[^<-]++|-(?!->)|<(?!/(?i:script)[\s/>]))*+ <?"
_ESCAPED_CODE = rf"<!(?=--) (?:[^<-]++|-(?!->)|{_WRITTEN_SCRIPT}|<(?!{END_OF_CODE}))*+"
_CODE = rf"(?:[^<]++|{_ESCAPED_CODE}|<(?!{END_OF_CODE}))*+"
_COMMENT = r"(?:-?>|(?:[^-]++|-(?!-[!\s]*+>))*+[^>]*+>?)"  # after its "<!--"


class Tokens(Struct, gc=False):
    """Text, a tag, text, and so on. Lists, since an object for each token would cost far more.

    A tag's "place" is its index in each of them.
    """

    texts: list[str]  # as written: before each tag, and after the last
    tags: list[str]  # in lower case, such as "a" and "/a"; empty for a comment or a doctype
    insides: list[str]  # of each tag, after its name
    codes: list[str | None]  # what each script or style holds

    def find(self, tags: Set[str]) -> Iterator[int]:
        """The places of these tags."""
        return compress(count(), map(tags.__contains__, self.tags))

    def attributes(self, place: int) -> Attributes:
        """Those that have a value. Of a repeated one, the first counts."""
        inside = self.insides[place]
        return _remembered(inside) if len(inside) < _MAX_PLAIN_TAG else _attributes_in(inside)

    def closes_itself(self, place: int) -> bool:
        """As `<a href="/tea"/>` does. In `<a href=/tea/>` the slash is part of the value."""
        inside = self.insides[place]
        return inside.endswith("/") and not _ATTRIBUTE.findall(inside)[-1][1]


@cache
def lexer(links_only: bool = False, comment: str = _COMMENT, code: str = _CODE) -> re.Pattern[str]:
    """A pattern for one piece of markup, and for any idle tags right behind it.

    With `links_only`, it swallows everything up to the next of `TAGS_FOR_LINKS`. That takes less
    than half the time, and leaves no text to read.
    """
    pattern = rf"""<(?:
        (?=[sS][cCtT]) (?P<code_tag>(?i:script|style)) (?=[\s>]) ({INSIDE}) (?<!/)> ({code})
      | ({_NAME}) ((?=>)|{INSIDE}) (?:>|(?=<)) (?:{_IDLE_TAG})*+
      | !-- {comment}
      | % .*? (?:%>|\Z)
      | (?:!(?!-)|[?/]) [^<>]*+ >?
      | [a-zA-Z] .*+  # the page ends inside a tag
    )"""
    if links_only:
        names = "|".join(sorted(TAGS_FOR_LINKS))
        # The last would do alone; the others are its common cases, which are found sooner.
        others = (
            r"/(?!textarea)[a-z]++",
            r"""(?:span|code|div|p|li|td|tr|em|dt|dd)(?:\ class="[^"]*+"|)""",
            rf"(?!(?i:{names})[\s<>/]) {_NAME} {INSIDE}",
        )
        pattern += rf"(?:[^<]*+ < (?:{'|'.join(others)}) >)*+"
    return re.compile(pattern, re.ASCII | re.DOTALL | re.VERBOSE)


def tokenize(html: str, markup: re.Pattern[str] | None = None) -> Tokens:
    parts = (markup or lexer()).split(html.replace("\0", " "))
    texts, code_tags, code_insides, codes, tags, insides = (parts[n::6] for n in range(6))
    for place in compress(count(), map(not_, tags)):  # code, comments and the like
        tags[place], insides[place] = code_tags[place] or "", code_insides[place] or ""
    if any(tag != tag.lower() for tag in set(tags)):
        tags = list(map(str.lower, tags))
    return Tokens(texts, tags, insides, codes)


def _attributes_in(inside: str) -> Attributes:
    if "&" not in inside and len(inside) < _MAX_PLAIN_TAG:
        parts = inside.split('"')
        if len(parts) % 2 and (names := _plain_names(*parts[::2])):
            return dict(zip(names, parts[1::2], strict=True))
    found = {}
    for name, equals, double, single, bare in reversed(_ATTRIBUTE.findall(inside)):
        if equals:
            value = double or single or bare
            found[name.lower()] = _REFERENCE.sub(_referred_to, value) if "&" in value else value
    return found


# A site's head and menus are the same on each of its pages.
_remembered = lru_cache(2048)(_attributes_in)


@lru_cache(1024)
def _plain_names(*around_values: str) -> list[str]:
    """A site writes its tags in a few forms, such as ` class="…" href="…"`. Empty for odd ones."""
    *before, after = around_values
    names = [match[1] for match in map(_PLAIN_NAME.fullmatch, before) if match]
    return names if len(set(names)) == len(before) and after in ("", "/", " /") else []


def _referred_to(reference: re.Match[str]) -> str:
    """In an attribute only a whole name counts, so `?a=1&copy=2&region` stays as it is."""
    written = reference[0]
    return unescape(written) if written[1] == "#" else html5.get(written[1:], written)
