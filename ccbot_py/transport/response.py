"""A response while it arrives, whatever carries it, and the exchange that it becomes."""

from typing import Any

from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.transport.codings import decode, encoded_limit, named_codings
from ccbot_py.transport.request import Headers

MAX_HEAD_BYTES = 256 * 1024  # as in Chromium; 1xx replies and trailers count too
BODILESS = (204, 304)


def one_line(text: str) -> str:
    """RFC 9110, 5.5: CR, LF and NUL in a header become spaces, so they can forge no other."""
    return text.replace("\r", " ").replace("\n", " ").replace("\0", " ")


def safe_headers(headers: Headers) -> list[tuple[str, str]]:
    """Headers that did not come as lines, made fit to be written as lines."""
    return [
        (name, one_line(value))
        for name, value in headers
        if name and ":" not in name and name == one_line(name).strip()
    ]


class Response:
    __slots__ = (
        "_codings",
        "_limit",
        "_pieces",
        "_room",
        "done",
        "headers",
        "status",
        "status_line",
        "truncated",
        "version",
    )

    def __init__(self, content_limit: int) -> None:
        self.status = 0  # until the head has come
        self.done = False
        self.truncated: str | None = None
        self._limit = self._room = content_limit
        self._pieces: list[bytes] = []

    def begin(
        self, status: int, line: str, headers: list[tuple[str, str]], version: str = "http/1.1"
    ) -> dict[str, str]:
        """Take the head. Returns the headers by lower-case name, repeats joined by commas."""
        self.status, self.status_line, self.headers, self.version = status, line, headers, version
        named = {name.lower(): value for name, value in headers}
        if len(named) < len(headers):
            repeats: dict[str, list[str]] = {}
            for name, value in headers:
                repeats.setdefault(name.lower(), []).append(value)
            named = {name: ",".join(values) for name, values in repeats.items()}
        self._codings = []
        for name in ("content-encoding", "transfer-encoding"):
            if name in named:
                self._codings += named_codings(named[name])
        if self._codings:
            self._room = encoded_limit(self._limit)
        return named

    def add(self, piece: bytes) -> None:
        """Take body bytes, still compressed. Past the limit, the response is done."""
        if self.done or not piece:
            return
        if len(piece) > self._room:
            piece, self.done, self.truncated = piece[: self._room], True, "length"
        self._room -= len(piece)
        self._pieces.append(piece)

    def cut(self, error: FetchError) -> None:
        """End early. What has come is kept if it is of any use; otherwise `error` is raised."""
        if self.done:
            return
        if not self.status or (self.status == 200 and not self._pieces):
            raise error
        self.done, self.truncated = True, "time" if error.reason == "timeout" else "disconnect"

    def exchange(self, request: Request, request_head: bytes, **fields: Any) -> Exchange:
        body, truncated = b"".join(self._pieces), self.truncated
        if self._codings:
            try:
                body, cut = decode(body, self._codings, self._limit)
            except FetchError:
                if self.status == 200:
                    raise
                body, cut = b"", "disconnect"  # a redirect or an error counts without its body
            truncated = cut if cut == "length" else truncated or cut
            if truncated and not body and self.status == 200:
                raise FetchError("decoding", "the body ends before any of it can be decoded")
        fields.setdefault("http_version", self.version)
        return Exchange(
            request.url,
            request_head,
            self.status,
            self.status_line,
            self.headers,
            body,
            truncated,
            **fields,
        )
