"""`--max-pages` during a run: each domain that still has work holds a share of what is left."""

import math
from dataclasses import dataclass, field

import numpy as np

from ccbot_py.frontier.supply import Ranking
from ccbot_py.policies.budget import apportion


@dataclass(slots=True, eq=False)
class Domain:
    name: str
    weight: float
    max_hosts: int
    hosts: int = 0
    taken: int = 0
    quota: float = 0
    open: int = 0  # URLs that wait, or whose links may yet add more
    best: float = -math.inf  # the highest sort value seen, to break ties
    parked: dict[str, None] = field(default_factory=dict)  # hosts that ran into the quota


class Budget:
    def __init__(self, max_pages: int | None, ranking: Ranking) -> None:
        self.left = math.inf if max_pages is None else max_pages
        self._ranking = ranking
        self._domains: dict[str, Domain] = {}
        self._live: dict[str, Domain] = {}
        self._outdated = False
        self._events = 0

    def domain(self, name: str) -> Domain:
        if name not in self._domains:
            [weight], [max_hosts] = self._ranking.weigh([name])
            self._domains[name] = Domain(name, float(weight), max_hosts)
        return self._domains[name]

    def reweigh(self) -> None:
        weights, max_hosts = self._ranking.weigh(list(self._domains))
        for domain, weight, hosts in zip(self._domains.values(), weights, max_hosts, strict=True):
            domain.weight, domain.max_hosts = float(weight), hosts
        self._outdated = True

    def opened(self, domain: Domain) -> None:
        domain.open += 1
        if domain.open == 1:
            self._live[domain.name] = domain
            self._outdated = True
            self._events += 1

    def closed(self, domain: Domain) -> None:
        domain.open -= 1
        self._events += 1
        if domain.open == 0:
            del self._live[domain.name]
            self._outdated = True

    def allows(self, domain: Domain) -> bool:
        return self.left == math.inf or (self.left > 0 and domain.taken < domain.quota)

    def charge(self, domain: Domain, pages: int = 1) -> None:
        domain.taken += pages
        self.left -= pages

    def share(self, overdue: bool = False, force: bool = False) -> list[str]:
        """Work out the quotas again if need be. Returns the hosts that may now go on.

        A slow domain keeps its share until it runs out of URLs, so that speed, or a great many
        subdomains, wins no pages.
        """
        # The work grows with the number of domains, so many domains make it rare.
        due = force or (self._outdated and (overdue or 8 * self._events >= len(self._live)))
        if not due or not self._live or not 0 < self.left < math.inf:
            return []
        self._outdated, self._events = False, 0
        live = list(self._live.values())
        weight, taken, best = np.array([(d.weight, d.taken, d.best) for d in live]).T
        shares = apportion(int(self.left), weight, taken, np.full(len(live), self.left), best)
        woken: list[str] = []
        for domain, share in zip(live, shares.tolist(), strict=True):
            domain.quota = domain.taken + share
            if share:
                woken += domain.parked
                domain.parked = {}
        return woken
