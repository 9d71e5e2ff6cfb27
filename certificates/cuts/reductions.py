"""Two reductions that keep a best partition, under any constraints.

Write B = A − P, where P = ρ(wvᵀ + vwᵀ)/2 ≥ 0.

Groups. Nodes that must be together become one node. So do twins with B_ij > 0: if they were apart,
moving i to j and moving j to i would gain 4B_ij between them. And moving any node i into j's
cluster gains at least B_ij − Σ_{k≠i,j} |B_ik|, twice. No move adds a cluster. So if

    A_ij > Σ_{k≠i,j} |A_ik| + Σ_{k≠i} P_ik,

and i need not stay apart from any node, then i joins j. Under modularity that holds for each
pendant node up to resolution 1. All such joins hold at once if each j moves before its i does. The
rule is then tried on the groups that grew, which takes off whole trees at low resolutions.

Parts. A cluster loses nothing by splitting along sets of groups with B ≤ 0 between them. So each
component of the pairs with B_ij > 0 is solved alone, unless the number of clusters is limited.
"""

from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import EPS, Floats, Ints
from graphcert._support.compiled import kernel
from graphcert.certificates.cuts.subproblem import components, first_members
from graphcert.certificates.cuts.twins import row_arrays, twins_of
from graphcert.problems.best_partition import BestPartitionProblem

# The verifier follows no more rounds of joins than this.
MOST_ROUNDS = 16


class Reduction(NamedTuple):
    """The group, the part and the twins of each node.

    Attributes:
        anchors: The node that stands for its group. That node is its own anchor.
        parts: The first node of its part.
        twins: The first of its twins and itself.
    """

    anchors: Ints
    parts: Ints
    twins: Ints

    @property
    def part_sizes(self) -> Ints:
        """The number of groups in each part, in the order of their first nodes."""
        sizes = np.bincount(self.parts[self.anchors == np.arange(len(self.anchors))])
        return np.asarray(sizes[sizes > 0])


def reduced(problem: BestPartitionProblem) -> Reduction:
    """Where rounding leaves a doubt, nodes are not joined and parts are not split."""
    A, w, v = problem.adjacency, problem.node_weights, problem.in_weights
    arrays, twins = row_arrays(A), twins_of(problem)
    # Degrees and their total are sums of up to n terms, and so is the weight of a group.
    n, doubt = len(w), 8 * (len(w) + 4) * EPS
    anchors = _anchors(problem, arrays, _leaders(problem, twins, doubt), doubt)
    if problem.max_clusters is not None:
        return Reduction(anchors, np.zeros(n, int), twins)
    ends = np.empty((2, A.nnz // 2 + 1), np.int32)
    count = _gaining_pairs(*arrays, problem.penalty / 2 * (1 - doubt) * w, v, ends)
    parts = components(n, ends[0, :count], ends[1, :count])
    return Reduction(anchors, components(n, parts, parts[anchors])[parts], twins)


def _leaders(problem: BestPartitionProblem, twins: Ints, doubt: float) -> Ints:
    """For each node, the first of its must-link group, or a twin that it gains by joining."""
    own, w, v = np.arange(len(twins)), problem.node_weights, problem.in_weights
    leaders = own if problem.together is None else first_members(problem.together)
    if len(i := np.flatnonzero(twins != own)):
        i = i[problem.adjacency[i, twins[i]] > problem.penalty * (1 + doubt) * w[i] * v[i]]
        leaders[i] = twins[i]
    return leaders


def _anchors(
    problem: BestPartitionProblem, arrays: tuple[Ints, Ints, Floats], anchors: Ints, doubt: float
) -> Ints:
    """Join groups by safe moves, round after round, and return the new anchors."""
    own = np.arange(len(anchors))
    grown = np.ones(len(own), bool)
    for _ in range(MOST_ROUNDS):
        if problem.apart is not None:
            grown[anchors[problem.apart]] = False
        w, v = (
            np.bincount(anchors, x, len(own)) for x in (problem.node_weights, problem.in_weights)
        )
        half, more = problem.penalty / 2, 1 + doubt
        price = half * w * (v.sum() * more - v) + half * v * (w.sum() * more - w)
        members = np.flatnonzero(grown[anchors])
        targets = own.copy()
        _choose_targets(*arrays, anchors, members[np.argsort(anchors[members])], price, targets)
        # Two groups that choose each other would swap places. A longer cycle cannot arise, as the
        # weights would rise all the way round it.
        targets = np.where(targets[targets] == own, np.minimum(targets, own), targets)
        if not (moved := targets != own).any():
            break
        while (targets[targets] != targets).any():
            targets = targets[targets]
        anchors, grown = targets[anchors], np.bincount(targets[moved], minlength=len(own)) > 0
    return anchors


@kernel
def _choose_targets(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    anchors: Ints,
    members: Ints,
    price: Floats,
    targets: Ints,
) -> None:
    """Write the group that each group can safely join. `members` lists theirs, group by group."""
    links, stop = np.zeros(len(anchors)), 0
    while stop < len(members):
        start, group, size, terms = stop, anchors[members[stop]], 0.0, 4
        for member in members[start:]:
            if anchors[member] != group:
                break
            for arc in range(indptr[member], indptr[member + 1]):
                other = anchors[indices[arc]]
                if other != group:
                    links[other] += data[arc]
                    size, terms = size + abs(data[arc]), terms + 1
            stop += 1
        # `size` includes the link that is tried, which must therefore pay twice.
        needed = price[group] + size * (1 + 4 * terms * EPS)
        for member in members[start:stop]:
            for arc in range(indptr[member], indptr[member + 1]):
                other = anchors[indices[arc]]
                if 2 * links[other] > needed:
                    targets[group] = other
                links[other] = 0


@kernel
def _gaining_pairs(
    indptr: Ints, indices: Ints, data: Floats, w: Floats, v: Floats, ends: Ints
) -> int:
    """Write the pairs i > j with A_ij > w_i v_j + v_i w_j as columns of `ends`, and count them."""
    count = 0
    for i in range(len(w)):
        for arc in range(indptr[i], indptr[i + 1]):
            j = indices[arc]
            if j < i and data[arc] > w[i] * v[j] + v[i] * w[j]:
                ends[0, count], ends[1, count] = i, j
                count += 1
    return count
