"""The URLs that wait in memory: a queue a host, best first, within the run's budgets.

Whatever does not fit is not lost. It reaches the CrawlDb through the journal, and comes back
on a later fetch list.
"""

import heapq
import itertools
from dataclasses import dataclass, field, fields
from operator import attrgetter

import numpy as np

from ccbot_py.frontier.budget import Budget, Domain
from ccbot_py.outcomes import FetchItem
from ccbot_py.policies.budget import weighted
from ccbot_py.policies.columns import Pages
from ccbot_py.policies.scoring import Scoring, sort_values
from ccbot_py.settings.model import Settings
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain

CAPACITY = 100_000
# A full frontier still takes this many for a host, or slow hosts would crowd out the rest.
SHORT_QUEUE = 8

_features = attrgetter(*(feature.name for feature in fields(Pages)))


@dataclass(slots=True, eq=False)
class Queue:
    site: str
    domain: Domain
    heap: list[tuple[bool, float, int, FetchItem]] = field(default_factory=list)
    waiting: int = 0
    taken: int = 0


class Frontier:
    def __init__(self, settings: Settings, scoring: Scoring, budget: Budget) -> None:
        self.budget = budget
        self.waiting: dict[str, FetchItem] = {}
        self.open: dict[str, Queue] = {}  # taken, and not in the journal yet
        self.taken: set[str] = set()  # since the last checkpoint
        self.overflowed = False
        self.queues: dict[str, Queue] = {}
        self._per_host = settings.max_pages_per_host
        self._scoring = scoring
        self._unscored: dict[str, FetchItem] = {}
        self._tickets = itertools.count(1)

    def queue(self, host: str) -> Queue:
        site = parts.site(host)
        if site not in self.queues:
            self.queues[site] = Queue(site, self.budget.domain(registered_domain(host)))
        return self.queues[site]

    def room(self, queue: Queue) -> float:
        """How many more of the host's URLs can have an outcome."""
        return min(self._per_host - queue.taken, self.budget.left)

    def add(self, item: FetchItem, may_overflow: bool = True) -> None:
        queue = self.queue(parts.host(item.url))
        domain, unused = queue.domain, not (queue.waiting or queue.taken)
        if self.room(queue) <= 0 or (unused and domain.hosts >= domain.max_hosts):
            return
        size = len(self.waiting)
        if may_overflow and size >= (CAPACITY if queue.waiting >= SHORT_QUEUE else 2 * CAPACITY):
            self.overflowed = True
            return
        domain.hosts += unused
        queue.waiting += 1
        item.site = queue.site
        self.budget.opened(domain)
        self.waiting[item.url] = self._unscored[item.url] = item

    def changed(self, item: FetchItem) -> None:
        """Something that a waiting item is scored by has changed."""
        self._unscored[item.url] = item

    def sort(self) -> list[str]:
        """Score the new and changed items, all in one call. Returns their hosts."""
        if not self._unscored:
            return []
        items = list(self._unscored.values())
        self._unscored.clear()
        key, *others = zip(*map(_features, items), strict=True)
        pages = Pages(np.array(key, dtype=np.uint64), *map(np.array, others))
        sites = {}
        for item, value in zip(items, sort_values(self._scoring, pages).tolist(), strict=True):
            queue = sites[item.site] = self.queues[item.site]
            # An older entry stays in the heap; its ticket no longer matches.
            item.ticket = next(self._tickets)
            # URLs that failed go last, or they would have us give the host up in every run.
            heapq.heappush(queue.heap, (item.retries > 0, -value, item.ticket, item))
            if value > queue.domain.best:
                queue.domain.best = value
        return list(sites)

    def priority(self, site: str) -> float | None:
        """How the host's best URL compares with those of other hosts; None if it has none."""
        queue = self.queues.get(site)
        if queue is None or not queue.waiting or not queue.heap:
            return None
        return float(weighted(-queue.heap[0][1], queue.domain.weight))

    def take(self, site: str) -> FetchItem | None:
        """Put the host's best URL on the fetch list, if the budgets allow."""
        queue = self.queues.get(site)
        if queue is None or not queue.waiting:
            return None
        if not self.budget.allows(queue.domain):
            queue.domain.parked[site] = None
            return None
        while True:
            _, _, ticket, item = heapq.heappop(queue.heap)
            if item.ticket == ticket:
                break
        del self.waiting[item.url]
        queue.waiting -= 1
        if not queue.waiting:
            queue.heap.clear()
        self._commit(item, queue)
        return item

    def take_target(self, item: FetchItem) -> bool:
        """Count in the target of a redirect. Returns whether its host has room for it."""
        queue = self.queue(parts.host(item.url))
        has_room = queue.taken < self._per_host
        queue.domain.hosts += not (queue.waiting or queue.taken)
        self.budget.opened(queue.domain)
        self._commit(item, queue)
        return has_room

    def count_past(self, host: str, outcomes: int) -> None:
        queue = self.queue(host)
        queue.domain.hosts += not queue.taken
        queue.taken += outcomes
        self.budget.charge(queue.domain, outcomes)

    def close(self, url: str) -> None:
        """The URL's outcome is final and its links have been added."""
        self.budget.closed(self.open.pop(url).domain)

    def _commit(self, item: FetchItem, queue: Queue) -> None:
        queue.taken += 1
        self.budget.charge(queue.domain)
        self.open[item.url] = queue
        self.taken.add(item.url)
        if queue.taken >= self._per_host:
            self._drop(queue)

    def _drop(self, queue: Queue) -> None:
        urls = [item.url for *_, item in queue.heap]
        urls += [url for url, item in self._unscored.items() if item.site == queue.site]
        for url in urls:
            self._unscored.pop(url, None)
            if self.waiting.pop(url, None):
                self.budget.closed(queue.domain)
        queue.heap.clear()
        queue.waiting = 0
