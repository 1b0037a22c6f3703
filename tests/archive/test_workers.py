"""Workers that overrun or die are replaced, and no capture is lost."""

import asyncio
import os
import signal
import subprocess
import sys
from collections import deque
from pathlib import Path

import pytest

from ccbot_py.archive.capture import BatchSpec
from ccbot_py.archive.stored import StoredResponse
from ccbot_py.archive.stream import work_through
from ccbot_py.archive.tasks import EXTRACT
from ccbot_py.archive.workers import Batch, Worker, Workers
from ccbot_py.page.guard import Caution
from tests.support.captures import capture, exchange
from tests.support.slow_pages import OVERSIZED

JOB = BatchSpec("1788858000000.0", 0, True, 10_000)
ORDINARY = "<a href=/first>x</a>" + "<p>An ordinary page.</p>" * 10_000


def work(captures, meddle=lambda workers: None):
    async def run():
        workers = Workers(1)
        try:
            result = await workers.submit(JOB, captures)
            meddle(workers)
            return await result
        finally:
            await workers.close()

    return asyncio.run(run())


@pytest.mark.skipif(sys.platform == "win32", reason="workers there always take care")
@pytest.mark.slow
def test_a_page_that_takes_too_much_memory_is_done_again_with_care(monkeypatch):
    monkeypatch.setattr("ccbot_py.archive.workers.PART_BYTES", 10**9)
    captures = [capture(ORDINARY), capture("<a href=/first>x</a>" + OVERSIZED)]
    results = work(captures)
    assert [(each.archived, len(each.links)) for each in results] == [(True, 1)] * 2
    assert [each.caution for each in captures] == [Caution.CHECK] * 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs a CPU timer")
def test_a_call_that_keeps_the_gil_is_stopped_too():
    code = (
        "from ccbot_py.archive import worker; from tests.support.captures import capture;"
        "page = capture('x'); worker.ALLOWANCE[page.caution] = 0.05, 4000;"
        "(dog := worker.Watchdog(daemon=True)).start(); dog.watch([page], 0); sum(range(10**9))"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert done.returncode == -signal.SIGPROF


@pytest.mark.skipif(sys.platform == "win32", reason="needs a CPU timer")
def test_after_each_timeout_the_batch_is_done_with_more_care():
    workers, captures = Workers(1), [capture("a"), capture("b")]
    captures[0].caution = Caution.NONE
    batch = Batch(None, JOB, captures, None)
    workers._learn(Worker(None, deque([batch])), -signal.SIGPROF)
    assert [each.caution for each in captures] == [Caution.CHECK, Caution.FLATTEN]
    assert batch.deaths == 0


def test_a_killed_worker_is_replaced():
    [result] = work([capture(ORDINARY)], lambda workers: os.kill(workers._workers[0].child.pid, 9))
    assert result.archived


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_count_is_of_the_cores_that_may_be_used():
    code = (
        "import os; from ccbot_py.archive.workers import Workers;"
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(Workers(None).count)"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"1"


@pytest.mark.parametrize("count", [0, 2])
def test_a_stream_keeps_its_order_and_reads_only_a_little_ahead(count):
    numbers = iter(range(10**9))
    endless = (StoredResponse(exchange(f"<title>{n}</title>{ORDINARY}")) for n in numbers)
    results = work_through(EXTRACT, endless, count)
    titles = [next(results)[1].title for _ in range(20)]
    results.close()
    assert titles == [str(number) for number in range(20)]
    assert next(numbers) < 40


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count a child by itself")
def test_a_large_parent_does_not_widen_a_workers_allowance():
    child = "from ccbot_py.archive.worker import peak_megabytes as peak; assert peak() < 300"
    start = f"sys.exit(subprocess.call([sys.executable, '-c', {child!r}]))"
    parent = f"import subprocess, sys; held = b'x' * 400_000_000; {start}"
    subprocess.run([sys.executable, "-c", parent], check=True)
