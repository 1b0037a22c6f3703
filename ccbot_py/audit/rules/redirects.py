"""Redirects that never come to a page."""

from collections.abc import Iterator
from itertools import pairwise

from ccbot_py.audit.evidence.evidence import EXPECTED, Evidence
from ccbot_py.audit.evidence.purpose import is_consent, is_gate, is_private, is_sign_in, leads_back
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.outcomes import Outcome
from ccbot_py.wording import shorten

_MOVED = "moved-permanently"


def judge_redirect(evidence: Evidence, row: Outcome) -> Iterator[Finding]:
    """A chain is judged once, at the URL where it starts."""
    if row.hops:
        return
    chain = evidence.chain(row.url)
    end, shown = chain[-1], " → ".join(shorten(url, 100) for url in chain[1:])
    if len(chain) == 1:
        message = f"HTTP {row.http_status} comes without a Location header."
        yield finding("fetch-failed", row.url, message, fix="Say in Location where it leads.")
    elif end in chain[:-1]:
        yield _loop(evidence, chain, f"→ {shown}")
    elif gate := _gate(evidence, chain, f"→ {shown}"):
        yield gate
    elif (refusal := _refusal(evidence, chain)) == "redirect-limit":
        limit = evidence.settings.max_redirects
        message = f"CCBot follows {limit} redirects in a row, and this needs more."
        yield finding("redirect-limit", row.url, message, f"→ {shown}")
    elif refusal in ("out-of-scope", "unmapped") and row.url in evidence.seeds:
        yield finding(
            "redirect-away", row.url, f"It leads to {shorten(end)}, which was not checked."
        )


def _refusal(evidence: Evidence, chain: list[str]) -> str | None:
    """Why the last redirect was not followed, if it was not."""
    unfollowed = evidence.outcomes[chain[-2]].unfollowed
    return unfollowed[0][1] if unfollowed and chain[-1] not in evidence.outcomes else None


def _loop(evidence: Evidence, chain: list[str], shown: str) -> Finding:
    circle = chain[chain.index(chain[-1]) :]
    cookie = next(filter(None, (evidence.signals(url).cookie for url in circle)), "")
    if not cookie:
        return finding(
            "redirect-loop", chain[0], "The redirects come back to where they were.", shown
        )
    message = "The server sets a cookie and redirects until it comes back. CCBot keeps no cookies."
    return finding("cookie-gate", chain[0], message, f"{shown}; cookie {cookie}")


def _gate(evidence: Evidence, chain: list[str], shown: str) -> Finding | None:
    """A consent or sign-in page that stands in for the page asked for."""
    start = chain[0]
    came_back = evidence.archived(chain[-1]) and _page(chain[-1]) == _page(start)
    if came_back or is_gate(start):
        return None
    for source, url in pairwise(chain):
        names_the_start = leads_back(url, start)
        # Old URLs that have moved for good may come together too, at a cookie policy, say.
        converges = evidence.gates[_page(url)] > 1 or start in evidence.seeds
        if not (names_the_start or (converges and evidence.outcomes[source].reason != _MOVED)):
            continue
        if is_sign_in(url, source):
            return finding(
                "cookie-gate",
                start,
                f"Visitors are sent to sign in at {shorten(_page(url))}, which CCBot never does.",
                shown,
                case=None if _is_public(evidence, start) else "private",
                fix="Nothing, if the page is private. If it is public, serve it to everyone.",
            )
        if is_consent(url, source) or (names_the_start and evidence.signals(source).cookie):
            message = f"Visitors without a cookie, as CCBot is, are sent to {shorten(_page(url))}."
            case = "private" if evidence.expectations.forbidding(start) else None
            return finding("cookie-gate", start, message, shown, case=case)
    return None


def _is_public(evidence: Evidence, url: str) -> bool:
    """A `*` in --expect does not ask for /account."""
    why = evidence.wanted(url)
    if why == EXPECTED and is_private(url):
        return evidence.expectations.names_exactly(url)
    return bool(why)


def _page(url: str) -> str:
    return url.partition("?")[0]
