"""Run `ccbot` as a user does: in a process of its own."""

import json
import os
import subprocess
import sys

# TEST_CCBOT names an installed command to test or time, in place of the checkout.
CCBOT = (
    [os.environ["TEST_CCBOT"]] if "TEST_CCBOT" in os.environ else [sys.executable, "-m", "ccbot_py"]
)


def ccbot(*args, status=0, timeout=120, **options):
    done = subprocess.run(
        [*CCBOT, *map(str, args)], capture_output=True, encoding="utf-8", timeout=timeout, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def ccbot_json(*args, **options):
    return json.loads(ccbot(*args, "--json", **options).stdout)
