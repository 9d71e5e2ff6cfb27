"""Circles: the k nodes nearest to a root, for each k. Nothing here is random.

Nearness is distance if the nodes have coordinates, and otherwise comes from the graph. A circle is
connected, and it holds all or none of the nodes that are equally near. Within a range of sizes, the
prior chance of a size k is in proportion to 1/k.
"""

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel
from graphcert.scan_statistic.balls import HUB_DEGREE, fill_ball
from graphcert.scan_statistic.candidates import Candidates
from graphcert.scan_statistic.forest import Forest

# A circle does not grow through a node with more neighbours. Beyond a hub, nothing is round.
WIDEST = 2 * HUB_DEGREE


def add_circles(
    room: Forest, candidates: Candidates, roots: Ints, weights: Floats, smallest: int, largest: int
) -> None:
    """Fill `room` with a chain for each root: its nodes in order, of which each start is a circle.

    Args:
        weights: The prior chance of each root.
    """
    sizes = np.arange(1, largest + 1)
    tails = np.cumsum(((sizes >= smallest) / sizes)[::-1])[::-1]
    membership = (tails / tails[0])[: candidates.max_nodes]
    graph = *candidates.arcs, candidates.points, candidates.shares
    _chain(*graph, candidates.max_share, roots, weights, membership, *room)


def circle_posterior(chains: Forest, terms: Floats, offsets: Floats) -> tuple[float, Floats]:
    """The log of the likelihood ratio summed over circles and effects, and each node's share of it.

    Args:
        terms, offsets: A set's log ratio is the sum of its rows of `terms`, plus `offsets`.
    """
    shares = np.zeros(len(terms))
    return _posterior(*chains, terms, offsets, shares), shares


@kernel
def _chain(
    indptr: Ints,
    indices: Ints,
    points: Floats,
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
    """The k-th nearest node is in the circle with probability `membership[k]`."""
    n, limit, first = len(shares), len(membership), 0
    ball, ranks, inflow = np.empty(n, np.int32), np.empty(n), np.zeros(n)
    for tree, root in enumerate(roots):
        count = fill_ball(indptr, indices, points, root, limit, WIDEST, ball, ranks, inflow)
        # The chain ends at `size`, where the last ring of equally near nodes that fits ends.
        size, share, chance = 0, 0.0, 1.0
        for k in range(min(count, limit)):
            share += shares[ball[k]]
            if share > max_share:
                break
            nodes[first + k], parents[first + k] = ball[k], max(k - 1, 0)
            chances[first + k], chance = membership[size] / chance, membership[size]
            if k + 1 == count or ranks[k + 1] > ranks[k]:
                size = k + 1
        sizes[tree], chances[first] = size, weights[tree]
        first += size


@kernel
def _posterior(
    sizes: Ints,
    nodes: Ints,
    parents: Ints,
    chances: Floats,
    terms: Floats,
    offsets: Floats,
    shares: Floats,
) -> float:
    logs, first = np.empty((sizes.sum(), len(offsets))), 0
    for size in sizes:
        sums, reached = offsets.copy(), 1.0
        for entry in range(first, first + size):
            reached *= chances[entry]
            prior = np.log(reached * (1 - chances[entry + 1] if entry + 1 < first + size else 1))
            for k in range(len(sums)):
                sums[k] += terms[nodes[entry], k]
                logs[entry, k] = sums[k] + prior
        first += size
    top, total = logs.max(), 0.0
    for size in sizes[::-1]:
        # A node is in its own circle and in all the later ones of its chain.
        later = 0.0
        for entry in range(first - 1, first - size - 1, -1):
            for k in range(len(offsets)):
                if logs[entry, k] > top - 20:
                    later += np.exp(logs[entry, k] - top)
            shares[nodes[entry]] += later
        first, total = first - size, total + later
    shares /= total
    return float(top + np.log(total))
