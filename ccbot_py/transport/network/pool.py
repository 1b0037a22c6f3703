"""Two budgets: open sockets in all, and requests at once to one address."""

import asyncio
from collections import Counter

from ccbot_py.transport.network.connection import Connection
from ccbot_py.transport.options import TransportOptions


class Pool:
    """Counts sockets, and keeps one idle connection an origin while there is room."""

    def __init__(self, options: TransportOptions) -> None:
        self.idle: dict[str, Connection] = {}  # the longest unused comes first
        self.connections: set[Connection] = set()
        self._sockets = asyncio.Semaphore(options.max_connections)
        self._waiting = 0

    async def reserve(self) -> None:
        """Wait for the right to open one socket."""
        if self._sockets.locked():
            self.evict()
        self._waiting += 1
        try:
            await self._sockets.acquire()
        finally:
            self._waiting -= 1

    def release(self) -> None:
        self._sockets.release()

    def park(self, connection: Connection) -> None:
        if self._waiting or connection.origin in self.idle:
            connection.close()
        elif connection.open:
            self.idle[connection.origin] = connection

    def evict(self) -> None:
        if self.idle:
            self.idle.pop(next(iter(self.idle))).close()

    def closed(self, connection: Connection) -> None:
        if self.idle.get(connection.origin) is connection:
            del self.idle[connection.origin]
        self.connections.discard(connection)
        self.release()

    async def close(self) -> None:
        for connection in self.connections:
            connection.connection_lost(ConnectionAbortedError())
        while self.connections:
            await asyncio.sleep(0)
        await asyncio.sleep(0)  # TLS takes one more turn to let go of its socket


class AddressGates:
    """Many hosts can share one server, which must not feel them all at once."""

    def __init__(self, options: TransportOptions) -> None:
        self._width = options.max_per_address
        self._gates: dict[str, asyncio.Semaphore] = {}
        self._users: Counter[str] = Counter()

    async def enter(self, connection: Connection) -> None:
        if connection.loopback:
            return
        if connection.ip not in self._gates:
            self._gates[connection.ip] = asyncio.Semaphore(self._width)
        self._users[connection.ip] += 1
        try:
            await self._gates[connection.ip].acquire()
        except asyncio.CancelledError:
            self._forget(connection.ip)
            raise

    def leave(self, connection: Connection) -> None:
        if not connection.loopback:
            self._gates[connection.ip].release()
            self._forget(connection.ip)

    def _forget(self, ip: str) -> None:
        self._users[ip] -= 1
        if not self._users[ip]:
            del self._users[ip], self._gates[ip]
