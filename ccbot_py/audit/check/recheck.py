"""`--recheck`: fetch a few examples of each earlier problem, and see which are gone."""

from collections.abc import Container

from ccbot_py.audit.check.saved import SavedCheck
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.findings.codes import CODES
from ccbot_py.audit.findings.findings import Finding, problems
from ccbot_py.urls import parts

EXAMPLES = 5  # of each problem
_ABOUT_LINKS = ("broken-link", "nofollow-only")  # their fix may be in the page that links
_ERRORS = ("blocked", "fetch-failed", "robots-unavailable")


class Recheck:
    def __init__(self, earlier: SavedCheck) -> None:
        self.earlier = earlier
        serious = [found for found in earlier.findings if found.severity != "info"]
        self._problems = problems(serious, CODES)

    def urls(self) -> list[str]:
        """Only URLs that the earlier check came to by itself, on the hosts that the user named."""
        earlier = self.earlier
        reached = {row.url for row in earlier.pages if row.status != "unvisited"}
        sites = {parts.site(parts.host(seed)) for seed in earlier.seeds}
        urls: list[str] = []
        for found in (each for problem in self._problems for each in problem.findings[:EXAMPLES]):
            urls += earlier.sources.get(found.url, []) if found.code in _ABOUT_LINKS else []
            urls.append(found.url)
        urls = [url for url in urls if url in reached and parts.site(parts.host(url)) in sites]
        # robots.txt and sitemaps are read on the way to a page, so each site needs one.
        origins = set(map(parts.origin, urls))
        guesses = any(p.first.code == "sitemap-unannounced" for p in self._problems)
        urls += [seed for seed in earlier.seeds if guesses or parts.origin(seed) not in origins]
        return list(dict.fromkeys(urls))

    def compare(
        self, evidence: Evidence, known: Container[str], fresh: list[Finding]
    ) -> tuple[list[Finding], list[Finding]]:
        """The findings that stand, new or carried over, and those that are fixed."""
        fresh = [found for found in fresh if not self._is_unlinked(evidence, found)]
        again = {(found.code, found.url) for found in fresh if found.severity != "info"}
        standing, fixed = list(fresh), []
        for problem in self._problems:
            examples = problem.findings[:EXAMPLES]
            gone = [
                found
                for found in examples
                if (found.code, found.url) not in again
                if self._was_retried(evidence, known, again, found)
            ]
            fixed += gone
            if len(gone) < len(examples):
                carried = (each for each in problem.findings if (each.code, each.url) not in again)
                standing += [found for found in carried if found not in gone]
        return standing, fixed

    def _is_unlinked(self, evidence: Evidence, found: Finding) -> bool:
        """A dead URL that was fetched only because the recheck asked for it."""
        if found.code != "broken-link" or evidence.wanted(found.url):
            return False
        linked_before = self.earlier.sources.get(found.url, [])
        if not all(map(evidence.archived, linked_before)):
            return False
        return not any(url in evidence.sources for url in evidence.way_back(found.url))

    def _was_retried(
        self, evidence: Evidence, known: Container[str], again: set[tuple[str, str]], found: Finding
    ) -> bool:
        """Whether the finding would have come again, had nothing changed."""
        if found.code == "host-abandoned":
            return not any(code in _ERRORS for code, _ in again)
        if found.code == "nofollow-only" or found.code == "not-reached":
            return found.url in known
        if found.code == "expected-missing" and found.url not in evidence.outcomes:
            return False
        if found.code.startswith(("sitemap-", "robots-un", "robots-w", "crawl-", "tls-")):
            file = evidence.robots_file(found.url)
            return file is not None and file.http_status in (200, 404, 410)
        row = evidence.outcomes.get(evidence.chain(found.url)[-1])
        if row is None or found.code == "trap" or (row.started is None and row.status != "denied"):
            return False
        # A page that now fails in another way has not shown that the first fault is gone.
        return not any((code, row.url) in again for code in (*_ERRORS, "robots-disallow"))
