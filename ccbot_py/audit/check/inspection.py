"""When the crawl is over: complete the evidence, and put it before every rule."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ccbot_py.audit.check import probes
from ccbot_py.audit.evidence import stored
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.reports.model import PageRow
from ccbot_py.audit.rules import blocks, expected, pages, reach, robots, traps
from ccbot_py.audit.rules.outcomes import judge_outcome
from ccbot_py.audit.rules.sitemaps import judge_sitemap
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.pipeline.stages import Stages
from ccbot_py.transport.local.folder import Folder
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain


class Inspection:
    def __init__(self, evidence: Evidence, stages: Stages, views: Store, root: Path) -> None:
        self._evidence, self._stages, self._root = evidence, stages, root
        stored.add_everything(evidence, views)
        stored.add_links(evidence, views)
        known = views.rows("SELECT url, depth FROM crawldb ORDER BY depth, url")
        self.depths: dict[str, int] = dict(known)
        self.unvisited = [url for url in self.depths if url not in evidence.outcomes]
        self._guessed: list[Finding] = []
        routes = stages.setup.router.routes
        self._folders = {
            prefix: route.transport
            for prefix, route in routes.items()
            if isinstance(route.transport, Folder)
        }

    def probe(self, guess: bool) -> None:
        probes.run_control(self._evidence, self._stages)
        self._guessed += probes.run_guesses(self._evidence, self._stages) if guess else ()

    def findings(self, whole_site: bool) -> list[Finding]:
        """`whole_site` is false when the crawl has not followed every link."""
        evidence = self._evidence
        unreached = self._unreached() if whole_site else []
        found = [*self._of_responses(), *self._of_site(), *self._guessed, *unreached]
        lost = {
            each.url: each.code for each in found if each.code in ("not-reached", "nofollow-only")
        }
        found += expected.judge_expectations(evidence, lost, whole_site)
        return found + list(self._context())

    def page_rows(self) -> list[PageRow]:
        rows = []
        for url, row in self._evidence.outcomes.items():
            reading = self._evidence.reading(url)
            words = reading.signals.words if reading.is_html else None
            reason = "challenge" if row.status == "success" and reading.stop else row.reason
            title, depth = reading.signals.title, self.depths.get(url)
            rows.append(PageRow(url, row.status, reason, row.http_status, title, words, depth))
        return rows + [PageRow(url, "unvisited", depth=self.depths[url]) for url in self.unvisited]

    def _of_responses(self) -> Iterator[Finding]:
        evidence = self._evidence
        rows = evidence.requests.values()
        for origin in dict.fromkeys(row.origin for row in rows if row.kind == "robots"):
            yield from robots.judge_robots_file(evidence, origin + "/robots.txt")
        for row in rows:
            yield from judge_sitemap(evidence, row) if row.kind == "sitemap" else ()
        for outcome in evidence.outcomes.values():
            yield from judge_outcome(evidence, outcome)

    def _of_site(self) -> Iterator[Finding]:
        evidence = self._evidence
        yield from blocks.abandoned_hosts(evidence)
        yield from reach.nofollow_only(evidence, self._stages.setup.scope)
        yield from traps.traps(evidence, self.unvisited)
        yield from reach.deep_pages(evidence, self.depths)
        yield from pages.duplicates(evidence)

    def _unreached(self) -> list[Finding]:
        evidence, found = self._evidence, list[Finding]()
        if not any(map(evidence.archived, evidence.outcomes)):
            return found  # the cause has its own finding, and this would bury it
        for prefix, folder in self._folders.items():
            files = folder.pages()
            ours = self._own_files(prefix)
            urls = [
                url
                for url in reach.unreached_files(evidence, files)
                if not url.startswith(ours) and not self._stages.setup.scope.refusal(url)
            ]
            found += reach.not_reached(probes.real_pages(folder, urls, evidence), len(files))
        return found

    def _own_files(self, prefix: str) -> tuple[str, ...]:
        """Our report's URL, when the crawl directory lies inside the folder being checked."""
        source = Path(self._stages.setup.router.routes[prefix].server)
        report = self._root / "report.html"
        inside = report.is_relative_to(source)
        return (prefix + quote(report.relative_to(source).as_posix()),) if inside else ()

    def _context(self) -> Iterator[Finding]:
        evidence = self._evidence
        yield from traps.samples(evidence)
        yield from reach.unchecked_links(evidence)
        for prefix, folder in self._folders.items():
            for rule in folder.unchecked:
                message = f"This rule of the host is not emulated: {rule}"
                yield finding("unchecked", prefix, message, fix="Check the deployed site too.")
        for prefix in filter(None, self._stages.setup.router.routes):
            file = evidence.robots_file(prefix)
            if parts.path_and_query(prefix) != "/" and file and file.http_status == 404:
                message = "robots.txt lies above this site's path, and was taken to allow all."
                fix = "If the host has one, give a copy with --robots FILE."
                yield finding("unchecked", file.url, message, fix=fix)
        yield from robots.other_crawlers(evidence)
        yield from self._ranks() if evidence.settings.ranks else ()

    def _ranks(self) -> Iterator[Finding]:
        known = self._stages.generator.ranks.positions.known
        for domain, seed in {
            registered_domain(parts.host(s)): s for s in self._evidence.seeds
        }.items():
            place = f"number {known[domain][0]:,}" if domain in known else "not listed"
            yield finding("domain-rank", seed, f"By harmonic centrality, {domain} is {place}.")
