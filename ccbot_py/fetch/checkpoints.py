"""Hand the journal to the CrawlDb now and then, while fetching goes on into the next journal."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from ccbot_py.fetch.recorder import Recorder
from ccbot_py.frontier.discovery import Discovery
from ccbot_py.frontier.queues import CAPACITY, Frontier
from ccbot_py.frontier.supply import Supply

# What the fetcher remembers grows with these, and a checkpoint lets it forget.
MAX_ROWS = 100_000
MAX_URLS = 500_000
MAX_SECONDS = 30.0  # so that `ccbot db` shows a slow crawl's progress


class Checkpoints:
    def __init__(
        self,
        supply: Supply,
        recorder: Recorder,
        frontier: Frontier,
        discovery: Discovery,
        virtual: bool,
    ) -> None:
        self._supply = supply
        self._recorder = recorder
        self._frontier = frontier
        self._discovery = discovery
        self._virtual = virtual  # then nothing may depend on how long a checkpoint takes
        self._folding: asyncio.Future[bool] | None = None
        self._folded_urls: set[str] = set()
        self._began = time.monotonic()
        self._due = self._began + MAX_SECONDS
        self.list_is_read = False

    @property
    def busy(self) -> bool:
        """While this holds, the CrawlDb belongs to another thread."""
        return self._folding is not None

    async def keep_up(self) -> None:
        rows, urls = self._recorder.rows, len(self._discovery)
        fullness = max(rows / MAX_ROWS, urls / MAX_URLS)
        if self._folding:
            if self._folding.done() or fullness >= 3:
                await self.finish()
        elif rows and (fullness >= 1 or (not self._virtual and time.monotonic() >= self._due)):
            relist = self._discovery.expand and self._frontier.overflowed
            self._frontier.overflowed = False
            await self._begin(partial(self._supply.checkpoint, relist))
            if self._virtual:
                await self.finish()
        elif not self.list_is_read and len(self._frontier.waiting) <= CAPACITY // 2:
            self.read_list()

    def read_list(self) -> None:
        items = self._supply.read(CAPACITY // 2)
        self.list_is_read = not items
        for item in items:
            self._discovery.listed(item)

    async def next_round(self, out_of_time: bool) -> bool:
        """The frontier is empty. Returns whether the CrawlDb has more."""
        await self._begin(partial(self._supply.next_round, out_of_time))
        return await self.finish()

    async def finish(self) -> bool:
        """Wait for the checkpoint under way, if any. Returns whether it made a fetch list."""
        if not self._folding:
            return False
        folding, self._folding = self._folding, None
        if has_new_list := await folding:
            self.list_is_read = False
        self._frontier.taken -= self._folded_urls
        self._folded_urls = set()
        self._discovery.checkpointed()
        # However large the CrawlDb, timed checkpoints take no more than a fortieth of the run.
        now = time.monotonic()
        self._due = now + max(MAX_SECONDS, 40 * (now - self._began))
        return has_new_list

    async def _begin(self, fold: Callable[[], bool]) -> None:
        self._began = time.monotonic()
        await self._recorder.write_all()
        await self._recorder.close_journal()
        self._recorder.open_journal(self._supply.journal_folder())
        self._folded_urls = self._frontier.taken - self._frontier.open.keys()
        self._folding = asyncio.get_running_loop().run_in_executor(None, fold)
        # If the fetcher fails first, this one's failure is no news for asyncio to log.
        self._folding.add_done_callback(lambda done: done.cancelled() or done.exception())
