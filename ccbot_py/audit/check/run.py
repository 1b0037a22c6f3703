"""One check from start to finish: a crawl in a directory of its own, then findings and reports."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from ccbot_py.audit.check import saved
from ccbot_py.audit.check.inspection import Inspection
from ccbot_py.audit.check.recheck import Recheck
from ccbot_py.audit.check.sampling import Sampler
from ccbot_py.audit.check.start import Start
from ccbot_py.audit.evidence import stored
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.findings import notes
from ccbot_py.audit.findings.baseline import Baseline, Ignores
from ccbot_py.audit.findings.codes import CODES
from ccbot_py.audit.findings.findings import Finding, worst_first
from ccbot_py.audit.findings.verdict import CheckResult, decide
from ccbot_py.audit.reports.files import claim, replace_file, write_report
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


@dataclass
class Outputs:
    baseline: Path | None = None
    files: dict[str, Path] = field(default_factory=dict)  # by kind of report
    on_finding: Callable[[Finding], None] | None = None  # called while a live crawl goes on


def run_check(start: Start, outputs: Outputs) -> CheckResult:
    """After Ctrl-C this returns too, with a partial result that says `interrupted`."""
    check = _Check(start, outputs)
    with _only_check_in(start.root):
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
    def __init__(self, start: Start, outputs: Outputs) -> None:
        """Checks the input, and writes nothing."""
        self._start, self._outputs = start, outputs
        self._files = {"html": start.root / "report.html"} | outputs.files
        for kind, path in self._files.items():
            claim(kind, path)
        self._settings = Settings(**start.plan.settings)
        self._baseline = Baseline(outputs.baseline)
        self._ignores = Ignores(self._settings.ignore, CODES)
        self._evidence = Evidence(self._settings, start.seeds)
        self._sampler = Sampler(self._evidence.expectations)
        self._recheck = Recheck(start.earlier) if start.earlier and not start.folder else None
        self._saved = saved.SavedCheck(
            seeds=start.seeds, started=time.time(), settings=start.lasting_settings()
        )
        self._saved.recheck = bool(self._recheck)

    def run(self, folder: Path) -> CheckResult:
        given = self._start.plan
        forced = {"only_warc": True} | ({"rounds": 1} if self._recheck else {})
        plan = replace(
            given,
            directory=folder,
            urls=self._recheck.urls() if self._recheck else self._start.seeds,
            settings={"scoring": self._sampler} | given.settings | forced,
            waits_file=self._start.root / "state" / "waits.jsonl",
            watcher=self._watch,
            link_filter=self._sampler.refusal,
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
        """Read what the check saved before it stopped, so that Ctrl-C stays quick this time."""
        with open_views(folder) as views:
            stored.add_everything(self._evidence, views)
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

    def _watch(self, row: Outcome | SideRequest, exchange: Exchange | None) -> None:
        self._evidence.add(row, exchange)
        if isinstance(row, SideRequest):
            for url in row.links or ():
                self._sampler.note_if_key(url)
        else:
            self._sampler.page_done(row.url)
        tell = self._outputs.on_finding
        if tell and not self._stages.setup.router.in_process:
            for found in self._sifted(list(_at_once(self._evidence, row))):
                if found.severity != "info" and not found.known:
                    tell(found)

    def _sifted(self, findings: list[Finding]) -> list[Finding]:
        kept = (found for found in findings if not self._ignores.cover(found))
        return worst_first(map(self._baseline.mark, kept))

    def _conclude(self, stages: Stages, crawl: CrawlResult | None) -> CheckResult:
        evidence, folder = self._evidence, stages.plan.directory
        stages.plan.progress.stage = "judging"
        with open_views(folder) as views:
            inspection = Inspection(evidence, stages, views, self._start.root)
            funnel = _funnel(views)
        if self._recheck and crawl:
            crawl.limits.pop("rounds", None)
        unvisited = 0 if self._recheck else len(inspection.unvisited)
        cut_short = notes.why_cut_short(evidence, crawl, unvisited)
        try:
            if crawl:
                inspection.probe(guess=not cut_short)
        except KeyboardInterrupt:
            crawl, cut_short = None, notes.why_cut_short(evidence, None, unvisited)
        found = inspection.findings(whole_site=not (cut_short or self._recheck))
        fixed: list[Finding] = []
        if self._recheck:
            found, fixed = self._recheck.compare(evidence, inspection.depths, found)

        findings = self._sifted(found)
        verdict, headline = decide(evidence, findings, cut_short, bool(self._recheck))
        said = [cut_short, *(crawl.warnings if crawl else ())]
        if ignored := len(found) - len(findings):
            said.append(f"Ignored findings: {ignored:,}.")
        said += notes.closing_notes(evidence, stages.setup.router, bool(self._recheck))
        result = CheckResult(
            verdict=verdict,
            headline=headline,
            targets=self._start.seeds,
            funnel=funnel,
            findings=findings,
            fixed=fixed,
            notes=[note for note in said if note],
            fail_on=self._settings.fail_on,
            interrupted=crawl is None,
            ccbot_seconds=notes.ccbot_seconds(evidence),
            report=str(self._files["html"]),
            directory=str(folder),
        )
        self._saved.finished = not cut_short
        self._write(result, inspection, found)
        return result

    def _write(self, result: CheckResult, inspection: Inspection, found: list[Finding]) -> None:
        report, evidence, record = result.as_report(), self._evidence, self._saved
        report.pages, report.texts = inspection.page_rows(), evidence.texts.by_url
        record.findings, record.pages = found, report.pages
        record.sources = evidence.sources | {
            each.url: [each.source] for each in evidence.unfollowed if each.reason == "nofollow"
        }
        if self._recheck:  # so that another recheck can follow this one
            earlier = self._recheck.earlier
            record.sources = earlier.sources | record.sources
            fetched = evidence.outcomes
            record.pages = [row for row in report.pages if row.url in fetched]
            record.pages += [row for row in earlier.pages if row.url not in fetched]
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


def _funnel(views: Store) -> Funnel:
    """A check that was resumed with a larger budget has several runs, and a URL counts once."""
    runs = views.manifest.runs
    if not runs:
        raise RunError("the check fetched nothing")
    latest = "QUALIFY row_number() OVER (PARTITION BY url ORDER BY seq DESC) = 1"
    return Funnel.count(views, runs, f"(FROM {views.outcomes()} {latest})" if runs[1:] else None)
