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
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Nothing optional belongs here, such as Scrapy or Dask: a command must import those itself.
IMPORTS = """
    ccbot_py.cli.main ccbot_py.cli.progress ccbot_py.audit.api ccbot_py.pipeline.api
    ccbot_py.release.api ccbot_py.release.build ccbot_py.release.serve.server
    ccbot_py.simulation.api ccbot_py.simulation.report ccbot_py.funnel.plots
    ccbot_py.simulation.timeline
    matplotlib.backends.backend_agg pydantic.fields pydantic.type_adapter uvloop warcio
""".split()  # noqa: SIM905
ORDER_BYTES = 1 << 20


class WarmCommand:
    def __init__(self):
        self._orders, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            command = [sys.executable, "-m", __name__]
            self._server = subprocess.Popen(command, cwd=ROOT, stdin=theirs, env=_environment())

    def start(self, args, stdout, stderr, cwd=None):
        """`stdout` and `stderr` are file descriptors."""
        order = json.dumps([args, os.path.abspath(cwd or "."), _environment()])
        news, theirs = os.pipe()
        socket.send_fds(self._orders, [order.encode()], [theirs, stdout, stderr])
        os.close(theirs)
        return Fork(args, news)

    def run(self, args, timeout, cwd=None):
        """As `subprocess.run` does, with the output captured as text."""
        with _text_file() as stdout, _text_file() as stderr:
            with self.start(args, stdout.fileno(), stderr.fileno(), cwd) as fork:
                try:
                    fork.wait(timeout)
                finally:
                    fork.kill()
            stdout.seek(0)
            stderr.seek(0)
            return subprocess.CompletedProcess(args, fork.returncode, stdout.read(), stderr.read())

    def popen(self, args):
        """As `subprocess.Popen` does, with no output, and the errors in a pipe of text."""
        errors, theirs = os.pipe()
        with open(os.devnull, "wb") as nothing:
            fork = self.start(args, nothing.fileno(), theirs)
        os.close(theirs)
        fork.stderr = open(errors, encoding="utf-8")  # noqa: SIM115
        return fork

    def close(self):
        self._orders.close()
        self._server.wait()


class Fork:
    """What the tests use of a `Popen`. The server tells its ID, and later its exit status."""

    returncode = stderr = None

    def __init__(self, args, news):
        self.args, self._news = args, open(news, "rb", buffering=0)  # noqa: SIM115
        self.pid = int(self._news.readline())

    def poll(self, seconds=0):
        if self.returncode is None:
            poller = select.poll()
            poller.register(self._news, select.POLLIN)
            if poller.poll(seconds and seconds * 1000):
                self.returncode = int(self._news.readline())
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.stderr:
            self.stderr.close()
        with self._news:
            self.wait()


def _text_file():
    return tempfile.TemporaryFile("a+", encoding="utf-8")


def _environment():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # a fork would lose its threads
    if allocator := os.environ.get("TEST_ALLOCATOR"):
        environment["LD_PRELOAD"] = allocator
    return environment


# In the server


def serve():
    _warm_up()
    orders, running = socket.socket(fileno=os.dup(0)), {}

    def tell_of_ends(*_):
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with suppress(BrokenPipeError), open(running.pop(ended[0]), "wb") as news:
                    news.write(b"%d\n" % os.waitstatus_to_exitcode(ended[1]))

    signal.signal(signal.SIGCHLD, tell_of_ends)
    while (received := socket.recv_fds(orders, ORDER_BYTES, 3))[0]:
        order, (news, *outputs), *_ = received
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # until it is in `running`
        if not (pid := os.fork()):
            _close(orders.detach(), news, *running.values())
            _be_the_command(*json.loads(order), outputs)
        running[pid] = news
        os.write(news, b"%d\n" % pid)
        _close(*outputs)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])


def _close(*descriptors):
    for descriptor in descriptors:
        os.close(descriptor)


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
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    for number, opened in enumerate([os.open(os.devnull, os.O_RDONLY), *outputs]):
        os.dup2(opened, number)
        os.close(opened)
    # The server's own streams remember what kind of file they had.
    sys.stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, encoding="utf-8", closefd=False)  # noqa: SIM115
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
