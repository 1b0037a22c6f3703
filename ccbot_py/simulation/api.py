"""`ccbot_py.simulate()`, and `compare()` for several policies on the same webs."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import msgspec

from ccbot_py.crawldb.store.directory import OUR_NAMES
from ccbot_py.errors import CcbotError, UsageError
from ccbot_py.policies.load import METHODS
from ccbot_py.simulation import report
from ccbot_py.simulation.folder import cleared
from ccbot_py.simulation.policies import GROUPS, choose
from ccbot_py.simulation.results import Comparison, Simulation, Trials
from ccbot_py.simulation.scenario import DEFAULT_SCENARIO, load_scenario
from ccbot_py.simulation.summary import summarise
from ccbot_py.simulation.trial import OnMonth, Played, Trial, play
from ccbot_py.simulation.workers import play_apart

MAX_TRIALS = 1000
REPLAYED_MONTHS = 6


def simulate(
    scenario: str | Path = DEFAULT_SCENARIO,
    *,
    months: int | None = None,
    seed: int = 1,
    trials: int | None = None,
    policy: object = (),
    changes: Mapping[str, Any] | None = None,
    dir: Path | str | None = None,
    plots: bool = True,
    on_month: OnMonth | None = None,
) -> Simulation:
    """Months of crawling, like `ccbot simulate`. Without `dir`, no file is kept.

    `policy` is a name, a file, `"file.py:Class"`, a class, an instance, or a list of those to
    combine. `changes` amends the scenario, as `--set` does. With `trials`, the result also has
    `runs` and `summary`. Raises UsageError for bad input.
    """
    policies = list(policy) if isinstance(policy, list | tuple) else [policy]
    choice = choose(*policies)
    for key, value in (changes or {}).items():
        if choice.settings.get(key.removeprefix("crawl."), value) != value:
            raise UsageError(f"--set and the policy {choice.name} both set {key}; keep one")
    planned = plan_trials({choice.name: policies}, scenario, months, seed, trials, changes)
    plots = plots and dir is not None
    with cleared(dir) as root:
        first = planned[0]
        first.directory, first.wants_timeline = str(root), plots
        first.replayed_months = REPLAYED_MONTHS if plots else 0
        played = _play_all(planned, on_month)
        runs = [each.run for each in played]
        result = runs[0]
        if trials is not None:
            result = Trials(**msgspec.structs.asdict(result), runs=runs, summary=summarise(runs))
        report.write_csv_files(root / "stats", runs)
        if plots:
            result.page = str(report.write_pages(root / "stats", result, played))
    return result


def compare(
    policies: Sequence[object] = ("all",),
    scenario: str | Path = DEFAULT_SCENARIO,
    *,
    months: int | None = None,
    seed: int = 1,
    trials: int | None = None,
    changes: Mapping[str, Any] | None = None,
    dir: Path | str | None = None,
    plots: bool = True,
    on_month: OnMonth | None = None,
) -> Comparison:
    """Every policy on the same webs. A lone policy meets the default.

    Each policy's crawl of the first web is kept in a folder of its own in `dir`.
    """
    entrants = _entrants([policies] if isinstance(policies, str) else policies)
    planned = plan_trials(entrants, scenario, months, seed, trials, changes)
    plots = plots and dir is not None
    with cleared(dir) as root, ExitStack() as folders:
        kept = planned[: len(entrants)]
        for trial in kept:
            trial.directory = str(folders.enter_context(cleared(root / trial.name)))
            trial.replayed_months = 1 if plots else 0
        played = _play_all(planned, on_month)
        runs = [each.run for each in played]
        for run in runs[: len(kept)]:
            report.write_csv_files(root / run.policy / "stats", [run])
        comparison = Comparison(runs, summary=summarise(runs))
        report.write_truth(root / "stats", runs)
        if plots:
            comparison.page = str(report.write_pages(root / "stats", comparison, played))
    return comparison


def plan_trials(
    entrants: Mapping[str, list[object]],
    source: str | Path,
    months: int | None,
    seed: int,
    trials: int | None,
    changes: Mapping[str, Any] | None,
) -> list[Trial]:
    """Every entrant on the first web, then every one on the second, and so on."""
    if trials is not None and not 1 <= trials <= MAX_TRIALS:
        raise UsageError(f"--trials cannot be {trials}: choose from 1 to {MAX_TRIALS:,}")
    length = {} if months is None else {"months": months}
    scenario = load_scenario(source, {**(changes or {}), **length})
    return [
        Trial(Path(source).stem, scenario, web, name, policies, list(changes or {}))
        for web in range(seed, seed + (trials or 1))
        for name, policies in entrants.items()
    ]


def _play_all(trials: list[Trial], on_month: OnMonth | None) -> list[Played]:
    if len(trials) == 1 or not _can_be_sent(trials):
        return [_play_here(trial, on_month) for trial in trials]
    played = {}
    with closing(play_apart(trials)) as results:
        for trial, result in results:
            if isinstance(result, CcbotError):
                raise type(result)(f"{trial.name} policy, seed {trial.seed}: {result}")
            played[trial.name, trial.seed] = result
            if on_month:
                for funnel in result.run.crawls:
                    on_month(trial.name, funnel)
    return [played[trial.name, trial.seed] for trial in trials]


def _play_here(trial: Trial, on_month: OnMonth | None) -> Played:
    if trial.directory:
        return play(trial, Path(trial.directory), on_month)
    with cleared(None) as root:
        return play(trial, root, on_month)


def _can_be_sent(trials: list[Trial]) -> bool:
    """Another process can load a policy from its name, but has none of this one's classes."""
    given = [policy for trial in trials for policy in trial.policies]
    given += [trials[0].scenario.crawl.get(setting, "") for setting in (*METHODS, "scrapy")]
    return all(isinstance(each, str | Path) and "__main__" not in str(each) for each in given)


def _entrants(policies: Sequence[object]) -> dict[str, list[object]]:
    groups = (GROUPS.get(each, [each]) if isinstance(each, str) else [each] for each in policies)
    entries: list[list[object]] = [[policy] for group in groups for policy in group]
    if len(entries) < 2:
        entries.insert(0, [])
    # Each needs a folder of its own, also where case makes no difference.
    taken, entrants = set(OUR_NAMES), {}
    for entry in entries:
        name = plain = choose(*entry).name
        number = 1
        while name.lower() in taken:
            number += 1
            name = f"{plain}-{number}"
        taken.add(name.lower())
        entrants[name] = entry
    return entrants
