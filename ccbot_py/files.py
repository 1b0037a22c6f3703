"""Reading people's files, replacing ours safely, and showing text from either."""

import os
import re
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from ccbot_py.errors import RunError, UsageError

# How long Windows may refuse to replace a file, because a reader or a virus scanner has it open.
REPLACE_SECONDS = 10.0
# C0 and C1 controls can drive a terminal; the others reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Spreadsheets in many countries split on ";", so a cell may start after one too.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@＝＋－＠])""")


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


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Write aside, then replace `path`. A reader sees the old file or the new, never half."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move_into_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def write_output(path: Path) -> Iterator[BinaryIO]:
    """`atomic_write` for a file that the user asked for, in a folder that need not exist yet."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            yield file
    except OSError as error:
        raise RunError(f"cannot write to {path}: {error.strerror}") from None


def move_into_place(draft: Path, path: Path) -> None:
    """The last step of `atomic_write`, for a draft that was written some other way."""
    deadline = time.monotonic() + REPLACE_SECONDS
    while True:
        try:
            os.replace(draft, path)
            return
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def printable(text: str) -> str:
    """One line of `text` that is safe on a terminal: control characters become escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def csv_cell(value: object) -> str:
    """Text that no spreadsheet takes for a formula."""
    return _FORMULA.sub(r"\1'", printable("" if value is None else str(value)))
