"""What CCBot would read, and this check did not: mostly for a setting of its own.

A blind spot may hold a forbidden text, or the only link to a page. So it leaves such a promise
`unproven`: neither kept nor broken.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.ledger import Page
from ccbot_py.settings.model import Settings
from ccbot_py.transport.reasons import UNANSWERED
from ccbot_py.urls.filters import StockFilter

# Why a URL may be left out with no setting of ours to blame.
_USUAL_REASONS = (
    *("nofollow", "redirect-limit", "cross-submit", "not-linked", "not-yet"),
    *("unmapped", "out-of-scope", "needs-agent"),
)
_WHY = {
    "opted-out": "this directory's opt-out ledger covers it",
    "excluded": "the setting exclude matches it",
    "sampled": "it was left out of a sample; start a new check with --set sample_variants=false",
}


def is_our_own_bar(url: str, reason: str) -> bool:
    """Whether the real CCBot would take this URL, which we left out for `reason`."""
    return reason not in _USUAL_REASONS and not StockFilter().refusal(url)


def find_blind_spots(evidence: Evidence, mapped: Iterable[str]) -> dict[str, str]:
    """Each URL, with why it was not read. `mapped` are the prefixes of --as and --map."""
    spots = chain(
        _barred(evidence),
        _cut_off(evidence),
        _out_of_scope(evidence, tuple(mapped)),
        _unanswered(evidence),
    )
    return {url: why for url, why in spots if evidence.robots(url).allows(url)}


def why_unseen(blind_spots: dict[str, str], page: Page | None) -> str:
    """How a blind spot may explain that the check has not come to this page; or ""."""
    if page and page.status != "success" and page.url in blind_spots:
        return blind_spots[page.url]
    if blind_spots and (page is None or page.is_orphan):
        url, why = next(iter(blind_spots.items()))
        return f"{url} may lead to it, but {why}"
    return ""


def _barred(evidence: Evidence) -> Iterator[tuple[str, str]]:
    for url, reason in evidence.known.items():
        if is_our_own_bar(url, reason):
            yield url, _WHY.get(reason, f"the setting url_filter says {reason}")
    for row in *evidence.outcomes.values(), *evidence.requests.values():
        if row.reason == "opted-out":
            yield row.url, _WHY[row.reason]
    if not evidence.settings.sitemaps:
        for request in evidence.requests.values():
            yield from ((url, "the setting sitemaps is off") for url in request.sitemaps or ())


def _cut_off(evidence: Evidence) -> Iterator[tuple[str, str]]:
    usual = Settings().content_limit
    why = "its body came cut short"
    if evidence.settings.content_limit < usual:
        why = "the setting content_limit keeps less of it than CCBot does"
        yield from ((url, why) for url, look in evidence.looks.items() if look.truncated)
    for url, row in evidence.outcomes.items():
        if row.truncated and row.status == "success" and (row.bytes or 0) < usual:
            yield url, why


def _unanswered(evidence: Evidence) -> Iterator[tuple[str, str]]:
    for url, row in evidence.outcomes.items():
        if row.reason in UNANSWERED:
            yield url, "only the live site can answer for it"


def _out_of_scope(evidence: Evidence, mapped: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for url, reason, _ in evidence.unfollowed:
        if reason == "out-of-scope" and url.startswith(mapped) and not StockFilter().refusal(url):
            yield url, "its site is mapped, but is no target"
