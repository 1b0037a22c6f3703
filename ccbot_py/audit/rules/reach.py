"""Pages that the crawl did not come to, or came to late."""

import re
from collections.abc import Iterator, Mapping

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.pages import is_utility, page_name
from ccbot_py.scope import Scope
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain
from ccbot_py.wording import count

DEEP = 4  # clicks; Common Crawl takes about one crawl, a month, for each
STRAY_SHARE = 0.05  # of a folder's pages; up to this, unreached files are leftovers
_PAGE_NAME = re.compile(r"/[^./]*$|\.(?:s?html?|xhtml|php|aspx?|jsp|pdf)$|\d$", re.IGNORECASE)
_PRIVATE = re.compile(r"/(?:wp-)?(?:admin|account|cart|checkout|log-?out|sign-?out|edit)\b")


def nofollow_only(evidence: Evidence, scope: Scope) -> Iterator[Finding]:
    fetched = set(map(page_name, evidence.outcomes))
    elsewhere = {each.url for each in evidence.unfollowed if each.reason != "nofollow"}
    for url, reason, source in evidence.unfollowed:
        if reason != "nofollow" or url in elsewhere or scope.refusal(url):
            continue
        if page_name(url) in fetched or _is_kept_out(evidence, url):
            continue
        whole_page = evidence.reading(source).signals.nofollow
        path = parts.path_and_query(url)
        case = None
        if is_utility(url) or _PRIVATE.search(path) or not _PAGE_NAME.search(path):
            case = "utility"
        elif whole_page and evidence.way_back(source)[-1] in evidence.seeds:
            case = "whole-site"
        if whole_page:
            message = 'CCBot follows no link of a page whose <meta name="robots"> says nofollow.'
            fix = "Remove nofollow from that meta tag, or list the pages in a sitemap."
        else:
            message, fix = 'CCBot does not follow links with rel="nofollow".', None
        yield finding("nofollow-only", url, message, f"linked from {source}", case=case, fix=fix)


def unreached_files(evidence: Evidence, files: Mapping[str, list[str]]) -> list[str]:
    """Of a folder's pages, each with the URLs that serve it, those that nothing has named."""
    named = {url.partition("?")[0] for url in evidence.outcomes}
    named.update(each.url for each in evidence.unfollowed)
    unnamed = (url for url, aliases in files.items() if named.isdisjoint(aliases))
    return [url for url in unnamed if not _is_kept_out(evidence, url)]


def not_reached(urls: list[str], of: int) -> Iterator[Finding]:
    case = "stray" if len(urls) <= STRAY_SHARE * of else None
    for url in urls:
        message = "The file is in the folder, but CCBot would not learn of it from this site."
        yield finding("not-reached", url, message, case=case)


def deep_pages(evidence: Evidence, depths: Mapping[str, int]) -> Iterator[Finding]:
    for url, depth in depths.items():
        if (
            depth > DEEP
            and evidence.archived(url)
            and url not in evidence.in_sitemap
            and not is_utility(url)
        ):
            message = (
                f"It is more than {DEEP} clicks deep. Common Crawl follows new links about once "
                "a month, and only some of them."
            )
            yield finding("deep-page", url, message, count(depth, "click"))


def unchecked_links(evidence: Evidence) -> Iterator[Finding]:
    domains = {_domain(seed) for seed in evidence.seeds}
    origins: set[str] = set()
    for url, reason, source in evidence.unfollowed:
        if reason == "unmapped":
            message = "It lies outside what was given to check, so it was not requested."
            yield finding("unchecked", url, message, f"linked from {source}")
        elif reason == "out-of-scope" and parts.origin(url) not in origins:
            origins.add(parts.origin(url))
            if _domain(url) in domains:
                message = (
                    "A linked subdomain has its own robots.txt and firewall, and was left out."
                )
                fix = "Name it as another target, or add --scope domain."
                home = parts.origin(url) + "/"
                yield finding("unchecked", home, message, f"linked from {source}", fix=fix)


def _domain(url: str) -> str:
    return registered_domain(parts.host(url), private=True)


def _is_kept_out(evidence: Evidence, url: str) -> bool:
    return not evidence.robots(url).allows(url) or bool(evidence.expectations.forbidding(url))
