"""What a simulation returns."""

from collections.abc import Sequence

from msgspec import Struct

from ccbot_py.funnel.counts import Funnel
from ccbot_py.simulation.labs.api import LabResult
from ccbot_py.simulation.truth import Truth


class Ranked(Struct):
    """A domain's positions in the two rankings; 1 is the best."""

    domain: str
    harmonic: int
    pagerank: int
    farm: bool


class Simulation(Struct):
    scenario: str
    seed: int
    policy: str  # "default", or those that were chosen, joined by "+"
    crawls: list[Funnel]  # one a month
    truth: list[Truth]  # likewise
    page: str | None = None  # the HTML report, if one was written
    ranks: list[Ranked] = []  # after the last month: the top ten of either ranking
    notes: list[str] = []  # where the policy overruled the user's settings


class Spread(Struct):
    """A measure's mean over the months, trial by trial."""

    mean: float
    low: float
    high: float
    trials: list[float]


class Summary(Struct):
    """One policy over all months and trials. Shares run from 0 to 1, and counts are a month's."""

    policy: str
    coverage: Spread
    freshness: Spread
    wasted: Spread
    violations: Spread
    requests: Spread
    spam: Spread
    failed: Spread
    skipped: Spread
    score: Spread | None = None


class Trials(Simulation):
    """One policy on several webs. The fields of a Simulation are those of the first."""

    runs: list[Simulation] = []
    summary: list[Summary] = []


class Comparison(Struct):
    runs: list[Simulation]  # one a seed and policy
    page: str | None = None
    summary: list[Summary] = []


class Grade(Struct):
    file: str
    rank: int | None = None
    summary: Summary | None = None
    problem: str | None = None  # why it has no score
    why: str | None = None  # it scored as it did


class Grades(Struct):
    grades: list[Grade]  # best first
    default: Summary | None  # the crawler as it comes, on the same webs; None without policies
    csv: str | None = None
    labs: list[LabResult] = []
    page: str | None = None


def by_policy(runs: Sequence[Simulation]) -> dict[str, list[Simulation]]:
    policies: dict[str, list[Simulation]] = {}
    for run in runs:
        policies.setdefault(run.policy, []).append(run)
    return policies


def notes_of(runs: Sequence[Simulation]) -> list[str]:
    """Each once, though a policy has the same on every web."""
    return list(dict.fromkeys(note for run in runs for note in run.notes))
