"""`ccbot check` and `ccbot explain`."""

import os
import sys
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from ccbot_py.cli import options as o
from ccbot_py.cli.output import print_json, remark, show

if TYPE_CHECKING:
    from ccbot_py.audit.findings.findings import Finding

app = typer.Typer()

LIVE_EXAMPLES = 3  # of one cause, printed while the crawl goes on


Many = list[str] | None
Expect = Annotated[
    Many, o.text_option("--expect", "GLOB", "Paths that must be archived with text.")
]
Forbid = Annotated[Many, o.text_option("--forbid", "GLOB", "Paths that must not be archived.")]
ForbidText = Annotated[
    Many, o.text_option("--forbid-text", "TEXT", "Text that must not be archived.")
]
Ignore = Annotated[Many, o.text_option("--ignore", "CODE[:GLOB]", "Leave these findings out.")]
Header = Annotated[
    Many, o.text_option("--header", "'NAME: VALUE'", "Sent to TARGET; never stored.")
]
FailOn = Annotated[
    str | None,
    o.text_option("--fail-on", "SEVERITY", "error (the default), warning, info or never."),
]
Baseline = Annotated[
    str | None, o.text_option("--baseline", "FILE", "Fail only on new findings and lost pages.")
]
SaveBaseline = Annotated[
    str | None, o.text_option("--save-baseline", "FILE", "Accept today's findings and pages.")
]
MinWords = Annotated[
    str | None, o.text_option("--min-words", "N", "Words of its own that an expected page needs.")
]
Markdown = Annotated[
    str | None, o.text_option("--markdown", "FILE", "Also write a summary for a pull request.")
]
Junit = Annotated[str | None, o.text_option("--junit", "FILE", "Also write JUnit XML.")]
Csv = Annotated[str | None, o.text_option("--csv", "FILE", "Also write the findings as CSV.")]
Pages = Annotated[
    str | None, o.text_option("--pages", "FILE", "Check only these pages: a list, or a CSV export.")
]
SuggestRobots = Annotated[
    str | None,
    o.text_option("--suggest-robots", "FILE", "Write a robots.txt that spares the site's sample."),
]
Resume = Annotated[bool, typer.Option("--resume", help="Continue an unfinished check.")]
Recheck = Annotated[
    bool, typer.Option("--recheck", help="Check again, and spare most pages that had no problem.")
]
Render = Annotated[bool, typer.Option("--render", help="Find what only a browser gets.")]
Training = Annotated[
    bool, typer.Option("--training", help="Tell what FineWeb's and C4's rules would keep.")
]


@app.command()
def check(
    context: typer.Context,
    targets: o.Targets = None,
    dir: o.Dir = o.DEFAULT_DIR,
    as_: o.As = None,
    map: o.Map = None,
    static_host: o.Host = None,
    robots: o.Robots = None,
    header: Header = None,
    expect: Expect = None,
    pages: Pages = None,
    min_words: MinWords = None,
    forbid: Forbid = None,
    forbid_text: ForbidText = None,
    ignore: Ignore = None,
    fail_on: FailOn = None,
    baseline: Baseline = None,
    save_baseline: SaveBaseline = None,
    junit: Junit = None,
    csv: Csv = None,
    markdown: Markdown = None,
    suggest_robots: SuggestRobots = None,
    resume: Resume = False,
    recheck: Recheck = False,
    render: Render = False,
    training: Training = False,
    seeds: o.Seeds = None,
    scope: o.Scope = None,
    delay: o.Delay = None,
    max_pages: o.MaxPages = None,
    max_pages_per_host: o.MaxPagesPerHost = None,
    max_depth: o.MaxDepth = None,
    time_limit: o.TimeLimit = None,
    rounds: o.Rounds = None,
    agent: o.Agent = None,
    contact: o.Contact = None,
    exact_user_agent: o.ExactUserAgent = False,
    insecure: o.Insecure = False,
    ranks: o.Ranks = None,
    now: o.Now = None,
    settings: o.SettingsFile = None,
    set: o.Set = None,
    json: o.Json = False,
) -> None:
    """Tell what CCBot gets from a site, why not, and what to change.

    Writes DIR/report.html. Exit status: 0 pass, 1 fail, 3 incomplete.
    """
    from ccbot_py.audit.api import outputs, prepare
    from ccbot_py.audit.check.run import run_check
    from ccbot_py.audit.reports.html import prepare_html_report
    from ccbot_py.cli.progress import showing
    from ccbot_py.pipeline.plan import parse_maps

    files = {"junit": junit, "csv": csv, "markdown": markdown}
    wanted = outputs(dir, baseline, save_baseline, _live_printer(), suggest_robots, **files)
    start = prepare(
        targets or (),
        header or (),
        resume,
        recheck,
        as_,
        pages,
        dir=dir,
        map=parse_maps(map or ()),
        seeds=seeds,
        robots=robots,
        now=now,
        settings=settings,
        values=o.flag_values(context),
    )
    prepare_html_report()
    start.plan.warn = remark
    with showing(start.plan.progress):
        result = run_check(start, wanted, render, training)
    if json:
        print_json(result)
    else:
        typer.echo(result.summary(colour=not os.environ.get("NO_COLOR")))
        show(False, None, [f"Report: {result.report.removeprefix(os.getcwd() + os.sep)}"])
    raise typer.Exit(result.exit_status)


@app.command()
def explain(
    url: Annotated[str, typer.Argument(metavar="URL", help="Or a path on the first seed's host.")],
    dir: o.Dir = o.DEFAULT_DIR,
    text: Annotated[bool, typer.Option("--text", help="Show all of the saved text.")] = False,
    json: o.Json = False,
) -> None:
    """Tell the story of one URL in the newest run or check."""
    from ccbot_py.audit.explain import explain

    story = explain.explain(url, dir)
    show(json, story, story.lines(text))


def _live_printer() -> Callable[["Finding"], None]:
    from ccbot_py.audit.reports.terminal import one_line

    causes: Counter[tuple[str, str]] = Counter()
    printed: set[Finding] = set()

    def tell(found: "Finding") -> None:
        if found not in printed and causes[found.code, found.message] < LIVE_EXAMPLES:
            causes[found.code, found.message] += 1
            printed.add(found)
            print(one_line(found), file=sys.stderr)

    return tell
