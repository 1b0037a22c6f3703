"""`ccbot crawl` and `ccbot demo`."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ccbot_py.cli import options as o
from ccbot_py.cli.output import remark, show
from ccbot_py.errors import UsageError

if TYPE_CHECKING:
    from ccbot_py.pipeline.plan import Plan
    from ccbot_py.spiders.messages import Order

app = typer.Typer()


@app.command()
def crawl(
    context: typer.Context,
    targets: o.Targets = None,
    dir: o.Dir = o.DEFAULT_DIR,
    seeds: o.Seeds = None,
    as_: o.As = None,
    map: o.Map = None,
    robots: o.Robots = None,
    static_host: o.Host = None,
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
    revisit: o.Revisit = False,
    refetch: o.Refetch = False,
    only_warc: o.OnlyWarc = False,
    cluster: o.Cluster = None,
    spider: Annotated[
        str | None,
        o.text_option("--spider", "NAME", "A Scrapy spider: its name, or FILE.py:CLASS."),
    ] = None,
    output: Annotated[
        list[str] | None,
        typer.Option("--output", "-o", metavar="FILE", help="Append the spider's items to FILE."),
    ] = None,
    overwrite_output: Annotated[
        list[str] | None,
        typer.Option("--overwrite-output", "-O", metavar="FILE", help="The same, replacing FILE."),
    ] = None,
    spider_args: Annotated[
        list[str] | None,
        typer.Option("--spider-arg", "-a", metavar="NAME=VALUE", help="An argument of the spider."),
    ] = None,
    spider_settings: Annotated[
        list[str] | None,
        typer.Option("--spider-setting", "-s", metavar="NAME=VALUE", help="A setting of Scrapy's."),
    ] = None,
    settings: o.SettingsFile = None,
    set: o.Set = None,
    json: o.Json = False,
) -> None:
    """Crawl as CCBot would, and write a release.

    Without a TARGET it continues the directory's CrawlDb, seeds and scope. An interrupted run
    is resumed.
    """
    from ccbot_py.pipeline.with_spider import spider_order

    values = _pairs("-a", spider_args), _pairs("-s", spider_settings)
    _run(o.plan_from(context), json, spider_order(spider, output, overwrite_output, *values))


def _pairs(flag: str, pairs: list[str] | None) -> dict[str, str]:
    values = {}
    for pair in pairs or ():
        name, equals, values[name] = pair.partition("=")
        if not equals:
            raise UsageError(f"{flag} {pair}: write it as NAME=VALUE")
    return values


@app.command()
def demo(
    dir: Annotated[
        Path, typer.Option("--dir", "-d", metavar="DIR", help="Where to write the crawls.")
    ] = Path("ccbot-demo"),
    json: o.Json = False,
) -> None:
    """Crawl a small built-in web, offline."""
    from ccbot_py.simulation import demo

    plan = demo.prepare(dir)
    show(False, None, [] if json else [demo.INTRODUCTION, ""])
    _run(plan, json)
    show(False, None, [] if json else demo.next_steps(dir, plan))


def _run(plan: "Plan", json: bool, order: "Order | None" = None) -> None:
    from ccbot_py.cli.progress import showing
    from ccbot_py.cli.summary import summary_lines
    from ccbot_py.pipeline.api import run_plan
    from ccbot_py.pipeline.result import NothingCrawled

    plan.warn = cache(remark)  # so that each is said once
    try:
        with showing(plan.progress):
            result = run_plan(plan, order)
    except NothingCrawled as error:
        show(json, error.result, [])
        raise
    for warning in result.warnings:
        plan.warn(warning)
    show(json, result, summary_lines(result))
    if json and not result.fetch_total:
        for line in summary_lines(result):
            remark(line)
