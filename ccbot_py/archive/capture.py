"""All the work on captures that needs no file: a pure function, so workers can do it."""

import hashlib
from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct, structs

from ccbot_py.archive.derived import Derived, derive
from ccbot_py.archive.layout import segment_start
from ccbot_py.archive.records import Record, record_id, sha1
from ccbot_py.archive.warc import Capture, capture_records
from ccbot_py.page.parse import Page, Reading, add_languages, read_pages
from ccbot_py.page.wanted import SignalsWanted

__all__ = ["BatchSpec", "Capture", "Processed", "process_batch"]

# A robots.txt of any other type is some other page, and stays out of the archive.
ROBOTS_TYPES = ("text/plain", "text/x-robots")


class BatchSpec(Struct, frozen=True, gc=False, array_like=True):
    """Which files a batch of captures is bound for, and how much to make of each."""

    segment: str
    serial: int
    full: bool  # also WAT, WET, languages and index lines
    max_links: int
    nonce: str = ""  # keeps apart the record IDs of segments that share a name
    signals: SignalsWanted | None = None


class Processed(Struct, gc=False, array_like=True):
    digest: str | None  # of the payload: SHA-1 in Base32; None for a 304
    media_type: str
    links: list[str]
    nofollow: list[str]
    hosts: list[str]
    links_cut: bool  # the page had more than max_links
    subset: str
    members: list[bytes] = []  # its WARC records, compressed; the second is the response
    derived: Derived | None = None
    signals: str | None = None  # JSON, if the spec wanted them
    too_long: list[str] = []  # links, as in a Page

    @property
    def archived(self) -> bool:
        return bool(self.members)


def process_batch(
    captures: list[Capture], spec: BatchSpec, parsing: Callable[[int], None] = lambda place: None
) -> list[Processed]:
    """Each step runs over the whole batch, which keeps its code and tables in the CPU's cache.

    `parsing` is told the place of a page before each step of parsing it.
    """
    pages = read_pages([_reading(capture, spec) for capture in captures], parsing)
    for capture, page in zip(captures, pages, strict=True):
        add_languages(page, capture.exchange.url)
    archived = [
        _archive(capture, page, spec) for capture, page in zip(captures, pages, strict=True)
    ]
    for capture, page, (processed, records) in zip(captures, pages, archived, strict=True):
        if spec.full and records:
            processed.derived = derive(processed.subset, records, capture.exchange, page)
    return [processed for processed, _ in archived]


def _reading(capture: Capture, spec: BatchSpec) -> Reading:
    wanted = SignalsWanted() if capture.robots and spec.signals else spec.signals
    return Reading(
        capture.exchange, spec.full, spec.max_links, capture.caution, wanted, not capture.robots
    )


def _archive(capture: Capture, page: Page, spec: BatchSpec) -> tuple[Processed, list[Record]]:
    exchange = capture.exchange
    if exchange.status == 304 and exchange.body:  # only an in-process app can send one
        capture = structs.replace(capture, exchange=structs.replace(exchange, body=b""))
    page_subset = "warc" if exchange.status == 200 else "crawldiagnostics"
    subset = "robotstxt" if capture.robots else page_subset
    digest = None if exchange.status == 304 else sha1(exchange.body)
    processed = Processed(
        digest, page.media_type, page.links, page.nofollow, page.hosts, page.links_cut, subset
    )
    processed.too_long = page.too_long
    processed.signals = page.signals.to_json() if page.signals else None
    if capture.robots and exchange.status == 200 and page.media_type not in ROBOTS_TYPES:
        return processed, []
    records = capture_records(capture, page, digest, warcinfo_id(spec, subset))
    processed.members = [record.member for record in records]
    return processed, records


@lru_cache(16)
def warcinfo_id(spec: BatchSpec, subset: str) -> str:
    """Computed, not drawn, so that every worker names the same record as the writer."""
    seed = f"{spec.segment} {spec.serial} {spec.nonce} {subset}".encode()
    return record_id(segment_start(spec.segment), hashlib.sha256(seed).digest())
