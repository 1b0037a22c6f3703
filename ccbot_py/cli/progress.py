"""The live line on stderr while a run goes on."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from ccbot_py.fetch.progress import Progress
from ccbot_py.files import printable
from ccbot_py.wording import duration

LOG_SECONDS = 30  # between lines when stderr is a file


@contextmanager
def showing(progress: Progress) -> Iterator[None]:
    # What an app under test prints must not get into our results.
    with (_live if sys.stderr.isatty() else _logged)(progress), redirect_stdout(sys.stderr):
        yield


def describe(progress: Progress) -> list[str]:
    if progress.stage != "fetching":
        return [progress.stage + " ..."]
    rate, left = progress.rate, progress.seconds_left
    pace = f"{progress.done:,} of {progress.done + progress.waiting:,} pages"
    pace += f", {rate:,.{0 if rate >= 10 else 1}f} a second"
    pace += f", about {duration(left)} left" if left else ""
    statuses = ", ".join(f"{n:,} {name}" for name, n in dict(progress.status).items())
    waiting = progress.waiting_for and f"waiting for {printable(progress.waiting_for)}"
    return [line for line in (pace, statuses, waiting) if line]


@contextmanager
def _live(progress: Progress) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    with Live(
        console=Console(stderr=True),
        get_renderable=lambda: Text("\n".join(describe(progress))),
        transient=True,
        redirect_stdout=False,
    ):
        yield


@contextmanager
def _logged(progress: Progress) -> Iterator[None]:
    done = threading.Event()

    def log() -> None:
        while not done.wait(LOG_SECONDS):
            print("; ".join(describe(progress)), file=sys.stderr)

    threading.Thread(target=log, daemon=True).start()
    try:
        yield
    finally:
        done.set()
