"""The default candidates: circles, and the connected parts of random trees. Neither sees the data.

At each step a tree grows along the older of two random edges of its boundary (Eden's model, made
rounder). In a tree of at most K nodes, the k-th belongs to the candidate set with probability
exp(−DECAY·k/K). That depends on k alone, not on degrees or hops, so it means the same on a map, on
a pipe network and beside a hub.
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
from graphcert.scan_statistic.circles import add_circles
from graphcert.scan_statistic.forest import Forest
from graphcert.scan_statistic.models import NullModel


class Tier(NamedTuple):
    """Candidates of one kind and size.

    Attributes:
        size: K, the most nodes.
        probability: The prior probability of the tier.
        budget: The entries that are spent on it for each node of the graph.
        smallest: The fewest nodes of a circle; None for trees.
    """

    size: int
    probability: float
    budget: float
    smallest: int | None = None


# The constants were tuned on the tuning models of benchmarks/hotspots.py.
DECAY = 3.0
SINGLE_NODES = Tier(1, 0.06, 1, 1)
CIRCLES = Tier(20, 0.22, 20, 2), Tier(80, 0.14, 24, 21)
TREES = Tier(10, 0.15, 12), Tier(36, 0.33, 36)
# This tier is shared by K, 4K, 16K, ..., so that the work stays linear in the nodes.
LARGE_TREES = Tier(144, 0.1, 16)
# A smaller or larger graph gets the entries of so many nodes, but at least this share of its own.
LEAST_NODES, MOST_NODES, LEAST_SHARE = 256, 2**15, 0.4
# At a hub, each tree sees only so many of the edges.
MOST_ARCS = 32


@dataclass(frozen=True, eq=False)
class RandomTrees(Candidates):
    """One forest for the data and all replicates. It depends on no observation and no seed."""

    sees_data: ClassVar[bool] = False
    exponent: ClassVar[float] = 1.0

    def forest(self, model: NullModel, observed: Floats) -> Forest:
        return self._forest

    @cached_property
    def _forest(self) -> Forest:
        n, (indptr, indices) = self.graph.n_nodes, self.arcs
        tiers = [(tier, *self._roots(tier)) for tier in _tiers(n)]
        entries = sum(len(roots) * tier.size for tier, roots, _ in tiers)
        require_memory(32 * entries, f"A scan of {n:,} nodes", "Scan a part of the graph.")
        room = forest = Forest.empty(sum(len(roots) for _, roots, _ in tiers), entries)
        for tier, roots, weights in tiers:
            if tier.smallest is None:
                places = np.arange(min(tier.size, self.max_nodes))
                membership = np.exp(-DECAY * places / tier.size)
                _grow(
                    indptr, indices, self.shares, self.max_share, roots, weights, membership, *room
                )
            else:
                add_circles(room, self, roots, weights, tier.smallest, tier.size)
            room = room.after(len(roots))
        return forest.trimmed()

    def _roots(self, tier: Tier) -> tuple[Ints, Floats]:
        """Roots evenly spaced under a density, and their weights: the prior over the density."""
        n, eligible = self.graph.n_nodes, np.flatnonzero(self.eligible)
        nodes = max(min(n, MOST_NODES), LEAST_NODES, LEAST_SHARE * n)
        count = math.ceil(tier.budget * nodes / tier.size)
        if tier is SINGLE_NODES or (tier.smallest and count >= len(eligible)):
            return eligible, tier.probability * self.prior[eligible]
        density = self.shares * self.eligible + self.eligible / len(eligible)
        cumulative = np.cumsum(density)
        spacing = cumulative[-1] / count
        roots = np.searchsorted(cumulative, (np.arange(count) + 0.5) * spacing)
        # Two trees from one root differ, but two chains of circles would not.
        roots, copies = np.unique(roots, return_counts=True) if tier.smallest else (roots, 1)
        return roots, tier.probability * self.prior[roots] * copies * spacing / density[roots]


def _tiers(n: int) -> list[Tier]:
    size, probability, budget, _ = LARGE_TREES
    count = 1 + int(math.log(max(n / size, 1), 4))
    large = [Tier(size * 4**k, probability / count, budget / count) for k in range(count)]
    return [SINGLE_NODES, *CIRCLES, *TREES, *large]


@kernel
def _grow(
    indptr: Ints,
    indices: Ints,
    shares: Floats,
    max_share: float,
    roots: Ints,
    weights: Floats,
    membership: Floats,
    sizes: Ints,
    nodes: Ints,
    parents: Ints,
    chances: Floats,
) -> None:
    """A tree from each root, whose k-th node is in the set with probability `membership[k]`."""
    limit = len(membership)
    heads, tails = np.empty(MOST_ARCS * limit, np.int32), np.empty(MOST_ARCS * limit, np.int32)
    # The last tree to have met each node, counted from 1.
    met_by = np.zeros(len(shares), np.int32)
    entry = 0
    for tree in range(len(roots)):
        # Each tree has its own seed, so a cap changes only the trees that reach it.
        state = np.uint64(tree * limit + 1) * np.uint64(0x9E3779B97F4A7C15)
        heads[0], tails[0] = roots[tree], 0
        size, waiting, share = 0, 1, 0.0
        while waiting and size < limit:
            # Knuth's 64-bit congruential generator: the same trees with every release of NumPy.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            bits = np.int64(state >> np.uint64(13))
            # Its top 51 bits make three random numbers.
            pick, rival = (bits >> 34) * waiting >> 17, (bits >> 17 & 0x1FFFF) * waiting >> 17
            if tails[rival] < tails[pick]:
                pick = rival
            node, parent = heads[pick], tails[pick]
            waiting -= 1
            heads[pick], tails[pick] = heads[waiting], tails[waiting]
            if met_by[node] > tree or share + shares[node] > max_share:
                continue
            met_by[node] = tree + 1
            share += shares[node]
            nodes[entry], parents[entry] = node, parent
            chances[entry] = membership[size] / membership[parent] if size else weights[tree]
            first, last = indptr[node], indptr[node + 1]
            stride = 1 + (last - first - 1) // MOST_ARCS if last > first else 1
            arc = first + ((bits & 0x1FFFF) * stride >> 17)
            while arc < last:
                heads[waiting], tails[waiting] = indices[arc], size
                waiting += met_by[indices[arc]] <= tree
                arc += stride
            size += 1
            entry += 1
        sizes[tree] = size
