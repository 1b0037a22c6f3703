"""Export a million pages: does memory stay flat?"""

import duckdb

from benchmarks.measure import measure, row, table
from ccbot_py.archive.derived import derive_line
from ccbot_py.archive.layout import DERIVED, SUBSETS
from ccbot_py.archive.records import make_record, record_id, sha1, warc_date
from ccbot_py.archive.warc import stored_head
from ccbot_py.page.parse import Page
from ccbot_py.release.build import build_release
from ccbot_py.release.inventory import Serial
from tests.support.captures import CRAWL, START, exchange
from tests.support.cli import CCBOT

SIZES = 100_000, 1_000_000
COPY_EVERY = 10  # each tenth page has the body of the one before it


def export(home, runs):
    """Run once whatever `runs` is. The pages are one sentence long, to keep it to minutes."""
    table("Pages", "Rows", "Wall s", "CPU s", "Peak MB")
    for size in SIZES:
        root, file = home / f"{size}", home / f"{size}.parquet"
        _write_release(root, size)
        cost = measure([*CCBOT, "export", file, "-d", root], home)
        [(rows,)] = duckdb.read_parquet(str(file)).aggregate("count(*)").fetchall()
        assert rows == size - size // COPY_EVERY
        row(
            f"{size:,}", f"{rows:,}", f"{cost.wall:.0f}", f"{cost.cpu:.0f}", f"{cost.megabytes:.0f}"
        )


def _write_release(root, size):
    """Only what an export reads, responses and their index: a crawl would take far longer."""
    serial = Serial(CRAWL, f"{int(START * 1000)}.0", 0)
    for kind in SUBSETS + DERIVED:
        (root / serial.path(kind)).parent.mkdir(parents=True, exist_ok=True)
        (root / serial.path(kind)).touch()
    filename, page = serial.path("warc"), Page("text/html", [])
    with (root / filename).open("wb") as warc, (root / serial.path("cdx")).open("wb") as lines:
        for number in range(size):
            content = number - 1 if number % COPY_EVERY == 1 else number
            body = f"<title>Page {content}</title><p>Green tea has long been grown in these hills."
            response = exchange(body, f"https://h{number // 1000}.test/page/{number}")
            record = _record(response)
            lines.write(derive_line(record, response, page).index_line(filename, warc.tell()))
            warc.write(record.member)
    build_release(root)


def _record(response):
    block = stored_head(response) + response.body
    headers = (
        f"WARC-Type: response\r\nWARC-Date: {warc_date(int(START))}\r\n"
        f"WARC-Record-ID: {record_id(START)}\r\nWARC-Target-URI: {response.url}\r\n"
        f"WARC-Payload-Digest: sha1:{sha1(response.body)}\r\n"
        f"WARC-Identified-Payload-Type: text/html\r\nContent-Length: {len(block)}\r\n"
    )
    return make_record(headers, block)
