"""Pages that the baseline had with content, and that this check has not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ccbot_py.audit.evidence.blind_spots import why_unseen
from ccbot_py.audit.evidence.evidence import GONE, Evidence
from ccbot_py.audit.evidence.ledger import Ledger, Page
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.fates import describe, is_gated
from ccbot_py.wording import count

KEPT_SHARE = 0.25  # a text has collapsed if less of it is left,
LOST_WORDS = 20  # and at least so many words are gone
MANY_PAGES = 5  # fewer may well have been merged into one on purpose

_DELETED_FIX = "If a page replaces it, redirect the URL there. Then save a new baseline."


def judge_losses(evidence: Evidence, ledger: Ledger, whole_site: bool) -> Iterator[Finding]:
    replaced = _replaced_by_one(evidence, ledger)
    for url, words in evidence.baseline.items():
        page = ledger.by_url.get(url)
        if evidence.expectations.forbidding(url):
            continue
        if page is None or page.reason == "unmapped":
            if whole_site and url not in evidence.requests:
                message = "It is in the baseline, but outside what was checked."
                fix = "Check the same targets under the same name, or save a new baseline."
                yield finding("unproven", url, message, fix=fix)
            continue
        end = ledger.destination(page)
        if url in replaced:
            message = "Most of the baseline's pages now give one and the same page."
            yield finding("page-lost", url, message, f"it leads to {end.url}" * (end is not page))
        elif whole_site or (end.status != "unvisited" and end.fate != "unchecked"):
            yield from _judge(evidence, page, end, words, why_unseen(evidence.blind_spots, end))


def _replaced_by_one(evidence: Evidence, ledger: Ledger) -> set[str]:
    """As when a rule sends every URL to the home page, or a maintenance notice is left on."""
    by_bytes: dict[str | None, set[str]] = defaultdict(set)
    by_text: dict[bytes, set[str]] = defaultdict(set)  # titles and headings may still differ
    for url, words in evidence.baseline.items():
        page = ledger.by_url.get(url)
        end = page and ledger.destination(page)
        if not end or not (end.fate == "archived" or end.reason == "soft-404"):
            continue
        if end is not page or end.words != words:
            by_bytes[evidence.outcomes[end.url].digest].add(url)
            content = evidence.signals(end.url).content
            if content and not content.middle_words:
                by_text[content.packed].add(url)
    # The variants of a product may always have shared their text.
    differed = (urls for urls in by_text.values() if len(set(map(evidence.baseline.get, urls))) > 1)
    most = max((*by_bytes.values(), *differed), key=len, default=set())
    pages = _count_pages(evidence, most)
    is_most = pages >= MANY_PAGES and pages > _count_pages(evidence, evidence.baseline) / 2
    return most if is_most else set()


def _count_pages(evidence: Evidence, urls: Iterable[str]) -> int:
    """Query variants that had as many words in the baseline were most likely one page."""
    return len({(url.partition("?")[0], evidence.baseline[url]) for url in urls})


def _judge(
    evidence: Evidence, page: Page, end: Page, words: int | None, unseen: str
) -> Iterator[Finding]:
    """`end` is where the page's redirects lead. `unseen` says why it may not be lost after all."""
    url, now = page.url, end.words
    is_untried = end.fate == "unreached" and end.url not in evidence.looks
    if end.fate == "archived" and not end.is_html and end.media_type != "application/pdf":
        now = 0  # other data, such as an API's error, in place of the page
    if is_gated(page, end):
        message = "It was archived in the baseline, and now redirects to a sign-in or consent page."
        yield finding("page-lost", url, message, end.url)
    elif end.fate == "archived" or end.reason == "copy":
        if end is page and words and now is not None and _has_collapsed(words, now):
            message = "Most of the text that the baseline had is gone."
            yield finding("page-lost", url, message, f"{count(now, 'word')}, and was {words:,}")
    elif end.http_status in GONE or end.fate == "deleted" or end.reason == "soft-404":
        message = "It was archived in the baseline, and has been deleted."
        yield finding("page-lost", url, message, describe(end), case="deleted", fix=_DELETED_FIX)
    elif unseen or end.fate == "unchecked" or is_untried:
        message = "It was archived in the baseline, and this check could not tell if it still is."
        yield finding("unproven", url, message, unseen or describe(end))
    else:
        message = "It was archived with content in the baseline, and now is not."
        via = f"it leads to {end.url}: " if end is not page else ""
        yield finding("page-lost", url, message, via + describe(end))


def _has_collapsed(before: int, now: int) -> bool:
    return now < KEPT_SHARE * before and before - now >= LOST_WORDS
