"""Who links to whom: the graph of hosts, and the same folded into registered domains."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ccbot_py.urls.domains import registered_domain, reverse_host

Ids = NDArray[np.int32]


@dataclass(frozen=True)
class Graph:
    """Vertex i is `names[i]`, in order of the reversed names, as in Common Crawl's graphs.

    Edges are distinct, never loops, and sorted by source, then target.
    """

    names: list[str]
    sources: Ids
    targets: Ids

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True)
class DomainGraph(Graph):
    host_counts: NDArray[np.int64]


class HostGraph(Graph):
    @classmethod
    def from_edges(
        cls, sources: Sequence[str], targets: Sequence[str], extra_hosts: Iterable[str] = ()
    ) -> "HostGraph":
        """`sources[i]` links to `targets[i]`. Extra hosts are vertices even without a link."""
        ids = _number(chain(sources, targets, extra_hosts))
        return cls(list(ids), *simple_edges(_look_up(sources, ids), _look_up(targets, ids)))

    def domains(self) -> DomainGraph:
        """Links within a domain vanish here, which is what disarms a farm of subdomains."""
        domains = [registered_domain(host) for host in self.names]
        ids = _number(domains)
        domain_of = _look_up(domains, ids)
        edges = simple_edges(domain_of[self.sources], domain_of[self.targets])
        return DomainGraph(list(ids), *edges, host_counts=np.bincount(domain_of))


def simple_edges(sources: Ids, targets: Ids) -> tuple[Ids, Ids]:
    """The edges sorted, without loops and repeats."""
    pairs = (sources.astype(np.int64) << 32 | targets)[sources != targets]
    pairs.sort()
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return (pairs >> 32).astype(np.int32), (pairs & 0xFFFFFFFF).astype(np.int32)


def _number(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(set(names), key=reverse_host))}


def _look_up(names: Sequence[str], ids: dict[str, int]) -> Ids:
    return np.fromiter(map(ids.__getitem__, names), np.int32, len(names))
