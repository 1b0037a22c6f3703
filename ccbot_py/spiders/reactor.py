"""A Twisted reactor for one run. A reactor cannot start twice, so each run has a new one."""

import asyncio
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import twisted.internet
from twisted.internet.asyncioreactor import AsyncioSelectorReactor
from twisted.internet.base import ReactorBase

from ccbot_py.loops import new_loop, run_on_new_loop

_NAME = "twisted.internet.reactor"


def run_with_reactor(work: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """In this thread. Afterwards, the process has the reactor that it had before, or none."""
    earlier = sys.modules.get(_NAME)
    if earlier and earlier.running:  # the calling program needs it
        return run_on_new_loop(work())
    loop = asyncio.SelectorEventLoop() if sys.platform == "win32" else new_loop()
    asyncio.set_event_loop(loop)
    reactor: Any = AsyncioSelectorReactor(loop)
    _install(reactor)
    try:
        task = loop.create_task(work())
        task.add_done_callback(lambda _: reactor.stop())
        with _in_place_of_imported(reactor):
            reactor.run(installSignalHandlers=False)
        task.result()
        loop.run_until_complete(loop.shutdown_asyncgens())  # such as a `start` that has no end
    finally:
        _install(earlier)
    loop.close()


def size_thread_pool(threads: int) -> None:
    """That of `deferToThread`."""
    sys.modules[_NAME].suggestThreadPoolSize(threads)


@contextmanager
def _in_place_of_imported(reactor: ReactorBase) -> Iterator[None]:
    """A module that imported `reactor` before this run holds one that will never run."""
    modules = [vars(each) for each in list(sys.modules.values()) if type(each) is ModuleType]
    imported = [
        (names, name, value)
        for names in modules
        for name, value in list(names.items())
        if ReactorBase in type(value).__mro__ and not value.running
    ]
    for names, name, _ in imported:
        names[name] = reactor
    try:
        yield
    finally:
        for names, name, value in imported:
            names[name] = value


def _install(reactor: Any) -> None:
    """As Twisted's `installReactor` does, which has no way back."""
    if reactor:
        sys.modules[_NAME] = vars(twisted.internet)["reactor"] = reactor
    else:
        del sys.modules[_NAME], vars(twisted.internet)["reactor"]
