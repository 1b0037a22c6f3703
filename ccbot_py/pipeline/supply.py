"""The CrawlDb as the fetcher's supply: fetch lists out, journals in."""

import itertools
from pathlib import Path

from ccbot_py.crawldb.depth import shorten_depths
from ccbot_py.crawldb.fetchlist import key_set, read_fetch_list, write_fetch_list
from ccbot_py.crawldb.generate import Generator, Selection
from ccbot_py.crawldb.merge import Merger
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.crawldb.update import fold_journal
from ccbot_py.frontier.supply import KeySet, Past
from ccbot_py.outcomes import FetchItem


class RunSupply:
    def __init__(self, merger: Merger, generator: Generator, run: Run, by_hand: bool) -> None:
        self._merger = merger
        self._generator = generator
        self._store = merger.store
        self._settings = merger.settings
        self._run = run
        self.by_hand = by_hand  # one fetch list, and the user runs `update`
        self._journals = itertools.count(self._store.manifest.journal)
        self._position = 0
        self._outcomes_at_list = -1
        self.expand = not by_hand and self._settings.rounds is None
        self.cuts: dict[str, int] = {}  # due URLs that the last selection left out, by cause
        self.known = self.done = self.listed = KeySet()

    def start(self) -> bool:
        """Take up the pending fetch list, or make one. Returns whether there is one."""
        if self.expand or not self._store.manifest.fetch_list:
            return self._next_list(out_of_time=False)
        self._load_keys(new_list=True)
        return True

    def journal_folder(self) -> Path:
        return self._store.directory.journal(next(self._journals))

    def read(self, limit: int) -> list[FetchItem]:
        items = read_fetch_list(self._store, self._position, limit)
        self._position += len(items)
        return items

    def checkpoint(self, relist: bool) -> bool:
        with self._store.in_background():
            self._fold()
            if relist:
                self._write(self._select())
            else:
                self._load_keys(new_list=False)
        return relist

    def next_round(self, out_of_time: bool) -> bool:
        if self.by_hand:
            return False
        self._fold()
        return self._next_list(out_of_time)

    def past(self) -> Past:
        if not self._store.manifest.has_rows(self._run):
            return Past()
        store = self._store
        outcomes, requests = store.outcomes([self._run.id]), store.requests([self._run.id])
        taken = store.rows(f"""
            SELECT {schema.HOST.format(url="url")}, count(*) FROM {outcomes}
            GROUP BY ALL ORDER BY ALL""")
        targets = store.rows(f"""
            SELECT target, depth, hops FROM {outcomes}
            WHERE followed AND target NOT IN (SELECT url FROM {outcomes}) ORDER BY seq""")
        sitemaps = store.rows(f"""
            SELECT url, coalesce(sitemaps, if(target IS NULL, [], [target])) FROM {requests}
            WHERE kind = 'sitemap' AND started IS NOT NULL""")
        items = [FetchItem(url, depth=d, hops=hops + 1, listed=False) for url, d, hops in targets]
        return Past(dict(taken), items, dict(sitemaps))

    def _fold(self) -> None:
        fold_journal(self._merger)
        self._generator.ranks.folded()

    def _next_list(self, out_of_time: bool) -> bool:
        run, settings = self._run, self._settings
        selection = self._select()
        if "max_depth" in selection.cuts and run.outcomes and shorten_depths(self._store, run.id):
            selection = self._select()
        self.cuts = selection.cuts
        if not selection.size:
            return False
        if out_of_time:
            cause = "time_limit"
        elif settings.rounds is not None and run.rounds >= settings.rounds:
            cause = "rounds"
        elif run.outcomes == self._outcomes_at_list:
            cause = "hosts_per_domain"  # the frontier, which knows more, took none of the last list
        else:
            run.rounds += 1
            self._write(selection)
            return True
        self.cuts[cause] = self.cuts.get(cause, 0) + selection.size
        return False

    def _select(self) -> Selection:
        settings, run = self._settings, self._run
        left = None if settings.max_pages is None else max(settings.max_pages - run.outcomes, 0)
        # When the frontier takes in links as it finds them, it also applies the budget.
        if settings.rounds is None or run.rounds >= settings.rounds:
            return self._generator.select(run, 0 if left == 0 else None)
        limits = [limit for limit in (left, settings.top_n) if limit is not None]
        return self._generator.select(run, min(limits, default=None))

    def _write(self, selection: Selection) -> None:
        write_fetch_list(self._store, self._run, selection)
        self._store.directory.commit()
        self._position, self._outcomes_at_list = 0, self._run.outcomes
        self._load_keys(new_list=True)

    def _load_keys(self, new_list: bool) -> None:
        store = self._store
        if self.expand:
            self.known = key_set(store, store.crawldb())
        if self._run.outcomes:
            self.done = key_set(store, store.crawldb(), f"last_run = {self._run.id}")
        if new_list and (fetch_list := store.manifest.fetch_list):
            self.listed = key_set(store, store.table(fetch_list.parts, {"key": "UBIGINT"}))
