"""Play trials on all cores, each in a process of its own, so that a policy can fail alone."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Generator, Iterable
from pathlib import Path

from ccbot_py.children import end_child, end_with_parent, parent_pipes, start_child, usable_cores
from ccbot_py.errors import CcbotError, RunError, explain_error
from ccbot_py.funnel.stats import write_files
from ccbot_py.simulation.trial import Played, Trial, play

_POLL_SECONDS = 0.05


def play_apart(
    trials: Iterable[Trial], timeout: float | None = None, quiet: bool = False
) -> Generator[tuple[Trial, Played | CcbotError], None, None]:
    """Each trial as it ends, with its result. A policy that has failed gets no further trial."""
    waiting = deque(trials)
    running: list[_Worker] = []
    failed: set[str] = set()
    try:
        while waiting or running:
            while waiting and len(running) < usable_cores():
                trial = waiting.popleft()
                if trial.name not in failed:
                    running.append(_Worker(trial, timeout, quiet))
            time.sleep(_POLL_SECONDS)
            for worker in list(running):
                result = worker.result()
                if result is None:
                    continue
                running.remove(worker)
                worker.close()
                if isinstance(result, CcbotError):
                    failed.add(worker.trial.name)
                yield worker.trial, result
    finally:
        for worker in running:
            worker.close()


class _Worker:
    def __init__(self, trial: Trial, timeout: float | None, quiet: bool) -> None:
        self.trial = trial
        self._timeout = timeout
        self._scratch = tempfile.TemporaryDirectory(prefix="ccbot-", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name)
        (self._folder / "trial").write_bytes(pickle.dumps(trial))
        self._started = time.monotonic()
        output = subprocess.DEVNULL if quiet else None
        self._process = start_child(__name__, str(self._folder), stderr=output)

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

    def close(self) -> None:
        end_child(self._process)
        self._scratch.cleanup()


def _work(folder: Path) -> None:
    end_with_parent(parent_pipes()[0])
    (folder / "tmp").mkdir()  # apart from the result, and gone when the trial has ended
    tempfile.tempdir = os.environ["TMPDIR"] = str(folder / "tmp")
    trial: Trial = pickle.loads((folder / "trial").read_bytes())
    trial.scenario.crawl.setdefault("workers", 0)  # the other cores have trials of their own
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
    _work(Path(sys.argv[1]))
