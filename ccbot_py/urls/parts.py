"""The parts of a normalised URL. Normal form makes slicing safe, and slicing is fast."""

from functools import lru_cache
from ipaddress import IPv6Address

_AFTER_SCHEME = len("https://")  # a host has one character at least, so this suits http too


def origin(url: str) -> str:
    """Scheme, host and port, without a final slash."""
    return url[: url.index("/", _AFTER_SCHEME)]


def host(url: str) -> str:
    """The host without its port. An IPv6 address keeps its brackets."""
    authority = url.split("/", 3)[2]
    if ":" not in authority or authority[-1] == "]":
        return authority
    return authority.rpartition(":")[0]


def path_and_query(url: str) -> str:
    return url[url.index("/", _AFTER_SCHEME) :]


def site(host: str) -> str:
    """The name that a host shares with its `www.` twin."""
    return host.removeprefix("www.")


def is_ip(host: str) -> bool:
    # No name ends in a number: a browser reads such a host as an address or refuses it.
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


@lru_cache(4096)
def is_loopback(host: str) -> bool:
    """Whether the host is this machine by its very name; nothing is looked up."""
    if host.startswith("["):
        address = IPv6Address(host[1:-1])
        return (address.ipv4_mapped or address).is_loopback
    if is_ip(host):
        return host.startswith("127.")
    return host == "localhost" or host.endswith(".localhost")
