"""`ccbot simulate`: months of crawling on a generated web."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ccbot_py.cli.options import Dir, Json
from ccbot_py.cli.output import remark, show
from ccbot_py.errors import UsageError

app = typer.Typer()

_SCENARIO = (
    "common-crawl-2026 (the default), classroom, donated-seeds, link-farms, revisits, cleanup,"
    " assignment or a file."
)
_POLICY = (
    "file.py, file.py:Class, harmonic, pagerank, breadth-first, random, adaptive, fixed or"
    " no-backoff."
)
_RIVALS = "With --compare: policies, or the groups ranking, revisits and back-off."
_GRADE = "Rank the policy files in FOLDER, and test its labs. This runs their code."
_TIMEOUT = "With --grade: the seconds that a policy has on one web.  [default: 60]"


@app.command()
def simulate(
    rivals: Annotated[list[str] | None, Argument(metavar="[POLICY...]", help=_RIVALS)] = None,
    scenario: Annotated[str | None, Option(metavar="NAME", help=_SCENARIO)] = None,
    months: Annotated[int | None, Option(metavar="N", help="Monthly crawls.")] = None,
    seed: Annotated[int, Option(metavar="S", help="Another seed is another web.")] = 1,
    trials: Annotated[
        int | None, Option(metavar="N", help="Run on N webs, from --seed up, and sum them up.")
    ] = None,
    policy: Annotated[list[str] | None, Option("--policy", metavar="POLICY", help=_POLICY)] = None,
    compare: Annotated[
        bool, Option("--compare", help="Run each policy on the same web; all, if none is named.")
    ] = False,
    grade: Annotated[Path | None, Option(metavar="FOLDER", help=_GRADE)] = None,
    timeout: Annotated[float | None, Option(metavar="S", help=_TIMEOUT)] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A scenario's key, or a setting."),
    ] = None,
    directory: Dir = Path("ccbot-simulation"),
    as_json: Json = False,
) -> None:
    """Months of crawling on a generated web, with no network."""
    from ccbot_py.settings.load import FIELDS
    from ccbot_py.simulation.scenario import parse_changes

    if grade and (compare or policy or rivals):
        raise UsageError("--grade takes its policies from one folder; name no others")
    if rivals and not compare:
        raise UsageError(f"{rivals[0]}: put --scenario, --policy or --compare before it")
    if timeout is not None and not grade:
        raise UsageError("--timeout goes with --grade")
    for name in map(str.upper, FIELDS):
        if f"CCBOT_{name}" in os.environ:  # the same seed must give everyone the same result
            remark(f"A simulation ignores CCBOT_{name}; give it with --set.")
    given = {"scenario": scenario, "months": months, "trials": trials, "timeout": timeout}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    options |= {"seed": seed, "changes": parse_changes(assignments or ()), "dir": directory}
    if grade:
        _grade(grade, options, as_json)
    else:
        named = [name for each in rivals or () for name in each.split(",") if name]
        _simulate(named + (policy or []), compare, options, as_json)


def _simulate(policies: list[str], compare: bool, options: dict[str, Any], as_json: bool) -> None:
    from ccbot_py.simulation import api
    from ccbot_py.simulation.report import tables
    from ccbot_py.simulation.results import Comparison, notes_of

    options["on_month"] = lambda name, month: remark(
        f"{name} policy, {month.crawl}: {month.fetch_total:,} URLs"
    )
    with redirect_stdout(sys.stderr):  # what a policy prints is no part of the result
        result = (
            api.compare(policies or ["all"], **options)
            if compare
            else api.simulate(policy=policies, **options)
        )
    if isinstance(result, Comparison):
        for note in notes_of(result.runs):
            remark(note)
    replay = Path(str(result.page)).with_name("replay.html")
    parts = [table.text() for table in tables(result)]
    parts.append(f"Replay: {replay}\nPlots and CSV files: {result.page}")
    show(as_json, result, "\n\n".join(parts).splitlines())


def _grade(folder: Path, options: dict[str, Any], as_json: bool) -> None:
    from ccbot_py.simulation.grade_report import tables
    from ccbot_py.simulation.grading import grade

    grades = grade(folder, on_trial=remark, **options)
    parts = [table.text() for table in tables(grades)]
    parts.append(f"Why each file scored as it did: {grades.page}\nCSV file: {grades.csv}")
    show(as_json, grades, "\n\n".join(parts).splitlines())
