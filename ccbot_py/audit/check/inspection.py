"""When the crawl is over: complete the evidence, draw up the ledger, and ask every rule."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from ccbot_py.audit.check import probes
from ccbot_py.audit.check.copies import find_copies
from ccbot_py.audit.check.looks import Looker, gather_known
from ccbot_py.audit.check.site import Site
from ccbot_py.audit.evidence.blind_spots import find_blind_spots
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.ledger import Ledger, draw_up
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules import blocks, crawlers, pages, reach, robots, traps
from ccbot_py.audit.rules.expected import judge_expectations
from ccbot_py.audit.rules.losses import judge_losses
from ccbot_py.audit.rules.origins import wrong_base_path, wrong_origins
from ccbot_py.audit.rules.outcomes import judge_outcome
from ccbot_py.audit.rules.proofs import judge_proofs
from ccbot_py.audit.rules.sitemaps import judge_sitemap
from ccbot_py.transport.local.folder import Folder
from ccbot_py.urls import parts


class Inspection:
    """Call `investigate` unless the user is waiting to leave, then `draw_up`, then `findings`."""

    def __init__(self, evidence: Evidence, site: Site, report: Path, folder: Path) -> None:
        self._evidence, self._site, self._report, self._folder = evidence, site, report, folder
        self._investigated: list[Finding] = []
        self._has_looked = False

    def investigate(self, finished: bool, whole_site: bool, also: Collection[str]) -> None:
        """The requests and readings that follow a crawl. `also` are more URLs of the site.

        A recheck has `finished` its crawl, though not of the `whole_site`.
        """
        evidence, site = self._evidence, self._site
        probes.run_control(evidence, site)
        if finished:
            probes.reread_refused_sitemap(evidence, site)
            self._investigated += probes.run_guesses(evidence, site)
            self._gather(also, "not-linked")
            Looker(evidence, site).look_around(whole_site, also)
            self._investigated += find_copies(evidence, site, self._folder)
            self._has_looked = True

    def draw_up(self) -> Ledger:
        if not self._has_looked:
            self._gather((), "not-yet")
        mapped = filter(None, self._site.router.routes)
        self._evidence.blind_spots = find_blind_spots(self._evidence, mapped)
        return draw_up(self._evidence)

    def findings(self, ledger: Ledger, whole_site: bool) -> list[Finding]:
        """`whole_site` is false when the crawl has not followed every link."""
        evidence, site = self._evidence, self._site
        found = [*self._of_responses(), *self._of_site(ledger), *self._investigated]
        origins = list(wrong_origins(evidence, ledger))
        origins += wrong_base_path(evidence, ledger) if whole_site else ()
        # A cause that has its own finding would be buried under these.
        is_explained = any(each.severity == "error" for each in origins)
        if whole_site and not is_explained and evidence.archived_anything():
            found += reach.not_reached(evidence, ledger)
        if self._has_looked:
            found += judge_proofs(evidence, ledger, site.scope, site.router)
        found += judge_losses(evidence, ledger, whole_site)
        found += judge_expectations(evidence, ledger, whole_site)
        found += self._context()
        wrong = tuple(each.url for each in origins)
        return origins + [f for f in found if f.code != "unchecked" or not f.url.startswith(wrong)]

    def _gather(self, also: Iterable[str], unlinked: str) -> None:
        gather_known(self._evidence, self._site, also, unlinked)
        # The crawl directory may lie inside the folder that is being checked.
        for prefix, route in self._site.router.routes.items():
            if isinstance(route.transport, Folder) and self._report.is_relative_to(route.server):
                report = self._report.relative_to(route.server)
                names = (report, report.parent / "checks", report.parent / "state")
                ours = tuple(prefix + quote(name.as_posix()) for name in names)
                for url in [url for url in self._evidence.known if url.startswith(ours)]:
                    del self._evidence.known[url]

    def _of_responses(self) -> Iterator[Finding]:
        evidence = self._evidence
        rows = evidence.requests.values()
        for origin in dict.fromkeys(row.origin for row in rows if row.kind == "robots"):
            yield from robots.judge_robots_file(evidence, origin + "/robots.txt")
        for row in rows:
            yield from judge_sitemap(evidence, row) if row.kind == "sitemap" else ()
        for outcome in evidence.outcomes.values():
            yield from judge_outcome(evidence, outcome)

    def _of_site(self, ledger: Ledger) -> Iterator[Finding]:
        evidence = self._evidence
        for page in ledger:
            if page.fate == "disallowed" and page.status == "unvisited" and page.is_html:
                yield robots.disallowed(evidence, page.url)
        yield from blocks.abandoned_hosts(evidence)
        yield from reach.nofollow_only(evidence, self._site.scope)
        yield from reach.dropped_pages(evidence)
        yield from reach.rewritten_links(evidence)
        yield from traps.traps(evidence)
        yield from reach.deep_pages(evidence)
        yield from pages.duplicates(evidence)
        yield from crawlers.ignored_opt_outs(evidence)

    def _context(self) -> Iterator[Finding]:
        evidence = self._evidence
        yield from traps.samples(evidence)
        yield from reach.unchecked_links(evidence)
        for prefix, route in self._site.router.routes.items():
            for rule in route.transport.unchecked if isinstance(route.transport, Folder) else ():
                message = f"This rule of the host is not emulated: {rule}"
                yield finding("unchecked", prefix, message, fix="Check the deployed site too.")
            file = evidence.robots_file(prefix) if prefix else None
            if file and file.http_status == 404 and parts.path_and_query(prefix) != "/":
                message = "robots.txt lies above this site's path, and was taken to allow all."
                fix = "If the host has one, give a copy with --robots FILE."
                yield finding("unchecked", file.url, message, fix=fix)
