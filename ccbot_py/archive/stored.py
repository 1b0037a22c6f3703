"""Page work on captures that are already in a WARC file. Pure functions, so workers can do it."""

from collections.abc import Callable

from msgspec import Struct

from ccbot_py.archive.derived import Derived, derive
from ccbot_py.archive.reader import stored_exchange
from ccbot_py.archive.records import Record
from ccbot_py.exchange import Exchange
from ccbot_py.page.guard import Caution
from ccbot_py.page.parse import Page, add_languages, parse_page, read_head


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


class PageText(Struct, gc=False, array_like=True):
    title: str
    text: str
    languages: list[str]


def parse_stored(exchange: Exchange, caution: Caution = Caution.CHECK, max_links: int = 0) -> Page:
    """The parse that a WAT and a WET record are made from."""
    page = parse_page(exchange, True, max_links, caution)
    add_languages(page, exchange.url)
    return page


def derive_batch(
    captures: list[StoredCapture], spec: None, parsing: Callable[[int], None]
) -> list[Derived]:
    results = []
    for place, capture in enumerate(captures):
        parsing(place)
        exchange = capture.exchange
        if capture.subset == "warc":
            page = parse_stored(exchange, capture.caution)
        else:
            page = read_head(exchange)
        results.append(derive(capture.subset, capture.records, exchange, page))
    return results


def extract_batch(
    responses: list[StoredResponse], spec: None, parsing: Callable[[int], None]
) -> list[PageText]:
    results = []
    for place, response in enumerate(responses):
        parsing(place)
        page = parse_stored(response.exchange, response.caution)
        results.append(PageText(page.title or "", page.text, page.languages))
    return results
