"""The result of a check, and how its verdict is reached."""

from msgspec import Struct

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.findings.codes import CODES
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.reports import terminal
from ccbot_py.audit.reports.model import Report, fails
from ccbot_py.funnel.counts import Funnel
from ccbot_py.wording import count

_EXIT_STATUS = {"pass": 0, "fail": 1, "incomplete": 3}


class CheckResult(Struct, kw_only=True):
    verdict: str  # "pass", "fail" or "incomplete"
    headline: str
    targets: list[str]
    funnel: Funnel
    findings: list[Finding]  # worst first
    fixed: list[Finding] = []  # after a recheck
    notes: list[str] = []
    fail_on: str = "error"
    interrupted: bool = False
    ccbot_seconds: float = 0.0  # how long the real crawler would need for the same requests
    report: str = ""  # the HTML report's path
    directory: str = ""  # the check's own crawl directory

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def exit_status(self) -> int:
        return 130 if self.interrupted else _EXIT_STATUS[self.verdict]

    def summary(self, colour: bool = False) -> str:
        """What `ccbot check` prints. It suits an assertion: `assert r.passed, r.summary()`."""
        return terminal.summary(self.as_report(), colour)

    def as_report(self) -> Report:
        return Report(
            command="check",
            subject=", ".join(self.targets[:3]) + " …" * (len(self.targets) > 3),
            verdict=self.verdict,
            headline=self.headline,
            findings=self.findings,
            table=CODES,
            fail_on=self.fail_on,
            fixed=self.fixed,
            notes=self.notes,
            funnel=self.funnel,
        )


def decide(
    evidence: Evidence, findings: list[Finding], cut_short: str, recheck: bool
) -> tuple[str, str]:
    """The verdict and the headline. `cut_short` says why the crawl did not finish, if so."""
    outcomes = evidence.outcomes
    failing = {found.url for found in findings if fails(found, evidence.settings.fail_on)}
    saved = [url for url in outcomes if evidence.archived(url)]
    whole = sum(not evidence.reading(url).signals.js_shell for url in saved)
    pages = f"{count(whole, 'page')} can be archived" if whole else "No page can be archived"
    if whole < len(saved):
        pages += " with content"
    if recheck:
        pages = f"{count(len(outcomes), 'URL')} rechecked"

    answered = any(row.http_status for row in (*outcomes.values(), *evidence.requests.values()))
    blocked = any(found.code == "blocked" for found in findings)
    app_failed = any(
        row.reason == "app-error" for row in (*outcomes.values(), *evidence.requests.values())
    )
    if not (answered or blocked or app_failed or cut_short):
        return "incomplete", "The site did not answer, so nothing was checked."
    if failing:
        need = "needs" if len(failing) == 1 else "need"
        so_far = " so far" if cut_short else ""
        return "fail", f"{pages}{so_far}; {count(len(failing), 'URL')} {need} attention."
    if cut_short:
        return "incomplete", f"{pages} so far, but the check did not finish."
    if outcomes and all(_kept_out_on_purpose(evidence, url) for url in outcomes):
        return "pass", "robots.txt keeps CCBot out, as --forbid asks."
    if not saved and not recheck:
        return "incomplete", "No page was archived, so the check cannot pass."
    return "pass", f"{pages}."


def _kept_out_on_purpose(evidence: Evidence, url: str) -> bool:
    last = evidence.outcomes.get(evidence.chain(url)[-1])
    if last is None or last.reason != "robots-disallow":
        return False
    return bool(evidence.expectations.forbidding(last.url))
