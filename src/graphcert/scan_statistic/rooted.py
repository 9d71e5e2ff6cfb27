"""Candidates that follow the data: nested sets, grown from every root in an order of merit.

The merit is the mass m of the connected subgraph SDP on a ball round the root, or the simple rule
z_i − 2·hops for residuals z. A set's prior weight is exp(−cost·cut)/|S|. Nested sets are a tree
with no branches, so they are summed like any other forest.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel
from graphcert._support.memory import require_memory
from graphcert.scan_statistic.candidates import Candidates
from graphcert.scan_statistic.forest import Forest
from graphcert.scan_statistic.models import NullModel
from graphcert.solvers.rounding import grow_from_root
from graphcert.solvers.saddle.sweep import sweep

# The constants were tuned on the tuning models of benchmarks/hotspots.py.
GAMMA, DAMPING = 0.65, 0.7
# The count and the start ignore the data, so the test is valid short of convergence.
SWEEPS, START_SWEEPS, START_SIGNAL, LEAST_SIGNAL = 10, 40, 0.4, 0.01
HOP_COST = 2.0
# The cost of cutting all the edges of a node of mean degree.
CUT_COST = 0.27
# A ball ends at whichever limit comes first, so a hub cannot make it the whole graph.
BALL_HOPS, BALL_NODES, LARGEST_SET = 8, 96, 80


class Balls(NamedTuple):
    """The subgraph round each root, in breadth-first order, padded to BALL_NODES columns.

    Attributes:
        indptr, indices: Row r of each is the CSR form of ball r.
    """

    sizes: Ints
    nodes: Ints
    hops: Ints
    indptr: Ints
    indices: Ints


@dataclass(frozen=True, eq=False)
class GrowthChains(Candidates):
    """Sets grown by the simple rule."""

    sees_data: ClassVar[bool] = True
    exponent: ClassVar[float] = 0.5

    def forest(self, model: NullModel, observed: Floats) -> Forest:
        merits = self._merits(model.residuals(observed)[self._balls.nodes])
        degrees = self.graph.degrees
        cost = CUT_COST / max(float(degrees.mean()), 1.0)
        chains = Forest.empty(len(merits), len(merits) * LARGEST_SET)
        most = min(self.max_nodes, LARGEST_SET)
        _chains(*self._balls, merits, degrees, cost, self.shares, self.max_share, most, *chains)
        return chains.trimmed()

    def _merits(self, residuals: Floats) -> Floats:
        merits = residuals - HOP_COST * self._balls.hops
        positive: Floats = merits - merits.min() + 1
        return positive

    @cached_property
    def _balls(self) -> Balls:
        adjacency, roots = self.graph.adjacency, np.flatnonzero(self.eligible)
        arcs = int(np.sort(np.minimum(self.graph.degrees, BALL_NODES))[-BALL_NODES:].sum())
        require_memory(
            len(roots) * (100 * BALL_NODES + 4 * arcs),
            f"A ball round each of {len(roots):,} nodes",
            'Use candidates="trees".',
        )
        widths = BALL_NODES, BALL_NODES, BALL_NODES + 1, arcs
        tables = (np.zeros((len(roots), width), np.int32) for width in widths)
        balls = Balls(np.empty(len(roots), np.int32), *tables)
        _fill_balls(adjacency.indptr, adjacency.indices, roots, *balls)
        return balls


class SdpChains(GrowthChains):
    """Sets grown by the SDP's masses, for the positive part of the residuals as signal."""

    def _merits(self, residuals: Floats) -> Floats:
        m, y = (start.copy() for start in self._start)
        self._sweep(np.maximum(residuals, 0) + LEAST_SIGNAL, m, y, SWEEPS)
        # Sweeps that overflow on an extreme signal leave the root on its own.
        return np.where(np.isfinite(m), m, 0.0)

    @cached_property
    def _start(self) -> tuple[Floats, Floats]:
        distance = GAMMA * self._balls.hops
        m, y = START_SIGNAL * np.exp(-distance), np.expm1(distance)
        self._sweep(np.full(m.shape, START_SIGNAL), m, y, START_SWEEPS)
        return m, y

    def _sweep(self, x: Floats, m: Floats, y: Floats, count: int) -> None:
        balls = self._balls
        s = GAMMA**2 / 2 * self.graph.degrees[balls.nodes]
        _sweep_balls(balls.sizes, balls.indptr, balls.indices, s, x, m, y, count)


@kernel
def _fill_balls(
    indptr: Ints,
    indices: Ints,
    roots: Ints,
    sizes: Ints,
    nodes: Ints,
    hops: Ints,
    starts: Ints,
    heads: Ints,
) -> None:
    # A node's place in the current ball, counted from 1.
    places = np.zeros(len(indptr) - 1, np.int32)
    for ball in range(len(roots)):
        nodes[ball, 0], places[roots[ball]] = roots[ball], 1
        done, size, arcs = 0, 1, 0
        while done < size:
            node = nodes[ball, done]
            for neighbour in indices[indptr[node] : indptr[node + 1]]:
                if not places[neighbour] and size < BALL_NODES and hops[ball, done] < BALL_HOPS:
                    nodes[ball, size], hops[ball, size] = neighbour, hops[ball, done] + 1
                    size += 1
                    places[neighbour] = size
                if places[neighbour]:
                    heads[ball, arcs] = places[neighbour] - 1
                    arcs += 1
            done += 1
            starts[ball, done] = arcs
        sizes[ball] = size
        for place in range(size):
            places[nodes[ball, place]] = 0


@kernel
def _sweep_balls(
    sizes: Ints, indptr: Ints, indices: Ints, s: Floats, x: Floats, m: Floats, y: Floats, count: int
) -> None:
    for r in range(len(sizes)):
        for _ in range(count):
            sweep(indptr[r], indices[r], s[r], x[r], m[r, : sizes[r]], y[r], DAMPING)


@kernel
def _chains(
    ball_sizes: Ints,
    ball_nodes: Ints,
    hops: Ints,
    indptr: Ints,
    indices: Ints,
    merits: Floats,
    degrees: Floats,
    cut_cost: float,
    shares: Floats,
    max_share: float,
    max_nodes: int,
    sizes: Ints,
    nodes: Ints,
    parents: Ints,
    chances: Floats,
) -> None:
    balls = len(ball_sizes)
    order, heap = np.empty(max_nodes, np.int32), np.empty(BALL_NODES, np.int32)
    seen = np.zeros(BALL_NODES, np.bool_)
    first = 0
    for r in range(balls):
        grown = grow_from_root(indptr[r], indices[r], merits[r], 0, order, heap, seen)
        size, share, cut = 0, 0.0, 0.0
        while size < grown and share + shares[ball_nodes[r, order[size]]] <= max_share:
            place = order[size]
            node = ball_nodes[r, place]
            share += shares[node]
            cut += degrees[node]
            for arc in range(indptr[r, place], indptr[r, place + 1]):
                cut -= 2 * seen[indices[r, arc]]
            seen[place] = True
            nodes[first + size], parents[first + size] = node, max(size - 1, 0)
            # The floor keeps every chance below 1, however many edges a hub adds to the cut.
            chances[first + size] = math.exp(-min(cut_cost * cut, 20.0)) / (size + 1) / balls
            size += 1
        # From the weight of each set to the chance of going on, given the set before.
        for entry in range(first + size - 1, first, -1):
            chances[entry - 1] += chances[entry]
            chances[entry] /= chances[entry - 1]
        for place in range(size):
            seen[order[place]] = False
        sizes[r] = size
        first += size
