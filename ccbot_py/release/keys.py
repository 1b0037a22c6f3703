"""From a URL pattern to the index lines that it means, as prefixes of those lines."""

from ccbot_py.errors import UsageError
from ccbot_py.urls.normalize import normalize
from ccbot_py.urls.surt import surt

MATCH_TYPES = ("exact", "prefix", "host", "domain")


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
            f"'{url[:200]}' is not a URL or a pattern; write it like example.org/page,"
            " example.org/* or *.example.org"
        )
    return normal


def api_prefixes(url: str, match_type: str) -> list[str]:
    """What Common Crawl's index server matches."""
    key = surt(absolute_url(url))
    host = key.partition(")")[0]
    # A key drops a final "/" or "?", but a prefix that ends in one means it.
    ending = url[-1] if url[-1] in "/?" and not key.endswith(url[-1]) else ""
    return {
        "exact": [f"{key} "],
        "prefix": [key + ending],
        "host": [f"{host})"],
        "domain": [f"{host})", f"{host},"],
    }[match_type]


def wide_prefixes(url: str, match_type: str) -> list[str]:
    """What a person expects: a host also on its other ports, and a folder with its own page."""
    key = surt(absolute_url(url))
    host, _, path = key.partition(")")
    prefixes = api_prefixes(url, match_type)
    if match_type in ("host", "domain") or (match_type == "prefix" and path == "/"):
        prefixes.append(f"{host}:")
    elif match_type == "prefix":
        prefixes += [f"{key} ", f"{key}?"]
    return without_overlaps(prefixes)


def without_overlaps(prefixes: list[str]) -> list[str]:
    """Sorted, and without those that a shorter one covers."""
    kept: list[str] = []
    for prefix in sorted(prefixes):
        if not (kept and prefix.startswith(kept[-1])):
            kept.append(prefix)
    return kept
