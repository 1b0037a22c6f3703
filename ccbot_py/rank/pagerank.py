"""PageRank: where a surfer who follows random links, and now and then jumps, spends their time."""

import numpy as np
from numpy.typing import NDArray

from ccbot_py.rank.graph import Graph

DAMPING = 0.85  # the chance of following a link rather than jumping
_TOLERANCE = 1e-8  # on the sum of the changes, which each step shrinks by DAMPING at least


def pagerank(graph: Graph) -> NDArray[np.float64]:
    """Values that sum to 1. From a vertex without links the surfer always jumps."""
    vertices = len(graph)
    if not vertices:
        return np.zeros(0)
    outlinks = np.bincount(graph.sources, minlength=vertices)
    share_per_link = DAMPING / np.maximum(outlinks, 1)
    targets = graph.targets.astype(np.intp)
    rank: NDArray[np.float64] = np.full(vertices, 1 / vertices)
    change = 1.0
    while change > _TOLERANCE:
        followed = np.bincount(targets, np.repeat(rank * share_per_link, outlinks), vertices)
        previous, rank = rank, followed + (1 - followed.sum()) / vertices
        change = np.abs(rank - previous).sum()
    return rank
