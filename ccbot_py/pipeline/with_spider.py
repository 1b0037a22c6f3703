"""A run with `--spider`: of a site, or of an archive without any request."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import structs

from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.errors import CcbotError, UsageError
from ccbot_py.pipeline.plan import Plan
from ccbot_py.pipeline.result import CrawlResult
from ccbot_py.pipeline.source import OtherSource
from ccbot_py.pipeline.stages import open_stages
from ccbot_py.release.later_runs import since_archived
from ccbot_py.settings.load import checked
from ccbot_py.settings.model import FOREVER, LARGEST_PAGE, Settings
from ccbot_py.spiders.messages import Opened, Order
from ccbot_py.transport.sources import is_archive
from ccbot_py.urls import parts
from ccbot_py.wording import count

Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None

# Where the user and the spider both have a value, the more polite one holds.
MORE_POLITE = {"min_delay": max, "concurrency": min, "max_per_address": min}
# Otherwise the user's holds, in place of this setting of the spider's.
OVERRULED = {
    "agent": "USER_AGENT",
    "content_limit": "DOWNLOAD_MAXSIZE",
    "max_redirects": "REDIRECT_MAX_TIMES",
    "response_timeout": "DOWNLOAD_TIMEOUT",
}


def spider_order(
    spider: object,
    output: Files = None,
    overwrite_output: Files = None,
    arguments: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Order | None:
    if spider is None:
        if output or overwrite_output or arguments or settings:
            raise UsageError(
                "-o, -O, -a and -s go with --spider; for the pages' text, use ccbot export"
            )
        return None
    spider = os.fspath(spider) if isinstance(spider, os.PathLike) else spider
    files = _names(output), _names(overwrite_output)
    return Order(spider, dict(arguments or {}), dict(settings or {}), *files)


def crawl_with_spider(plan: Plan, order: Order) -> CrawlResult:
    from ccbot_py.pipeline.spider_source import SpiderSource  # few runs need these
    from ccbot_py.spiders.link import SpiderLink

    if plan.cluster or (plan.settings.get("groups") or 1) > 1:
        raise UsageError(
            "a spider runs in one process, so not with --cluster or groups; crawl on the cluster"
            " first, then give that directory to the spider as its target"
        )
    order = structs.replace(order, settings=plan.settings.get("scrapy", {}) | order.settings)
    spider = SpiderLink(order, Settings(**plan.settings).spider_timeout)
    try:
        opened = spider.open()
        settings, overruled = _settings_for_run(opened, plan.settings)
        # An interrupted run's pace was chosen for its own servers.
        name = " ".join([opened.name, *map(parts.origin, spider.start_urls[:1])])
        source = OtherSource(
            name, partial(SpiderSource, spider, opened), spider.start_urls, settings
        )
        plan = replace(plan, source=source, typed=plan.typed + spider.start_urls)
        is_replay = bool(plan.mounts) and all(is_archive(source) for _, source in plan.mounts)
        warnings: list[str] = []
        with ExitStack() as stack:
            if is_replay:
                scratch = Path(stack.enter_context(TemporaryDirectory(prefix="ccbot-")))
                plan, warnings = _over_archive(plan, scratch, opened.chooses_pages)
            result = stack.enter_context(open_stages(plan)).crawl()
    except BaseException:
        with suppress(CcbotError):  # the first error is the one to tell
            spider.close("error")
        raise
    result.spider = spider.close("shutdown" if result.interrupted else "finished")
    result.spider.replaced = sorted(result.spider.replaced + overruled)
    if is_replay:
        result.directory, result.robots_files, result.spider.archived_headers = "", {}, []
    result.warnings += warnings
    return result


def _settings_for_run(opened: Opened, users: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Ours, as the spider asks for them; and those of its settings that the user's overrule."""
    settings: dict[str, Any] = {"scrapy": {}, "groups": None} | checked(opened.settings)
    overruled = []
    if "max_per_address" in settings:
        users = {"max_per_address": Settings().max_per_address} | users
    for name in settings.keys() & users.keys() - {"scrapy", "groups"}:
        if name in MORE_POLITE:
            settings[name] = MORE_POLITE[name](settings[name], users[name])
        elif settings.pop(name) != users[name] and name in OVERRULED:
            overruled.append(OVERRULED[name])
    if opened.chooses_pages:
        settings["sitemaps"] = False
    return settings, overruled


def _over_archive(plan: Plan, scratch: Path, chooses_pages: bool) -> tuple[Plan, list[str]]:
    """The plan, and warnings. Only the items are kept, so a spider can be run again and again."""
    from ccbot_py.transport.local.replay import ArchivedPages

    pages = ArchivedPages([(prefix, Path(str(source))) for prefix, source in plan.mounts])
    # robots.txt had its say when the archive was made, and no server is asked now.
    (no_rules := scratch / "robots.txt").touch()
    closed, unconfirmed = set(), set()
    for prefix, source in plan.mounts:
        if root := _crawl_directory_of(Path(str(source))):
            since = since_archived(root)
            closed |= pages.renamed(prefix, since.disallowed)
            unconfirmed |= pages.renamed(prefix, since.unconfirmed)
    held = pages.urls()
    urls = [url for url in held if url not in closed]
    warnings = []
    if left_out := len(held) - len(urls):
        warnings.append(
            f"robots.txt has since disallowed {count(left_out, 'page')}, left out here too"
        )
    if older := len(unconfirmed.intersection(urls)):
        warnings.append(
            f"the archive has only an older copy of {count(older, 'page')},"
            " as the latest visit failed or broke off"
        )
    settings = {"max_pages_per_host": FOREVER, "sitemaps": False, "backoff_on": "never"}
    plan = replace(
        plan,
        directory=scratch / "crawl",
        disallowed=frozenset(closed),
        urls=plan.urls if chooses_pages else list(dict.fromkeys(plan.urls + urls)),
        robots_file=plan.robots_file or no_rules,
        recall=partial(pages.recall, limit=LARGEST_PAGE),
        settings=settings | plan.settings | {"only_warc": True},
    )
    return plan, warnings


def _crawl_directory_of(archive: Path) -> Path | None:
    return next((each for each in (archive, *archive.parents) if Directory(each).exists), None)


def _names(files: Files) -> list[str]:
    if isinstance(files, str | os.PathLike):
        return [os.fspath(files)]
    return [os.fspath(each) for each in files or ()]
