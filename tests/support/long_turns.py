"""Longer turns on a core, for a test run that has more processes than there are cores.

Linux gives each a few milliseconds, and much of that goes on refilling the core's caches.
"""

import ctypes
import os
import platform
import struct
import sys

TURN_NANOSECONDS = 16_000_000
SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # neither Python nor an older libc has the call


def ask_for_long_turns():
    """For this thread and all that it starts. Before Linux 6.12 it has no effect."""
    if sys.platform == "linux" and (call := SCHED_SETATTR.get(platform.machine())):
        # struct sched_attr: size, policy, flags, nice, priority, runtime, deadline and period
        wish = struct.pack("IIQiIQQQ", 48, os.SCHED_OTHER, 0, os.nice(0), 0, TURN_NANOSECONDS, 0, 0)
        ctypes.CDLL(None).syscall(call, 0, wish, 0)
