"""A release whose files were cut short or moved: the file is named, and nothing is lost."""

import re
import shutil

import pytest

from ccbot_py import open_release
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.errors import RunError
from ccbot_py.release.build import apply_ledger, build_release
from ccbot_py.release.index import zipnum
from ccbot_py.release.optout import add_entries, parse_entry
from tests.support.captures import CRAWL, capture, files, records, write_segment
from tests.support.cli import ccbot
from tests.support.releases import index_rows, table_rows

URLS = [f"https://a.test/{number}" for number in range(6)]


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(zipnum, "BLOCK_LINES", 2)
    monkeypatch.setattr(zipnum, "SHARD_BLOCKS", 2)
    root = tmp_path / "data"
    Directory(root).create()
    write_segment(root, [capture(f"<p>{url}", url) for url in URLS])
    build_release(root)
    return root


def cut(root, pattern, keep):
    (path,) = root.glob(f"**/{pattern}")
    path.write_bytes(keep(path.read_bytes()))
    return path


def half(data):
    return data[: len(data) // 2 + 7]


def nothing(data):
    return b""


def lines(count):
    return lambda data: b"".join(data.splitlines(keepends=True)[:count])


def opt_out(root, url):
    add_entries(root, [parse_entry(url)])
    apply_ledger(root)


def assert_indexed(root, urls):
    for rows in (index_rows(root), table_rows(root)):
        assert sorted(row["url"] for row in rows) == urls
    assert sorted(page.url for page in open_release(root).lookup("a.test/*")) == urls


@pytest.mark.parametrize("keep", [half, nothing, lambda data: b"not gzip"])
def test_a_damaged_list_is_named(root, keep):
    path = cut(root, "warc.paths.gz", keep)
    (line,) = ccbot("optout", "add", URLS[0], "-d", root, status=3).stderr.splitlines()
    assert str(path) in line and "ccbot release" in line
    build_release(root, rebuild=True)
    assert_indexed(root, URLS[1:])


@pytest.mark.parametrize(
    ("name", "keep"),
    [
        *(("cluster.idx", keep) for keep in (half, nothing, lines(1), lines(2))),
        *((f"cdx-0000{number}.gz", keep) for number in (0, 1) for keep in (half, nothing)),
    ],
)
def test_a_damaged_index_is_named_and_never_read_in_part(root, name, keep):
    path = cut(root, name, keep)
    with pytest.raises(RunError, match=re.escape(str(path))):
        list(open_release(root).lookup("a.test/*"))
    build_release(root)
    assert_indexed(root, URLS)


@pytest.mark.parametrize("keep", [half, nothing, lines(3), lambda data: data[:12] + b'\xff"}'])
@pytest.mark.parametrize("pattern", ["receipt.json", "*.cdxj", "*.wet.gz"])
def test_what_can_be_derived_again_is(root, pattern, keep):
    cut(root, pattern, keep)
    opt_out(root, URLS[0])
    assert_indexed(root, URLS[1:])
    assert len(records(root, "wet")) == 1 + len(URLS)


def test_cut_index_lines_are_named_when_there_is_no_receipt(root):
    cut(root, "receipt.json", nothing)
    path = cut(root, "*.cdxj", half)
    with pytest.raises(RunError, match=re.escape(str(path))):
        opt_out(root, URLS[0])


def test_a_warc_cut_between_two_records_costs_no_index_line(root):
    last = index_rows(root)[-1]
    (warc,) = files(root, "warc")
    warc.write_bytes(warc.read_bytes()[: int(last["offset"]) + int(last["length"])])
    opt_out(root, URLS[0])  # which needs no WARC file
    with pytest.raises(RunError, match=re.escape(str(warc))):
        build_release(root, rebuild=True)
    assert_indexed(root, URLS[1:])


@pytest.mark.parametrize(
    "moved", ["crawl-data", f"crawl-data/{CRAWL}/segments", f"crawl-data/{CRAWL}/warc.paths.gz"]
)
def test_an_opt_out_reaches_an_index_whose_data_was_moved_away(root, tmp_path, moved):
    (root / moved).rename(tmp_path / "away")
    opt_out(root, URLS[0])
    assert_indexed(root, URLS[1:])
    opt_out(root, "a.test")
    assert_indexed(root, [])
    assert not (root / moved).exists()

    (tmp_path / "away").rename(root / moved)
    (root / "state/optout.txt").unlink()
    build_release(root)
    assert_indexed(root, URLS)


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_second_segment_keeps_the_lines_of_one_that_was_moved_away(root, tmp_path, rebuild):
    new = "https://a.test/new"
    (root / "crawl-data").rename(tmp_path / "away")
    write_segment(root, [capture("<p>New", new)])
    build_release(root, [CRAWL], rebuild)
    assert_indexed(root, [*URLS, new])
    opt_out(root, URLS[0])
    assert_indexed(root, [*URLS[1:], new])

    # This also brings back the old lists, which do not know the second segment.
    shutil.copytree(tmp_path / "away", root / "crawl-data", dirs_exist_ok=True)
    opt_out(root, URLS[1])
    assert_indexed(root, [*URLS[2:], new])


def test_a_segment_is_forgotten_when_its_index_lines_are_deleted_too(root):
    write_segment(root, [capture("<p>New", "https://a.test/new")])
    build_release(root)
    for folder in list(root.glob("**/*000.1")):
        shutil.rmtree(folder)
    build_release(root, rebuild=True)
    opt_out(root, URLS[0])
    assert_indexed(root, URLS[1:])
