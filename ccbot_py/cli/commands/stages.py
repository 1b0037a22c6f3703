"""The stages of a crawl, one at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Context, Option

from ccbot_py import wording
from ccbot_py.cli import options as o
from ccbot_py.cli.output import remark, show

if TYPE_CHECKING:
    from ccbot_py.pipeline.plan import Plan
    from ccbot_py.pipeline.stages import Stages

app = typer.Typer()


@contextmanager
def _stages(context: Context, plan: "Plan | None" = None) -> Iterator["Stages"]:
    from ccbot_py.cli.progress import showing
    from ccbot_py.pipeline.stages import open_stages

    plan = plan or o.plan_from(context)
    plan.warn = remark
    with showing(plan.progress), open_stages(plan) as stages:
        yield stages


@app.command()
def inject(
    context: Context,
    targets: o.Targets = None,
    dir: o.Dir = o.DEFAULT_DIR,
    seeds: o.Seeds = None,
    as_: o.As = None,
    map: o.Map = None,
    robots: o.Robots = None,
    scope: o.Scope = None,
    agent: o.Agent = None,
    contact: o.Contact = None,
    now: o.Now = None,
    settings: o.SettingsFile = None,
    set: o.Set = None,
    json: o.Json = False,
) -> None:
    """Add seeds to the CrawlDb."""
    with _stages(context) as stages:
        added, size = stages.inject(), stages.store.manifest.size
    for warning in stages.warnings:
        remark(warning)
    show(json, {"injected": added, "crawldb": size}, [f"{added:,} new; the CrawlDb has {size:,}"])


@app.command()
def generate(
    context: Context,
    dir: o.Dir = o.DEFAULT_DIR,
    explain: Annotated[
        str | None, Option(metavar="URL", help="Only show this URL's score and what cuts it.")
    ] = None,
    map: o.Map = None,
    scope: o.Scope = None,
    max_pages: o.MaxPages = None,
    max_pages_per_host: o.MaxPagesPerHost = None,
    max_depth: o.MaxDepth = None,
    ranks: o.Ranks = None,
    agent: o.Agent = None,
    contact: o.Contact = None,
    now: o.Now = None,
    revisit: o.Revisit = False,
    refetch: o.Refetch = False,
    settings: o.SettingsFile = None,
    set: o.Set = None,
    json: o.Json = False,
) -> None:
    """Make a fetch list of the best due URLs."""
    from ccbot_py.cli.summary import limit_lines
    from ccbot_py.simulation.folder import as_simulated
    from ccbot_py.urls.normalize import parse_target

    plan = as_simulated(o.plan_from(context))
    if explain:
        with _stages(context, plan) as stages:
            story = stages.explain(parse_target(explain))
        return show(json, story, story.lines())
    with _stages(context, plan) as stages:
        selection = stages.generate()
    lines = [
        f"{wording.count(selection.size, 'URL')} on the fetch list",
        *limit_lines(selection.cuts),
    ]
    show(json, {"fetch_list": selection.size, "limits": selection.cuts}, lines)


@app.command()
def fetch(
    context: Context,
    dir: o.Dir = o.DEFAULT_DIR,
    map: o.Map = None,
    robots: o.Robots = None,
    scope: o.Scope = None,
    delay: o.Delay = None,
    max_pages_per_host: o.MaxPagesPerHost = None,
    time_limit: o.TimeLimit = None,
    agent: o.Agent = None,
    contact: o.Contact = None,
    exact_user_agent: o.ExactUserAgent = False,
    insecure: o.Insecure = False,
    now: o.Now = None,
    only_warc: o.OnlyWarc = False,
    settings: o.SettingsFile = None,
    set: o.Set = None,
    json: o.Json = False,
) -> None:
    """Fetch the fetch list into a segment."""
    from ccbot_py.cli.summary import funnel_lines

    with _stages(context) as stages:
        funnel = stages.fetch()
    nothing = "There is no fetch list; ccbot generate makes one."
    show(json, funnel, funnel_lines(funnel) if funnel.fetch_total else [nothing])


@app.command()
def update(
    context: Context,
    dir: o.Dir = o.DEFAULT_DIR,
    now: o.Now = None,
    settings: o.SettingsFile = None,
    set: o.Set = None,
    json: o.Json = False,
) -> None:
    """Fold outcomes and links into the CrawlDb."""
    with _stages(context) as stages:
        outcomes, size = stages.updated, stages.store.manifest.size
    line = f"{wording.count(outcomes, 'outcome')} applied; the CrawlDb has {size:,}"
    show(json, {"outcomes": outcomes, "crawldb": size}, [line])


@app.command()
def rank(
    context: Context,
    dir: o.Dir = o.DEFAULT_DIR,
    ranks: o.Ranks = None,
    now: o.Now = None,
    settings: o.SettingsFile = None,
    set: o.Set = None,
    json: o.Json = False,
) -> None:
    """Write the web graph and its ranks.

    With --ranks, later runs go by that file instead, until ccbot rank is run without it.
    """
    plan = o.plan_from(context)
    plan.settings.setdefault("ranks", "")
    with _stages(context, plan) as stages:
        ranked = stages.adopt_ranks()
        path = Path(stages.settings.ranks) if stages.settings.ranks else stages.rank()
    lines = [f"Domain ranks are in {path}" if path else "Nothing has been fetched yet."]
    if stages.settings.ranks:
        lines.append(f"It ranks {wording.count(ranked, 'domain')} of this CrawlDb.")
    show(json, {"ranks": path and str(path)}, lines)


@app.command()
def dedup(
    context: Context,
    dir: o.Dir = o.DEFAULT_DIR,
    now: o.Now = None,
    settings: o.SettingsFile = None,
    set: o.Set = None,
    json: o.Json = False,
) -> None:
    """Mark duplicates and orphans."""
    with _stages(context) as stages:
        marked = stages.dedup()
    duplicates = wording.count(marked["duplicates"], "duplicate")
    show(json, marked, [f"{duplicates}, {wording.count(marked['orphans'], 'orphan')}"])


@app.command()
def cleanup(
    context: Context,
    dir: o.Dir = o.DEFAULT_DIR,
    days: Annotated[
        float | None,
        Option(
            min=0, max=1e6, metavar="N", help="Stale means not linked for so long. [default: 395]"
        ),
    ] = None,
    gone: Annotated[bool, Option("--gone", help="Also remove every db_gone URL.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
    now: o.Now = None,
    settings: o.SettingsFile = None,
    set: o.Set = None,
    json: o.Json = False,
) -> None:
    """Remove orphans and stale URLs from the CrawlDb."""
    from ccbot_py.crawldb.cleanup import STALE_DAYS

    with _stages(context) as stages:
        result = stages.cleanup(STALE_DAYS if days is None else days, gone, dry_run)
    lines = [
        f"{'Would remove' if dry_run else 'Removed'} {wording.count(result.removed, 'URL')},"
        f" leaving {result.remaining:,}",
        *(f"  {count:,} {state}" for state, count in result.states.items()),
        *(f"  such as {url}" for url in result.examples),
    ]
    if result.spared:
        lines.append(f"Kept until a crawl has asked for them once more: {result.spared:,}")
    show(json, result, lines)


@app.command()
def release(
    context: Context,
    dir: o.Dir = o.DEFAULT_DIR,
    now: o.Now = None,
    settings: o.SettingsFile = None,
    set: o.Set = None,
    json: o.Json = False,
) -> None:
    """Rebuild WAT, WET and indexes from the WARCs."""
    from ccbot_py.release.index.zipnum import indexed_crawls

    with _stages(context) as stages:
        stages.release(rebuild=True)
        crawls = sorted(indexed_crawls(stages.store.directory.root))
    show(json, {"crawls": crawls}, [f"Released {', '.join(crawls) or 'nothing'}"])
