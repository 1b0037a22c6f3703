"""Pages that are archived, but not as their owner would think."""

from collections import defaultdict
from collections.abc import Iterator

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.signals import role_by_name
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.redirects import is_sign_in
from ccbot_py.outcomes import Outcome
from ccbot_py.urls import parts

_CUT_BY = {
    "time": "The response took too long, so only its start is saved.",
    "disconnect": "The connection closed before the page had ended.",
}


def judge_page(evidence: Evidence, row: Outcome) -> Iterator[Finding]:
    url, reading = row.url, evidence.reading(row.url)
    signals = reading.signals
    forbidding = evidence.expectations.forbidding(url)
    if forbidding:
        message = f"It is archived, although --forbid {forbidding.pattern} matches it."
        yield finding("forbidden-archived", url, message)
    if signs := _soft_404_signs(evidence, row):
        message = "It answers 200, so it is archived as a page, but it is an error page."
        yield finding("soft-404", url, message, "; ".join(signs))
    if signals.js_shell and not forbidding and not is_sign_in(url):
        message = "CCBot runs no JavaScript, so it saves an empty shell."
        yield finding("js-shell", url, message, signals.js_shell)
    if row.truncated:
        size = f"{evidence.settings.content_limit / 2**20:.3g} MiB"
        message = _CUT_BY.get(row.truncated, f"CCBot keeps only the first {size}.")
        fix = "Find out why the server is slow or hangs up." if row.truncated in _CUT_BY else None
        yield finding("truncated", url, message, f"{row.bytes:,} bytes kept", fix=fix)
    if signals.paywall:
        message = "The page says that it is not free, yet CCBot archives the paid text."
        yield finding("paywall-leak", url, message, signals.paywall)
    if signals.noindex:
        message = "CCBot archives pages whatever their meta tags and X-Robots-Tag headers say."
        utility = signals.role or is_utility(url)
        case = "utility" if utility else None
        yield finding("noindex-archived", url, message, signals.noindex, case=case)


def is_utility(url: str) -> bool:
    """Whether the URL is for doing something, such as searching or signing in, not for reading."""
    return "?" in url or bool(role_by_name(url)) or is_sign_in(url)


def duplicates(evidence: Evidence) -> Iterator[Finding]:
    by_digest: dict[str | None, list[str]] = defaultdict(list)
    for url, row in evidence.outcomes.items():
        signals = evidence.reading(url).signals
        if evidence.archived(url) and row.bytes and not (signals.role or signals.js_shell):
            by_digest[row.digest].append(url)
    for first, *copies in by_digest.values():
        if not evidence.reading(first).signals.canonical:
            for url in copies:
                if page_name(url) != page_name(first):
                    message = "The same bytes are archived again, which uses up the site's share."
                    yield finding("duplicate", url, message, f"the same as {first}")


def _soft_404_signs(evidence: Evidence, row: Outcome) -> list[str]:
    signals = evidence.reading(row.url).signals
    name = parts.path_and_query(row.url).rstrip("/").rpartition("/")[2]
    if name.startswith("404") and row.url not in evidence.redirected_from:
        return []  # the site's error page, asked for by its own name
    signs = list(signals.not_found)
    if row.digest in evidence.fallback_digests and not signals.js_shell:
        # A site that answers everything with its home page still has a home page.
        homes = {page_name(evidence.chain(seed)[-1]) for seed in evidence.seeds}
        if page_name(row.url.partition("?")[0]) not in homes:
            return [*signs, "a made-up URL gets the same bytes"]
    return signs if len(signs) >= 2 and signals.role != "search" else []


def page_name(url: str) -> str:
    """What `/a`, `/a/`, `/a.html` and `/a/index.html` have in common."""
    return url.removesuffix(".html").removesuffix(".htm").removesuffix("/index").removesuffix("/")
