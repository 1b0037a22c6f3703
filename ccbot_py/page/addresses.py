"""The addresses in a page's own text, in forms that can be held against another page's."""

import re

_TO_THE_TOP = re.compile(r"(?:\.{0,2}/)*")
_PARAMETERS = re.compile(r"[?#;]")
_PICTURE = re.compile(r"\.(?:avif|gif|jpe?g|png|svg|webp)$", re.IGNORECASE)
_HASH = re.compile(r"\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}\b")


def placeless(written: str, origin: str) -> str:
    """What `a/b`, `../a/b` and `/a/b` share, since a copy in another folder may write any."""
    address = written.strip().removeprefix(f"{origin}/")
    return _TO_THE_TOP.sub("", address, count=1)


def lasting(link: str) -> str:
    """Without what a build or a session changes, and no author: queries, hashes, pictures."""
    path = _PARAMETERS.split(link, maxsplit=1)[0]
    if _PICTURE.search(path) or path.startswith(("javascript:", "data:")):
        return ""
    return _HASH.sub("…", path)
