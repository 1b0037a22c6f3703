"""Page work on every core, where a slow parse stalls neither a socket nor the pages after it."""

import asyncio
import sys
from asyncio.subprocess import Process
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ccbot_py.archive.capture import BatchSpec, Capture, Processed
from ccbot_py.archive.tasks import ARCHIVE, In, Item, Out, Task
from ccbot_py.archive.worker import LENGTH_BYTES, OVERRUN, decode_list, frame, was_timed_out
from ccbot_py.children import start_child_on_loop, usable_cores
from ccbot_py.errors import RunError
from ccbot_py.page.guard import Caution

# Below these sizes, starting a process or going through its pipes costs more than it saves.
SMALL_CRAWL_BYTES = 1_000_000
WARM_UP_BYTES = 300_000  # from here on the first workers start, to be ready when they are needed
SMALL_BATCH_BYTES = 32_000
SMALL_BATCH_CAPTURES = 4
# A page large enough to stall the parser goes to a worker even in a small crawl.
LARGE_PAGE_BYTES = 200_000
# A batch is dealt out in parts, or one worker would have it all while the crawl waits for links.
PART_BYTES = 1_000_000
MAX_DEFAULT_COUNT = 8  # one process cannot feed more
MAX_DEATHS = 3  # of workers on one batch, for reasons that we do not know
# A worker's own watchdog counts CPU time, so it misses one that is frozen or deadlocked.
SILENT_SECONDS = 600

Result = asyncio.Future[list[Processed] | RunError]


@dataclass
class Batch:
    task: Task[Any, Any]
    spec: object
    items: list[Item]
    result: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    deaths: int = 0

    @cached_property
    def size(self) -> int:
        return sum(len(item.exchange.body) for item in self.items)


@dataclass
class Worker:
    child: Process
    pending: deque[Batch] = field(default_factory=deque)
    alarm: asyncio.TimerHandle | None = None

    def backlog(self) -> int:
        return sum(batch.size for batch in self.pending)

    def expect_reply(self) -> None:
        """From now on, it has SILENT_SECONDS for the first of its batches."""
        if self.alarm:
            self.alarm.cancel()
        if self.pending:
            self.alarm = asyncio.get_running_loop().call_later(SILENT_SECONDS, self.kill)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            self.child.kill()  # it holds nothing that is not also here


class Workers:
    def __init__(self, count: int | None) -> None:
        self.count = min(usable_cores(), MAX_DEFAULT_COUNT) if count is None else count
        self._workers: list[Worker] = []
        self._readers: list[asyncio.Task[None]] = []
        self._starting = asyncio.Lock()
        self._closed = False
        self._bytes = 0
        # Checking a page costs half as much as parsing it, so workers do without until a page
        # has overrun. On Windows they cannot watch their memory.
        self._caution = Caution.CHECK if sys.platform == "win32" else Caution.NONE

    async def submit(self, spec: BatchSpec, captures: list[Capture]) -> Result:
        return await self.submit_task(ARCHIVE, captures, spec)

    async def submit_task(
        self, task: Task[In, Out], items: list[In], spec: object = None
    ) -> asyncio.Future[list[Out] | RunError]:
        sizes = [len(item.exchange.body) for item in items]
        self._bytes += sum(sizes)
        small_batch = sum(sizes) < SMALL_BATCH_BYTES and len(sizes) <= SMALL_BATCH_CAPTURES
        small_crawl = self._bytes < SMALL_CRAWL_BYTES and max(sizes) < LARGE_PAGE_BYTES
        if small_batch or small_crawl or not self.count:
            # Small batches never need a worker, and pages that come singly need only one.
            if self._bytes > WARM_UP_BYTES and not small_batch:
                await self._start_workers(1 if len(sizes) <= SMALL_BATCH_CAPTURES else 2)
            result = asyncio.get_running_loop().create_future()
            result.set_result(task.run(items, spec, lambda place: None))
            return result
        for item in items:
            item.caution = self._caution
        parts = [Batch(task, spec, part) for part in _parts(items)]
        for part in parts:
            await self._send(part)
        return asyncio.ensure_future(_results_of(parts))

    async def close(self) -> None:
        async with self._starting:
            self._closed = True
        for worker in self._workers:
            worker.kill()
        await asyncio.gather(*self._readers)

    async def _start_workers(self, wanted: int) -> None:
        async with self._starting:
            while len(self._workers) < min(wanted, self.count) and not self._closed:
                new = Worker(await start_child_on_loop("ccbot_py.archive.worker"))
                self._workers.append(new)
                self._readers.append(asyncio.ensure_future(self._read(new)))

    async def _send(self, batch: Batch) -> None:
        await self._start_workers(1 + sum(bool(each.pending) for each in self._workers))
        if self._closed:
            return
        worker = min(self._workers, key=Worker.backlog)
        worker.pending.append(batch)
        if len(worker.pending) == 1:
            worker.expect_reply()
        assert worker.child.stdin
        if not worker.child.stdin.is_closing():
            worker.child.stdin.writelines(frame((batch.task.name, batch.spec, batch.items)))

    async def _read(self, worker: Worker) -> None:
        replies = worker.child.stdout
        assert replies
        with suppress(asyncio.IncompleteReadError, OSError):
            while True:
                length = int.from_bytes(await replies.readexactly(LENGTH_BYTES))
                reply = await replies.readexactly(length)
                batch = worker.pending.popleft()
                worker.expect_reply()
                batch.result.set_result(decode_list(reply, batch.task.result_type))
        status = await worker.child.wait()
        self._workers.remove(worker)
        try:
            self._learn(worker, status)
            while worker.pending:
                await self._send(worker.pending[0])
                worker.pending.popleft()
        except (RunError, OSError) as error:
            for batch in worker.pending:
                batch.result.set_result(RunError(f"{error}; the same command resumes"))

    def _learn(self, dead: Worker, status: int) -> None:
        """Be more careful with what the worker was doing, and with all that follows."""
        if not dead.pending:
            return
        batch, self._caution = dead.pending[0], Caution.CHECK
        place = status - OVERRUN
        # The kernel's timer does not say which page it was.
        suspects = batch.items if was_timed_out(status) else []
        if 0 <= place < len(batch.items):
            suspects = [batch.items[place]]
        if suspects := [item for item in suspects if item.caution < Caution.FLATTEN]:
            for item in suspects:
                item.caution = Caution(item.caution + 1)
        else:
            batch.deaths += 1
        if batch.deaths >= MAX_DEATHS:
            url = batch.items[0].exchange.url
            raise RunError(
                f"workers keep dying or hanging (status {status}) on the batch that has {url}"
            )
        for item in (item for each in dead.pending for item in each.items):
            item.caution = max(item.caution, Caution.CHECK)


def _parts(items: list[In]) -> Iterator[list[Item]]:
    part: list[Item] = []
    size = 0
    for item in items:
        if part and size + len(item.exchange.body) > PART_BYTES:
            yield part
            part, size = [], 0
        part.append(item)
        size += len(item.exchange.body)
    yield part


async def _results_of(parts: list[Batch]) -> list[Any] | RunError:
    results = []
    for part in parts:
        if isinstance(done := await part.result, RunError):
            return done
        results += done
    return results
