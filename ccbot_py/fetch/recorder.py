"""From reports to disk: page work in batches, then the WARCs and the journal, all in order.

The order matters. A redirect must be in the journal before its target is, or a crash between
the two would leave a funnel that does not add up.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from pathlib import Path

from ccbot_py.archive.capture import Capture, Job, Processed
from ccbot_py.archive.journal import Journal, Lengths
from ccbot_py.archive.segment import SegmentWriter
from ccbot_py.archive.workers import Result, Workers
from ccbot_py.errors import RunError
from ccbot_py.outcomes import Outcome, Report
from ccbot_py.page.wanted import SignalsWanted
from ccbot_py.settings.model import Settings

BATCH_REPORTS = 48
BATCH_BYTES = 2_500_000


class Recorder:
    def __init__(
        self,
        root: Path,
        crawl_id: str,
        start: float,
        settings: Settings,
        signals: SignalsWanted | None,
        complete: Callable[[Report, Processed | None], None],
    ) -> None:
        """`complete` fills in a row's last fields, just before it is written."""
        self._root = root
        self._complete = complete
        self._journal: Journal | None = None
        self._workers = Workers(settings.workers)
        self._segment = SegmentWriter(
            root,
            crawl_id,
            start,
            not settings.only_warc,
            settings.max_links,
            self._announce,
            signals,
        )
        self._syncing: asyncio.Future[None] | None = None
        self._size = 0
        self.rows = 0  # in the open journal
        self.gathered: list[Report] = []
        self.batches: deque[tuple[list[Report], Job | None, Result | None]] = deque()

    @property
    def journal(self) -> Journal:
        assert self._journal
        return self._journal

    def open_journal(self, folder: Path) -> None:
        self._journal = Journal(self._root, folder, self._segment.flush())
        self.rows = 0

    def add(self, report: Report) -> bool:
        """Returns whether the batch is full."""
        self.gathered.append(report)
        self._size += report.row.bytes or 0
        return len(self.gathered) >= BATCH_REPORTS or self._size >= BATCH_BYTES

    async def submit(self) -> Result | None:
        reports = self.gathered
        self.gathered, self._size = [], 0
        captures = [
            Capture(
                report.exchange,
                report.row.captured or report.row.ended,
                robots=not isinstance(report.row, Outcome),
                refers_to_date=report.refers_to_date,
            )
            for report in reports
            if report.archive and report.exchange
        ]
        job = self._segment.job() if captures else None
        result = await self._workers.submit(job, captures) if job else None
        if reports:
            self.batches.append((reports, job, result))
        return result

    def first_is_ready(self) -> bool:
        return bool(self.batches) and ((result := self.batches[0][2]) is None or result.done())

    async def write_first(self) -> None:
        reports, job, result = self.batches[0]
        results = await result if result else []
        if isinstance(results, RunError):
            raise results
        self.batches.popleft()
        remaining = iter(results)
        for report in reports:
            processed = next(remaining) if report.archive else None
            if job and processed and (place := self._segment.write(job, processed)):
                row = report.row
                row.filename, row.offset, row.length = place.filename, place.offset, place.length
            self._complete(report, processed)
            self.journal.append(report.row)
        self.rows += len(reports)

    async def write_all(self) -> None:
        await self.submit()
        while self.batches:
            await self.write_first()

    def start_sync(self) -> None:
        """Make what has been written durable, in the background."""
        if self._syncing is None or self._syncing.done():
            if self._syncing:
                self._syncing.result()
            loop = asyncio.get_running_loop()
            self._syncing = loop.run_in_executor(None, self.journal.mark, self._flush())

    async def close_journal(self) -> None:
        if self._syncing:
            await self._syncing
        self.journal.mark(self._flush())
        self.journal.close()

    async def close(self) -> None:
        """Let go of everything. What `close_journal` has not marked is cut off afterwards."""
        await self._workers.close()
        if self._syncing:
            await asyncio.gather(self._syncing, return_exceptions=True)
        if self._journal:
            self._journal.close()
        self._segment.close()

    def _flush(self) -> Lengths:
        return self._segment.flush() | self.journal.flush()

    def _announce(self, paths: list[str]) -> None:
        self.journal.announce(paths)
