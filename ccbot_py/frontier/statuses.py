"""What a response means: for the funnel, for the CrawlDb and for the host's back-off."""

from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

from ccbot_py.exchange import Exchange, FetchError
from ccbot_py.settings.model import Settings

# A mistyped Retry-After must not close a host for good.
LONGEST_RETRY_AFTER = 7 * 86400.0


class Verdict(NamedTuple):
    status: str  # in the funnel
    reason: str
    fetch_state: str | None  # None leaves the CrawlDb entry as it was, so still due
    detail: str | None = None


BY_CODE = {
    200: Verdict("success", "ok", "success"),
    302: Verdict("redirect", "moved-temporarily", "redir_temp"),
    303: Verdict("redirect", "moved-temporarily", "redir_temp"),
    304: Verdict("notmodified", "not-modified", "notmodified"),
    307: Verdict("redirect", "moved-temporarily", "redir_temp"),
    400: Verdict("failed", "bad-request", "gone"),
    401: Verdict("denied", "unauthorized", "gone"),
    403: Verdict("denied", "forbidden", "gone"),
    404: Verdict("failed", "not-found", "gone"),
    410: Verdict("failed", "gone", "gone"),
    429: Verdict("failed", "too-many-requests", "retry"),
}
MOVED = Verdict("redirect", "moved-permanently", "redir_perm")
SERVER_ERROR = Verdict("failed", "server-error", "retry")
UNEXPECTED = Verdict("failed", "unexpected-status", "retry")
BAD_REDIRECT = Verdict("failed", "bad-redirect", "retry")


def judge(code: int, settings: Settings) -> Verdict:
    if code == 403 and settings.status_403 == "failed":
        return Verdict("failed", "forbidden", "retry")
    if code in BY_CODE:
        return BY_CODE[code]
    return SERVER_ERROR if code >= 500 else MOVED if 300 <= code < 400 else UNEXPECTED


def skipped(reason: str) -> Verdict:
    return Verdict("skipped", reason, None)


def is_overload(code: int) -> bool:
    return code == 429 or code >= 500


def is_rate_limit(code: int) -> bool:
    return code in (429, 503)  # the second is what nginx sends by default


def is_outage(answer: Exchange | FetchError | None, host_has_served: bool) -> bool:
    """Whether a failure is the host's trouble, and so says nothing about the page."""
    if answer is None or not host_has_served:
        return True
    if isinstance(answer, FetchError):
        return answer.reason in ("dns", "connect", "tls", "tls-certificate")
    return is_rate_limit(answer.status)


def retry_after(exchange: Exchange, now: float) -> float:
    """The seconds that a Retry-After header asks for (RFC 9110, 10.2.3), or 0."""
    value = (exchange.header("retry-after") or "").strip()
    if value.replace(".", "", 1).isdecimal():
        seconds = float(value)
    else:
        # Two dates from the server's own clock, since ours may be wrong or virtual.
        seconds = (_date(value) or 0) - (_date(exchange.header("date") or "") or now)
    return min(max(seconds, 0), LONGEST_RETRY_AFTER)


def _date(text: str) -> float | None:
    try:
        fields = parsedate_tz(text)
        return mktime_tz(fields) if fields else None
    except (ValueError, OverflowError):
        return None
