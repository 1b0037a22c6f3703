"""`simulate --grade`: rank a folder of policy files by a scenario's score.

The files are loaded only in the trials' own processes, so that none can stop the grading.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import structs

from ccbot_py.errors import CcbotError, UsageError
from ccbot_py.files import csv_cell
from ccbot_py.funnel.stats import Table, write_files
from ccbot_py.funnel.tables import Row, csv_text
from ccbot_py.simulation.api import plan_trials
from ccbot_py.simulation.folder import cleared
from ccbot_py.simulation.report import formatted
from ccbot_py.simulation.results import Grade, Grades, Simulation, Summary
from ccbot_py.simulation.summary import summarise
from ccbot_py.simulation.workers import play_apart
from ccbot_py.wording import shorten

TRIALS = 5
TIMEOUT = 60.0

_DEFAULT = "(default)"
_MEASURES = ("coverage", "freshness", "wasted", "violations", "requests")


def grade(
    folder: Path | str,
    scenario: str | Path = "assignment",
    *,
    months: int | None = None,
    seed: int = 1,
    trials: int | None = None,
    timeout: float = TIMEOUT,
    changes: Mapping[str, Any] | None = None,
    dir: Path | str | None = None,
    on_trial: Callable[[str], None] | None = None,
) -> Grades:
    """This runs the code in `folder`. `timeout` is the seconds that one trial may take."""
    if not timeout > 0:
        raise UsageError(f"--timeout cannot be {timeout:g}: give seconds above 0")
    folder = Path(folder).expanduser().absolute()
    files = _handed_in(folder, Path(dir).expanduser().absolute() if dir else None)
    problems = {name: "it is not a .py file" for name in files if not name.lower().endswith(".py")}
    entrants: dict[str, list[object]] = {_DEFAULT: []}
    entrants |= {name: [folder / name] for name in files if name not in problems}
    trials = TRIALS if trials is None else trials
    planned = plan_trials(entrants, scenario, months, seed, trials, changes)
    if not any(structs.astuple(planned[0].scenario.score)):
        raise UsageError(f"the scenario {scenario} has no [score]; see the scenario assignment")

    runs: list[Simulation] = []
    with cleared(dir) as root, closing(play_apart(planned, timeout, quiet=True)) as results:
        for trial, result in results:
            if not isinstance(result, CcbotError):
                runs.append(result.run)
            elif trial.name == _DEFAULT:
                raise type(result)(f"even the default policy failed: {result}")
            else:
                reason = shorten(str(result).replace(f"{folder}{os.sep}", ""), 400)
                problems.setdefault(trial.name, f"seed {trial.seed}: {reason}")
            if on_trial:
                on_trial(f"{trial.name}, {problems.get(trial.name, f'seed {trial.seed}: done')}")
        grades = _ranked(sorted(runs, key=lambda run: run.seed), problems)
        if dir is not None:
            write_files(root / "stats", {"grades.csv": _csv(grades)})
            grades.csv = str(root / "stats" / "grades.csv")
    return grades


def grade_table(grades: Grades) -> Table:
    def row(rank: int | None, name: str, summary: Summary) -> list[str]:
        values = [formatted(key, getattr(summary, key).mean) for key in ("score", *_MEASURES)]
        return [str(rank or ""), name, *values]

    rows = [row(each.rank, each.file, each.summary) for each in grades.grades if each.summary]
    rows.append(row(None, _DEFAULT, grades.default))
    failures = [f"{each.file} failed: {each.problem}" for each in grades.grades if each.problem]
    header = ["rank", "file", "score", *_MEASURES]
    return Table("Grades: means over all months and trials", header, rows, "\n".join(failures), 2)


def _handed_in(folder: Path, results: Path | None) -> list[str]:
    """Every file, also in subfolders, so that no student is passed over in silence."""
    if not folder.is_dir():
        raise UsageError(f"--grade {folder}: no such folder")
    paths = [path for path in folder.rglob("*") if path.is_file()]
    if results and results.is_relative_to(folder):
        ours = results / "stats" if results == folder else results
        paths = [path for path in paths if not path.is_relative_to(ours)]
    names = sorted(
        name.as_posix()
        for name in (path.relative_to(folder) for path in paths)
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    )
    if not any(name.lower().endswith(".py") for name in names):
        raise UsageError(f"--grade {folder}: it holds no .py file")
    return names


def _ranked(runs: list[Simulation], problems: Mapping[str, str]) -> Grades:
    summaries = {each.policy: each for each in summarise(runs) if each.policy not in problems}
    default = summaries.pop(_DEFAULT)
    scores = {name: each.score.mean for name, each in summaries.items() if each.score}
    grades = [
        # Equal scores share the better rank.
        Grade(name, 1 + sum(other > scores[name] for other in scores.values()), summaries[name])
        for name in sorted(scores, key=lambda name: (-scores[name], name))
    ]
    grades += [Grade(name, problem=problem) for name, problem in sorted(problems.items())]
    return Grades(grades, default)


def _csv(grades: Grades) -> str:
    numbers = ["score", "score_low", "score_high", *_MEASURES]
    rows: list[Row] = [["rank", "file", *numbers, "problem"]]
    for each in grades.grades:
        values: list[object] = [""] * len(numbers)
        if each.summary and (score := each.summary.score):
            means = [getattr(each.summary, measure).mean for measure in _MEASURES]
            values = [score.mean, score.low, score.high, *means]
        rows.append([each.rank, csv_cell(each.file), *values, csv_cell(each.problem)])
    return csv_text(rows)
