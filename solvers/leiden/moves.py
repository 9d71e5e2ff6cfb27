"""The two kinds of move in the Leiden method (Traag, Waltman and van Eck, 2019).

Both raise Σ_{i,j in one cluster} (A_ij − penalty·w_i·v_j). Node i adds to cluster c twice

    link(i, c) − penalty·(w_i·V_c + v_i·W_c)/2,

where link is the weight of its edges into c, and W_c and V_c are the sums of w and v over c.
Labels are int32, below n. Indices are cast to unsigned, which spares Numba's test for negative ones
in the inner loops.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy import uint32, uint64

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel
from graphcert.solvers.leiden.randomness import RANDOM, WORK, exponential, following

# The three arrays of a CSR matrix without a diagonal, then the node weights. Their first row is w
# and their last is v, so there is one row where the two are the same.
Arrays: TypeAlias = tuple[Ints, Ints, Floats, Floats]

# A move must gain this share of the terms compared, so that rounding does not make moves cycle.
_LEAST_GAIN = 1e-12
# Where large weights of both signs cancel, they still can. So the visits per node are limited.
_MOST_VISITS = 1000
# More sweeps gain less than further passes do in the same time.
_HOT_SWEEPS = 2
# Work is counted in arcs read. A visit to a node costs as much as this many, besides its own.
NODE_WORK = 8


@kernel
def weight_mask(weights: Floats) -> Any:
    """What to AND an arc's index with. A single weight stands for all, and stays in the cache."""
    return uint64(0) if len(weights) == 1 else ~uint64(0)


@kernel
def inside_and_outside(
    ends: Ints, weights: Floats, labels: Ints, own: Any, first: Any, last: Any
) -> tuple[float, float]:
    """The weight of these arcs into cluster `own`, and the positive weight of the others."""
    if len(weights) == 1 and weights[0] > 0:
        count = 0
        for arc in range(first, last):
            count += uint32(labels[uint32(ends[arc])]) == own
        return weights[0] * count, weights[0] * (np.int64(last - first) - count)
    inside, outside, mask = 0.0, 0.0, weight_mask(weights)
    for arc in range(first, last):
        weight, within = weights[arc & mask], uint32(labels[uint32(ends[arc])]) == own
        inside += weight if within else 0.0
        outside += 0.0 if within else max(weight, 0.0)
    return inside, outside


