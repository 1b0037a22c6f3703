"""Keep pages that are built to be slow from stalling the HTML parser.

The HTML standard's tree building is quadratic in three things: the depth of nesting, the
attributes of one tag, and formatting elements (`<b>`, `<a>`...) left open, which are copied into
every later paragraph. A page with too much of any is flattened: it keeps its text and its links,
and loses its structure.
"""

import re
from collections import Counter
from enum import IntEnum
from functools import cache

from ccbot_py.page.elements import ENDS_LINE, LINKING, SET_OFF_BY_SPACE

MAX_DEPTH = 512
MAX_TAGS = 300_000
MAX_ATTRIBUTES = 256  # of one tag
MAX_ATTRIBUTE_NAMES = 10_000  # different ones in a page
MAX_COPIES = 3_000_000  # nodes that re-opening formatting elements may create

_FEW_TAGS = 30_000  # however they nest, they parse in a second or two
_SLICE = 16 * 1024

_FORMATTING = b"a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_VOID = b"area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr"
_END_OPTIONAL = b"dd|dt|li|option|p|tbody|td|th|tr"
_RAW_TEXT = b"iframe|noembed|noframes|script|style|textarea|title|xmp"
_IS_FORMATTING, _IS_VOID, _IS_END_OPTIONAL = (
    frozenset(names.split(b"|")) for names in (_FORMATTING, _VOID, _END_OPTIONAL)
)

_INSIDE_TAG = rb"""(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+"""
_ATTRIBUTE = re.compile(rb"""(([^\s/][^\s/=]*+)(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|\S*+))?)""")
# Formatting tags with attributes, and of links only the long ones. The first letter is tested on
# its own because that turns most tags away quickly.
_COSTLY_FORMATTING = re.compile(
    rb"<(?=[abcefinstuABCEFINSTU])(?:[aA][\s/](?=[^>]{200})|(?!sp|[aA])(?i:%s)[\s/])%s"
    % (_FORMATTING, _INSIDE_TAG)
)
_CLOSED_AT_ONCE = re.compile(
    rb"<(?!a)(%s) [^<>]*+>(?:[^<]*+</?span[^<>]*+>){0,16}+[^<]*+</\1>" % _FORMATTING
)
# Text, then a comment, an element of raw text, or a tag.
_TOKEN = re.compile(
    rb"((?:[^<]++|<(?![a-z!?]|/[a-z]))*+)(?:<!--.*?(?:-->|\Z)|<[!?][^>]*+>?"
    rb"|<(%s)(?=[\s/>])(%s)>?(.*?)(?:</\2[^>]*+>?|\Z)"
    rb"|<(/?)([a-z][^\s/>]*+)(%s)>?|\Z)" % (_RAW_TEXT, _INSIDE_TAG, _INSIDE_TAG),
    re.IGNORECASE | re.DOTALL,
)


class Caution(IntEnum):
    NONE = 0  # for a process that can be ended and replaced if the parser chokes
    CHECK = 1
    FLATTEN = 2


def tamed(html: str, caution: Caution = Caution.CHECK) -> str:
    """`html` itself, unless the parser would choke on it."""
    if caution == Caution.NONE and len(html) <= MAX_TAGS * len("<a>"):
        return html
    data = html.encode()
    tags = data.count(b"<")
    if caution == Caution.FLATTEN or tags > MAX_TAGS:
        return _flatten(data).decode()
    if caution == Caution.CHECK and _is_suspect(data, tags) and not _is_orderly(data):
        return _flatten(data).decode()
    return html


def _is_suspect(html: bytes, tags: int) -> bool:
    """Quick signs of trouble. Checking every page in full would cost more than parsing it."""
    starts = range(0, len(html) - _SLICE, _SLICE)
    if any(html.find(b"</", start, start + _SLICE) < 0 for start in starts):
        return True  # there is room for one huge tag
    if tags > _FEW_TAGS or len(starts) > 32:
        sample = b">".join(html[start : start + _SLICE] for start in starts[::8])
        if not _is_orderly(sample):
            return True
    return (
        tags * len(html) > 6 * MAX_COPIES
        and tags * _formatting_weight(html) > MAX_COPIES
        and tags * _formatting_weight(_CLOSED_AT_ONCE.sub(b"", html)) > MAX_COPIES
    )


