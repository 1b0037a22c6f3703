"""A process that has done the command's imports, and forks for each command that it is sent.

The imports are most of a small command's time. A fork has its own arguments, folder, environment,
output and exit status, and nothing that one command does can reach the next.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from pathlib import Path

# Nothing optional belongs here, such as Scrapy or Dask: a command must import those itself.
IMPORTS = """
    ccbot_py.cli.main ccbot_py.cli.progress ccbot_py.audit.api ccbot_py.pipeline.api
    ccbot_py.release.api ccbot_py.release.build ccbot_py.simulation.api ccbot_py.simulation.report
    ccbot_py.funnel.plots ccbot_py.simulation.timeline
    matplotlib.backends.backend_agg pydantic.type_adapter uvloop warcio
""".split()  # noqa: SIM905


class WarmCommand:
    def __init__(self):
        self._server = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_environment(),
            encoding="utf-8",
        )
        self._turn = threading.Lock()

    def run(self, args, timeout, cwd=None):
        """As `subprocess.run` does, with the output captured as text."""
        with self._turn, tempfile.TemporaryDirectory() as folder:
            outputs = [os.path.join(folder, name) for name in ("stdout", "stderr")]
            order = [args, os.path.abspath(cwd or "."), _environment(), outputs]
            print(json.dumps(order), file=self._server.stdin, flush=True)
            pid = int(self._server.stdout.readline())
            overdue = threading.Timer(timeout, _kill, [pid])
            overdue.start()
            try:
                status = int(self._server.stdout.readline())
            except BaseException:  # Ctrl-C
                _kill(pid)
                self._server.stdout.readline()
                raise
            finally:
                overdue.cancel()
            texts = [Path(each).read_text(encoding="utf-8") for each in outputs]
        return subprocess.CompletedProcess(args, status, *texts)

    def close(self):
        self._server.communicate()


def _environment():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # a fork would lose its threads
    if allocator := os.environ.get("TEST_ALLOCATOR"):
        environment["LD_PRELOAD"] = allocator
    return environment


def _kill(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


# In the server


def serve():
    _warm_up()
    for line in sys.stdin:
        if pid := os.fork():
            print(pid, flush=True)
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
        else:
            _be_the_command(*json.loads(line))


def _warm_up():
    from ccbot_py.urls.domains import public_suffix
    from ccbot_py.web.pages import compile_ahead
    from tests.support.covered import let_children_save

    let_children_save()
    for name in IMPORTS:
        importlib.import_module(name)
    public_suffix("www.example.org")
    compile_ahead("ccbot_py.audit.reports")
    gc.freeze()  # or each fork's collector would touch, and so copy, every page


def _be_the_command(args, cwd, environment, outputs):
    for number, path in enumerate([os.devnull, *outputs]):
        opened = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND)
        os.dup2(opened, number)
        os.close(opened)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[0] = cwd  # as `python -m` does
    sys.argv[1:] = args
    status = 0
    try:
        runpy.run_module("ccbot_py", run_name="__main__", alter_sys=True)
    except SystemExit as end:
        status = end.code or 0
    except BaseException:
        traceback.print_exc()
        status = 1
    # Python's own way out, less the taking apart of every module.
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    serve()
