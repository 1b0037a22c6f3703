"""The findings that one URL's own outcome gives. `check` shows them as the crawl goes."""

from collections.abc import Iterator

from ccbot_py.audit.evidence.answers import GONE, Fate
from ccbot_py.audit.evidence.evidence import EXPECTED, Evidence
from ccbot_py.audit.evidence.purpose import Purpose
from ccbot_py.audit.findings.codes import CODES, finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.blocks import blocked
from ccbot_py.audit.rules.pages import judge_page
from ccbot_py.audit.rules.reach import REWRITING
from ccbot_py.audit.rules.redirects import judge_redirect
from ccbot_py.audit.rules.robots import disallowed, tls_invalid
from ccbot_py.outcomes import Outcome
from ccbot_py.transport.reasons import NOT_THE_SERVERS_FAULT, REASONS
from ccbot_py.urls import parts
from ccbot_py.wording import shorten

_ORIGIN_DOWN = frozenset({*range(520, 528), 530})  # Cloudflare's statuses; they are not blocks
_NAMED_SOURCES = 3  # in the evidence; the finding has them all


def judge_outcome(evidence: Evidence, row: Outcome) -> Iterator[Finding]:
    answer = evidence.answer(row)
    if row.reason == "robots-disallow":
        if not evidence.may_request(row.url):  # a later run may have read other rules
            yield disallowed(evidence, row.url)
    elif row.reason in NOT_THE_SERVERS_FAULT:
        yield finding(
            "unchecked", row.url, f"Not checked: {REASONS[row.reason]}.", row.detail or ""
        )
    elif answer is None:
        # Never requested: robots.txt, the host or a budget is the cause, and has its own finding.
        if row.status == "failed" and parts.origin(row.url) not in evidence.own_origins:
            yield _broken_link(evidence, row, f"The host cannot be reached ({row.reason}).")
    elif answer.fate is Fate.BLOCKED:
        yield blocked(evidence, row)
    elif row.status == "success":
        yield from judge_page(evidence, answer)
    elif row.status == "redirect":
        yield from judge_redirect(evidence, row)
    elif row.http_status in GONE:
        yield _broken_link(evidence, row, f"The URL answers HTTP {row.http_status}.")
    elif row.reason == "tls-certificate":
        yield tls_invalid(row.url, row)
    elif row.status == "failed":
        yield _failure(evidence, row)


def _broken_link(evidence: Evidence, row: Outcome, message: str) -> Finding:
    first = evidence.way_back(row.url)[-1]
    wanted, sources = evidence.wanted(row.url), evidence.links.sources.get(row.url, [])
    details = [wanted, first != row.url and f"{first} redirects here"]
    written = _as_written(evidence, first, sources)
    if written:
        details.append(f"written as {written}")
    if sources:
        more = f" and {len(sources) - _NAMED_SOURCES:,} more" if sources[_NAMED_SOURCES:] else ""
        details.append(f"linked from {', '.join(sources[:_NAMED_SOURCES])}{more}")
    case, fix = "wanted" if wanted else None, None
    if first in evidence.seeds:
        fix = "Check the address. A folder needs an index.html at its top."
    elif first in evidence.in_sitemap:
        fix = "Restore the page, or take it out of the sitemap."
    elif written:
        message = f"{REWRITING} {message}"
        fix = CODES["link-rewritten"].fix
    elif parts.path_and_query(row.url).startswith("/cdn-cgi/"):
        case, fix = "unseen", "Nothing, or add `Disallow: /cdn-cgi/` to robots.txt."
        message += " Cloudflare writes this link, and it is no page of yours."
    elif evidence.purpose(first) in (Purpose.TOOL, Purpose.TEMPLATE, Purpose.ACTION):
        case, fix = "utility", "Nothing: no page is meant to be there."
    elif row.url in evidence.links.unseen and wanted in ("", EXPECTED):
        case = "unseen"
        message += " Visitors cannot click the link, but CCBot requests it."
    shown = "; ".join(each for each in details if each)
    return finding(
        "broken-link", row.url, message, shown, case=case, fix=fix, linked_from=tuple(sources)
    )


def _as_written(evidence: Evidence, url: str, sources: list[str]) -> str:
    """The link in the page, if CCBot has made a different URL of it."""
    links = (link for source in sources for link in evidence.signals(source).rewritten)
    return next((href for href, normal in links if normal == url), "")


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
    elif status in _ORIGIN_DOWN and "Cloudflare" in evidence.signals(row.url).through:
        message = f"Cloudflare cannot reach your server (HTTP {status}). This is not a block."
    elif row.reason == "bad-redirect":
        message, fix = "It redirects to something that is no http(s) URL.", "Correct its Location."
    else:
        message = f"The URL answers HTTP {status}, and only a 200 is archived as a page."
    # A link to a URL that takes only POST, say, loses no page.
    minor = status is not None and status < 500 and not evidence.wanted(row.url)
    minor |= bool(evidence.expectations.forbidding(row.url))
    case = "minor" if minor else None
    if minor and evidence.utility(row.url):
        case, fix = "utility", "Nothing: no page is meant to be there."
    return finding("fetch-failed", row.url, message, row.detail or "", case=case, fix=fix)
