"""How firmly each node belongs to its cluster, under the objective of a partition."""

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters


def firmness(problem: PartitionProblem, clusters: Clusters) -> Floats:
    """What the objective would lose if a node moved to its next best cluster, over its degree.

    It is cut off at ±1, and is 1 for a node that has no neighbour in another cluster. Constraints
    play no part, so a node that only they hold in place has a negative one.
    """
    A, w, v = problem.adjacency, problem.node_weights, problem.in_weights
    clusters, loops = problem.partition(clusters), A.diagonal()
    z, links = clusters.labels, sparse.coo_array(A @ clusters.indicator)
    W, V = np.bincount(z, w), np.bincount(z, v)

    def expected(nodes: Ints | slice, cluster: Ints) -> Floats:
        return np.asarray(problem.penalty / 2 * (w[nodes] * V[cluster] + v[nodes] * W[cluster]))

    own = links.col == z[links.row]
    staying = np.bincount(links.row[own], links.data[own], len(z)) - expected(slice(None), z)
    staying -= problem.diagonal
    node, other = links.row[~own], links.col[~own]
    # Where all its neighbours elsewhere repel it, a node's next best cluster is one of its own.
    moving = np.full(len(z), 0.0 if problem.graph.is_signed else -np.inf)
    np.maximum.at(moving, node, links.data[~own] - expected(node, other))
    degrees = problem.absolute_degrees - loops
    margin: Floats = (staying - moving) / np.where(degrees > 0, degrees, 1)
    return margin.clip(-1, 1)