@kernel
def move_nodes(
    graph: Arrays,
    penalty: float,
    labels: Ints,
    queue: Ints,
    state: Ints,
    keep_count: bool,
    temperature: float,
    once: bool,
) -> None:
    """Move nodes to their best other cluster, or a new one.

    A node's `lead` is a lower bound on how much better its own cluster is than any other. A
    neighbour's move lowers it, and a node is read again only if its lead may be too small.

    Args:
        queue: All nodes, in the order of their first visit. It is then used as a ring.
        keep_count: Whether no cluster may be opened or emptied.
        temperature: At 0, nodes move until none gains. At T > 0 there are two sweeps, in which
            each node moves with probability exp(−loss/T), as in simulated annealing.
        once: Whether each node is visited only once, which spares telling its neighbours.
    """
    starts, ends, weights, node_weights = graph
    (sides, n), mask, hot = node_weights.shape, weight_mask(weights), temperature > 0
    totals, links, lead = np.zeros((sides, n)), np.zeros(n), np.empty(n)
    w, v, W, V = node_weights[0], node_weights[-1], totals[0], totals[-1]
    sizes, near, spare = np.zeros(n, np.int32), np.empty(n, np.int32), np.empty(n, np.int32)
    bearable_losses = np.empty(n * hot)
    for node in range(n):
        for side in range(sides):
            totals[side, uint32(labels[node])] += node_weights[side, node]
        sizes[uint32(labels[node])] += 1
        lead[node] = -np.inf
    n_spare, random, work = 0, state[RANDOM], 0
    for cluster in range(n):
        spare[uint32(n_spare)] = cluster
        n_spare += sizes[cluster] == 0

    for _ in range(_HOT_SWEEPS if hot else 1):
        head, tail, waiting = 0, 0, 0 if hot else n
        for node in range(n * hot):
            random = following(random)
            bearable_losses[node] = temperature * exponential(random)
            queue[uint32(waiting)] = node
            waiting += bearable_losses[node] > lead[node]
        work += n
        for _ in range(_MOST_VISITS * n):
            if not waiting:
                break
            i = uint32(queue[uint32(head)])
            head, waiting = head + 1 if head + 1 < n else 0, waiting - 1
            best = own = uint32(labels[i])
            alone, bearable = sizes[own] == 1, bearable_losses[i] if hot else 0.0
            if keep_count and alone:
                lead[i] = 0
                continue
            first, last = uint64(starts[i]), uint64(starts[i + 1])
            work += starts[i + 1] - starts[i] + NODE_WORK
            per_V, per_W = penalty / 2 * w[i], penalty / 2 * v[i]
            cost = per_V * (V[own] - v[i]) + per_W * (W[own] - w[i])
            # Most nodes would stay even if all their other edges led to one cluster.
            if lead[i] == -np.inf and not (alone or once):
                inside, outside = inside_and_outside(ends, weights, labels, own, first, last)
                if inside - cost - outside >= bearable:
                    lead[i] = inside - cost - outside
                    continue

            n_near = 0
            for arc in range(first, last):
                c = uint32(labels[uint32(ends[arc])])
                near[uint32(n_near)] = c
                n_near += links[c] == 0
                links[c] += weights[arc & mask]
            staying = links[own] - cost
            staying += _LEAST_GAIN * (abs(links[own]) + per_V * V[own] + per_W * W[own])
            links[own], gain, second = 0, -np.inf if alone or keep_count else 0.0, 0.0
            for k in range(uint64(n_near)):
                c = uint32(near[k])
                # Where weights cancel, a cluster is listed again, and its link is by then 0.
                offer = links[c] - per_V * V[c] - per_W * W[c] if links[c] != 0 else -np.inf
                links[c] = 0
                if hot:
                    random = following(random)
                    offer += temperature * 2.0**-34 * uint32(random >> uint64(32))
                best = c if offer > gain else best
                second, gain = max(second, min(offer, gain)), max(gain, offer)
            if gain + bearable <= staying:
                lead[i] = max(staying - max(gain, 0.0), 0.0)
                continue

            if best == own:
                n_spare -= 1
                best = uint32(spare[n_spare])
            labels[i], lead[i] = best, max(gain - max(second, staying), 0.0)
            for side in range(sides):
                totals[side, best] += node_weights[side, i]
                totals[side, own] -= node_weights[side, i]
            sizes[best] += 1
            sizes[own] -= 1
            spare[uint32(n_spare)] = own
            n_spare += alone
            if once:
                continue
            work += starts[i + 1] - starts[i] + NODE_WORK
            for arc in range(first, last):
                j, weight = uint32(ends[arc]), weights[arc & mask]
                c, before = uint32(labels[j]), lead[j]
                left_behind, joined = weight if c == own else 0.0, weight if c == best else 0.0
                lead[j] = after = before - (abs(weight) + left_behind - joined)
                if not hot:
                    # Node i is out of the ring, so the slot at the tail is free to be overwritten.
                    queue[uint32(tail)], wake = j, (before >= 0) & (after < 0)
                    tail, waiting = tail + wake, waiting + wake
                    tail = tail if tail < n else 0
    state[RANDOM] = random
    state[WORK] += uint64(work)


@kernel
def refine(graph: Arrays, penalty: float, labels: Ints, order: Ints) -> Ints:
    """Cut each cluster into connected parts: in turn, each node still alone joins its best part."""
    starts, ends, weights, node_weights = graph
    (sides, n), mask = node_weights.shape, weight_mask(weights)
    totals, links = node_weights.copy(), np.zeros(n)
    w, v, W, V = node_weights[0], node_weights[-1], totals[0], totals[-1]
    parts, near, joined = np.empty(n, np.int32), np.empty(n, np.int32), np.zeros(n, np.bool_)
    for node in range(n):
        parts[node] = node
    for node in order:
        best = i = uint32(node)
        if joined[i]:
            continue
        n_near = 0
        for arc in range(uint64(starts[i]), uint64(starts[i + 1])):
            c = uint32(parts[uint32(ends[arc])])
            near[uint32(n_near)] = c
            n_near += links[c] == 0
            links[c] += weights[arc & mask]
        own, per_V, per_W, gain = labels[i], penalty / 2 * w[i], penalty / 2 * v[i], 0.0
        for k in range(uint64(n_near)):
            c = uint32(near[k])
            # A part is named after one of its nodes.
            offer = (links[c] - per_V * V[c] - per_W * W[c]) * (labels[c] == own)
            links[c] = 0
            if offer > gain:
                best, gain = c, offer
        if best != i:
            parts[i], joined[best] = best, True
            for side in range(sides):
                totals[side, best] += node_weights[side, i]
    return parts
