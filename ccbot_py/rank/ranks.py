"""Each domain's position in the two rankings, computed from a graph or read from a file."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ccbot_py.rank.graph import Graph, HostGraph
from ccbot_py.rank.harmonic import harmonic_centrality
from ccbot_py.rank.pagerank import pagerank


class Positions(Struct, frozen=True):
    """1 is the best position."""

    known: dict[str, tuple[int, int]]  # by harmonic centrality, by PageRank
    unknown: tuple[int, int]

    def of(self, domain: str) -> int:
        return self.known.get(domain, self.unknown)[0]

    def pagerank_of(self, domain: str) -> int:
        return self.known.get(domain, self.unknown)[1]


def domain_positions(graph: Graph) -> Positions:
    """Equal values share the best position. An unknown domain ties with those without inlinks.

    A host graph is folded into domains first.
    """
    if isinstance(graph, HostGraph):
        graph = graph.domains()
    harmonic = harmonic_centrality(graph)
    pairs = zip(_positions(harmonic), _positions(pagerank(graph)), strict=True)
    unlinked = int(np.count_nonzero(harmonic)) + 1
    return Positions(dict(zip(graph.names, pairs, strict=True)), (unlinked, unlinked))


def read_positions(path: Path | str, domains: Collection[str]) -> Positions:
    """The positions of these domains in a ranks file. One that it lacks comes after all."""
    from ccbot_py.rank.ranksfile import scan_ranks  # loads DuckDB

    known, last = scan_ranks(Path(path), domains)
    return Positions(known, (last + 1, last + 1))


def _positions(values: NDArray[np.float64]) -> list[int]:
    keys = -values.astype(np.float32)  # so that the order of additions cannot break a tie
    positions: list[int] = (np.searchsorted(np.sort(keys), keys) + 1).tolist()
    return positions