def _formatting_weight(html: bytes) -> int:
    """The nodes that one re-opening would create if no formatting tag were ever closed."""
    tags = Counter(_COSTLY_FORMATTING.findall(html))
    # Of tags that are alike, the parser keeps three.
    return sum(min(3, count) * _weight(tag) for tag, count in tags.items())


def _weight(tag: bytes) -> int:
    """Roughly how many nodes a copy of the tag costs."""
    return len(_ATTRIBUTE.findall(tag)) + len(tag) // 32


def _is_orderly(html: bytes) -> bool:
    """Follow the nesting as a strict parser would, and give up as soon as a limit is passed."""
    # For each open element: its name, the formatting open there, and whether it is in SVG.
    stack = [(b"", 0, False)]
    weights: dict[bytes, int] = {}
    attribute_names: set[bytes] = set()
    copies = 0
    for token in _TOKEN.finditer(html):
        _, _, inside_raw, _, closing, name, inside = token.groups(b"")
        inside = inside or inside_raw
        if inside not in weights:
            attributes = _ATTRIBUTE.findall(inside)
            attribute_names.update([name for _, name in attributes])
            if len(attributes) > MAX_ATTRIBUTES or len(attribute_names) > MAX_ATTRIBUTE_NAMES:
                return False
            weights[inside] = 1 + len(attributes) + len(inside) // 32
        name = name.lower()
        top, formatting, foreign = stack[-1]
        if closing:
            while top != name and top in _IS_END_OPTIONAL:
                stack.pop()
                top = stack[-1][0]
            if top == name:
                stack.pop()
                continue
        elif name and (not inside.endswith(b"/") if foreign else _goes_deeper(name, top)):
            weight = weights[inside] if name in _IS_FORMATTING else 0
            stack.append((name, formatting + weight, foreign or name in (b"svg", b"math")))
        copies += formatting
        if len(stack) > MAX_DEPTH or copies > MAX_COPIES:
            return False
    return True


def _goes_deeper(name: bytes, parent: bytes) -> bool:
    return name not in _IS_VOID and not (name == parent and name in _IS_END_OPTIONAL)


def _flatten(html: bytes) -> bytes:
    """Rewrite the page as one level of text, line breaks and linking elements."""
    parts: list[bytes] = []
    elements = 0
    tokens = _TOKEN.finditer(html)
    for token in tokens:
        text, raw_name, inside_raw, raw_text, closing, name, inside = token.groups(b"")
        if text:
            parts.append(text.replace(b"<", b"&lt;"))
        if elements >= MAX_TAGS:
            break
        if raw_name:
            content = raw_text.replace(b"<", b"&lt;")
            parts.append(b"<%s %s>%s</%s>" % (raw_name, _urls(inside_raw), content, raw_name))
            elements += 1
            continue
        name = name.lower()
        if (separator := _separators().get(name)) and parts[-1:] != [separator]:
            parts.append(separator)
            elements += 1
        if name == b"a" and closing:
            parts.append(b"</a>")
        elif inside and not closing and name.decode("latin-1") in LINKING:
            end = b"" if name == b"a" or name in _IS_VOID else b"</%s>" % name
            parts.append(b"<%s %s>%s" % (name, _urls(inside), end))
            elements += 1
    rest = b"".join([token[1] for token in tokens])  # only its text
    return b"".join([*parts, rest.replace(b"<", b"&lt;")])


@cache
def _separators() -> dict[bytes, bytes]:
    spaces = {name.encode(): b" " for name in SET_OFF_BY_SPACE}
    return spaces | {name.encode(): b"<br>" for name in ENDS_LINE}


def _urls(inside_tag: bytes) -> bytes:
    """The attributes that finding links depends on, each once."""
    wanted = (b"href", b"src", b"rel", b"name", b"content", b"http-equiv", b"action", b"data")
    attributes = reversed(_ATTRIBUTE.findall(inside_tag))  # of a repeated one, the first counts
    return b" ".join({n.lower(): whole for whole, n in attributes if n.lower() in wanted}.values())
