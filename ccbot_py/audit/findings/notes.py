"""What a verdict does not say by itself."""

from collections import Counter
from collections.abc import Iterator

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.pipeline.result import CrawlResult
from ccbot_py.scope import Scope
from ccbot_py.settings.model import Settings
from ccbot_py.transport.router import Router
from ccbot_py.urls import parts
from ccbot_py.wording import count, duration

CCBOT_DELAY = 5.0  # seconds between requests, in CCBot's source
# The flag that raises each budget.
_BUDGETS = {
    "max_pages": "--max-pages",
    "max_pages_per_host": "--max-pages-per-host",
    "max_depth": "--max-depth",
    "time_limit": "--time-limit",
    "rounds": "--rounds",
    "max_links": "--set max_links",
    "sitemap_max_urls": "--set sitemap_max_urls",
    "sitemap_max_files": "--set sitemap_max_files",
}
_FIXED_LIMITS = {
    "page_size": "A page has more links than a check reads. Split it.",
    "sitemap_size": "A sitemap is larger than a check reads. Split it.",
    "sitemap_depth": "Sitemap indexes are nested deeper than a check reads. Flatten them.",
    "hosts_per_domain": "A domain has more hosts than a check takes. Check them one by one.",
}
_SETTINGS_OF_CCBOT = (
    "exclude",
    "url_filter",
    "sitemaps",
    "content_limit",
    "max_redirects",
    "max_crawl_delay",
)


def why_cut_short(evidence: Evidence, crawl: CrawlResult | None, scope: Scope) -> str:
    """Why the crawl did not finish, or "" if it did. `crawl` is None after Ctrl-C."""
    if evidence.expectations.key_pages:  # any that a budget left out is `unproven`
        return "" if crawl else "Interrupted. Add --resume to continue."
    due = evidence.links.depths.keys() - evidence.outcomes.keys()
    unvisited = sum(not scope.opted_out(url) for url in due)  # perhaps since the check began
    skipped = (row for row in evidence.outcomes.values() if row.status == "skipped")
    left = unvisited + sum(row.reason != "opted-out" for row in skipped)
    if crawl is None:
        return f"Interrupted with {count(left, 'known URL')} to go. Add --resume to continue."
    if flags := [flag for name, flag in _BUDGETS.items() if crawl.limits.get(name)]:
        lost = count(left, "known URL") if left else "some URLs"
        if crawl.unread_sitemaps:
            lost += f" and {count(crawl.unread_sitemaps, 'sitemap')}"
        return f"A budget left {lost} unchecked. Raise {' and '.join(flags)}."
    for name, said in _FIXED_LIMITS.items():
        if crawl.limits.get(name):
            return said
    return f"The crawl left {count(left, 'known URL')} unchecked." if left else ""


def ccbot_seconds(evidence: Evidence) -> float:
    """How long the real crawler would wait in all, on the host that takes it longest."""
    seconds: Counter[str] = Counter()
    for url, row in evidence.outcomes.items():
        if row.started is not None:
            delay = max(CCBOT_DELAY, evidence.robots(url).crawl_delay or 0)
            seconds[parts.site(parts.host(url))] += round(delay * 1000)
    return max(seconds.values(), default=0) / 1000


def closing_notes(evidence: Evidence, router: Router) -> Iterator[str]:
    if evidence.agent != "CCBot":
        yield (
            f"This check ran as {evidence.agent}. It crawled by CCBot's rules, but robots.txt and "
            "the server may treat CCBot differently."
        )
    for name in _SETTINGS_OF_CCBOT:
        if getattr(evidence.settings, name) != getattr(Settings(), name):
            yield f"The setting {name} is not the default, so the real CCBot may get other pages."
    yield from router.notes()
    key_pages = evidence.expectations.key_pages
    if key_pages:
        yield (
            "The verdict speaks for the key pages alone. No link was followed, so it does not tell "
            "whether CCBot finds a page that is in no sitemap."
        )
    if evidence.settings.min_words > 1 and not (evidence.expectations.expect or key_pages):
        yield "--min-words applies to the pages that --expect names, and it names none."
    if any(each.reason == "sampled" for each in evidence.links.unfollowed):
        yield "Query variants were sampled, so not every URL was fetched."
    if evidence.agent == "CCBot" and evidence.archived_anything() and not key_pages:
        yield (
            f"CCBot would take about {duration(ccbot_seconds(evidence))} over these URLs. Common "
            "Crawl samples sites by rank, so a page that can be archived may still be left out."
        )
    for seed in filter(router.covers, evidence.seeds):
        route = router.route(seed)
        if route.kind != "in-process" and not route.server:
            yield (
                "A firewall may treat Common Crawl's addresses differently from this machine's. "
                f"To see what the real CCBot got, run: ccbot history {parts.host(seed)}"
            )
            return
