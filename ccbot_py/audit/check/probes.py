"""The few requests that a check makes and CCBot never would. Each waits its turn."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from ccbot_py.archive.records import sha1
from ccbot_py.audit.evidence.evidence import Control, Evidence
from ccbot_py.audit.evidence.readings import read_response
from ccbot_py.audit.evidence.signals import read_signals, role_by_name
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.blocks import is_refused
from ccbot_py.audit.rules.sitemaps import unannounced
from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.outcomes import Outcome, SideRequest
from ccbot_py.pipeline.stages import Stages
from ccbot_py.transport.local.folder import Folder
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import resolve_location

# Neither a bot's name nor a browser's: firewalls have rules for both.
NEUTRAL_AGENT = "site-readiness-check/1.0 (control request)"
MADE_UP_NAME = "no-such-page-5f3a9c"
MAX_PROBED_SITES = 10
_HANG_UPS = ("disconnect", "protocol", "timeout")


def run_control(evidence: Evidence, stages: Stages) -> None:
    """Repeat one refused request under a neutral name, to see whether the name is the cause."""
    rows: list[Outcome | SideRequest] = [*evidence.outcomes.values(), *evidence.requests.values()]
    anything = any(map(evidence.archived, evidence.outcomes))
    candidates = [row for row in rows if _suits_control(evidence, row, anything)]
    if not candidates:
        return
    row = max(candidates, key=lambda each: bool(evidence.wanted(each.url)))
    try:
        exchange = stages.probe(row.url, NEUTRAL_AGENT)
    except FetchError as error:
        if error.reason not in _HANG_UPS:
            return
        passed, answer = False, "no response"
    else:
        stop = read_response(exchange, evidence.expectations)[0].stop
        passed = not stop and (exchange.status < 400 or exchange.status in (404, 410))
        answer = f"HTTP {exchange.status}"
    # With no network in between, "this machine is blocked" would mean nothing.
    if passed or stages.setup.router.route(row.url).kind != "in-process":
        evidence.control = Control(row.url, evidence.refusal(row), passed, answer)


def _suits_control(evidence: Evidence, row: Outcome | SideRequest, anything_saved: bool) -> bool:
    if row.started is None or row.http_status == 401 or evidence.expectations.forbidding(row.url):
        return False
    if not evidence.robots(row.url, NEUTRAL_AGENT).allows(row.url):
        return False
    if (row.http_status == 429 and not evidence.reading(row.url).stop) or row.reason in _HANG_UPS:
        return not anything_saved  # or else it would pass merely by coming later
    is_page = isinstance(row, Outcome)
    return is_refused(evidence, row) and (is_page or row.http_status in (429, 503))


def run_guesses(evidence: Evidence, stages: Stages) -> Iterator[Finding]:
    """Ask each site for /sitemap.xml, and for a page that cannot exist."""
    for home in _homes(evidence, stages):
        if not evidence.robots(home).sitemaps:
            exchange = _guess(evidence, stages, home + "sitemap.xml")
            if exchange and 300 <= exchange.status < 400:  # often to sitemap_index.xml
                target = resolve_location(exchange.url, exchange.header("location") or "")
                inside = target is not None and target.startswith(home)
                exchange = _guess(evidence, stages, str(target)) if inside else None
            if exchange:
                yield from unannounced(evidence, stages.setup.scope, exchange)
        exchange = _guess(evidence, stages, home + MADE_UP_NAME)
        if exchange and exchange.status == 200:
            evidence.fallback_digests.add(sha1(exchange.body))
            message = "A made-up URL answers 200, so any mistyped link is archived as a page."
            yield finding("soft-404", exchange.url, message, case="unlinked")


def _homes(evidence: Evidence, stages: Stages) -> list[str]:
    """The top of each site that gave a page: its origin, or the path where it is mounted."""
    prefixes = sorted(filter(None, stages.setup.router.routes), key=len, reverse=True)
    ends = filter(evidence.archived, (evidence.chain(seed)[-1] for seed in evidence.seeds))
    homes = (next(filter(url.startswith, prefixes), parts.origin(url) + "/") for url in ends)
    return list(dict.fromkeys(homes))[:MAX_PROBED_SITES]


def _guess(evidence: Evidence, stages: Stages, url: str) -> Exchange | None:
    if not evidence.robots(url).allows(url) or stages.setup.scope.refusal(url):
        return None
    try:
        return stages.probe(url)
    except FetchError:
        return None


def real_pages(folder: Folder, urls: list[str], evidence: Evidence) -> list[str]:
    """Those of a folder's unreached files that someone would miss."""
    digests = {row.digest for row in evidence.outcomes.values() if row.status == "success"}

    def is_real(exchange: Exchange) -> bool:
        if exchange.status != 200 or sha1(exchange.body) in digests:
            return False
        signals = read_signals(exchange)
        is_fragment = not signals.title and b"<html" not in exchange.body[:1000].lower()
        is_copy = signals.canonical is not None and evidence.archived(signals.canonical)
        return not (signals.role or signals.noindex or is_fragment or is_copy)

    async def read() -> list[str]:
        kept = []
        for url in urls:
            try:
                if not role_by_name(url) and is_real(await folder.fetch(Request(url, ""))):
                    kept.append(url)
            except FetchError:  # the host would pass it to another server
                continue
        return kept

    with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
        return thread.submit(asyncio.run, read()).result()
