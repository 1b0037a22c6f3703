"""One spelling for each URL: a browser's parse (ada), then Nutch's normalising rules."""

import re
import string
from collections.abc import Iterable
from urllib.parse import quote

import can_ada

from ccbot_py.errors import UsageError, masked

MAX_URL_LENGTH = 4096
_MOST_ESCAPED = 12  # characters that one may become
_CACHED_LINKS = 1 << 15
_CACHED_LENGTH = 400  # of a base and an href together, so that the cache is bounded in bytes too

_SESSION = r"_?(?:l|j|bv_)?(?:sid|phpsessid|sessionid)="
_SESSION_PARAMETER = re.compile(_SESSION, re.IGNORECASE)
_SESSION_SUFFIX = re.compile(rf";{_SESSION}[^/;&]*", re.IGNORECASE)
_HOST = r"(?![^/:]{254})(?:[a-z0-9_-]{1,63}+\.)*+[a-z0-9_-]{1,63}+"
_VALID_HOST = re.compile(rf"{_HOST}|\[[0-9a-f:]+\]")
_PLAIN = r"[A-Za-z0-9._~!$'()*+,:=@-]"
_PARAMETER = rf"(?!(?i:{_SESSION})){_PLAIN}++"
# Most URLs leave ada with nothing for Nutch's rules to change. This recognises them.
_is_tidy = re.compile(
    rf"https?://{_HOST}(?::[1-9][0-9]*+)?/(?:(?!\.){_PLAIN}++/?)*+"
    rf"(?:\?{_PARAMETER}(?:&{_PARAMETER})*+)?"
).fullmatch
_ESCAPABLE = re.compile(r"%[0-9A-Fa-f]{2}|%|[^%A-Za-z0-9._~!$&'()*+,;:=@/?\\-]+")
_NEEDLESS_ESCAPES = {f"%{ord(c):02X}": c for c in string.ascii_letters + string.digits + "-._~"}
_SLASHES = re.compile("/{2,}")
_SLASHES_IN_QUERY = re.compile("(?<!:)/{2,}")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")

_ignores_page_name = re.compile(r"/|https?://[^/]|(?![Hh][Tt\t\r\n][^/:]*:)[\w.%~-]").match
# A link that only adds plain names to its directory. Most are so, and need no parser.
_plain_path = re.compile(r"((?:[\w~-][\w.~-]*+/?)++)#?", re.ASCII).fullmatch
_has_web_scheme = re.compile(r"https?:/", re.IGNORECASE).match
# One word is more often a mistyped folder or a column title than a host.
_is_bare_host = re.compile(
    r"(?:(?:localhost|(?:[^\s/?#@:.]+\.)+(?!\d+\b)[^\s/?#@:.]+\.?|\d+(?:\.\d+){3}|\[[\w:.]+\])"
    r"(?::\d+)?|[a-z][\w-]*:\d+)(?:[/?#]|$)",
    re.IGNORECASE,
).match


def normalize(url: str) -> str | None:
    """The URL in normal form, which is ASCII; None unless it is a usable http(s) URL."""
    try:
        return _finish(can_ada.parse(url))
    except (ValueError, TypeError):  # TypeError is ada's answer to a lone surrogate
        return None


def as_requested(url: str) -> str | None:
    """As `normalize`, for a URL that was asked for by name: its path and query lose nothing."""
    if not (normal := normalize(url)) or normal == url:
        return normal
    parsed = can_ada.parse(url)
    path = _without_dot_segments(normalize_escapes(parsed.pathname))
    whole = "/".join(normal.split("/", 3)[:3]) + path + normalize_escapes(parsed.search)
    return whole if len(whole) <= MAX_URL_LENGTH else None


def resolve(base: str, href: str) -> str | None:
    """Where a link on the page at `base` leads, in normal form."""
    try:
        return _finish(can_ada.parse(base) + href)
    except (ValueError, TypeError):
        return None if can_ada.can_parse(base) else normalize(href)


def start_of_too_long(base: str, href: str) -> str | None:
    """For a link that `resolve` refused: if its length is why, its start and "..."."""
    if len(base) + _MOST_ESCAPED * len(href) <= MAX_URL_LENGTH:
        return None
    try:
        whole = (can_ada.parse(base) + href).href.partition("#")[0]
    except (ValueError, TypeError):
        return None
    *site, path = whole.split("/", 3)
    if not _has_web_scheme(whole) or not (home := normalize("/".join(site))):
        return None
    url = home + normalize_escapes(path[: 3 * MAX_URL_LENGTH])
    return url[:MAX_URL_LENGTH] + "..." if len(url) > MAX_URL_LENGTH else None


