"""The plots of Common Crawl's crawler metrics, with its published shares beside ours."""

import io
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from ccbot_py.funnel import glossary, series
from ccbot_py.funnel.counts import Funnel
from ccbot_py.funnel.published import COMMON_CRAWL
from ccbot_py.rank.publish import crawl_monday

# Okabe and Ito's colours, which stay apart for colour-blind readers.
GREEN, SKY, YELLOW, RED = "#009e73", "#56b4e9", "#f0e442", "#d55e00"
PINK, GREY, BLUE, ORANGE = "#cc79a7", "#b0b0b0", "#0072b2", "#e69f00"
STATUS_COLOURS = {
    "success": GREEN,
    "notmodified": SKY,
    "redirect": ORANGE,
    "failed": RED,
    "denied": PINK,
    "skipped": GREY,
}
_METRIC_COLOURS = {
    "fetch list": BLUE,
    "fetch total": "#222222",
    **{f"fetch {status}": colour for status, colour in STATUS_COLOURS.items()},
    "pages released": "#00513b",
}
_MAX_TICKS = 12


class Picture(NamedTuple):
    name: str  # of its file, without the suffix
    title: str
    caption: str
    png: bytes
    terms: Mapping[str, str] = {}  # what the words of its legend mean


class Stack(NamedTuple):
    """A bar a crawl, split into layers."""

    name: str
    title: str
    caption: str
    counts: Callable[[Funnel], series.Counts]
    layers: dict[str, str]  # with their colours, from the bottom up
    counted: str  # for the y axis
    terms: Mapping[str, str] = {}
    as_shares: bool = True


STACKS = (
    Stack(
        "fetch_status_percentage",
        "Fetch status",
        "Every URL that the fetcher processed ends in exactly one status.",
        series.statuses,
        STATUS_COLOURS,
        "share of the URLs processed",
        glossary.STATUSES,
    ),
    Stack(
        "crawldb_status",
        "CrawlDb size and states",
        "Counted before each crawl fetches, and stacked in lifecycle order: fetched pages, "
        "redirects, dead and duplicate URLs, and on top the frontier.",
        series.crawldb_states,
        {
            "fetched": GREEN,
            "notmodified": SKY,
            "redir_perm": ORANGE,
            "redir_temp": YELLOW,
            "gone": RED,
            "duplicate": PINK,
            "orphan": BLUE,
            "unfetched": GREY,
        },
        "URLs",
        glossary.STATES,
        as_shares=False,
    ),
    Stack(
        "url_protocols_percentage",
        "http and https",
        "The schemes of the distinct URLs that were released.",
        series.schemes,
        {"https": GREEN, "http": ORANGE},
        "share of the URLs released",
    ),
    Stack(
        "http_protocol_version",
        "HTTP versions",
        "Page responses of any status; robots.txt and sitemaps are left out.",
        series.http_versions,
        {"h2": GREEN, "http/1.1": SKY, "http/1.0": RED},
        "share of the responses",
    ),
    Stack(
        "tls_protocol_version",
        "TLS versions",
        "The same responses. A folder or an app answers without TLS.",
        series.tls_versions,
        {"TLSv1.3": GREEN, "TLSv1.2": SKY, "(no SSL/TLS)": ORANGE},
        "share of the responses",
    ),
    Stack(
        "ip_address_version",
        "IP versions",
        "The same responses, where they came from an address.",
        series.ip_versions,
        {"IPv4": SKY, "IPv6": GREEN},
        "share of the responses",
    ),
)


def funnel_pictures(funnels: Sequence[Funnel]) -> list[Picture]:
    return [_metrics(funnels), *(_stacked(funnels, stack) for stack in STACKS)]


def new_figure(height: float = 3.8) -> Figure:
    # Not through pyplot, which keeps global state and may want a screen.
    figure = Figure(figsize=(9, height), dpi=100)
    figure.subplots_adjust(left=0.1, right=0.8, top=1 - 0.45 / height, bottom=0.9 / height)
    return figure


def finish(
    figure: Figure, name: str, title: str, caption: str, terms: Mapping[str, str] | None = None
) -> Picture:
    figure.suptitle(title, x=0.02, horizontalalignment="left", fontweight="bold")
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return Picture(name, title, caption, png.getvalue(), terms or {})


