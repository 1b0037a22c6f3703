"""While coverage is measured, a worker gets a moment to save its lines before it is killed."""

import asyncio
import os
import signal
import subprocess
import time
from contextlib import suppress

SECONDS = 3


def let_children_save():
    if "COVERAGE_PROCESS_CONFIG" not in os.environ or not hasattr(os, "waitid"):
        return
    kill, kill_on_loop = subprocess.Popen.kill, asyncio.subprocess.Process.kill

    def kill_later(child):
        # The process of a student's code may write no file.
        is_ours = "run_module('ccbot_py." in str(child.args) and ".guests." not in str(child.args)
        if is_ours and child.poll() is None:
            _terminate(child.pid)
        kill(child)

    def kill_later_on_loop(child):
        if child.returncode is None:
            _terminate(child.pid)
        kill_on_loop(child)

    subprocess.Popen.kill, asyncio.subprocess.Process.kill = kill_later, kill_later_on_loop


def _terminate(pid):
    """Coverage saves at this signal. The exit status is left for the parent to collect."""
    deadline = time.monotonic() + SECONDS
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(pid, signal.SIGTERM)
        while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if time.monotonic() > deadline:
                return
            time.sleep(0.01)
