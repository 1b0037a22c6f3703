"""An event loop of our own choosing, for a thread that has none."""

import asyncio
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

PLATFORM: str = sys.platform
T = TypeVar("T")


def run_on_new_loop(work: Coroutine[Any, Any, T]) -> T:
    with asyncio.Runner(loop_factory=_new_loop) as runner:
        return runner.run(work)


def _new_loop() -> asyncio.AbstractEventLoop:
    """Not the caller's kind: Jupyter on Windows sets one that cannot start the page workers."""
    if sys.platform == "win32":
        return asyncio.ProactorEventLoop()
    elif PLATFORM in ("linux", "darwin"):
        import uvloop

        return uvloop.new_event_loop()
    else:
        return asyncio.SelectorEventLoop()
