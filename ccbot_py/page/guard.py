"""Keep pages that are built to be slow from stalling the HTML parser.

The HTML standard's tree building is quadratic in three things: the depth of nesting, the
attributes of one tag, and formatting elements (`<b>`, `<a>`...) left open, which are copied into
every later paragraph. A page with too much of any is flattened: it keeps its text and its links,
and loses its structure.
"""

import re
from functools import cache

from ccbot_py.page.elements import ENDS_LINE, LINKING, SET_OFF_BY_SPACE

MAX_DEPTH = 512
MAX_TAGS = 300_000
MAX_ATTRIBUTES = 256  # of one tag
MAX_ATTRIBUTE_NAMES = 10_000  # different ones in a page
MAX_COPIES = 2_000_000  # nodes that re-opening formatting elements may create

# Up to these, even the worst page parses in a few seconds.
_FEW_TAGS = 30_000
_FEW_BYTES = 512 * 1024
_FEW_BYTES_OF_ATTRIBUTES = 96 * 1024

_FORMATTING = b"a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_VOID = b"area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr"
_END_OPTIONAL = b"dd|dt|li|option|p|tbody|td|th|tr"
_RAW_TEXT = b"iframe|noembed|noframes|script|style|textarea|title|xmp"
_IS_FORMATTING, _IS_VOID, _IS_END_OPTIONAL = (
    frozenset(names.split(b"|")) for names in (_FORMATTING, _VOID, _END_OPTIONAL)
)

_INSIDE_TAG = rb"""(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+"""
_ATTRIBUTE = re.compile(rb"""(([^\s/][^\s/=]*+)(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|\S*+))?)""")
# Spelled [aA] and so on, which is much faster than IGNORECASE.
_ANY_CASE = re.sub(
    rb"[a-z]", lambda letter: b"[%s%s]" % (letter[0], letter[0].upper()), _FORMATTING
)
_FORMATTING_TAG = re.compile(rb"<(?:%s)[\s/]%s" % (_ANY_CASE, _INSIDE_TAG))
_has_only_short_tags = re.compile(
    rb"""(?:[^<]*+<(?:[^a-zA-Z<]|(?=<)|(?:[^>=]{1,80}+|="[^"]*+"|='[^']*+'|=(?![\s"'])){1,64}+>))*+"""
    rb"[^<]*+"
).fullmatch
# Text, then a comment, an element of raw text, a tag, or a stray "<".
_TOKEN = re.compile(
    rb"([^<]*+)(?:<!--.*?(?:-->|\Z)|<[!?][^>]*+>?"
    rb"|<(%s)(?=[\s/>])(%s)>?(.*?)(?:</\2[^>]*+>?|\Z)"
    rb"|<(/?)([a-z][^\s/>]*+)(%s)>?|(<)|\Z)" % (_RAW_TEXT, _INSIDE_TAG, _INSIDE_TAG),
    re.IGNORECASE | re.DOTALL,
)


def tamed(html: bytes) -> bytes:
    """`html` itself, unless the parser would choke on it."""
    tags = html.count(b"<")
    if _is_plainly_harmless(html, tags) or (tags <= MAX_TAGS and _is_orderly(html)):
        return html
    return _flatten(html)


def _is_plainly_harmless(html: bytes, tags: int) -> bool:
    """Bounds that cost little to check, and that nearly every real page is within."""
    if tags > _FEW_TAGS or len(html) > _FEW_BYTES:
        return False
    if len(html) > _FEW_BYTES_OF_ATTRIBUTES and not _has_only_short_tags(html):
        return False
    if tags * len(html) <= 8 * MAX_COPIES:
        return True
    # The parser keeps one <a> open at most, and three of any other formatting tag.
    formatting = set(_FORMATTING_TAG.findall(html))
    others = [tag for tag in formatting if tag[1] not in b"aA"]
    longest = max(map(len, formatting), default=0)
    return tags * (longest // 3 + 3 * _weight(b" ".join(others))) <= MAX_COPIES


def _weight(inside_tag: bytes) -> int:
    """Roughly how many nodes a copy of the tag costs."""
    return 1 + len(_ATTRIBUTE.findall(inside_tag)) + len(inside_tag) // 32


def _is_orderly(html: bytes) -> bool:
    """Follow the nesting as a strict parser would, and give up as soon as a limit is passed."""
    # For each open element: its name, the formatting open there, and whether it is in SVG.
    stack = [(b"", 0, False)]
    weights: dict[bytes, int] = {}
    attribute_names: set[bytes] = set()
    copies = 0
    for _, _, inside_raw, _, closing, name, inside, _ in _TOKEN.findall(html):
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
        elif name and not (inside.endswith(b"/") if foreign else name in _IS_VOID):
            if top != name or foreign or name not in _IS_END_OPTIONAL:
                weight = weights[inside] if name in _IS_FORMATTING else 0
                stack.append((name, formatting + weight, foreign or name in (b"svg", b"math")))
        copies += formatting
        if len(stack) > MAX_DEPTH or copies > MAX_COPIES:
            return False
    return True


def _flatten(html: bytes) -> bytes:
    """Rewrite the page as one level of text, line breaks and linking elements."""
    parts: list[bytes] = []
    elements = 0
    for token in _TOKEN.finditer(html):
        text, raw_name, inside_raw, raw_text, closing, name, inside, stray = token.groups(b"")
        if text or stray:
            parts.append(text + b"&lt;" if stray else text)
        if elements >= MAX_TAGS:
            continue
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
    return b"".join(parts)


@cache
def _separators() -> dict[bytes, bytes]:
    spaces = {name.encode(): b" " for name in SET_OFF_BY_SPACE}
    return spaces | {name.encode(): b"<br>" for name in ENDS_LINE}


def _urls(inside_tag: bytes) -> bytes:
    """The attributes that finding links depends on, each once."""
    wanted = (b"href", b"src", b"rel", b"name", b"content", b"http-equiv", b"action", b"data")
    attributes = reversed(_ATTRIBUTE.findall(inside_tag))  # of a repeated one, the first counts
    return b" ".join({n.lower(): whole for whole, n in attributes if n.lower() in wanted}.values())
