"""The records of a WARC file, with Common Crawl's headers in Common Crawl's order."""

import re

from msgspec import Struct, json

from ccbot_py.archive.records import (
    Record,
    join_fields,
    make_record,
    optional_field,
    record_id,
    sha1,
    warc_date,
)
from ccbot_py.exchange import Exchange
from ccbot_py.page.guard import Caution
from ccbot_py.page.parse import Page
from ccbot_py.version import __version__

SOFTWARE = f"ccbot-py {__version__}"
FIELDS_TYPE = "application/warc-fields"
_REQUEST_TYPE = "application/http; msgtype=request"
_RESPONSE_TYPE = "application/http; msgtype=response"
_NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
_LINE_BREAKS = re.compile("[\r\n]")


class Capture(Struct, gc=False, array_like=True):
    exchange: Exchange
    ended: float  # epoch seconds, by the crawl's clock
    robots: bool = False  # a robots.txt fetch, or a hop of its redirects
    refers_to_date: float | None = None  # for a 304: when the page last came with content
    caution: Caution = Caution.CHECK


def crawl_fields(crawl_id: str) -> dict[str, str]:
    return {
        "isPartOf": crawl_id,
        "publisher": "a user of ccbot-py, not Common Crawl",
        "description": "A crawl in Common Crawl's format. Common Crawl did not make it.",
        "operator": "a user of ccbot-py",
        "hostname": "localhost",  # archives get shared, and a machine's name is private
        "software": SOFTWARE,
        "robots": f"checked via {SOFTWARE} (RFC 9309)",
        "format": "WARC File Format 1.1",
        "conformsTo": "https://iipc.github.io/warc-specifications/specifications/"
        "warc-format/warc-1.1/",
    }


def warcinfo_record(crawl_id: str, file_name: str, own_id: str, start: int) -> Record:
    block = join_fields(crawl_fields(crawl_id)).encode()
    headers = f"WARC-Filename: {file_name}\r\n"
    return _record("warcinfo", warc_date(start), own_id, FIELDS_TYPE, headers, block)


def capture_records(
    capture: Capture, page: Page, digest: str | None, warcinfo_id: str
) -> list[Record]:
    """Request, then response or revisit, then (except for robots.txt) metadata."""
    exchange, ended = capture.exchange, capture.ended
    date = warc_date(int(ended))
    request_id, response_id = record_id(ended), record_id(ended)
    warcinfo = f"WARC-Warcinfo-ID: {warcinfo_id}\r\n"
    target = f"WARC-Target-URI: {exchange.url}\r\n"
    connection = (
        f"WARC-IP-Address: {exchange.ip or '0.0.0.0'}\r\n{target}"
        f"WARC-Protocol: {exchange.http_version}\r\n"
        f"{optional_field('WARC-Protocol', exchange.tls_version)}"
        f"{optional_field('WARC-Cipher-Suite', exchange.cipher)}"
    )
    block = stored_head(exchange) + exchange.body
    block_digest = f"WARC-Block-Digest: sha1:{sha1(block)}\r\n"
    if exchange.status == 304:
        earlier = None if capture.refers_to_date is None else warc_date(int(capture.refers_to_date))
        kind = "revisit"
        headers = (
            f"{warcinfo}WARC-Refers-To: {request_id}\r\n{connection}"
            f"WARC-Refers-To-Target-URI: {exchange.url}\r\n"
            f"{optional_field('WARC-Refers-To-Date', earlier)}"
            f"WARC-Profile: {_NOT_MODIFIED}\r\n{block_digest}"
        )
    else:
        kind = "response"
        headers = (
            f"{warcinfo}WARC-Concurrent-To: {request_id}\r\n{connection}"
            f"WARC-Payload-Digest: sha1:{digest}\r\n{block_digest}"
            f"{optional_field('WARC-Truncated', exchange.truncated)}"
            f"WARC-Identified-Payload-Type: {page.media_type}\r\n"
        )
    request = exchange.request_head
    records = [
        _record("request", date, request_id, _REQUEST_TYPE, warcinfo + connection, request),
        _record(kind, date, response_id, _RESPONSE_TYPE, headers, block),
    ]
    if not capture.robots:
        headers = f"{warcinfo}WARC-Concurrent-To: {response_id}\r\n{target}"
        block = _metadata_block(exchange, page)
        records.append(_record("metadata", date, record_id(ended), FIELDS_TYPE, headers, block))
    return records


def stored_head(exchange: Exchange) -> bytes:
    """The response's head, made to fit a body that is stored de-chunked and decompressed."""
    length = str(len(exchange.body))
    has_length = False
    lines = [exchange.status_line]
    for name, value in exchange.headers:
        key = name.lower()
        if key == "content-length":
            if value == length:
                lines.append(f"{name}: {value}")
            else:
                lines.append(f"X-Crawler-{name}: {value}")
                lines += [] if has_length else [f"Content-Length: {length}"]
            has_length = True
        elif key in ("content-encoding", "transfer-encoding"):
            lines.append(f"X-Crawler-{name}: {value}")
        else:
            lines.append(f"{name}: {value}")
    if not has_length:
        lines.append(f"Content-Length: {length}")
    unbroken = "".join(lines)
    if "\n" in unbroken or "\r" in unbroken:  # a line break in a value would forge a header
        lines = [_LINE_BREAKS.sub(" ", line) for line in lines]
    return "\r\n".join(lines).encode("latin-1", "replace") + b"\r\n\r\n"


def _metadata_block(exchange: Exchange, page: Page) -> bytes:
    languages = json.encode(page.detection).decode() if page.detection else None
    return (
        f"fetchTimeMs: {round(exchange.elapsed * 1000)}\r\n"
        f"{optional_field('charset-detected', page.charset)}"
        f"{optional_field('languages-cld2', languages)}\r\n"
    ).encode()


def _record(
    kind: str, date: str, own_id: str, content_type: str, headers: str, block: bytes
) -> Record:
    return make_record(
        f"WARC-Type: {kind}\r\nWARC-Date: {date}\r\nWARC-Record-ID: {own_id}\r\n"
        f"Content-Length: {len(block)}\r\nContent-Type: {content_type}\r\n{headers}",
        block,
    )
