"""Check that a proof's groups and parts keep a best partition. Here B = A − P, with P ≥ 0."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphcert._support.arrays import Bools, Ints
from graphcert.proofs.verify.arithmetic import Exact, require, sums
from graphcert.proofs.verify.objective import Objective


def checked_groups(B: Objective, groups: Ints, together: Ints | None, apart: Ints | None) -> Ints:
    """The groups, if each is held together by `together` and by moves that lose nothing.

    Moving a node i into j's cluster gains A_ij − Σ_{k≠i,j} |A_ik| − Σ_{k≠i} P_ik or more, twice. It
    adds no cluster, and breaks no constraint unless one names i. With one such j for each i, the
    moves can be made in an order in which none undoes another.
    """
    n, own = len(groups), np.arange(len(groups))
    leaders = own if together is None else _first_members(together)
    free = np.bincount(leaders)[leaders] == 1
    if apart is not None:
        free[apart] = False
    free &= np.bincount(groups)[groups] > 1
    i, j, A = exact_arcs(B, free[B.rows] & (B.rows != B.columns))
    w, v = B.w[i], B.v[i]
    price = sums(i, np.abs(A), n)[i] + (w * (B.v.sum() - v) + v * (B.w.sum() - w)) * (B.rho / 2)
    safe = np.asarray(price <= 2 * A, bool) & (groups[i] == groups[j])
    anchors = own.copy()
    anchors[i[safe]] = j[safe]
    pieces = components(n, np.tile(own, 2), np.append(anchors, leaders))
    require(_refines(groups, pieces), "it joins nodes that may be better apart")
    return groups


def checked_parts(B: Objective, groups: Ints, parts: Ints) -> Ints:
    """The parts, if B ≤ 0 between them. Then a cluster loses nothing by splitting along them."""
    require(_refines(groups, parts), "a group lies in two parts")
    i, j, A = exact_arcs(B, parts[B.rows] < parts[B.columns])
    require((B.expected(i, j) >= A).all(), "two nodes of different parts gain by joining")
    return parts


def exact_arcs(B: Objective, chosen: Bools) -> tuple[Ints, Ints, Exact]:
    """The ends and the values of the entries of A that are chosen and are not 0."""
    n = len(B.w)
    keys, places = np.unique(B.rows[chosen] * np.int64(n) + B.columns[chosen], return_inverse=True)
    values = sums(places, B.entries[chosen], len(keys)) * B.scale
    kept = np.asarray(values != 0, bool)
    return keys[kept] // n, keys[kept] % n, values[kept]


def components(n: int, i: Ints, j: Ints) -> Ints:
    graph = sparse.csr_array((np.ones(len(i)), (i, j)), shape=(n, n))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _first_members(labels: Ints) -> Ints:
    _, first, places = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(first[places])


def _refines(fine: Ints, coarse: Ints) -> bool:
    return bool((coarse[_first_members(fine)] == coarse).all())
