"""Points of a problem whose nodes must link, and of its `merged` form with a node for each group.

With P the indicator matrix of the groups, Y = PY′Pᵀ and Z′ = PᵀZP, so that ⟨Z,Y⟩ = ⟨Z′,Y′⟩. Where
no nodes must link, each function returns what it is given.
"""

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters, require_matrix_memory


def first_nodes(problem: PartitionProblem) -> Ints:
    """The first node of each group."""
    return np.unique(problem.constraints.groups(problem.graph.n_nodes), return_index=True)[1]


def merged_clusters(problem: PartitionProblem, clusters: Clusters) -> Clusters:
    """The cluster of each group, for clusters that split none."""
    return problem.merged.partition(clusters.labels[first_nodes(problem)])


def merged_dual(problem: PartitionProblem, Z: Floats) -> Floats:
    """Z′, exactly symmetric."""
    if problem.together is None:
        return Z
    P = Clusters(problem.together).indicator
    half = np.asarray(P.T @ (P.T @ Z).T) / 2
    return np.asarray(half + half.T)


def spread_point(problem: PartitionProblem, Y: Floats) -> Floats:
    """Y, given Y′."""
    if problem.together is None:
        return Y
    require_matrix_memory(problem.graph.n_nodes)
    return np.asarray(Y[np.ix_(problem.together, problem.together)])


def spread_dual(problem: PartitionProblem, Z: Floats) -> Floats:
    """A Z that has this Z′, with each entry shared out evenly."""
    if problem.together is None:
        return Z
    sizes = np.bincount(problem.together)
    return spread_point(problem, Z / np.outer(sizes, sizes))


def zero_where_apart(problem: PartitionProblem, matrix: Floats) -> Floats:
    """Set the entries of the pairs that cannot link to 0, in place."""
    if problem.apart is not None:
        i, j = problem.apart.T
        matrix[i, j] = matrix[j, i] = 0
    return matrix
