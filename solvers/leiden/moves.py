"""The two kinds of move in the Leiden method (Traag, Waltman and van Eck, 2019).

Both raise Σ_{i,j in one cluster} (A_ij − penalty·w_i·v_j). Node i adds to cluster c twice

    link(i, c) − penalty·(w_i·V_c + v_i·W_c)/2,

where link is the weight of its edges into c, and W_c and V_c are the sums of w and v over c. A
graph is the three arrays of a CSR matrix without a diagonal, and `node_weights`, whose first row is
w and whose last is v: it has one row where they are the same. Labels are int32, below n.
Indices are cast to unsigned, which spares Numba's test for negative ones in the inner loops.
"""

from typing import Any

import numpy as np
from numpy import uint32, uint64

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel

# A move must gain this share of the terms compared, so that rounding cannot make moves cycle.
_LEAST_GAIN = 1e-12
# Where large weights of both signs cancel, they still can. So visits are limited, for each node.
_MOST_VISITS = 1000


@kernel
def weight_mask(weights: Floats) -> Any:
    """What to AND an arc's index with. A single weight stands for all, and stays in the cache."""
    return uint64(0) if len(weights) == 1 else ~uint64(0)


@kernel
def move_nodes(
    starts: Ints,
    ends: Ints,
    weights: Floats,
    node_weights: Floats,
    penalty: float,
    labels: Ints,
    queue: Ints,
    keep_count: bool,
) -> None:
    """Move nodes to their best cluster, or a new one, until none gains.

    Nodes wait in `queue`, a ring, and a node that moves sends its neighbours back into it. With
    `keep_count`, no cluster is opened or emptied.
    """
    (sides, n), mask = node_weights.shape, weight_mask(weights)
    totals, links = np.zeros((sides, n)), np.zeros(n)
    w, v, W, V = node_weights[0], node_weights[-1], totals[0], totals[-1]
    sizes, near, spare = np.zeros(n, np.int32), np.zeros(n, np.int32), np.zeros(n, np.int32)
    resting = np.zeros(n, np.int32)
    for i in range(n):
        for side in range(sides):
            totals[side, labels[i]] += node_weights[side, i]
        sizes[labels[i]] += 1
    n_spare = 0
    for c in range(n):
        if sizes[c] == 0:
            spare[n_spare] = c
            n_spare += 1
    head, tail, waiting = 0, 0, n
    for _ in range(_MOST_VISITS * n):
        if not waiting:
            break
        i = queue[head]
        head = head + 1 if head + 1 < n else 0
        waiting -= 1
        resting[i] = 1
        if keep_count and sizes[labels[i]] == 1:
            continue
        first, last = uint64(starts[i]), uint64(starts[i + 1])
        n_near = 0
        for arc in range(first, last):
            c = labels[uint32(ends[arc])]
            near[uint32(n_near)] = c
            n_near += links[uint32(c)] == 0
            links[uint32(c)] += weights[arc & mask]
        best = own = labels[i]
        per_V, per_W = penalty / 2 * w[i], penalty / 2 * v[i]
        gain = links[own] - per_V * (V[own] - v[i]) - per_W * (W[own] - w[i])
        gain += _LEAST_GAIN * (abs(links[own]) + per_V * V[own] + per_W * W[own])
        links[own] = 0
        if gain < 0 and sizes[own] > 1 and not keep_count:
            best, gain = spare[n_spare - 1], 0.0
        for k in range(n_near):
            c = near[k]
            link = links[uint32(c)]
            links[uint32(c)] = 0
            # Where weights cancel, a cluster is listed again, and its link is by then 0.
            if link > gain and link > 0:
                offer = link - per_V * V[uint32(c)] - per_W * W[uint32(c)]
                if offer > gain:
                    best, gain = c, offer
        if best == own:
            continue
        n_spare -= sizes[best] == 0
        labels[i] = best
        for side in range(sides):
            totals[side, best] += node_weights[side, i]
            totals[side, own] -= node_weights[side, i]
        sizes[best] += 1
        sizes[own] -= 1
        if sizes[own] == 0:
            W[own] = V[own] = 0
            spare[n_spare] = own
            n_spare += 1
        for arc in range(first, last):
            j = uint32(ends[arc])
            wake = resting[j] & ((labels[j] != best) | (weights[arc & mask] < 0))
            # Node i is out of the ring, so the slot at the tail is free to be overwritten.
            queue[uint32(tail)] = j
            resting[j] -= wake
            waiting += wake
            tail += wake
            tail = tail if tail < n else 0


@kernel
def refine(
    starts: Ints,
    ends: Ints,
    weights: Floats,
    node_weights: Floats,
    penalty: float,
    labels: Ints,
    order: Ints,
) -> Ints:
    """Cut each cluster into connected parts: in turn, each node still alone joins its best part."""
    (sides, n), mask = node_weights.shape, weight_mask(weights)
    totals, links = node_weights.copy(), np.zeros(n)
    w, v, W, V = node_weights[0], node_weights[-1], totals[0], totals[-1]
    parts, near, joined = np.zeros(n, np.int32), np.zeros(n, np.int32), np.zeros(n, np.int32)
    for i in range(n):
        parts[i] = i
    for i in order:
        if joined[i]:
            continue
        n_near = 0
        for arc in range(uint64(starts[i]), uint64(starts[i + 1])):
            c = parts[uint32(ends[arc])]
            near[uint32(n_near)] = c
            n_near += links[uint32(c)] == 0
            links[uint32(c)] += weights[arc & mask]
        best, gain = i, 0.0
        for k in range(n_near):
            c = near[k]
            # A part is named after one of its nodes.
            if labels[c] == labels[i]:
                offer = links[c] - penalty / 2 * (w[i] * V[c] + v[i] * W[c])
                if offer > gain:
                    best, gain = c, offer
            links[c] = 0
        if best != i:
            parts[i], joined[best] = best, 1
            for side in range(sides):
                totals[side, best] += node_weights[side, i]
    return parts
