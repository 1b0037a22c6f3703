"""A user's spider as a source of work."""

import time
from collections.abc import Iterator
from dataclasses import replace

from ccbot_py.crawldb import so_far
from ccbot_py.errors import UsageError
from ccbot_py.fetch.feed import POLL_SECONDS
from ccbot_py.frontier.jobs import Job, PageJob
from ccbot_py.pipeline.budget import Budget
from ccbot_py.pipeline.source import Opening, Work
from ccbot_py.release.api import Release
from ccbot_py.spiders.link import SpiderLink
from ccbot_py.spiders.messages import Ask, Opened, Page, Stored
from ccbot_py.urls import parts


class SpiderSource:
    """Each round has the spider's open requests, and the due URLs too unless it chooses pages."""

    def __init__(self, spider: SpiderLink, opened: Opened, opening: Opening) -> None:
        self.cuts: dict[str, int] = {}
        self._spider, self._due, self._name_origin = spider, opening.due, opening.name_origin
        self._scope, self._settings = opening.generator.scope, opening.generator.settings
        self._root = opening.generator.store.directory.root
        self.take = opening.due.take
        opening.allow_domains(opened.allowed_domains)
        earlier = so_far.outcome_rows(opening.generator.store, opening.run)
        if earlier and opened.appended:
            raise UsageError(
                "this resumes an interrupted run, which gives all of its items again, so"
                f" {opened.appended[0]} could hold some twice; replace it with -O (in FEEDS,"
                " overwrite), or name a new file"
            )
        refusals = {self._out_of_bounds(url): url for url in spider.start_urls}
        if refusals and not refusals.keys() & {None, "opted-out", "robots-disallow"}:
            reason, url = refusals.popitem()
            message = f"every start URL is left out, such as {url} ({reason})"
            if reason == "unmapped":
                message += "; this directory reads only its mapped sites, so give another --dir"
            raise UsageError(message)
        spider.begin(self._root, self._refusal, earlier)

    def next_work(self, budget: Budget, carried: list[Job]) -> Work | None:
        spider = self._spider
        spider.budget_is_spent = lambda: budget.used_up([])
        work = self._work(budget, carried)
        if not work and not spider.chooses_pages:
            for page in self._pages_of_earlier_runs():
                self._wait_for_spider(budget, until_idle=False)
                if spider.has_closed or budget.stop.is_set():
                    break
                spider.give_earlier(page)
            work = self._work(budget, carried)
        if work:
            return replace(work, feed=spider)
        if not spider.has_closed and not budget.stop.is_set():
            spider.finish(budget.stop.is_set)
            if (limit := budget.used_up([])) and spider.unvisited:
                self.cuts[limit] = max(self.cuts.get(limit, 0), len(spider.unvisited))
        return None

    def _work(self, budget: Budget, carried: list[Job]) -> Work | None:
        spider = self._spider
        self._wait_for_spider(budget, until_idle=True)
        if spider.has_closed or budget.stop.is_set():
            return None
        targets = {job.url for job in carried if isinstance(job, PageJob)}
        depths = {url: depth for url, depth in spider.open_requests() if url not in targets}
        pages = [PageJob(url, depth, hops=0, listed=True) for url, depth in depths.items()]
        room = 0 if budget.used_up(carried) else int(min(budget.pages_after(carried), len(pages)))
        jobs = [*carried, *pages[:room]]
        if spider.chooses_pages:
            return Work(jobs, None, budget.all_that_is_left()) if jobs else None
        work = self._due.next_work(budget, jobs)
        self.cuts = self._due.cuts
        return work

    def _wait_for_spider(self, budget: Budget, until_idle: bool) -> None:
        """Until it has made its requests, or else until it has room for another page."""
        spider = self._spider
        while spider.is_busy and not budget.stop.is_set():
            if not until_idle and not spider.is_behind:
                return
            time.sleep(POLL_SECONDS)

    def _pages_of_earlier_runs(self) -> Iterator[Page]:
        """Those in scope that this run has not fetched again, as `ccbot export` would have them."""
        for page in Release(self._root).pages():
            if page.url not in self._spider.given and not self._scope.refusal(page.url):
                row = page.row
                stored = Stored(
                    self._root / row["filename"], int(row["offset"]), int(row["length"])
                )
                yield Page(page.url, 0, stored, is_earlier=True)

    def _refusal(self, ask: Ask) -> str | None:
        if ask.is_start:
            self._name_origin(parts.origin(ask.url))
        if ask.depth > self._settings.max_depth:
            return "max-depth"
        if ask.redirects > self._settings.max_redirects:
            return "redirect-limit"
        return self._out_of_bounds(ask.url)

    def _out_of_bounds(self, url: str) -> str | None:
        reason = self._scope.refusal(url)
        return None if reason == "suffix" else reason  # a guess about links; the spider knows
