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
    peak = 0.0  # megabytes, before the pages that have its allowance

    def watch(self, items: list[Item], place: int) -> None:
        # This is not left to the thread, which may next run when the page has taken its memory.
        if self.page is None or self.page[1] != items[place].caution:
            self.peak = peak_megabytes()
        self.page = place, items[place].caution
        seconds, _ = ALLOWANCE[items[place].caution]
        _set_cpu_timer(2 * seconds)

    def rest(self) -> None:
        self.page = None
        _set_cpu_timer(0)

    def run(self) -> None:
        watched, began = None, 0.0
        while True:
            time.sleep(0.05)
            if (page := self.page) is None or page is not watched:
                watched, began = page, time.process_time()
                continue
            place, caution = page
            seconds, megabytes = ALLOWANCE[caution]
            is_too_large = peak_megabytes() > max(megabytes, self.peak)
            if is_too_large or time.process_time() - began > seconds:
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
