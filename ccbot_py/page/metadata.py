"""The HTML-Metadata object of a WAT record: a page's head and its links, as written."""

import re
from itertools import compress, count, islice
from typing import Any

from turbohtml import unescape

from ccbot_py.page.elements import (
    ENDS_LINE,
    LINKING,
    MAX_LINKING_ELEMENTS,
    SET_OFF_BY_SPACE,
    URL_ATTRIBUTES,
    URL_ATTRIBUTES_OF_ANY,
    with_end_tags,
)
from ccbot_py.page.links import css_urls
from ccbot_py.page.text import WHITE_SPACE, shrink_white_space
from ccbot_py.page.tokens import Attributes, Tokens

MAX_TEXT_LENGTH = 128  # of a title, an anchor's text or a data: URL

# What is kept beside an element's first URL.
_EXTRAS = {
    "a": ("target", "alt", "title", "rel", "hreflang", "type"),
    "area": ("rel",),
    "form": ("target", "method"),
    "img": ("alt", "title"),
    "link": ("rel", "type"),
    "script": ("type",),
}
_LISTED_IN_HEAD = {"link": "Link", "script": "Scripts"}
_META_ATTRIBUTES = ("name", "rel", "content", "http-equiv", "property")
_READ = LINKING | {"/a", "html", "body", "svg", "/svg", "/title"}
_SEPARATING = with_end_tags(ENDS_LINE | SET_OFF_BY_SPACE)
_UNUSUAL = (*URL_ATTRIBUTES_OF_ANY, "onclick")
# Looking back from each "=" is quicker than looking for each name.
_LAST_LETTERS = "".join(name[-1] for name in _UNUSUAL)
_WHOLE_NAMES = "|".join(f"(?<={name}=)" for name in _UNUSUAL)
_has_unusual = re.compile(f"=(?i:(?<=[{_LAST_LETTERS}]=)(?:{_WHOLE_NAMES}))").search
_ONCLICK_URL = re.compile(
    r"""(?:javascript:)?(?:
        (?:(?:window|top|document|self|parent)\.)? location(?:\.href)? \s*+=\s*+ '([^']{3,256})'$
      | (?:window|parent)\.open\( '([^']{3,256})'
    )""",
    re.IGNORECASE | re.VERBOSE,
)

Entry = dict[str, str]


def html_metadata(tokens: Tokens) -> tuple[dict[str, Any], str | None]:
    """With the whole title, which the object has only the start of."""
    places = list(tokens.find(_READ))
    unusual = set()
    if _has_unusual("".join(tokens.insides)):
        unusual = set(compress(count(), map(_has_unusual, tokens.insides)))
        places = sorted({*places, *unusual})
    reader = _Reader(tokens)
    for place in islice(places, 2 * MAX_LINKING_ELEMENTS):  # an anchor has two tags
        if place in unusual:
            reader.links += _unusual_entries(tokens.tags[place], tokens.attributes(place))
        reader.read(place)
    parts = {"Head": reader.head, "Links": reader.links[:MAX_LINKING_ELEMENTS]}
    return {name: part for name, part in parts.items() if part}, reader.title


def shortened(text: str) -> str:
    """The limit is Java's, which counts a character beyond U+FFFF twice."""
    text = text.strip(" ")
    if 2 * len(text) <= MAX_TEXT_LENGTH:
        return text
    units = text[:MAX_TEXT_LENGTH].encode("utf-16-le")[: 2 * MAX_TEXT_LENGTH]
    return units.decode("utf-16-le", "ignore").rstrip(" ")


