"""Pictures of what only a simulation knows."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.ticker import PercentFormatter

from ccbot_py.funnel import series
from ccbot_py.funnel.plots import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    STATUS_COLOURS,
    YELLOW,
    Picture,
    crawl_axis,
    finish,
    legend,
    new_figure,
)
from ccbot_py.simulation.results import Simulation

_POLICY_COLOURS = (BLUE, ORANGE, GREEN, PINK, RED, SKY, "#222222", GREY)
_REQUEST_COLOURS = {
    "new": GREEN,
    "changed": "#7fcfb9",
    "unchanged": SKY,
    "duplicate": BLUE,
    "spam": "#8c6d31",
    "trap": YELLOW,
    "empty": GREY,
    "redirect": ORANGE,
    "missing": "#f4a582",
    "refused": PINK,
    "overloaded": RED,
}


def quality(runs: Sequence[Simulation]) -> Picture:
    figure = new_figure(3.4)
    panels = figure.subplots(1, 3, gridspec_kw={"wspace": 0.35})
    for axes, measure in zip(panels, ("coverage", "freshness", "wasted"), strict=True):
        days = crawl_axis(axes, [month.crawl for month in runs[0].truth], ticks=1)
        for run, colour in zip(runs, cycle(_POLICY_COLOURS)):
            shares = [getattr(month, measure) for month in run.truth]
            axes.plot(days, shares, ".-", color=colour, label=_label(run), clip_on=False)
        axes.set_title(measure, fontsize=10)
        axes.set_ylim(0, 1)
        axes.grid(axis="y", color="#e8e8e8")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.subplots_adjust(top=0.8)
    legend(panels[0])
    caption = (
        "Coverage: important pages that the crawler has a copy of. Freshness: its copies that "
        "equal the live page. Wasted: the month's page requests that brought nothing new."
    )
    return finish(figure, "quality", "Coverage, freshness and waste", caption)


def requests(runs: Sequence[Simulation]) -> Picture:
    counts = [run.truth[-1].requests for run in runs]
    title = "What the last month's page requests brought"
    caption = "From the servers' log. Only new and changed pages are of use."
    return _bar_a_policy(runs, counts, _REQUEST_COLOURS, "requests", title, caption)


def last_statuses(runs: Sequence[Simulation]) -> Picture:
    counts = [series.statuses(run.crawls[-1]) for run in runs]
    caption = "The same web and the same month under each policy."
    title = "Fetch status in the last month"
    return _bar_a_policy(runs, counts, STATUS_COLOURS, "statuses", title, caption)


def _bar_a_policy(
    runs: Sequence[Simulation],
    counts: Sequence[series.Counts],
    colours: dict[str, str],
    name: str,
    title: str,
    caption: str,
) -> Picture:
    figure = new_figure(max(2.6, 1.2 + 0.45 * len(runs)))
    axes = figure.subplots()
    places, left = np.arange(len(runs)), np.zeros(len(runs))
    for layer, colour in colours.items():
        shares = [series.percentages(run)[layer] for run in counts]
        bars = axes.barh(places, shares, 0.7, left, color=colour, label=layer)
        labels = [f"{share:.0f}" if share >= 2.5 else "" for share in shares]
        axes.bar_label(bars, labels, label_type="center", fontsize=8)
        left += shares
    axes.set_yticks(places, [_label(run) for run in runs])
    axes.set(xlim=(0, 100), ylim=(len(runs) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter())
    figure.subplots_adjust(left=0.15, right=0.83)
    legend(axes)
    return finish(figure, name, title, caption)


def _label(run: Simulation) -> str:
    return run.policy[:18].replace("$", r"\$")  # matplotlib reads $ as mathematics
