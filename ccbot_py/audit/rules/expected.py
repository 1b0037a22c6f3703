"""--expect, held against the ledger."""

from collections.abc import Iterator
from itertools import chain

from ccbot_py.audit.evidence.blind_spots import why_unseen
from ccbot_py.audit.evidence.evidence import Evidence, page_name
from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.audit.evidence.ledger import Ledger, Page
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.fates import describe, is_gated, is_incidental
from ccbot_py.urls import parts
from ccbot_py.wording import count


def judge_expectations(evidence: Evidence, ledger: Ledger, whole_site: bool) -> Iterator[Finding]:
    """Unless the crawl covered the `whole_site`, a page that is missing may have been next."""
    expected = {page.url: glob for page in ledger if (glob := _expecting(evidence, page))}
    for url, glob in expected.items():
        page = ledger.by_url[url]
        end = ledger.destination(page)
        if end.url != url and end.url in expected and end.fate != "redirected":
            continue  # it is judged there
        unseen = why_unseen(evidence.blind_spots, end)
        if unseen or end.fate == "unchecked" or (end.status == "unvisited" and not whole_site):
            if whole_site:
                message = f"--expect {glob.pattern} matches it, but it could not be tried."
                yield finding("unproven", url, message, unseen or describe(end))
        elif lack := _lack(evidence, page, end, glob):
            message = f"--expect {glob.pattern} matches it, but it is not archived with text."
            via = f"it leads to {end.url}: " if end.url != url else ""
            yield finding("expected-missing", url, message, via + lack, cause=_cause(evidence, end))
    origin = parts.origin(next(iter(evidence.seeds)))
    for glob in evidence.expectations.expect if whole_site else ():
        forbidden = filter(evidence.expectations.forbidding, ledger.by_url)
        if not any(map(glob.matches, chain(expected, evidence.outcomes, forbidden))):
            message = f"--expect {glob.pattern} matches no page that the check knows of."
            fix = "Link to the page or list it in a sitemap. A pattern must match the whole path."
            unseen = why_unseen(evidence.blind_spots, None)
            code = "unproven" if unseen else "expected-missing"
            yield finding(code, glob.on(origin), message, unseen, fix=fix)


def _cause(evidence: Evidence, page: Page) -> str | None:
    """The finding that may explain why nothing links to the page."""
    if page.reason != "not-linked":
        return None
    is_filtered = evidence.known.get(page_name(page.url)) == "suffix"
    return "url-filtered" if is_filtered else "wrong-origin"


def _expecting(evidence: Evidence, page: Page) -> Glob | None:
    """`/*` is not taken to ask for the site's images, its search form or its error page."""
    glob = evidence.expectations.expecting(page.url)
    return glob if glob and (glob.is_exact or not is_incidental(evidence, page)) else None


def _lack(evidence: Evidence, page: Page, end: Page, glob: Glob) -> str:
    least = evidence.settings.min_words
    if end.fate == "redirected" and end.reason == "meta-refresh" and not glob.is_exact:
        return ""  # a stub for a page that has moved to another site
    if end.fate != "archived":
        return describe(end)
    if is_gated(page, end):
        return "a sign-in or consent page"
    if end.words is not None and end.words < least:
        return f"{count(end.words, 'word')} of its own, and --min-words asks for {least:,}"
    return ""
