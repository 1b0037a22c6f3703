"""`--recheck`: fetch the URLs of the earlier problems, and see which are gone."""

from msgspec import structs

from ccbot_py.audit.check.saved import SavedCheck
from ccbot_py.audit.evidence.evidence import GONE, Evidence
from ccbot_py.audit.evidence.ledger import Ledger, Page
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.origins import is_no_longer_named
from ccbot_py.urls import parts

_ERRORS = ("blocked", "fetch-failed", "robots-unavailable")
_OF_PROOFS = ("forbidden-archived", "forbidden-copy", "unproven")
_OF_GUESSES = ("sitemap-unannounced", "soft-404", "opt-out-ignored")
_OF_UNREACHED = (*_OF_PROOFS, "url-filtered", "expected-missing")
_OF_SITE_FILES = ("sitemap-", "robots-unavailable", "robots-warning", "crawl-delay", "tls-")


class Recheck:
    def __init__(self, earlier: SavedCheck) -> None:
        self.earlier = earlier
        self._problems = [found for found in earlier.findings if found.severity != "info"]
        self._pages = Ledger(Page(*structs.astuple(row)) for row in earlier.pages)

    def urls(self) -> list[str]:
        """Only URLs that the earlier check came to by itself, on the hosts that the user named."""
        seeds = self.earlier.seeds
        urls = [url for found in self._problems for url in (*found.linked_from, found.url)]
        broken = {found.url for found in self._problems if found.code == "broken-link"}
        urls += [page.url for page in self._pages if self._pages.destination(page).url in broken]
        reached = {page.url for page in self._pages if page.status != "unvisited"}
        sites = {parts.site(parts.host(seed)) for seed in seeds}
        urls = [url for url in urls if url in reached and parts.site(parts.host(url)) in sites]
        # robots.txt and sitemaps are read on the way to a page, and guesses start from a seed.
        origins = set(map(parts.origin, urls))
        codes = {found.code for found in self._problems}
        needs_home = not codes.isdisjoint((*_OF_GUESSES, *_OF_PROOFS, "wrong-origin"))
        urls += [seed for seed in seeds if needs_home or parts.origin(seed) not in origins]
        return list(dict.fromkeys(urls))

    def unlinked_urls(self) -> list[str]:
        """Those of problems that no followed link need lead to. They get another look."""
        urls = (found.url for found in self._problems if found.code in _OF_UNREACHED)
        return [url for url in urls if url in self._pages.by_url]

    def merged(self, ledger: Ledger) -> Ledger:
        """The earlier ledger, with what was fetched again."""
        earlier = self._pages.by_url
        fresh = [page for page in ledger if page.status != "unvisited" or page.url not in earlier]
        for page in self._pages:
            page.fate = page.fate or "unchecked"
        return Ledger([*self._pages, *fresh])

    def compare(
        self, evidence: Evidence, ledger: Ledger, fresh: list[Finding]
    ) -> tuple[list[Finding], list[Finding]]:
        """The findings that stand, new or carried over, and those that were seen to be fixed."""
        linkers = {f.url: f.linked_from for f in self._problems if f.code == "broken-link"}
        standing = [
            found
            for found in fresh
            if not (found.code == "broken-link" and _is_unlinked(evidence, found, linkers))
        ]
        # Only a whole check can tell whether pages are lost by a wrong origin.
        origins = {found.url for found in self._problems if found.code == "wrong-origin"}
        standing = [f for f in standing if f.code != "wrong-origin" or f.url not in origins]
        again = {(found.code, found.url) for found in standing if found.severity != "info"}
        fixed = []
        for found in self._problems:
            if (found.code, found.url) in again:
                continue
            if _was_retried(evidence, ledger, again, found):
                fixed.append(found)
            else:
                standing.append(found)
        return standing, fixed


def _is_unlinked(evidence: Evidence, found: Finding, linkers: dict[str, tuple[str, ...]]) -> bool:
    """A dead URL that was fetched only because the recheck asked for it."""
    before = linkers.get(found.url)
    if not before or evidence.wanted(found.url) or found.linked_from:
        return False
    return all(map(evidence.archived, before))


def _was_renamed(evidence: Evidence, url: str) -> bool:
    look, glob = evidence.looks.get(url), evidence.expectations.expecting(url)
    return look is not None and evidence.is_gone(look) and not (glob and glob.is_exact)


def _was_retried(
    evidence: Evidence, ledger: Ledger, again: set[tuple[str, str]], found: Finding
) -> bool:
    """Whether the finding would have come again, had nothing changed."""
    code, url = found.code, found.url
    if code == "page-lost" and url not in evidence.baseline:
        return False
    if code == "wrong-origin":
        return is_no_longer_named(evidence, found)
    if code == "trap":
        return not evidence.robots(url).allows(url)
    if "url-filtered" in (code, found.cause) or evidence.known.get(url) == "suffix":
        return _was_renamed(evidence, url)
    if code == "host-abandoned":
        return not any(each in _ERRORS for each, _ in again)
    if code in ("nofollow-only", "not-reached"):
        return url in evidence.depths
    if code.startswith(_OF_SITE_FILES) or (code == "opt-out-ignored" and url not in ledger.by_url):
        file = evidence.robots_file(url)
        return file is not None and file.http_status in (200, *GONE)
    if code in _OF_PROOFS and not evidence.robots(url).allows(url):
        return code != "unproven" or url not in evidence.baseline
    if code in _OF_PROOFS and url in evidence.looks:
        return ("unproven", url) not in again and url not in evidence.baseline
    if url not in evidence.outcomes:
        return False
    end = ledger.destination(ledger.by_url[url])
    if end.fate == "unchecked" or end.status in ("unvisited", "skipped"):
        return False
    if code == "js-shell" and end.fate == "empty":
        return False
    if end.fate == "failed" and code != "soft-404" and code not in _OF_PROOFS:
        return code == "broken-link" and end.http_status in GONE
    # A page that now fails in another way has not shown that the first fault is gone.
    return not any((each, end.url) in again for each in (*_ERRORS, "robots-disallow", "unproven"))
