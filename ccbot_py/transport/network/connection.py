"""One socket: it feeds HTTP/1.1 or HTTP/2 and watches the clock."""

import asyncio
import ssl
from collections.abc import Callable
from time import monotonic
from typing import Protocol, cast

from ccbot_py.exchange import FetchError
from ccbot_py.transport.deadline import Deadline
from ccbot_py.transport.network.addresses import Address
from ccbot_py.transport.network.http1 import Http1
from ccbot_py.transport.network.tls import iana_name
from ccbot_py.transport.options import TransportOptions
from ccbot_py.transport.request import Headers
from ccbot_py.transport.response import Response

IDLE_TIMEOUT = 30.0
_NEVER = 1e6  # seconds


class Wire(Protocol):
    """A version of HTTP, as bytes in and bytes out."""

    reusable: bool
    answered: bool

    def start(self, response: Response, target: str, headers: Headers) -> bytes: ...
    def feed(self, data: bytes) -> bytes: ...
    def end(self) -> None: ...


class Connection(asyncio.Protocol):
    def __init__(
        self,
        origin: str,
        address: Address,
        options: TransportOptions,
        on_closed: Callable[["Connection"], None],
    ) -> None:
        self.origin, self.ip, self.loopback = origin, str(address), address.is_loopback
        self.tls_version: str | None = None
        self.cipher: str | None = None
        self.wire: Wire = Http1()
        self.open = True
        self._options, self._on_closed = options, on_closed
        self._loop = asyncio.get_running_loop()
        self._transport: asyncio.Transport | None = None
        self._early: list[bytes] | None = []  # what comes before the first request
        self._waiter: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = self._idle_until = 0.0

    @property
    def established(self) -> bool:
        return self._transport is not None

    async def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        if self._early or not self.open or not self._transport:
            raise ConnectionError("the server does not speak TLS")
        secured = await self._loop.start_tls(
            self._transport,
            self,
            context,
            server_hostname=host,
            ssl_handshake_timeout=_NEVER,  # the caller has a limit, which allows for pauses
        )
        session = secured and secured.get_extra_info("ssl_object")
        if not session:
            raise ConnectionError("the server hung up")
        self._transport = secured
        self.tls_version = session.version().replace("TLSv", "tls/")
        self.cipher = iana_name(session.cipher()[0])
        if session.selected_alpn_protocol() == "h2":
            from ccbot_py.transport.network.http2 import Http2

            self.wire = Http2()

    def send(self, response: Response, target: str, headers: Headers) -> asyncio.Future[None]:
        """Make a request. The future ends when `response` is done, or with a FetchError."""
        data = self.wire.start(response, target, headers)
        self._response = response
        waiter = self._waiter = self._loop.create_future()
        self.deadline = Deadline(self._options.read_timeout, self._options.response_timeout)
        self._write(data)
        self._ring_within(self.deadline.step)
        if self._early is not None:
            early, self._early = self._early, None
            self.data_received(b"".join(early))
            if not self.open:
                self.eof_received()
        return waiter

    def close(self) -> None:
        """Drop the connection. A polite TLS shutdown would wait on the server."""
        if self.open:
            self.open = False
            if self._timer:
                self._timer.cancel()
            if self._transport:
                self._transport.abort()
            self._loop.call_soon(self._on_closed, self)  # after the loop has closed the socket

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if not self.open:  # closed while it was being dialled
            self._transport.abort()

    def data_received(self, data: bytes) -> None:
        if self._early is not None:
            self._early.append(data)
            return
        try:
            if reply := self.wire.feed(data):
                self._write(reply)
        except FetchError as error:
            self._fail(error)
            return
        if self._waiter:
            if not self._response.done:
                self.deadline.heard()
                return
            self._wake()
            self._idle_until = monotonic() + IDLE_TIMEOUT
            self._ring_within(IDLE_TIMEOUT)
        if self._response.truncated or not self.wire.reusable:
            self.close()

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        # For a TLS close without close_notify, uvloop does not call eof_received first.
        if exc is None and self._waiter:
            self.wire.end()
        if isinstance(exc, ssl.SSLError):  # TLS 1.3 refuses a client only after the handshake
            self._fail(FetchError("tls", exc.reason or str(exc)))
        else:
            self._fail(FetchError("disconnect", "the server closed the connection"))

    def _write(self, data: bytes) -> None:
        if self.open and self._transport and not self._transport.is_closing():
            self._transport.write(data)

    def _fail(self, error: FetchError) -> None:
        self.close()
        if self._waiter:
            try:
                self._response.cut(error)
            except FetchError:
                self._wake(error)
            else:
                self._wake()

    def _wake(self, error: FetchError | None = None) -> None:
        waiter, self._waiter = self._waiter, None
        if waiter and not waiter.done():
            if error:
                waiter.set_exception(error)
            else:
                waiter.set_result(None)

    def _ring_within(self, seconds: float) -> None:
        """One timer serves many requests: it may ring early, and is then set again."""
        due = monotonic() + seconds
        if self.open and (not self._timer or due < self._timer_due):
            if self._timer:
                self._timer.cancel()
            self._timer_due = due
            self._timer = self._loop.call_later(max(seconds, 0.001), self._ring)

    def _ring(self) -> None:
        self._timer = None
        wait = self.deadline.next_look() if self._waiter else self._idle_until - monotonic()
        if wait > 0:
            self._ring_within(wait)
        else:
            self._fail(self.deadline.error())
