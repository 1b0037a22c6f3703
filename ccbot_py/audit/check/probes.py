"""The few requests that a check makes and CCBot never would. Each waits its turn."""

import time
from collections.abc import Iterator

from ccbot_py.archive.records import sha1
from ccbot_py.audit.check.site import Site
from ccbot_py.audit.evidence.evidence import GONE, ControlRequest, Evidence
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.crawlers import opt_out_file, opt_out_urls
from ccbot_py.audit.rules.sitemaps import unannounced
from ccbot_py.exchange import Exchange, FetchError
from ccbot_py.outcomes import Outcome, SideRequest
from ccbot_py.page.signals.read import read_signals
from ccbot_py.sitemaps.parse import parse_sitemap
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import resolve_location

# Neither a bot's name nor a browser's: firewalls have rules for both.
NEUTRAL_AGENT = "site-readiness-check/1.0 (control request)"
MADE_UP_NAME = "no-such-page-5f3a9c"
MAX_PROBED_SITES = 10
_HANG_UPS = ("disconnect", "protocol", "timeout")


def in_time(evidence: Evidence, site: Site, url: str) -> bool:
    """Whether a request's turn comes before --time-limit runs out. It binds only servers."""
    if site.router.route(url).kind == "in-process":
        return True
    return time.monotonic() + (evidence.robots(url).crawl_delay or 0) < evidence.deadline


def run_control(evidence: Evidence, site: Site) -> None:
    """Repeat one refused request under a neutral name, to see whether the name is the cause."""
    rows: list[Outcome | SideRequest] = [*evidence.outcomes.values(), *evidence.requests.values()]
    anything = evidence.archived_anything()
    candidates = [row for row in rows if _suits_control(evidence, row, anything)]
    if not candidates:
        return
    row = max(candidates, key=lambda each: bool(evidence.wanted(each.url)))
    if not in_time(evidence, site, row.url):
        return
    try:
        exchange = site.probe(row.url, NEUTRAL_AGENT)
    except FetchError as error:
        if error.reason not in _HANG_UPS:
            return
        passed, answer = False, "no response"
    else:
        stop = read_signals(exchange).stop
        passed = not stop and (exchange.status < 400 or exchange.status in GONE)
        answer = f"HTTP {exchange.status}"
    # With no network in between, "this machine is blocked" would mean nothing.
    if passed or site.router.route(row.url).kind != "in-process":
        evidence.control = ControlRequest(row.url, evidence.refusal(row), passed, answer)


def _suits_control(evidence: Evidence, row: Outcome | SideRequest, anything_saved: bool) -> bool:
    if row.started is None or row.http_status == 401:
        return False
    if (row.http_status == 429 and not evidence.signals(row.url).stop) or row.reason in _HANG_UPS:
        suits = not anything_saved  # or else it would pass merely by coming later
    else:
        is_page = isinstance(row, Outcome)
        suits = evidence.is_refused(row) and (is_page or row.http_status in (429, 503))
    if not suits or evidence.expectations.forbidding(row.url):
        return False
    return evidence.robots(row.url, NEUTRAL_AGENT).allows(row.url)


def reread_refused_sitemap(evidence: Evidence, site: Site) -> None:
    """Sitemaps are not archived, so we ask for one again to see who refuses it."""
    sitemaps = (row for row in evidence.requests.values() if row.kind == "sitemap")
    row = next((each for each in sitemaps if each.http_status in (202, 403, 405, 406)), None)
    if row and (exchange := _guess(evidence, site, row.url)) and exchange.status == row.http_status:
        evidence.add_signals(row.url, read_signals(exchange))


def run_guesses(evidence: Evidence, site: Site) -> Iterator[Finding]:
    """Ask each site for /sitemap.xml, for a page that cannot exist, and for its opt-out files."""
    for home in _homes(evidence, site):
        if not _own_sitemaps(evidence, home):
            exchange = _guess(evidence, site, home + "sitemap.xml")
            if exchange and 300 <= exchange.status < 400:  # often to sitemap_index.xml
                target = resolve_location(exchange.url, exchange.header("location") or "")
                inside = target is not None and target.startswith(home)
                exchange = _guess(evidence, site, str(target)) if inside else None
            if exchange and exchange.status == 200:
                sitemap = parse_sitemap(exchange.body, exchange.url, bool(exchange.truncated))
                evidence.unannounced |= {entry.url: exchange.url for entry in sitemap.entries}
                yield from unannounced(evidence, site.scope, exchange.url, sitemap)
        exchange = _guess(evidence, site, home + MADE_UP_NAME)
        if exchange and exchange.status == 200:
            evidence.fallback_digests.add(sha1(exchange.body))
            message = "A made-up URL answers 200, so any mistyped link is archived as a page."
            yield finding("soft-404", exchange.url, message, case="unlinked")
        for url in opt_out_urls(home):
            if exchange := _guess(evidence, site, url):
                yield from opt_out_file(evidence.agent, exchange)
        if not in_time(evidence, site, home):
            message = "--time-limit ran out during the requests that follow the crawl."
            yield finding("unchecked", home, message, fix="Raise --time-limit.")


def _own_sitemaps(evidence: Evidence, home: str) -> list[str]:
    """Those that robots.txt names, leaving out the ones elsewhere that could not be read."""
    named = evidence.robots(home).sitemaps
    unread = {url for url, row in evidence.requests.items() if row.http_status is None}
    return [url for url in named if url.startswith(home) or url not in unread]


def _homes(evidence: Evidence, site: Site) -> list[str]:
    """The top of each site that gave a page: its origin, or the path where it is mounted."""
    prefixes = sorted(filter(None, site.router.routes), key=len, reverse=True)
    ends = filter(evidence.archived, (evidence.chain(seed)[-1] for seed in evidence.seeds))
    homes = (next(filter(url.startswith, prefixes), parts.origin(url) + "/") for url in ends)
    return list(dict.fromkeys(homes))[:MAX_PROBED_SITES]


def _guess(evidence: Evidence, site: Site, url: str) -> Exchange | None:
    if not evidence.may_request(url) or site.scope.refusal(url) or not in_time(evidence, site, url):
        return None
    try:
        return site.probe(url, None)
    except FetchError:
        return None
