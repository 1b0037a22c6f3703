"""A time limit for the user's own policy, which runs in our process and may never return."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, cast

from ccbot_py.errors import UsageError, users_place
from ccbot_py.policies.load import METHODS, Guarded, load_policy

TIMEOUT, MAX_TIMEOUT = 60.0, 86400.0

T = TypeVar("T")


def check_timeout(seconds: float) -> None:
    if not 0 < seconds <= MAX_TIMEOUT:
        raise UsageError(f"--timeout cannot be {seconds:g}: give seconds above 0, up to a day")


class _Helper(threading.Thread):
    """Makes calls for another thread, which can leave it behind.

    A filter is called for every link, so a new thread for each call would triple the time.
    """

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.calls: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
        self.results: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        self.start()

    def run(self) -> None:
        while call := self.calls.get():
            try:
                self.results.put((call(), None))
            except BaseException as error:
                self.results.put((None, error))

    def give_up(self) -> str:
        """Returns where it was. An endless loop must not keep a core busy in a notebook."""
        frame = sys._current_frames()[self.ident or 0]
        place, stop = users_place(traceback.extract_stack(frame)), ctypes.py_object(SystemExit)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident or 0), stop)
        self.calls.put(None)
        return place


_idle: SimpleQueue[_Helper] = SimpleQueue()


def within(seconds: float, what: str, work: Callable[..., T], *arguments: object) -> T:
    try:
        helper = _idle.get_nowait()
    except Empty:
        helper = _Helper()
    helper.calls.put(partial(work, *arguments))
    try:
        result, error = helper.results.get(timeout=seconds)
    except Empty:
        late = f"{what} did not finish within {seconds:g} s{helper.give_up()}"
        raise UsageError(f"{late}; --timeout allows more") from None
    _idle.put(helper)
    if error:
        raise error
    return cast(T, result)


def timed(settings: Mapping[str, Any], seconds: float) -> dict[str, Any]:
    """The settings, with a limit on each call of a user's policy."""
    chosen = dict(settings)
    for kind in METHODS.keys() & settings.keys():
        policy = within(seconds, "loading the policy", load_policy, kind, settings[kind])
        if isinstance(policy, Guarded):
            chosen[kind] = _Timed(policy, seconds)
    return chosen


class _Timed(Guarded):
    def __init__(self, policy: Guarded, seconds: float) -> None:
        super().__init__(policy)
        self.name, self._seconds = policy.name, seconds

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(within, self._seconds, f"{self.name}.{name}()", getattr(self._policy, name))
