"""Everything that the crawler learns from a response, from one reading of its HTML."""

import logging
from codecs import BOM_UTF8
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from ccbot_py.exchange import Exchange
from ccbot_py.page.charset import charset_name
from ccbot_py.page.guard import Caution
from ccbot_py.page.language import Detection, detect_languages
from ccbot_py.page.links import find_links, header_hosts
from ccbot_py.page.media import HTML_TYPES, identify
from ccbot_py.page.metadata import html_metadata
from ccbot_py.page.signals.model import Signals
from ccbot_py.page.source import read_source
from ccbot_py.page.text import extract_text
from ccbot_py.page.tokens import lexer, tokenize
from ccbot_py.page.wanted import SignalsWanted
from ccbot_py.urls.parts import host

logger = logging.getLogger(__name__)


class Page(Struct):
    media_type: str
    hosts: list[str]  # other hosts that any kind of link names, for the web graph
    # The rest is for HTML with status 200.
    charset: str | None = None
    links: list[str] = []  # distinct, normalised, in document order, without the page itself
    nofollow: list[str] = []  # linked to only with nofollow
    too_long: list[str] = []  # the start of each link that is too long to request
    links_cut: bool = False  # some were left unread: past max_links, or a fixed limit
    # The rest is for a full parse.
    text: str = ""
    title: str | None = None
    declared_languages: str | None = None
    languages: list[str] = []  # ISO 639-3 codes, the main one first
    detection: Detection | None = None
    html_metadata: dict[str, Any] | None = None
    signals: Signals | None = None  # for a check


def read_head(exchange: Exchange) -> Page:
    """What can be said of a response without parsing it."""
    media_type = identify(exchange.body, exchange.header("content-type"), exchange.url)
    return Page(media_type, header_hosts(exchange))


def parse_page(
    exchange: Exchange,
    full: bool,
    max_links: int,
    caution: Caution = Caution.CHECK,
    wanted: SignalsWanted | None = None,
) -> Page:
    return read_pages([Reading(exchange, full, max_links, caution, wanted)])[0]


def read_pages(
    readings: "list[Reading]", parsing: Callable[[int], None] = lambda place: None
) -> list[Page]:
    """All pages take each step together, which keeps its code and tables in the CPU's cache.

    `parsing` is told the place of a page before each of its steps.
    """
    while unfinished := [place for place, each in enumerate(readings) if not each.is_done]:
        for place in unfinished:
            parsing(place)
            readings[place].take_step()
    return [reading.page for reading in readings]


class Reading:
    """The parsing of one response, a step at a time."""

    def __init__(
        self,
        exchange: Exchange,
        full: bool,
        max_links: int,
        caution: Caution,
        wanted: SignalsWanted | None = None,
        is_page: bool = True,
    ) -> None:
        """Signals are for a check, which writes only WARCs and so never asks for a `full` parse.

        A robots.txt is no page, even if it is in HTML.
        """
        self._exchange, self._full, self._max_links = exchange, full, max_links
        self._caution, self._wanted, self._is_page = caution, wanted, is_page
        self.is_done = False
        self._start()

    def take_step(self) -> None:
        if not self._steps:
            self._finish()
            return
        try:
            self._steps.pop(0)(self)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # even after a panic in Rust code, the page is archived
            if self._caution == Caution.NONE:  # it may have run out of memory
                self._caution = Caution.CHECK
                self._start()
            else:
                logger.warning("could not parse %s: %r", self._exchange.url, error)
                self.page.links_cut = self.page.links_cut or not self.page.links
                self._steps.clear()

    def _start(self) -> None:
        exchange = self._exchange
        self.page = read_head(exchange)
        self.page.signals = Signals() if self._wanted else None
        self._steps: list[Callable[[Reading], None]] = []
        is_html = exchange.body and self.page.media_type in HTML_TYPES
        if self._is_page and exchange.status == 200 and is_html:
            self._steps += [Reading._tokenize, Reading._find_links]
            if self._full:
                self._steps += [Reading._read_metadata, Reading._read_text]
            elif self._wanted:
                self._steps += [Reading._read_text, Reading._read_html_signals]

    def _tokenize(self) -> None:
        self._source = source = read_source(self._exchange)
        self.page.charset = charset_name(source.encoding)
        html = source.html
        if self._full and self._exchange.body.startswith(BOM_UTF8):
            html = "\ufeff" + html  # Common Crawl's WET text keeps it
        self._tokens = tokenize(html, lexer(links_only=not (self._full or self._wanted)))

    def _find_links(self) -> None:
        page, url = self.page, self._exchange.url
        links = find_links(self._tokens, url, self._source.encoding, self._max_links)
        page.links, page.nofollow, page.links_cut = links.follow, links.nofollow, links.cut
        page.too_long = links.too_long
        page.hosts = sorted({*page.hosts, *links.hosts})

    def _read_metadata(self) -> None:
        page, tokens = self.page, self._tokens
        page.html_metadata, page.title = html_metadata(tokens)
        root = next(tokens.find({"html"}), None)
        language = None if root is None else tokens.attributes(root).get("lang")
        declared = filter(None, (language, self._exchange.header("content-language")))
        page.declared_languages = ",".join(declared)

    def _read_text(self) -> None:
        self._text = extract_text(self._tokens)
        self.page.text = self._text if self._full else ""

    def _read_html_signals(self) -> None:
        """One step, since a tree can be a thousand times as large as its page."""
        from ccbot_py.page.signals.read import html_signals  # slow, and a crawl has no use for it

        self.page.signals = html_signals(
            self._exchange, self._source, self._tokens, self._text, self._caution
        )

    def _finish(self) -> None:
        page = self.page
        if self._wanted and page.signals:
            from ccbot_py.page.signals.read import add_response_signals

            add_response_signals(page.signals, self._exchange, page.media_type, self._wanted)
        self.is_done = True


def add_languages(page: Page, url: str) -> None:
    """The last step of a full parse."""
    if page.declared_languages is not None:
        domain = host(url).rpartition(".")[2]
        page.detection = detect_languages(page.text, domain, page.declared_languages)
        page.languages = page.detection.codes() if page.detection else []
