"""Redirects that never come to a page."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from ccbot_py.audit.codes import finding
from ccbot_py.audit.evidence import Evidence
from ccbot_py.audit.findings import Finding
from ccbot_py.audit.wording import shorten
from ccbot_py.fetch.records import Outcome
from ccbot_py.urls import parts

SIGN_IN = re.compile(r"\b(?:log-?in|log-?on|sign[-_]?in|sign-?up|register|auth|oauth2?|sso)\b")
_CONSENT = re.compile(r"\b(?:consent|cookies?|cookiewall|gdpr|age-?(?:gate|check|verification))\b")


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
    cookie = next(filter(None, (evidence.reading(url).cookie for url in circle)), "")
    if not cookie:
        return finding(
            "redirect-loop", chain[0], "The redirects come back to where they were.", shown
        )
    message = "The server sets a cookie and redirects until it comes back. CCBot keeps no cookies."
    return finding("cookie-gate", chain[0], message, f"{shown}; cookie {cookie}")


def _gate(evidence: Evidence, chain: list[str], shown: str) -> Finding | None:
    """A consent or sign-in page that stands in for the page asked for."""
    start = chain[0]
    if SIGN_IN.search(_name(start)) or _CONSENT.search(_name(start)):
        return None
    for url in chain[1:]:
        page, _, query = url.partition("?")
        leads_back = any(
            unquote(pair.partition("=")[2]).removeprefix(parts.origin(start))
            == unquote(parts.path_and_query(start))
            for pair in query.split("&")
        )
        if not (leads_back or evidence.gates[page] > 1 or start in evidence.seeds):
            continue
        if _CONSENT.search(_name(url)) or (
            leads_back and evidence.reading(start).cookie and not SIGN_IN.search(_name(url))
        ):
            message = f"Visitors without a cookie are sent to {shorten(page)}, and CCBot has none."
            case = "sign-in" if evidence.expectations.forbidding(start) else None
            return finding("cookie-gate", start, message, shown, case=case)
        if SIGN_IN.search(_name(url)):
            return finding(
                "cookie-gate",
                start,
                f"Visitors are sent to sign in at {shorten(page)}, which CCBot never does.",
                shown,
                case=None if evidence.wanted(start) else "sign-in",
                fix="Nothing, if the page is private. If it is public, serve it without a session.",
            )
    return None


def _name(url: str) -> str:
    """The words that say what a URL is for: its first label and its path."""
    host = parts.host(url)
    label = host.partition(".")[0] if host.count(".") > 1 else ""
    return f"{label} {parts.path_and_query(url).partition('?')[0]}".lower().replace("_", "-")
