"""Running totals of the real CCBot's requests. Of each request, only its time is kept."""

import re
from array import array
from collections import Counter, defaultdict

import numpy as np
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
        self.pages: defaultdict[int, int] = defaultdict(int)  # by HTTP status
        self.robots: defaultdict[int, int] = defaultdict(int)
        self.refused: Counter[tuple[str, int]] = Counter()  # by URL and status
        self.failed: Counter[tuple[str, int]] = Counter()
        self.unlisted = 0
        self.served_hosts: set[str] = set()  # that gave CCBot a page
        # By host. Lines come in any order, since several servers or files may share one period.
        self._times: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))

    def add(self, host: str, time: float, request: str, status: int) -> None:
        path = _target(request)
        if url := _whole_url(path):  # as load balancers and CDNs log it
            host, path = url[1], url[2] or "/"
        self._times[host].append(time)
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

    @property
    def first(self) -> float:
        return min(float(np.min(times)) for times in self._times.values())

    @property
    def last(self) -> float:
        return max(float(np.max(times)) for times in self._times.values())

    def count(self) -> int:
        """How many visits there were. Each request starts one, unless a short gap precedes it."""
        return sum(len(times) - len(_gaps_in(times)) for times in self._times.values())

    def gaps(self) -> Gaps | None:
        gaps = np.sort(np.concatenate([[], *map(_gaps_in, self._times.values())]))
        if not len(gaps):
            return None
        shortest, median, longest = gaps[[0, (len(gaps) - 1) // 2, -1]].round(1).tolist()
        return Gaps(len(gaps), shortest, median, longest)

    def shortest_hostless_gap(self) -> float:
        """Between lines that may be of different sites."""
        return float(_gaps_in(self._times.get("", array("d"))).min(initial=VISIT_GAP))

    def _list(self, urls: Counter[tuple[str, int]], url: str, status: int) -> None:
        key = (url[:500], status)
        if len(urls) < MAX_URLS or key in urls:
            urls[key] += 1
        else:
            self.unlisted += 1


def _gaps_in(times: "array[float]") -> np.ndarray:
    gaps = np.diff(np.sort(times))
    return gaps[gaps < VISIT_GAP]


def _target(request: str) -> str:
    """The path or URL in `GET /a HTTP/1.1`, or in a field that holds it alone."""
    words = request.split(" ", 2)
    return words[1] if len(words) > 1 and not request.startswith("/") else words[0]
