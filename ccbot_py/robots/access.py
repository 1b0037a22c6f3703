"""What a response to a request for robots.txt means for the site (RFC 9309, 2.3.1)."""

from enum import Enum

from ccbot_py.outcomes import BROKE_OFF

MAX_REDIRECTS = 5
_REDIRECTS = frozenset({301, 302, 303, 307, 308})


class Meaning(Enum):
    RULES = "the body is the file: parse it and obey it"
    REDIRECT = "the file is elsewhere: ask there"
    NO_RULES = "there is no file: every page may be fetched"
    OVERLOADED = "the server cannot say now: no page may be fetched"
    CUT_SHORT = "only part of the file came: no page may be fetched"
    UNREACHABLE = "no response came: no page may be fetched"

    @property
    def bars_site(self) -> bool:
        return self in (Meaning.OVERLOADED, Meaning.CUT_SHORT, Meaning.UNREACHABLE)


def meaning_of(
    status: int | None, truncated: str | None = None, target: str | None = None, hops: int = 0
) -> Meaning:
    """`status` is None if no response came, and `truncated` is why its body ended early.

    `target` is where its Location header leads, and `hops` counts the redirects followed so far.
    """
    if status is None:
        return Meaning.UNREACHABLE  # Nutch would fetch the pages unasked; the RFC says not to
    if status == 429 or status >= 500:
        return Meaning.OVERLOADED
    if status in _REDIRECTS and target and hops < MAX_REDIRECTS:
        return Meaning.REDIRECT
    if status != 200:
        return Meaning.NO_RULES
    if truncated in BROKE_OFF:
        # The rule that forbids a page may be in the part that never came. A file that is only
        # too long is read as far as it goes, which the RFC allows.
        return Meaning.CUT_SHORT
    return Meaning.RULES
