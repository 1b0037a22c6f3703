"""A simulation's or a comparison's tables, CSV files and pages."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ccbot_py.files import csv_cell
from ccbot_py.funnel.stats import Table, reason_table, status_table, write_files, write_page
from ccbot_py.funnel.tables import Row, csv_files, csv_text
from ccbot_py.simulation import glossary
from ccbot_py.simulation.ranking import TOP, leaders
from ccbot_py.simulation.replay.page import write_replay
from ccbot_py.simulation.results import Comparison, Simulation, Summary, Trials, by_policy
from ccbot_py.simulation.summary import verdicts
from ccbot_py.simulation.trial import Played
from ccbot_py.simulation.truth import USEFUL, WASTED, Truth

_QUALITY = ("coverage", "freshness", "wasted")
_NUMBER_FORMATS = {"score": "{:,.1f}", "violations": "{:,.1f}", "requests": "{:,.0f}"}


def tables(result: Simulation | Comparison) -> list[Table]:
    if not isinstance(result, Comparison | Trials):
        return [status_table(result.crawls), _truth_table(result)]
    shown = [_summary_table(result.summary)]
    runs = by_policy(result.runs)[result.runs[0].policy]
    if any(domain.farm for run in runs for domain in run.ranks):
        shown.append(_ranking_table(runs))
    return shown


def formatted(measure: str, value: float) -> str:
    return _NUMBER_FORMATS.get(measure, "{:.1%}").format(value)


def write_csv_files(folder: Path, runs: Sequence[Simulation]) -> None:
    """The funnel's files describe the first run, whose crawl is in the directory."""
    write_files(folder, csv_files(runs[0].crawls))
    write_truth(folder, runs)


def write_truth(folder: Path, runs: Sequence[Simulation]) -> None:
    columns = ("crawl", *_QUALITY, "violations")
    rows: list[Row] = [["policy", *columns, *USEFUL, *WASTED, "seed", "score"]]
    for run in runs:
        for month in run.truth:
            values = [*(getattr(month, column) for column in columns), *month.requests.values()]
            rows.append([csv_cell(run.policy), *values, run.seed, month.score])
    write_files(folder, {"simulation.csv": csv_text(rows)})


def write_pages(folder: Path, result: Simulation | Comparison, played: Sequence[Played]) -> Path:
    """Write the report and the replay. Returns the report."""
    from ccbot_py.funnel.plots import funnel_pictures  # matplotlib is slow to import
    from ccbot_py.simulation import plots

    runs = [each.run for each in played]
    first, last = runs[0], runs[-1]
    shown, pictures = tables(result), [plots.quality(runs), plots.requests(runs)]
    if isinstance(result, Comparison):
        pictures.append(plots.statuses(runs))
    else:
        pictures = funnel_pictures(first.crawls) + pictures + played[0].pictures
        if isinstance(result, Trials):
            shown += tables(first)
        shown.append(reason_table(first.crawls[-1]))

    title = f"Simulation of {first.scenario}, seed {first.seed}"
    write_replay(folder, title, [scene for each in played for scene in each.scenes])
    if last.seed != first.seed:
        title = f"Simulation of {first.scenario}, seeds {first.seed} to {last.seed}"
    links = {"replay.html": f"Watch the crawler decide: a replay of seed {first.seed}"}
    return write_page(folder, title, shown, pictures, links=links)


def _truth_table(run: Simulation) -> Table:
    scores = [month.score for month in run.truth if month.score is not None]
    measures = ["score", *_QUALITY] if scores else list(_QUALITY)

    def row(month: Truth, known: int) -> list[str]:
        values = [formatted(measure, getattr(month, measure)) for measure in measures]
        requests = sum(month.requests.values())
        return [month.crawl, f"{known:,}", f"{requests:,}", *values, f"{month.violations:,}"]

    known = [sum(funnel.crawldb.values()) for funnel in run.crawls]
    terms = {"CrawlDb": "The URLs that the crawler knew when the month began"}
    terms |= {name: glossary.MEASURES[name] for name in ("requests", *measures, "violations")}
    return Table(
        "What only a simulation knows",
        ["crawl", "CrawlDb", "requests", *measures, "politeness violations"],
        list(map(row, run.truth, known)),
        f"The score is the mean of the months: {fmean(scores):,.1f}." if scores else "",
        terms=terms | _policy_terms([run.policy]),
    )


def _summary_table(summaries: Sequence[Summary]) -> Table:
    measures = [measure for measure in glossary.MEASURES if getattr(summaries[0], measure)]
    trials = len(summaries[0].coverage.trials)
    parts = ("mean", "low", "high") if trials > 1 else ("mean",)
    rows = [
        [
            summary.policy if part == "mean" else f"  {part}est trial",
            *(formatted(measure, getattr(getattr(summary, measure), part)) for measure in measures),
        ]
        for summary in summaries
        for part in parts
    ]
    return Table(
        "Means over all months" + (f" and {trials} trials" if trials > 1 else ""),
        ["policy", *measures],
        rows,
        "\n".join(verdicts(summaries)) if len(summaries) > 1 else "",
        terms=_policy_terms([summary.policy for summary in summaries])
        | {measure: glossary.MEASURES[measure] for measure in measures},
    )


def _ranking_table(runs: Sequence[Simulation]) -> Table:
    """`runs` are one policy's trials."""

    def cells(ranking: str) -> list[str]:
        return [
            f"{getattr(each, ranking):>2} {each.domain}{' (farm)' if each.farm else ''}"
            for each in leaders(runs[0].ranks, ranking)
        ]

    def farms(ranking: str) -> str:
        counts = (sum(each.farm for each in leaders(run.ranks, ranking)) for run in runs)
        return f"{fmean(counts):.2g}"

    return Table(
        f"The best domains after the last month, as {runs[0].policy} found seed {runs[0].seed}",
        ["by harmonic centrality", "by PageRank"],
        [list(pair) for pair in zip(cells("harmonic"), cells("pagerank"), strict=True)],
        f"Farm domains in the top {TOP}{', on average over the trials' if len(runs) > 1 else ''}:"
        f" {farms('harmonic')} by harmonic centrality, {farms('pagerank')} by PageRank.",
        text_columns=2,
        terms=glossary.RANKINGS,
    )


def _policy_terms(policies: Sequence[str]) -> dict[str, str]:
    names = (name for policy in policies for name in policy.split("+"))
    return {name: glossary.POLICIES.get(name, "A policy of your own") for name in names}
