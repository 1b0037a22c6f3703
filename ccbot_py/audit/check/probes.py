"""The few requests that every check makes and CCBot never would, and what they tell of the site."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ccbot_py.audit.check.site import NotAsked, Site
from ccbot_py.audit.evidence.answers import GONE, ControlRequest, is_refused
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.purpose import Purpose
from ccbot_py.audit.evidence.stored import capture
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.platforms.installation import Installation, recognise
from ccbot_py.audit.rules.crawlers import opt_out_file, opt_out_urls
from ccbot_py.exchange import Exchange, FetchError
from ccbot_py.frontier.statuses import is_rate_limit
from ccbot_py.outcomes import Outcome, SideRequest
from ccbot_py.page.signals.model import Signals
from ccbot_py.page.signals.read import read_signals
from ccbot_py.sitemaps.parse import Sitemap, parse_sitemap
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import resolve_location

# Neither a bot's name nor a browser's: firewalls have rules for both.
NEUTRAL_AGENT = "site-readiness-check/1.0 (control request)"
MADE_UP_NAME = "no-such-page-5f3a9c"
_FIRST_SECTIONS = 30  # past these, it takes two pages to make a section
_HANG_UPS = ("disconnect", "protocol", "timeout")


def find_platforms(evidence: Evidence, site: Site, folder: Path) -> tuple[Installation, ...]:
    """By the first page of each section. `folder` is the check's crawl directory."""
    sections: dict[str, list[Outcome]] = {}
    for url, row in evidence.outcomes.items():
        if evidence.archived(url) and evidence.signals(url).is_html:
            sections.setdefault("/".join(url.partition("?")[0].split("/")[:4]), []).append(row)
    found: dict[tuple[str, str], Installation] = {}
    for place, (row, *others) in enumerate(sections.values()):
        if place >= _FIRST_SECTIONS and not others:
            continue
        page = capture(folder, row)
        if page and (platform := recognise(page)) and site.router.covers(platform.folder):
            found.setdefault((platform.name, parts.origin(row.url)), platform)
    return tuple(found.values())


def run_control(evidence: Evidence, site: Site) -> ControlRequest | None:
    """Repeat one refused request under a neutral name, to see whether the name is the cause."""
    rows: list[Outcome | SideRequest] = [*evidence.outcomes.values(), *evidence.requests.values()]
    anything = evidence.archived_anything()
    candidates = [row for row in rows if _suits_control(evidence, row, anything)]
    if not candidates:
        return None
    row = max(candidates, key=lambda each: bool(evidence.wanted(each.url)))
    try:
        # A hang-up or a rate limit may pass by itself, and then any name would get through.
        may_pass = row.http_status is None or is_rate_limit(row.http_status)
        if may_pass and _gets_through(site.request(row.url)):
            return None
        result = site.request(row.url, NEUTRAL_AGENT)
    except NotAsked:
        return None
    if isinstance(result, FetchError) and result.reason not in _HANG_UPS:
        return None
    passed = _gets_through(result)
    # With no network in between, "this machine is blocked" would mean nothing.
    if not passed and site.router.route(row.url).kind == "in-process":
        return None
    answer = f"HTTP {result.status}" if isinstance(result, Exchange) else "no response"
    return ControlRequest(row.url, evidence.refusal(row), passed, answer)


def _gets_through(result: Exchange | FetchError) -> bool:
    if isinstance(result, FetchError) or read_signals(result).stop:
        return False
    return result.status < 400 or result.status in GONE


def _suits_control(evidence: Evidence, row: Outcome | SideRequest, anything_saved: bool) -> bool:
    if row.started is None or row.http_status == 401:
        return False
    signals = evidence.signals(row.url)
    if (row.http_status == 429 and not signals.stop) or row.reason in _HANG_UPS:
        suits = not anything_saved  # or else it would pass merely by coming later
    else:
        is_page = isinstance(row, Outcome)
        suits = is_refused(row, signals, evidence.facts)
        suits = suits and (is_page or row.http_status in (429, 503))
    if not suits or evidence.expectations.forbidding(row.url):
        return False
    return evidence.robots(row.url, NEUTRAL_AGENT).allows(row.url)


