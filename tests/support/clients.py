"""The third-party clients of tests/clients.txt, which have a virtual environment of their own."""

import os
import subprocess
from pathlib import Path

from tests.support import needs

DEFAULT = Path(__file__).resolve().parents[2] / ".venv-clients"


def client(name):
    """The path of a program in that environment."""
    path = Path(os.environ.get("CLIENTS_VENV") or DEFAULT).absolute() / "bin" / name
    return path if path.exists() else needs.missing("the clients in tests/clients.txt")


def run_client(name, *args, env=(), **options):
    done = subprocess.run(
        [client(name), *map(str, args)],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        env=os.environ | dict(env),
        **options,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
