"""The plain text of a page, by the rules of Common Crawl's WET files."""

import re
from itertools import repeat

from turbohtml import unescape

from ccbot_py.page.elements import ENDS_LINE, SET_OFF_BY_SPACE, with_end_tags
from ccbot_py.page.tokens import Tokens

# Each tag is replaced by a mark, so that the rest can be done to the whole text at once. A mark
# is a byte that UTF-8 never uses, so a page cannot hold one of its own.
_SPACE, _LINE_END, _PRE_START, _PRE_END = b"\xf8", b"\xf9", b"\xfa", b"\xfb"
_MARKS = {
    tag: mark.decode(errors="surrogateescape")
    for tags, mark in (
        (with_end_tags(SET_OFF_BY_SPACE), _SPACE),
        (with_end_tags(ENDS_LINE) - {"title"}, _LINE_END),
        ({"pre"}, _PRE_START),
        ({"/pre"}, _PRE_END),
    )
    for tag in tags
}
# A line's end becomes NUL, which the tokenizer does not let through.
_TO_SPACES_AND_ENDS = bytes.maketrans(
    bytes([*range(1, 32), 127]) + _SPACE + _LINE_END + _PRE_END, b" " * 33 + b"\0\0"
)
# What else Java takes for white space.
_WIDE_SPACES = (
    "\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u2028\u2029\u205f\u3000"
)
WHITE_SPACE = f" {_WIDE_SPACES}"
_SPACES = re.compile(b"   *")  # two or more; a longer fixed start is found sooner
_RUN_OF_WHITE_SPACE = re.compile(f"([{WHITE_SPACE}])[{WHITE_SPACE}]+")
_NEEDLESS_SPACES = re.compile(r"(?:^|(?<=[\s\0]))\0+")  # marks, which are NUL by then


def extract_text(tokens: Tokens) -> str:
    pieces = [""] * (2 * len(tokens.tags) + 1)
    pieces[::2] = map(unescape, tokens.texts)
    pieces[1::2] = map(_MARKS.get, tokens.tags, repeat(""))
    first, *after_each_pre = "".join(pieces).encode(errors="surrogateescape").split(_PRE_START)
    lines = _flowing_lines(first)
    for marked in after_each_pre:
        preformatted, is_closed, flowing = marked.partition(_PRE_END)
        lines += map(_preformatted_line, preformatted.split(_LINE_END))
        lines += _flowing_lines(flowing) if is_closed else []
    unended = lines.pop()
    ended = filter(None, map(str.rstrip, lines, repeat(" ")))
    return "\n".join([*map(str.removesuffix, ended, repeat("\n")), unended])


def shrink_white_space(text: str) -> str:
    """Control characters and U+00A0 are spaces, and a run shrinks to its first character."""
    if text.isprintable() and "  " not in text:  # as most anchors are
        return text
    return _shrunk(text.encode())


def _shrunk(marked: bytes) -> str:
    spaced = marked.replace("\xa0".encode(), b" ").translate(_TO_SPACES_AND_ENDS)
    text = b" ".join(_SPACES.split(spaced)).decode()
    if not text.isascii() and any(map(text.__contains__, _WIDE_SPACES)):
        return _RUN_OF_WHITE_SPACE.sub(r"\1", text)
    return text


def _flowing_lines(marked: bytes) -> list[str]:
    *ended, unended = _shrunk(marked).split("\0")
    lines = [line.lstrip(WHITE_SPACE) for line in ended if line not in ("", " ")]
    return [*lines, unended.lstrip(WHITE_SPACE)]


def _preformatted_line(marked: bytes) -> str:
    if _SPACE not in marked:
        return marked.decode()
    return _NEEDLESS_SPACES.sub("", marked.replace(_SPACE, b"\0").decode()).replace("\0", " ")