class _Reader:
    """What has been found so far, and where in the page we are."""

    def __init__(self, tokens: Tokens) -> None:
        self.head: dict[str, Any] = {}
        self.links: list[Entry] = []
        self.title: str | None = None
        self._tokens = tokens
        self._anchors = _OpenAnchors(tokens)
        self._in_body = self._in_svg = False

    def read(self, place: int) -> None:
        tokens = self._tokens
        tag = tokens.tags[place]
        if tag == "a" and not tokens.closes_itself(place):
            self._anchors.open(place, _entries(tag, tokens.attributes(place)))
        elif tag == "/a":
            self.links += self._anchors.close(place)
        elif tag in URL_ATTRIBUTES:
            entries = _entries(tag, tokens.attributes(place))
            if tag in _LISTED_IN_HEAD:
                self._add_to_head(_LISTED_IN_HEAD[tag], entries)
            else:
                self.links += entries
        elif tag == "meta":
            self._add_to_head("Metas", _meta_entries(tokens.attributes(place)))
        elif tag == "html":
            self._add_to_head("Metas", _language_entries(tokens.attributes(place)))
        elif tag == "base" and "href" in tokens.attributes(place):
            self.head["Base"] = tokens.attributes(place)["href"]
        elif tag == "style":
            urls = css_urls(tokens.codes[place] or "")
            self.links += [{"path": "STYLE/#text", "href": _cut_data(url)} for url in urls]
        elif tag == "/title" and not self._in_svg:
            self._read_title(tokens.texts[place])
        elif tag in ("svg", "/svg"):
            self._in_svg = tag == "svg" and not tokens.closes_itself(place)
        elif tag == "body":
            self._in_body = True

    def _read_title(self, written: str) -> None:
        """The last one in the head wins, and one in the body counts only if there was none."""
        title = shrink_white_space(unescape(written)).strip(" ")
        if title and not (self._in_body and "Title" in self.head):
            self.title, self.head["Title"] = title, shortened(title)

    def _add_to_head(self, name: str, entries: list[Entry]) -> None:
        if entries:
            self.head.setdefault(name, []).extend(entries)


class _OpenAnchors:
    """An anchor is listed when it closes, with the text that has come since it opened.

    Anchors inside another share its limit. So after one that is never closed, the rest of a
    page's anchors have no text, as in Common Crawl's files.
    """

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._open: list[tuple[list[Entry], int]] = []  # each with where its text starts
        self._text = ""  # of the outermost
        self._place = 0  # the text before this tag has been read
        self._after_space = True

    def open(self, place: int, entries: list[Entry]) -> None:
        if self._open:
            self._read_up_to(place)
        else:
            self._text, self._place, self._after_space = "", place, True
        self._open.append((entries, len(self._text)))

    def close(self, place: int) -> list[Entry]:
        if not self._open:
            return []
        self._read_up_to(place)
        entries, start = self._open.pop()
        if entries and (text := shortened(self._text[start:])):
            entries[0]["text"] = text
        return entries

    def _read_up_to(self, end: int) -> None:
        """White space is dropped where the WET text would drop it, as after `<br>`."""
        while self._place < end and len(self._text) < MAX_TEXT_LENGTH:
            self._place += 1
            written, tag = self._tokens.texts[self._place], self._tokens.tags[self._place]
            if written and tag != "/title":
                text = shrink_white_space(unescape(written))
                if text := text.lstrip(WHITE_SPACE) if self._after_space else text:
                    self._text += text
                    self._after_space = text[-1] in WHITE_SPACE
            if tag in _SEPARATING:
                self._after_space = True
                if tag[0] == "/" and self._text and not self._text.endswith(" "):
                    self._text += " "


def _entries(tag: str, attributes: Attributes) -> list[Entry]:
    entries = []
    extras = _EXTRAS.get(tag, ())
    for name in URL_ATTRIBUTES[tag]:
        if name in attributes:
            entry = _entry(tag, name, attributes[name])
            for extra in extras:
                if extra in attributes:
                    entry[extra] = attributes[extra]
            entries.append(entry)
        extras = ()
    return entries


def _unusual_entries(tag: str, attributes: Attributes) -> list[Entry]:
    names = (name for name in URL_ATTRIBUTES_OF_ANY if name in attributes)
    entries = [_entry(tag, name, attributes[name]) for name in names]
    script = attributes.get("onclick", "").replace('"', "'")
    if tag in ("div", "input") and (match := _ONCLICK_URL.match(script)):
        entries.append(_entry(tag, "onclick", match[1] or match[2]))
    return entries


def _meta_entries(attributes: Attributes) -> list[Entry]:
    entry = {name: attributes[name] for name in _META_ATTRIBUTES if name in attributes}
    return [entry] if len(entry) >= 2 else []


def _language_entries(attributes: Attributes) -> list[Entry]:
    names = (name for name in ("lang", "xml:lang") if name in attributes)
    return [{"name": f"HTML@/{name}", "content": attributes[name]} for name in names]


def _entry(tag: str, attribute: str, url: str) -> Entry:
    return {"path": f"{tag.upper()}@/{attribute}", "url": _cut_data(url)}


def _cut_data(url: str) -> str:
    if not url.startswith("data:"):
        return url
    kind, comma, _ = url[:MAX_TEXT_LENGTH].partition(",")
    return kind + comma
