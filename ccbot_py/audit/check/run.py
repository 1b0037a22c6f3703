"""One check from start to finish: a crawl in a directory of its own, then findings and reports."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from ccbot_py.audit.check import saved
from ccbot_py.audit.check.extras import Extras
from ccbot_py.audit.check.inspection import Inspection
from ccbot_py.audit.check.recheck import Recheck
from ccbot_py.audit.check.sampling import Sampler
from ccbot_py.audit.check.site import Site
from ccbot_py.audit.check.start import BUDGETS, Start, lifted_budgets
from ccbot_py.audit.evidence import stored
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.findings import notes
from ccbot_py.audit.findings.baseline import Baseline, Ignores, baseline_text, claim_baseline
from ccbot_py.audit.findings.codes import CODES, finding
from ccbot_py.audit.findings.findings import Finding, with_causes, worst_first
from ccbot_py.audit.findings.verdict import CheckResult, decide
from ccbot_py.audit.reports.files import claim, replace_file, write_report
from ccbot_py.audit.reports.links import read_inlinks
from ccbot_py.audit.rules.crawlers import crawler_table, other_crawlers
from ccbot_py.audit.rules.outcomes import judge_outcome
from ccbot_py.audit.rules.robots import judge_robots_file
from ccbot_py.audit.rules.sitemaps import judge_sitemap
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.crawldb.store.views import open_views
from ccbot_py.errors import RunError, UsageError
from ccbot_py.exchange import Exchange
from ccbot_py.funnel.counts import Funnel
from ccbot_py.outcomes import Outcome, SideRequest
from ccbot_py.pipeline.result import CrawlResult, NothingCrawled
from ccbot_py.pipeline.stages import Stages, open_stages
from ccbot_py.settings.model import Settings
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain


@dataclass
class Outputs:
    baseline: Path | None = None
    save_baseline: Path | None = None
    files: dict[str, Path] = field(default_factory=dict)  # by kind of report
    on_finding: Callable[[Finding], None] | None = None  # called while a live crawl goes on


def run_check(
    start: Start, outputs: Outputs, render: bool = False, training: bool = False
) -> CheckResult:
    """After Ctrl-C this returns too, with a partial result that says `interrupted`."""
    check = _Check(start, outputs, render, training)
    with closing(check.extras), _only_check_in(start.root):
        return check.run(start.folder or saved.unused_folder(start.root))


@contextmanager
def _only_check_in(root: Path) -> Iterator[None]:
    Directory(root).create()
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(root / "state" / "check.lock", blocking=False))
        except Timeout:
            raise RunError(f"{root} is locked: another check is running there") from None
        yield


class _Check:
    def __init__(self, start: Start, outputs: Outputs, render: bool, training: bool) -> None:
        """Checks the input, and writes nothing."""
        self._start, self._outputs = start, outputs
        self._files = {"html": start.root / "report.html"} | outputs.files
        for kind, path in self._files.items():
            claim(kind, path)
        self._settings = Settings(**start.plan.settings)
        self._baseline = Baseline(outputs.baseline)
        self._ignores = Ignores(self._settings.ignore, CODES)
        self._evidence = Evidence(self._settings, start.seeds)  # from the stored rows, at the end
        self._evidence.baseline = self._baseline.pages
        self._so_far = Evidence(self._settings, start.seeds)  # for findings while a crawl goes on
        self._sampler = Sampler(self._evidence.expectations, self._baseline.pages)
        self._recheck = Recheck(start.earlier) if start.earlier and not start.folder else None
        if outputs.save_baseline:
            if self._recheck:
                raise UsageError("a baseline needs a whole check; leave out --recheck")
            claim_baseline(outputs.save_baseline)
        self._saved = saved.SavedCheck(
            seeds=start.seeds, started=time.time(), settings=start.lasting_settings()
        )
        self._saved.recheck = bool(self._recheck)
        self._saved.knew_no_baseline = not (outputs.baseline or outputs.save_baseline)
        if self._recheck:
            self._saved.knew_no_baseline = self._recheck.earlier.knew_no_baseline
            if self._saved.knew_no_baseline and self._baseline.pages:
                raise UsageError("the earlier check had no --baseline, so leave out --recheck")
        self.extras = Extras(self._settings, render, training)

    def run(self, folder: Path) -> CheckResult:
        given = self._start.plan
        forced = {"only_warc": True} | ({"rounds": 1} if self._recheck else {})
        lifted = lifted_budgets(self._start)
        plan = replace(
            given,
            directory=folder,
            urls=self._recheck.urls() if self._recheck else self._start.seeds,
            settings={"scoring": self._sampler} | lifted | given.settings | forced,
            any_order=bool(lifted) and given.settings.keys().isdisjoint(BUDGETS),
            home=self._start.root,
            watcher=self._watch,
            signals=self._evidence.signals_wanted,
            link_filter=self._left_out,
        )
        try:
            with open_stages(plan) as stages:
                self._stages = stages
                if self._start.folder:
                    self._take_up(folder)
                else:
                    self._save(folder)
                result = self._conclude(stages, self._crawl(stages))
        except UsageError:
            if not self._start.folder:
                saved.remove_check(folder)
            raise
        for old in saved.check_folders(self._start.root)[: -saved.KEPT_CHECKS]:
            saved.remove_check(old)
        return result

    def _take_up(self, folder: Path) -> None:
        with open_views(folder) as views:
            for (url,) in views.rows("SELECT url FROM crawldb"):
                self._sampler.note_if_key(url)

    def _crawl(self, stages: Stages) -> CrawlResult | None:
        """None after Ctrl-C."""
        try:
            return stages.crawl()
        except NothingCrawled as error:
            return error.result
        except KeyboardInterrupt:
            if not stages.store.manifest.runs:
                raise
            return None

    def _left_out(self, url: str) -> str | None:
        reason = self._sampler.refusal(url)
        if not reason or not self._settings.sample_variants:
            return None
        if self._stages.setup.router.is_listed(url) and self._sampler.admits_listed(url):
            return None
        return reason

    def _watch(self, row: Outcome | SideRequest, exchange: Exchange | None) -> None:
        if isinstance(row, SideRequest):
            if row.kind == "retried":  # its outcome is still to come
                return
            for url in row.links or ():
                self._sampler.note_if_key(url)
        else:
            self._sampler.page_done(row.url)
        tell = self._outputs.on_finding
        if tell and not self._stages.setup.router.in_process:
            self._so_far.add(row)
            for found in self._sifted(list(_at_once(self._so_far, row))):
                if found.severity != "info" and not found.known:
                    tell(found)

    def _sifted(self, findings: list[Finding]) -> list[Finding]:
        kept = (found for found in findings if not self._ignores.cover(found))
        return worst_first(map(self._baseline.mark, kept))

    def _conclude(self, stages: Stages, crawl: CrawlResult | None) -> CheckResult:
        evidence, recheck, folder = self._evidence, self._recheck, stages.plan.directory
        stages.plan.progress.stage = "judging"
        if not stages.store.manifest.runs:
            cause = f": {crawl.warnings[0]}" if crawl and crawl.warnings else ""
            raise RunError(f"the check fetched nothing{cause}")
        with open_views(folder) as views:
            stored.add_everything(evidence, views)
            funnel = _funnel(views)
        evidence.discount_repeats(recheck.earlier.repeats if recheck else None)

        setup = stages.setup
        site = Site(setup.scope, setup.router, stages.probe, self._settings.content_limit)
        inspection = Inspection(evidence, site, self._files["html"], folder)
        cut_short = self._why_cut_short(crawl)
        with closing(site):
            try:
                if crawl:
                    also = recheck.unlinked_urls() if recheck else ()
                    inspection.investigate(not cut_short, not (cut_short or recheck), also)
                    self.extras.run(
                        stages, evidence, not cut_short, self._start.earlier if recheck else None
                    )
            except KeyboardInterrupt:
                crawl, cut_short = None, self._why_cut_short(None)
        ledger = inspection.draw_up()
        found = inspection.findings(ledger, whole_site=not (cut_short or recheck))
        found = self.extras.findings(found, evidence)
        fixed: list[Finding] = []
        if recheck:
            found, fixed = recheck.compare(evidence, ledger, found)
            found, fixed = self.extras.rechecked(found, fixed, evidence)
            ledger = recheck.merged(ledger)
            if not (recheck.earlier.finished or cut_short):
                cut_short = "The earlier check did not finish, so the rest of the site is unknown."
        crawlers = crawler_table(evidence, ledger)
        found += other_crawlers(crawlers)
        found += _ranks(evidence, stages) if self._settings.ranks else ()

        findings = with_causes(self._sifted(found))
        verdict, headline = decide(evidence, ledger, findings, cut_short, bool(recheck))
        result = CheckResult(
            verdict=verdict,
            headline=headline,
            targets=self._start.seeds,
            funnel=funnel,
            findings=findings,
            pages=list(self.extras.pages(ledger)),
            fates=ledger.fates(),
            crawlers=crawlers,
            fixed=fixed,
            notes=list(self._notes(crawl, cut_short, ignored=len(found) - len(findings))),
            fail_on=self._settings.fail_on,
            interrupted=crawl is None,
            ccbot_seconds=notes.ccbot_seconds(evidence),
            report=str(self._files["html"]),
            directory=str(folder),
        )
        self._saved.finished = not cut_short
        if self._outputs.save_baseline:
            self._save_baseline(result, self._outputs.save_baseline)
        self._write(result, found)
        return result

    def _notes(self, crawl: CrawlResult | None, cut_short: str, ignored: int) -> Iterator[str]:
        if cut_short:
            yield cut_short
        if crawl:
            yield from crawl.warnings
        yield from self.extras.notes()
        if ignored:
            yield f"Ignored findings: {ignored:,}."
        if self._baseline.lacks_pages:
            yield "The baseline lists no pages, so no loss can show. Use --save-baseline."
        router = self._stages.setup.router
        yield from notes.closing_notes(self._evidence, router, bool(self._recheck))

    def _why_cut_short(self, crawl: CrawlResult | None) -> str:
        evidence = self._evidence
        due = set(evidence.depths)
        if self._recheck:  # which follows no link, on purpose
            due = set(self._recheck.urls())
            if crawl:
                crawl.limits.pop("rounds", None)
        opted_out = self._stages.setup.scope.opted_out  # perhaps since the check began
        unvisited = sum(not opted_out(url) for url in due - evidence.outcomes.keys())
        return notes.why_cut_short(evidence, crawl, unvisited)

    def _save_baseline(self, result: CheckResult, path: Path) -> None:
        compared = self._outputs.baseline
        if not self._saved.finished or result.verdict == "incomplete":
            result.notes.insert(0, "No baseline was saved, since the check is incomplete.")
        elif compared and not result.passed and compared.resolve() == path.resolve():
            # Or else running the same command twice would make any failure pass.
            said = "The baseline was kept. To accept these findings, leave out --baseline."
            result.notes.insert(0, said)
        else:
            replace_file(path, baseline_text(result.findings, result.pages).encode())
            result.notes.insert(0, f"The findings and pages were saved as a baseline in {path}.")
            result.accepted = not compared

    def _write(self, result: CheckResult, found: list[Finding]) -> None:
        report, record = result.as_report(), self._saved
        report.pages = [page.as_row() for page in result.pages]
        report.agent = self._evidence.agent
        report.texts = self._evidence.texts.by_url
        report.inlinks = read_inlinks(self._stages.store, report.pages)
        report.sitemaps, report.recheck = self._evidence.in_sitemap, record.recheck
        if self._outputs.baseline and not self._baseline.lacks_pages:
            report.baseline = self._baseline.pages
        self.extras.add_to(report)
        record.findings, record.pages, record.repeats = found, report.pages, self._evidence.repeats
        self._save(Path(result.directory))
        for kind, path in self._files.items():
            write_report(report, kind, path)

    def _save(self, folder: Path) -> None:
        replace_file(folder / saved.FILE, msgspec.json.encode(self._saved))


def _at_once(evidence: Evidence, row: Outcome | SideRequest) -> Iterator[Finding]:
    """What can be said of a row without waiting for the rest of the crawl."""
    if isinstance(row, Outcome):
        yield from judge_outcome(evidence, row)
        first = evidence.way_back(row.url)[-1]
        if row.target and first != row.url:  # a chain shows its fault only at its end
            yield from judge_outcome(evidence, evidence.outcomes[first])
    elif row.kind == "sitemap":
        yield from judge_sitemap(evidence, row)
    elif not row.target:
        yield from judge_robots_file(evidence, row.origin + "/robots.txt")


def _ranks(evidence: Evidence, stages: Stages) -> Iterator[Finding]:
    known = stages.generator.ranks.positions.known
    domains = {registered_domain(parts.host(seed)): seed for seed in evidence.seeds}
    for domain, seed in domains.items():
        place = f"number {known[domain][0]:,}" if domain in known else "not listed"
        yield finding("domain-rank", seed, f"By harmonic centrality, {domain} is {place}.")


def _funnel(views: Store) -> Funnel:
    """A check that was resumed with a larger budget has several runs, and a URL counts once."""
    runs = views.manifest.runs
    latest = "QUALIFY row_number() OVER (PARTITION BY url ORDER BY seq DESC) = 1"
    return Funnel.count(views, runs, f"(FROM {views.outcomes()} {latest})" if runs[1:] else None)
