"""The findings that one URL's own outcome gives. `check` shows them as the crawl goes."""

from collections.abc import Iterator

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.blocks import blocked, is_refused
from ccbot_py.audit.rules.pages import judge_page
from ccbot_py.audit.rules.redirects import judge_redirect
from ccbot_py.audit.rules.robots import disallowed, tls_invalid
from ccbot_py.outcomes import Outcome
from ccbot_py.transport.reasons import NOT_THE_SERVERS_FAULT, REASONS
from ccbot_py.urls import parts
from ccbot_py.wording import shorten

_ORIGIN_DOWN = frozenset({*range(520, 528), 530})  # Cloudflare's statuses; they are not blocks


def judge_outcome(evidence: Evidence, row: Outcome) -> Iterator[Finding]:
    for phrase, place in evidence.reading(row.url).leaks.items():
        subset = "" if row.status == "success" else f" of its HTTP {row.http_status} response"
        message = f'The archived response holds "{shorten(phrase)}".'
        yield finding("forbidden-archived", row.url, message, place + subset)
    if row.reason == "robots-disallow":
        yield disallowed(evidence, row)
    elif row.reason in NOT_THE_SERVERS_FAULT:
        yield finding(
            "unchecked", row.url, f"Not checked: {REASONS[row.reason]}.", row.detail or ""
        )
    elif row.started is None:
        # Never requested: robots.txt, the host or a budget is the cause, and has its own finding.
        if row.status == "failed" and parts.origin(row.url) not in evidence.own_origins:
            yield _broken_link(evidence, row, f"The host cannot be reached ({row.reason}).")
    elif is_refused(evidence, row):
        yield blocked(evidence, row)
    elif row.status == "success":
        yield from judge_page(evidence, row)
    elif row.status == "redirect":
        yield from judge_redirect(evidence, row)
    elif row.http_status in (404, 410):
        yield _broken_link(evidence, row, f"The URL answers HTTP {row.http_status}.")
    elif row.reason == "tls-certificate":
        yield tls_invalid(row.url, row)
    elif row.status == "failed":
        yield _failure(evidence, row)


def _broken_link(evidence: Evidence, row: Outcome, message: str) -> Finding:
    first = evidence.way_back(row.url)[-1]
    wanted, sources = evidence.wanted(row.url), evidence.sources.get(first)
    details = [wanted, first != row.url and f"{first} redirects here"]
    details.append(f"linked from {', '.join(sources)}" if sources else "")
    case, fix = "wanted" if wanted else None, None
    if first in evidence.seeds:
        fix = "Check the address. A folder needs an index.html at its top."
    elif first in evidence.in_sitemap:
        fix = "Restore the page, or take it out of the sitemap."
    elif first in evidence.unseen_links and not wanted:
        case = "unseen"
        message += " Visitors cannot click the link, but CCBot requests it."
    shown = "; ".join(each for each in details if each)
    return finding("broken-link", row.url, message, shown, case=case, fix=fix)


def _failure(evidence: Evidence, row: Outcome) -> Finding:
    status, fix = row.http_status, None
    if row.reason == "app-error":
        message = f"The app raised an exception: {shorten(row.detail or '', 500)}"
        return finding("fetch-failed", row.url, message, fix="Correct the app's code there.")
    if status is None:
        message = f"No usable response came: {REASONS.get(row.reason, row.reason)}."
    elif status == 400 and row.url in evidence.seeds:
        host = parts.host(row.url)
        message = f"The start page answers HTTP 400; the server may not accept the name {host}."
        fix = f'Add "{host}" to ALLOWED_HOSTS in Django, or to your framework\'s trusted hosts.'
    elif status in _ORIGIN_DOWN and "Cloudflare" in evidence.reading(row.url).through:
        message = f"Cloudflare cannot reach your server (HTTP {status}). This is not a block."
    elif row.reason == "bad-redirect":
        message, fix = "It redirects to something that is no http(s) URL.", "Correct its Location."
    else:
        message = f"The URL answers HTTP {status}, and only a 200 is archived as a page."
    # A link to a URL that takes only POST, say, loses no page.
    minor = status is not None and status < 500 and not evidence.wanted(row.url)
    minor |= bool(evidence.expectations.forbidding(row.url))
    case = "minor" if minor else None
    return finding("fetch-failed", row.url, message, row.detail or "", case=case, fix=fix)
