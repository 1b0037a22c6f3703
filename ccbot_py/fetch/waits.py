"""Waits that outlive the process, so that stopping and starting never hurries a host."""

import time
from pathlib import Path

import msgspec

from ccbot_py.archive.journal import whole_lines
from ccbot_py.files import atomic_write
from ccbot_py.frontier.politeness import Host, Memory

# Past its end a wait is still kept for a while: the next run may use a longer delay.
KEEP_SECONDS = 6 * 3600


class Wait(msgspec.Struct):
    host: str
    run: str
    since: float | None  # wall time; None while a request is under way
    seconds: float
    pace: float
    errors: int
    abandoned: bool
    slowed: float = 0.0


class WaitLog(Memory):
    """An unbuffered log, because a killed process must not forget a Retry-After."""

    def __init__(self, path: Path, run: str, now: float, max_wait: float) -> None:
        self._run = run
        self._start = now
        self._max_wait = max_wait
        self._to_wall = time.time() - now
        self._path = path
        self._waits: dict[str, Wait] = {}
        self._lines = 0
        for wait in whole_lines(path, Wait):
            self._waits[wait.host] = wait
            self._lines += 1
        self._file = path.open("ab", buffering=0)

    def recall(self, host: Host) -> None:
        if not (wait := self._waits.get(host.name)):
            return
        # A request that was cut off ended no later than this process began.
        now = self._start
        host.last_end = now if wait.since is None else min(now, wait.since - self._to_wall)
        host.at_least = wait.seconds
        if now - host.last_end < KEEP_SECONDS:
            host.slowed = wait.slowed
        host.pace = max(host.pace, wait.pace)  # until robots.txt has been read again
        host.abandoned = host.ready_at - now > max(self._max_wait, host.pace)
        if wait.run == self._run:
            host.errors = wait.errors
            host.abandoned |= wait.abandoned

    def note(self, host: Host) -> None:
        if not (host.wait or host.errors or host.name in self._waits):
            return
        since = None if host.busy else host.last_end + self._to_wall
        self._waits[host.name] = wait = Wait(
            host.name,
            self._run,
            since,
            host.wait,
            host.pace,
            host.errors,
            host.abandoned,
            host.slowed,
        )
        self._file.write(b"\n" + msgspec.json.encode(wait))  # also ends a line that a crash cut
        self._lines += 1
        if self._lines > 10_000 + 4 * len(self._waits):
            self._compact()

    def close(self) -> None:
        self._file.close()

    def _compact(self) -> None:
        """Start the file again with one line for each host that still matters."""
        forgotten = time.time() - KEEP_SECONDS
        self._waits = {
            name: wait
            for name, wait in self._waits.items()
            if wait.since is None or wait.since + wait.seconds > forgotten or wait.run == self._run
        }
        self.close()  # Windows cannot replace a file that is open
        with atomic_write(self._path) as file:
            file.write(msgspec.json.Encoder().encode_lines(self._waits.values()))
        self._file = self._path.open("ab", buffering=0)
        self._lines = 0
