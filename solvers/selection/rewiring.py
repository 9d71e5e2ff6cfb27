"""A random simple graph with the same degrees, by swaps of edges (Maslov and Sneppen, 2002)."""

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Ints
from graphcert._support.compiled import kernel
from graphcert.graphs.graph import Graph


def rewired(graph: Graph, component_of: Ints, random: np.random.Generator) -> Graph:
    """Edges and weights shuffled within each component. Its rows are not sorted.

    Each edge takes part in four attempted swaps, on average. In a directed graph an edge swaps only
    with one that points the same way, so each node keeps its arcs out, in and both ways. A
    two-mode graph thus stays one. The graph must come from `links_of`.
    """
    A = graph.adjacency
    rows = np.repeat(np.arange(graph.n_nodes, dtype=np.int32), np.diff(A.indptr))
    component, ends = component_of[rows], A.indices.astype(np.int32)
    # Sorted by their ends, the arcs of a symmetric matrix come in the order of their reverses.
    reverse = sparse.csr_array((np.arange(A.nnz), ends, A.indptr), shape=A.shape).tocsc().data
    weights, direction = A.data, np.zeros(1, np.int8)
    if graph.arcs is not None:
        weights = np.asarray(graph.arcs[rows, ends])
        direction = (weights > 0).astype(np.int8) - (weights[reverse] > 0)
        component = 3 * component + 1 + direction
    by_component = np.argsort(component, kind="stable")
    sizes = np.bincount(component)
    partners = (sizes.cumsum() - sizes)[component] + random.integers(sizes[component])
    old_reverse = reverse.copy()
    _swap(A.indptr.astype(np.int32), rows, ends, reverse, by_component[partners])

    if graph.is_weighted or graph.arcs is not None:
        # One arc stands for each edge: the one that has weight, or else the one that rises.
        forward, old = (
            by_component[np.where(direction == 0, rows < heads, direction > 0)[by_component]]
            for heads in (ends, A.indices)
        )
        shuffled = old[np.lexsort((random.random(len(old)), component[old]))]
        given, weights = weights, np.empty(A.nnz)
        weights[forward], weights[reverse[forward]] = given[shuffled], given[old_reverse[shuffled]]
    G, nodes = sparse.csr_array((weights, ends, A.indptr), shape=A.shape), range(graph.n_nodes)
    if graph.arcs is None:
        return Graph(G, nodes)
    both_ways = sparse.csr_array(((weights + weights[reverse]) / 2, ends, A.indptr), shape=A.shape)
    return Graph(both_ways, nodes, directed=True, arcs=G)


@kernel
def _swap(starts: Ints, rows: Ints, ends: Ints, reverse: Ints, partners: Ints) -> None:
    """For each arc and its partner, turn i–j and u–v into i–v and u–j, if both are new edges."""
    for a in range(len(ends)):
        b = partners[a]
        i, j, u, v = rows[a], ends[a], rows[b], ends[b]
        if i == v or u == j or _joined(starts, ends, i, v) or _joined(starts, ends, u, j):
            continue
        back_a, back_b = reverse[a], reverse[b]
        ends[a], ends[back_b], ends[b], ends[back_a] = v, i, j, u
        reverse[a], reverse[back_b], reverse[b], reverse[back_a] = back_b, a, back_a, b


@kernel
def _joined(starts: Ints, ends: Ints, i: int, j: int) -> bool:
    if starts[i + 1] - starts[i] > starts[j + 1] - starts[j]:
        i, j = j, i
    found = False
    for arc in range(starts[i], starts[i + 1]):
        found |= ends[arc] == j
    return found
