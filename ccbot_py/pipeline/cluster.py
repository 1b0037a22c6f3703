"""Run the crawl's tasks on a Dask cluster whose workers all see the crawl directory.

Dask only starts tasks and carries their results. Orders and progress go through each task's
folder, so that they still arrive when a scheduler or a command has died.
"""

import logging
import os
import pickle
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import Any

import msgspec

from ccbot_py.crawldb.store.sql import Store, map_here
from ccbot_py.errors import CcbotError, RunError, UsageError
from ccbot_py.fetch.progress import Control, Progress
from ccbot_py.files import move_into_place
from ccbot_py.pipeline.executor import Executor, Running
from ccbot_py.pipeline.fetch_task import FetchTask, TaskResult, run_task
from ccbot_py.pipeline.plan import Plan
from ccbot_py.pipeline.setup import Setup
from ccbot_py.pipeline.task_folder import ORDER
from ccbot_py.policies.load import explain_error
from ccbot_py.transport.router import portable_source
from ccbot_py.version import __version__

try:
    import cloudpickle
    import distributed
except ImportError:
    raise UsageError('--cluster needs Dask; in the clone, run: pip install ".[cluster]"') from None

from ccbot_py.pipeline.local_cluster import local_cluster

PROGRESS = "progress"
CONNECT_SECONDS = 10
NO_WORKERS_SECONDS = 60
TRANSFER_SECONDS = 300
# A task stops when its orders have not been renewed for this long: the command has died.
ORPHAN_SECONDS = 15
SILENT_SECONDS = 5


@contextmanager
def open_cluster(plan: Plan, store: Store, setup: Setup) -> Iterator["ClusterExecutor"]:
    """While this is open, `store.map` spreads the CrawlDb's work too."""
    for prefix, source in plan.mounts:
        if portable_source(source) is None:
            raise UsageError(
                f"{prefix or 'the web'} is served by an object in Python, which cannot travel to"
                " a cluster; name the app as module:app or file.py:app"
            )
    with ExitStack() as stack:
        # We say in one line what Dask would log at length.
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
        client = stack.enter_context(_connect(str(plan.cluster), stack))
        executor = ClusterExecutor(plan, store, client)
        executor.check_workers(setup)
        store.spread(executor.map, len(executor.workers()))
        stack.callback(store.spread, map_here, 1)
        yield executor


def _connect(address: str, stack: ExitStack) -> distributed.Client:
    name, _, count = address.partition(":")
    if name == "local" and (count.isdecimal() or not count):
        return stack.enter_context(local_cluster(int(count) if count else None))
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise RunError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    return client


class ClusterExecutor(Executor):
    groups = 4  # never the number of workers, or that would change the crawl

    def __init__(self, plan: Plan, store: Store, client: distributed.Client) -> None:
        super().__init__(plan, store.directory)
        self._client = client
        self._had_workers_at = time.monotonic()

    def workers(self) -> list[str]:
        return sorted(self._client.nthreads())

    def check_workers(self, setup: Setup) -> None:
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise RunError(f"the Dask scheduler at {self.plan.cluster} has no workers") from None
        (token := self.directory.scratch_path()).touch()
        check = partial(_check_worker, token, cloudpickle.dumps(setup))
        for worker, future in [(each, self._submit(check, each)) for each in self.workers()]:
            self._result(future, worker)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        if len(items := list(items)) < 2:
            return map_here(function, items)  # the trip would only cost time
        futures = [self._submit(partial(function, item)) for item in items]
        return [self._result(future) for future in futures]

    def start(self, tasks: list[FetchTask]) -> list[Running]:
        # Every task must run at once, or its hosts would stand idle. Each goes to the worker
        # that has least to do so far.
        threads = self._client.nthreads()
        loads = dict.fromkeys(sorted(threads) or [""], 0.0)
        places = {}
        for task in sorted(tasks, key=lambda task: -task.size):
            places[task.folder] = worker = min(loads, key=loads.__getitem__)
            loads[worker] += task.size / threads.get(worker, 1)
        neighbours = Counter(places.values())
        running = []
        for task in tasks:
            worker = places[task.folder]
            task.page_workers = threads.get(worker, 1) // neighbours[worker] or 1
            if task.wait_log:
                task.wait_log.same_clock = False
            control = _CommandsEnd(self.plan.stop, folder=task.folder)
            control.sync()
            future = self._submit(partial(_run_on_worker, task), worker, or_any=True)
            running.append(Running(task, control, result := Future[TaskResult | None]()))
            # Not Dask's callbacks, whose thread keeps the command alive if the scheduler dies.
            Thread(target=self._pass_on, args=(future, result), daemon=True).start()
        return running

    def require_health(self) -> None:
        if self._client.status != "running":
            raise RunError(
                "the connection to the Dask scheduler was lost; the same command resumes"
            )
        if self._client.scheduler_info()["workers"]:
            self._had_workers_at = time.monotonic()
        if time.monotonic() - self._had_workers_at > NO_WORKERS_SECONDS:
            raise RunError("the cluster has no workers left; the same command resumes")

    def _submit(self, call: Callable[[], Any], worker: str = "", or_any: bool = False) -> Any:
        """Returns Dask's future, for `_result`."""
        version = __version__

        # Defined here so that it is sent whole: it must run where ccbot-py is not installed.
        def run(pickled: bytes) -> tuple[str, Any]:
            import pickle

            try:
                from ccbot_py.version import __version__ as theirs
            except ImportError:
                theirs = ""
            return theirs, (pickle.loads(pickled)() if theirs == version else None)

        try:
            pickled = cloudpickle.dumps(partial(_call_pickled, cloudpickle.dumps(call)))
        except (TypeError, pickle.PicklingError) as error:
            raise UsageError(f"a policy or setting cannot travel to the cluster: {error}") from None
        where = {"workers": [worker], "allow_other_workers": or_any} if worker else {}
        return self._client.submit(run, pickled, pure=False, **where)

    def _result(self, future: Any, worker: str = "") -> Any:
        """Raises _Lost if Dask has given the call up."""
        checked = time.monotonic()
        # Not `result(timeout)`, whose timeout would cancel the transfer of other results too.
        while not future.done():
            time.sleep(0.01)
            if time.monotonic() - checked > 1:
                checked = time.monotonic()
                self.require_health()
        try:
            theirs, value = future.result(timeout=TRANSFER_SECONDS)
        except (distributed.KilledWorker, CancelledError, TimeoutError):
            self.require_health()
            raise _Lost("the cluster lost a task; the same command resumes") from None
        if theirs != __version__:
            has = f"ccbot-py {theirs}" if theirs else "no ccbot-py"
            raise RunError(
                f"{worker or 'a worker'} has {has}; install {__version__} on every worker"
            )
        if isinstance(value, CcbotError):
            raise value
        return value

    def _pass_on(self, future: Any, result: Future[TaskResult | None]) -> None:
        try:
            result.set_result(self._result(future))
        except _Lost:
            result.set_result(None)
        except Exception as error:
            result.set_exception(error)


