"""Two reductions that keep a best partition, under any constraints.

Write B = A − P, where P = ρ(wvᵀ + vwᵀ)/2 ≥ 0.

Groups. Moving a node i into j's cluster gains at least B_ij − Σ_{k≠i,j} |B_ik|, twice. So if

    A_ij > Σ_{k≠i,j} |A_ik| + Σ_{k≠i} P_ik,

and no constraint names i, then j is i's anchor and the two become one node. Under modularity that
holds for each pendant node up to resolution 1. Moves from the anchors outwards meet all such ties
at once, and add no cluster. Nodes that must be together become one node too.

Parts. A cluster loses nothing by splitting along sets of groups with B ≤ 0 between them. So each
component of the pairs with B_ij > 0 is solved alone, unless the number of clusters is limited.
"""

from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import EPS, Floats, Ints
from graphcert.certificates.cuts.subproblem import components
from graphcert.problems.best_partition import BestPartitionProblem


class Reduction(NamedTuple):
    """For each node of the graph, its group and its part, each named by its first node.

    Attributes:
        anchors: The neighbour whose cluster the node can safely share, or else itself.
    """

    anchors: Ints
    groups: Ints
    parts: Ints

    @property
    def part_sizes(self) -> Ints:
        """The number of groups in each part."""
        sizes = np.bincount(self.parts[self.groups == np.arange(len(self.groups))])
        return np.asarray(sizes[sizes > 0])


def reduced(problem: BestPartitionProblem) -> Reduction:
    """Where rounding leaves a doubt, nodes are not joined and parts are not split."""
    A, w, v = problem.adjacency, problem.out_weights, problem.in_weights
    n, own = len(w), np.arange(len(w))
    i = np.repeat(own, np.diff(A.indptr))
    i, j, entries = (values[i != A.indices] for values in (i, A.indices, A.data))
    # Degrees and their total are sums of up to n terms.
    doubt = 8 * (n + 4) * EPS
    anchors = _anchors(problem, i, j, entries, doubt)
    leaders = own if problem.together is None else _leaders(problem.together)
    groups = components(n, np.tile(own, 2), np.append(anchors, leaders))
    if problem.max_clusters is not None:
        return Reduction(anchors, groups, np.zeros(n, int))
    half = problem.penalty / 2 * (1 - doubt) * w
    gains = entries > half[i] * v[j] + half[j] * v[i]
    parts = components(n, np.append(own, i[gains]), np.append(groups, j[gains]))
    return Reduction(anchors, groups, parts)


def _anchors(problem: BestPartitionProblem, i: Ints, j: Ints, A: Floats, doubt: float) -> Ints:
    """`A` holds the entries at (i, j), which are those off the diagonal."""
    w, v, own = problem.out_weights, problem.in_weights, np.arange(problem.graph.n_nodes)
    half, more = problem.penalty / 2, 1 + doubt
    price = half * w * (v.sum() * more - v) + half * v * (w.sum() * more - w)
    # All of a node's edges are counted here, so the one that is tried must pay twice.
    price += np.bincount(i, np.abs(A), len(own)) * (1 + doubt / 4)
    if problem.together is not None:
        price[np.bincount(problem.together)[problem.together] > 1] = np.inf
    if problem.apart is not None:
        price[problem.apart] = np.inf
    anchors, safe = own.copy(), price[i] < 2 * A
    anchors[i[safe]] = j[safe]
    # Two nodes that are each other's anchors would swap places.
    return np.where(anchors[anchors] == own, np.minimum(anchors, own), anchors)


def _leaders(together: Ints) -> Ints:
    return np.asarray(np.unique(together, return_index=True)[1][together])
