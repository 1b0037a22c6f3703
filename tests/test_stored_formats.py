"""What a released version stored must open, whole, in every later one."""

import json
import tarfile
from pathlib import Path

import pytest

import ccbot_py
from tests.fixtures.format1.shop import SITE, TEAS, app
from tests.support.cli import ccbot, ccbot_json
from tests.support.crashes import archived
from tests.support.webs import sql


@pytest.fixture
def data(tmp_path):
    """See fixtures/format1/make.py for what it holds."""
    with tarfile.open(Path(__file__).parent / "fixtures/format1/directory.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "data"


def test_its_runs_and_crawldb_are_read(data):
    outcomes = "SELECT crawl, count(*) FROM outcomes GROUP BY ALL ORDER BY ALL"
    assert sql(data, outcomes) == [("CC-MAIN-2026-36", 38), ("CC-MAIN-2026-42", 38)]
    assert dict(sql(data, "SELECT state, count(*) FROM crawldb GROUP BY ALL")) == {
        "db_notmodified": 34,
        "db_gone": 2,
        "db_duplicate": 2,
    }
    assert sql(data, f"SELECT count(*) FROM links WHERE target = '{SITE}/teas/0'") == [(2,)]


def test_its_release_is_read_and_its_opt_out_holds(data):
    assert len(ccbot("lookup", f"{SITE}/teas/7", "-d", data).stdout.splitlines()) == 2
    assert "This is /teas/7." in ccbot("show", f"{SITE}/teas/7", "-d", data).stdout
    assert "/private/" not in ccbot("lookup", "tea.example/*", "-d", data).stdout


def test_its_killed_run_resumes_and_archives_each_page_once(data):
    before = archived_in_finished_runs(data)
    result = ccbot_py.crawl(app, as_=SITE, dir=data)
    assert (result.resumed, result.crawl, result.fetch_total) == (True, "CC-MAIN-2026-51", 37)
    now = archived(data)
    assert {now[SITE + path] - before[SITE + path] for path in TEAS} == {1}
    assert now[f"{SITE}/private/note"] == 2
    assert len(ccbot("lookup", f"{SITE}/teas/7", "-d", data).stdout.splitlines()) == 3


def test_a_later_run_builds_on_it(data):
    ccbot_py.crawl(app, as_=SITE, dir=data)
    result = ccbot_py.crawl(app, as_=SITE, dir=data, now="2028-01-01")
    assert (result.resumed, result.fetch_total, result.status["failed"]) == (False, 37, 1)
    assert sql(data, "SELECT count(*) FROM crawldb") == [(38,)]


def test_its_finished_check_is_explained(data):
    story = ccbot_json("explain", f"{SITE}/cart", "-d", data / "checks/1")
    assert (story["archived"], story["reason"]) == (False, "robots-disallow")


def test_its_unfinished_check_resumes(data):
    result = ccbot_py.check(app, as_=SITE, dir=data, resume=True)
    assert result.verdict == "pass"
    assert sql(data / "checks/2", "SELECT count(*) - count(DISTINCT url) FROM outcomes") == [(0,)]
    assert sql(data / "checks/2", "SELECT count(*) FROM outcomes WHERE url LIKE '%/teas/%'") == [
        (len(TEAS),)
    ]


def test_its_baseline_still_excuses_what_it_knew(data, tmp_path):
    baseline = tmp_path / "baseline.json"
    assert json.loads(baseline.read_bytes())["verdict"] == "pass"
    options = {"as_": SITE, "dir": tmp_path / "new", "fail_on": "warning"}
    assert ccbot_py.check(app, **options).verdict == "fail"
    assert ccbot_py.check(app, baseline=baseline, **options).verdict == "pass"


def archived_in_finished_runs(data):
    query = "SELECT url, count(*) FROM outcomes WHERE http_status = 200 GROUP BY url"
    return dict(sql(data, query))
