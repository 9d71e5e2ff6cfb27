"""Check a proof's twins, groups and parts, which must keep a best partition.

Here B = A − P, where P = ρ(wvᵀ + vwᵀ)/2 ≥ 0.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphcert._support.arrays import Bools, Ints
from graphcert.proofs.verify.arithmetic import moderate, require, sums
from graphcert.proofs.verify.objective import Objective

# Checking a round takes a pass over the edges.
MOST_ROUNDS = 16
# Floating point only picks the moves that are then checked exactly.
LENIENCE = 1e-6


def checked_twins(B: Objective, twins: Ints, together: Ints | None, apart: Ints | None) -> Ints:
    """The classes of twins, if swapping two nodes of a class changes no score and no constraint.

    That holds if w and v are constant on each class, and so is A on each block off its diagonal.
    """
    n, sizes = len(twins), np.bincount(twins)
    shared = sizes[twins] > 1
    named = np.zeros(n, bool) if together is None else np.bincount(together)[together] > 1
    if apart is not None:
        named[apart] = True
    require(not named[shared].any(), "a constraint names a node that is said to have a twin")
    arcs = np.flatnonzero((shared[B.rows] | shared[B.columns]) & (B.rows != B.columns))
    arcs = arcs[B.entries[arcs] != 0]
    a, b, entries = twins[B.rows[arcs]], twins[B.columns[arcs]], B.entries[arcs]
    _, first, block, counts = np.unique(a * n + b, True, True, True)
    alike = (counts[block] == sizes[a] * (sizes[b] - (a == b))).all()
    alike &= (entries == entries[first][block]).all()
    leaders = _leaders(twins)[shared]
    alike &= (B.w[leaders] == B.w[shared]).all() and (B.v[leaders] == B.v[shared]).all()
    require(alike, "nodes that are said to be twins differ")
    return twins


def checked_groups(
    B: Objective, groups: Ints, twins: Ints, together: Ints | None, apart: Ints | None
) -> Ints:
    """The groups, if `together`, twins and moves that lose nothing join each into one piece.

    Every best partition joins twins with B_ij > 0, since moving i to j and moving j to i would gain
    4B_ij between them.

    Moving a piece i into j's cluster gains A_ij − Σ_{k≠i,j} |A_ik| − Σ_{k≠i} P_ik or more, twice.
    It adds no cluster, and breaks no constraint unless i must stay apart from a node. With one such
    j for each i, the moves of a round can be made in an order in which none undoes another.
    """
    n = len(groups)
    arcs = np.flatnonzero((_leaders(twins)[B.rows] == B.columns) & (B.rows != B.columns))
    i, j, gains = B.rows[arcs], B.columns[arcs], _gains(B, arcs)
    pieces = np.arange(n) if together is None else _leaders(together)
    pieces[i[gains]] = j[gains]
    for _ in range(MOST_ROUNDS):
        if not (split := _strays(groups, pieces)).any():
            break
        free = _among(pieces[_among(groups[split], n)[groups]], n)
        if apart is not None:
            free[pieces[apart]] = False
        i, j = _safe_moves(B, pieces, groups, free)
        if not len(i):
            break
        once = np.unique(i, return_index=True)[1]
        pieces = components(n, i[once], j[once])[pieces]
    require(not _strays(groups, pieces).any(), "it joins nodes that may be better apart")
    return groups


def _safe_moves(B: Objective, pieces: Ints, groups: Ints, free: Bools) -> tuple[Ints, Ints]:
    """The pairs of pieces i and j in one group, with i `free`, for which the move loses nothing."""
    n, arcs = len(pieces), np.flatnonzero(free[pieces][B.rows])
    arcs = arcs[pieces[B.rows[arcs]] != pieces[B.columns[arcs]]]
    i, j, entries = pieces[B.rows[arcs]], pieces[B.columns[arcs]], B.entries[arcs]
    # Most of the arcs are at hubs, which cannot move.
    rough = moderate(entries.astype(np.float64))
    links = sparse.csr_array((rough, (i, j)), shape=(n, n))
    slack = LENIENCE * np.bincount(i, np.abs(rough), n)
    hopeful = (2 * links.max(axis=1).toarray().ravel() + slack >= abs(links) @ np.ones(n))[i]
    keys, places = np.unique(i[hopeful] * np.int64(n) + j[hopeful], return_inverse=True)
    i, j, A = keys // n, keys % n, sums(places, entries[hopeful], len(keys))
    w, v = sums(pieces, B.w, n)[i], sums(pieces, B.v, n)[i]
    expected = (w * (B.v.sum() - v) + v * (B.w.sum() - w)) * (B.rho / 2)
    group_of = np.empty(n, int)
    group_of[pieces] = groups
    safe = np.asarray((2 * A - sums(i, np.abs(A), n)[i]) * B.scale >= expected, bool)
    safe &= group_of[i] == group_of[j]
    return i[safe], j[safe]


def checked_parts(B: Objective, groups: Ints, parts: Ints) -> Ints:
    """The parts, if B ≤ 0 between them. Then a cluster loses nothing by splitting along them."""
    require(not _strays(groups, parts).any(), "a group lies in two parts")
    between = np.flatnonzero(parts[B.rows] < parts[B.columns])
    require(not _gains(B, between).any(), "two nodes of different parts gain by joining")
    return parts


def _gains(B: Objective, arcs: Ints) -> Bools:
    """Whether B is above 0 at each of these entries of A."""
    A = sums(np.arange(len(arcs)), B.entries[arcs], len(arcs)) * B.scale
    return np.asarray(B.expected(B.rows[arcs], B.columns[arcs]) < A, bool)


def components(n: int, i: Ints, j: Ints) -> Ints:
    graph = sparse.csr_array((np.ones(len(i)), (i, j)), shape=(n, n))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _leaders(labels: Ints) -> Ints:
    """For each node, the first that has its label."""
    _, first, places = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(first[places])


def _strays(groups: Ints, labels: Ints) -> Bools:
    """The nodes whose label is not that of the first node in their group."""
    return np.asarray(labels[_leaders(groups)] != labels)


def _among(nodes: Ints, n: int) -> Bools:
    return np.bincount(nodes, minlength=n) > 0
