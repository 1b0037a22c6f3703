"""A live check is slow, so it takes what matters first and only samples what repeats."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from ccbot_py.audit.evidence.answers import Reason
from ccbot_py.audit.evidence.evidence import decode_signals
from ccbot_py.audit.evidence.expectations import Expectations
from ccbot_py.audit.evidence.purpose import ARTICLE_WORDS
from ccbot_py.outcomes import Outcome
from ccbot_py.policies.columns import Pages, Terms
from ccbot_py.policies.scoring import Harmonic
from ccbot_py.urls.keys import url_key

SAMPLE_SIZE = 25  # linked URLs with one path and the same parameter names
LISTED_VARIANTS = 10_000  # that a folder or a WARC is asked for beyond its samples
NEW_VALUES = 500  # further variants that --suggest-robots reads
_MAX_PATTERNS = 20  # sets of parameter names for one path; facets combine without end
_OWN_WORDS = 15  # that no other variant has; a facet's "12 results for red" has fewer
_PAGES_TO_SEE = 3


def query_pattern(url: str) -> str:
    """`/shop?size=9&colour=red` becomes `/shop?colour=*&size=*`."""
    page, _, query = url.partition("?")
    names = {pair.partition("=")[0] + "=*" if "=" in pair else "*" for pair in query.split("&")}
    return f"{page}?{'&'.join(sorted(names))}"


def url_pattern(url: str) -> str:
    """By its parameters' names, or else with a `*` for each number in its path."""
    if "?" in url:
        return query_pattern(url)
    *origin, path = url.split("/", 3)
    return "/".join([*origin, re.sub(r"\d+", "*", path)])


class Sampler(Harmonic):
    """Both the check's link filter and its scoring policy."""

    def __init__(self, expectations: Expectations, baseline: Iterable[str]) -> None:
        self._expectations = expectations
        self._samples: dict[str, dict[str, set[str]]] = defaultdict(dict)  # by page and pattern
        self._key_pages: set[int] = set()
        self._fruitful: Counter[str] = Counter()  # by pattern
        self._found_plain_url = False  # among the links of the page in hand
        self._beyond_samples: set[str] = set()
        self._fetched: Counter[str] = Counter()  # by pattern
        self._own_pages: Counter[str] = Counter()  # those of them that are pages of their own
        self._paragraphs: set[int] = set()  # of all variants
        self._titles: set[str] = set()  # of those that have no canonical link
        self._left_out: set[str] = set()  # patterns
        self._known_to_hold_pages: set[str] = set()
        self._values: set[tuple[str, str]] = set()  # of the variants taken: path and name=value
        self._room_for_values = 0
        self._for_its_value: set[str] = set()
        for url in baseline:  # they must be accounted for, so they are the sample again
            if "?" in url:
                self._samples[url.partition("?")[0]].setdefault(query_pattern(url), set()).add(url)
                self._beyond_samples.add(url)  # or each new baseline would be longer

    def take_every_value(self) -> None:
        """Before a parameter is closed, each of its values should be seen: ?colour=teal may be the
        only way to a product."""
        self._room_for_values = NEW_VALUES

    def note_if_key(self, url: str) -> bool:
        """Key pages are those that --expect or --forbid name."""
        is_key = bool(self._expectations.expecting(url) or self._expectations.forbidding(url))
        if is_key:
            self._key_pages.add(url_key(url))
        return is_key

    def refusal(self, url: str) -> str | None:
        """Asked about each new link of a page, before `page_done`."""
        self._found_plain_url |= "?" not in url
        # A sample proves nothing about what the owner asked to have proved.
        if self.note_if_key(url) or "?" not in url or self._expectations.forbid_text:
            return None
        is_taken = self._is_in_the_sample(url)
        if self._room_for_values:
            page, _, query = url.partition("?")
            new = {(page, pair) for pair in query.split("&")} - self._values
            if new and not is_taken and len(self._for_its_value) < self._room_for_values:
                self._for_its_value.add(url)
            is_taken = is_taken or url in self._for_its_value
            if is_taken:
                self._values |= new
        return None if is_taken else Reason.SAMPLED.value

    def _is_in_the_sample(self, url: str) -> bool:
        patterns, pattern = self._samples[url.partition("?")[0]], query_pattern(url)
        if self._holds_pages(pattern):
            return True
        if pattern not in patterns and len(patterns) >= _MAX_PATTERNS:
            return False
        sample = patterns.setdefault(pattern, set())
        if len(sample) < SAMPLE_SIZE + self._fruitful[pattern]:
            sample.add(url)
        return url in sample

    def note_left_out(self, url: str) -> None:
        self._left_out.add(query_pattern(url))

    def has_left_out_pages(self) -> bool:
        """Whether variants were left out before their sample showed that they are pages."""
        return any(map(self._holds_pages, self._left_out))

    def start_again(self) -> None:
        """For a second crawl of the same site, which takes all such pages."""
        self._known_to_hold_pages.update(filter(self._holds_pages, self._left_out))
        for counts in self._fetched, self._own_pages, self._fruitful:
            counts.clear()
        self._paragraphs.clear()
        self._titles.clear()
        self._left_out.clear()

    def admits_listed(self, url: str) -> bool:
        """A folder or a WARC is quick to read, so many variants need not be left out."""
        if len(self._beyond_samples) < LISTED_VARIANTS:
            self._beyond_samples.add(url)
        return url in self._beyond_samples

    def page_done(self, row: Outcome) -> None:
        """A variant that led to new pages, as `?page=2` does, earns its pattern one more."""
        if "?" in row.url:
            pattern = query_pattern(row.url)
            self._fruitful[pattern] += self._found_plain_url
            self._fetched[pattern] += 1
            self._own_pages[pattern] += self._is_a_page_of_its_own(row)
        self._found_plain_url = False

    def _is_a_page_of_its_own(self, row: Outcome) -> bool:
        """As `/doku.php?id=tea` is: it has its own text, and is its own canonical URL.

        Where there is no canonical link, one parameter will do, with a title or a whole article of
        its own.
        """
        signals = decode_signals(row.signals) if row.signals else None
        if not (signals and signals.content):
            return False
        least = _OWN_WORDS
        if signals.canonical != row.url:
            if signals.canonical or "&" in row.url:
                return False
            if signals.title in self._titles:
                if signals.content.is_list:
                    return False
                least = ARTICLE_WORDS
            self._titles.add(signals.title)
        prose = [block for block in signals.content.blocks() if not block.is_label]
        words = sum(block.words for block in prose if block.key not in self._paragraphs)
        self._paragraphs.update(block.key for block in prose)
        return words >= least

    def _holds_pages(self, pattern: str) -> bool:
        pages = self._own_pages[pattern]
        is_seen = pages >= _PAGES_TO_SEE and 4 * pages >= self._fetched[pattern]
        return is_seen or pattern in self._known_to_hold_pages

    def score(self, pages: Pages) -> Terms:
        keys, wanted = pages.key.tolist(), self._key_pages
        return super().score(pages) | {
            "start page": 100.0 * (pages.seed_score > 0),
            "key page": 20.0 * np.array([key in wanted for key in keys], dtype=bool),
            "in a sitemap": 10.0 * (pages.priority > 0),
            "near the top": 2.0 / (1 + pages.depth),
        }
