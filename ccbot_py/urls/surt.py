"""The SURT key that sorts an index by domain: `org,example)/a?x=1`."""

import re
from functools import lru_cache
from urllib.parse import quote_from_bytes, unquote_to_bytes

_WWW = re.compile(r"(?:www\d*\.)*")
_KEPT = bytes(byte for byte in range(0x21, 0x7F) if byte not in b"#%")
_ASPX_SESSION = re.compile(r"/\((?:(?:[a-z]\([0-9a-z]{24}\))+|[0-9a-z]{24})\)(?=/[^?]+\.aspx)")
_QUERY_SESSION = re.compile(
    r"(?:(?:jsessionid|phpsessid|sid)=[0-9a-z]{32}|aspsessionid[a-z]{8}=[a-z]{24}"
    r"|cfid=[^&]++&cftoken=[^&]++)(?:&|$)"
)


def surt(url: str) -> str:
    """The index key of a normalised URL. Several URLs may share one."""
    _, _, authority, rest = url.split("/", 3)
    path, _, query = rest.partition("?")
    query = query and _query_key(query)
    return f"{_host_key(authority)}){_path_key(path)}{query and '?'}{query}"


@lru_cache(4096)
def _host_key(authority: str) -> str:
    if authority.startswith("["):
        return authority[1:].replace("]", "")
    host, colon, port = authority.partition(":")
    labels = _WWW.sub("", host, count=1).split(".")
    return ",".join(reversed(labels)) + colon + port


def _path_key(path: str) -> str:
    segments: list[str] = []
    for segment in _minimal_escapes(path).split("/"):
        if segment == ".." and segments:
            segments.pop()
        elif segment not in ("", "."):
            segments.append(segment)
    key = "/" + "/".join(segments)
    return _ASPX_SESSION.sub("", key) if "(" in key else key


def _query_key(query: str) -> str:
    parameters = _QUERY_SESSION.sub("", _minimal_escapes(query)).split("&")
    return "&".join(sorted(parameters, key=lambda parameter: parameter.split("=", 1)))


def _minimal_escapes(text: str) -> str:
    """Decode until nothing changes, escape only what an index line cannot hold, lower the case."""
    if "%" not in text:
        return text.lower()
    raw = text.encode()
    while (decoded := unquote_to_bytes(raw)) != raw:
        raw = decoded
    return quote_from_bytes(raw, _KEPT).lower()
