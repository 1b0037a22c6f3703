"""A site that was built for another address than the one that it is checked under."""

import re
from collections import defaultdict
from collections.abc import Iterator
from ipaddress import ip_address
from typing import NamedTuple

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.ledger import Ledger
from ccbot_py.audit.evidence.names import page_name
from ccbot_py.audit.evidence.survey import Survey
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain, share_a_domain
from ccbot_py.wording import count

_TRIED = 3  # of the URLs of one origin, to see whether this site has those pages
_STAGING = re.compile(r"\b(?:staging|stg|preview|preprod|uat)\d*\b")
# These are often a public site in their own right, so it takes more to suspect them.
_MAYBE_STAGING = re.compile(r"\b(?:dev|test|beta|demo|stage|qa)\d*\b")
_PREVIEW_HOSTS = re.compile(
    r"\.(?:netlify\.app|vercel\.app|pages\.dev|workers\.dev|web\.app|firebaseapp\.com"
    r"|herokuapp\.com|onrender\.com|amplifyapp\.com|azurestaticapps\.net|ngrok(?:-free)?\.\w+"
    r"|ddev\.site|lndo\.site|wpengine\.com|pantheonsite\.io|local|test|internal)$"
)
LINK, ENTRY, CANONICAL, SITEMAP = "link", "sitemap entry", "canonical link", "sitemap address"
_SOME_PAGE = "a page of the site"


class Mention(NamedTuple):
    kind: str
    url: str
    twin: str  # the same path on this site
    source: str


def urls_to_try(evidence: Evidence, survey: Survey) -> Iterator[str]:
    """A server cannot be listed, so we ask whether it has the pages that are named elsewhere."""
    for origin, mentions in _mentions(evidence, survey).items():
        if _suspicion(evidence, origin) or any(each.kind != LINK for each in mentions):
            twins = (each.twin for each in mentions if each.kind in (LINK, ENTRY))
            unknown = [url for url in dict.fromkeys(twins) if url not in evidence.outcomes]
            yield from [url for url in unknown if url not in survey.held][:_TRIED]


def wrong_origins(evidence: Evidence, survey: Survey, ledger: Ledger) -> Iterator[Finding]:
    # For each page of ours, whether the crawl missed it.
    missed = {page_name(url): False for url in evidence.outcomes}
    for page in ledger:
        if page.is_orphan:
            missed.setdefault(page_name(page.url), True)
    archived = ledger.archived_pages()
    for origin, mentions in _mentions(evidence, survey).items():
        named = {page_name(each.twin) for each in mentions if each.kind in (LINK, ENTRY)}
        lost = {name for name in named if missed.get(name)}
        suspicion = _suspicion(evidence, origin)
        # Two sites often share a path or two, such as /about.
        many_lost = len(lost) >= 2 and 2 * len(lost) >= len(named)
        shared = any(name.count("/") > 2 for name in named & missed.keys())
        is_declared = _is_declared(evidence, mentions, missed, bool(suspicion))
        if not (suspicion or is_declared):  # a sister site may have a few pages that we hide
            many_lost = many_lost and 2 * len(lost) >= archived
        if not (many_lost or is_declared or suspicion == "sure" or (suspicion and shared)):
            continue
        is_error = many_lost or (lost and (suspicion == "sure" or is_declared))
        yield _finding(origin, mentions, len(lost) if is_error else 0)


def wrong_base_path(evidence: Evidence, survey: Survey, ledger: Ledger) -> Iterator[Finding]:
    """A folder built for `/project/` and served at `/`, or the other way round."""
    missed = {page_name(page.url) for page in ledger if page.is_orphan and page.url in survey.held}
    if not missed:
        return
    astray = [page.url for page in ledger if page.http_status == 404 or page.reason == "unmapped"]
    least = max(2, ledger.archived_pages())
    for base in {seed[: seed.rindex("/") + 1] for seed in evidence.seeds}:
        by_base: dict[str, dict[str, str]] = defaultdict(dict)
        for url in astray:
            if parts.origin(url) != parts.origin(base):
                continue
            path = parts.path_and_query(url).removeprefix("/")
            for rest in (path, path.partition("/")[2]):
                if rest and (name := page_name(base + rest)) in missed:
                    by_base[url.removesuffix(rest)][name] = url
        for named, urls in by_base.items():
            # Unless much of the site is lost, it is a few broken links.
            if named != base and len(urls) >= least:
                message = f"The site names {named} in place of {base}, so its pages are not found."
                details = f"{count(len(urls), 'URL')}, such as {min(urls.values())}"
                fix = f"Build the site for {base}, or check it with --as {named}"
                yield finding("wrong-origin", named, message, details, fix=fix)


