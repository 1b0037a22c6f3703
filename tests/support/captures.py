"""Hand-made captures, and segments written from them without a crawl."""

from warcio.archiveiterator import ArchiveIterator

from ccbot_py.archive.capture import Capture, process_batch
from ccbot_py.archive.segment import SegmentWriter
from ccbot_py.exchange import Exchange
from ccbot_py.urls.parts import host, path_and_query

CRAWL = "CC-MAIN-2026-37"
START = 1788858000.0  # 2026-09-08T09:00:00Z
HTML = [("Content-Type", "text/html")]


def exchange(body=b"", url="https://example.org/", status=200, headers=HTML, **fields):
    body = body.encode() if isinstance(body, str) else body
    head = f"GET {path_and_query(url)} HTTP/1.1\r\nHost: {host(url)}\r\n\r\n".encode()
    status_line = fields.pop("status_line", f"HTTP/1.1 {status} Whatever")
    return Exchange(url, head, status, status_line, list(headers), body, **fields)


def capture(*args, ended=START + 1, robots=False, refers_to_date=None, **fields):
    return Capture(exchange(*args, **fields), ended, robots, refers_to_date)


def write_segment(root, captures, full=True, crawl_id=CRAWL, start=START):
    """Returns the location of each capture."""
    writer = SegmentWriter(root, crawl_id, start, full, 10_000, lambda paths: None)
    locations = []
    for each in captures:
        job = writer.spec()
        locations.append(writer.write(job, process(each, job)))
    writer.close()
    return locations


def files(root, kind):
    return sorted(root.glob(f"crawl-data/*/segments/*/{kind}/*.gz"))


def records(root, kind):
    """Each record of one kind of file, read by warcio: its headers in order, and its block."""
    found = []
    for path in files(root, kind):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, no_record_parse=True):
                found.append((record.rec_headers, record.raw_stream.read()))
    return found


def process(capture, job):
    return process_batch([capture], job)[0]