class _Lost(RunError):
    pass


def _call_pickled(call: bytes) -> Any:
    """An error comes back as a value, since Dask hangs on a traceback that it cannot pickle."""
    try:
        return pickle.loads(call)()
    except CcbotError as error:
        return (UsageError if isinstance(error, UsageError) else RunError)(str(error))
    except Exception as error:
        where = f"on the worker {distributed.get_worker().address}"
        return RunError(
            f"{where}: {explain_error(error)}; once that is put right, the same command resumes"
        )


def _check_worker(token: Path, pickled_setup: bytes) -> None:
    name = distributed.get_worker().address
    if not token.exists():
        raise RunError(
            f"the worker {name} cannot see {token.parents[2]};"
            " every worker needs the directory on a shared file system, under the same path"
        )
    try:
        pickle.loads(pickled_setup)
    except (CcbotError, ImportError) as error:
        raise RunError(f"on the worker {name}: {error}") from None


def _run_on_worker(task: FetchTask) -> TaskResult | None:
    distributed.secede()  # it mostly waits, and must not keep other tasks from this thread's slot
    return run_task(task, _WorkersEnd(Event(), folder=task.folder))


@dataclass(kw_only=True)
class _CommandsEnd(Control):
    """Writes a task's orders, and reads its progress."""

    folder: Path
    _heard: tuple[bytes, float] = (b"", 0.0)

    def sync(self) -> None:
        order = "stop" if self.stop.is_set() else "finish" if self.finish.is_set() else "go"
        _replace(self.folder / ORDER, f"{order} {time.time()}".encode())
        with suppress(OSError, msgspec.DecodeError):
            text = (self.folder / PROGRESS).read_bytes()
            if text != self._heard[0]:
                self._heard = text, time.monotonic()
                _, fields = msgspec.json.decode(text)
                self.progress = Progress(**fields | {"status": Counter(fields["status"])})
            elif self.progress.waiting and time.monotonic() - self._heard[1] > SILENT_SECONDS:
                self.progress.waiting_for = f"task {self.folder.name}, whose worker is silent"


@dataclass(kw_only=True)
class _WorkersEnd(Control):
    """Reads its orders, and writes its progress."""

    folder: Path
    _order: bytes = b""
    _renewed: float = field(default_factory=time.monotonic)

    def sync(self) -> None:
        with suppress(OSError):
            _replace(self.folder / PROGRESS, msgspec.json.encode([time.time(), self.progress]))
            if (order := (self.folder / ORDER).read_bytes()) != self._order:
                self._order, self._renewed = order, time.monotonic()
        if self._order.startswith(b"stop"):
            self.stop.set()
        # So it also stops if it can no longer see the directory, where its lock may have lapsed.
        if self._order.startswith(b"finish") or time.monotonic() - self._renewed > ORPHAN_SECONDS:
            self.finish.set()


def _replace(path: Path, content: bytes) -> None:
    """Without waiting for the disk: these files need not outlive a crash."""
    (draft := path.with_suffix(f".{os.getpid()}")).write_bytes(content)
    move_into_place(draft, path)
