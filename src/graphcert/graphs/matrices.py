"""Adjacency matrices, dense or sparse, checked in a few passes."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Sparse, entry_rows
from graphcert._support.errors import InputError
from graphcert._support.text import quoted
from graphcert.graphs.counting import AS_DECLARED, Counting
from graphcert.graphs.graph import Graph
from graphcert.graphs.limits import require_graph_size
from graphcert.graphs.simplify import ROUNDING, added_up, dropped_loops


def from_matrix(
    matrix: Any, nodes: Sequence[Hashable] | None = None, counting: Counting = AS_DECLARED
) -> Graph:
    """The graph of a square matrix. It must be symmetric, unless `counting.directed` is given."""
    adjacency = _own_copy(matrix)
    names = range(adjacency.shape[0]) if nodes is None else nodes
    notes: list[str] = []
    # This comes first, as the diagonal of a correlation matrix is often set to NaN.
    loops = int(np.count_nonzero(adjacency.diagonal()))
    if loops and not counting.multigraph:
        notes.append(dropped_loops(loops))
        rows = entry_rows(adjacency)
        adjacency.data[(rows == adjacency.indices) & ~np.isinf(adjacency.data)] = 0
        adjacency.eliminate_zeros()
    least, most = (adjacency.data.min(), adjacency.data.max()) if adjacency.nnz else (1, 1)
    if not -np.inf < least <= most < np.inf:
        entries = adjacency.tocoo()
        k = np.argmin(np.isfinite(entries.data))
        value = "NaN" if np.isnan(entries.data[k]) else f"{entries.data[k]:g}"
        raise InputError(
            f"Entry {_entry(names, entries.row[k], entries.col[k])} of the matrix is {value}. "
            "Weights must be finite."
        )
    if least <= 0:
        adjacency.eliminate_zeros()
    symmetric = _is_symmetric(adjacency, unweighted=least == most == 1)
    if not symmetric and counting.directed is None:
        _refuse_asymmetry(adjacency, names)
        notes.append("The matrix is symmetric only up to rounding; the larger entries were kept.")
        adjacency, symmetric = adjacency.maximum(adjacency.T), True
    if symmetric and not (loops and counting.multigraph):
        return Graph(adjacency, names, tuple(notes))
    directed = bool(counting.directed) or not symmetric
    arcs = adjacency.tocoo() if directed else sparse.triu(adjacency, format="coo")
    weights = None if least == most == 1 else arcs.data
    return counting.declared(directed).graph(names, arcs.row, arcs.col, weights).noted(*notes)


def looks_like_matrix(rows: Floats, ends_named: bool = False, directed: bool = False) -> bool:
    """Whether a block of numbers is a matrix rather than a few edges. Asks if it could be either.

    Args:
        ends_named: Its columns have headings such as V1 and V2, which may be ends or nodes.
        directed: The user has said that a matrix need not be symmetric.
    """
    n = len(rows)
    if rows.shape != (n, n):
        return False
    if n < 2 or (n > 3 and not ends_named):
        return True
    ends = rows[:, :2]
    pairs = {frozenset(pair) for pair in ends.tolist() if pair[0] != pair[1]}
    # A list of edges has whole numbers as ends, and seldom a loop, a repeat or the weight 0.
    numbered = np.array_equal(ends, ends.round())
    sound = numbered and len(pairs) == n and (n != 3 or rows[:, 2].all())
    symmetric = np.array_equal(rows, rows.T)
    if n == 2:
        matrix = np.isin(rows, (0, 1)).all() or (symmetric and not rows.diagonal().any())
        doubt = matrix and numbered and rows.max() > 1
    else:
        matrix, doubt = not sound or directed, sound and symmetric
    if doubt:
        raise InputError(
            f"These {n} rows of {n} numbers may be a matrix or {n} edges. Say which with --format "
            "matrix or --format edges; in Python, pass an array or a list of tuples."
        )
    return bool(matrix)


def _own_copy(matrix: Any) -> Sparse:
    """A canonical float64 CSR matrix with 32-bit indices that shares nothing with the user's."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        hint = ""
        if matrix.shape[1:] in [(2,), (3,)]:
            hint += " If its rows are edges, pass them as tuples."
            hint += " If they are points, use as_graph(coordinates=(1, 2))."
        if matrix.ndim == 2:
            hint += " If its rows and columns are nodes of two kinds, use as_graph(two_mode=True)."
        raise InputError(f"An adjacency matrix must be square, not of shape {matrix.shape}.{hint}")
    if matrix.dtype.kind not in "buifO":
        raise InputError(f"An adjacency matrix must hold real numbers, not {matrix.dtype}.")
    if not sparse.issparse(matrix):
        try:
            # SciPy's sparse formats take neither objects nor half precision.
            matrix = np.asarray(
                np.ma.filled(matrix, 0), float if matrix.dtype.char in "Oe" else None
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"An adjacency matrix must hold real numbers: {error}.") from None
    stored = np.count_nonzero(matrix) if isinstance(matrix, np.ndarray) else matrix.nnz
    require_graph_size(int(matrix.shape[0]), int(stored) // 2)
    if getattr(matrix, "format", None) == "coo" and matrix.dtype.kind == "f":
        # This is a list of edges, and the sums of those that repeat are rounded.
        given = added_up(matrix.shape[0], matrix.row, matrix.col, matrix.data.astype(float))[0]
    else:
        given = sparse.csr_array(matrix, dtype=np.float64)
    arrays = given.data.copy(), given.indices.astype(np.int32), given.indptr.astype(np.int32)
    adjacency: Sparse = sparse.csr_array(arrays, shape=given.shape)
    adjacency.sum_duplicates()
    return adjacency


def _is_symmetric(adjacency: Sparse, unweighted: bool) -> bool:
    """Freivalds' test Ax = Aᵀx for a random x, which needs no transposed copy.

    Weights enter by their bits, modulo 2⁶⁴, so that no difference is lost to rounding. The high
    bits are folded down, as a multiple of a large power of 2 would often vanish.
    """
    matrix: Any = adjacency
    if not unweighted:
        bits = adjacency.data.view(np.uint64)
        folded = bits >> np.uint64(32)
        folded ^= bits
        matrix = sparse.csr_array((folded, adjacency.indices, adjacency.indptr), adjacency.shape)
    x = np.random.default_rng(0).integers(2**64, size=matrix.shape[0], dtype=np.uint64)
    x = x.astype(matrix.dtype)
    return np.array_equal(matrix @ x, matrix.T @ x)


def _refuse_asymmetry(adjacency: Sparse, names: Sequence[Hashable]) -> None:
    rows, columns = (abs(adjacency - adjacency.T) > ROUNDING * abs(adjacency)).nonzero()
    if rows.size:
        i, j = rows[0], columns[0]
        raise InputError(
            f"The matrix is not symmetric: entry {_entry(names, i, j)} is {adjacency[i, j]:.9g} "
            f"but {_entry(names, j, i)} is {adjacency[j, i]:.9g}. To take its entries as directed "
            "edges, use --directed or as_graph(matrix, directed=True); to ignore their directions, "
            "--undirected or directed=False. If its rows and columns are nodes of two kinds, use "
            "--two-mode or two_mode=True."
        )


def _entry(names: Sequence[Hashable], i: int, j: int) -> str:
    return f"({quoted(names[i])}, {quoted(names[j])})"
