import asyncio
import gzip
import json
import multiprocessing
import os
import random
import re
import shutil
import uuid
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest

from ccbot_py import open_release
from ccbot_py.archive import workers
from ccbot_py.errors import RunError
from ccbot_py.page import media
from ccbot_py.release.build import apply_ledger, build_release
from ccbot_py.release.index import sort, zipnum
from ccbot_py.release.optout import add_entries, parse_entry
from tests.support.captures import CRAWL, START, capture, files, records, write_segment
from tests.support.releases import headers_at, index_lines, index_rows, table_rows
from tests.support.slow_pages import OVERSIZED

SHOP = "https://www.shop.example.co.uk:8443/Tea/?b=2&a=1"
MIXED = [
    capture("<p>Green tea has been grown in these hills for many hundreds of years.", SHOP),
    capture("%PDF-", "http://127.0.0.1/a.pdf", headers=[], truncated="length"),
    capture("", "https://me.github.io/", 301, [("location", "/caf\xc3\xa9")]),
    capture("", "http://[::1]:81/same", 304),
    capture("User-agent: *", "http://site.test/robots.txt", robots=True),
]


def pages(count):
    return [capture(f"<p>Page {n}", f"https://h{n % 7}.test/{n}") for n in range(count)]


def listed(root, name):
    text = gzip.decompress((root / f"crawl-data/{CRAWL}/{name}.paths.gz").read_bytes())
    return text.decode().splitlines()


def snapshot(root):
    paths = [*root.glob("c*/**/*.*")]
    return {path: path.stat().st_mtime_ns for path in paths if path.is_file()}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    root = tmp_path_factory.mktemp("mixed")
    write_segment(root, MIXED[:2])
    write_segment(root, MIXED[2:], full=False, start=START + 60)
    build_release(root)
    return root


def test_lists_name_every_file_of_every_segment(mixed):
    kinds = {"non200responses": "crawldiagnostics"}
    for name in ("warc", "wat", "wet", "robotstxt", "non200responses"):
        assert [mixed / path for path in listed(mixed, name)] == files(mixed, kinds.get(name, name))
    assert len(listed(mixed, "segment")) == len(listed(mixed, "wet")) == 2
    names = [Path(path).name for path in listed(mixed, "cc-index")]
    assert names == ["cdx-00000.gz", "cluster.idx", "metadata.yaml"]
    assert [(mixed / path).is_file() for path in listed(mixed, "cc-index-table")] == [True] * 3
    (entry,) = json.loads((mixed / "collinfo.json").read_bytes())
    assert list(entry) == ["id", "name", "timegate", "cdx-api", "from", "to"]
    assert (entry["name"], entry["to"]) == ("September 2026 Index", "2026-09-08T09:00:01")


def test_index_lines(mixed):
    pdf, revisit, redirect, robots, shop = index_rows(mixed)
    assert [key for key in shop if key != "languages"] == [
        *("urlkey", "timestamp", "url", "mime", "mime-detected", "status", "digest", "length"),
        *("offset", "filename", "charset", "recordid"),
    ]
    assert shop["urlkey"] == "uk,co,example,shop:8443)/tea?a=1&b=2"
    assert (pdf["mime"], pdf["mime-detected"]) == ("unk", "application/pdf")
    assert pdf["truncated"] == "length"
    assert revisit["mime"] == "warc/revisit"
    assert not {"digest", "mime-detected"} & set(revisit)
    assert redirect["redirect"] == "https://me.github.io/caf%C3%A9"
    assert "/robotstxt/" in robots["filename"]
    for line in index_lines(mixed):
        fields = line.decode().split(" ", 2)[2]
        assert fields == json.dumps(json.loads(fields))


