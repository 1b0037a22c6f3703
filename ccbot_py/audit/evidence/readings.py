"""Each response is read once, as it arrives, and only what the rules need is kept."""

import re

from msgspec import Struct, field

from ccbot_py.audit.evidence.expectations import Expectations
from ccbot_py.audit.evidence.signals import Signals, noindex_header, read_signals
from ccbot_py.audit.evidence.vendors import SPARSE_WORDS, Stop, classify
from ccbot_py.exchange import Exchange
from ccbot_py.page.charset import decode_body
from ccbot_py.page.media import HTML_TYPES, identify

MAX_TEXT = 32_000_000  # characters in one report, shared between its pages
_CUT = "\n[The report holds only the start of this text; `ccbot explain --text URL` shows it all.]"
# Load balancers and bot managers set these on every response, whatever it is.
_ROUTINE_COOKIE = re.compile(r"AWSALB|AWSELB|__cf|_cfuvid|ARRAffinity|BIGipServer|SERVERID")


class Reading(Struct, gc=False):
    signals: Signals = field(default_factory=Signals)  # without the text
    is_html: bool = False
    stop: Stop | None = None
    through: tuple[str, ...] = ()
    cookie: str = ""  # the name of one that the response sets
    leaks: dict[str, str] = {}


def read_response(exchange: Exchange, expectations: Expectations) -> tuple[Reading, str]:
    """The reading, and the text that CCBot keeps."""
    media_type = identify(exchange.body, exchange.header("content-type"), exchange.url)
    is_html = exchange.status == 200 and media_type in HTML_TYPES
    signals = read_signals(exchange) if is_html else Signals(noindex=noindex_header(exchange))
    text, signals.text = signals.text, ""
    # Only a small 200 can be a block page, and most pages are spared a second parse.
    suspect = signals.words <= SPARSE_WORDS and (is_html or exchange.status != 200)
    body = exchange.body if suspect or len(exchange.body) < 1024 else b""
    vendors = classify(exchange.status, exchange.headers, body, exchange.status_line)
    reading = Reading(signals, is_html, vendors.stopped_by, vendors.served_through)
    for name, value in exchange.headers:
        if name.lower() == "set-cookie" and not _ROUTINE_COOKIE.match(value):
            reading.cookie = value.partition("=")[0][:50]
    if expectations.forbid_text:
        # An error page has no WET text, but its phrases may be split by tags all the same.
        hidden = read_signals(exchange).text if media_type in HTML_TYPES and not is_html else ""
        reading.leaks = expectations.leaks(text or hidden, decode_body(exchange)[1])
    return reading, text


class Texts:
    """The pages' texts, in bounded memory: when they outgrow it, the longest are cut."""

    def __init__(self) -> None:
        self.by_url: dict[str, str] = {}
        self._size = 0
        self._longest = 1_000_000

    def add(self, url: str, text: str) -> None:
        if text:
            self.by_url[url] = kept = self._cut(text)
            self._size += len(kept)
        while self._size > MAX_TEXT and self._longest:
            self._longest = self._longest * 3 // 4
            self.by_url = {url: self._cut(text) for url, text in self.by_url.items()}
            self._size = sum(map(len, self.by_url.values()))

    def _cut(self, text: str) -> str:
        return text if len(text) <= self._longest + len(_CUT) else text[: self._longest] + _CUT
