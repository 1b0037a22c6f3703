"""Run `ccbot` as a user does: in a process of its own."""

import atexit
import json
import os
import subprocess
import sys
from functools import cache

from tests.support.warm import WarmCommand

# TEST_CCBOT names an installed command to test or time, in place of the checkout.
CCBOT = (
    [os.environ["TEST_CCBOT"]] if "TEST_CCBOT" in os.environ else [sys.executable, "-m", "ccbot_py"]
)
# Elsewhere there is no fork, or the system's libraries do not survive one.
MAY_FORK = sys.platform == "linux" and "TEST_CCBOT" not in os.environ


@cache
def _warm():
    atexit.register((command := WarmCommand()).close)
    return command


def ccbot(*args, status=0, timeout=120, **options):
    """With `status=None`, any exit status will do."""
    args = list(map(str, args))
    if MAY_FORK and options.keys() <= {"cwd"}:
        done = _warm().run(args, timeout, **options)
    else:
        done = subprocess.run(
            [*CCBOT, *args], capture_output=True, encoding="utf-8", timeout=timeout, **options
        )
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def ccbot_json(*args, **options):
    return json.loads(ccbot(*args, "--json", **options).stdout)


def start_ccbot(*args):
    """For a test that stops the command, or watches it at work. Its `stderr` is a pipe of text."""
    args = list(map(str, args))
    if MAY_FORK:
        return _warm().popen(args)
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen([*CCBOT, *args], encoding="utf-8", **pipes)
