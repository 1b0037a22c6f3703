"""Findings, and how many of them become one problem."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

from msgspec import Struct, structs

from ccbot_py.wording import count


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


ERROR, WARNING, INFO = SEVERITIES = tuple(Severity)  # worst first
_OF_PAGES_LOST = ("expected-missing", "page-lost")  # another finding often tells why


class Finding(Struct, frozen=True, gc=False):
    """One thing that is wrong, or worth knowing, about one URL."""

    code: str
    severity: Severity
    url: str
    message: str  # the cause, worded alike for every URL that shares it
    fix: str
    vendor: str | None = None
    evidence: str = ""  # what is particular to this URL
    known: bool = False  # it is in the baseline, so it fails nothing
    linked_from: tuple[str, ...] = ()  # every page with the link, if the finding is about one
    cause: str | None = None  # the code of another finding that explains this one


class Code(Struct, frozen=True):
    """A row of a finding table."""

    title: str
    severity: Severity
    fix: str
    cases: Mapping[str, Severity] = {}  # named circumstances that change the severity
    subject: str = "URL"  # what a finding's `url` holds


class FindingTable(dict[str, Code]):
    """Codes by name. Extend one with `FindingTable(CODES, other=Code(...))`."""

    def finding(
        self,
        code: str,
        url: str,
        message: str,
        evidence: str = "",
        *,
        case: str | None = None,
        fix: str | None = None,
        vendor: str | None = None,
        linked_from: tuple[str, ...] = (),
        cause: str | None = None,
    ) -> Finding:
        row = self[code]
        severity = row.cases[case] if case else row.severity
        fix = fix or row.fix
        return Finding(
            code, severity, url, message, fix, vendor, evidence, False, linked_from, cause
        )


class Problem(Struct):
    """The findings that share one cause."""

    title: str
    findings: list[Finding]
    subject: str

    @property
    def extent(self) -> str:
        """Such as "3 URLs"."""
        return count(len(self.findings), self.subject)

    @property
    def first(self) -> Finding:
        return self.findings[0]


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Order by severity, with known findings after new ones; otherwise keep the order."""
    return sorted(findings, key=lambda found: (found.known, SEVERITIES.index(found.severity)))


def with_causes(findings: list[Finding]) -> list[Finding]:
    """Settle which findings only repeat another, so that a report can name each cause once."""
    new = [found for found in findings if not found.known and found.code not in _OF_PAGES_LOST]
    errors = {found.url: found.code for found in new if found.severity is ERROR}
    codes = {found.code for found in new}
    error_codes = set(errors.values())
    settled = []
    for found in findings:
        if found.code in _OF_PAGES_LOST:
            cause = errors.get(found.url) or (found.cause if found.cause in error_codes else None)
        else:
            cause = found.cause if found.cause in codes else None
        settled.append(found if cause == found.cause else structs.replace(found, cause=cause))
    return settled


def problems(findings: Iterable[Finding], table: FindingTable) -> list[Problem]:
    """Group findings by cause, worst first."""
    groups: dict[tuple[str, str, str, bool], Problem] = {}
    for found in worst_first(each for each in findings if not each.cause):
        key = (found.code, found.severity, found.message, found.known)
        if key not in groups:
            groups[key] = Problem(table[found.code].title, [], table[found.code].subject)
        groups[key].findings.append(found)
    return list(groups.values())
