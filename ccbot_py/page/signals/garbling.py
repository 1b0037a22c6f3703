"""Text that a wrong encoding has spoilt, on its way to the crawler or before."""

import re

from ccbot_py.page.tree import Tree

WRECKED = "most of its letters have been lost to a wrong encoding"
_LOST = re.compile(r"\ufffd+|\?\?+")  # what decoders and databases put for letters that they lack
# Other bytes that are read in a Western encoding give a jumble of its rarer characters. No language
# has mostly those, and a row of dots or dashes is no jumble.
_UPPER_HALF = bytes(range(128, 256))
_RARER = "".join(_UPPER_HALF.decode(each, "ignore") for each in ("latin-1", "cp1252", "mac_roman"))
_JUMBLED = re.compile(rf"([{_RARER}])(?!\1)")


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
    """Whether most of its characters are no longer the author's, in one of the commonest ways."""
    half = (len(text) - text.count(" ")) / 2
    if _beyond_ascii(text) + text.count("?") <= half:
        return False
    spoilt = sum(map(len, _LOST.findall(text)))
    if is_misread and encoding != "utf-8":
        return spoilt + _beyond_ascii(text.replace("\ufffd", "")) > half
    # UTF-8 that was read as Cyrillic, and saved so, looks like Russian until it is decoded again.
    original = text.encode("cp1251", "ignore").decode("utf-8", "ignore")
    reread = len(original.encode()) - len(original.encode("ascii", "ignore"))
    return spoilt + max(reread, len(_JUMBLED.findall(text))) > half


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))
