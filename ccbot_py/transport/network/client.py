"""The transport that uses sockets."""

from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.transport.network.connection import Connection
from ccbot_py.transport.network.dial import Dialer
from ccbot_py.transport.network.pool import AddressGates, Pool
from ccbot_py.transport.options import TransportOptions
from ccbot_py.transport.request import Headers, recorded_head, request_headers
from ccbot_py.transport.response import Response
from ccbot_py.urls import parts


class Network:
    def __init__(self, options: TransportOptions) -> None:
        self._secrets = options.secret_headers
        self._pool, self._gates = Pool(options), AddressGates(options)
        self._dialer = Dialer(options, self._pool, self._gates)
        self._http1_only: set[str] = set()
        self._closed = False

    async def fetch(self, request: Request) -> Exchange:
        secrets = self._secrets.get(parts.origin(request.url), ()) if self._secrets else ()
        return await self.fetch_from(request.url, request, secrets)

    async def fetch_from(self, url: str, request: Request, unrecorded: Headers) -> Exchange:
        """Ask the server at `url`, and record its answer under the request's own URL."""
        recorded = request_headers(request)
        sent = request_headers(request, unrecorded) if unrecorded else recorded
        origin = parts.origin(url)
        while True:
            reused = await self._reuse(origin)
            connection = reused or await self._dialer.dial(origin, origin not in self._http1_only)
            response = Response(request.content_limit)
            try:
                if self._closed:  # while this request waited for its connection
                    raise FetchError("disconnect", "the crawl was stopped")
                await connection.send(response, url[len(origin) :], sent)
                break
            except BaseException as error:
                connection.close()
                if not self._may_repeat(error, connection, reused is not None):
                    raise
            finally:
                self._gates.leave(connection)
        self._pool.park(connection)
        return response.exchange(
            request,
            recorded_head(request, recorded),
            ip=connection.ip,
            tls_version=connection.tls_version,
            cipher=connection.cipher,
            elapsed=connection.deadline.elapsed(),
        )

    async def close(self) -> None:
        self._closed = True
        await self._pool.close()

    async def _reuse(self, origin: str) -> Connection | None:
        connection = self._pool.idle.get(origin)
        if not connection:
            return None
        # It stays in the pool while we wait, so that those ahead of us can have its socket.
        await self._gates.enter(connection)
        if connection.open and self._pool.idle.get(origin) is connection:
            return self._pool.idle.pop(origin)
        self._gates.leave(connection)
        return None

    def _may_repeat(self, error: BaseException, connection: Connection, reused: bool) -> bool:
        """Only if the server let an idle connection go, or told us to use HTTP/1.1 instead."""
        if self._closed or not isinstance(error, FetchError) or error.reason != "disconnect":
            return False
        if getattr(connection.wire, "wants_http1", False):
            self._http1_only.add(connection.origin)
            return True
        return reused and not connection.wire.answered
