"""Running totals of the real CCBot's requests. They take the same memory for any length of log."""

import re
from collections import Counter, defaultdict
from itertools import accumulate

from msgspec import Struct

from ccbot_py.frontier.statuses import judge
from ccbot_py.outcomes import REFUSAL_CODES
from ccbot_py.settings.model import Settings

MAX_URLS = 10_000  # listed as refused, and as many again as failed
VISIT_GAP = 3600.0  # a longer silence starts a new visit
_MAX_HOSTS = 10_000
_whole_url = re.compile(r"\w++://([^/?]*?)(?::80|:443)?([/?].*|)").fullmatch


class Gaps(Struct):
    """Seconds between one request and the next within a visit."""

    count: int
    shortest: float
    median: float
    longest: float


class Visits:
    def __init__(self) -> None:
        self.first, self.last = float("inf"), float("-inf")
        self.count = 0
        self.pages: defaultdict[int, int] = defaultdict(int)  # by HTTP status
        self.robots: defaultdict[int, int] = defaultdict(int)
        self.refused: Counter[tuple[str, int]] = Counter()  # by URL and status
        self.failed: Counter[tuple[str, int]] = Counter()
        self.unlisted = 0
        self.shortest_hostless_gap = VISIT_GAP  # between lines that may be of different sites
        self.served_hosts: set[str] = set()  # that gave CCBot a page
        self._gaps: defaultdict[int, int] = defaultdict(int)  # by tenths of a second
        self._previous: dict[str, float] = {}  # by host

    def add(self, host: str, time: float, request: str, status: int) -> None:
        path = _target(request)
        if url := _whole_url(path):  # as load balancers and CDNs log it
            host, path = url[1], url[2] or "/"
        if time < self.first:
            self.first = time
        if time > self.last:
            self.last = time
        # Servers log a request when it ends, and rotated files come in any order.
        gap = abs(time - self._previous.get(host, -VISIT_GAP))
        if gap < VISIT_GAP:
            self._gaps[round(gap * 10)] += 1
            if not host and gap < self.shortest_hostless_gap:
                self.shortest_hostless_gap = gap
        else:
            self.count += 1
            if len(self._previous) > _MAX_HOSTS:
                self._previous.clear()
        self._previous[host] = time
        if path == "/robots.txt":
            self.robots[status] += 1
            return
        self.pages[status] += 1
        if status in (200, 304) and len(self.served_hosts) < _MAX_HOSTS:
            self.served_hosts.add(host)
        elif status >= 400:
            urls = self.refused if status in REFUSAL_CODES else self.failed
            self._list(urls, host + path, status)

    def funnel(self) -> dict[str, int]:
        """A log cannot show what CCBot skipped, or what robots.txt denied it."""
        totals = dict.fromkeys(("success", "notmodified", "redirect", "denied", "failed"), 0)
        settings = Settings()
        for status, requests in self.pages.items():
            totals[judge(status, settings).status] += requests
        return totals

    def gaps(self) -> Gaps | None:
        if not self._gaps:
            return None
        tenths = sorted(self._gaps)
        running = list(accumulate(self._gaps[each] for each in tenths))
        median = next(each for each, n in zip(tenths, running, strict=True) if 2 * n >= running[-1])
        return Gaps(running[-1], tenths[0] / 10, median / 10, tenths[-1] / 10)

    def _list(self, urls: Counter[tuple[str, int]], url: str, status: int) -> None:
        key = (url[:500], status)
        if len(urls) < MAX_URLS or key in urls:
            urls[key] += 1
        else:
            self.unlisted += 1


def _target(request: str) -> str:
    """The path or URL in `GET /a HTTP/1.1`, or in a field that holds it alone."""
    words = request.split(" ", 2)
    return words[1] if len(words) > 1 and not request.startswith("/") else words[0]
