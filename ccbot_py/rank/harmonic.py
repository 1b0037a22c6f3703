"""Harmonic centrality: for a vertex x, the sum of 1 / d(y, x) over every other vertex y.

The *ball* of radius r around x holds the vertices that reach x in at most r links. It is the
union of x's own ball of radius r - 1 and those of the vertices that link to x, and whatever it
gains at radius r adds 1 / r. A small graph keeps each ball exactly, a bit a vertex. A large one
keeps a HyperLogLog counter instead, which is HyperBall (Boldi and Vigna, 2013).
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ccbot_py.rank.graph import Graph, Ids, simple_edges

MAX_EXACT_VERTICES = 4096
MAX_ESTIMATED_DISTANCE = 100  # longer paths are ignored, or one chain of hosts could stall a run

_BLOCK_BYTES = 1 << 20  # of balls worked on at once, so that they stay in the processor's cache

Values = NDArray[np.float64]
Rows = NDArray[Any]


class Balls(Protocol):
    rows: Rows  # one a vertex
    union: np.ufunc
    max_radius: int

    def sizes(self, rows: Rows) -> Values: ...


class BitSets:
    union: np.ufunc = np.bitwise_or

    def __init__(self, vertices: int) -> None:
        self.max_radius = vertices
        own = np.arange(vertices, dtype=np.uint64)
        self.rows = np.zeros((vertices, vertices // 64 + 1), np.uint64)
        self.rows[own, own // 64] = 1 << own % 64

    def sizes(self, rows: Rows) -> Values:
        sizes: Values = np.bitwise_count(rows).sum(axis=1, dtype=np.float64)
        return sizes


class HyperLogLogs:
    """Each vertex tosses a coin until it shows heads, and notes the count in a random register.

    The longest runs in a ball's registers tell roughly how many vertices took part.
    """

    union: np.ufunc = np.maximum
    max_radius = MAX_ESTIMATED_DISTANCE

    def __init__(self, vertices: int, seed: int) -> None:
        registers = int(np.clip(64_000_000 // vertices // 64 * 64, 64, 512))
        random = np.random.default_rng(seed)
        self.rows = np.zeros((vertices, registers), np.uint8)
        tosses = random.geometric(0.5, vertices)
        self.rows[np.arange(vertices), random.integers(registers, size=vertices)] = tosses
        # Ertl's correction for empty registers (2017), which keeps small balls unbiased too.
        empty = np.arange(registers) / registers
        weights = 2.0 ** np.arange(19)
        self._correction = registers * empty[:, None] ** (2 * weights) @ weights

    def sizes(self, rows: Rows) -> Values:
        registers = rows.shape[1]
        # 2 ** -register, written straight into the exponent of a float.
        powers = np.left_shift(127 - rows, 23, dtype=np.uint32).view(np.float32)
        empty = np.bitwise_count((rows == 0).view(np.uint64)).sum(axis=1)
        total = powers.sum(axis=1) + self._correction[empty]
        sizes: Values = registers**2 / (2 * np.log(2)) / total
        return sizes


def harmonic_centrality(graph: Graph, seed: int = 0) -> Values:
    """Exact up to MAX_EXACT_VERTICES, and beyond that an estimate that the seed fixes."""
    if not len(graph.sources):
        return np.zeros(len(graph))
    exact = len(graph) <= MAX_EXACT_VERTICES
    return grow_balls(graph, BitSets(len(graph)) if exact else HyperLogLogs(len(graph), seed))


def grow_balls(graph: Graph, balls: Balls) -> Values:
    targets, sources = simple_edges(graph.targets, graph.sources)  # sorted by target
    # Radius 1 needs no estimate: it is the number of inlinks.
    centrality = np.bincount(targets, minlength=len(graph)).astype(np.float64)
    sizes = centrality + 1
    grew = np.ones(len(graph), np.bool_)
    for radius in range(1, balls.max_radius + 1):
        live = grew[sources]  # only a ball that has just grown has anything new to pass on
        updates = _merge_along(balls, sources[live], targets[live])
        if not updates:
            break
        grew[:] = False
        for vertices, rows in updates:
            balls.rows[vertices] = rows
            grew[vertices] = True
            if radius > 1:
                gain = np.maximum(balls.sizes(rows) - sizes[vertices], 0)
                sizes[vertices] += gain
                centrality[vertices] += gain / radius
    return centrality


def _merge_along(balls: Balls, sources: Ids, targets: Ids) -> list[tuple[Ids, Rows]]:
    """The balls that grow when every target takes in its sources, a block at a time."""
    starts = np.flatnonzero(np.diff(targets, prepend=-1))
    counts = np.diff(starts, append=len(targets))
    most_linked_first = np.argsort(-counts, kind="stable")
    block_size = _BLOCK_BYTES // balls.rows[0].nbytes
    updates = []
    for first in range(0, len(starts), block_size):
        block = most_linked_first[first : first + block_size]
        vertices = targets[starts[block]]
        before = balls.rows.take(vertices, axis=0)
        after = _unions(balls, before.copy(), sources, starts[block], counts[block])
        grown = (after.view(np.uint64) != before.view(np.uint64)).any(axis=1)
        if grown.any():
            updates.append((vertices[grown], after[grown]))
    return updates


def _unions(balls: Balls, rows: Rows, sources: Ids, starts: Rows, counts: Rows) -> Rows:
    """Merge into row i the balls of `counts[i]` sources from `starts[i]` on. Counts descend.

    numpy is quick only on whole arrays. So the few hubs take all their inlinks in one step
    each, and the other vertices take their first inlink together, then their second, and so on.
    """
    hubs = int(np.argmin(np.append(counts, 0) + np.arange(len(counts) + 1)))  # fewest steps
    for hub in range(hubs):
        linkers = balls.rows.take(sources[starts[hub] : starts[hub] + counts[hub]], axis=0)
        balls.union(rows[hub], balls.union.reduce(linkers), out=rows[hub])
    for nth, end in enumerate(np.searchsorted(-counts, -np.arange(counts[hubs:].max(initial=0)))):
        linkers = balls.rows.take(sources[starts[hubs:end] + nth], axis=0)
        balls.union(rows[hubs:end], linkers, out=rows[hubs:end])
    return rows
