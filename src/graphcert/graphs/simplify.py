"""The rules that make any list of edges a simple undirected graph. Each reports when it applies.

A self-loop is dropped. Without weights, a pair of nodes is joined once however often and in
whichever direction it is listed. With weights, repeats in one direction add up; the two directions
count once if they agree wherever both are listed, as in a symmetric listing, and add up otherwise.

`arcs_of` is for the lists whose directions, or whose self-loops and repeats, count.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Bools, Floats, Ints, Sparse, group_sums
from graphcert._support.errors import InputError
from graphcert._support.text import counted, quoted

# Two weights this near, relatively, are one number rounded twice: single precision has 7 digits.
ROUNDING = 1e-6


class Simplification(str):
    """A note on a rule that changes what a clustering scores, which `explain` therefore repeats."""


class Summation(str):
    """A note that some weights are sums, and so were rounded here."""


DIRECTIONS_IGNORED = Simplification("The directions of the edges are ignored.")


def dropped_loops(count: int) -> Simplification:
    return Simplification(f"Dropped {counted(count, 'self-loop')}.")


def _added_repeats(count: int) -> Summation:
    return Summation(f"Added up the weights of {counted(count, 'repeated edge')}.")


def simplify(
    nodes: Sequence[Hashable], i: Ints, j: Ints, weights: Floats | None
) -> tuple[Sparse, list[str]]:
    """The adjacency matrix of the edges (i, j), and a note for each rule that was applied."""
    notes: list[str] = []
    keep = i != j
    if loops := len(i) - np.count_nonzero(keep):
        notes.append(dropped_loops(int(loops)))
    if weights is not None:
        _check_weights(nodes, i, j, weights)
        if zeros := np.count_nonzero(keep & (weights == 0)):
            notes.append(f"Dropped {counted(int(zeros), 'edge')} of weight 0.")
            keep &= weights != 0
        if not keep.all():
            i, j, weights = i[keep], j[keep], weights[keep]
        return _weighted(len(nodes), i, j, weights, notes), notes
    adjacency = _unweighted(len(nodes), i, j)
    if repeats := len(i) - int(loops) - adjacency.nnz // 2:
        notes.append(
            Simplification(
                f"Merged {counted(repeats, 'repeated or reversed edge')}: "
                "each pair of nodes is joined once, without direction."
            )
        )
    return adjacency, notes


def arcs_of(
    n: int, i: Ints, j: Ints, weights: Floats | None, one_way: Bools, multigraph: bool
) -> tuple[Sparse, list[str]]:
    """The total weight from each node to each, and a note for each rule that was applied.

    Args:
        one_way: For each edge, whether it is directed. Any other is an arc each way.
        multigraph: Whether self-loops count, and repeats without weights.
    """
    notes: list[str] = []
    values = np.ones(len(i)) if weights is None else weights
    if not multigraph and (loops := int(np.count_nonzero(i == j))):
        notes.append(dropped_loops(loops))
        i, j, values, one_way = (column[i != j] for column in (i, j, values, one_way))
    if zeros := int(np.count_nonzero(values == 0)):
        notes.append(f"Dropped {counted(zeros, 'edge')} of weight 0.")
        i, j, values, one_way = (column[values != 0] for column in (i, j, values, one_way))
    back = ~one_way
    i, j, values = np.append(i, j[back]), np.append(j, i[back]), np.append(values, values[back])
    arcs, repeats = added_up(n, i, j, values)
    if repeats and not multigraph and weights is None:
        arcs.data.fill(1)
        notes.append(Simplification(f"Merged {counted(repeats, 'repeated edge')}."))
    elif repeats and not multigraph:
        notes.append(_added_repeats(repeats))
    return _finite(arcs), notes


def _check_weights(nodes: Sequence[Hashable], i: Ints, j: Ints, weights: Floats) -> None:
    bad = np.flatnonzero(~np.isfinite(weights))
    if bad.size:
        k = bad[0]
        cause = "a blank or NaN weight" if np.isnan(weights[k]) else f"the weight {weights[k]:g}"
        raise InputError(
            f"The edge from {quoted(nodes[i[k]])} to {quoted(nodes[j[k]])} has {cause}. "
            "Weights must be finite."
        )


def _unweighted(n: int, i: Ints, j: Ints) -> Sparse:
    # One vectorised sort of the keys 2³²·row + column is several times faster than scattering the
    # entries to their rows, and leaves them in CSR order.
    m = len(i)
    keys = np.empty(2 * m, "<i8")
    halves = keys.view("<i4").reshape(-1, 2)
    halves[:m, 0], halves[:m, 1], halves[m:, 0], halves[m:, 1] = j, i, i, j
    keys.sort()
    fresh = np.ones(2 * m, bool)
    np.not_equal(keys[1:], keys[:-1], out=fresh[1:])
    # Dropping the loops here spares a copy of the edges.
    fresh &= halves[:, 0] != halves[:, 1]
    starts = np.searchsorted(keys, np.arange(n + 1, dtype=np.int64) << 32)
    starts -= np.searchsorted(np.flatnonzero(~fresh), starts)
    indices = halves[:, 0][fresh].astype(np.int32, copy=False)
    # The weights take over the memory of the keys.
    data = keys.view(np.float64)[: len(indices)]
    data.fill(1)
    return sparse.csr_array((data, indices, starts.astype(np.int32)), shape=(n, n))


def _weighted(n: int, i: Ints, j: Ints, weights: Floats, notes: list[str]) -> Sparse:
    arcs, repeats = added_up(n, i, j, weights)
    if repeats:
        notes.append(_added_repeats(repeats))
    back = arcs.T.tocsr()
    listed_twice = np.array_equal(arcs.indptr, back.indptr)
    if listed_twice := listed_twice and np.array_equal(arcs.indices, back.indices):
        mutual, returning = arcs, back.data
    else:
        adjacency = arcs + back
        if adjacency.nnz == 2 * arcs.nnz:
            return _finite(adjacency)
        mutual = arcs.multiply(back.astype(bool)).tocsr()
        returning = mutual.T.tocsr().data
    both = counted(mutual.nnz // 2, "edge")
    if not np.allclose(mutual.data, returning, rtol=ROUNDING, atol=0):
        notes.append(Simplification(f"Added up the weights of the two directions of {both}."))
        return _finite(arcs + back)
    if mutual.nnz:
        notes.append(Simplification(f"Counted once {both} listed alike in both directions."))
    if listed_twice:
        arcs.data = np.maximum(arcs.data, returning)
        return _finite(arcs)
    one_way = arcs - mutual
    return _finite(one_way + one_way.T.tocsr() + mutual.maximum(mutual.T))


def added_up(n: int, i: Ints, j: Ints, weights: Floats) -> tuple[Sparse, int]:
    """The matrix of the arcs, without those that cancel, and how many of them repeat another."""
    arcs = sparse.csr_array((weights, (i, j)), shape=(n, n))
    if repeats := len(i) - arcs.nnz:
        # How SciPy rounds these sums depends on the order of the edges and of the nodes.
        entries = np.unique(i.astype(np.int64) * n + j, return_inverse=True)[1]
        arcs.data = group_sums(entries, weights)
        arcs.eliminate_zeros()
    return arcs, repeats


def _finite(matrix: Sparse) -> Sparse:
    if not np.isfinite(matrix.data).all():
        raise InputError("The weights overflow when they are added up. Scale them down.")
    return matrix
