"""`ccbot simulate`: months of crawling on a generated web."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ccbot_py.cli.options import Dir, Json
from ccbot_py.cli.output import remark, show
from ccbot_py.errors import UsageError

app = typer.Typer()

_SCENARIO = "common-crawl-2026, classroom, donated-seeds, link-farms, revisits, cleanup or a file."
_POLICY = "file.py:Class, harmonic, pagerank, breadth-first, random, adaptive, fixed or no-backoff."
_RIVALS = "With --compare: policies, or the groups ranking, revisits and back-off."


@app.command()
def simulate(
    rivals: Annotated[list[str] | None, Argument(metavar="[POLICY...]", help=_RIVALS)] = None,
    scenario: Annotated[str, Option(metavar="NAME", help=_SCENARIO)] = "common-crawl-2026",
    months: Annotated[int | None, Option(metavar="N", help="Monthly crawls.")] = None,
    seed: Annotated[int, Option(metavar="S", help="Another seed is another web.")] = 1,
    policy: Annotated[list[str] | None, Option("--policy", metavar="POLICY", help=_POLICY)] = None,
    compare: Annotated[
        bool, Option("--compare", help="Run each policy on the same web; all, if none is named.")
    ] = False,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A scenario's key, or a setting."),
    ] = None,
    directory: Dir = Path("ccbot-simulation"),
    as_json: Json = False,
) -> None:
    """Months of crawling on a generated web, with no network."""
    from ccbot_py.simulation import api
    from ccbot_py.simulation.report import tables
    from ccbot_py.simulation.scenario import parse_changes

    if rivals and not compare:
        raise UsageError(f"{rivals[0]}: put --scenario, --policy or --compare before it")
    options: dict[str, Any] = {
        "months": months,
        "seed": seed,
        "changes": parse_changes(assignments or ()),
        "dir": directory,
        "on_month": lambda name, month: remark(
            f"{name} policy, {month.crawl}: {month.fetch_total:,} URLs"
        ),
    }
    named = [name for each in rivals or () for name in each.split(",") if name] + (policy or [])
    result = (
        api.compare(named or ["all"], scenario, **options)
        if compare
        else api.simulate(scenario, policy=named, **options)
    )
    parts = [*(table.text() for table in tables(result)), f"Plots and CSV files: {result.page}"]
    show(as_json, result, "\n\n".join(parts).splitlines())
