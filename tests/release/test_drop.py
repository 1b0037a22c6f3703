"""Deleting old crawls, by command and by hand."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
from filelock import FileLock

from ccbot_py import open_release
from ccbot_py.archive import journal
from ccbot_py.audit.explain.explain import explain
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.errors import RunError, UsageError
from ccbot_py.pipeline.drop import drop_crawls
from ccbot_py.release import drafts
from ccbot_py.release.build import apply_ledger
from ccbot_py.release.export import export
from tests.support.cli import ccbot_json
from tests.support.releases import index_rows, table_rows
from tests.support.webs import Reply, Web, page

A = "https://a.test"
HOME, STILL, EDITED, DEAD = f"{A}/", f"{A}/still", f"{A}/edited", f"{A}/dead"
OLD, NEW = "CC-MAIN-2027-01", "CC-MAIN-2027-09"
LIVE = {HOME: "home", STILL: "still", EDITED: "second"}


def unchanging(text, *links):
    return lambda headers: Reply(304) if headers["If-Modified-Since"] else page(*links, text=text)


def crawl(root, now, first=False, **options):
    pages = {HOME: unchanging("home", STILL, EDITED, DEAD), STILL: unchanging("still")}
    pages[EDITED] = page(text="first" if first else "second")
    if first:
        pages[DEAD] = page(text="doomed")
    return Web(pages).crawl(root, A, now=now, only_warc=False, workers=0, **options)


@pytest.fixture(scope="module")
def two_crawls(tmp_path_factory):
    root = tmp_path_factory.mktemp("two") / "data"
    crawl(root, "2027-01-04", first=True)
    crawl(root, "2027-03-01")
    return root


@pytest.fixture
def root(two_crawls, tmp_path):
    return shutil.copytree(two_crawls, tmp_path / "data")


def texts(root):
    return {each.url: each.text.splitlines()[0] for each in open_release(root).pages()}


def files(root):
    paths = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def crawls_in_indexes(root):
    listed = {each["id"] for each in json.loads((root / "collinfo.json").read_bytes())}
    assert {row["filename"].split("/")[1] for row in index_rows(root)} == listed
    assert {row["crawl"] for row in table_rows(root)} == listed
    return listed


def drop(root, *crawls, keep=None, dry_run=False):
    return drop_crawls(root, list(crawls), keep, dry_run)


def test_the_command_says_what_is_lost_and_the_next_crawl_fetches_it(root):
    before = files(root)
    foretold = drop(root, OLD, dry_run=True)
    assert files(root) == before
    told = ccbot_json("drop", "--keep", 1, "-d", root)
    assert (told["crawls"], told["pages"], told["examples"]) == ([OLD], 2, [HOME, STILL])
    assert (told["files"], told["bytes"]) == (foretold.files, foretold.bytes)
    assert not [path for path in root.rglob("*") if OLD in path.name]
    assert crawls_in_indexes(root) == {NEW}
    assert drop(root, OLD).crawls == []

    assert crawl(root, "2027-03-02").status["success"] == 2
    assert texts(root) == LIVE


def test_dropping_the_newer_crawl_brings_no_page_back_for_good(root):
    with Web().stages(root) as stages:
        assert stages.cleanup(gone=True).examples == [DEAD]
    assert drop(root, NEW).outdated == 2
    assert crawl(root, "2027-03-01").fetch_total == 2  # and its segment has the dropped one's name
    assert texts(root) == LIVE


def test_a_months_only_segment_is_dropped_by_hand(root):
    for folder in list(root.glob(f"**/{OLD}/**/*.0")):
        shutil.rmtree(folder)
    assert texts(root) == {EDITED: "second"}
    apply_ledger(root)
    assert crawls_in_indexes(root) == {NEW}
    assert open_release(root).crawls == [NEW]


def test_a_directory_that_a_drop_left_stuck_in_format_2_recovers(tmp_path):
    """tests/fixtures/format2/make_dropped.py tells how it came to be."""
    with tarfile.open(Path(__file__).parents[1] / "fixtures/format2/dropped.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's lacks it
        archive.extractall(tmp_path)
    root = tmp_path / "data"
    assert OLD in {row["crawl"] for row in table_rows(root)}
    crawl(root, "2027-09-01")
    assert crawls_in_indexes(root) == {NEW, "CC-MAIN-2027-35"}
    assert texts(root) == LIVE


def test_a_folder_that_is_away_stops_export_only_until_the_next_crawl(root, tmp_path):
    folder, file = root / "crawl-data" / OLD, tmp_path / "pages.jsonl"
    folder.rename(tmp_path / "away")
    with pytest.raises(RunError, match=f"is missing.*ccbot drop {OLD}"):
        export(open_release(root), file)
    crawl(root, "2027-03-02", exclude=["still"])
    counts = export(open_release(root), file)
    assert (counts.pages, counts.missing) == (2, 1)
    (tmp_path / "away").rename(folder)
    assert texts(root) == LIVE


def test_a_disk_that_is_not_mounted_costs_nothing(root, tmp_path, link):
    before = files(root)
    data, disk = root / "crawl-data", tmp_path / "disk"
    data.rename(tmp_path / "unmounted")
    link(data, disk)
    for command in (lambda: crawl(root, "2027-03-02"), lambda: drop(root, keep=1)):
        with pytest.raises(RunError, match="is it mounted"):
            command()
    data.unlink()
    data.mkdir()
    assert drop(root, keep=1).crawls == []
    data.rmdir()  # so nothing was written to the mount point
    (tmp_path / "unmounted").rename(data)
    apply_ledger(root)
    assert files(root) == before


def test_a_torn_warc_on_another_disk_is_cut_back_when_that_is_mounted(root, tmp_path, link):
    warc = next(root.glob(f"crawl-data/{NEW}/segments/*/warc/*"))
    whole = warc.read_bytes()
    folder = root / "state/tasks/killed"
    journal.Journal(root, folder, {warc.relative_to(root).as_posix(): len(whole)}).close()
    warc.write_bytes(whole + b"half a record")
    (root / "crawl-data").rename(tmp_path / "disk")
    journal.recover(root, [folder])
    link(root / "crawl-data", tmp_path / "disk")
    with Web().stages(root):
        assert warc.read_bytes() == whole


@pytest.fixture
def link():
    def make(path, target):
        try:
            path.symlink_to(target, target_is_directory=True)
        except OSError:
            pytest.skip("this user may not make symbolic links")

    return make


def test_nothing_is_deleted_that_is_not_ours(root, tmp_path, link):
    [segment] = (root / "crawl-data" / OLD / "segments").iterdir()
    theirs = [
        segment / "warc/mine-00000.warc.gz",
        segment.parents[1] / "notes.txt",
        root / f"cc-index/collections/{OLD}/indexes/.DS_Store",
    ]
    for path in theirs:
        path.touch()
    (segment / "wet").rename(tmp_path / "wet")
    link(segment / "wet", tmp_path / "wet")
    dropped = drop(root, OLD)
    assert (len(dropped.left), len(dropped.unlinked)) == (2, 1)
    assert {root / name for name in files(root) if OLD in name} == set(theirs)
    assert len(files(tmp_path / "wet")) == 1
    assert open_release(root).crawls == [NEW]
    for name in ("..", "*", "CC-MAIN-2020-01"):
        with pytest.raises(UsageError, match="has no crawl"):
            drop(root, name)


def test_a_drop_reads_well_after_every_step_and_the_same_command_ends_it(
    root, tmp_path, monkeypatch
):
    """A copy of the directory, made before a file is deleted, is what a kill there would leave."""
    unlink, killed = Path.unlink, []

    def copy_first(path, **options):
        if OLD in str(path) and path.exists():
            killed.append(shutil.copytree(root, tmp_path / str(len(killed))))
        unlink(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", copy_first)
        drop(root, OLD)
    assert len(killed) > 15
    for copy in killed:
        assert texts(copy) in (LIVE, {EDITED: "second"})
    for copy in (*killed[1::5], killed[-1]):
        drop(copy, keep=1)
        assert files(copy) == files(root)


def test_a_drop_waits_for_no_writer_for_ever(root, monkeypatch):
    before = files(root)
    with Directory(root).writing(), pytest.raises(RunError, match="locked"):
        drop(root, OLD)
    monkeypatch.setattr(drafts, "LOCK_SECONDS", 0.01)
    with FileLock(root / "state/release/release.lock"), pytest.raises(RunError, match="another"):
        drop(root, OLD)
    assert files(root) == before


def test_explain_says_when_a_capture_is_gone(root):
    drop(root, OLD)
    assert (explain(EDITED, root).archived, explain(STILL, root).archived) == (True, False)
    drop(root, NEW)
    assert "has left this directory" in explain(EDITED, root).message
    assert explain(DEAD, root).reason == "not-found"


@pytest.mark.parametrize(("stop_after", "ends_run"), [(HOME, True), (EDITED, False)])
def test_a_run_whose_304s_rest_on_the_dropped_crawl_is_not_resumed(tmp_path, stop_after, ends_run):
    web = Web({HOME: unchanging("home"), EDITED: page(text="edited")})
    web.crawl(tmp_path, HOME, EDITED, now="2027-01-04", only_warc=False, workers=0)
    others = [] if stop_after == HOME else ["test/$"]
    with web.stages(tmp_path, now="2027-03-01", exclude=others, workers=0) as stages:
        stages.plan.watcher = lambda row, _: row.url == stop_after and stages.plan.stop.set()
        assert stages.crawl().interrupted
    assert drop(tmp_path, OLD, dry_run=True).ends_run == drop(tmp_path, OLD).ends_run == ends_run
    result = web.crawl(tmp_path, now="2027-03-01", exclude=[], only_warc=False, workers=0)
    assert texts(tmp_path) == {HOME: "home", EDITED: "edited"}
    assert result.resumed != ends_run
