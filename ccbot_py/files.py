"""Text that comes from people, and text that goes back to them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ccbot_py.errors import UsageError

# C0 and C1 controls can drive a terminal; the others reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@contextmanager
def open_text(path: Path | str) -> Iterator[TextIO]:
    """Open a user's UTF-8 file, with any line ends and with or without a BOM."""
    try:
        file = open(path, encoding="utf-8-sig")  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    with file:
        try:
            yield file
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def printable(text: str) -> str:
    """One line of `text` that is safe on a terminal: control characters become escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
