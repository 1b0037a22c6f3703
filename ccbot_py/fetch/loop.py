"""An event loop and a thread of the crawl's own.

That is why a crawl works from a notebook or a test, whatever loop the caller has running.
"""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any, TypeVar

PLATFORM: str = sys.platform
T = TypeVar("T")


def run_on_own_loop(work: Coroutine[Any, Any, T], stop: Callable[[], None]) -> T:
    """On Ctrl-C, `stop` is called and the work is given time to end in good order."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            with asyncio.Runner(loop_factory=_new_loop) as runner:
                value = runner.run(work)
            result.set_result(value)
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, name="ccbot-fetcher", daemon=True).start()
    try:
        while not wait([result], timeout=0.2).done:  # Windows cannot interrupt a long wait
            pass
    except BaseException:
        stop()
        wait([result])
        raise
    return result.result()


def _new_loop() -> asyncio.AbstractEventLoop:
    """Not the caller's kind: Jupyter on Windows sets one that cannot start the page workers."""
    if sys.platform == "win32":
        return asyncio.ProactorEventLoop()
    elif PLATFORM in ("linux", "darwin"):
        import uvloop

        return uvloop.new_event_loop()
    else:
        return asyncio.SelectorEventLoop()
