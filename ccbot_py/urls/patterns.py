"""URL patterns: a page, a folder, a host or a domain, and the index lines that each means.

An index is sorted by SURT key, so every pattern comes down to a few prefixes of its lines.
"""

from functools import lru_cache

from msgspec import Struct

from ccbot_py.errors import UsageError, masked
from ccbot_py.urls.normalize import normalize, parse_target
from ccbot_py.urls.parts import host, origin, path_and_query
from ccbot_py.urls.surt import surt

MATCH_TYPES = ("exact", "prefix", "host", "domain")  # as the CDX API names them


class Pattern(Struct, frozen=True):
    url: str  # the page; for the other match types, the top of what is covered
    match_type: str

    def covers(self, url: str) -> bool:
        return f"{surt(url)} ".startswith(_with_folder_page(self.url, self.match_type))

    def __str__(self) -> str:
        if self.match_type == "domain":
            return f"*.{host(self.url)}"
        if self.match_type == "host":
            return origin(self.url)
        return f"{self.url}*" if self.match_type == "prefix" else self.url


def parse_pattern(text: str) -> Pattern:
    """What a person means by `text`. Unlike in the CDX API, a bare host name is the whole host."""
    if (path := text.strip()[:200]).startswith("/") and not path.startswith("//"):
        raise UsageError(f"'{path}' has no host; write it like example.org{path}")
    typed, match_type = split_pattern(text)
    url = absolute_url(f"https://{typed}") if match_type == "domain" else parse_target(typed)
    is_top = path_and_query(url) == "/"
    # Keys leave out "www.", so *.www.example.org would cover all of example.org.
    if match_type == "domain" and (not is_top or host(url).startswith("www.")):
        raise UsageError(f"'{masked(text)[:200]}' is not a domain; write it like *.example.org")
    if match_type == "exact" and is_top and "/" not in typed.split("://")[-1]:
        return Pattern(url, "host")
    return Pattern(url, match_type)


def split_pattern(pattern: str, match_type: str | None = None) -> tuple[str, str]:
    """The URL and the match type: `*.example.org` is a domain and `example.org/a*` a prefix."""
    pattern = pattern.strip()
    if match_type and match_type not in MATCH_TYPES:
        raise UsageError(f"Invalid match type {match_type}; use one of {', '.join(MATCH_TYPES)}")
    name = pattern.removeprefix("https://").removeprefix("http://")
    if name.startswith("*.") and match_type in (None, "domain"):
        return name[2:].removesuffix("*"), "domain"
    if pattern.endswith("*") and match_type != "exact":
        return pattern[:-1], match_type or "prefix"
    return pattern, match_type or "exact"


def absolute_url(url: str) -> str:
    has_scheme = url.partition("/")[0].endswith(":")
    normal = normalize(url if has_scheme else f"http://{url}")
    if normal is None:
        raise UsageError(
            f"'{masked(url)[:200]}' is not a URL or a pattern; write it like example.org/page,"
            " example.org/* or *.example.org"
        )
    return normal


def api_prefixes(url: str, match_type: str) -> list[str]:
    """What Common Crawl's index server matches."""
    key = surt(absolute_url(url))
    host_key = key.partition(")")[0]
    # A key drops a final "/" or "?", but a prefix that ends in one means it.
    ending = url[-1] if url[-1] in "/?" and not key.endswith(url[-1]) else ""
    return {
        "exact": [f"{key} "],
        "prefix": [key + ending],
        "host": [f"{host_key})"],
        "domain": [f"{host_key})", f"{host_key},"],
    }[match_type]


def wide_prefixes(url: str, match_type: str) -> list[str]:
    """What a person expects: a host also on its other ports, and a folder with its own page."""
    host_key, _, path = surt(absolute_url(url)).partition(")")
    prefixes = list(_with_folder_page(url, match_type))
    if match_type in ("host", "domain") or (match_type == "prefix" and path == "/"):
        prefixes.append(f"{host_key}:")
    return without_overlaps(prefixes)


@lru_cache(16)  # one pattern is held against every line of an index
def _with_folder_page(url: str, match_type: str) -> tuple[str, ...]:
    """The key of /docs/ has no final slash, so the prefix /docs/ alone would miss that page."""
    prefixes = api_prefixes(url, match_type)
    if match_type == "prefix":
        key = surt(absolute_url(url))
        prefixes += [f"{key} ", f"{key}?"]
    return tuple(prefixes)


def without_overlaps(prefixes: list[str]) -> list[str]:
    """Sorted, and without those that a shorter one covers."""
    kept: list[str] = []
    for prefix in sorted(prefixes):
        if not (kept and prefix.startswith(kept[-1])):
            kept.append(prefix)
    return kept
