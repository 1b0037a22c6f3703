"""The lines of an access log, and the times in them."""

import gzip
import io
import json
import re
import sys
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import filetype

from ccbot_py.errors import UsageError

MAX_LINE = 1 << 18  # characters

_starts_json_array = re.compile(rb"\s*\[\s*\{").match
_between_objects = re.compile(r"[\s,\[\]]*").match
_LOCAL_TIME = re.compile(r"(\d\d)/(\w{3})/(\d{4}):(\S+) ?([+-]\d{4})")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_SECONDS = {f"{second:02}": second for second in range(61)}
_LAST_TIME = 4e9  # the year 2096


def read_lines(name: str) -> Iterator[str]:
    """The lines of a file, or of stdin for `-`, gzipped or not. A very long line loses its middle.

    In a file of JSON arrays, each of their objects counts as a line.
    """
    try:
        with ExitStack() as stack:
            raw: Any = sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb"))
            start = raw.peek(16)[:16]
            packing = filetype.guess_extension(start)
            if packing == "gz":
                raw = gzip.open(raw)  # noqa: SIM115
            elif packing in ("bz2", "xz", "zst", "zip"):
                raise UsageError(f"{name} is packed as {packing}; unpack it, or gzip it")
            elif start.startswith((BOM_UTF16_BE, BOM_UTF16_LE)):
                raise UsageError(f"{name} is UTF-16 text; save it as UTF-8")
            # Logs quote whatever bytes clients send, so a bad byte is no reason to stop.
            text = io.TextIOWrapper(raw, "utf-8-sig", "replace")
            if _starts_json_array(raw.peek(64)):
                yield from _objects(text)
                return
            unfinished = ""
            while block := text.read(MAX_LINE):
                block = block.replace("\0", "")  # the hole that logrotate's copytruncate can leave
                *lines, unfinished = (unfinished[:MAX_LINE] + block).split("\n")
                yield from lines
            if unfinished:
                yield unfinished
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UsageError(f"{name} is a damaged or unfinished gzip file") from None
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None


def _objects(text: io.TextIOWrapper) -> Iterator[str]:
    """One at a time, since an array may be large. What is no object goes up to its line's end."""
    decoder, held, start = json.JSONDecoder(), "", 0
    while True:
        if len(held) - start < MAX_LINE and (block := text.read(MAX_LINE)):
            held, start = held[start:] + block, 0
        if start == len(held):
            return
        if (between := _between_objects(held, start)) and between.end() > start:
            start = between.end()
            continue
        end = 0
        if held[start] == "{":
            with suppress(ValueError, RecursionError):
                end = decoder.raw_decode(held, start)[1]
        end = end or held.find("\n", start) + 1 or len(held)
        yield held[start:end]
        start = end


def parse_time(text: str) -> float | None:
    """Epoch seconds from `10/Oct/2026:13:55:36 +0200`, ISO 8601 or an epoch number."""
    try:
        if len(text) == 26 and text[2] == "/":  # the usual case, worked out once a minute
            return _start_of_minute(text[:18] + text[20:]) + _SECONDS[text[18:20]]
        return _parse_time(text)
    except (ValueError, KeyError, OverflowError):
        return None


@lru_cache(16)
def _start_of_minute(without_seconds: str) -> float:
    return _parse_time(f"{without_seconds[:18]}00{without_seconds[18:]}")


def _parse_time(text: str) -> float:
    if text.replace(".", "", 1).isdecimal():
        seconds = float(text[:30])
        while seconds > _LAST_TIME:  # milliseconds to nanoseconds
            seconds /= 1000
        return seconds
    if local := _LOCAL_TIME.search(text):
        day, month, year, clock, zone = local.groups()
        text = f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{zone}"
    moment = datetime.fromisoformat(text)
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not 0 <= seconds <= _LAST_TIME:
        raise ValueError(text)
    return seconds
