"""The crawl's clock, in epoch seconds. Nothing else in the fetcher reads the time of day."""

import time


class RealClock:
    """Runs at the speed of the wall clock, from wherever `--now` puts it."""

    virtual = False

    def __init__(self, start: float) -> None:
        self._offset = start - time.monotonic()

    def now(self) -> float:
        return self._offset + time.monotonic()

    def date(self, moment: float) -> float:
        return moment


class VirtualClock:
    """Stands still until the fetcher has to wait, then jumps."""

    virtual = True

    def __init__(self, start: float, free: bool) -> None:
        self.time = start
        self._free = free  # the user has set it, so it need not keep to the real date

    def now(self) -> float:
        return self.time

    def date(self, moment: float) -> float:
        """What to write in a WARC. Waits that were not slept must not lead into the future."""
        return moment if self._free else min(moment, time.time())


Clock = RealClock | VirtualClock
