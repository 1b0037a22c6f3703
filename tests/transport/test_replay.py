import gzip
import subprocess
from io import BytesIO

import pytest
from warcio.warcwriter import WARCWriter

from ccbot_py.errors import UsageError
from ccbot_py.transport.router import Mount, Router
from tests.support import needs
from tests.support.bad_servers import CHUNKED, OK, PAGE, reply, serve
from tests.support.fetching import SITE, fetch_from, outcome
from tests.support.folders import told


@pytest.mark.parametrize("flags", [[], ["--no-warc-compression"]])
def test_replay_of_wgets_warc(tmp_path, flags):
    zipped = gzip.compress(PAGE)
    answers = {
        "/": CHUNKED + b"3\r\ntea\r\n0\r\n\r\n",
        "/zipped": reply(zipped, "Content-Encoding: gzip"),
    }
    with serve(lambda asked: [answers[asked.path]]) as server:
        answers["/moved"] = reply(b"", f"Location: {server.url}zipped", status="301 Moved")
        wget = [needs.program("wget"), "-q", "--no-proxy", "--warc-file=site", *flags]
        subprocess.run([*wget, server.url, server.url + "moved"], cwd=tmp_path, check=True)
    [warc] = tmp_path.glob("site.warc*")
    for prefix in (server.url, SITE):
        got = [
            told(fetch_from(warc, path, prefix)) for path in ("", "zipped", "moved", "robots.txt")
        ]
        assert got == [(200, "tea"), (200, PAGE.decode()), (301, prefix + "zipped"), (404, "")]
        assert fetch_from(warc, "other", prefix).reason == "not-archived"


def write_warc(path, *captures, zipped=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=zipped)
        for url, block, headers in captures:
            writer.write_record(
                writer.create_warc_record(
                    url, "response", BytesIO(block), len(block), warc_headers_dict=headers
                )
            )
    return path


def test_replay_of_a_release(tmp_path):
    segment = tmp_path / "crawl-data/CC-MAIN-2026-39/segments/1788480000000.0"
    warc = write_warc(
        segment / "warc/a.warc.gz",
        (SITE, reply(b"new"), {"WARC-Date": "2026-02-01T00:00:00Z"}),
        (SITE, reply(b"old"), {"WARC-Date": "2026-01-01T00:00:00Z"}),
        (SITE + "big", OK + b"\r\ntea", {"WARC-Truncated": "length"}),
        ("https://example.com/", reply(), {}),
    )
    write_warc(segment / "robotstxt/a.warc.gz", (SITE + "robots.txt", reply(b"rules"), {}))
    write_warc(
        segment / "crawldiagnostics/a.warc.gz", (SITE + "x", reply(b"", status="410 Gone"), {})
    )
    for source in (tmp_path, segment, warc.parent, warc):
        got = [told(fetch_from(source, path)) for path in ("", "robots.txt", "x")]
        assert got == [(200, "new"), (200, "rules"), (410, "")]
    assert outcome(fetch_from(warc, "big")) == "cut:length"
    with pytest.raises(UsageError, match=r"such as https://example\.org or"):
        Router([Mount("https://example.net/", warc)])


@pytest.mark.parametrize("zipped", [True, False])
def test_a_damaged_warc_gives_what_it_has_or_one_line(tmp_path, zipped):
    warc = write_warc(
        tmp_path / "a.warc", (SITE, reply(), {}), (SITE + "b", reply(), {}), zipped=zipped
    )
    whole = warc.read_bytes()
    for length in range(len(whole) // 2 + 2, len(whole), 7):
        warc.write_bytes(whole[:length])
        assert fetch_from(warc).body == PAGE
        assert outcome(fetch_from(warc, "b")) in ("not-archived", "cut:disconnect", "whole")
    for content, message in [(b"<html>\n", "not a WARC"), (b"", "no HTTP responses")]:
        warc.write_bytes(content)
        with pytest.raises(UsageError, match=message):
            fetch_from(warc)
    if not zipped:
        warc.write_bytes(gzip.compress(whole))
        with pytest.raises(UsageError, match="recompress"):
            fetch_from(warc)
