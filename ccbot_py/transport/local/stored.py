"""Read the HTTP response in an archive's record.

Some writers keep the wire's bytes. Others store the decoded body under the wire's headers,
so a header that announces chunks, a coding or a length is believed only if the body agrees.
"""

import re
from typing import Any

from ccbot_py.exchange import FetchError
from ccbot_py.transport.codings import codings_of, decode_body, encoded_limit, is_encoded
from ccbot_py.transport.head import BODILESS, MAX_HEAD_BYTES, Head, by_name, parse_response_head
from ccbot_py.transport.network.http1 import Http1, chunk_size
from ccbot_py.transport.response import Response

_CUT_SHORT = "the WARC record is cut short"
_is_length = re.compile(r"[0-9]{1,18}").fullmatch


def read_head(record: Any) -> Head | None:
    """The head of the final response, or None if the record holds none."""
    lines: list[bytes] = []
    room = MAX_HEAD_BYTES
    while room > 0:
        line = record.raw_stream.readline(room)
        room -= len(line)
        if line.strip(b"\r\n"):
            lines.append(line.rstrip(b"\r\n"))
        elif not line and (not lines or _file_ends_early(record)):
            break
        elif lines:  # a blank line, or the end of a record that has no body
            try:
                head = parse_response_head(b"\n".join(lines) + b"\n\n")
            except FetchError:
                break
            if head.status >= 200:
                return head
            lines = []
    return None


def declared_length(named: dict[str, str]) -> int:
    """The Content-Length, or 0 if there is none that can be read."""
    value = named.get("content-length", "")
    return int(value) if _is_length(value) else 0


def read_body(record: Any, head: Head, limit: int) -> tuple[bytes, str | None]:
    """The decoded body that follows `head`, and the reason if it is not whole."""
    if head.status in BODILESS:
        return b"", None
    named, stream, room = by_name(head.headers), record.raw_stream, encoded_limit(limit)
    body = stream.read(room)
    truncated = _why_truncated(record, len(body) == room)
    says_chunked = "chunked" in named.get("transfer-encoding", "").lower()
    if says_chunked and _is_chunked(body, whole=not truncated):
        body, cut = _join_chunks(body, stream, room)
        truncated = _why_truncated(record, cut == "length") or cut
    codings = codings_of(named)
    if codings and is_encoded(body, codings[-1], whole=not truncated):
        return decode_body(body, truncated, codings, limit, head.status)
    if len(body) > limit:
        return body[:limit], "length"
    if not (codings or says_chunked or truncated) and len(body) < declared_length(named):
        truncated = "disconnect"  # the server hung up on a writer that did not note it
    if truncated and not body and head.status == 200:
        raise FetchError("not-archived", _CUT_SHORT)
    return body, truncated


def _why_truncated(record: Any, past_limit: bool) -> str | None:
    if past_limit:
        return "length"
    if reason := record.rec_headers.get_header("WARC-Truncated"):
        return str(reason) if reason in ("length", "time") else "disconnect"
    return "disconnect" if _file_ends_early(record) else None


def _file_ends_early(record: Any) -> bool:
    """For a record that was read to its end: whether it was shorter than it says."""
    return getattr(record.raw_stream, "limit", 0) > 0


def _is_chunked(body: bytes, whole: bool) -> bool:
    """Whether it starts with a size, and a line ends where a chunk of that size would."""
    found = chunk_size(body)
    if not found:
        return False
    end = body.find(b"\n") + 1 + int(found[1], 16)
    if end > len(body):
        return not whole
    return body[end : end + 1] in (b"\r", b"\n", b"")


def _join_chunks(data: bytes, rest: Any, limit: int) -> tuple[bytes, str | None]:
    response, wire = Response(limit), Http1()
    wire.expect(response)
    wire.feed(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    try:
        while data and not response.done:
            wire.feed(data)
            data = rest.read(64 * 1024)
    except FetchError as error:
        response.cut(error)
    wire.end()
    response.cut(FetchError("not-archived", _CUT_SHORT))
    return response.body()
