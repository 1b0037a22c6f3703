"""Child processes that run a module of ours: how one is started, and what it does first.

They are not made by multiprocessing, which would run the calling script again in each. A child
ends when its standard input closes, so none outlives its parent, however that ends.
"""

import os
import sys
import threading
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    from asyncio.subprocess import Process

_HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def usable_cores() -> int:
    """Those that this process may run on, which `taskset` or a container can make fewer."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def start_child(module: str, *arguments: str, stderr: Any = None) -> Popen[bytes]:
    command = _command(module, *arguments)
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=stderr, env=_environment())


async def start_child_on_loop(module: str) -> "Process":
    import asyncio  # slow to import, and a child has no use for it

    return await asyncio.create_subprocess_exec(
        *_command(module), stdin=PIPE, stdout=PIPE, limit=2**24, env=_environment()
    )


def end_child(child: Popen[bytes]) -> None:
    """Kill it, and close its pipes."""
    with suppress(OSError), child:
        child.kill()


def _command(module: str, *arguments: str) -> list[str]:
    # Ctrl-C is for the parent to handle, also while the child is still importing.
    # Imports and crawls make many objects and hardly any cycles, so those are seldom looked for.
    start = (
        "import gc, runpy, signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
        "gc.set_threshold(100_000); "
        f"runpy.run_module({module!r}, run_name='__main__')"
    )
    return [sys.executable, "-P", "-c", start, *arguments]


def _environment() -> dict[str, str]:
    """Our path. The current directory goes last, or a site's `email.py` would shadow Python's."""
    path = [*map(os.path.abspath, sys.path), _HOME]
    if (here := os.getcwd()) != _HOME:
        path.sort(key=lambda entry: entry == here)
    return os.environ | {"PYTHONPATH": os.pathsep.join(path)}


# In the child


def parent_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Requests and replies, set apart so that no `print` or `input` can touch them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        # A fork of the user's, such as a pool's worker, would hide this process's end.
        os.register_at_fork(after_in_child=lambda: _let_go(requests, replies))
    return requests, replies


def _let_go(*pipes: BinaryIO) -> None:
    with open(os.devnull, "r+b") as nothing:
        for pipe in pipes:
            os.dup2(nothing.fileno(), pipe.fileno(), inheritable=False)


def end_with_parent(requests: BinaryIO) -> None:
    """For a child that has read all its requests, and so would not notice the pipe's end."""

    def watch() -> None:
        requests.read()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0