def _is_declared(
    evidence: Evidence, mentions: list[Mention], ours: dict[str, bool], suspect: bool
) -> bool:
    """Whether sitemaps or canonical links give that origin as this site's own."""
    if suspect and any(each.kind != LINK for each in mentions):
        return True
    entries = [page_name(each.twin) in ours for each in mentions if each.kind == ENTRY]
    if entries and 2 * sum(entries) >= len(entries):
        return True
    canonicals = [each for each in mentions if each.kind == CANONICAL]
    same_path = sum(page_name(each.twin) == page_name(each.source) for each in canonicals)
    if not same_path:
        return False
    return 2 * same_path >= sum(evidence.signals(url).is_html for url in evidence.outcomes)


def _finding(origin: str, mentions: list[Mention], lost: int) -> Finding:
    home = parts.origin(mentions[0].twin)
    kinds: dict[str, set[str]] = defaultdict(set)
    for each in mentions:
        kinds[each.kind].add(each.url)
    counts = ", ".join(f"{kind}: {count(len(urls), 'URL')}" for kind, urls in kinds.items())
    message = f"The site names {origin} in place of {home}."
    if lost:
        message += " CCBot does not come to the pages that are named only so."
    fix = None
    if parts.is_loopback(parts.host(origin + "/")):
        fix = (
            f"A development server wrote these, as `hugo server` does. Build for production, with "
            f"the base URL {home}/, and correct any link that was typed by hand."
        )
    details = f"{counts}; such as {mentions[0].url} in {mentions[0].source}"
    case = None if lost else "harmless"
    sources = {each.source for each in mentions}
    named_in = () if _SOME_PAGE in sources else tuple(sorted(sources))
    return finding(
        "wrong-origin", origin + "/", message, details, case=case, fix=fix, linked_from=named_in
    )


def _mentions(evidence: Evidence, survey: Survey) -> dict[str, list[Mention]]:
    """By origin, the URLs elsewhere that the site names."""
    homes = evidence.homes()
    seeded = homes.keys() | set(map(parts.origin, evidence.seeds))
    crawled = set(map(parts.origin, evidence.outcomes))
    downgrades = {home.replace("https:", "http:", 1) for home in homes}
    ours = seeded | (crawled - downgrades)
    by_origin: dict[str, list[Mention]] = defaultdict(list)
    for kind, url, source in _named_urls(evidence, survey) if homes else ():
        if (origin := parts.origin(url)) not in ours:
            home = next((each for each in homes if source.startswith(each + "/")), min(homes))
            by_origin[origin].append(Mention(kind, url, home + parts.path_and_query(url), source))
    return by_origin


def _named_urls(evidence: Evidence, survey: Survey) -> Iterator[tuple[str, str, str]]:
    canonicals = set()
    for url, row in evidence.outcomes.items():
        if canonical := evidence.signals(url).canonical:
            canonicals.add(canonical)
            yield CANONICAL, canonical, url
        is_named_otherwise = url in evidence.in_sitemap or url in canonicals
        if url.startswith("http:") and row.listed and not is_named_otherwise:
            yield LINK, url, _SOME_PAGE
    for url, reason, source in evidence.links.unfollowed:
        if reason in ("suffix", "sampled") or source in evidence.requests or url in canonicals:
            continue
        # A tutorial's "open http://localhost:3000" is meant for the reader's own machine.
        if parts.host(url) not in evidence.links.anchors.get(url, ""):
            yield LINK, url, source
    for url, sitemap in (evidence.in_sitemap | survey.unannounced).items():
        yield ENTRY, url, sitemap
    for request in evidence.requests.values():
        yield from ((SITEMAP, url, request.url) for url in request.sitemaps or ())


def _suspicion(evidence: Evidence, origin: str) -> str:
    """Whether the origin looks like this site before it was published: "sure", "maybe" or ""."""
    host = parts.host(origin + "/")
    ours = [parts.host(seed) for seed in evidence.seeds]
    if parts.is_loopback(host) or host == "0.0.0.0":
        return "maybe" if any(map(parts.is_loopback, ours)) else "sure"
    if parts.is_ip(host):
        return "maybe" if ip_address(host.strip("[]")).is_private else ""
    if parts.site(host) in map(parts.site, ours):  # another scheme or port, or the `www.` twin
        return "maybe"
    if any(share_a_domain(host, each, private=True) for each in ours):
        subdomain = host.removesuffix(registered_domain(host, private=True))
        if _STAGING.search(subdomain):
            return "sure"
        return "maybe" if _MAYBE_STAGING.search(subdomain) else ""
    return "maybe" if _PREVIEW_HOSTS.search(host) else ""
