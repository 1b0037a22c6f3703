"""The request as CCBot words it: the same headers in the same order."""

import re
from collections.abc import Iterable, Sequence
from wsgiref.handlers import format_date_time

from ccbot_py.exchange import FetchError, Request
from ccbot_py.urls.parts import path_and_query

Headers = Sequence[tuple[str, str]]

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"

# Each API names its own header, and archives get shared. So this errs towards leaving one out.
_names_a_credential = re.compile(
    "auth|cookie|key|token|secret|pass|pwd|credential|session|sig|hmac|jwt|bearer|[cx]srf|access",
    re.IGNORECASE,
).search
# So a value counts too, if a machine drew it by lot: it is long, and mixes letters and digits.
_LONG_WORD = re.compile(r"[\w+/=.~-]{16,}")
_LETTER_BESIDE_A_DIGIT = re.compile(r"[A-Za-z]\d|\d[A-Za-z]")
_LEAST_MIXES = 3
_PUBLIC_BY_NATURE = ("host", "user-agent", "referer", "origin", "if-none-match")
_is_usual = re.compile(
    "accept(-language|-encoding)?|cache-control|content-type|if-modified-since|sec-(fetch|ch)-.+",
    re.IGNORECASE,
).fullmatch
_has_a_secret_url = re.compile(r"://[^/?#\s]*@|[?&]\w*(?i:token|key|secret)=").search

is_header_name = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+").fullmatch
_is_header_value = re.compile(r"[\t\x20-\x7e\x80-\xff]*").fullmatch
_is_target = re.compile(r"[!-~]+").fullmatch


def request_headers(request: Request, unrecorded: Headers = ()) -> Headers:
    """The headers to send. Leave out `unrecorded` for the headers to archive."""
    headers = [
        ("User-Agent", request.user_agent),
        ("Accept", ACCEPT),
        ("Accept-Language", "en-US,en;q=0.5"),
        ("Accept-Encoding", "zstd,br,gzip"),
        ("Host", request.url.split("/", 3)[2]),
        ("Connection", "Keep-Alive"),
    ]
    if request.if_modified_since is not None:
        headers.insert(3, ("If-Modified-Since", format_date_time(request.if_modified_since)))
    if not (_is_target(request.url) and _is_header_value(request.user_agent)):
        raise FetchError("bad-header", "the URL or the User-Agent cannot be put in a request")
    for added in (request.extra_headers, unrecorded):
        if added:
            headers = _overridden(headers, added)
    return headers


def request_head(target: str, headers: Headers) -> bytes:
    lines = "\r\n".join(map(": ".join, headers))
    return f"GET {target} HTTP/1.1\r\n{lines}\r\n\r\n".encode("latin-1")


def recorded_head(request: Request, headers: Headers) -> bytes:
    """The request as it is archived: without the credentials that a spider or middleware added."""
    if request.extra_headers:
        headers = [header for header in headers if not _is_a_credential(*header)]
    return request_head(path_and_query(request.url), headers)


def unusual_headers(added: Headers) -> list[str]:
    """The names of those that are archived, though only their author knows what they hold."""
    archived = (name for name, value in added if not _is_a_credential(name, value))
    return [name for name in archived if not (name.lower() in _PUBLIC_BY_NATURE or _is_usual(name))]


def _is_a_credential(name: str, value: str) -> bool:
    if _has_a_secret_url(value):
        return True
    if name.lower() in _PUBLIC_BY_NATURE:
        return False
    mixes = (len(_LETTER_BESIDE_A_DIGIT.findall(word)) for word in _LONG_WORD.findall(value))
    return bool(_names_a_credential(name)) or max(mixes, default=0) >= _LEAST_MIXES


def unsendable(headers: Iterable[tuple[str, str]]) -> str | None:
    """What is wrong with these headers, in words that never show a value."""
    for name, value in headers:
        if not is_header_name(name):
            return "a header name may hold only letters, digits and marks such as '-'"
        if not _is_header_value(value):
            return f"the value of the header {name} holds a control character or is not Latin-1"
    return None


def _overridden(headers: Headers, added: Headers) -> list[tuple[str, str]]:
    if problem := unsendable(added):
        raise FetchError("bad-header", problem)
    names = {name.lower() for name, _ in added}
    return [*(header for header in headers if header[0].lower() not in names), *added]
