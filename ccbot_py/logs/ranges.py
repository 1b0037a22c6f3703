"""The address ranges that Common Crawl publishes for CCBot in ccbot.json."""

from datetime import UTC, datetime
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any, NamedTuple

import msgspec

from ccbot_py.errors import UsageError, masked
from ccbot_py.files import open_text
from ccbot_py.history.client import INDEX_SERVER, Client, LookupFailed
from ccbot_py.urls.normalize import parse_target

PUBLISHED_RANGES = f"{INDEX_SERVER}ccbot.json"
_MAX_CHARACTERS = 1 << 20


class Ranges(NamedTuple):
    networks: list[IPv4Network | IPv6Network]
    created: datetime | None = None


class _Prefix(msgspec.Struct, rename="camel"):
    ipv4_prefix: str | None = None
    ipv6_prefix: str | None = None


class _RangesFile(msgspec.Struct, rename="camel"):
    prefixes: list[_Prefix]
    creation_time: Any = None


def load_ranges(source: str) -> Ranges:
    """Read a file (UsageError if it is bad) or a URL (LookupFailed)."""
    if not source.lower().startswith(("http://", "https://")):
        with open_text(source) as file:
            return _parse(file.read(_MAX_CHARACTERS), source, UsageError)
    status, body = Client(retries=1).get(parse_target(source))
    if status != 200:
        raise LookupFailed(f"{masked(source)} answered {status}")
    return _parse(body, masked(source), LookupFailed)


def _parse(content: str | bytes, source: str, failure: type[Exception]) -> Ranges:
    try:
        file = msgspec.json.decode(content, type=_RangesFile)
        written = [text for each in file.prefixes for text in (each.ipv4_prefix, each.ipv6_prefix)]
        networks = [ip_network(text.strip(), strict=False) for text in written if text]
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise failure(f"{source} is not like {PUBLISHED_RANGES}: {error}") from None
    if not networks:
        raise failure(f"{source} lists no ipv4Prefix or ipv6Prefix")
    return Ranges(networks, _time(file.creation_time))


def _time(written: object) -> datetime | None:
    try:
        time = datetime.fromisoformat(str(written))
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
