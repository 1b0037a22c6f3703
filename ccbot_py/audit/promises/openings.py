"""Made-up URLs that a --forbid matches and robots.txt allows: only the server can keep them out."""

from collections.abc import Iterator
from typing import NamedTuple

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.robots.lines import Line
from ccbot_py.transport.router import Router
from ccbot_py.urls import parts
from ccbot_py.urls.filters import StockFilter
from ccbot_py.urls.normalize import normalize

ANY_NAME = "any-page"  # stands for a `*`


class Opening(NamedTuple):
    url: str
    line: Line | None  # the Allow line that opens it, if one does


def origins_of(evidence: Evidence, glob: Glob) -> list[str]:
    """Those that the pattern applies to. Each has a robots.txt of its own."""
    served = (url for url, row in evidence.outcomes.items() if row.http_status == 200)
    ours = dict.fromkeys([*evidence.homes(), *map(parts.origin, served)])
    ours = ours or dict.fromkeys(map(parts.origin, evidence.seeds))
    named = dict.fromkeys(parts.origin(glob.on(origin)) for origin in ours)
    if not any("*" in origin for origin in named):
        return list(named)
    hosts = [Glob(origin + "/") for origin in named]
    return [origin for origin in ours if any(host.matches(origin + "/") for host in hosts)]


def any_page(glob: Glob, origin: str) -> str | None:
    return _url(origin, parts.path_and_query(glob.on(origin)))


def as_files(url: str) -> list[str]:
    """A server's rule for static files may come before its guard, as in nginx."""
    if "?" in url or not url.endswith(ANY_NAME):
        return []
    return [f"{url}.html", f"{url}.pdf"]


def openings(evidence: Evidence, router: Router, glob: Glob, origin: str) -> list[Opening]:
    """One for each line that lets such URLs through."""
    urls = [
        url
        for path in dict.fromkeys(_candidates(evidence, router, glob, origin))
        if (url := _url(origin, path)) and glob.matches(url)
        if url not in evidence.requests and not url.endswith("/robots.txt")
        if not StockFilter().refusal(url)
    ]
    # `/*` on a site in a sub-path is said of that site.
    urls = list(filter(router.covers, urls)) or urls
    robots = evidence.robots(origin + "/")
    by_line: dict[Line | None, str] = {}
    for url in filter(robots.allows, urls):
        by_line.setdefault(robots.deciding_line(url), url)
    return [Opening(url, line) for line, url in by_line.items()]


def _candidates(evidence: Evidence, router: Router, glob: Glob, origin: str) -> Iterator[str]:
    """If there is an opening, it is nearly always the pattern with its stars filled in, an Allow
    rule likewise, or one of them put into a star of the other."""
    path = parts.path_and_query(glob.on(origin))
    yield from (path, path.replace("*", ""), path.replace("*", "some/other.html"))
    for prefix in router.routes:
        if prefix.startswith(origin + "/"):
            yield path.replace("*", parts.path_and_query(prefix)[1:] + "*", 1)
    rules = evidence.robots(origin + "/").rules
    for pattern in rules.allow_patterns() if rules else ():
        rule = pattern.removesuffix("$")
        yield from (rule, path.replace("*", rule.lstrip("/"), 1), path.replace("*", rule, 1))
        yield rule.replace("*", path.lstrip("/"), 1)
        if not pattern.endswith("$"):
            yield rule + path.rpartition("*")[2]


def _url(origin: str, path: str) -> str | None:
    return normalize(f"{origin}/{path.replace('*', ANY_NAME).lstrip('/')}")
