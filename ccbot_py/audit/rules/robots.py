"""What robots.txt does to the crawl."""

from collections.abc import Iterator

from ccbot_py.audit.evidence.evidence import Evidence, bars_site
from ccbot_py.audit.evidence.purpose import Purpose
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.blocks import blocked
from ccbot_py.outcomes import Outcome, SideRequest
from ccbot_py.page.signals.vendors import robots_line_vendor
from ccbot_py.robots.rules import TOO_LONG
from ccbot_py.transport.reasons import NOT_THE_SERVERS_FAULT, REASONS
from ccbot_py.urls import parts
from ccbot_py.wording import shorten

RISKY_DELAY = 30  # seconds; the limit in CCBot's source, which production may or may not raise

_MANAGED_FIX = (
    "Cloudflare adds this line at its edge, so it is not in your own file. Turn off managed "
    "robots.txt in its dashboard. If you mean it, say so with --forbid."
)
_DELIBERATE_FIX = "Nothing, if you mean it. Otherwise remove that line, or add an Allow line."
_SHORTER_FIX = "Shorten robots.txt. Crawlers need read only its first 500 KiB."
_WARNING_FIXES = {
    **dict.fromkeys(("too_long", "too_many_rules"), _SHORTER_FIX),
    "too_many_sitemaps": "List the sitemaps in a sitemap index, and announce that.",
    "html": "Serve a real robots.txt, or answer 404 for it, in place of the site's fallback page.",
    "html_wrapped": "Serve robots.txt as plain text.",
    "merged_groups": "End the first group with a rule of its own, such as `Allow: /`.",
    "misnamed_agent": "Write `User-agent: CCBot` on a line of its own, above that group's rules.",
}


def disallowed(evidence: Evidence, url: str) -> Finding:
    if evidence.robots(url).may_forbid_wrongly(url):
        message = (
            "The rules of robots.txt are past a limit, and were simplified. They then disallow "
            "this, but CCBot may be allowed."
        )
        return finding("robots-warning", url, message, fix="Use fewer rules, and fewer with a *.")
    file, line = evidence.robots_file(url), evidence.robots(url).deciding_line(url)
    vendor = robots_line_vendor(file.text or "", line.number) if file and line else None
    wanted = evidence.wanted(url)
    if url in evidence.archived_before and not (wanted or evidence.expectations.forbidding(url)):
        wanted = "in the baseline" if evidence.purpose(url) is not Purpose.TOOL else ""
    rule = f"line {line.number}: {line.text}" if line else "a rule"
    return finding(
        "robots-disallow",
        url,
        f"robots.txt disallows this in {shorten(rule)}",
        wanted,
        case=None if wanted else "deliberate",
        fix=_MANAGED_FIX if vendor else None if wanted else _DELIBERATE_FIX,
        vendor=vendor,
    )


def judge_robots_file(evidence: Evidence, url: str) -> Iterator[Finding]:
    row = evidence.last_request(url)
    if row is None or row.reason in NOT_THE_SERVERS_FAULT:
        return
    if row.reason in ("tls-certificate", "tls"):
        yield tls_invalid(url, row)
    elif bars_site(row):
        # A twin that only a stray link names, such as a missing `www.`, is a broken link.
        if parts.origin(url) in evidence.own_origins or row.http_status:
            yield from _unavailable(evidence, url, row)
    elif evidence.signals(row.url).stop or row.http_status in (202, 401, 402, 403) or row.target:
        yield _unread(evidence, url, row)
    else:
        yield from _faults(evidence, url, row)
        yield from _crawl_delay(evidence, url)


def tls_invalid(url: str, row: Outcome | SideRequest) -> Finding:
    message = f"No page could be checked here: {REASONS[row.reason]}."
    if row.reason == "tls":
        fix = "Serve TLS 1.2 or 1.3 on this port. For a plain dev server, write http:// before it."
        return finding("tls-invalid", url, message, row.detail or "", fix=fix)
    message += " CCBot's source does not verify certificates, so it may still archive the pages."
    return finding("tls-invalid", url, message, row.detail or "")


def _unavailable(evidence: Evidence, url: str, row: SideRequest) -> Iterator[Finding]:
    stop = evidence.signals(row.url).stop
    if stop or evidence.is_refused_by_name(row):
        yield blocked(evidence, row)
    if row.http_status and row.reason != "cut-short":
        message, fix = f"robots.txt answers HTTP {row.http_status}", None
    else:
        message = f"robots.txt got no answer ({REASONS.get(row.reason, row.reason)})"
        fix = "Check the address, and that the server is up and answers /robots.txt."
    message += ", so no page of this host is requested."
    vendor = stop.vendor if stop else None
    yield finding("robots-unavailable", url, message, row.detail or "", fix=fix, vendor=vendor)


def _unread(evidence: Evidence, url: str, row: SideRequest) -> Finding:
    stop = evidence.signals(row.url).stop
    answer = "redirects too often" if row.target else f"answers HTTP {row.http_status}"
    return finding(
        "robots-warning",
        url,
        f"robots.txt {answer}{f' from {stop}' if stop else ''}. CCBot takes that for no rules, "
        "so any Disallow or Sitemap line goes unread.",
        fix="Let everyone read /robots.txt, or answer 404 if you have none.",
        vendor=stop.vendor if stop else None,
    )


def _faults(evidence: Evidence, url: str, row: SideRequest) -> Iterator[Finding]:
    cut = [TOO_LONG] if row.text and row.truncated == "length" else []
    for warning in evidence.robots(url).warnings + cut:
        where = f"Line {warning.line}: " if warning.line else ""
        fix = _WARNING_FIXES.get(warning.code)
        if warning.code == "cancelled_rules":
            fix = _repeat_rules(evidence, url)
        yield finding("robots-warning", url, f"{where}{warning.message}.", fix=fix)


def _repeat_rules(evidence: Evidence, url: str) -> str:
    general = evidence.robots(url, "*").rules
    lines = [f"`{shorten(line.text)}`" for line in general.lines()] if general else []
    more = f" and the {len(lines[10:]):,} others" if lines[10:] else ""
    return (
        f"Repeat {', '.join(lines[:10])}{more} under `User-agent: {evidence.agent}`. "
        "If it may fetch everything, write `Allow: /` there."
    )


def _crawl_delay(evidence: Evidence, url: str) -> Iterator[Finding]:
    delay, longest = evidence.robots(url).crawl_delay, evidence.settings.max_crawl_delay
    if not delay:
        return
    said = f"Crawl-delay is {delay:g} s"
    if delay > longest:
        yield finding("crawl-delay", url, f"{said}. Above {longest:g} s no page is fetched at all.")
    elif delay > RISKY_DELAY:
        message = f"{said}. By default CCBot's source skips a host that asks for over 30 s."
        yield finding("crawl-delay", url, message, case="risky")
    else:
        fix = "Nothing, if the server needs it. A shorter delay lets more pages into one crawl."
        message = f"{said}, which {evidence.agent} obeys."
        yield finding("crawl-delay", url, message, case="accepted", fix=fix)
