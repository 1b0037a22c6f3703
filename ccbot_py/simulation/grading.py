"""`simulate --grade`: rank a folder's policy files by a scenario's score, and test its labs.

Each file runs as a guest, in a process where no score is worked out; see `guests/`.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import structs

from ccbot_py.errors import CcbotError, UsageError
from ccbot_py.simulation import grade_report
from ccbot_py.simulation.api import plan_trials
from ccbot_py.simulation.folder import cleared
from ccbot_py.simulation.grade_report import DEFAULT
from ccbot_py.simulation.labs import api as labs
from ccbot_py.simulation.results import Grade, Grades, Simulation, notes_of
from ccbot_py.simulation.scenario import Score
from ccbot_py.simulation.summary import summarise
from ccbot_py.simulation.trial import Trial
from ccbot_py.simulation.workers import play_apart
from ccbot_py.wording import shorten

TRIALS = 5
TIMEOUT, MAX_TIMEOUT = 60.0, 86400.0
_CRAWL_SECONDS = 600.0  # that a trial may take besides its policy's own time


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
    """This runs the code in `folder`. `timeout` is the seconds that a policy has on one web."""
    if not 0 < timeout <= MAX_TIMEOUT:
        raise UsageError(f"--timeout cannot be {timeout:g}: give seconds above 0, up to a day")
    folder = Path(folder).expanduser().absolute()
    files = _handed_in(folder, Path(dir).expanduser().absolute() if dir else None)
    problems = {name: "it is not a .py file" for name in files if not name.lower().endswith(".py")}
    kinds = {name: labs.lab_of(folder / name) for name in files if name not in problems}
    entrants: dict[str, list[object]] = {DEFAULT: []}
    entrants |= {name: [] for name, lab in kinds.items() if lab is None}
    trials = TRIALS if trials is None else trials
    planned = plan_trials(entrants, scenario, months, seed, trials, changes)
    worth = planned[0].scenario.score
    if not any(structs.astuple(worth)):
        raise UsageError(f"the scenario {scenario} has no [score]; see the scenario assignment")
    tell = on_trial or (lambda _: None)

    with cleared(dir, grading=True) as root:
        runs = _play(planned, folder, timeout, problems, tell) if len(entrants) > 1 else []
        for note in notes_of(runs):
            tell(note)
        grades = _ranked(runs, problems, worth)
        for name, lab in kinds.items():
            if lab:
                result = labs.examine(lab, folder / name, seed, labs.TIMEOUT)
                grades.labs.append(structs.replace(result, file=name))
                tell(f"{name}: {result.tally}")
        if dir is not None:
            grade_report.write(root / "stats", grades, runs, worth)
    return grades


def _play(
    planned: list[Trial],
    folder: Path,
    timeout: float,
    problems: dict[str, str],
    tell: Callable[[str], None],
) -> list[Simulation]:
    """The trials that ended well. Why the others did not is added to `problems`."""
    for trial in planned:
        if trial.name != DEFAULT:
            trial.handed_in, trial.timeout = str(folder / trial.name), timeout
    runs = []
    with closing(play_apart(planned, timeout + _CRAWL_SECONDS, quiet=True)) as results:
        for trial, result in results:
            if not isinstance(result, CcbotError):
                runs.append(result.run)
            elif trial.name == DEFAULT:
                raise type(result)(f"even the default policy failed: {result}")
            else:
                reason = shorten(str(result).replace(f"{folder}{os.sep}", ""), 400)
                problems.setdefault(trial.name, f"seed {trial.seed}: {reason}")
            tell(f"{trial.name}, {problems.get(trial.name, f'seed {trial.seed}: done')}")
    return sorted(runs, key=lambda run: run.seed)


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


def _ranked(runs: list[Simulation], problems: Mapping[str, str], worth: Score) -> Grades:
    summaries = {each.policy: each for each in summarise(runs) if each.policy not in problems}
    default = summaries.pop(DEFAULT, None)
    scores = {name: each.score.mean for name, each in summaries.items() if each.score}
    grades = [
        # Equal scores share the better rank.
        Grade(name, 1 + sum(other > scores[name] for other in scores.values()), summaries[name])
        for name in sorted(scores, key=lambda name: (-scores[name], name))
    ]
    for each in grades:
        assert each.summary and default
        each.why = grade_report.why(each.summary, default, worth)
    grades += [Grade(name, problem=problem) for name, problem in sorted(problems.items())]
    return Grades(grades, default)
