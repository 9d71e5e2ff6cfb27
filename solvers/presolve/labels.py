"""Clusterings for program (2): a first guess, and the rounding of a fractional Y.

With every node in a cluster, its objective is a constant less λ Σ_{same cluster} W_ij (A_ij − t),
which the local search maximises. Nodes and clusters that raise the objective are then left out,
unless a constraint names them.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphcert._support.arrays import Bools, Floats, Ints
from graphcert._support.compiled import kernel
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.errors import InputError
from graphcert._support.text import counted
from graphcert.graphs.align import OUTLIER
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.pairs import Constraints
from graphcert.problems.points import Clusters, Point, by_falling_size
from graphcert.solvers.leiden import Objective, polish, round_matrix, with_n_clusters


def guess_clusters(problem: ClusteringProblem, seed: int, start: Point | None = None) -> Clusters:
    """Clusters from the graph alone, or near `start`. Costly lone nodes become outliers."""
    labels = start.labels if isinstance(start, Clusters) else np.arange(problem.graph.n_nodes)
    labels = polish(_objective(problem), labels, seed)
    # A cluster of one node lowers the objective only if C_ii > 1. Larger clusters are all kept,
    # because they may lower it once memberships can be partial.
    lone = np.bincount(labels)[labels] == 1
    lone &= ~problem.held & (problem.c_diagonal <= 1)
    return Clusters(by_falling_size(np.where(lone, OUTLIER, labels)))


def round_clusters(problem: ClusteringProblem, Y: Floats, seed: int) -> Clusters:
    """A good clustering near Y, with outliers where they lower the objective."""
    return paying(problem, round_matrix(_objective(problem), Y, seed))


def strongest_memberships(U: Floats) -> Clusters:
    """Each node in the cluster of its largest membership, for Y = UUᵀ."""
    return Clusters(by_falling_size(np.where(U.any(axis=1), U.argmax(axis=1), OUTLIER)))


def costly_nodes(problem: ClusteringProblem, labels: Ints, shares: Floats | None = None) -> Bools:
    """The nodes that gain by leaving, which saves 1 − C_ii and costs their row and column of B."""
    shares = _shares(problem, labels) if shares is None else shares
    return np.asarray((labels >= 0) & ~problem.held & (2 * shares < 1 - problem.c_diagonal))


def paying(problem: ClusteringProblem, labels: Ints, deadline: Deadline = NO_DEADLINE) -> Clusters:
    """These clusters without the nodes, and the whole clusters, that cost more than they gain."""
    labels = labels.copy()
    while True:
        shares = _shares(problem, labels)
        leaving = costly_nodes(problem, labels, shares)
        if not leaving.any() or deadline.has_passed():
            break
        # The worst tenth in each cluster goes first, since the others may gain by that.
        candidates = np.flatnonzero(leaving)[np.lexsort((shares[leaving], labels[leaving]))]
        _, starts, counts = np.unique(labels[candidates], return_index=True, return_counts=True)
        ranks = np.arange(len(candidates)) - np.repeat(starts, counts)
        labels[candidates[10 * ranks < np.repeat(counts, counts)]] = OUTLIER
    gains = np.bincount(labels + 1, shares + problem.c_diagonal - 1)
    gains[labels[problem.held] + 1] = np.inf
    return Clusters(by_falling_size(np.where(gains[labels + 1] >= 0, labels, OUTLIER)))


def with_count(
    problem: ClusteringProblem, clusters: Clusters, n_clusters: int, seed: int
) -> Clusters:
    """Exactly `n_clusters` connected clusters near these.

    They cover the components that constraints name, and those that hold most of the given clusters.
    The others are outliers.
    """
    n, (S, rho) = problem.graph.n_nodes, problem.links
    groups = problem.constraints.groups(n)
    firsts = np.unique(groups, return_index=True)[1][groups]
    ties = sparse.csr_array((np.ones(n), (np.arange(n), firsts)), shape=(n, n))
    component = connected_components(abs(S) + ties, directed=False)[1]
    sizes, clustered = np.bincount(component), np.bincount(component, clusters.labels >= 0)
    named = np.bincount(component, problem.held) > 0
    order = np.lexsort((-sizes, -clustered, ~named))
    enough_nodes = int(np.searchsorted(np.cumsum(sizes[order]), n_clusters)) + 1
    count = max(min(int(np.count_nonzero(clustered)), n_clusters), enough_nodes, int(named.sum()))
    rows = np.flatnonzero(np.isin(component, order[:count]))
    apart = None if problem.apart is None else np.searchsorted(rows, problem.apart)
    known = Constraints.of(groups[rows], apart)
    part = Objective(S[rows][:, rows], np.ones(len(rows)), rho, None, known.together, known.apart)
    labels = np.full(n, OUTLIER)
    labels[rows] = with_n_clusters(part, by_falling_size(clusters.labels[rows]), n_clusters, seed)
    found = Clusters(by_falling_size(labels))
    if len(found.sizes) != n_clusters:
        raise InputError(
            f"No way was found to meet the constraints with {counted(n_clusters, 'cluster')}; "
            f"the nearest has {len(found.sizes):,}."
        )
    return found


def _objective(problem: ClusteringProblem) -> Objective:
    S, rho = problem.links
    return Objective(S, np.ones(problem.graph.n_nodes), rho, None, problem.together, problem.apart)


def _shares(problem: ClusteringProblem, labels: Ints) -> Floats:
    """Σ B_ij over the other members j of each node's cluster."""
    S, rho = problem.links
    others = np.bincount(labels + 1)[labels + 1] - 1
    return np.asarray(
        problem.scale * (_inner_sums(S.indptr, S.indices, S.data, labels) - rho * others)
    )


@kernel
def _inner_sums(indptr: Ints, indices: Ints, entries: Floats, labels: Ints) -> Floats:
    """Each row's sum over the columns that have its label."""
    sums = np.zeros(len(labels))
    for i in range(len(labels)):
        for arc in range(indptr[i], indptr[i + 1]):
            sums[i] += entries[arc] * (labels[indices[arc]] == labels[i])
    return sums
