"""What CCBot would read, and this check's own settings kept it from.

A blind spot may hold a forbidden text, or the only link to a page. So it leaves such a promise
`unproven`: neither kept nor broken.
"""

from collections.abc import Iterable, Iterator

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.settings.model import Settings
from ccbot_py.urls.filters import StockFilter

SAMPLED = "only a sample of such query variants was fetched"
# Why a URL may be left out with no setting of ours to blame.
_USUAL_REASONS = (
    *("suffix", "trap", "nofollow", "redirect-limit", "cross-submit", "not-linked", "not-yet"),
    *("unmapped", "out-of-scope", "needs-agent"),
)
_WHY = {
    "opted-out": "this directory's opt-out ledger covers it",
    "excluded": "the setting exclude matches it",
    "sampled": SAMPLED,
}


def is_our_own_bar(reason: str) -> bool:
    """Whether this reason for leaving out a URL would not stop the real CCBot."""
    return reason not in _USUAL_REASONS


def find_blind_spots(evidence: Evidence, mapped: Iterable[str]) -> dict[str, str]:
    """Each URL, with why it was not read. `mapped` are the prefixes of --as and --map."""
    spots = [*_barred(evidence), *_cut_off(evidence), *_out_of_scope(evidence, tuple(mapped))]
    return {url: why for url, why in spots if evidence.robots(url).allows(url)}


def _barred(evidence: Evidence) -> Iterator[tuple[str, str]]:
    for url, reason in evidence.known.items():
        # A folder gives the same file whatever the query.
        is_same_file = reason == "sampled" and url.partition("?")[0] in evidence.held
        if is_our_own_bar(reason) and not is_same_file:
            yield url, _WHY.get(reason, f"the setting url_filter says {reason}")
    for row in *evidence.outcomes.values(), *evidence.requests.values():
        if row.reason == "opted-out":
            yield row.url, _WHY[row.reason]
    if not evidence.settings.sitemaps:
        for request in evidence.requests.values():
            yield from ((url, "the setting sitemaps is off") for url in request.sitemaps or ())


def _cut_off(evidence: Evidence) -> Iterator[tuple[str, str]]:
    usual = Settings().content_limit
    why = "the setting content_limit keeps less of it than CCBot does"
    for url, row in evidence.outcomes.items():
        if row.truncated == "length" and (row.bytes or 0) < usual:
            yield url, why
    if evidence.settings.content_limit < usual:
        yield from ((url, why) for url, look in evidence.looks.items() if look.truncated)


def _out_of_scope(evidence: Evidence, mapped: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for url, reason, _ in evidence.unfollowed:
        if reason == "out-of-scope" and url.startswith(mapped) and not StockFilter().refusal(url):
            yield url, "its site is mapped, but is no target"
