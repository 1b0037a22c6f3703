"""Play trials on all cores, in other processes, so that a policy can fail alone.

A process is slow to start, so it plays one trial after another, until it has run a user's code.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

from ccbot_py.children import end_child, parent_pipes, start_child, usable_cores
from ccbot_py.errors import CcbotError, RunError, explain_error
from ccbot_py.funnel.stats import write_files
from ccbot_py.policies.load import METHODS
from ccbot_py.simulation.policies import POLICIES
from ccbot_py.simulation.trial import Played, Trial, play

_POLL_SECONDS = 0.05


def play_apart(
    trials: Iterable[Trial], timeout: float | None = None, quiet: bool = False
) -> Generator[tuple[Trial, Played | CcbotError], None, None]:
    """Each trial as it ends, with its result. A policy that has failed gets no further trial."""
    waiting = deque(trials)
    running: list[_Worker] = []
    idle: list[subprocess.Popen[bytes]] = []
    failed: set[str] = set()
    output = subprocess.DEVNULL if quiet else None
    try:
        while waiting or running:
            while waiting and len(running) < usable_cores():
                trial = waiting.popleft()
                if trial.name not in failed:
                    process = idle.pop() if idle else start_child(__name__, stderr=output)
                    running.append(_Worker(process, trial, timeout))
            time.sleep(_POLL_SECONDS)
            for worker in list(running):
                result = worker.result()
                if result is None:
                    continue
                running.remove(worker)
                worker.close(idle)
                if isinstance(result, CcbotError):
                    failed.add(worker.trial.name)
                yield worker.trial, result
    finally:
        for worker in running:
            worker.close(idle)
        for process in idle:
            end_child(process)


class _Worker:
    def __init__(
        self, process: subprocess.Popen[bytes], trial: Trial, timeout: float | None
    ) -> None:
        self.trial = trial
        self._timeout = timeout
        self._scratch = tempfile.TemporaryDirectory(prefix="ccbot-", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name)
        (self._folder / "trial").write_bytes(pickle.dumps(trial))
        self._started = time.monotonic()
        self._process = process
        assert process.stdin
        with suppress(OSError):  # `result` tells of its end
            pickle.dump(self._folder, process.stdin)
            process.stdin.flush()

    def result(self) -> Played | CcbotError | None:
        """None while it is still at work."""
        status = self._process.poll()
        if (self._folder / "result").exists():
            result: Played | CcbotError = pickle.loads((self._folder / "result").read_bytes())
            return result
        if status is not None:
            return RunError(f"its process ended without a result (status {status})")
        if self._timeout and time.monotonic() - self._started > self._timeout:
            return RunError(f"it did not finish within {self._timeout:g} s")
        return None

    def close(self, idle: list[subprocess.Popen[bytes]]) -> None:
        """Its process joins `idle` if it is fit for another trial."""
        if (self._folder / "result").exists() and _runs_only_our_code(self.trial):
            idle.append(self._process)
        else:
            end_child(self._process)
        self._scratch.cleanup()


def _runs_only_our_code(trial: Trial) -> bool:
    """A handed-in file does not count, since it runs in yet another process."""
    names_a_class = trial.scenario.crawl.keys() & {*METHODS, "scrapy"}
    return not names_a_class and all(policy in POLICIES for policy in trial.policies)


# In the worker's process


def _serve() -> None:
    folders: SimpleQueue[Path] = SimpleQueue()
    threading.Thread(target=_listen, args=(parent_pipes()[0], folders), daemon=True).start()
    while True:
        _work(folders.get())


def _listen(requests: BinaryIO, folders: SimpleQueue[Path]) -> None:
    """The process ends with its parent, even in the middle of a trial."""
    try:
        while True:
            folders.put(pickle.load(requests))
    finally:
        os._exit(0)


def _work(folder: Path) -> None:
    (folder / "tmp").mkdir()  # apart from the result, and gone when the trial has ended
    tempfile.tempdir = os.environ["TMPDIR"] = str(folder / "tmp")
    trial: Trial = pickle.loads((folder / "trial").read_bytes())
    result: Played | CcbotError
    try:
        result = play(trial, Path(trial.directory or folder / "crawl"))
    except CcbotError as error:
        result = error
    except (Exception, SystemExit) as error:
        result = RunError(explain_error(error))
    sys.stdout.flush()
    write_files(folder, {"result": pickle.dumps(result)})


if __name__ == "__main__":
    _serve()