def test_table_columns(mixed):
    rows = {row["url_host_name"]: row for row in table_rows(mixed)}
    line = index_rows(mixed)[-1]
    assert list(rows["www.shop.example.co.uk"].items()) == list(
        {
            "url_surtkey": line["urlkey"],
            "url": SHOP,
            "url_host_name": "www.shop.example.co.uk",
            "url_host_tld": "uk",
            "url_host_2nd_last_part": "co",
            "url_host_3rd_last_part": "example",
            "url_host_4th_last_part": "shop",
            "url_host_5th_last_part": "www",
            "url_host_registry_suffix": "co.uk",
            "url_host_registered_domain": "example.co.uk",
            "url_host_private_suffix": "co.uk",
            "url_host_private_domain": "example.co.uk",
            "url_host_name_reversed": "uk.co.example.shop.www",
            "url_protocol": "https",
            "url_port": 8443,
            "url_path": "/Tea/",
            "url_query": "b=2&a=1",
            "fetch_time": datetime(2026, 9, 8, 9, 0, 1),
            "fetch_status": 200,
            "fetch_redirect": None,
            "content_digest": line["digest"],
            "content_mime_type": "text/html",
            "content_mime_detected": "text/html",
            "content_charset": "UTF-8",
            "content_languages": line.get("languages"),
            "content_truncated": None,
            "warc_record_id": uuid.UUID(line["recordid"]).bytes,
            "warc_filename": line["filename"],
            "warc_record_offset": int(line["offset"]),
            "warc_record_length": int(line["length"]),
            "warc_segment": "1788858000000.0",
            "crawl": CRAWL,
            "subset": "warc",
        }.items()
    )
    github, test, address = rows["me.github.io"], rows["site.test"], rows["[::1]"]
    assert github["url_host_registered_domain"] == github["url_host_private_suffix"] == "github.io"
    assert github["url_host_private_domain"] == "me.github.io"
    assert (github["url_port"], github["url_query"], github["url_path"]) == (None, None, "/")
    assert (test["url_host_tld"], test["url_host_registered_domain"]) == ("test", "site.test")
    assert (address["url_host_tld"], address["url_port"]) == (None, 81)


@pytest.mark.parametrize("in_process_bytes", [10**9, 0])
def test_deriving_later_gives_what_the_crawl_would_have(tmp_path, monkeypatch, in_process_bytes):
    def derived():
        blocks = [block for kind in ("wat", "wet") for _, block in records(tmp_path, kind)]
        return blocks, index_lines(tmp_path)

    noise = random.Random(1)
    bulky = [
        capture(noise.randbytes(100_000), f"https://big.test/{n}", headers=[]) for n in range(9)
    ]
    write_segment(tmp_path, [*pages(20), *bulky, *MIXED])
    build_release(tmp_path)
    before = derived()
    shutil.rmtree(tmp_path / "state")
    shutil.rmtree(tmp_path / "cc-index")
    monkeypatch.setattr(workers, "SMALL_CRAWL_BYTES", in_process_bytes)
    build_release(tmp_path)
    assert derived() == before


def test_a_second_build_changes_nothing_and_mends_what_is_missing(tmp_path):
    root = tmp_path / "it's [odd]"
    write_segment(root, MIXED)
    build_release(root)
    before = snapshot(root)
    build_release(root)
    assert snapshot(root) == before
    for path in (*files(root, "wet"), *root.glob("cc-index/*/*/*/cluster.idx")):
        path.unlink()
    build_release(root)
    assert snapshot(root).keys() == before.keys()


def test_blocks_and_shards(tmp_path, monkeypatch):
    for module, name, value in (
        *((zipnum, "BLOCK_LINES", 7), (zipnum, "SHARD_BLOCKS", 5)),
        *((sort, "RUN_BYTES", 2000), (sort, "MAX_OPEN_RUNS", 3)),
    ):
        monkeypatch.setattr(module, name, value)
    write_segment(tmp_path, pages(100))
    build_release(tmp_path)
    lines, folder = index_lines(tmp_path), tmp_path / zipnum.index_folder(CRAWL)
    assert lines == sorted(lines)
    assert len(lines) == len(table_rows(tmp_path)) == 100
    cluster = [line.split(b"\t") for line in (folder / "cluster.idx").read_bytes().splitlines()]
    assert [int(row[4]) for row in cluster] == list(range(1, 16))
    for number, (first, shard, offset, length, _) in enumerate(cluster):
        member = (folder / shard.decode()).read_bytes()[int(offset) :][: int(length)]
        assert gzip.decompress(member).splitlines() == lines[7 * number :][:7]
        assert lines[7 * number].startswith(first + b" {")
    for row in index_rows(tmp_path):
        assert [found.url for found in open_release(tmp_path).lookup(row["url"])] == [row["url"]]
        headers = headers_at(tmp_path, row["filename"], row["offset"], row["length"])
        assert headers["WARC-Target-URI"] == row["url"]

    (folder / "notes.txt").touch()
    add_entries(tmp_path, [parse_entry("*.test")])
    apply_ledger(tmp_path)
    assert {path.name for path in folder.iterdir()} == {"cdx-00000.gz", "cluster.idx", "notes.txt"}
    assert (
        index_lines(tmp_path)
        == table_rows(tmp_path)
        == list(open_release(tmp_path).lookup("*.test"))
        == []
    )


