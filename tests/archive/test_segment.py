import gzip
import os
import subprocess
import sys

import pytest

from ccbot_py.archive import segment
from ccbot_py.archive.segment import SegmentWriter
from tests.support.captures import CRAWL, START, capture, files, process, records, write_segment
from tests.support.releases import headers_at


def on_disk(root):
    paths = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.stat().st_size for path in paths}


@pytest.mark.parametrize(("full", "count"), [(False, 3), (True, 6)])
def test_files_are_announced_before_they_exist_and_flushed_whole(tmp_path, full, count):
    announced = []

    def announce(paths):
        assert not any(tmp_path.iterdir())
        announced.extend(paths)

    writer = SegmentWriter(tmp_path, CRAWL, START, full, 10, announce)
    assert writer.flush() == {}
    job = writer.spec()
    location = writer.write(job, process(capture("<p>Tea"), job))
    assert writer.flush() == on_disk(tmp_path)
    assert sorted(announced) == sorted(on_disk(tmp_path))
    assert len(announced) == count
    found = headers_at(tmp_path, location.filename, location.offset, location.length)
    assert found["WARC-Type"] == "response"
    writer.close()


def test_a_full_file_starts_a_new_serial_while_older_batches_still_arrive(tmp_path, monkeypatch):
    monkeypatch.setattr(segment, "MAX_FILE_BYTES", 5000)
    writer = SegmentWriter(tmp_path, CRAWL, START, True, 10, lambda paths: None)
    first, late = writer.spec(), writer.spec()
    writer.write(first, process(capture(os.urandom(5000)), first))
    new = writer.spec()
    assert (late.serial, new.serial) == (0, 1)
    for job in (late, new):
        assert f"-0000{job.serial}." in writer.write(job, process(capture("x"), job)).filename
    assert writer.flush() == on_disk(tmp_path)
    writer.close()
    for headers, _ in records(tmp_path, "warc"):
        if headers["WARC-Type"] == "warcinfo":
            warcinfo = headers["WARC-Record-ID"]
        else:
            assert headers["WARC-Warcinfo-ID"] == warcinfo


def test_a_second_writer_takes_another_segment(tmp_path):
    (first,), (second,) = (write_segment(tmp_path, [capture("x")]) for _ in range(2))
    assert "/1788858000000.0/" in first.filename
    assert "/1788858000000.1/" in second.filename


def test_other_readers_accept_every_file(tmp_path):
    odd = [("Content-Type", "text/html"), ("X-\xe2\x80\x9c", "caf\xe9"), ("X-Long", "x" * 20_000)]
    write_segment(
        tmp_path,
        [
            capture("<p>Tea", headers=odd, truncated="time"),
            capture(status=304),
            capture(status=404, status_line="HTTP/1.1 404"),
            capture("User-agent: *", robots=True),
        ],
    )
    paths = files(tmp_path, "*")
    assert len(paths) == 5
    subprocess.run([sys.executable, "-m", "warcio.cli", "check", *paths], check=True)
    for path in paths:
        assert gzip.decompress(path.read_bytes()).endswith(b"\r\n\r\n")  # checks each CRC
        if path.name.endswith(".warc.gz"):
            fastwarc = os.path.join(os.path.dirname(sys.executable), "fastwarc")
            subprocess.run([fastwarc, "check", "-p", "-q", path], check=True)


def test_workers_import_nothing_heavy():
    code = "import sys, ccbot_py.archive.capture; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert not {"numpy", "duckdb", "scrapy", "twisted", "tldextract"} & set(modules)
