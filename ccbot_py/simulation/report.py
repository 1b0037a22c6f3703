"""A simulation's or a comparison's tables, CSV files and page."""

from collections.abc import Sequence
from pathlib import Path

from ccbot_py.funnel import series
from ccbot_py.funnel.stats import Table, reason_table, status_table, write_files, write_page
from ccbot_py.funnel.tables import Row, csv_files, csv_text
from ccbot_py.simulation.results import Comparison, Simulation
from ccbot_py.simulation.servers import Hit
from ccbot_py.simulation.truth import USEFUL, WASTED, Truth

_MEASURES = ("coverage", "freshness", "wasted")


def tables(result: Simulation | Comparison) -> list[Table]:
    if isinstance(result, Comparison):
        return [_comparison_table(result.runs)]
    rows = [
        [month.crawl, f"{sum(funnel.crawldb.values()):,}", *_measures(month), str(month.violations)]
        for funnel, month in zip(result.crawls, result.truth, strict=True)
    ]
    header = ["crawl", "CrawlDb", *_MEASURES, "politeness violations"]
    return [status_table(result.crawls), Table("What only a simulation knows", header, rows)]


def write_csv_files(folder: Path, run: Simulation) -> None:
    write_files(folder, csv_files(run.crawls) | {"simulation.csv": _truth_csv([run])})


def write_simulation_page(folder: Path, run: Simulation, log: Sequence[Hit], delay: float) -> Path:
    from ccbot_py.funnel.plots import funnel_pictures  # matplotlib is slow to import
    from ccbot_py.simulation import plots
    from ccbot_py.simulation.timeline import timeline

    pictures = [plots.quality([run]), plots.requests([run]), timeline(log, delay)]
    shown = [*tables(run), reason_table(run.crawls[-1])]
    return write_page(folder, _title(run), shown, funnel_pictures(run.crawls) + pictures)


def write_comparison(folder: Path, comparison: Comparison, pictures: bool) -> Path | None:
    runs = comparison.runs
    write_files(folder, {"simulation.csv": _truth_csv(runs)})
    if not pictures:
        return None
    from ccbot_py.simulation import plots

    drawn = [plots.quality(runs), plots.requests(runs), plots.last_statuses(runs)]
    return write_page(folder, _title(runs[0]), tables(comparison), drawn)


def _comparison_table(runs: Sequence[Simulation]) -> Table:
    def row(run: Simulation) -> list[str]:
        last = run.truth[-1]
        statuses = series.percentages(series.statuses(run.crawls[-1]))
        shares = [
            series.percentages(last.requests)["spam"],
            statuses["failed"],
            statuses["skipped"],
        ]
        violations = str(sum(month.violations for month in run.truth))
        return [run.policy, *_measures(last), *(f"{share:.1f}%" for share in shares), violations]

    header = ["policy", *_MEASURES, "spam", "failed", "skipped", "violations"]
    note = "Violations of politeness are counted over all months."
    return Table("The last month, by policy", header, [row(run) for run in runs], note)


def _truth_csv(runs: Sequence[Simulation]) -> str:
    columns = ("crawl", *_MEASURES, "violations")
    rows: list[Row] = [
        [run.policy, *(getattr(month, column) for column in columns), *month.requests.values()]
        for run in runs
        for month in run.truth
    ]
    return csv_text([["policy", *columns, *USEFUL, *WASTED], *rows])


def _measures(month: Truth) -> list[str]:
    return [f"{getattr(month, measure):.1%}" for measure in _MEASURES]


def _title(run: Simulation) -> str:
    return f"Simulation of {run.scenario}, seed {run.seed}"
