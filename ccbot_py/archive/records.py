"""The WARC record: a version line, headers, an empty line, a block and two line ends."""

import hashlib
import random
import time
from base64 import b32encode
from datetime import datetime
from functools import lru_cache

import deflate
from msgspec import Struct

# libdeflate's fastest level: several times faster than zlib's best, for files a tenth larger.
COMPRESSION_LEVEL = 1
END = b"\r\n\r\n"

_dice = random.Random()  # our own, so that a caller's `random.seed` cannot repeat an ID


class Record(Struct, gc=False):
    head: str  # from the version line through the empty line
    block: bytes
    member: bytes  # the whole record as one gzip member, which is how it is stored

    def fields(self) -> list[tuple[str, str]]:
        return split_fields(self.head.partition("\r\n")[2])

    def field(self, name: str) -> str:
        """The value of a WARC header, or "" if there is none."""
        return self.head.partition(f"\r\n{name}: ")[2].partition("\r\n")[0]

    def time(self) -> float:
        return _seconds(self.field("WARC-Date"))

    def http_head(self) -> tuple[str, list[tuple[str, str]], int]:
        """The first line and the headers of the HTTP message in the block, and their length."""
        end = self.block.find(END)
        length = len(self.block) if end < 0 else end + len(END)
        first_line, _, lines = self.block[:length].decode("latin-1").partition("\r\n")
        return first_line, split_fields(lines), length


def make_record(headers: str, block: bytes) -> Record:
    """`headers` are complete lines, Content-Length among them."""
    head = f"WARC/1.0\r\n{headers}\r\n"
    return Record(head, block, gzip_member(b"".join((head.encode(), block, END))))


def gzip_member(data: bytes) -> bytes:
    return bytes(deflate.gzip_compress(data, COMPRESSION_LEVEL))


def split_fields(lines: str) -> list[tuple[str, str]]:
    parts = [line.partition(": ") for line in lines.split("\r\n") if line]
    return [(name, value) for name, _, value in parts]


def join_fields(fields: dict[str, str]) -> str:
    return "".join(f"{name}: {value}\r\n" for name, value in fields.items())


def sha1(data: bytes) -> str:
    return b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()


def record_id(when: float, noise: bytes | None = None) -> str:
    """A UUID of version 7: the time in milliseconds, then ten bytes of noise."""
    noise = noise or _dice.randbytes(10)
    ms, rest = int(when * 1000).to_bytes(6).hex("-", -4), noise.hex()
    return f"<urn:uuid:{ms}-7{rest[:3]}-{'89ab'[noise[1] & 3]}{rest[4:7]}-{rest[7:19]}>"


@lru_cache(16)
def warc_date(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


@lru_cache(16)
def _seconds(date: str) -> float:
    return datetime.fromisoformat(date).timestamp()


def optional_field(name: str, value: str | None) -> str:
    return f"{name}: {value}\r\n" if value else ""
