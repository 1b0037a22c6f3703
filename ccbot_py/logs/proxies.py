"""Signs that a log holds a proxy's address where the client's should be."""

import re
from ipaddress import ip_network

from ccbot_py.logs.verify import Address, is_private, parse_address

MANY_AGENTS = 5  # different user agents from one address

_CLOUDFLARE = [
    ip_network(text)
    for text in (
        *("103.21.244.0/22", "103.22.200.0/22", "103.31.4.0/22", "104.16.0.0/13", "104.24.0.0/14"),
        *("108.162.192.0/18", "131.0.72.0/22", "141.101.64.0/18", "162.158.0.0/15"),
        *("172.64.0.0/13", "173.245.48.0/20", "188.114.96.0/20", "190.93.240.0/20"),
        *("197.234.240.0/22", "198.41.128.0/17", "2400:cb00::/32", "2405:8100::/32"),
        *("2405:b500::/32", "2606:4700::/32", "2803:f800::/32", "2a06:98c0::/29", "2c0f:f248::/32"),
    )
]
_FIRST_VALUE = re.compile(r'[ "]*+([^ ",]*+)')


def proxy_sign(address: Address, forwarded: str, agents: int) -> str | None:
    """Why this looks like a proxy's address, if it does. A forwarded address is never believed."""
    first = _FIRST_VALUE.match(forwarded)
    client = parse_address(first[1]) if first and len(first[1]) > 2 else None
    if client and client != address and not is_private(client):  # that would be an upstream
        return f"its requests are forwarded for other addresses, such as {client}"
    if is_private(address):
        return "it is a private address"
    if any(address in network for network in _CLOUDFLARE):
        return "it belongs to Cloudflare"
    if agents >= MANY_AGENTS:
        return f"it sends {agents} different user agents"
    return None
