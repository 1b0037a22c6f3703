"""A worker process: batches of responses in on stdin, their page work out on stdout.

It ends when its stdin does, so it cannot outlive its parent, however that ends. It also ends when
a page takes too much time or memory, since nothing else can stop the HTML parser.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from ccbot_py.archive.tasks import TASKS, Item
from ccbot_py.children import parent_pipes
from ccbot_py.page.guard import Caution

LENGTH_BYTES = 8
OVERRUN = 100  # exit status; the place of the page in its batch is added
# The CPU seconds and the megabytes that a page may take.
ALLOWANCE = {Caution.NONE: (2, 300), Caution.CHECK: (15, 1000), Caution.FLATTEN: (120, 4000)}


def frame(message: object) -> list[bytes]:
    """The message in MessagePack, behind its length."""
    data = msgspec.msgpack.encode(message)
    return [len(data).to_bytes(LENGTH_BYTES), data]


def decode_list(data: bytes | msgspec.Raw, item_type: Any) -> list[Any]:
    return msgspec.msgpack.decode(data, type=list[item_type])


def peak_megabytes() -> float:
    if sys.platform == "win32":
        return 0
    if sys.platform == "linux":  # there getrusage starts at the peak of the parent
        with open("/proc/self/status", "rb") as status:
            return int(status.read().partition(b"VmHWM:")[2].split()[0]) / 1e3
    import resource

    unit = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def _set_cpu_timer(seconds: float) -> None:
    """The parser keeps the GIL, so no thread can run until it returns. The kernel's timer can."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def was_timed_out(status: int) -> bool:
    return sys.platform != "win32" and status == -signal.SIGPROF


class Watchdog(threading.Thread):
    page: tuple[int, Caution] | None = None  # the one being worked on

    def watch(self, items: list[Item], place: int) -> None:
        self.page = place, items[place].caution
        seconds, _ = ALLOWANCE[items[place].caution]
        _set_cpu_timer(2 * seconds)

    def rest(self) -> None:
        self.page = None
        _set_cpu_timer(0)

    def run(self) -> None:
        watched, began, peak = None, 0.0, 0.0
        while True:
            time.sleep(0.05)
            if (page := self.page) is None or page is not watched:
                watched, began, peak = page, time.process_time(), peak_megabytes()
                continue
            place, caution = page
            seconds, megabytes = ALLOWANCE[caution]
            if time.process_time() - began > seconds or peak_megabytes() > max(megabytes, peak):
                os._exit(OVERRUN + place)


def serve() -> None:
    (watchdog := Watchdog(daemon=True)).start()
    decoder = msgspec.msgpack.Decoder(tuple[str, msgspec.Raw, msgspec.Raw])
    requests, replies = parent_pipes()
    with suppress(OSError, msgspec.DecodeError):  # the main process has died
        while length := requests.read(LENGTH_BYTES):
            name, raw_spec, raw_items = decoder.decode(requests.read(int.from_bytes(length)))
            task = TASKS[name]
            spec = msgspec.msgpack.decode(raw_spec, type=task.spec_type)
            items = decode_list(raw_items, task.item_type)
            results = task.run(items, spec, partial(watchdog.watch, items))
            watchdog.rest()
            replies.writelines(frame(results))
            replies.flush()
    os._exit(0)


if __name__ == "__main__":
    serve()
