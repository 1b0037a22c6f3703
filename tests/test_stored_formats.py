"""What a released version stored must open, whole, in every later one."""

import gzip
import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest

import ccbot_py
from tests.fixtures.format1.shop import SITE, TEAS, app
from tests.support.cli import ccbot, ccbot_json
from tests.support.crashes import archived
from tests.support.webs import sql


def unpacked(name, folder):
    """The make.py beside each archive tells what it holds."""
    with tarfile.open(Path(__file__).parent / "fixtures" / name / "directory.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's lacks it
        archive.extractall(folder)
    return folder


@pytest.fixture(params=["format1", "format2"])
def data(request, tmp_path):
    return unpacked(request.param, tmp_path) / "data"


@pytest.fixture
def format1(tmp_path):
    return unpacked("format1", tmp_path)


@pytest.fixture
def format2(tmp_path):
    return unpacked("format2", tmp_path)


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


def test_release_derives_its_files_again_in_the_way_of_today(data):
    def slop_and_texts():
        crawl = data / "crawl-data/CC-MAIN-2026-36"
        wat, wet = (
            b"".join(gzip.decompress(path.read_bytes()) for path in crawl.glob(f"*/*/{kind}/*.gz"))
            for kind in ("wat", "wet")
        )
        slop = set(re.findall(rb'"Trailing-Slop-Length":"(\d)"', wat))
        return slop, sorted(re.findall(rb"text/plain\r\n.*?\r\n\r\n(.*?)\r\n\r\n", wet, re.DOTALL))

    warcs = {path: path.read_bytes() for path in data.glob("crawl-data/*-36/*/*/*/*.warc.gz")}
    slop, before = slop_and_texts()
    assert slop == {b"0", b"4"} and len(before) > len(TEAS) and warcs
    ccbot("release", "-d", data)
    # These pages end in a link, and Common Crawl ends no line there.
    assert slop_and_texts() == ({b"4"}, [text.removesuffix(b"\n") for text in before])
    assert all(path.read_bytes() == content for path, content in warcs.items())
    assert "This is /teas/7." in ccbot("show", f"{SITE}/teas/7", "-d", data).stdout
    assert "/private/" not in ccbot("lookup", "tea.example/*", "-d", data).stdout


def test_its_runs_are_compared(data):
    found = ccbot_py.open_release(data).changes(to="CC-MAIN-2026-42")
    assert (found.from_, found.changes) == ("CC-MAIN-2026-36", []) and found.unchanged > 30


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


def test_a_baseline_of_format_1_still_excuses_what_it_knew(format1, tmp_path):
    baseline = format1 / "baseline.json"
    assert json.loads(baseline.read_bytes())["verdict"] == "pass"
    options = {"as_": SITE, "dir": tmp_path / "new", "fail_on": "warning"}
    assert ccbot_py.check(app, **options).verdict == "fail"
    assert ccbot_py.check(app, baseline=baseline, **options).verdict == "pass"


@pytest.mark.parametrize("name", ["baseline.json", "result.json"])
def test_a_baseline_of_format_2_excuses_what_it_knew_and_shows_a_loss(format2, name):
    options = {"as_": SITE, "dir": format2 / "new", "expect": "/missing"}
    assert ccbot_py.check(app, **options).verdict == "fail"
    assert ccbot_py.check(app, baseline=format2 / name, **options).verdict == "pass"
    result = ccbot_py.check(answering({"/teas/7": "500 Oops"}), baseline=format2 / name, **options)
    lost = [each.url for each in result.findings if each.code == "page-lost"]
    assert (result.verdict, lost) == ("fail", [f"{SITE}/teas/7"])


def test_a_check_of_format_2_is_rechecked(format2):
    data = format2 / "data"
    shutil.rmtree(data / "checks/2")
    assert ccbot_py.check(app, as_=SITE, dir=data, recheck=True).verdict == "fail"
    result = ccbot_py.check(answering({"/missing": "200 OK"}), as_=SITE, dir=data, recheck=True)
    assert result.verdict == "pass", result.summary()
    assert {each.code for each in result.fixed} == {"broken-link", "expected-missing"}


def test_a_run_in_groups_of_format_2_resumes(format2):
    result = ccbot_py.crawl(app, as_=SITE, dir=format2 / "groups")
    assert (result.resumed, result.fetch_total) == (True, 38)
    assert {archived(format2 / "groups")[SITE + path] for path in TEAS} == {1}


def test_a_fetch_list_of_format_2_is_fetched(format2):
    staged, site = format2 / "staged", "tests.fixtures.format1.shop:app"
    ccbot("fetch", "--map", f"{SITE}={site}", "-d", staged, cwd=Path(__file__).parents[1])
    ccbot("update", "-d", staged)
    assert sql(staged, "SELECT url, status FROM outcomes") == [(f"{SITE}/", "success")]


def answering(statuses):
    """The shop, with other answers for some paths."""

    def changed(environ, start_response):
        if environ["PATH_INFO"] not in statuses:
            return app(environ, start_response)
        start_response(statuses[environ["PATH_INFO"]], [("Content-Type", "text/html")])
        return [b"<title>Oolong</title><p>This page tells how long an oolong is steeped.</p>"]

    return changed


def archived_in_finished_runs(data):
    query = "SELECT url, count(*) FROM outcomes WHERE http_status = 200 GROUP BY url"
    return dict(sql(data, query))
