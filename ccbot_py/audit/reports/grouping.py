"""Problems as people read them: the worst first, then the largest, and like ones together."""

import hashlib
from collections import Counter, defaultdict

from msgspec import structs

from ccbot_py.audit.findings.findings import SEVERITIES, Finding, FindingTable, Problem, problems
from ccbot_py.wording import count

MAX_ALIKE = 3  # problems that differ only in their message; any more become one


class Group(Problem):
    """One problem, or many that have the same code and fix, such as one for each Disallow line."""

    messages: int = 1
    age: str = ""  # "new" or "known", if there is a baseline
    lost: int = 0  # pages of the baseline whose loss it explains
    name: str = ""  # its own address in this report

    @property
    def message(self) -> str:
        said = self.first.message
        if self.messages > 1:
            said = f"{self.messages:,} like causes, such as: {said}"
        return said

    @property
    def cost(self) -> str:
        return f"It is why the baseline has lost {count(self.lost, 'page')}." if self.lost else ""

    def detail(self, found: Finding) -> str:
        """What `message` does not say of this finding."""
        if self.messages == 1:
            return found.evidence
        return f"{found.message} ({found.evidence})" if found.evidence else found.message

    @property
    def is_serious(self) -> bool:
        return self.first.severity != "info" and not self.first.known

    @property
    def label(self) -> str:
        """Such as "error", "new warning" or "known note"."""
        noun = "note" if self.first.severity == "info" else self.first.severity
        return f"{self.age} {noun}".strip()

    def addresses(self) -> list[str]:
        """Those that lead to it, its usual one first.

        A baseline changes a problem's age and severity, and which like ones it is grouped with.
        So an address depends on none of these, and each cause keeps one inside a group.
        """
        messages = dict.fromkeys(found.message for found in self.findings)
        causes = [*messages, self.first.fix] if self.messages == 1 else [self.first.fix, *messages]
        digests = (hashlib.sha256(ascii(cause).encode()).hexdigest() for cause in causes)
        return [f"{self.first.code}-{digest[:6]}" for digest in digests]


def grouped(findings: list[Finding], table: FindingTable, has_baseline: bool) -> list[Group]:
    groups = _merge_alike([Group(*structs.astuple(each)) for each in problems(findings, table)])
    _count_losses(groups, findings)
    groups.sort(key=_rank)
    taken: Counter[str] = Counter()
    for group in groups:
        if group.first.known:
            group.age = "known"
        elif has_baseline:
            group.age = "new"
        # One cause may have both new and known URLs.
        address = group.addresses()[0]
        taken[address] += 1
        group.name = address if taken[address] == 1 else f"{address}.{taken[address]}"
    return groups


def tally(groups: list[Group]) -> str:
    """Such as "1 error, 2 warnings", counting problems rather than URLs."""
    labels = Counter(group.label for group in groups)
    return ", ".join(count(number, label) for label, number in labels.items())


def _merge_alike(groups: list[Group]) -> list[Group]:
    alike = defaultdict(list)
    for group in sorted(groups, key=_rank):
        first = group.first
        alike[first.code, first.severity, first.known, first.fix].append(group)
    merged = []
    for same in alike.values():
        if len(same) > MAX_ALIKE:
            findings = [found for group in same for found in group.findings]
            merged.append(Group(same[0].title, findings, same[0].subject, len(same)))
        else:
            merged += same
    return sorted(merged, key=_rank)


def _count_losses(groups: list[Group], findings: list[Finding]) -> None:
    """A loss goes to the problem of its cause that has its URL, or else to the worst one."""
    worst = {group.first.code: group for group in reversed(groups)}
    by_url = {(found.code, found.url): group for group in groups for found in group.findings}
    for found in findings:
        if found.code == "page-lost" and found.cause in worst:
            by_url.get((found.cause, found.url), worst[found.cause]).lost += 1


def _rank(group: Group) -> tuple[bool, int, int, int]:
    first = group.first
    return first.known, SEVERITIES.index(first.severity), -group.lost, -len(group.findings)
