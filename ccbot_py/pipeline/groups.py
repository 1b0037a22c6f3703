"""Which fetch task owns which hosts in a round.

Politeness is a promise to a host, so exactly one task may ask it. Budgets belong to domains, so
a domain is never split.
"""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

from msgspec import structs

from ccbot_py.frontier.assignment import Handover
from ccbot_py.policies.budget import Quotas
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain

BUCKETS = 65_536


class Groups:
    def __init__(self, count: int, work: Mapping[str, int]) -> None:
        """`work` is the number of URLs in hand, by host."""
        self._count, self._work = count, work
        # A domain that is not known yet goes by its hash; the others are spread evenly.
        self._table = bytearray(bytes(range(count)) * (BUCKETS // count + 1))
        self.sizes = [0] * count
        by_bucket: Counter[int] = Counter()
        for host, urls in work.items():
            by_bucket[_bucket(host)] += urls
        for bucket, urls in by_bucket.most_common():
            self._table[bucket] = group = self.sizes.index(min(self.sizes))
            self.sizes[group] += urls
        self.with_work = [group for group in range(count) if self.sizes[group] or count == 1]

    def owner_test(self, group: int) -> Callable[[str], bool] | None:
        return None if self._count == 1 else partial(_owns, bytes(self._table), group)

    def hosts_of(self, group: int) -> list[str] | None:
        return (
            None if self._count == 1 else [host for host in self._work if self._of(host) == group]
        )

    def handover_of(self, group: int, whole: Handover) -> Handover:
        if not (owns := self.owner_test(group)):
            return whole
        return Handover(
            [job for job in whole.jobs if owns(job.url)],
            {origin: access for origin, access in whole.robots.items() if owns(origin + "/")},
            {site: wait for site, wait in whole.waits.items() if self._of(site) == group},
        )

    def quotas_of(self, group: int, whole: Quotas) -> Quotas:
        """Its own domains' shares, and an equal part of what is not shared out."""
        if self._count == 1:
            return whole
        taken = {host: count for host, count in whole.taken.items() if self._of(host) == group}
        if whole.pages == math.inf:
            return structs.replace(whole, taken=taken)
        needs = self.sizes
        if whole.by_domain is not None:
            needs = [0] * self._count
            for domain, share in whole.by_domain.items():
                needs[self._of(domain)] += share
        spare = max(whole.pages - sum(needs), 0) // len(self.with_work)
        pages = min(needs[group] + spare, max(whole.pages - sum(needs[:group]), 0))
        return structs.replace(whole, pages=pages, taken=taken)

    def _of(self, host: str) -> int:
        return self._table[_bucket(host)]


def _bucket(host: str) -> int:
    # By the site, since `www.gov.uk` and `gov.uk` are one to politeness, yet two domains.
    return zlib.crc32(registered_domain(parts.site(host)).encode()) % BUCKETS


def _owns(table: bytes, group: int, url: str) -> bool:
    return table[_bucket(parts.host(url))] == group
