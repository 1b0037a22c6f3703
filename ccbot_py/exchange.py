"""What passes between the fetcher and a transport: a request in, an exchange out."""

from typing import Protocol

from msgspec import Struct


class Request(Struct, gc=False):
    """A GET. The transport adds the rest of CCBot's headers."""

    url: str  # normalised, so ASCII
    user_agent: str
    if_modified_since: float | None = None  # epoch seconds
    sent_at: float = 0.0  # by the crawl's clock, which simulated servers live on
    content_limit: int = 5 * 1024 * 1024  # decoded bytes to keep
    extra_headers: tuple[tuple[str, str], ...] = ()  # from a user's Scrapy middleware


class Exchange(Struct, gc=False, array_like=True):
    """One request and the response to it. Heads are Latin-1, which keeps every byte."""

    url: str
    request_head: bytes  # as HTTP/1.1 writes it, under the production name, without secrets
    status: int
    status_line: str  # without its line end; HTTP/2 gives "HTTP/1.1 200 "
    headers: list[tuple[str, str]]  # in the order and case received
    body: bytes  # de-chunked and decompressed
    truncated: str | None = None  # "length", "time" or "disconnect"
    ip: str | None = None
    http_version: str = "http/1.1"  # or "http/1.0", "h2"
    tls_version: str | None = None  # "tls/1.2", "tls/1.3"
    cipher: str | None = None  # the IANA name
    elapsed: float = 0.0  # seconds; in-process, what the virtual clock is to record

    def header(self, lower_case_name: str) -> str | None:
        """The first value of a header."""
        for name, value in self.headers:
            if name.lower() == lower_case_name:
                return value
        return None


class FetchError(Exception):
    """No usable response came. `reason` is a stable code, such as `dns` or `timeout`."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


class MiddlewareError(FetchError):
    """A user's middleware failed the request. `answer` is the server's, if it was asked."""

    def __init__(self, detail: str, answer: Exchange | FetchError | None) -> None:
        super().__init__("middleware", detail)
        self.answer = answer


class Transport(Protocol):
    async def fetch(self, request: Request) -> Exchange:
        """Make one request and follow nothing. Raises FetchError."""

    async def close(self) -> None: ...
