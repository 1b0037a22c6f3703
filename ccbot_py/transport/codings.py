"""Undo Content-Encoding, never producing much more than will be kept."""

import sys
from collections.abc import Callable, Sequence
from typing import Protocol

from zlib_ng import zlib_ng as zlib  # the same as the standard one, and faster

from ccbot_py.exchange import FetchError

MAX_CODINGS = 4
MAX_MEMBERS = 10_000  # gzip members or zstd frames in one body
_SLICE = 32 * 1024  # each frame's end copies the rest of its slice


class _Decoder(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _Brotli:
    unused_data = b""

    def __init__(self) -> None:
        import brotli

        self._stream = brotli.Decompressor()

    @property
    def eof(self) -> bool:
        return bool(self._stream.is_finished())

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        plain = b""
        # Input that stops in mid-stream gives up its output over several calls.
        while piece := self._stream.process(data, output_buffer_limit=max_length - len(plain)):
            plain, data = plain + piece, b""
            if len(plain) >= max_length or self.eof:
                break
        return plain


def _zstd(start: bytes) -> _Decoder:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdDecompressor()


def _deflate(start: bytes) -> _Decoder:
    # The standard asks for a zlib wrapper; many servers send the bare stream.
    wrapped = start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0
    return zlib.decompressobj(15 if wrapped else -15)


# For each coding: how to start decoding, and the bytes that open a further frame.
_CODINGS: dict[str, tuple[Callable[[bytes], _Decoder], tuple[bytes, ...]]] = {
    "gzip": (lambda start: zlib.decompressobj(31), (b"\x1f\x8b",)),
    "deflate": (_deflate, ()),
    "br": (lambda start: _Brotli(), ()),
    "zstd": (_zstd, (b"\x28\xb5\x2f\xfd", *(bytes([0x50 + n]) + b"\x2a\x4d" for n in range(16)))),
}


def codings_of(named_headers: dict[str, str]) -> list[str]:
    """The codings, in the order applied. Like a browser, ignore words such as `none` or `UTF-8`."""
    codings = []
    for header in ("content-encoding", "transfer-encoding"):
        if header in named_headers:
            words = named_headers[header].lower().split(",")
            names = (word.strip().removeprefix("x-") for word in words)
            codings += [name for name in names if name in _CODINGS]
    return codings


def is_encoded(body: bytes, coding: str, whole: bool) -> bool:
    """Whether a stored body still has this coding. Without magic bytes, only a trial tells."""
    if magic := _CODINGS[coding][1]:
        return body.startswith(magic)
    try:
        plain, cut = decode(body, [coding], _SLICE)
    except FetchError:
        return False
    if cut is None:
        return True
    return cut == "length" or not whole or len(plain) > len(body)


def encoded_limit(limit: int) -> int:
    """Enough encoded bytes to give `limit` decoded ones, even if they do not compress."""
    return limit + limit // 8 + 64 * 1024


def decode_body(
    body: bytes, truncated: str | None, codings: Sequence[str], limit: int, status: int
) -> tuple[bytes, str | None]:
    """Decode a response's body, which may be `truncated` already. Only a 200 needs its body."""
    try:
        body, cut = decode(body, codings, limit)
    except FetchError:
        if status == 200:
            raise
        body, cut = b"", "disconnect"
    truncated = cut if cut == "length" else truncated or cut
    if truncated and not body and status == 200:
        raise FetchError("decoding", "the body ends before any of it can be decoded")
    return body, truncated


def decode(body: bytes, codings: Sequence[str], limit: int) -> tuple[bytes, str | None]:
    """At most `limit` decoded bytes, and the reason if they are not all."""
    if len(codings) > MAX_CODINGS:
        raise FetchError("decoding", f"more than {MAX_CODINGS} codings")
    truncated = None
    for position in reversed(range(len(codings))):
        room = encoded_limit(limit) if position else limit
        try:
            body, cut = _undo(codings[position], body, room)
        except ImportError:
            raise
        except Exception as error:  # each library has an error class of its own
            raise FetchError("decoding", f"the body is not {codings[position]}: {error}") from None
        truncated = cut if cut == "length" else truncated or cut
    return body, truncated


def _undo(coding: str, data: bytes, limit: int) -> tuple[bytes, str | None]:
    if not data:
        return data, None
    start, magic = _CODINGS[coding]
    pieces: list[bytes] = []
    room, position = limit + 1, 0  # one byte more tells a longer body from one that just fits
    for _ in range(MAX_MEMBERS):
        decoder = start(data)
        while room > 0 and position < len(data) and not decoder.eof:
            encoded = data[position : position + _SLICE]
            position += len(encoded)
            pieces.append(decoder.decompress(encoded, room))
            room -= len(pieces[-1])
        if room <= 0:
            break
        if not decoder.eof:
            return b"".join(pieces), "disconnect"
        position -= len(decoder.unused_data)
        if not data.startswith(magic, position):
            return b"".join(pieces), None
    return b"".join(pieces)[:limit], "length"
