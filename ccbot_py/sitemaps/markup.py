"""Just enough XML to find a sitemap's entries.

An XML parser either stops at the first fault or, recovering, invents URLs. This scanner has no
tree and no entity definitions, so a fault costs one entry and there is nothing to blow up.
"""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from itertools import islice

from msgspec import Struct

MAX_TAGS = 2_000_000
_MAX_REFERENCES = 20_000  # in one text; with more it is far too long for a URL anyway

# Stand-ins within CDATA. XML forbids these characters, and unlike `&amp;` they take no more room.
_AMPERSAND, _LESS_THAN = "\x01", "\x02"

_NOT_MARKUP = re.compile(r"<(?:!--.*?(?:-->|\Z)|\?[^>]*+>?|!\[CDATA\[(.*?)(?:\]\]>|\Z))", re.DOTALL)
# A tag or, in one match, a whole element that holds only text.
_TAG = re.compile(r"<(/?)([^\s<>/]++)([^<>]*+)>(?:(?<!/>)([^<]*+)</\2\s*+>)?")
_starts_with_doctype = re.compile(r"[^<]*+<!DOCTYPE", re.IGNORECASE).match
_REFERENCE = re.compile(r"&(#[0-9]{1,7};|#x[0-9A-Fa-f]{1,6};|[A-Za-z][A-Za-z0-9]{1,30};)")
_ATTRIBUTE = re.compile(r"""\s([^\s=]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")


class Element(Struct, gc=False):
    raw_attributes: str
    raw_text: str

    @property
    def text(self) -> str:
        return _unescape(self.raw_text).strip()

    def attribute(self, name: str) -> str | None:
        for match in _ATTRIBUTE.finditer(self.raw_attributes):
            if match[1] == name:
                return _unescape(match[2] or match[3] or "")
        return None


class Document:
    def __init__(self, text: str) -> None:
        self._text = _NOT_MARKUP.sub(_cdata_as_text, text, count=MAX_TAGS)
        first = _TAG.search(self._text)
        self.has_doctype = _starts_with_doctype(self._text) is not None
        self.root_name = first[2] if first else ""
        self.root = Element(first[3] if first else "", "")
        self._start = first.end() if first else 0
        self.closed = bool(first and (first[4] is not None or first[3].endswith("/")))
        self.too_many_tags = False

    def children(self, entry: str, loose: str | None) -> Iterator[tuple[str, Element] | None]:
        """Yield the childless children of each `entry` element, and None between entries.

        An element named `loose` needs no entry around it; an entry of bare text counts as one.
        """
        in_entry, skipping = False, None
        tags = _TAG.finditer(self._text, self._start)
        for tag in islice(tags, MAX_TAGS):
            closes, name, attributes, text = tag.groups()
            childless = not closes and (text is not None or attributes.endswith("/"))
            if name == entry and not childless:
                in_entry, skipping = not closes, None
                yield None
            elif closes and name == self.root_name:
                self.closed = True
            elif skipping:
                skipping = None if closes and name == skipping else skipping
            elif childless and name == entry and loose:
                yield loose, Element(attributes, text or "")
            elif childless and (in_entry or loose):
                yield name, Element(attributes, text or "")
            elif in_entry and not closes:
                skipping = name  # an image's or a video's own <loc> is in here
        self.too_many_tags = next(tags, None) is not None


def _cdata_as_text(match: re.Match[str]) -> str:
    return match[1].replace("&", _AMPERSAND).replace("<", _LESS_THAN) if match[1] else ""


def _unescape(text: str) -> str:
    """Unlike html.unescape alone, this leaves the bare `&` of `?a=1&copy=2` as it is."""
    if "&" in text:
        text = _REFERENCE.sub(_character, text, count=_MAX_REFERENCES)
    return text.replace(_AMPERSAND, "&").replace(_LESS_THAN, "<")


def _character(match: re.Match[str]) -> str:
    return html.unescape(match[0]) if match[1][0] == "#" else html5.get(match[1], match[0])
