"""Problems as people read them: the worst first, then the largest, and like ones together."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable

from ccbot_py.audit.findings.findings import SEVERITIES, Finding, Problem
from ccbot_py.wording import count

MAX_ALIKE = 3  # problems that differ only in their message; any more become one


class Group(Problem):
    """One problem, or many that have the same code and fix, such as one for each Disallow line."""

    messages: int = 1

    @property
    def message(self) -> str:
        if self.messages == 1:
            return self.first.message
        return f"{self.messages:,} like causes, such as: {self.first.message}"

    def detail(self, found: Finding) -> str:
        """What `message` does not say of this finding."""
        if self.messages == 1:
            return found.evidence
        return f"{found.message} ({found.evidence})" if found.evidence else found.message

    @property
    def label(self) -> str:
        return "known" if self.first.known else self.first.severity

    @property
    def name(self) -> str:
        """For its address, which stays the same from one check to the next."""
        cause = self.first.message if self.messages == 1 else self.first.fix
        digest = hashlib.sha256(f"{self.label} {self.first.severity} {cause!a}".encode())
        return f"{self.first.code}-{digest.hexdigest()[:6]}"


def grouped(problems: Iterable[Problem]) -> list[Group]:
    alike = defaultdict(list)
    for problem in sorted(problems, key=_rank):
        first = problem.first
        alike[first.code, first.severity, first.known, first.fix].append(problem)
    groups = []
    for same in alike.values():
        if len(same) > MAX_ALIKE:
            findings = [found for problem in same for found in problem.findings]
            groups.append(Group(same[0].title, findings, len(same)))
        else:
            groups += [Group(problem.title, problem.findings) for problem in same]
    return sorted(groups, key=_rank)


def tally(problems: list[Group]) -> str:
    """Such as "1 error, 2 warnings", counting problems rather than URLs."""
    kinds = Counter(problem.label for problem in problems)
    nouns = {"error": "error", "warning": "warning", "info": "note", "known": "known problem"}
    return ", ".join(count(kinds[kind], noun) for kind, noun in nouns.items() if kinds[kind])


def _rank(problem: Problem) -> tuple[bool, int, int]:
    return problem.first.known, SEVERITIES.index(problem.first.severity), -len(problem.findings)
