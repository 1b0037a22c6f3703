"""`--cluster local`: a Dask cluster on this machine that only this command can use."""

import asyncio
import logging
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from subprocess import PIPE, Popen

import dask
import distributed

from ccbot_py.archive.workers import usable_cores
from ccbot_py.errors import RunError

LOOPBACK = "127.0.0.1"
START_SECONDS = 120
# Dask always listens for HTTP. With no routes, nothing is served there.
CONFIG: dict[str, list[str]] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


@contextmanager
def local_cluster(workers: int | None) -> Iterator[distributed.Client]:
    cores = usable_cores()
    workers = workers or cores
    # Whoever reaches a scheduler can run code on it, so it takes a certificate made just now.
    security = distributed.Security.temporary()
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(CONFIG))
        cluster = distributed.LocalCluster(
            n_workers=0,
            host=LOOPBACK,
            security=security,
            protocol="tls",
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        stack.enter_context(cluster)
        for _ in range(workers):
            # Not Dask's own processes, which would run the calling script again in each.
            child = Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
            stack.enter_context(child)
            stack.callback(child.kill)
            assert child.stdin
            pickle.dump(
                (cluster.scheduler_address, security, max(cores // workers, 1)), child.stdin
            )
            child.stdin.flush()
        client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        try:
            client.wait_for_workers(workers, timeout=START_SECONDS)
        except TimeoutError:
            raise RunError("the workers of --cluster local did not start") from None
        yield client


async def _work() -> None:
    address, security, threads = pickle.load(sys.stdin.buffer)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command to handle
    logging.disable()
    os.dup2(2, 1)  # what an app under test prints must not get into the command's results

    def end_with_the_command() -> None:
        sys.stdin.buffer.read()
        os._exit(0)

    threading.Thread(target=end_with_the_command, daemon=True).start()
    dask.config.set(CONFIG)
    async with distributed.Worker(
        address,
        security=security,
        nthreads=threads,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        memory_limit=0,
    ) as worker:
        await worker.finished()


if __name__ == "__main__":
    asyncio.run(_work())
