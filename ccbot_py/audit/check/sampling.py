"""A live check is slow, so it takes what matters first and only samples what repeats."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from ccbot_py.audit.evidence.expectations import Expectations
from ccbot_py.policies.columns import Pages, Terms
from ccbot_py.policies.scoring import Harmonic
from ccbot_py.urls.keys import url_key

SAMPLE_SIZE = 25  # linked URLs with one path and the same parameter names
LISTED_VARIANTS = 10_000  # that a folder or a WARC is asked for beyond its samples
_MAX_PATTERNS = 20  # sets of parameter names for one path; facets combine without end


def query_pattern(url: str) -> str:
    """`/shop?size=9&colour=red` becomes `/shop?colour=*&size=*`."""
    page, _, query = url.partition("?")
    names = {pair.partition("=")[0] + "=*" if "=" in pair else "*" for pair in query.split("&")}
    return f"{page}?{'&'.join(sorted(names))}"


class Sampler(Harmonic):
    """Both the check's link filter and its scoring policy."""

    def __init__(self, expectations: Expectations, baseline: Iterable[str]) -> None:
        self._expectations = expectations
        self._samples: dict[str, dict[str, set[str]]] = defaultdict(dict)  # by page and pattern
        self._key_pages: set[int] = set()
        self._fruitful: Counter[str] = Counter()  # by pattern
        self._found_plain_url = False  # among the links of the page in hand
        self._beyond_samples: set[str] = set()
        for url in baseline:  # they must be accounted for, so they are the sample again
            if "?" in url:
                self._samples[url.partition("?")[0]].setdefault(query_pattern(url), set()).add(url)
                self._beyond_samples.add(url)  # or each new baseline would be longer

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
        patterns, pattern = self._samples[url.partition("?")[0]], query_pattern(url)
        if pattern not in patterns and len(patterns) >= _MAX_PATTERNS:
            return "sampled"
        sample = patterns.setdefault(pattern, set())
        if len(sample) < SAMPLE_SIZE + self._fruitful[pattern]:
            sample.add(url)
        return None if url in sample else "sampled"

    def admits_listed(self, url: str) -> bool:
        """A folder or a WARC is quick to read, so many variants need not be left out."""
        if len(self._beyond_samples) < LISTED_VARIANTS:
            self._beyond_samples.add(url)
        return url in self._beyond_samples

    def page_done(self, url: str) -> None:
        """A variant that led to new pages, as `?page=2` does, earns its pattern one more."""
        if self._found_plain_url and "?" in url:
            self._fruitful[query_pattern(url)] += 1
        self._found_plain_url = False

    def score(self, pages: Pages) -> Terms:
        keys, wanted = pages.key.tolist(), self._key_pages
        return super().score(pages) | {
            "start page": 100.0 * (pages.seed_score > 0),
            "key page": 20.0 * np.array([key in wanted for key in keys], dtype=bool),
            "in a sitemap": 10.0 * (pages.priority > 0),
            "near the top": 2.0 / (1 + pages.depth),
        }
