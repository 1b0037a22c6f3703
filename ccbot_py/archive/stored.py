"""Page work on captures that are already in a WARC file. Pure functions, so workers can do it."""

import hashlib
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from ccbot_py.archive.derived import Derived, derive
from ccbot_py.archive.reader import stored_exchange
from ccbot_py.archive.records import Record
from ccbot_py.exchange import Exchange
from ccbot_py.page.guard import Caution
from ccbot_py.page.language import detect_languages
from ccbot_py.page.own_text import OwnText, read_own_text
from ccbot_py.page.parse import Page, Reading, add_languages, parse_page, read_pages
from ccbot_py.urls.parts import host

TextKind = Literal["wet", "main", "markdown"]


class StoredCapture(Struct, gc=False, array_like=True):
    subset: str
    offset: int  # of the first record
    records: list[Record]  # the second is the response
    caution: Caution = Caution.CHECK

    @property
    def exchange(self) -> Exchange:
        return stored_exchange(self.records[1])


class StoredResponse(Struct, gc=False, array_like=True):
    exchange: Exchange
    caution: Caution = Caution.CHECK
    kind: TextKind = "wet"  # of the text that EXTRACT gives


class PageText(Struct, gc=False, array_like=True):
    title: str
    text: str
    languages: list[str]
    # Of a page's own text:
    digest: str = ""  # the same for copies, though their relative links resolve differently
    canonical: str | None = None
    is_simplified: bool = False


def parse_stored(exchange: Exchange, caution: Caution = Caution.CHECK, max_links: int = 0) -> Page:
    """The parse that a WAT and a WET record are made from."""
    page = parse_page(exchange, True, max_links, caution)
    add_languages(page, exchange.url)
    return page


def derive_batch(
    captures: list[StoredCapture], spec: None, parsing: Callable[[int], None]
) -> list[Derived]:
    exchanges = [capture.exchange for capture in captures]
    readings = [
        Reading(exchange, True, 0, capture.caution, is_page=capture.subset == "warc")
        for capture, exchange in zip(captures, exchanges, strict=True)
    ]
    pages = read_pages(readings, parsing)
    for exchange, page in zip(exchanges, pages, strict=True):
        add_languages(page, exchange.url)
    return [
        derive(capture.subset, capture.records, exchange, page)
        for capture, exchange, page in zip(captures, exchanges, pages, strict=True)
    ]


def extract_batch(
    responses: list[StoredResponse], spec: None, parsing: Callable[[int], None]
) -> list[PageText]:
    results = []
    for place, response in enumerate(responses):
        parsing(place)
        if response.kind == "wet":
            page = parse_stored(response.exchange, response.caution)
            results.append(PageText(page.title or "", page.text, page.languages))
        else:
            results.append(_own_page_text(response))
    return results


def _own_page_text(response: StoredResponse) -> PageText:
    is_markdown = response.kind == "markdown"
    own = read_own_text(response.exchange, is_markdown, response.caution)
    if own.text.strip() == own.title:  # all that an empty shell has
        return PageText(own.title, "", [])
    detection = detect_languages(own.text, host(response.exchange.url).rpartition(".")[2], "")
    return PageText(
        own.title,
        own.markdown if is_markdown else own.text,
        detection.codes() if detection else [],
        hashlib.sha256("\n".join([own.text, *own.links, *own.pictures]).encode()).hexdigest(),
        own.canonical,
        own.is_simplified,
    )


def own_text_batch(
    responses: list[StoredResponse], spec: None, parsing: Callable[[int], None]
) -> list[OwnText]:
    results = []
    for place, response in enumerate(responses):
        parsing(place)
        results.append(read_own_text(response.exchange, caution=response.caution, to_compare=True))
    return results
