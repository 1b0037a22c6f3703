"""Text that a wrong encoding has spoilt, on its way to the crawler or before."""

import re

from ccbot_py.page.tree import Tree

WRECKED = "most of its letters have been lost to a wrong encoding"
_LOST = re.compile(r"\ufffd+|\?\?+")  # what decoders and databases put for letters that they lack


def wrong_encoding(body: bytes, tree: Tree) -> str:
    """How the bytes differ from the encoding in which they are read, or ""."""
    if body.isascii() or tree.encoding.startswith("utf-16"):
        return ""
    if tree.encoding == "utf-8":
        if "\ufffd" not in tree.html:
            return ""
        lost = tree.html.count("\ufffd") - body.count("\ufffd".encode())
        return f"it is read as UTF-8, and {lost:,} characters are not" if lost > 1 else ""
    # Text in another encoding is hardly ever valid UTF-8 by chance.
    as_utf8 = body.decode(errors="replace")
    if "\ufffd" in as_utf8[:-1]:
        return ""
    return f"its bytes are UTF-8, but it is read as {tree.encoding}"


def is_wrecked(text: str, encoding: str, is_misread: bool) -> bool:
    """Whether most of its characters are no longer the author's."""
    spoilt = sum(map(len, _LOST.findall(text)))
    if is_misread and encoding != "utf-8":
        spoilt += _beyond_ascii(text.replace("\ufffd", ""))
    elif not text.isascii():
        # UTF-8 that was read as Latin, and then saved so, shows a character for each of its bytes.
        original = text.encode("cp1252", "ignore").decode("utf-8", "ignore")
        spoilt += len(original.encode()) - len(original.encode("ascii", "ignore"))
    return 2 * spoilt > len(text) - text.count(" ")


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))
