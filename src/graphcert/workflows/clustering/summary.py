"""Figures about given clusters: for each node how firmly it belongs, and for each cluster a row."""

from collections.abc import Hashable, Set
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, Sparse
from graphcert._support.errors import InputError
from graphcert.graphs.align import NodeValues, node_values
from graphcert.graphs.graph import Graph
from graphcert.graphs.name_order import canonical_order
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters

CENTRAL_NODES = 3


class ClusterRow(NamedTuple):
    """One cluster.

    Attributes:
        density: The share of its pairs of nodes that are joined; NaN for a single node.
        conductance: The weight of the edges that leave it, over its volume or that of the rest,
            whichever is less. 0 is cut off completely.
        central: Its nodes with the most weight inside it.
    """

    cluster: int
    size: int
    density: float
    conductance: float
    central: tuple[Hashable, ...]


def cluster_names(graph: Graph, given: NodeValues, z: Ints) -> tuple[str, ...]:
    """For each cluster of `z`, the label that `given` has for it, or its number if it has none."""
    clusters, first = np.unique(z, return_index=True)
    try:
        labels = node_values(graph, getattr(given, "membership", given), "labels")[first].tolist()
    except InputError:
        # Sets of nodes have no labels.
        labels = clusters.tolist()
    return tuple(
        str(k if isinstance(label, Set | list) else label)
        for k, label in zip(clusters.tolist(), labels, strict=True)
        if k >= 0
    )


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


def _strengths(graph: Graph) -> Sparse:
    """The positive weight between two nodes, in either direction."""
    if graph.arcs is None:
        return graph.positive_part().adjacency
    both = graph.arcs + graph.arcs.T.tocsr()
    both = sparse.csr_array(both - sparse.diags_array(both.diagonal()))
    return sparse.csr_array(both.multiply(both > 0))


def cluster_rows(graph: Graph, clusters: Clusters) -> list[ClusterRow]:
    """A row for each cluster. Outliers are in none, and negative edges are left out."""
    A, z, sizes = _strengths(graph), clusters.labels, clusters.sizes
    rows = np.repeat(np.arange(len(z)), np.diff(A.indptr))
    inside = (z[rows] == z[A.indices]) & (z[rows] >= 0)
    within = np.bincount(rows[inside], A.data[inside], len(z))

    def by_cluster(arcs: Ints, weights: Floats | None) -> Floats:
        return np.bincount(z[arcs] + 1, weights, len(sizes) + 1)[1:].astype(np.float64)

    volumes, leaving = by_cluster(rows, A.data), by_cluster(rows[~inside], A.data[~inside])
    smaller = np.maximum(np.minimum(volumes, A.data.sum() - volumes), leaving)
    conductance = leaving / np.where(leaving > 0, smaller, 1)
    density = by_cluster(rows[inside], None) / np.where(sizes > 1, sizes * (sizes - 1.0), np.nan)

    # Ties go to the first name, whatever the order of the input.
    by_name = np.array(canonical_order(graph.nodes))
    ranked = by_name[np.lexsort((-within[by_name], z[by_name]))][np.count_nonzero(z < 0) :].tolist()
    starts = (sizes.cumsum() - sizes).tolist()
    figures = zip(sizes.tolist(), density.tolist(), conductance.tolist(), starts, strict=True)
    return [
        ClusterRow(
            k,
            size,
            dense,
            leaky,
            tuple(graph.nodes[i] for i in ranked[start : start + min(size, CENTRAL_NODES)]),
        )
        for k, (size, dense, leaky, start) in enumerate(figures)
    ]