def reread_refused_sitemap(evidence: Evidence, site: Site) -> None:
    """Sitemaps are not archived, so we ask for one again to see who refuses it."""
    sitemaps = (row for row in evidence.requests.values() if row.kind == "sitemap")
    row = next((each for each in sitemaps if each.http_status in (202, 403, 405, 406)), None)
    if row and (exchange := guess(evidence, site, row.url)) and exchange.status == row.http_status:
        evidence.add_signals(row.url, read_signals(exchange))


def homes(evidence: Evidence, site: Site) -> list[str]:
    """The top of each site that gave a page: its origin, or the path where it is mounted."""
    prefixes = sorted(filter(None, site.router.routes), key=len, reverse=True)
    named = [*evidence.seeds, *evidence.expectations.key_pages]
    ends = filter(evidence.archived, (evidence.chain(url)[-1] for url in named))
    tops = (next(filter(url.startswith, prefixes), parts.origin(url) + "/") for url in ends)
    return list(dict.fromkeys(tops))


def guess_sitemap(evidence: Evidence, site: Site, home: str) -> tuple[str, Sitemap] | None:
    """/sitemap.xml with its final address, if robots.txt names no sitemap and it is there."""
    named = evidence.robots(home).sitemaps
    unread = {url for url, row in evidence.requests.items() if row.http_status is None}
    if any(url.startswith(home) or url not in unread for url in named):
        return None
    exchange = guess(evidence, site, home + "sitemap.xml")
    if exchange and 300 <= exchange.status < 400:  # often to sitemap_index.xml
        target = resolve_location(exchange.url, exchange.header("location") or "")
        exchange = guess(evidence, site, target) if target and target.startswith(home) else None
    if not exchange or exchange.status != 200:
        return None
    return exchange.url, parse_sitemap(exchange.body, exchange.url, bool(exchange.truncated))


def ask_for_made_up_pages(
    evidence: Evidence, site: Site, home: str
) -> Iterator[tuple[Outcome, Signals]]:
    for url in filter(None, [home + MADE_UP_NAME, _made_up_query(evidence, home)]):
        yield from ask_for_made_up_page(evidence, site, url)


def ask_for_made_up_page(
    evidence: Evidence, site: Site, url: str
) -> Iterator[tuple[Outcome, Signals]]:
    if exchange := guess(evidence, site, url):
        row, signals = site.outcome(url, exchange)
        yield row, signals
        target = row.target or ""  # a server may first add a slash
        if MADE_UP_NAME in target.partition("?")[0] and (there := guess(evidence, site, target)):
            yield site.outcome(target, there)


def _made_up_query(evidence: Evidence, home: str) -> str | None:
    """A wiki may name its pages in the query, and answer for any name."""
    for url in evidence.outcomes if evidence.facts.platforms else ():
        script, _, value = url.partition("=")
        names_a_page = "?" in script and "&" not in value and not value.isdecimal()
        is_a_page = evidence.archived(url) and evidence.purpose(url) is Purpose.PAGE
        if names_a_page and is_a_page and url.startswith(home):
            return f"{script}={MADE_UP_NAME}"
    return None


def opt_out_files(evidence: Evidence, site: Site, home: str) -> Iterator[Finding]:
    for url in opt_out_urls(home):
        if exchange := guess(evidence, site, url):
            yield from opt_out_file(evidence.agent, exchange)


def guess(evidence: Evidence, site: Site, url: str) -> Exchange | None:
    with suppress(NotAsked):
        if evidence.may_request(url) and isinstance(result := site.ask(url), Exchange):
            return result
    return None
