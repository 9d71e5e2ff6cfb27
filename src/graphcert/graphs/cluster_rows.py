"""Figures that describe given clusters, as a row for each."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, Sparse, entry_rows
from graphcert.graphs.graph import Graph
from graphcert.graphs.name_order import canonical_order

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


def _strengths(graph: Graph) -> Sparse:
    """The positive weight between two nodes, in either direction."""
    if graph.arcs is None:
        return graph.positive_part().adjacency
    both = graph.both_ways()
    return sparse.csr_array(both.multiply(both > 0))


def cluster_rows(graph: Graph, z: Ints) -> list[ClusterRow]:
    """A row for each cluster of the labels z. Outliers and negative edges are left out."""
    A, sizes = _strengths(graph), np.bincount(z[z >= 0])
    rows = entry_rows(A)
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
