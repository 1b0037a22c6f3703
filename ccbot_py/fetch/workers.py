"""Page work on every core, so that a slow parse never stalls a socket."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections import deque
from contextlib import suppress

import msgspec

from ccbot_py.archive.capture import Capture, Job, Processed, process
from ccbot_py.errors import RunError
from ccbot_py.fetch.worker import LENGTH_BYTES, frame

# Below these sizes, starting a process or going through its pipes costs more than it saves.
SMALL_CRAWL_BYTES = 2_000_000
SMALL_BATCH_BYTES = 32_000
SMALL_BATCH_CAPTURES = 4

Result = asyncio.Future[list[Processed] | RunError]


class Worker:
    def __init__(self, child: Process) -> None:
        self.child = child
        self.pending: deque[Result] = deque()
        self.reader = asyncio.ensure_future(self._read())

    def send(self, job: Job, captures: list[Capture], result: Result) -> None:
        assert self.child.stdin
        self.pending.append(result)
        if self.reader.done():
            self._fail()
        elif not self.child.stdin.is_closing():
            self.child.stdin.write(frame((job, captures)))

    async def _read(self) -> None:
        assert self.child.stdout
        decoder = msgspec.msgpack.Decoder(list[Processed])
        with suppress(asyncio.IncompleteReadError, OSError):
            while True:
                length = int.from_bytes(await self.child.stdout.readexactly(LENGTH_BYTES))
                reply = decoder.decode(await self.child.stdout.readexactly(length))
                self.pending.popleft().set_result(reply)
        self._fail()

    def _fail(self) -> None:
        while self.pending:
            error = RunError("a worker process died; run the same command again to resume")
            self.pending.popleft().set_result(error)


class Workers:
    def __init__(self, count: int | None) -> None:
        self._count = min(os.cpu_count() or 1, 8) if count is None else count
        self._workers: list[Worker] = []
        self._bytes = 0

    async def submit(self, job: Job, captures: list[Capture], size: int) -> Result:
        result: Result = asyncio.get_running_loop().create_future()
        self._bytes += size
        small = size < SMALL_BATCH_BYTES and len(captures) <= SMALL_BATCH_CAPTURES
        if small or self._bytes < SMALL_CRAWL_BYTES or not self._count:
            result.set_result([process(capture, job) for capture in captures])
        else:
            (await self._least_busy()).send(job, captures, result)
        return result

    async def close(self) -> None:
        for worker in self._workers:
            with suppress(ProcessLookupError):
                worker.child.kill()  # it holds nothing that is not also here
        for worker in self._workers:
            await worker.reader
            await worker.child.wait()

    async def _least_busy(self) -> Worker:
        if len(self._workers) < self._count and all(worker.pending for worker in self._workers):
            # Not multiprocessing, which would run the calling script again in each child.
            child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "ccbot_py.fetch.worker"),
                stdin=PIPE,
                stdout=PIPE,
                limit=2**24,
                env=os.environ | {"PYTHONPATH": _import_path()},
            )
            self._workers.append(Worker(child))
        return min(self._workers, key=lambda worker: len(worker.pending))


def _import_path() -> str:
    """Ours, without the current directory: a site's own `email.py` must not shadow Python's."""
    package_parent = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    entries = [entry for entry in sys.path if os.path.abspath(entry) != os.getcwd()]
    return os.pathsep.join([*entries, package_parent])
