"""Twins: nodes that can swap places in any partition without changing its score.

Two nodes are twins if swapping them leaves the arcs G as they are, and no constraint names either.
Hashes of the rows propose them, and each proposal is then compared entry by entry.
"""

from typing import Any

import numpy as np
from numpy import uint64

from graphcert._support.arrays import Bools, Floats, Ints, Sparse, read_only
from graphcert._support.compiled import kernel
from graphcert._support.hashing import mixed
from graphcert.certificates.cuts.subproblem import components
from graphcert.problems.partition import PartitionProblem


def twins_of(problem: PartitionProblem) -> Ints:
    """For each node, the first of its twins and itself."""
    n, G = problem.graph.n_nodes, problem.arcs
    named = np.zeros(n, bool)
    if problem.together is not None:
        named = np.bincount(problem.together)[problem.together] > 1
    if problem.apart is not None:
        named[problem.apart] = True
    indptr, indices, data = row_arrays(problem.adjacency)
    hashes = np.empty(n, uint64)
    _hash_rows(indptr, indices, data.view(uint64), named, hashes)
    _, first, places = np.unique(hashes, return_index=True, return_inverse=True)
    proposed = first[places]
    _propose_neighbours(indptr, indices, data.view(uint64), hashes, proposed)
    nodes = np.flatnonzero((proposed != np.arange(n)) & ~named & ~named[proposed])
    for arcs in [G] if G is problem.adjacency or not len(nodes) else [G, G.T.tocsr()]:
        same = np.empty(len(nodes), bool)
        _compare_rows(*row_arrays(arcs), nodes, proposed[nodes], same)
        nodes = nodes[same]
    return components(n, nodes, proposed[nodes])


def row_arrays(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    """A sparse matrix as the kernels take it."""
    indptr, indices = read_only(matrix.indptr, np.int64), read_only(matrix.indices, np.int32)
    return indptr, indices, read_only(matrix.data, np.float64)


@kernel
def _term(column: Any, bits: Any) -> Any:
    return mixed(mixed(uint64(column + 1)) ^ uint64(bits))


@kernel
def _hash_rows(indptr: Ints, indices: Ints, bits: Ints, named: Bools, hashes: Ints) -> None:
    """Hash each row off the diagonal. A node that a constraint names gets a hash of its own."""
    for i in range(len(hashes)):
        total = _term(i, uint64(1)) if named[i] else uint64(0)
        for arc in range(indptr[i], indptr[i + 1]):
            if indices[arc] != i:
                total += _term(indices[arc], bits[arc])
        hashes[i] = total


@kernel
def _propose_neighbours(
    indptr: Ints, indices: Ints, bits: Ints, hashes: Ints, proposed: Ints
) -> None:
    """Twins that are neighbours have equal hashes once each has left out the other."""
    for i in range(len(hashes)):
        for arc in range(indptr[i], indptr[i + 1]):
            j = indices[arc]
            if j < i and hashes[i] - _term(j, bits[arc]) == hashes[j] - _term(i, bits[arc]):
                proposed[i] = j
                break


@kernel
def _compare_rows(
    indptr: Ints, indices: Ints, data: Floats, first: Ints, second: Ints, same: Bools
) -> None:
    """Whether each row a of `first` is the row b of `second`, with the columns a and b swapped."""
    row = np.zeros(len(indptr) - 1)
    for k in range(len(first)):
        a, b = first[k], second[k]
        for arc in range(indptr[a], indptr[a + 1]):
            row[indices[arc]] = data[arc]
        same[k] = indptr[a + 1] - indptr[a] == indptr[b + 1] - indptr[b]
        for arc in range(indptr[b], indptr[b + 1]):
            j = indices[arc]
            same[k] &= data[arc] != 0 and row[a if j == b else b if j == a else j] == data[arc]
        for arc in range(indptr[a], indptr[a + 1]):
            row[indices[arc]] = 0
