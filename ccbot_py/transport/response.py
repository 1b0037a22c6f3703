"""A response while it arrives, whatever carries it, and the exchange that it becomes."""

from typing import Any

from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.transport.codings import codings_of, decode_body, encoded_limit
from ccbot_py.transport.head import Head, by_name


class LimitedBuffer:
    __slots__ = ("pieces", "room")

    def __init__(self, limit: int) -> None:
        self.room = limit
        self.pieces: list[bytes] = []

    def add(self, piece: bytes) -> bool:
        """Keep as much of the piece as there is room for, and say whether that was all."""
        kept = piece[: self.room]
        self.pieces.append(kept)
        self.room -= len(kept)
        return len(kept) == len(piece)


class Response:
    """Its carrier calls `begin`, then `add` for each piece, then sets `done` or calls `cut`."""

    __slots__ = ("_body", "_codings", "_head", "_limit", "done", "status", "truncated")

    def __init__(self, content_limit: int) -> None:
        self.status = 0  # until the head has come
        self.done = False
        self.truncated: str | None = None
        self._limit = content_limit
        self._body = LimitedBuffer(content_limit)

    def begin(self, head: Head) -> dict[str, str]:
        """Take the head. Returns its headers by name, since the carrier needs them too."""
        named = by_name(head.headers)
        self.status, self._head, self._codings = head.status, head, codings_of(named)
        if self._codings:
            self._body.room = encoded_limit(self._limit)
        return named

    def add(self, piece: bytes) -> None:
        """Take body bytes, still compressed. Past the limit, the response is done."""
        if piece and not self.done and not self._body.add(piece):
            self.done, self.truncated = True, "length"

    def cut(self, error: FetchError) -> None:
        """End early. What has come is kept if it is of any use; otherwise `error` is raised."""
        if self.done:
            return
        if not self.status or (self.status == 200 and not self._body.pieces):
            raise error
        self.done, self.truncated = True, "time" if error.reason == "timeout" else "disconnect"

    def body(self) -> tuple[bytes, str | None]:
        """The decoded body, and the reason if it is not whole."""
        body = b"".join(self._body.pieces)
        if not self._codings:
            return body, self.truncated
        return decode_body(body, self.truncated, self._codings, self._limit, self.status)

    def exchange(self, request: Request, request_head: bytes, **fields: Any) -> Exchange:
        head = self._head
        body, truncated = self.body()
        self._body.pieces.clear()  # an idle connection keeps its last response
        fields.setdefault("http_version", head.version)
        return Exchange(
            request.url,
            request_head,
            head.status,
            head.line,
            head.headers,
            body,
            truncated,
            **fields,
        )