def legend(axes: Axes, reverse: bool = False) -> None:
    """To the right of the plots."""
    labelled = axes.get_legend_handles_labels()
    axes.figure.legend(*labelled, loc="center right", frameon=False, fontsize=9, reverse=reverse)


def crawl_axis(axes: Axes, crawl_ids: Sequence[str], ticks: int = _MAX_TICKS) -> list[int]:
    """Label the x axis with the crawls' dates. Returns where each one stands."""
    days = [crawl_monday(crawl_id).toordinal() for crawl_id in crawl_ids]
    labelled: dict[int, str] = {}
    for day, crawl_id in zip(days, crawl_ids, strict=True):
        if not labelled or day - max(labelled) >= (days[-1] - days[0]) / (ticks + 3):
            labelled[day] = f"{crawl_monday(crawl_id):%d %b %Y}".lstrip("0")
    axes.set_xticks(list(labelled), labelled.values(), rotation=35, ha="right")
    axes.set_xlabel("Monday of the crawl's week")
    return days


def count_axis(axes: Axes) -> None:
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))


def _metrics(funnels: Sequence[Funnel]) -> Picture:
    figure = new_figure()
    axes = figure.subplots()
    counts = [series.metrics(funnel) for funnel in funnels]
    if len(funnels) == 1:  # one point makes no line
        sizes = list(counts[0].values())
        bars = axes.barh(list(counts[0]), sizes, color=list(_METRIC_COLOURS.values()))
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.set(xticks=[], xlabel=f"URLs in {funnels[0].crawl}", xlim=(0, max(*sizes, 1)))
        axes.invert_yaxis()
        figure.subplots_adjust(left=0.17, right=0.88)
    else:
        days = crawl_axis(axes, [funnel.crawl for funnel in funnels])
        for name, colour in _METRIC_COLOURS.items():
            style = ".--" if name in ("fetch list", "pages released") else ".-"
            axes.plot(days, [crawl[name] for crawl in counts], style, color=colour, label=name)
        count_axis(axes)
        axes.set_ylabel("URLs")
        legend(axes)
    caption = "fetch total = fetch list + followed redirects = the sum of the six statuses."
    return finish(figure, "metrics", "Crawler metrics", caption, glossary.METRICS)


def _stacked(funnels: Sequence[Funnel], stack: Stack) -> Picture:
    figure = new_figure()
    ours, theirs = figure.subplots(1, 2, width_ratios=[9, 1], gridspec_kw={"wspace": 0.08})
    days = crawl_axis(ours, [funnel.crawl for funnel in funnels])
    gap = min((later - day for day, later in pairwise(days)), default=7)
    counts = [stack.counts(funnel) for funnel in funnels]
    values = [series.percentages(crawl) if stack.as_shares else crawl for crawl in counts]
    _bars(ours, days, 0.85 * gap, values, stack)
    margin = gap * max(0.6, 3 - len(days) / 2)
    ours.set_xlim(days[0] - margin, days[-1] + margin)
    ours.set_ylabel(stack.counted)
    if stack.as_shares:
        ours.set_ylim(0, 100)
        ours.yaxis.set_major_formatter(PercentFormatter())
    else:
        count_axis(ours)
    if not any(any(crawl.values()) for crawl in counts):
        ours.text(0.5, 0.5, "nothing to count", ha="center", transform=ours.transAxes)

    _bars(theirs, [0], 1, [series.percentages(stack.counts(COMMON_CRAWL))], stack, labelled=True)
    theirs.set(ylim=(0, 100), yticks=[])
    theirs.set_xticks([0], [f"Common Crawl\n{crawl_monday(COMMON_CRAWL.crawl):%b %Y}"])
    theirs.spines["left"].set_visible(False)
    legend(ours, reverse=True)
    return finish(figure, stack.name, stack.title, stack.caption, stack.terms)


def _bars(
    axes: Axes,
    places: Sequence[int],
    width: float,
    values: Sequence[Mapping[str, float]],
    stack: Stack,
    labelled: bool = False,
) -> None:
    bottom = np.zeros(len(places))
    for name, colour in stack.layers.items():
        heights = [crawl[name] for crawl in values]
        bars = axes.bar(places, heights, width, bottom, color=colour, label=name)
        if labelled or (stack.as_shares and len(places) <= _MAX_TICKS):
            labels = [f"{share:.0f}%" if share >= 4.5 else "" for share in heights]
            axes.bar_label(bars, labels, label_type="center", fontsize=8)
        bottom += heights
