"""Page work on every core, so that a slow parse never stalls a socket."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from ccbot_py.archive.capture import Capture, Job, Processed, process_batch
from ccbot_py.archive.worker import LENGTH_BYTES, OVERRUN, frame
from ccbot_py.errors import RunError
from ccbot_py.page.guard import Caution

# Below these sizes, starting a process or going through its pipes costs more than it saves.
SMALL_CRAWL_BYTES = 2_000_000
SMALL_BATCH_BYTES = 32_000
SMALL_BATCH_CAPTURES = 4
# A page large enough to stall the parser goes to a worker even in a small crawl.
LARGE_PAGE_BYTES = 200_000
MAX_DEATHS = 3  # of workers on one batch, for reasons that we do not know

Result = asyncio.Future[list[Processed] | RunError]


@dataclass
class Batch:
    job: Job
    captures: list[Capture]
    result: Result
    deaths: int = 0


@dataclass
class Worker:
    child: Process
    pending: deque[Batch] = field(default_factory=deque)


class Workers:
    def __init__(self, count: int | None) -> None:
        self._count = min(os.cpu_count() or 1, 8) if count is None else count
        self._workers: list[Worker] = []
        self._readers: list[asyncio.Task[None]] = []
        self._starting = asyncio.Lock()
        self._closed = False
        self._bytes = 0
        # Checking a page costs half as much as parsing it, so workers do without until a page
        # has overrun. On Windows they cannot watch their memory.
        self._caution = Caution.CHECK if sys.platform == "win32" else Caution.NONE

    async def submit(self, job: Job, captures: list[Capture]) -> Result:
        result: Result = asyncio.get_running_loop().create_future()
        sizes = [len(capture.exchange.body) for capture in captures]
        self._bytes += sum(sizes)
        small_batch = sum(sizes) < SMALL_BATCH_BYTES and len(sizes) <= SMALL_BATCH_CAPTURES
        small_crawl = self._bytes < SMALL_CRAWL_BYTES and max(sizes) < LARGE_PAGE_BYTES
        if small_batch or small_crawl or not self._count:
            result.set_result(process_batch(captures, job))
        else:
            for capture in captures:
                capture.caution = self._caution
            await self._send(Batch(job, captures, result))
        return result

    async def close(self) -> None:
        async with self._starting:
            self._closed = True
        for worker in self._workers:
            with suppress(ProcessLookupError):
                worker.child.kill()  # it holds nothing that is not also here
        await asyncio.gather(*self._readers)

    async def _send(self, batch: Batch) -> None:
        async with self._starting:
            if self._closed:
                return
            if len(self._workers) < self._count and all(each.pending for each in self._workers):
                self._workers.append(new := Worker(await _spawn()))
                self._readers.append(asyncio.ensure_future(self._read(new)))
            worker = min(self._workers, key=lambda each: len(each.pending))
        worker.pending.append(batch)
        assert worker.child.stdin
        if not worker.child.stdin.is_closing():
            worker.child.stdin.writelines(frame((batch.job, batch.captures)))

    async def _read(self, worker: Worker) -> None:
        replies = worker.child.stdout
        assert replies
        decoder = msgspec.msgpack.Decoder(list[Processed])
        with suppress(asyncio.IncompleteReadError, OSError):
            while True:
                length = int.from_bytes(await replies.readexactly(LENGTH_BYTES))
                reply = decoder.decode(await replies.readexactly(length))
                worker.pending.popleft().result.set_result(reply)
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
        if 0 <= place < len(batch.captures) and batch.captures[place].caution < Caution.FLATTEN:
            batch.captures[place].caution = Caution(batch.captures[place].caution + 1)
        else:
            batch.deaths += 1
        if batch.deaths >= MAX_DEATHS:
            url = batch.captures[0].exchange.url
            raise RunError(f"workers keep dying (status {status}) on the batch that has {url}")
        for capture in (capture for each in dead.pending for capture in each.captures):
            capture.caution = max(capture.caution, Caution.CHECK)


async def _spawn() -> Process:
    # Not multiprocessing, which would run the calling script again in each child. And not the
    # current directory on the path, where a site's own `email.py` would shadow Python's.
    home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    path = [entry for entry in sys.path if os.path.abspath(entry) != os.getcwd()]
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "ccbot_py.archive.worker"),
        stdin=PIPE,
        stdout=PIPE,
        limit=2**24,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([*path, home])},
    )
