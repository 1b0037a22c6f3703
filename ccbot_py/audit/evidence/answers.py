"""The one judgement of a response, whether the crawl got it or the check asked for it."""

import zlib
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from ccbot_py.audit.evidence.names import page_name
from ccbot_py.audit.platforms.installation import Installation
from ccbot_py.outcomes import REFUSAL_CODES, Outcome, SideRequest
from ccbot_py.page.signals.model import Signals
from ccbot_py.page.signals.not_found import resembles
from ccbot_py.transport.reasons import NOT_THE_SERVERS_FAULT

GONE = (404, 410)
_WORDS_OF_AN_ARTICLE = 150


class Fate(StrEnum):
    ARCHIVED = "archived"
    EMPTY = "empty"
    REDIRECTED = "redirected"
    DISALLOWED = "disallowed"
    BLOCKED = "blocked"
    FAILED = "failed"
    FILTERED = "filtered"
    UNREACHED = "unreached"
    DELETED = "deleted"
    UNCHECKED = "unchecked"


class Reason(StrEnum):
    """The reasons that only a check gives. The crawl, its transports and filters give others."""

    # Why a 200 is not a page with content.
    CHALLENGE = "challenge"
    SOFT_404 = "soft-404"
    META_REFRESH = "meta-refresh"
    PASSWORD = "password"
    JS_SHELL = "js-shell"
    NOT_A_PDF = "not-a-pdf"
    EMBEDDED = "embedded"
    NO_TEXT = "no-text"
    # Why the crawl did not come to a URL.
    NOT_LINKED = "not-linked"
    NOT_YET = "not-yet"
    SAMPLED = "sampled"
    SITEMAP_UNREAD = "sitemap-unread"
    COPY = "copy"
    NOT_A_PAGE = "not-a-page"


class Answer(Struct, frozen=True, gc=False):
    """What a URL gives to whoever asks. `fate` and `reason` rest partly on guesses."""

    row: Outcome
    signals: Signals
    fate: Fate
    reason: str
    is_fallback: bool = False  # a made-up URL gets the same bytes

    @property
    def status(self) -> int | None:
        return self.row.http_status

    @property
    def words(self) -> int | None:
        """Its own, if it is HTML or plain text."""
        return self.signals.words if self.signals.is_html or self.signals.words else None

    @property
    def text_key(self) -> bytes | str | None:
        """The same for two answers that say the same, whatever their titles and menus."""
        content = self.signals.content
        return (content and not content.middle_words and content.packed) or self.row.digest

    @property
    def fingerprint(self) -> str:
        """Of the paragraphs in its <main>, or else the links, to tell later whose text it has.

        That of a document whose words are not counted is of its bytes.
        """
        if self.words is None:
            return f"{zlib.crc32(str(self.row.digest).encode()):08x}"
        blocks = self.signals.content.blocks() if self.signals.content else ()
        inner = [block for block in blocks if block.in_main]
        keys = [block.key for block in inner if not block.is_label] or [b.key for b in inner]
        text = str(keys) if keys else self.signals.snippets
        return f"{zlib.crc32(text.encode()):08x}" if text else ""

    @property
    def target(self) -> str | None:
        return (self.row.target or self.signals.refresh) if self.fate is Fate.REDIRECTED else None

    @property
    def is_gone(self) -> bool:
        return self.status in GONE or self.reason == Reason.SOFT_404


class Refusal(NamedTuple):
    """Responses with the same status and vendor are taken for the same block."""

    status: int | None
    vendor: str | None


class ControlRequest(NamedTuple):
    """A refused request, made again under a neutral name."""

    url: str
    refusal: Refusal
    passed: bool
    answer: str


class SiteFacts(Struct, frozen=True):
    """What holds for a whole site, and bears on each of its responses."""

    platforms: tuple[Installation, ...] = ()
    control: ControlRequest | None = None
    made_up: tuple[tuple[Outcome, Signals], ...] = ()  # the answers for URLs that cannot exist
    home_names: frozenset[str] = frozenset()  # the start pages, by `page_name`

    def refuses_by_name(self, row: Outcome | SideRequest, signals: Signals) -> bool:
        control = self.control
        return control is not None and control.passed and control.refusal == refusal(row, signals)


def refusal(row: Outcome | SideRequest, signals: Signals) -> Refusal:
    return Refusal(row.http_status, signals.stop.vendor if signals.stop else None)


def is_refused(row: Outcome | SideRequest, signals: Signals, site: SiteFacts) -> bool:
    if signals.stop or row.http_status in REFUSAL_CODES:
        return True
    return site.refuses_by_name(row, signals)


def answer_of(row: Outcome, signals: Signals, site: SiteFacts) -> Answer | None:
    """None if no request was made, or a folder or a WARC has no answer of its own."""
    if row.started is None or row.reason in NOT_THE_SERVERS_FAULT:
        return None
    if is_refused(row, signals, site):
        reason = Reason.CHALLENGE if row.status == "success" else row.reason
        return Answer(row, signals, Fate.BLOCKED, reason)
    if row.status == "redirect":
        return Answer(row, signals, Fate.REDIRECTED, row.reason)
    if row.status == "notmodified":
        return Answer(row, signals, Fate.ARCHIVED, row.reason)
    if row.status != "success":
        return Answer(row, signals, Fate.FAILED, row.reason)
    fate, reason = _judge_content(row, signals, site)
    return Answer(row, signals, fate, reason, _is_fallback(row, site))


def soft_404_signs(row: Outcome, signals: Signals, site: SiteFacts) -> list[str]:
    """Why this 200 is taken for an error page, if it is."""
    signs = list(signals.not_found)
    # A site that answers everything with its home page still has a home page.
    is_home = page_name(row.url.partition("?")[0]) in site.home_names
    if _is_fallback(row, site) and not (is_home or signals.js_shell):
        return [*signs, "a made-up URL gets the same bytes"]
    for made_up, its_signals in site.made_up if signals.short_text else ():
        is_other = row.digest != made_up.digest and page_name(row.url) not in site.home_names
        if is_other and resembles(signals, its_signals, row.url, made_up.url):
            return [*signs, "a made-up URL gets the same text"]
    # An article may be about that error, on a site that knows how to answer 404.
    has_real_errors = any(made_up.http_status in GONE for made_up, _ in site.made_up)
    if has_real_errors and signals.words >= _WORDS_OF_AN_ARTICLE:
        return []
    return signs if signals.says_not_found else []


def _judge_content(row: Outcome, signals: Signals, site: SiteFacts) -> tuple[Fate, str]:
    if soft_404_signs(row, signals, site):
        return Fate.EMPTY, Reason.SOFT_404
    if signals.refresh:
        return Fate.REDIRECTED, Reason.META_REFRESH
    if signals.password_form:
        return Fate.EMPTY, Reason.PASSWORD
    if signals.js_shell:
        return Fate.EMPTY, Reason.JS_SHELL
    if signals.false_pdf:
        return Fate.EMPTY, Reason.NOT_A_PDF
    if row.bytes and (signals.words or not signals.is_html):
        return Fate.ARCHIVED, row.reason
    if signals.content and signals.content.embedded:
        return Fate.EMPTY, Reason.EMBEDDED
    return Fate.EMPTY, Reason.NO_TEXT


def _is_fallback(row: Outcome, site: SiteFacts) -> bool:
    return any(each.http_status == 200 and each.digest == row.digest for each, _ in site.made_up)
