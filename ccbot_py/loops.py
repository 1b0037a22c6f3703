"""Event loops of our own, so that nothing depends on whether the caller has one, or which."""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, Self, TypeVar

PLATFORM: str = sys.platform
TIDY_SECONDS = 3  # that cancelled work gets to clean up
T = TypeVar("T")


def new_loop() -> asyncio.AbstractEventLoop:
    """Not the caller's kind: Jupyter on Windows sets one that cannot start a child process."""
    if sys.platform == "win32":
        return asyncio.ProactorEventLoop()
    elif PLATFORM in ("linux", "darwin"):
        import uvloop

        return uvloop.new_event_loop()
    else:
        return asyncio.SelectorEventLoop()


def run_on_new_loop(work: Coroutine[Any, Any, T]) -> T:
    """In this thread, which must have no loop running."""
    with asyncio.Runner(loop_factory=new_loop) as runner:
        return runner.run(work)


def run_aside(work: Coroutine[Any, Any, T]) -> T:
    """In another thread, since this one may be running a loop. Ctrl-C cancels the work."""
    with LoopThread() as loop:
        return loop.run(work)


class LoopThread:
    """An event loop in a thread, which holds up neither `close` for long nor the program's exit."""

    def __init__(self, make_loop: Callable[[], asyncio.AbstractEventLoop] = new_loop) -> None:
        self.ended: Future[None] = Future()
        self._loop = make_loop()
        self._stopping = asyncio.Event()
        self._submitted: set[asyncio.Task[Any]] = set()
        threading.Thread(target=self._serve, name="ccbot-loop", daemon=True).start()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(self._track(work), self._loop)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Waits as long as the work takes, so the work must have a deadline of its own."""
        future = self.submit(work)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    def stop(self) -> None:
        """Cancel what is still at work and end the loop, without waiting for either."""
        with suppress(RuntimeError):  # it has ended already
            self._loop.call_soon_threadsafe(self._stopping.set)

    def close(self) -> None:
        self.stop()
        wait([self.ended], TIDY_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _track(self, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.current_task()
        assert task
        self._submitted.add(task)  # the loop holds tasks only weakly
        try:
            return await work
        finally:
            self._submitted.discard(task)

    def _serve(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._until_stopped())
        finally:
            self.ended.set_result(None)

    async def _until_stopped(self) -> None:
        await self._stopping.wait()
        # Submitted work goes first, because its cleanup may need the tasks that it has started.
        for task in self._submitted:
            task.cancel()
        await asyncio.gather(*self._submitted, return_exceptions=True)
