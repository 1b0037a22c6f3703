"""From an origin to an open connection: lookup, address guard, Happy Eyeballs, TLS."""

import asyncio
import errno
import os
import socket
import ssl
from collections.abc import Sequence
from time import monotonic

from ccbot_py.errors import RunError
from ccbot_py.exchange import FetchError
from ccbot_py.transport.deadline import time_limit
from ccbot_py.transport.network.addresses import (
    Address,
    addresses_to_dial,
    known_addresses,
    system_resolver,
)
from ccbot_py.transport.network.connection import Connection
from ccbot_py.transport.network.pool import AddressGates, Pool
from ccbot_py.transport.network.tls import client_context
from ccbot_py.transport.options import TransportOptions
from ccbot_py.urls import parts

HEAD_START = 0.25  # RFC 8305, 5: seconds before the next address is tried as well
_OUT_OF_FILES = (errno.EMFILE, errno.ENFILE)
_NO_ROUTE = (errno.ENETUNREACH, errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


class Dialer:
    def __init__(self, options: TransportOptions, pool: Pool, gates: AddressGates) -> None:
        self._options, self._pool, self._gates = options, pool, gates
        self._contexts: dict[bool, ssl.SSLContext] = {}

    async def dial(self, origin: str, offer_http2: bool) -> Connection:
        """A new connection, which has entered its address's gate."""
        host = parts.host(f"{origin}/")
        secure = origin.startswith("https:")
        port = int(origin.partition(f"//{host}")[2][1:] or (443 if secure else 80))
        give_up = None
        while True:
            try:
                context = self._context(offer_http2) if secure else None
                resolved = known_addresses(host) or await self._resolve(host)
                addresses = addresses_to_dial(host, resolved, self._options)
                connection = await self._race(origin, addresses, port)
                break
            except OSError as error:
                if error.errno not in _OUT_OF_FILES:
                    raise _connect_failure(error) from None
            # Our own shortage must not be recorded against the host.
            give_up = give_up or monotonic() + self._options.read_timeout
            will_free_one = any(each.established for each in self._pool.connections)
            if monotonic() > give_up and not will_free_one:
                raise RunError("too many open files; raise the limit with `ulimit -n`")
            self._pool.evict()
            await asyncio.sleep(0.05)
        if context:
            await self._secure(connection, context, host.strip("[]"))
        return connection

    def _context(self, offer_http2: bool) -> ssl.SSLContext:
        if offer_http2 not in self._contexts:
            protocols = ["h2", "http/1.1"] if offer_http2 else ["http/1.1"]
            self._contexts[offer_http2] = client_context(self._options.insecure, protocols)
        return self._contexts[offer_http2]

    async def _resolve(self, host: str) -> Sequence[str]:
        await self._pool.reserve()  # a lookup uses a socket too
        try:
            async with time_limit(self._options.read_timeout):
                return await (self._options.resolver or system_resolver)(host)
        except OSError as error:
            if error.errno in _OUT_OF_FILES:
                raise
            socket.socket().close()  # without a spare file, libc may report an unknown name
            raise FetchError("dns", f"{host}: {error.strerror or 'no answer'}") from None
        finally:
            self._pool.release()

    async def _race(self, origin: str, addresses: list[Address], port: int) -> Connection:
        """Try each address a little after the one before, and keep the first that connects."""
        if len(addresses) == 1:
            return await self._connect(origin, addresses[0], port)
        running: set[asyncio.Task[Connection]] = set()
        errors: list[OSError] = []
        try:
            while addresses or running:
                if addresses:
                    running.add(asyncio.create_task(self._connect(origin, addresses.pop(0), port)))
                ended, _ = await asyncio.wait(
                    running,
                    timeout=HEAD_START if addresses else None,
                    return_when=asyncio.FIRST_COMPLETED,
                )
                for attempt in ended:
                    running.remove(attempt)
                    try:
                        return attempt.result()
                    except OSError as error:
                        errors.append(error)
        finally:
            for attempt in running:
                attempt.cancel()
                attempt.add_done_callback(self._discard)
        # Report our own shortage first, and a family that this machine lacks last.
        raise min(errors, key=lambda e: (e.errno not in _OUT_OF_FILES, e.errno in _NO_ROUTE))

    def _discard(self, attempt: asyncio.Task[Connection]) -> None:
        if not attempt.cancelled() and not attempt.exception():
            self._abandon(attempt.result())

    def _abandon(self, connection: Connection) -> None:
        connection.close()
        self._gates.leave(connection)

    async def _connect(self, origin: str, address: Address, port: int) -> Connection:
        connection = Connection(origin, address, self._options, self._pool.closed)
        connect = self._options.connector or asyncio.get_running_loop().create_connection
        await self._gates.enter(connection)
        try:
            await self._pool.reserve()
        except asyncio.CancelledError:
            self._gates.leave(connection)
            raise
        self._pool.connections.add(connection)
        try:
            async with time_limit(self._options.read_timeout):
                await connect(lambda: connection, connection.ip, port)
        except BaseException:
            self._abandon(connection)
            raise
        return connection

    async def _secure(self, connection: Connection, context: ssl.SSLContext, host: str) -> None:
        try:
            async with time_limit(self._options.read_timeout):
                await connection.start_tls(context, host)
        except BaseException as error:
            self._abandon(connection)
            if isinstance(error, OSError):
                raise _tls_failure(error) from None
            raise


def _connect_failure(error: OSError) -> FetchError:
    if isinstance(error, TimeoutError):
        return FetchError("timeout", "no answer to the attempt to connect")
    # asyncio words every failure alike on Unix. On Windows the words are right, and errno is not.
    if error.errno and (error.strerror or "").startswith("Connect call failed"):
        return FetchError("connect", os.strerror(error.errno))
    return FetchError("connect", error.strerror or str(error))


def _tls_failure(error: OSError) -> FetchError:
    match error:
        case ssl.SSLCertVerificationError():
            return FetchError("tls-certificate", error.verify_message)
        case ssl.SSLError():
            return FetchError("tls", error.reason or str(error))
        case TimeoutError():
            return FetchError("timeout", "the TLS handshake did not finish")
    return FetchError("tls", str(error) or "the server hung up")
