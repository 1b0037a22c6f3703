"""The crawl on a real Dask cluster."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed import Client

from ccbot_py import RunError, UsageError
from ccbot_py.pipeline import cluster_calls
from tests.support import cluster, crashes, linked_sites
from tests.support.cli import ccbot, start_ccbot
from tests.support.nginx import free_port
from tests.support.sites import folder
from tests.support.webs import Reply, Web, crawl, page, sql

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sends signals, and reads /proc")
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def two_workers():
    with pytest.MonkeyPatch.context() as patch:
        # Dask measures itself for its dashboard, up to a hundred times a second.
        patch.setenv("DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED", "False")
        patch.setenv("DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL", "1s")
        patch.setenv("DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL", "5s")
        patch.setenv("DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL", "5s")
        with cluster.cluster(2) as running:
            yield running


def tables(root):
    """All but the places in the WARCs, whose records have random IDs."""
    rows = 'SELECT * EXCLUDE ("offset", length, server_time) FROM {} ORDER BY seq'
    return [
        sql(root, query)
        for query in (
            rows.format("outcomes"),
            "FROM crawldb ORDER BY url",
            "SELECT url, seq, ended FROM requests ORDER BY seq",
        )
    ]


def test_the_tables_are_the_same_with_no_cluster_and_any_number_of_workers(tmp_path, two_workers):
    options = {"map": linked_sites.MAP, "now": "2027-01-01", "only_warc": False}
    crawl(dir=tmp_path / "none", groups=4, **options)
    assert len(tables(tmp_path / "none")[0]) > 70
    for name, address in ("one", "local:1"), ("two", two_workers.address):
        crawl(dir=tmp_path / name, cluster=address, **options)
        assert tables(tmp_path / name) == tables(tmp_path / "none")
        assert crashes.archived(tmp_path / name) == crashes.archived(tmp_path / "none")


def test_partitions_are_generated_merged_and_deduplicated_on_the_workers(
    tmp_path, two_workers, monkeypatch
):
    monkeypatch.setattr("ccbot_py.crawldb.merge.PARTITION_ROWS", 30)
    options = {"map": linked_sites.MAP, "now": "2027-01-01", "groups": 2}
    crawl(dir=tmp_path / "none", **options)
    crawl(dir=tmp_path / "two", cluster=two_workers.address, **options)
    assert len(list(tmp_path.glob("two/state/crawldb/*"))) > 1
    assert tables(tmp_path / "two") == tables(tmp_path / "none")
    assert ("db_duplicate",) in sql(
        tmp_path / "two", "SELECT state FROM crawldb WHERE url LIKE '%/7'"
    )


def test_no_fault_loses_a_page_doubles_one_or_hurries_a_host(tmp_path, two_workers):
    survived = cluster.survive_faults(tmp_path, [0, 1, 2], two_workers)
    assert [fault for _, fault, _ in survived] == list(cluster.FAULTS)


def test_a_local_cluster_listens_on_loopback_only_and_ends_at_ctrl_c(tmp_path):
    web = Web({"http://a/": page("/hang"), "http://a/hang": Reply(seconds=60)})
    with web.serve() as at:
        command = ["crawl", at("a"), "-d", tmp_path, "--cluster", "local:1"]
        with start_ccbot(*command) as process:
            while not web.urls("hang"):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            workers = crashes.children(process.pid)
            ports = [
                port for pid in (process.pid, *workers) for port in crashes.listening_ports(pid)
            ]
            process.send_signal(signal.SIGINT)
            assert (process.wait(), process.stderr.read()) == (130, "ccbot: interrupted\n")
        assert {port.partition(":")[0] for port in ports} == {"0100007F"}
        del web.pages["http://a/hang"]
        result = crawl(dir=tmp_path)
    assert not any(map(crashes.is_running, workers))
    assert (result.resumed, result.fetch_total, web.urls().count("http://a/")) == (True, 2, 1)


def test_an_app_object_cannot_travel(tmp_path, two_workers):
    with pytest.raises(UsageError, match=r"cannot travel.*module:app"):
        crawl(linked_sites.app, as_="https://d0.test", dir=tmp_path, cluster=two_workers.address)


def test_an_unreachable_scheduler_is_named_before_any_request(tmp_path, monkeypatch):
    monkeypatch.setattr("ccbot_py.pipeline.cluster.CONNECT_SECONDS", 1)
    web, address = Web(), f"tcp://127.0.0.1:{free_port()}"
    with web.serve() as at, pytest.raises(RunError, match=f"cannot reach .* at {address}"):
        crawl(at("a"), dir=tmp_path, cluster=address)
    assert web.log == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("import ccbot_py.version as v; v.__version__ = '0.0.1'", "has ccbot-py 0.0.1; install"),
        ("import pathlib; pathlib.Path.exists = lambda self: False", "cannot see"),
        ("import platform; platform.python_version = lambda: '3.99.1'", "runs Python 3.99; start"),
    ],
)
def test_an_unfit_worker_is_named_before_any_request(tmp_path, two_workers, change, said):
    web = Web()
    with one_more_worker(two_workers, change), web.serve() as at:
        done = ccbot("crawl", at("a"), "-d", tmp_path, "--cluster", two_workers.address, status=3)
    [line] = done.stderr.splitlines()
    assert (said in line, "tcp://127.0.0.1" in line, web.log) == (True, True, [])


AS_WORKER = "import sys, dask.__main__ as d; {}; del sys.argv[1:4]; d.main()"


@contextmanager
def one_more_worker(running, change="pass"):
    running.add_worker(before=[sys.executable, "-c", AS_WORKER.format(change)])
    worker = running.workers[-1]
    try:
        running.wait()
        yield worker
    finally:
        worker.kill()
        worker.wait()
        running.wait()


def test_the_crawl_goes_on_without_a_worker_that_dies_while_it_is_checked(tmp_path, two_workers):
    change = "import os, platform; platform.python_version = lambda: os._exit(7)"
    with one_more_worker(two_workers, change) as worker, Web({"http://a/": page()}).serve() as at:
        result = crawl(at("a"), dir=tmp_path, cluster=two_workers.address)
        assert (result.fetch_total, worker.wait(10)) == (1, 7)


@contextmanager
def frozen(*processes):
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


def test_a_worker_that_freezes_in_a_task_ends_the_command_and_loses_nothing(
    tmp_path, two_workers, monkeypatch
):
    monkeypatch.setattr(cluster_calls, "SILENT_SECONDS", 2)
    monkeypatch.setattr("ccbot_py.pipeline.task_folder.LEFT_BEHIND_SECONDS", 0.5)
    with ExitStack() as freezing:

        def freeze(url):
            if url.endswith("/cold") and not has_frozen:
                has_frozen.append(freezing.enter_context(frozen(*two_workers.workers)))
            return page()

        web, has_frozen = Web({"http://a/": page("/cold")}, freeze), []
        with web.serve() as at:
            with pytest.raises(RunError, match=r"a worker still holds .* let it go on or kill it"):
                crawl(at("a"), dir=tmp_path, cluster=two_workers.address)
            freezing.close()
            monkeypatch.undo()
            result = crawl(dir=tmp_path)
    assert (result.resumed, result.status["success"]) == (True, 2)
    assert set(crashes.archived(tmp_path).values()) == {1}


def test_a_frozen_worker_is_passed_over_or_named_and_so_is_a_scheduler(two_workers, monkeypatch):
    monkeypatch.setattr(cluster_calls, "SILENT_SECONDS", 2)
    with Client(two_workers.address, set_as_default=False) as client:
        late, early = (cluster_calls.Calls(client, int) for _ in range(2))
        addresses = list(early.workers())
        with frozen(two_workers.workers[0]):
            assert late.all_results([os.getpid]) == [two_workers.workers[1].pid]
            [silent] = set(addresses) - set(late.workers())
            with pytest.raises(RunError, match=f"{silent} has been frozen or paused for 2 s"):
                early.result(early.submit(os.getpid, [silent]))
        with frozen(two_workers.scheduler), pytest.raises(RunError, match="has not answered"):
            early.workers()


def test_a_plain_run_needs_no_dask_and_a_cluster_says_how_to_get_it(tmp_path):
    script = (
        "import sys; sys.modules['dask'] = sys.modules['distributed'] = None\n"
        "from ccbot_py.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "crawl", linked_sites.MAP["https://d0.test"]]
    command += ["--as", "https://d0.test", "-d", tmp_path]
    done = subprocess.run(
        [*command, "--cluster", "local"], capture_output=True, text=True, cwd=ROOT
    )
    assert (done.returncode, done.stderr.count("\n"), ".[cluster]" in done.stderr) == (2, 1, True)
    subprocess.run(command, check=True, capture_output=True, cwd=ROOT)
    assert sql(tmp_path, "SELECT count(*) > 0 FROM outcomes") == [(True,)]


def test_policies_and_relative_folders_travel_and_a_policys_error_comes_back(tmp_path, two_workers):
    policies = (
        "from ccbot_py.policies.scoring import Harmonic\n"
        "class Deep(Harmonic):\n    def score(self, pages): return {'depth': pages.depth}\n"
        "class Picky:\n    def refusal(self, url): return url.missing if '/x' in url else None\n"
    )
    folder(tmp_path, {"mine.py": policies, "public/index.html": "<a href=x>x</a>"})
    command = ["crawl", "./public", "--as", "https://a.test", "--cluster", two_workers.address]
    done = ccbot(*command, "--set", "url_filter=mine.py:Picky", cwd=tmp_path, status=2)
    assert done.stderr.startswith("ccbot: Picky.refusal() failed: AttributeError")
    done = ccbot(*command, "--set", "scoring=mine.py:Deep", "-d", "other", cwd=tmp_path)
    assert "fetch total          2" in done.stdout


def test_when_the_scheduler_dies_the_command_stops_its_tasks_and_exits(tmp_path):
    web = Web({"http://a/": page("/hang"), "http://a/hang": Reply(seconds=60)})
    with cluster.cluster(1) as running, web.serve() as at:
        command = ["crawl", at("a"), "-d", tmp_path, "--cluster", running.address]
        with start_ccbot(*command) as process:
            while not web.urls("hang"):
                time.sleep(0.02)
            running.scheduler.kill()
            try:
                assert process.wait(60) == 3
            finally:
                process.kill()
            said = process.stderr.read()
    assert (
        said == "ccbot: the connection to the Dask scheduler was lost; the same command resumes\n"
    )
