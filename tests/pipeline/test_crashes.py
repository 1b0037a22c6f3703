"""Whatever stops a crawl, the same command finishes it."""

import json
import resource
import signal
import sys
import time
from contextlib import contextmanager

import msgspec
import pytest

from ccbot_py import RunError, UsageError
from ccbot_py.crawldb import fetchlist
from ccbot_py.crawldb.store.views import open_views
from ccbot_py.fetch import fetcher, pacing
from ccbot_py.frontier import queues as frontier
from tests.support import crashes
from tests.support.cli import ccbot, ccbot_json, start_ccbot
from tests.support.webs import Reply, Web, crawl, page

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@contextmanager
def running(command, until):
    with start_ccbot(*command) as process:
        try:
            while not until():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.01)
            yield process
        finally:
            process.kill()


def test_kill_9_loses_and_doubles_nothing(tmp_path):
    assert len(list(crashes.survive_kills(tmp_path, [0, 5, 7]))) == 3


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_valid_files_and_the_run_resumes_with_its_budget(tmp_path, how):
    web = Web({"http://a/": page("/1", "/hang", "/3", "/4"), "http://a/hang": Reply(seconds=60)})
    with web.serve() as at:
        command = ["crawl", at("a"), "-d", tmp_path, "--max-pages", 4]
        with running(command, until=lambda: web.urls("hang")) as process:
            process.send_signal(how)
            assert (process.wait(), process.stderr.read()) == (130, "ccbot: interrupted\n")
        assert len(crashes.archived(tmp_path)) == 2
        del web.pages["http://a/hang"]
        funnel = ccbot_json("crawl", "-d", tmp_path)
    assert (funnel["resumed"], funnel["fetch_total"]) == (True, 4)
    assert web.page_urls() == [f"http://a/{name}" for name in ("", 1, "hang", "hang", 3)]


def test_a_live_crawl_is_locked_readable_and_deaf(tmp_path):
    web = Web({"http://a/": Reply(seconds=600)})
    with web.serve() as at:
        command = ["crawl", at("a"), "-d", tmp_path, "--set", "read_timeout=120"]
        with running(command, until=web.page_urls) as process:
            assert crashes.listening_ports(process.pid) == []
            with pytest.raises(RunError, match="locked"), web.stages(tmp_path):
                pass
            assert ccbot_json("db", "stats", "-d", tmp_path)["urls"] == 1


def test_a_disk_that_takes_no_more_ends_with_status_3_and_resumes(tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    with crashes.busy_web().serve() as at:
        command = ["crawl", at("h0"), at("h1"), "-d", tmp_path]
        done = ccbot(*command, status=3, preexec_fn=small_files)
        assert "the same command resumes" in done.stderr
        assert len(done.stderr.splitlines()) == 1
        crashes.archived(tmp_path)
        funnel = ccbot_json(*command)
    assert funnel["status"]["success"] == 2 * (1 + crashes.PAGES + 8)
    crashes.assert_whole(tmp_path, funnel)


def test_a_reader_keeps_its_commit_while_the_writer_moves_on(tmp_path):
    web = Web({"https://a.test/": page("/1")})
    web.crawl(tmp_path, "https://a.test", rounds=1)
    with open_views(tmp_path) as store:
        web.crawl(tmp_path)
        assert store.value("SELECT count(*) FROM crawldb WHERE state = 'db_unfetched'") == 1
    web.crawl(tmp_path, refetch=True)
    assert len(list(tmp_path.glob("state/crawldb/*"))) == 1


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    Web().crawl(tmp_path, "https://a.test")
    manifest = tmp_path / "state/manifest.json"
    manifest.write_text(json.dumps({"version": 99, "runs": "other"}), encoding="utf-8")
    before = sorted(tmp_path.glob("state/*/*.parquet"))
    for command in ["crawl"], ["db", "stats"]:
        assert "format 99" in ccbot(*command, "-d", tmp_path, status=2).stderr
    assert sorted(tmp_path.glob("state/*/*.parquet")) == before


@pytest.mark.parametrize("name", ["report.html", "state/notes.txt", "projects/plan.txt"])
def test_a_directory_with_somebodys_files_under_our_names_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine", encoding="utf-8")
    with pytest.raises(UsageError, match="not a crawl directory"):
        Web().crawl(tmp_path, "https://a.test")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / name]


def test_2000_hosts_need_no_more_than_256_open_files(tmp_path):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    with Web(fallback=lambda url: page()).serve() as at:
        seeds = tmp_path / "seeds.txt"
        seeds.write_text("\n".join(at(f"h{n}") for n in range(2000)), encoding="utf-8")
        funnel = ccbot_json("crawl", "--seeds", seeds, cwd=tmp_path, preexec_fn=few_files)
    assert funnel["status"]["success"] == funnel["fetch_total"] == 2000


def test_rounds_and_updates_beside_a_live_fetcher_lose_and_double_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(fetcher, "MAX_ROWS", 200)
    monkeypatch.setattr(pacing, "JOURNAL_SECONDS", 0.1)
    monkeypatch.setattr(frontier, "CAPACITY", 20)
    monkeypatch.setattr(fetchlist, "PIECE_ROWS", 10)
    web = crashes.busy_web()
    with web.serve() as at:
        result = crawl(*(at(f"h{n}") for n in range(crashes.HOSTS)), dir=tmp_path, only_warc=False)
    assert len(web.urls()) == len(set(web.urls()))
    assert result.status["success"] == crashes.HOSTS * (1 + crashes.PAGES + 8)
    crashes.assert_whole(tmp_path, msgspec.to_builtins(result))
