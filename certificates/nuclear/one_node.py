"""A quick proof that clusters are not an optimum of program (2): a move of one node gains."""

import numpy as np

from graphcert._support.arrays import Floats
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.points import Clusters

# Rounding cannot explain a slope above this share of its terms.
LEAST_SLOPE = 1e-12


def one_node_improves(problem: ClusteringProblem, truth: Clusters) -> bool:
    """Whether a small change to one node's memberships beats the clusters, which refutes them.

    At Y = UUᵀ the objective is ⟨C,A⟩ + ⟨I − B, UUᵀ⟩, whose gradient at U = H is 2(H − BH). A node
    can lower its own membership, and it can raise any other at a loss of second order to its own.
    """
    H = truth.indicator.toarray()
    slope = H - cluster_gains(problem, truth)
    return bool(
        np.where(H > 0, slope, -slope).max(initial=0) > LEAST_SLOPE * (1 + problem.scale * len(H))
    )


def cluster_gains(problem: ClusteringProblem, clusters: Clusters) -> Floats:
    """BH: for each node and cluster, the sum of B over the node's pairs with that cluster."""
    H = clusters.indicator.toarray()
    return np.asarray(
        problem.scale * (problem.graph.adjacency @ H + H) - problem.c_non_edge * clusters.sizes
    )
