"""Other doors to a page's text: feeds, APIs, and whatever else a known platform offers.

A page that robots.txt closes is not ours to read, so on a server there is no text to compare.
But a feed or an API says which page each of its texts is from.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from html import unescape

from ccbot_py.audit.check import probes
from ccbot_py.audit.check.sampling import url_pattern
from ccbot_py.audit.check.site import Site
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.survey import Copy, Share
from ccbot_py.audit.platforms.installation import Installation, Listing, items_in
from ccbot_py.audit.platforms.listing import TEASER_WORDS
from ccbot_py.audit.platforms.table import GENERATED_INDEXES
from ccbot_py.exchange import Exchange
from ccbot_py.page.charset import decode_body
from ccbot_py.page.media import HTML_TYPES, is_text
from ccbot_py.page.parse import parse_page
from ccbot_py.urls.normalize import resolve_all

_NOTICE_WORDS = 20  # so few may be "This post is for members", in place of its text
_ENOUGH_COPIES = 20  # to show that the doors are open; each further one would cost requests
# Without --forbid-text there is no phrase to look for, so the URLs that data names are sampled.
_MAX_SAMPLE = 100
_SAMPLE_OF_A_PATTERN = 3
_MAX_LINKS = 10_000
_MAX_SCRIPTS = 10
_SCRIPT = re.compile(r"""<script\s[^<>]*?\bsrc=["']?([^\s"'<>]++)""")
_DATA_FILE = re.compile(r"""["'`](\.{0,2}/[\w/.-]{1,200}\.(?:json|xml|txt|md|html|csv))["'`?]""")
_URL = re.compile(
    r"""(?<=\]\()[^\s()]++"""  # in Markdown
    r"""|https?://[^\s"'<>\\]++"""
    r"""|(?<=["'`<>])/[^\s"'`<>\\/][^\s"'`<>\\]*+(?=["'`<>])"""
    r"""|(?:(?<=\ssrc=["'])|(?<=\sdata=["'])|(?<=-get=["']))[^\s"'<>]++"""
    r"""|(?<=["'`])(?:\?\w++=|\.\.?/)[^\s"'`<>\\]*+(?=["'`])"""
    r"""|(?<=["'`])[\w/-]++\.(?:json|xml|txt|md|html?|csv|pdf)(?=["'`])"""
)


class Doors:
    """Is shown the open responses, and says what else to ask for. It makes no request itself."""

    def __init__(self, evidence: Evidence, site: Site, is_guarded: Callable[[str], bool]) -> None:
        self.copies: list[Copy] = []
        self.tried: dict[str, str] = {}  # the page behind each door, or "" for a catalogue
        self.unread: dict[str, str] = {}  # answers that may give more than we could read, with why
        self._evidence, self._site, self._is_guarded = evidence, site, is_guarded
        self._waiting: dict[str, bool] = {}  # with whether a promise needs each
        self._seen: set[str] = set()
        self._sample: Counter[str] = Counter()
        self._scripts: set[str] = set()
        self._pages_tried: set[str] = set()

    def is_a_door(self, url: str) -> bool:
        """Whether its spelling shows that it gives a guarded page."""
        behind = (page for each in self._platforms() for page in each.pages_behind(url))
        return any(map(self._is_guarded, behind))

    def wants_page(self, url: str) -> bool:
        """A page's scripts and embedded objects may name URLs that no link does."""
        return self.is_a_door(url) or not self._site.router.is_listed(url)

    def read(self, exchange: Exchange, media_type: str, follow_links: bool) -> None:
        url, is_html = exchange.url, media_type in HTML_TYPES
        if not is_html or url in self.tried or self.is_a_door(url):
            for platform in self._platforms():
                self._take(url, platform.read(exchange), is_known_door=True)
            if not self._platforms() and not is_html:
                self._take(url, Listing(items_in(exchange)), is_known_door=False)
        if self._site.router.is_listed(url):
            return  # all its files are known
        if url in self._scripts:
            self._read_script(exchange)
        elif is_text(media_type) or is_html:
            source = unescape(decode_body(exchange)[1].replace("\\/", "/"))
            source += exchange.header("link") or ""
            named = resolve_all(url, list(dict.fromkeys(_URL.findall(source))))
            if is_html and not self._evidence.expectations.forbid_text:
                named = [each for each in named if each and self._is_guarded(each)]
            self._note_named(named)
            if is_html and self._evidence.expectations.forbid_text:
                self._note_scripts(resolve_all(url, _SCRIPT.findall(source)))
        if is_html and follow_links:
            page = parse_page(exchange, False, _MAX_LINKS)
            self._note_named([*page.links, *page.nofollow])

    def next_urls(self, known: Iterable[str]) -> dict[str, bool]:
        """Those to ask for next, each with whether a promise needs it. `known` are the site's."""
        for platform in self._platforms():
            for url in platform.catalogues():
                self._knock(url, "")
        for top in () if self._platforms() else probes.homes(self._evidence, self._site):
            for url in (top + name for name in GENERATED_INDEXES):
                if not self._site.router.is_listed(url):
                    self._want(url, False)
        if not self._waiting and len(self.copies) < _ENOUGH_COPIES:
            for page in filter(self._is_closed, known):
                if page not in self._pages_tried:
                    self._pages_tried.add(page)
                    for door in (url for each in self._platforms() for url in each.doors(page)):
                        self._knock(door, page)
                    if len(self._waiting) >= _ENOUGH_COPIES:
                        break
        urls, self._waiting = self._waiting, {}
        return urls

    def _platforms(self) -> list[Installation]:
        return list(self._evidence.facts.platforms)

    def _is_closed(self, url: str) -> bool:
        if not self._platforms():
            return False
        evidence = self._evidence
        if self._is_guarded(url):
            return not evidence.archived(url)
        is_open = evidence.robots(url).allows(url) and not evidence.signals(url).password_form
        return bool(evidence.expectations.forbid_text) and not is_open

    def _take(self, url: str, listing: Listing, is_known_door: bool) -> None:
        for item in listing.items:
            if not self._is_guarded(item.url):
                continue
            self._want(item.url, True)
            if is_known_door and item.words > _NOTICE_WORDS:
                self.copies.append(Copy(url, item.url, Share.WHOLE))
            elif item.words:
                share = Share.UNREAD if item.words > TEASER_WORDS else Share.SHORT
                self.copies.append(Copy(url, item.url, share))
        if not listing.is_whole:
            self.tried.setdefault(url, "")
            self.unread[url] = "its answer is cut short or broken"
        if url in self.tried:
            for more in listing.more:
                self._knock(more, self.tried[url])

    def _knock(self, door: str, page: str) -> None:
        if door in self.tried or not self._is_ours(door) or self._site.router.is_listed(door):
            return
        if self._evidence.robots(door).allows(door):
            self.tried[door] = page
            self._seen.add(door)
            self._waiting[door] = True

    def _note_named(self, urls: Iterable[str | None]) -> None:
        for url in urls:
            if not url or url in self._seen or url in self._evidence.outcomes:
                continue
            if not self._is_ours(url):
                continue
            pattern = url_pattern(url)
            if self._is_guarded(url) or self._evidence.expectations.forbid_text:
                self._want(url, True)
            elif (
                self._sample[pattern] < _SAMPLE_OF_A_PATTERN and self._sample.total() < _MAX_SAMPLE
            ):
                self._sample[pattern] += 1
                self._want(url, False)

    def _note_scripts(self, urls: Iterable[str | None]) -> None:
        for url in filter(None, urls):
            if len(self._scripts) < _MAX_SCRIPTS and self._site.scope.refusal(url) == "suffix":
                self._scripts.add(url)
                self._want(url, False)

    def _read_script(self, script: Exchange) -> None:
        """CCBot skips a script, but not the data that it loads. Its other URLs may act."""
        names = dict.fromkeys(_DATA_FILE.findall(decode_body(script)[1]))
        for url in filter(None, resolve_all(script.url, list(names))):
            if self._is_ours(url):
                self._want(url, False)

    def _is_ours(self, url: str) -> bool:
        if self._evidence.robots_file(url) is None:
            return False  # another port or scheme, which no link led to
        refusal = self._site.scope.refusal(url)
        return refusal not in ("out-of-scope", "unmapped", "needs-agent", "suffix", "trap")

    def _want(self, url: str, is_needed: bool) -> None:
        if url not in self._seen:
            self._seen.add(url)
            self._waiting[url] = is_needed
