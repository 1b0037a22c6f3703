"""A plan's seeds, and what a user must be told about those that will not be fetched."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from ccbot_py.crawldb.inject import seed_origins
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.errors import UsageError
from ccbot_py.pipeline.plan import Plan
from ccbot_py.pipeline.remembered import is_remote, portable_sources, refuse_stand_ins
from ccbot_py.pipeline.setup import Setup
from ccbot_py.transport.router import start_page
from ccbot_py.urls import parts
from ccbot_py.urls.seeds import Seed, read_seeds

# A long seed list is judged by its first lines; `generate` judges every URL.
CHECKED_SEEDS = 10_000

WHY = {
    "unmapped": "it is outside what --as or --map covers in this directory",
    "opted-out": "it is in the opt-out ledger",
    "robots-disallow": "robots.txt has disallowed it since it was archived",
    "excluded": "the setting exclude matches it",
    "suffix": "images, media, archives, styles and scripts are not crawled",
}


class Seeding:
    """The seeds of one command: those typed, and those of its seeds file."""

    def __init__(self, plan: Plan, store: Store) -> None:
        self._plan = plan
        self._store = store
        self._first: list[str] = []
        # Those that the command names. A seeds file adds to them as it is read.
        mapped = [mount.prefix for mount in plan.mounts if mount.prefix]
        self.origins = set(map(parts.origin, plan.typed + mapped))

    def names_new_sites(self) -> bool:
        known = set(seed_origins(self._store))
        file = read_seeds(self._plan.seeds_file) if self._plan.seeds_file else ()
        urls = chain(self._plan.urls, (seed.url for seed in file))
        if any(parts.origin(url) not in known for url in urls):
            return True
        sources = self._store.manifest.mounts
        return any(
            is_remote(new) and new != sources.get(prefix)
            for prefix, new in portable_sources(self._plan).items()
        )

    def seeds(self) -> Iterator[Seed]:
        for seed in self._all():
            if len(self._first) < CHECKED_SEEDS:
                self._first.append(seed.url)
            yield seed
        if not self._first and self._plan.seeds_file:
            raise UsageError(f"{self._plan.seeds_file} holds no seeds")
        if not self._first and not self._plan.typed and not self._store.manifest.size:
            raise UsageError("nothing to crawl: give a URL, a folder with --as, or --seeds FILE")

    def check(self, setup: Setup) -> list[str]:
        """Warnings about the seeds. It is an error if none of them can be fetched."""
        refused = {url: why for url in self._first if (why := setup.scope.refusal(url))}
        typed = self._plan.typed + self._first[len(self._plan.urls) :]
        refuse_stand_ins(self._store.manifest, self._plan, typed)
        examples = {reason: url for url, reason in reversed(refused.items())}
        warnings = [
            f"the seed {examples[reason]}{f' (and {count - 1} more)' if count > 1 else ''}"
            f" is left out: {WHY.get(reason, f'the URL filter says {reason}')}"
            for reason, count in Counter(refused.values()).items()
        ]
        hopeless = len(refused) == len(set(self._first)) < CHECKED_SEEDS
        # An owner's wish is no mistake in the command, which a monthly job goes on giving.
        if refused and hopeless and not examples.keys() & {"opted-out", "robots-disallow"}:
            raise UsageError(warnings[0])
        return warnings

    def _all(self) -> Iterator[Seed]:
        plan = self._plan
        yield from map(Seed, plan.urls)
        if plan.seeds_file:
            for seed in read_seeds(plan.seeds_file):
                self.origins.add(parts.origin(seed.url))
                yield seed
        elif not plan.urls:
            yield from map(Seed, self._unseeded_mounts())

    def _unseeded_mounts(self) -> list[str]:
        """`--map` alone names what to crawl, unless it only redirects a crawl that has seeds."""
        mounts = [mount for mount in self._plan.mounts if mount.prefix]
        query = f"""
            SELECT count(*) FROM {self._store.crawldb()}
            WHERE starts_with(url, ?) AND (seed_score IS NOT NULL OR fetch_time IS NOT NULL)"""
        if any(self._store.value(query, mount.prefix) for mount in mounts):
            return []
        return list(map(start_page, mounts))
