"""Run `ccbot` as a user does: in a process of its own."""

import json
import subprocess
import sys

CCBOT = [sys.executable, "-m", "ccbot_py"]


def ccbot(*args, status=0, timeout=120, **options):
    done = subprocess.run(
        [*CCBOT, *map(str, args)], capture_output=True, encoding="utf-8", timeout=timeout, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def ccbot_json(*args, **options):
    return json.loads(ccbot(*args, "--json", **options).stdout)
