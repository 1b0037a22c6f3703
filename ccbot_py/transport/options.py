"""What a caller can choose about transports."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Container, Sequence
from pathlib import Path

from msgspec import Struct, field

MAX_CONNECTIONS = 2048

Resolver = Callable[[str], Awaitable[Sequence[str]]]  # host name to addresses, or OSError
Connector = Callable[[Callable[[], asyncio.Protocol], str, int], Awaitable[object]]


def affordable_connections() -> int:
    """Half of the files that this process may open; archives and workers need the rest."""
    if sys.platform == "win32":
        return 400  # select() takes 512 sockets there
    import resource

    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return MAX_CONNECTIONS if files == resource.RLIM_INFINITY else min(MAX_CONNECTIONS, files // 2)


class TransportOptions(Struct, frozen=True):
    insecure: bool = False
    read_timeout: float = 30.0  # for a lookup, a connection, a handshake and each read
    response_timeout: float = 120.0
    max_per_address: int = 4
    max_connections: int = field(default_factory=affordable_connections)
    trusted_hosts: Container[str] = frozenset()  # exempt from the address guard
    allow_loopback: bool = False
    static_host: str | None = None
    robots_file: Path | None = None
    robots_sites: Container[str] = frozenset()  # those that it speaks for
    secret_headers: dict[str, list[tuple[str, str]]] = {}  # by origin; sent but never recorded
    resolver: Resolver | None = None
    connector: Connector | None = None  # called like loop.create_connection, with an IP address
