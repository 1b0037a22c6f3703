"""`ccbot_py.simulate()`, and `compare()` for several policies on the same web."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ccbot_py.crawldb.store.directory import OUR_NAMES
from ccbot_py.funnel.counts import Funnel
from ccbot_py.simulation import report
from ccbot_py.simulation.folder import cleared
from ccbot_py.simulation.months import crawl_months, promised_delay
from ccbot_py.simulation.policies import GROUPS, Choice, choose
from ccbot_py.simulation.results import Comparison, Simulation
from ccbot_py.simulation.scenario import DEFAULT_SCENARIO, load_scenario

OnMonth = Callable[[str, Funnel], None]


def simulate(
    scenario: str | Path = DEFAULT_SCENARIO,
    *,
    months: int | None = None,
    seed: int = 1,
    policy: object = (),
    changes: Mapping[str, Any] | None = None,
    dir: Path | str | None = None,
    plots: bool = True,
    on_month: OnMonth | None = None,
) -> Simulation:
    """Months of crawling, like `ccbot simulate`. Without `dir`, no file is kept.

    `policy` is a name, `"file.py:Class"`, a class, an instance, or a list of those to combine.
    `changes` amends the scenario, as `--set` does. Raises UsageError for bad input.
    """
    choice = choose(*(policy if isinstance(policy, list | tuple) else [policy]))
    return _Experiment(scenario, months, seed, changes, on_month).run(choice, dir, plots)


def compare(
    policies: Sequence[object] = ("all",),
    scenario: str | Path = DEFAULT_SCENARIO,
    *,
    months: int | None = None,
    seed: int = 1,
    changes: Mapping[str, Any] | None = None,
    dir: Path | str | None = None,
    plots: bool = True,
    on_month: OnMonth | None = None,
) -> Comparison:
    """One simulation a policy, each in its own folder of `dir`. A lone policy meets the default."""
    experiment = _Experiment(scenario, months, seed, changes, on_month)
    choices = _contenders([policies] if isinstance(policies, str) else policies)
    with cleared(dir) as root:
        comparison = Comparison([experiment.run(c, root / c.name, plots=False) for c in choices])
        page = report.write_comparison(root / "stats", comparison, plots and dir is not None)
    comparison.page = str(page) if page else None
    return comparison


@dataclass
class _Experiment:
    source: str | Path
    months: int | None
    seed: int
    changes: Mapping[str, Any] | None
    on_month: OnMonth | None

    def __post_init__(self) -> None:
        months = {} if self.months is None else {"months": self.months}
        self.scenario = load_scenario(self.source, {**(self.changes or {}), **months})

    def run(self, choice: Choice, directory: Path | str | None, plots: bool) -> Simulation:
        settings = self.scenario.crawl | choice.settings
        result = Simulation(Path(self.source).stem, self.seed, choice.name, [], [])
        with cleared(directory) as root:
            for month in crawl_months(root, self.scenario, self.seed, settings):
                result.crawls.append(month.funnel)
                result.truth.append(month.truth)
                if self.on_month:
                    self.on_month(choice.name, month.funnel)
            report.write_csv_files(root / "stats", result)
            if plots and directory is not None:
                delay = promised_delay(settings)
                page = report.write_simulation_page(root / "stats", result, month.log, delay)
                result.page = str(page)
        return result


def _contenders(policies: Sequence[object]) -> list[Choice]:
    groups = (GROUPS.get(each, [each]) if isinstance(each, str) else [each] for each in policies)
    choices = [choose(policy) for group in groups for policy in group]
    if len(choices) < 2:
        choices.insert(0, choose())
    # Each needs a folder of its own, also where case makes no difference.
    seen = Counter(OUR_NAMES)
    for choice in choices:
        seen[name := choice.name.lower()] += 1
        choice.name += f"-{seen[name]}" if seen[name] > 1 else ""
    return choices
