"""Time limits that count only the time in which this process ran.

After Ctrl-Z or a laptop's sleep every timer rings at once, although no server was slow. So we
look at the clock in short steps, and take a step that was far too long for a pause of our own.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import perf_counter

from ccbot_py.exchange import FetchError

LONGEST_STEP = 1.0


class Deadline:
    """A limit on silence and a limit on the whole, in seconds from now."""

    __slots__ = ("_heard", "_looked", "_paused", "_silence", "_started", "_total", "step")

    def __init__(self, silence: float, total: float) -> None:
        self._silence, self._total = silence, total
        self._started = self._heard = self._looked = perf_counter()
        self.step = min(LONGEST_STEP, silence / 5, total / 5)
        self._paused = 0.0

    def heard(self) -> None:
        self._heard = perf_counter()

    def next_look(self) -> float:
        """Seconds to wait before asking again, or 0 if a limit has passed."""
        now = self._look()
        due = min(self._heard + self._silence, self._end())
        return max(0.0, min(self.step, due - now))

    def error(self) -> FetchError:
        if self._looked < self._end():
            return FetchError("timeout", f"silent for {self._silence:g} s")
        return FetchError("timeout", f"not done in {self._total:g} s")

    def elapsed(self) -> float:
        """Seconds since the start, without pauses."""
        return self._look() - self._started - self._paused

    def _look(self) -> float:
        now = perf_counter()
        pause = now - self._looked - 2 * self.step
        if pause > 0:
            self._paused += pause
            self._heard = min(now, self._heard + pause)
        self._looked = now
        return now

    def _end(self) -> float:
        return self._started + self._paused + self._total


@asynccontextmanager
async def time_limit(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but a pause does not count."""
    loop, deadline = asyncio.get_running_loop(), Deadline(seconds, seconds)
    timer: asyncio.TimerHandle

    def look() -> None:
        nonlocal timer
        if wait := deadline.next_look():
            timer = loop.call_later(wait, look)
        else:
            timeout.reschedule(loop.time())

    async with asyncio.timeout(None) as timeout:
        timer = loop.call_later(deadline.step, look)
        try:
            yield
        finally:
            timer.cancel()
