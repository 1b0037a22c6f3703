"""What every kind of report is made from."""

from collections import Counter

from msgspec import Struct

from ccbot_py.audit.evidence.ledger import PageRow
from ccbot_py.audit.findings.findings import SEVERITIES, Finding, FindingTable, Problem, problems
from ccbot_py.audit.rules.crawlers import Access
from ccbot_py.funnel.counts import Funnel
from ccbot_py.wording import count

__all__ = ["PageRow", "Report", "fails"]


class Report(Struct, kw_only=True):
    command: str  # such as "check"
    subject: str  # what was looked at
    verdict: str  # "pass", "fail" or "incomplete"; "" if the command gives none
    headline: str
    findings: list[Finding]
    table: FindingTable
    fail_on: str = "error"
    fixed: list[Finding] = []
    notes: list[str] = []  # what the verdict does not say, and what to run next
    funnel: Funnel | None = None
    fates: dict[str, int] = {}
    crawlers: list[Access] = []
    pages: list[PageRow] = []
    texts: dict[str, str] = {}  # by URL

    def problems(self) -> list[Problem]:
        return problems(self.findings, self.table)

    def known_fates(self) -> dict[str, int]:
        return {fate: number for fate, number in self.fates.items() if number}

    def tally(self) -> str:
        """Such as "1 error, 2 warnings", counting problems rather than URLs."""
        kinds = Counter("known" if p.first.known else p.first.severity for p in self.problems())
        nouns = {"error": "error", "warning": "warning", "info": "note", "known": "known problem"}
        return ", ".join(count(kinds[kind], noun) for kind, noun in nouns.items() if kinds[kind])


def fails(found: Finding, fail_on: str) -> bool:
    # What could not be tested has not failed; it makes the verdict `incomplete`.
    if found.known or found.code == "unproven" or fail_on not in SEVERITIES:
        return False
    return SEVERITIES.index(found.severity) <= SEVERITIES.index(fail_on)
