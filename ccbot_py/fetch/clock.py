"""The crawl's clock, in epoch seconds. Nothing else in the fetcher reads the time of day."""

import time


class RealClock:
    """Runs at the speed of the wall clock, from wherever `--now` puts it."""

    virtual = False

    def __init__(self, start: float) -> None:
        self._offset = start - time.monotonic()

    def now(self) -> float:
        return self._offset + time.monotonic()


class VirtualClock:
    """Stands still until the fetcher has to wait, then jumps."""

    virtual = True

    def __init__(self, start: float) -> None:
        self.time = start

    def now(self) -> float:
        return self.time


Clock = RealClock | VirtualClock
