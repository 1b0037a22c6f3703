"""A run's funnel, in words."""

import os
from collections.abc import Iterator

from ccbot_py import wording
from ccbot_py.funnel.counts import Funnel
from ccbot_py.pipeline.result import EXAMPLES, CrawlResult

BAR_WIDTH = 20

# What each budget or limit did, and how to raise it.
LIMITS = {
    "max_pages": "The page budget left {} unvisited; raise it with --max-pages.",
    "max_pages_per_host": "The budget of a host left out {}; raise it with --max-pages-per-host.",
    "max_depth": "The depth limit left {} unvisited; raise it with --max-depth.",
    "time_limit": "The time limit cut off {}; raise it with --time-limit.",
    "rounds": "The last round left {} for the next run; raise the number with --rounds.",
    "hosts_per_domain": "A domain has more hosts than its rank allows, which left {} unvisited.",
    "max_links": "Links were left out of {}; raise the limit with --set max_links=N --refetch.",
    "content_limit": "The size limit truncated {};"
    " raise it with --set content_limit=BYTES --refetch.",
    "max_redirects": "A chain of redirects was too long to follow at {}.",
    "page_size": "Links were left out of {}, whose markup is past a fixed limit.",
    "url_length": "Links of over 4,096 characters, from {}, were not followed.",
    "sitemap_max_urls": "A site's sitemaps gave too many URLs, which left {} unread;"
    " raise the limit with --set sitemap_max_urls=N.",
    "sitemap_max_files": "A site has too many sitemaps, which left at least {} unread;"
    " raise the limit with --set sitemap_max_files=N.",
    "sitemap_depth": "Sitemap indexes are nested too deep, which left {} unread.",
    "sitemap_size": "Only the first part of a sitemap was read at {}; split it into smaller files.",
    "sitemap_lines": "A robots.txt has over 50,000 Sitemap lines; the rest were not read at {}.",
    "robots_size": "A robots.txt is over 5 MiB; the rest was not read at {}.",
    "robots_rules": "The rules of a robots.txt are past a fixed limit, and were simplified."
    " They denied {} that CCBot may take.",
    "map": "Links from {} were not followed, since they lead to a form of the site that is not"
    " mapped, such as its www. or http form. Add it with --map ORIGIN=SOURCE.",
    "agent": "Links beyond loopback, from {}, were not followed; that needs --agent and --contact.",
}


def funnel_lines(funnel: Funnel) -> Iterator[str]:
    width = len(f"{funnel.fetch_total:,}") + 1
    yield funnel.crawl
    yield f"  fetch list          {funnel.fetch_list:>{width},}"
    yield f"  followed redirects  {funnel.followed_redirects:>{width},}"
    yield f"  fetch total         {funnel.fetch_total:>{width},}"
    for status, count in funnel.status.items():
        share = count / max(funnel.fetch_total, 1)
        bar = "#" * (max(round(share * BAR_WIDTH), 1) if count else 0)
        reasons = funnel.reasons.get(status, {}) if status not in ("success", "notmodified") else {}
        why = ", ".join(f"{n:,} {reason}" for reason, n in reasons.items())
        yield f"    {status:<18}{count:>{width},} {share:>6.1%}  {bar:<{BAR_WIDTH}} {why}".rstrip()
    yield f"  pages released      {funnel.pages_released:>{width},}"


def limit_lines(limits: dict[str, int]) -> Iterator[str]:
    for name, count in limits.items():
        yield LIMITS[name].format(wording.count(count, "URL"))


def summary_lines(result: CrawlResult) -> Iterator[str]:
    spider = list(result.spider.lines()) if result.spider else []
    if not result.fetch_total:
        yield from spider
        yield from limit_lines(result.limits)
        if result.next_due:
            yield (
                f"Nothing is due. The next URL is due at {result.next_due}."
                " To look for changes now, add --revisit."
            )
        else:
            yield "Nothing is due. To crawl a site, give its URL or its folder."
        return
    yield from funnel_lines(result)
    yield ""
    if result.examples:
        yield "The first of each:"
        width = max(map(len, result.examples))
        yield from (f"  {reason:<{width}}  {url}" for reason, url in result.examples.items())
        yield ""
    if result.changes:
        yield _changes_line(result.changes, result.site_wide_edits)
    yield from spider
    yield from limit_lines(result.limits)
    if result.unread_sitemaps:
        unread = wording.count(result.unread_sitemaps, "sitemap")
        yield f"That includes {unread}, whose entries are in none of these counts."
    if result.faulty_sitemaps:
        faulty = wording.count(result.faulty_sitemaps, "sitemap")
        yield f"{faulty} could not be read, in part or whole. First: {result.first_faulty_sitemap}"
    if result.broken_off:
        pages = wording.count(result.broken_off, "page")
        yield f"{pages} broke off, so only the start is saved. First: {result.first_broken_off}"
    if hosts := result.abandoned_hosts:
        names = _first_few(hosts)
        yield f"Gave up on {names} after errors or a long Retry-After; skipped URLs stay due."
    for source, target in result.redirects_out_of_scope.items():
        yield f"{source} redirects out of scope, to {target}"
    for prefix, source in list(result.sources.items())[:EXAMPLES]:
        yield f"{prefix} was read from {_near(source)}"
    yield from result.host_notes[:EXAMPLES]
    for rule in result.unapplied_rules[:EXAMPLES]:
        yield f"Not applied, so the deployed site may differ: {rule}"
    if more := result.unapplied_rules[EXAMPLES:]:
        yield f"... and {wording.count(len(more), 'more rule')}, which --json lists."
    for site, file in list(result.robots_files.items())[:EXAMPLES]:
        yield f"robots.txt of {site} was read from {_near(file)}"
    if result.remembered:
        values = ", ".join(f"{name} = {value!r}" for name, value in result.remembered.items())
        yield f"From an earlier command in this directory: {values}"
    if result.virtual_clock:
        waits = wording.duration(result.clock_seconds)
        yield f"No socket was opened. Live, the waits would take {waits}."
    if result.resumed:
        yield "This resumed an earlier run; the counts cover all of it."
    if result.directory:
        yield f"Written to {_near(result.directory)}"
    else:
        yield "The pages came from an archive, so only the items are kept."


def _changes_line(pages: dict[str, int], edited_hosts: list[str]) -> str:
    line = "Pages since the run before: {added:,} added, {changed:,} changed, {removed:,} removed"
    if pages["not_compared"]:
        line += ", {not_compared:,} not compared"
    if "other_words" in pages:
        line += ", {other_words:,} with other words beside their own text"
    line = line.format(**pages)
    if edited_hosts:
        line += f", apart from an edit to nearly every page of {_first_few(edited_hosts)}"
    return line + (". See ccbot changes." if edited_hosts or any(pages.values()) else ".")


def _first_few(names: list[str]) -> str:
    more = f" and {len(names) - EXAMPLES:,} more" if len(names) > EXAMPLES else ""
    return ", ".join(names[:EXAMPLES]) + more


def _near(path: str) -> str:
    return path.removeprefix(os.getcwd() + os.sep)