class _LinkCache:
    """A site's pages repeat each other's links, above all within a directory."""

    def __init__(self) -> None:
        self._by_directory: dict[tuple[str, str], dict[str, str | None]] = {}
        self.size = 0

    def of(self, directory: str, charset: str) -> dict[str, str | None]:
        if self.size > _CACHED_LINKS:
            self._by_directory, self.size = {}, 0
        self.size += (directory, charset) not in self._by_directory
        return self._by_directory.setdefault((directory, charset), {})


_cache = _LinkCache()


def resolve_all(base: str, hrefs: Iterable[str], charset: str = "utf-8") -> list[str | None]:
    """Resolve the links of one page. `charset` is the Python name of the page's encoding."""
    try:
        directory = (can_ada.parse(base) + ".").href
        is_tidy = bool(_is_tidy(directory))
    except ValueError:
        directory, is_tidy = base, False
    known = _cache.of(directory, charset) if len(base) < _CACHED_LENGTH else {}

    def look_up(href: str) -> str | None:
        written = href = href[: href.find("#") + 1] or href  # the "#" protects a space before it
        if href in known:
            return known[href]
        if not href.isascii() and not charset.lower().startswith("utf"):
            path, mark, query = href.partition("?")
            href = path + mark + _escape_non_ascii(query, charset)
        url: str | None
        plain = _plain_path(href) if is_tidy else None
        if plain and len(directory) + len(href) <= MAX_URL_LENGTH:
            url = directory + plain[1]
        else:
            url = resolve(base, href)
        # Some links, such as `?page=2`, depend on more than the directory.
        if len(base) + len(href) <= _CACHED_LENGTH and (plain or _ignores_page_name(href)):
            known[written] = url
            _cache.size += 1
        return url

    return [known[href] if href in known else look_up(href) for href in hrefs]


def resolve_location(base: str, latin1_value: str) -> str | None:
    """Where a Location header leads. Its raw bytes are escaped as they are, UTF-8 or not."""
    return resolve(base, _escape_non_ascii(latin1_value, "latin-1"))


def parse_target(text: str) -> str:
    """The URL that a person means by `text`. A bare host name means https."""
    text = text.strip()
    url = None
    if _has_web_scheme(text):
        url = normalize(text)
    elif _is_bare_host(text):
        url = normalize(f"https://{text}")
    if url:
        return url
    if len(text) > MAX_URL_LENGTH:
        raise UsageError(f"'{masked(text)[:60]}...' is longer than {MAX_URL_LENGTH} characters")
    raise UsageError(
        f"'{masked(text)[:200]}' is not an http or https URL or a host name; "
        "write it like https://example.org/"
    )


def normalize_escapes(text: str) -> str:
    """Decode needless percent-escapes, upper-case the rest, and add the missing ones."""
    return _ESCAPABLE.sub(_normal_escape, text)


def _normal_escape(match: re.Match[str]) -> str:
    found = match[0]
    if found[0] == "%":
        return _NEEDLESS_ESCAPES.get(found.upper()) or (found.upper() if found[1:] else "%25")
    return quote(found, safe="", errors="replace")


def _escape_non_ascii(text: str, charset: str) -> str:
    return _NON_ASCII.sub(lambda run: quote(run[0], "", charset, "xmlcharrefreplace"), text)


def _finish(parsed: can_ada.URL) -> str | None:
    url: str | None = parsed.href.partition("#")[0]
    if url and not _is_tidy(url):
        url = _apply_rules(parsed)
    return url if url and len(url) <= MAX_URL_LENGTH else None


def _apply_rules(parsed: can_ada.URL) -> str | None:
    """Nutch's BasicURLNormalizer and stock regex rules, except that a final dot is kept."""
    host, port = parsed.hostname.removesuffix("."), parsed.port
    if parsed.protocol not in ("http:", "https:") or port == "0" or not _VALID_HOST.fullmatch(host):
        return None
    path, query = parsed.pathname, parsed.search[1:]
    if len(path) + len(query) > 3 * MAX_URL_LENGTH:  # too long even if every escape is needless
        return None
    origin = f"{parsed.protocol}//{host}:{port}" if port else f"{parsed.protocol}//{host}"
    path = _SESSION_SUFFIX.sub("", normalize_escapes(path))
    if "/." in path:
        path = _without_dot_segments(path)
    query = query and _normal_query(query)
    return origin + _SLASHES.sub("/", path) + (query and f"?{query}")


def _without_dot_segments(path: str) -> str:
    """Ada leaves those that follow a name such as `.well-known`, and `..;sid=1` becomes one."""
    segments = path.split("/")[1:]
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)


def _normal_query(query: str) -> str:
    parameters = _SESSION_SUFFIX.sub("", normalize_escapes(query)).split("&")
    kept = "&".join(each for each in parameters if each and not _SESSION_PARAMETER.match(each))
    return _SLASHES_IN_QUERY.sub("/", kept).rstrip("?&")
