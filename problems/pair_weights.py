"""A weight W_ij ≥ 0 for each pair of nodes, which multiplies its price in program (2).

The weight 0 marks a pair that was not observed. The diagonal is no pair: it gets the median of the
weights above 0, so that a common factor in the weights acts like the same factor in c_A and c_Ac.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, frozen
from graphcert._support.errors import InputError
from graphcert._support.memory import require_memory
from graphcert.graph_input import as_graph
from graphcert.graphs.graph import Graph
from graphcert.graphs.simplify import ROUNDING
from graphcert.problems.node_input import Pairs, node_pairs

# An n×n matrix or mask; or some pairs with their weights, in any form that `as_graph` takes.
PairWeights: TypeAlias = Any

# Within this range a weight times c_A or c_Ac neither underflows nor overflows.
LEAST, MOST = 1e-12, 1e12
# The n×n arrays that reading the weights and posing the problem take.
ARRAYS = 5


def pair_weights_on(
    graph: Graph, pair_weights: PairWeights = None, unobserved: Pairs = None
) -> Floats | None:
    """W in the order of the graph's rows, or None if every pair has the weight 1."""
    if pair_weights is None and unobserved is None:
        return None
    n = graph.n_nodes
    advice = "Without pair_weights and unobserved, program (2) needs no n×n array."
    require_memory(ARRAYS * 8 * n * n, f"A weight for each pair of {n:,} nodes", advice)
    try:
        W = np.ones((n, n)) if pair_weights is None else _as_matrix(graph, pair_weights)
    except InputError as error:
        raise type(error)(f"In pair_weights: {error}") from None
    i, j = node_pairs(graph, unobserved, "unobserved").T
    W[i, j] = W[j, i] = 0
    np.fill_diagonal(W, 0)
    counted = W[W > 0]
    if n > 1 and not len(counted):
        raise InputError("Every pair is unobserved or has the weight 0, so nothing is known.")
    if not LEAST <= counted.min(initial=1) <= counted.max(initial=1) <= MOST:
        raise InputError(f"Each of the pair_weights must be 0, or from {LEAST:g} to {MOST:g}.")
    np.fill_diagonal(W, np.median(counted) if len(counted) else 1)
    return None if (W == 1).all() else frozen(W)


def marked_by(W: Floats, graph: Graph) -> Graph:
    """A graph whose weights show the edges, and the pairs whose weight is not the usual one."""
    edges = graph.adjacency.toarray()
    marks = (1 + 2 * edges + W / W.max()) * ((edges > 0) | (W[0, 0] != W))
    return Graph(sparse.csr_array(marks), graph.nodes)


def _as_matrix(graph: Graph, given: PairWeights) -> Floats:
    """A matrix gives every weight. A list gives some, and the others are 1."""
    n = graph.n_nodes
    if isinstance(given, list | tuple | Iterator):
        rows = list(given)
        # Three tuples of three are pairs with weights, as they are to `as_graph`.
        square = len(rows) == n and all(np.shape(row) == (n,) for row in rows)
        square = square and (n > 3 or not isinstance(rows[0], tuple))
        given = np.array(rows) if square else [tuple(r) if np.iterable(r) else r for r in rows]
    is_array = isinstance(given, np.ndarray) or sparse.issparse(given)
    if is_array and given.shape != (n, n):
        raise InputError(f"The graph has {n} nodes, but the matrix has the shape {given.shape}.")
    if is_array and given.dtype.kind in "buif" and not _is_nearly_symmetric(given):
        raise InputError("The matrix must be symmetric.")
    weighted = as_graph(given)
    weighted.refuse_negative_weights("Program (2)")
    # A table that has a column for each of its nodes is a matrix too.
    is_table = set(map(str, getattr(given, "columns", ()))) >= set(map(str, weighted.nodes))
    if is_array or is_table or "matrix" in (weighted.format or "").lower():
        if weighted.n_nodes != n:
            raise InputError(f"The graph has {n} nodes, but the matrix has {weighted.n_nodes}.")
        W = np.zeros((n, n))
    else:
        # A graph drops the pairs of weight 0, so they are found by reading it without weights.
        listed, W = as_graph(given, weight=False), np.ones((n, n))
        if listed.n_edges == weighted.n_edges and not weighted.is_weighted:
            raise InputError(
                "No pair has a weight other than 1, which is also that of a pair not listed. "
                "Give a column 'weight', or list the pairs that cost nothing as unobserved."
            )
        _fill(W, listed, _rows(graph, listed), 0.0)
    _fill(W, weighted, np.arange(n) if is_array else _rows(graph, weighted), weighted.weights)
    return W


def _is_nearly_symmetric(matrix: Any) -> bool:
    """Up to rounding, which `as_graph` then removes. It also refuses what is not finite."""
    W = matrix.astype(np.float64)
    with np.errstate(invalid="ignore"):
        return not (abs(W - W.T) > ROUNDING * abs(W)).sum()


def _rows(graph: Graph, pairs: Graph) -> Ints:
    return np.array([graph.position(node) for node in pairs.nodes])


def _fill(W: Floats, pairs: Graph, rows: Ints, weights: Floats | float) -> None:
    i, j = (rows[ends] for ends in pairs.edges)
    W[i, j] = W[j, i] = weights
