"""The third-party clients of tests/clients.txt, which have a virtual environment of their own."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support import needs
from tests.support.nginx import free_port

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


@contextmanager
def pywb(release, home):
    """Real pywb over a release, configured as Common Crawl's index server is. Yields its port."""
    config = {
        "collections_root": str(release / "cc-index/collections"),
        "archive_paths": f"{release}/",
        "cdx_api_endpoint": "-index",
        "max_blocks": 5,
        "shard_index_loc": {"match": "(.*)", "replace": r"\1"},
    }
    (home / "config.yaml").write_text(json.dumps(config), encoding="utf-8")
    port = free_port()
    command = [client("wayback"), "-b", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, cwd=home) as process:
        try:
            while True:
                assert process.poll() is None
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield port
        finally:
            process.terminate()
