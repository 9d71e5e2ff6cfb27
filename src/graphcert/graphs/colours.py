"""Colour refinement (Weisfeiler and Leman), which tells nodes apart by their surroundings.

In each round, a node's colour becomes a hash of its own colour and those of its neighbours.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import uint32, uint64

from graphcert._support.arrays import Bools, Floats, Ints, Sparse, read_only
from graphcert._support.compiled import kernel
from graphcert._support.hashing import mixed
from graphcert.graphs.graph import Graph

# Refinement ends when a round splits no colour. Only paths, grids and their like reach the limit.
FEWEST_ROUNDS, MOST_ROUNDS, ROUNDS_TIMES_ARCS = 4, 64, 4_000_000
# Limits on the ball in which symmetries are broken, and on the nodes singled out there.
BALL_ARCS, MOST_DEPTH, MOST_SINGLED_OUT = 2000, 6, 8


def refined_colours(graph: Graph, values: Sequence[Floats], patience: int) -> Ints:
    """The colour of each node. A rarer one is a smaller number. `NodeOrder` has the arguments."""
    n, A = graph.n_nodes, graph.adjacency
    colours: Any = np.zeros(n, uint64)
    for column in values:
        colours = colours * uint64(1_000_003) + (np.asarray(column, float) + 0.0).view(uint64)
    arcs = _arcs(A, graph.is_weighted)
    rounds = patience * min(max(ROUNDS_TIMES_ARCS // (A.nnz + n), FEWEST_ROUNDS), MOST_ROUNDS)
    _refine(*arcs, colours, rounds)
    if not np.ptp(colours) and A.nnz**2 < ROUNDS_TIMES_ARCS * n:
        # In a regular graph only the short cycles tell nodes apart.
        colours = _short_cycles(A)
        _refine(*arcs, colours, rounds)
    return np.asarray(colours)


def _arcs(A: Sparse, is_weighted: bool) -> tuple[Ints, Ints, Ints]:
    """What `_refine` takes. Weights count as shares of the largest, whatever their unit."""
    shares = A.data / np.abs(A.data).max(initial=0) if is_weighted else A.data[:0]
    starts, ends = read_only(A.indptr, np.int32), read_only(A.indices, np.int32)
    return starts, ends, shares.astype(np.float32).view(uint32)


def _short_cycles(A: Sparse) -> Ints:
    """For each node, one number for its closed walks of three edges and those of four."""
    edges: Any = A.astype(bool).astype(np.int64)
    paths = edges @ edges
    return np.asarray((paths * edges).sum(axis=1) << 32 | (paths * paths).sum(axis=1), uint64)


def is_tied(colours: Ints) -> Bools:
    """The top byte of a refined colour counts its nodes."""
    return np.asarray(colours >= uint64(2 << 56))


def with_symmetries_broken(graph: Graph, colours: Ints, ties: Ints) -> Ints:
    """New colours, which tell apart the nodes in a ball around one that has a look-alike.

    On a square grid the search would choose twice between mirror images before the first choice had
    spread. So nodes are singled out one at a time, and the colours are refined after each.
    """
    A, rarest = graph.adjacency, colours[is_tied(colours)].min()
    ball, depths, degrees = ties[colours[ties] == rarest][:1], np.zeros(1, int), np.diff(A.indptr)
    for depth in range(1, MOST_DEPTH + 1):
        rim = np.setdiff1d(A[ball].indices, ball)
        if not len(rim) or degrees[ball].sum() + degrees[rim].sum() > BALL_ARCS:
            break
        ball, depths = np.append(ball, rim), np.append(depths, np.full(len(rim), depth))
    names = np.empty(len(ties), int)
    names[ties] = np.arange(len(ties))
    arcs, own = _arcs(A[ball][:, ball], graph.is_weighted), colours[ball] + depths.astype(uint64)
    for turn in itertools.count():
        _refine(*arcs, own, MOST_ROUNDS)
        order = np.lexsort((names[ball], own, depths))
        tied = order[is_tied(own[order])]
        if not len(tied) or turn == MOST_SINGLED_OUT:
            break
        own[tied[0]] += uint64(1)
    # These numbers are below all other colours, so the search begins at the ball's centre.
    colours = colours.copy()
    colours[ball[order]] = np.cumsum(np.append(0, np.diff(own[order]) != 0))
    return colours


@kernel
def _refine(starts: Ints, ends: Ints, shares: Ints, colours: Ints, rounds: int) -> None:
    """Refine the colours in place. At the end a rarer colour is a smaller number.

    A node that is alone in its colour keeps it, so that later rounds read only the others.
    """
    n = len(colours)
    sent, counts, alike = np.empty(n, uint64), np.empty(n, uint32), np.empty(n, uint32)
    for node in range(n):
        sent[node] = mixed(mixed(colours[node]) + uint64(starts[node + 1] - starts[node]))
        alike[node] = node
    n_alike, n_colours = n, 0
    for _ in range(rounds):
        for i in alike[:n_alike]:
            total = uint64(0)
            if len(shares):
                for arc in range(uint64(starts[i]), uint64(starts[i + uint32(1)])):
                    total += mixed(sent[uint32(ends[arc])] + uint64(shares[arc]))
            else:
                for arc in range(uint64(starts[i]), uint64(starts[i + uint32(1)])):
                    total += sent[uint32(ends[arc])]
            colours[i] = mixed(mixed(sent[i]) + total)
        before, n_colours = (
            n_colours,
            n - n_alike + _count_colours(colours, alike[:n_alike], counts),
        )
        if n_colours in (before, n):
            break
        recoloured, n_alike = alike[:n_alike], 0
        for i in recoloured:
            sent[i], alike[uint32(n_alike)] = colours[i], i
            n_alike += counts[i] > 1
    for node in range(n):
        colours[node] = (uint64(min(counts[node], 255)) << uint64(56)) | (
            colours[node] >> uint64(8)
        )


@kernel
def _count_colours(colours: Ints, nodes: Ints, counts: Ints) -> int:
    """Give each of these nodes the number of them that have its colour, and count the colours."""
    size = uint64(4 * len(nodes))
    # Colours are hashes already, so each is looked for from the slot that it names onwards.
    holders, firsts, n_colours = np.zeros(size, uint32), np.empty(len(nodes), uint32), 0
    for k, i in enumerate(nodes):
        slot = ((colours[i] >> uint64(34)) * size) >> uint64(30)
        while holders[slot] and colours[uint32(holders[slot] - 1)] != colours[i]:
            slot = slot + uint64(1) if slot + uint64(1) < size else uint64(0)
        if not holders[slot]:
            holders[slot], counts[i] = i + 1, 0
            n_colours += 1
        firsts[k] = holders[slot] - 1
        counts[firsts[k]] += 1
    for k, i in enumerate(nodes):
        counts[i] = counts[firsts[k]]
    return n_colours
