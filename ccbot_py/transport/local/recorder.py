"""Who recorded an archive, by its request records, and what they sent that CCBot would not."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from warcio.exceptions import ArchiveLoadFailed

from ccbot_py.transport.local.archives import Archive, find_archives, open_records
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import normalize

_LONGEST_REQUEST = 16_384
_HEADER = re.compile(r"(?m)^([\w-]+):[ \t]*(.*?)\r?$")
# What any crawler or browser sends. Another header may be the key to a page.
_is_ordinary = re.compile(
    r"(?i)host|user-agent|from|referer|origin|accept(?:-.+)?|content-.+|if-.+|range|te|dnt"
    r"|(?:proxy-)?connection|keep-alive|cache-control|pragma|priority|purpose|sec-.+"
    r"|upgrade-insecure-requests|alt-used|cookie"
).fullmatch
_is_of_a_member = re.compile(r"(?i)logged.?in[^=;]*=(?!no|false|0)").search


class Recorder(NamedTuple):
    agent: str  # the User-Agent of its first request, if the archive holds one
    advantages: dict[str, str]  # by URL: a header of its request that CCBot has nothing like


def find_recorder(source: Path) -> Recorder:
    return _recorder_of(find_archives(source))


@lru_cache(1)  # one archive is often mounted for several origins
def _recorder_of(archives: tuple[Archive, ...]) -> Recorder:
    agent, advantages = "", {}
    hosts: set[str] = set()
    for url, headers in _requests(archives):
        agent = agent or headers.get("User-Agent", "")
        if name := _advantage(headers, is_first=parts.host(url) not in hosts):
            advantages[url] = name
        hosts.add(parts.host(url))
    return Recorder(agent, advantages)


def _advantage(headers: dict[str, str], is_first: bool) -> str:
    """A site may give any visitor a cookie, but not before their first request."""
    cookie = headers.get("Cookie", "")
    if cookie and (is_first or _is_of_a_member(cookie)):
        return "Cookie"
    return next((name for name in headers if not _is_ordinary(name)), "")


def _requests(archives: tuple[Archive, ...]) -> Iterator[tuple[str, dict[str, str]]]:
    for archive in archives:
        with open_records(archive) as records, suppress(ArchiveLoadFailed):
            for record in records:
                target = record.rec_headers.get_header("WARC-Target-URI", "")
                if record.rec_type == "request" and (url := normalize(target)):
                    request = record.raw_stream.read(_LONGEST_REQUEST).decode("latin-1")
                    head = request.partition("\r\n\r\n")[0]
                    yield url, {name.title(): value for name, value in _HEADER.findall(head)}
