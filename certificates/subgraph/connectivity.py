"""Constraint (4), decided exactly by maximum flow, and the sweep cut of Theorem 3.2.

A set S that holds the root r has conductance

    φ(S) = min |E(T, S∖T)| / Σ_{i∈T} d_i   over T ⊆ S∖{r},

where d_i is the degree in the whole graph, and constraint (4) says φ(S) ≥ γ. Equivalently, d_i
units can flow from r to every other i in S at once, along edges inside S of capacity 1/γ.

φ(S) is a ratio p/q of integers, so it is found with integer flows alone (Dinkelbach's method): if
p·d_i units cannot be routed on edges of capacity q, the minimum cut has a smaller ratio, which is
tried next. γ enters only in the last comparison. Edge weights are ignored.
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Bools, Ints
from graphcert._support.compiled import kernel
from graphcert._support.errors import InputError
from graphcert._support.markup import card
from graphcert._support.text import listed
from graphcert._support.validation import positive
from graphcert.graph_input import as_graph
from graphcert.graphs.align import NodeValues, node_numbers
from graphcert.graphs.graph import Graph, GraphLike


class Cut(NamedTuple):
    """A part T of S∖{r}, with |E(T, S∖T)| as `edges` and Σ_{i∈T} d_i as `volume`."""

    nodes: tuple[Hashable, ...]
    edges: int
    volume: int

    @property
    def ratio(self) -> float:
        """edges/volume, correctly rounded; infinite without volume, as (4) then asks nothing."""
        return self.edges / self.volume if self.volume else math.inf


@dataclass(frozen=True, eq=False)
class Connectivity:
    """The verdict on constraint (4), with its evidence.

    Attributes:
        weakest: The part of least ratio; it is empty if S has nothing to cut off.
    """

    gamma: float
    weakest: Cut
    _region: "_Region" = field(repr=False)
    _flows: Ints = field(repr=False)

    @property
    def conductance(self) -> float:
        return self.weakest.ratio

    @property
    def holds(self) -> bool:
        """Whether φ(S) ≥ γ. A γ that is φ(S) rounded to a float, as 0.1 is 1/10, is a tie."""
        return self.conductance >= self.gamma

    @property
    def violating_set(self) -> tuple[Hashable, ...] | None:
        """A T that breaks (4), or None if there is none."""
        return None if self.holds else self.weakest.nodes

    @cached_property
    def flow(self) -> "sparse.csr_array[np.float64] | None":
        """The flow from i to j at [i, j], of least congestion, or None if (4) fails.

        It is n×n and antisymmetric, and column i sums to d_i for each i in S∖{r}.
        """
        if not self.holds:
            return None
        region = self._region
        ends = region.members[region.heads], region.members[region.tails]
        units = self._flows / max(self.weakest.edges, 1)
        return sparse.csr_array((units, ends), shape=region.graph.adjacency.shape)

    @property
    def whole_flow(self) -> Ints:
        """`flow` in whole numbers, from i to j on each edge i < j inside S, in the graph's order.

        For φ(S) = p/q it brings p·d_i units to each node, with at most q on an edge.
        """
        return np.asarray(-self._flows[self._region.tails < self._region.heads])

    def _repr_html_(self) -> str:
        cut = self.weakest
        facts = {"γ": f"{self.gamma:g}", "Conductance": f"{self.conductance:.6g}"}
        if cut.volume:
            facts["Weakest part"] = listed(cut.nodes, 12)
            facts["Its cut ÷ volume"] = f"{cut.edges:,} ÷ {cut.volume:,}"
        return card(f"Constraint (4) {'holds' if self.holds else 'fails'}", facts)


def check_connectivity(
    graph: GraphLike, nodes: Iterable[Hashable], root: Hashable, gamma: float
) -> Connectivity:
    """Decide constraint (4) for the set `nodes`, which holds `root`."""
    return Connectivity(positive(gamma, "gamma"), *_weakest_cut(_Region(graph, nodes, root)))


def conductance(graph: GraphLike, nodes: Iterable[Hashable], root: Hashable) -> float:
    """φ(S), the largest γ at which `nodes` meets (4): 0 if a part is cut off, ∞ for {r}."""
    return _weakest_cut(_Region(graph, nodes, root))[0].ratio


def sweep_cut(
    graph: GraphLike, nodes: Iterable[Hashable], root: Hashable, vector: NodeValues
) -> Cut:
    """The level set T = {i ∈ S : |v_i − v_r| ≥ θ}, θ > 0, of least ratio.

    If vᵀQ_γ(1_S1_Sᵀ)v < 0, its ratio is below γ (Theorem 3.2). It is empty if v is constant on S.

    Args:
        vector: v, one number for each node of the graph.
    """
    region = _Region(graph, nodes, root)
    v = node_numbers(region.graph, vector, "the vector")[region.members]
    if not np.isfinite(v).all():
        raise InputError("The vector must be finite on the set.")
    heights, level = np.unique(np.abs(v - v[region.root]), return_inverse=True)
    # An arc that leads down from level a to level b is cut by the thresholds b + 1 to a.
    down = np.sign(level[region.tails] - level[region.heads])
    edges, volumes = (
        np.bincount(levels, weights, len(heights))[::-1].cumsum()[::-1]
        for levels, weights in ((level[region.tails], down), (level, region.degrees))
    )
    ratios = np.divide(edges, volumes, out=np.full(len(heights), np.inf), where=volumes > 0)
    threshold = 1 + ratios[1:].argmin() if len(heights) > 1 else 1
    return region.cut(level >= threshold)


class _Region:
    """The arcs inside S, sorted by tail and then head, with S numbered from 0."""

    def __init__(self, graph: GraphLike, nodes: Iterable[Hashable], root: Hashable) -> None:
        self.graph: Graph = as_graph(graph)
        self.graph.refuse_negative_weights("Conductance")
        positions = {self.graph.position(node) for node in nodes}
        if self.graph.position(root) not in positions:
            raise InputError(f"The set must hold the root {root!r}.")
        self.members = np.array(sorted(positions))
        number = np.full(self.graph.n_nodes, -1)
        number[self.members] = np.arange(len(positions))
        self.root = int(number[self.graph.position(root)])
        indptr = self.graph.adjacency.indptr
        ends = indptr[self.members + 1]
        self.degrees = (ends - indptr[self.members]).astype(np.int64)
        tails = np.repeat(np.arange(len(positions)), self.degrees)
        arcs = np.arange(len(tails)) + (ends - self.degrees.cumsum())[tails]
        heads = number[self.graph.adjacency.indices[arcs]]
        self.tails, self.heads = tails[heads >= 0], heads[heads >= 0]

    def cut(self, part: Bools) -> Cut:
        return Cut(
            tuple(self.graph.nodes[i] for i in self.members[part].tolist()),
            int(np.count_nonzero(part[self.tails] > part[self.heads])),
            int(self.degrees[part].sum()),
        )


def _weakest_cut(region: _Region) -> tuple[Cut, _Region, Ints]:
    """The cut of least ratio p/q, and the flow towards the root that proves no ratio is less."""
    size = len(region.members)
    starts = np.searchsorted(region.tails, np.arange(size + 1))
    reverse = np.argsort(region.heads, kind="stable")
    part = np.arange(size) != region.root
    while True:
        cut = region.cut(part)
        excess = cut.edges * region.degrees
        flows = np.zeros(len(reverse), np.int64)
        hops, queue = np.empty((2, size), np.int64)
        _drain(starts, region.heads, reverse, region.root, cut.volume, excess, flows, hops, queue)
        part = hops < 0
        if not excess[part].any():
            return cut, region, flows


@kernel
def _drain(
    starts: Ints,
    heads: Ints,
    reverse: Ints,
    root: int,
    capacity: int,
    excess: Ints,
    flows: Ints,
    hops: Ints,
    queue: Ints,
) -> None:
    """Push all the excess that can get there to the root; hops is −1 behind the minimum cut.

    This is push–relabel with a breadth-first relabelling before each wave. SciPy's maximum flow
    has 32-bit capacities, which p·d_i outgrows at a hub.
    """
    moved = True
    while moved:
        for i in range(len(hops)):
            hops[i] = -1
        hops[root], queue[0] = 0, root
        done, reached = 0, 1
        while done < reached:
            i = queue[done]
            done += 1
            for arc in range(starts[i], starts[i + 1]):
                if hops[heads[arc]] < 0 and -flows[arc] < capacity:
                    hops[heads[arc]], queue[reached] = hops[i] + 1, heads[arc]
                    reached += 1
        moved = False
        for place in range(reached - 1, 0, -1):
            i = queue[place]
            for arc in range(starts[i], starts[i + 1]):
                if excess[i] > 0 and hops[heads[arc]] == hops[i] - 1:
                    amount = min(excess[i], capacity - flows[arc])
                    flows[arc] += amount
                    flows[reverse[arc]] -= amount
                    excess[i] -= amount
                    excess[heads[arc]] += amount
                    moved = True
