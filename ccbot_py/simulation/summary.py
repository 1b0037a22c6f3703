"""Sum up the trials, and say what they show and what they cannot."""

import math
from collections.abc import Sequence
from statistics import fmean

from ccbot_py.funnel.counts import Funnel
from ccbot_py.simulation.results import Simulation, Spread, Summary, by_policy
from ccbot_py.simulation.truth import Truth

# A lead counts if tossing a coin for each web would give as many wins no more often than this.
_CHANCE = 1 / 32
_ENOUGH_TRIALS = 5  # fewer cannot get there

_MORE_IS_BETTER = {"score": True, "coverage": True, "freshness": True, "wasted": False}


def summarise(runs: Sequence[Simulation]) -> list[Summary]:
    return [_summary(policy, trials) for policy, trials in by_policy(runs).items()]


def verdicts(summaries: Sequence[Summary]) -> list[str]:
    """A sentence a measure: which policy leads, or that the trials cannot tell."""
    trials = len(summaries[0].coverage.trials)
    if trials == 1:
        return [f"One web cannot tell a lead from luck; add --trials {_ENOUGH_TRIALS}."]
    measures = [measure for measure in _MORE_IS_BETTER if getattr(summaries[0], measure)]
    return [f"{measure.capitalize()}: {_verdict(summaries, measure)}" for measure in measures]


def _verdict(summaries: Sequence[Summary], measure: str) -> str:
    sign = 1 if _MORE_IS_BETTER[measure] else -1
    values = {
        summary.policy: [sign * value for value in getattr(summary, measure).trials]
        for summary in summaries
    }
    best, *rivals = sorted(values, key=lambda policy: -fmean(values[policy]))
    trials = len(values[best])
    # Policies meet the same webs, so each web is a match between them.
    wins = {
        rival: sum(ours > theirs for ours, theirs in zip(values[best], values[rival], strict=True))
        for rival in rivals
    }
    beaten = [rival for rival in rivals if _by_chance(wins[rival], trials) <= _CHANCE]
    level = [rival for rival in rivals if rival not in beaten]
    behind = [rival for rival in rivals if wins[rival] == trials]
    if behind and trials < _ENOUGH_TRIALS:
        return (
            f"{best} is ahead of {', '.join(behind)} on all {trials} webs,"
            " but so few trials cannot tell that from luck."
        )
    if not level:
        fewest = min(wins.values())
        webs = "all" if fewest == trials else f"at least {fewest} of"
        return f"{best} leads; it beats {', '.join(beaten)} on {webs} {trials} webs."
    lead = f"; {best} beats {', '.join(beaten)}" if beaten else ""
    return f"the trials cannot tell {best} from {', '.join(level)}{lead}."


def _by_chance(wins: int, trials: int) -> float:
    """The sign test: how often a fair coin wins at least so many times."""
    return sum(math.comb(trials, count) for count in range(wins, trials + 1)) / (1 << trials)


def _summary(policy: str, trials: Sequence[Simulation]) -> Summary:
    months = [list(map(_measures, run.crawls, run.truth)) for run in trials]
    spreads = {}
    for measure in months[0][0]:
        means = [round(fmean(month[measure] for month in run), 4) for run in months]
        spreads[measure] = Spread(round(fmean(means), 4), min(means), max(means), means)
    return Summary(policy, **spreads)


def _measures(funnel: Funnel, truth: Truth) -> dict[str, float]:
    requests = sum(truth.requests.values())
    measures = {
        "coverage": truth.coverage,
        "freshness": truth.freshness,
        "wasted": truth.wasted,
        "violations": truth.violations,
        "requests": requests,
        "spam": truth.requests["spam"] / max(requests, 1),
        "failed": funnel.status.get("failed", 0) / max(funnel.fetch_total, 1),
        "skipped": funnel.status.get("skipped", 0) / max(funnel.fetch_total, 1),
    }
    if truth.score is not None:
        measures["score"] = truth.score
    return measures
