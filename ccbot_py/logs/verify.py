"""Is an address really CCBot's? By the published ranges, then by forward-confirmed reverse DNS."""

import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Literal, Protocol

from msgspec import Struct

from ccbot_py.history.client import LookupFailed
from ccbot_py.logs.ranges import Ranges, load_ranges
from ccbot_py.transport.threads import start_daemon

CRAWLER_DOMAIN = "crawl.commoncrawl.org"
MAX_LOOKUPS = 1_000  # addresses that one run asks DNS about
LOOKUP_SECONDS = 20  # for one address, there and back
RANGES_REACH_DAYS = 90  # how far back a file of ranges is taken to have been true
_PARALLEL_LOOKUPS = 16
_MAX_NAMES = 5  # of one address

_NO_SUCH_ADDRESS = (1, 4, 11001, 11004)  # HOST_NOT_FOUND and NO_DATA, then the same on Windows
_NO_SUCH_NAME = (socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME))
_PRIVATE = [
    ip_network(text)
    for text in (
        *("10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12"),
        *("192.168.0.0/16", "::1/128", "fc00::/7", "fe80::/10"),
    )
]

Address = IPv4Address | IPv6Address
Verdict = Literal["genuine", "impostor", "unknown"]


class Verification(Struct, gc=False):
    ip: str
    verdict: Verdict
    reason: str


class Resolver(Protocol):
    """An empty list means that there is no such record; OSError, that the lookup failed."""

    def names(self, address: str) -> list[str]: ...

    def addresses(self, name: str) -> list[str]: ...


class SystemResolver:
    def names(self, address: str) -> list[str]:
        try:
            name, aliases, _ = socket.gethostbyaddr(address)
        except socket.herror as error:
            if error.errno in _NO_SUCH_ADDRESS:
                return []
            raise
        return [name, *aliases]

    def addresses(self, name: str) -> list[str]:
        try:
            # The final dot keeps the local search domain from being tried.
            found = socket.getaddrinfo(f"{name}.", None, socket.AF_INET)
        except socket.gaierror as error:
            if error.errno in _NO_SUCH_NAME:
                return []
            raise
        return [str(entry[4][0]) for entry in found]


def parse_address(text: str) -> Address | None:
    """An address as people and logs write it: perhaps in brackets, with a port, or IPv4-mapped."""
    text = text.strip()
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_private(address: Address) -> bool:
    return any(address in network for network in _PRIVATE)


class Verifier:
    """Ranges are loaded when first needed. With no resolver, they alone decide."""

    def __init__(self, ranges_source: str, resolver: Resolver | None) -> None:
        self.notes: list[str] = []
        self._source, self._resolver = ranges_source, resolver
        self._lookups_left = MAX_LOOKUPS
        self._ranges: Ranges | None = None
        if "://" not in ranges_source:  # a bad file is better refused before a long log is read
            self._load()

    def verify(self, addresses: Sequence[Address]) -> list[Verification]:
        if addresses and self._ranges is None:
            self._load()
        settled = {address: self._without_dns(address) for address in dict.fromkeys(addresses)}
        if open_cases := [address for address, result in settled.items() if result is None]:
            with ThreadPoolExecutor(_PARALLEL_LOOKUPS) as pool:
                settled.update(zip(open_cases, pool.map(self._in_time, open_cases), strict=True))
        return [Verification(str(each), *result) for each in addresses if (result := settled[each])]

    def too_long_ago(self, time: float) -> str | None:
        """Why an address that was last seen then may have been CCBot's, though it is not now."""
        created = self._ranges.created if self._ranges else None
        if not created or created.timestamp() - time <= RANGES_REACH_DAYS * 86400:
            return None
        return (
            f"its requests are far older than the ranges, which are of {created:%Y-%m-%d};"
            " give --ranges a ccbot.json of their time"
        )

    def _load(self) -> None:
        try:
            self._ranges = load_ranges(self._source)
        except LookupFailed as failure:
            self._ranges = Ranges([])
            self.notes.append(f"CCBot's address ranges were not loaded ({failure}); see --ranges.")

    def _without_dns(self, address: Address) -> tuple[Verdict, str] | None:
        networks = self._ranges.networks if self._ranges else []
        for network in networks:
            if address in network:
                return "genuine", f"in the published range {network}"
        if is_private(address):
            return "impostor", "a private address; if it is your proxy's, verify the client's"
        if self._resolver and address.version == 4:  # CCBot has no reverse DNS for IPv6
            self._lookups_left -= 1
            if self._lookups_left >= 0:
                return None
            if self._lookups_left == -1:
                self.notes.append(f"After {MAX_LOOKUPS:,} DNS lookups, the ranges alone decided.")
        if networks:
            return "impostor", "not in the published ranges"
        return "unknown", "only the published ranges could tell, and they were not loaded"

    def _in_time(self, address: Address) -> tuple[Verdict, str]:
        try:
            return start_daemon(self._by_dns, address).result(LOOKUP_SECONDS)
        except TimeoutError:
            return "unknown", f"DNS did not answer in {LOOKUP_SECONDS} s"

    def _by_dns(self, address: Address) -> tuple[Verdict, str]:
        assert self._resolver
        try:
            names = [name.lower().rstrip(".") for name in self._resolver.names(str(address))]
            claims = [name for name in names if name.endswith(f".{CRAWLER_DOMAIN}")][:_MAX_NAMES]
            for name in claims:
                if str(address) in self._resolver.addresses(name):
                    return "genuine", f"its name is {name}, which resolves back to it"
        except (OSError, UnicodeError) as error:
            return "unknown", f"the DNS lookup failed: {error}"
        if claims:
            return (
                "impostor",
                f"its name is given as {claims[0]}, which does not resolve back to it",
            )
        if names:
            return "impostor", f"its name, {names[0]}, is not under {CRAWLER_DOMAIN}"
        return "impostor", "it has no reverse DNS name"