@pytest.mark.parametrize("step", [1, 3, 6, 10, 13, 16, 18])
def test_a_build_that_dies_between_two_files_is_finished_by_the_next(tmp_path, monkeypatch, step):
    write_segment(tmp_path, MIXED, full=False)
    replace, countdown = os.replace, iter(range(step, -1, -1))

    def die_in_turn(path, target):
        if not next(countdown):
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", die_in_turn)
        build_release(tmp_path)
    build_release(tmp_path)
    assert len(index_lines(tmp_path)) == len(table_rows(tmp_path)) == len(MIXED)
    assert len(records(tmp_path, "wet")) == 2
    assert (tmp_path / "collinfo.json").exists()


@pytest.mark.parametrize("in_process_bytes", [10**9, 0])
def test_a_damaged_warc_is_named(tmp_path, monkeypatch, in_process_bytes):
    monkeypatch.setattr(workers, "SMALL_CRAWL_BYTES", in_process_bytes)
    write_segment(tmp_path, pages(300), full=False)
    (warc,) = files(tmp_path, "warc")
    warc.write_bytes(warc.read_bytes()[:-20])
    with pytest.raises(RunError, match=f"{re.escape(warc.name)} is damaged or cut short at byte"):
        build_release(tmp_path)
    assert files(tmp_path, "wet") == []


def test_warcs_can_be_derived_in_other_processes_and_twice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(3):
        write_segment(tmp_path / "data", pages(5), full=False, start=START + number)
    calls = []
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(2, spawn, initializer=os.chdir, initargs=["/"]) as pool:

        def twice(function, arguments):
            calls.extend(arguments)
            return list(pool.map(function, arguments * 2))[len(arguments) :]

        build_release(Path("data"), map=twice)
    assert len(calls) == 3
    assert len(index_lines(tmp_path / "data")) == 15
    assert len(records(tmp_path / "data", "wet")) == 3 + 15
    assert not list(tmp_path.glob("**/*.tmp"))


def test_the_index_has_the_media_type_of_today_whatever_the_warc_says(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(media, "_starts_as_xhtml", lambda *arguments: None)
        write_segment(tmp_path, [capture('<html xmlns="http://www.w3.org/1999/xhtml">Tea')])
    build_release(tmp_path)
    assert '"mime-detected": "text/html"' in str(index_lines(tmp_path))
    build_release(tmp_path, rebuild=True)
    assert '"mime-detected": "application/xhtml+xml"' in str(index_lines(tmp_path))


def test_a_page_that_overruns_a_worker_costs_only_itself(tmp_path, monkeypatch):
    overruns, learn = [], workers.Workers._learn

    def note(self, dead, status):
        overruns.extend([status] if status > 0 else [])
        learn(self, dead, status)

    async def in_a_notebook():
        build_release(tmp_path)

    monkeypatch.setattr(workers.Workers, "_learn", note)
    monkeypatch.setattr(workers, "PART_BYTES", 10**9)
    slow = capture("<p>Slow" + OVERSIZED, "https://slow.test/")
    ordinary = pages(4)
    write_segment(tmp_path, [*ordinary[:2], slow, *ordinary[2:]], full=False)
    asyncio.run(in_a_notebook())
    assert overruns == [workers.OVERRUN + 2]
    texts = [block for _, block in records(tmp_path, "wet")[1:]]
    assert texts == [b"Page 0", b"Page 1", b"Slow\n", b"Page 2", b"Page 3"]
