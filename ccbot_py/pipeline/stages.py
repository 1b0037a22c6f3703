"""A run from start to end: inject, the crawl loop, then dedup, rank and release.

Each stage is also a command of its own.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from ccbot_py.archive import journal
from ccbot_py.crawldb.cleanup import STALE_DAYS, Cleanup, cleanup
from ccbot_py.crawldb.dedup import dedup
from ccbot_py.crawldb.explain import ScoreStory, explain
from ccbot_py.crawldb.fetchlist import write_fetch_list
from ccbot_py.crawldb.generate import Generator, Selection
from ccbot_py.crawldb.inject import inject, seed_origins, seed_urls
from ccbot_py.crawldb.merge import Merger
from ccbot_py.crawldb.ranking import GRAPH_CRAWLS, Ranks, link_graph
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.crawldb.store.manifest import Run, crawl_id
from ccbot_py.crawldb.store.sql import Store, map_here, open_store
from ccbot_py.crawldb.store.views import state_counts
from ccbot_py.crawldb.update import journal_rows, update
from ccbot_py.errors import RunError, UsageError
from ccbot_py.exchange import Exchange
from ccbot_py.frontier.assignment import RunRules
from ccbot_py.funnel.counts import Funnel
from ccbot_py.loops import LoopThread
from ccbot_py.outcomes import STATUSES
from ccbot_py.pipeline import remembered, runs
from ccbot_py.pipeline.budget import Budget
from ccbot_py.pipeline.catch_up import catch_up
from ccbot_py.pipeline.crawl import crawl_loop
from ccbot_py.pipeline.due_urls import DueUrls, WholeLists, select
from ccbot_py.pipeline.executor import Executor
from ccbot_py.pipeline.fetch_step import FetchStep
from ccbot_py.pipeline.fetch_task import ForRun
from ccbot_py.pipeline.plan import Plan
from ccbot_py.pipeline.probe import probe
from ccbot_py.pipeline.result import CrawlResult, NothingCrawled, add_changes, describe_run, failure
from ccbot_py.pipeline.seeding import Seeding
from ccbot_py.pipeline.setup import Setup
from ccbot_py.pipeline.source import Opening, Source
from ccbot_py.pipeline.task_folder import take_over
from ccbot_py.policies.load import load_policy
from ccbot_py.rank.publish import write_graph
from ccbot_py.settings.load import checked
from ccbot_py.settings.model import Settings
from ccbot_py.transport.router import Router
from ccbot_py.urls import parts

NO_LANGUAGES = 'languages are left out; to detect them, run in the clone: pip install ".[language]"'


@contextmanager
def open_stages(plan: Plan) -> Iterator["Stages"]:
    """Lock the plan's directory, and take in whatever an earlier command left in its journal."""
    directory = Directory(plan.directory)
    try:
        if plan.urls or plan.typed or plan.seeds_file or plan.mounts:
            directory.create()
        with directory.writing(), open_store(directory, directory.scratch / "spill") as store:
            take_over(directory)
            stages = Stages(plan, store)
            with stages.held:
                stages.update()
                yield stages
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        cause = str(error).splitlines()[0]
        raise RunError(f"{cause}; once that is put right, the same command resumes") from error


