"""Where a host is, and whether a crawl may go there."""

import socket
from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from itertools import zip_longest

from ccbot_py.exchange import FetchError
from ccbot_py.transport.options import TransportOptions
from ccbot_py.transport.threads import in_daemon_thread
from ccbot_py.urls.parts import is_ip, is_loopback

Address = IPv4Address | IPv6Address

MAX_ADDRESSES = 8  # tried for one connection

_GLOBAL_IPV6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Not on the public internet, although some versions of `ipaddress` call them global.
_ALSO_PRIVATE = [
    ip_network("192.0.0.0/24"),
    ip_network("192.88.99.0/24"),
    ip_network("168.63.129.16/32"),  # Azure's platform endpoint
    ip_network("3fff::/20"),
]


def known_addresses(host: str) -> list[str]:
    """The addresses that need no lookup. RFC 6761 keeps `localhost` from any resolver."""
    if is_ip(host):
        return [host.strip("[]")]
    return ["127.0.0.1", "::1"] if is_loopback(host) else []


async def system_resolver(host: str) -> Sequence[str]:
    found = await in_daemon_thread(lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    return [str(entry[4][0]) for entry in found]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(inner)
        if address not in _GLOBAL_IPV6:
            return False
    listed = any(address in network for network in _ALSO_PRIVATE)
    return address.is_global and not address.is_multicast and not listed


def addresses_to_dial(
    host: str, resolved: Iterable[str], options: TransportOptions
) -> list[Address]:
    """The address guard. Only what it returns is dialled, so a second lookup cannot rebind."""
    addresses = list(dict.fromkeys(map(_unmapped, resolved)))
    if not addresses:
        raise FetchError("dns", f"{host} has no address")
    allowed = [
        address
        for address in addresses
        if host in options.trusted_hosts
        or (options.allow_loopback if address.is_loopback else is_public(address))
    ]
    if not allowed:
        raise FetchError("address-refused", f"{addresses[0]} is not a public address")
    # RFC 8305, 4: keep the resolver's preference, but let the two families take turns.
    preferred = [address for address in allowed if address.version == allowed[0].version]
    others = [address for address in allowed if address.version != allowed[0].version]
    turns = (address for pair in zip_longest(preferred, others) for address in pair)
    return [address for address in turns if address is not None][:MAX_ADDRESSES]


def _unmapped(text: str) -> Address:
    address = ip_address(text)
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