class Stages:
    """The stages of one command. It holds the directory's lock, and no journal is left unfolded
    when it is made."""

    def __init__(self, plan: Plan, store: Store) -> None:
        self.plan = plan
        self.store = store
        self.held = ExitStack()  # locks, until the command ends
        self._seeding = Seeding(plan, store)
        self._new_sites = bool(store.manifest.open_run) and self._seeding.names_new_sites()
        self._chosen = checked(runs.chosen_for(store.directory, plan, self._new_sites))
        of_source = plan.source.settings if plan.source else {}
        self.settings = settings = Settings(**self._chosen | of_source)
        if settings.min_interval_days > settings.max_interval_days:
            raise UsageError("setting min_interval_days is above max_interval_days")
        if settings.ranks and not Path(settings.ranks).expanduser().is_file():
            raise UsageError(f"--ranks {settings.ranks}: no such file")
        scoring = load_policy("scoring", settings.scoring)
        self._merger = Merger(store, settings, scoring, load_policy("schedule", settings.schedule))
        self._ranks = Ranks(store, scoring, settings.ranks)
        self._last_run: Run | None = None
        self.warnings: list[str] = []
        self.updated = 0  # outcomes that were still in a journal

    @cached_property
    def setup(self) -> Setup:
        """Made on first use, which must come after `inject`."""
        manifest, origins = self.store.manifest, list(seed_origins(self.store))
        remembered.remember_sources(manifest, self.plan, self._seeding.origins, origins)
        starts = self.plan.source.start_urls if self.plan.source else []
        origins += map(parts.origin, starts)
        return Setup(
            self.plan, self.settings, manifest, origins, chain(seed_urls(self.store), starts)
        )

    @cached_property
    def generator(self) -> Generator:
        return Generator(
            self.store, self.settings, self.setup.scope, self._merger.scoring, self._ranks
        )

    def crawl(self) -> CrawlResult:
        """One whole run. If `plan.stop` is set meanwhile, the run stays open, to be resumed."""
        self._end_other_run(staged=False)
        self._inject()
        self._warn_of_lost_settings()
        open_run = self.store.manifest.open_run
        run = self._run(staged=False)
        try:
            cuts = self._crawl_loop(run)
        except KeyboardInterrupt:
            self.store.directory.load()  # it may have come in the middle of an update
            self.store.spread(map_here, 1)
            update(self._merger)
            raise
        if not (interrupted := self.plan.stop.is_set()):
            self.dedup()
            if not self.settings.only_warc and self.store.manifest.unreleased:
                self.release(rebuild=False)
        result = describe_run(self.store, run, self.setup.scope, cuts)
        result.resumed, result.interrupted = open_run is run, interrupted
        result.virtual_clock, result.warnings = self.setup.router.in_process, self.warnings
        result.host_notes = self.setup.router.notes()
        if not self.plan.home:  # a check surveys the folders itself
            result.unapplied_rules = [rule.what for rule in self.setup.router.unapplied()]
        if result.pages_released and not self.settings.only_warc and not find_spec("pycld2"):
            result.warnings.append(NO_LANGUAGES)
        result.remembered = {
            name: value
            for name, value in self._chosen.items()
            if name not in self.plan.settings
            and getattr(self.settings, name) == value != getattr(Settings(), name)
        }
        if not interrupted:
            runs.end(self.store.manifest)
            self.store.directory.commit()
            if problem := failure(self.store, run, result):
                raise NothingCrawled(problem, result)
            if run.all_due:
                self.plan.progress.stage = "comparing"
                add_changes(self.store, run, result, self.settings.workers)
        return result

    def inject(self) -> int:
        """Returns how many URLs are new."""
        added = self._inject()
        self._commit()
        return added

    def update(self) -> None:
        self.updated += update(self._merger)

    def generate(self) -> Selection:
        run = self._run(staged=True)
        selection = select(self.generator, self._merger, run, self._list_limit())
        if selection.size:
            write_fetch_list(self.store, run, selection)
        else:
            runs.end(self.store.manifest)
        self._commit()
        return selection

    def explain(self, url: str) -> ScoreStory:
        """What `generate` would make of a URL. Nothing is committed."""
        run = self._run(staged=True)
        return explain(self.generator, run, self.generator.select(run, self._list_limit()), url)

    def _list_limit(self) -> int | None:
        limits = [n for n in (self.settings.max_pages, self.settings.top_n) if n is not None]
        return min(limits, default=None)

    def fetch(self) -> Funnel:
        """Fetch the pending list, if there is one. Returns the run's funnel so far."""
        manifest = self.store.manifest
        if not (run := manifest.open_run) or not manifest.fetch_list:
            return Funnel(crawl_id(time.time()), status=dict.fromkeys(STATUSES, 0))
        self._warn_of_lost_settings()
        catch_up(self.plan, self._merger, self.setup.scope, run)
        executor = self._prepare_to_fetch(run)
        self._fetch_step(run, self._budget(run, max_pages=None), executor).fetch_pending_list()
        manifest.fetch_list = None
        self._commit()
        pending = [folder / journal.OUTCOMES for folder in self.store.directory.journals()]
        tables = [
            self.store.outcomes([run.id]),
            *(journal_rows(p, schema.OUTCOMES) for p in pending),
        ]
        return Funnel.count(self.store, [run], f"(FROM {' UNION ALL FROM '.join(tables)})")

    def rank(self) -> Path | None:
        """Write the web graph of the last crawls. Returns the domain ranks file."""
        self.plan.progress.stage = "ranking"
        crawls = self.store.manifest.crawl_ids()[-GRAPH_CRAWLS:]
        root = self.store.directory.root
        return write_graph(root, crawls, link_graph(self.store)) if crawls else None

    def adopt_ranks(self) -> int:
        """Make later runs use the ranks file of these settings, or none. Returns how many of
        the CrawlDb's domains it ranks."""
        lasting = self.store.manifest.settings
        lasting.pop("ranks", None)
        if self.settings.ranks:
            self._ranks.bring_up_to_date()
            lasting["ranks"] = str(Path(self.settings.ranks).expanduser().absolute())
        self.store.directory.commit()
        return len(self._ranks.positions.known)

    def dedup(self) -> dict[str, int]:
        self.plan.progress.stage = "deduplicating"
        return dedup(self.store, self._latest_time())

    def cleanup(
        self, days: float = STALE_DAYS, gone: bool = False, dry_run: bool = False
    ) -> Cleanup:
        return cleanup(self.store, self._latest_time(), days, gone, dry_run)

    def release(self, rebuild: bool) -> None:
        from ccbot_py.release.build import build_release

        manifest = self.store.manifest
        self.rank()
        self.plan.progress.stage = "indexing"
        root, crawls = self.store.directory.root, None if rebuild else manifest.unreleased
        build_release(root, crawls, rebuild, self.store.map, self.settings.workers)
        manifest.unreleased = []
        if manifest.open_run and manifest.open_run.staged:
            runs.end(manifest)
        self.store.directory.commit()

    def probe(
        self, url: str, user_agent: str | None = None, router: Router | None = None
    ) -> Exchange:
        """After `crawl`: one request that waits its turn and is not recorded. Raises FetchError."""
        assert self._last_run
        home = self.plan.home or self.plan.directory
        return self._loop.run(probe(self.setup, self._last_run, home, url, user_agent, router))

    @cached_property
    def _loop(self) -> LoopThread:
        return self.held.enter_context(LoopThread())

    def _inject(self) -> int:
        """Nothing is committed, so seeds that the checks in `setup` refuse leave no trace."""
        self.plan.progress.stage = "injecting"
        seeding = self._seeding
        added = inject(self._merger, seeding.seeds(), float(self.plan.now or time.time()))
        self.warnings += seeding.check(self.setup)
        return added

    def _end_other_run(self, staged: bool) -> None:
        """End the open run, unless this command continues it."""
        manifest = self.store.manifest
        if run := manifest.open_run:
            # `crawl` takes over stages run by hand only to fetch the list that they left.
            by_hand_done = run.staged and not staged and not manifest.fetch_list
            if by_hand_done or not runs.continues(run, self.plan, self._new_sites):
                runs.end(manifest)

    def _run(self, staged: bool) -> Run:
        manifest = self.store.manifest
        self._end_other_run(staged)
        run = manifest.open_run or runs.begin(manifest, self.plan, state_counts(self.store), staged)
        run.staged &= staged
        run.robots_token = self.setup.identity.token
        remembered.remember_settings(manifest, self._chosen)
        catch_up(self.plan, self._merger, self.setup.scope, run)
        return run

    def _commit(self) -> None:
        remembered.remember_settings(self.store.manifest, self._chosen)
        self.store.directory.commit()

    def _crawl_loop(self, run: Run) -> dict[str, int]:
        """Returns how many due URLs each budget left out."""
        executor = self._prepare_to_fetch(run)
        kind = DueUrls if self.settings.rounds is None else WholeLists
        source: Source = kind(self.generator, self._merger, run)
        if self.plan.source:
            widen = self.setup.name_origin, self.setup.allow_domains
            source = self.plan.source.open(Opening(source, self.generator, run, *widen))
        budget = self._budget(run, self.settings.max_pages)
        crawl_loop(source, budget, self._fetch_step(run, budget, executor), self._merger)
        return source.cuts

    def _prepare_to_fetch(self, run: Run) -> Executor:
        self.setup.must_have_sources()
        remembered.must_have_secrets(self.store.manifest, self.plan)
        if not self.setup.router.in_process:
            self._be_the_only_fetcher()
        if warning := self.setup.ignored_proxy():
            self._warn_now(warning)
        self._last_run = run
        # Each task may send one request to an address, and they cannot see each other's.
        per_address = self.settings.max_per_address
        if (self.settings.groups or 1) > per_address and self.setup.identity.leaves_loopback:
            raise UsageError(
                f"with groups = {self.settings.groups}, one address could get as many requests at"
                " once; raise max_per_address to that, or lower groups"
            )
        return self._executor()

    def _warn_of_lost_settings(self) -> None:
        run = self.store.manifest.open_run
        if run and (warning := remembered.lost_settings(run, self._chosen)):
            self._warn_now(warning)

    def _warn_now(self, warning: str) -> None:
        """While the user can still stop the run."""
        self.warnings.append(warning)
        self.plan.warn(warning)

    def _budget(self, run: Run, max_pages: int | None) -> Budget:
        clock = runs.clocks(run, self.setup.router.in_process)
        return Budget(run, clock, self.plan.stop, max_pages, self.settings.time_limit)

    def _fetch_step(self, run: Run, budget: Budget, executor: Executor) -> FetchStep:
        plan, setup, settings = self.plan, self.setup, self.settings
        rules = RunRules(
            settings,
            setup.scope,
            self._merger.scoring,
            self._ranks.weigh,
            setup.identity.token,
            setup.identity.delay,
            run.id,
            budget.deadline,
            plan.link_filter,
        )
        for_run = ForRun(setup, self.store, run, rules, plan.watcher, plan.recall, plan.signals)
        groups = settings.groups or min(executor.groups, settings.max_per_address)
        return FetchStep(for_run, budget, executor, self._merger, groups)

    def _executor(self) -> Executor:
        if not self.plan.cluster:
            return Executor(self.plan, self.store.directory)
        from ccbot_py.pipeline.cluster import open_cluster

        return self.held.enter_context(open_cluster(self.plan, self.store, self.setup))

    def _be_the_only_fetcher(self) -> None:
        """A check has a directory of its own, but the same hosts as the crawl beside it."""
        home = self.plan.home or self.plan.directory
        try:
            self.held.enter_context(FileLock(home / "state" / "fetcher.lock", blocking=False))
        except Timeout:
            raise RunError(f"{home} is locked: another ccbot is fetching for it") from None

    def _latest_time(self) -> float:
        """A crawl that was left alone for a year has not thereby lost its links."""
        clocks = [run.clock for run in self.store.manifest.runs[-1:]]
        return float(max([*clocks, self.plan.now or 0.0]))
