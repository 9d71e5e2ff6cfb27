"""A pass of the Leiden method through ever coarser graphs, and the tally of its result.

Graphs and labels are as in `moves`. The kernels that Python calls write into their arguments:
Numba turns a Ctrl-C into a SystemError if it arrives while a new array is being returned.
"""

import numpy as np
from numpy import uint32, uint64

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel
from graphcert.solvers.leiden.moves import move_nodes, refine, weight_mask

# A tally's columns. For each cluster: its nodes, Σ w, Σ v, Σ wv, Σ A_ij inside it, its first node.
SIZE, VOLUME, IN_VOLUME, SQUARES, INNER, FIRST = COLUMNS = range(6)


@kernel
def shuffled(n: int, state: Ints) -> Ints:
    """0 to n − 1 in random order. `state` holds one uint64 of Knuth's MMIX generator.

    On large graphs short runs of nodes stay together, so that their edges are read in one stream.
    """
    run = min(1 + n // 4096, 32)
    runs = np.empty((n + run - 1) // run, np.int32)
    for i in range(len(runs)):
        state[0] = state[0] * uint64(6364136223846793005) + uint64(1442695040888963407)
        j = ((state[0] >> uint64(32)) * uint64(i + 1)) >> uint64(32)
        runs[i] = runs[j]
        runs[j] = i
    order, filled = np.empty(n, np.int32), 0
    for k in range(len(runs)):
        first = int(runs[k]) * run
        for i in range(first, min(first + run, n)):
            order[filled] = i
            filled += 1
    return order


@kernel
def renumber(labels: Ints) -> int:
    """Number the clusters from 0 by their first nodes, in place, and count them."""
    numbers = np.zeros(len(labels), np.int32)
    count = 0
    for i in range(len(labels)):
        if numbers[labels[i]] == 0:
            count += 1
            numbers[labels[i]] = count
        labels[i] = numbers[labels[i]] - 1
    return count


@kernel
def aggregate(
    starts: Ints, ends: Ints, weights: Floats, node_weights: Floats, parts: Ints, count: int
) -> tuple[Ints, Ints, Floats, Floats]:
    """The graph, and its node weights, with one node for each of the `count` parts."""
    (sides, n), mask = node_weights.shape, weight_mask(weights)
    first, following = np.zeros(count, np.int32), np.zeros(n, np.int32)
    totals, links, listed = np.zeros((sides, count)), np.zeros(count), np.zeros(count, np.int32)
    for i in range(n - 1, -1, -1):
        following[i], first[parts[i]] = first[parts[i]], i + 1
        for side in range(sides):
            totals[side, parts[i]] += node_weights[side, i]
    room = min(len(ends), count * count) + 1
    new_starts, new_ends = np.zeros(count + 1, np.int32), np.empty(room, np.int32)
    new_weights = np.empty(room)
    filled = 0
    for part in range(count):
        # A part counts as listed in its own row, which leaves out the diagonal.
        listed[part] = part + 1
        i = first[part] - 1
        while i >= 0:
            for arc in range(uint64(starts[i]), uint64(starts[i + 1])):
                c = parts[uint32(ends[arc])]
                new_ends[uint32(filled)] = c
                filled += listed[uint32(c)] != part + 1
                listed[uint32(c)] = part + 1
                links[uint32(c)] += weights[arc & mask]
            i = following[i] - 1
        links[part] = 0
        for arc in range(uint64(new_starts[part]), uint64(filled)):
            new_weights[arc] = links[uint32(new_ends[arc])]
            links[uint32(new_ends[arc])] = 0
        new_starts[part + 1] = filled
    return new_starts, new_ends[:filled], new_weights[:filled], totals


@kernel
def leiden_pass(
    starts: Ints,
    ends: Ints,
    weights: Floats,
    node_weights: Floats,
    penalty: float,
    result: Ints,
    state: Ints,
    refining: bool,
    keep_count: bool,
) -> None:
    """Improve the labels in `result` by moving nodes, then parts, then parts of parts.

    Without `refining` the parts are whole clusters, as in the Louvain method: quicker, but a
    cluster is then never cut in two.
    """
    labels: Ints = np.zeros(node_weights.shape[1], np.int32)
    for i in range(node_weights.shape[1]):
        labels[i], result[i] = result[i], i
    while True:
        n = node_weights.shape[1]
        move_nodes(
            starts, ends, weights, node_weights, penalty, labels, shuffled(n, state), keep_count
        )
        parts, count = labels, renumber(labels)
        if count == n:
            return
        if refining:
            pieces = refine(
                starts, ends, weights, node_weights, penalty, labels, shuffled(n, state)
            )
            n_pieces = renumber(pieces)
            if n_pieces < n:
                parts, count = pieces, n_pieces
        coarse = np.zeros(count, np.int32)
        for i in range(n):
            coarse[parts[i]] = labels[i]
        for i in range(len(result)):
            result[i] = parts[result[i]]
        labels = coarse
        starts, ends, weights, node_weights = aggregate(
            starts, ends, weights, node_weights, parts, count
        )


@kernel
def merge_clusters(
    starts: Ints,
    ends: Ints,
    weights: Floats,
    node_weights: Floats,
    labels: Ints,
    tally: Floats,
    penalties: Floats,
    state: Ints,
    merged_into: Ints,
    tallies: Floats,
    counts: Ints,
) -> int:
    """Merge the clusters of `labels` at each of the falling `penalties`, and count the changes.

    After change k there are `counts[k]` clusters, cluster c of `labels` is in `merged_into[k, c]`,
    and their tally is the next rows of `tallies`, which must be zero.
    """
    starts, ends, weights, node_weights = aggregate(
        starts, ends, weights, node_weights, labels, len(tally)
    )
    into, changes, used = np.arange(len(tally)), 0, 0
    for penalty in penalties:
        n = node_weights.shape[1]
        if len(ends) == 0:
            break
        parts = np.arange(n).astype(np.int32)
        move_nodes(starts, ends, weights, node_weights, penalty, parts, shuffled(n, state), False)
        if renumber(parts) == n:
            continue
        # A cluster that others have joined may have left them, so that they are not connected.
        merged = tallies[used : used + n]
        count = connect(starts, ends, weights, node_weights, parts, merged)
        count_members(merged[:count], parts, tally)
        for c in range(len(into)):
            merged_into[changes, c] = into[c] = parts[into[c]]
        tally, counts[changes] = merged[:count], count
        changes, used = changes + 1, used + count
        starts, ends, weights, node_weights = aggregate(
            starts, ends, weights, node_weights, parts, count
        )
    return changes


@kernel
def connect(
    starts: Ints, ends: Ints, weights: Floats, node_weights: Floats, labels: Ints, tally: Floats
) -> int:
    """Make each connected piece of a cluster a cluster, numbered by first nodes, and count them.

    Only positive edges connect, so that never lowers the objective. Row c of `tally`, which must be
    zero, describes cluster c.
    """
    n, mask = node_weights.shape[1], weight_mask(weights)
    w, v = node_weights[0], node_weights[-1]
    found, queue = np.zeros(n, np.int32), np.zeros(n + 1, np.int32)
    count, signed = 0, False
    for first in range(n):
        if found[first]:
            continue
        count += 1
        own, row = labels[first], tally[count - 1]
        found[first], queue[0], head, tail, inner = count, first, 0, 1, 0.0
        while head < tail:
            i = queue[head]
            head += 1
            row[VOLUME] += w[i]
            row[IN_VOLUME] += v[i]
            row[SQUARES] += w[i] * v[i]
            arcs = range(uint64(starts[i]), uint64(starts[i + 1]))
            if tail == n:
                # The cluster is the whole graph, so there is nothing left to look up.
                for arc in arcs:
                    inner += weights[arc & mask]
                continue
            for arc in arcs:
                j = uint32(ends[arc])
                weight = weights[arc & mask] if labels[j] == own else 0.0
                inner += weight
                signed |= weight < 0
                new = (weight > 0) & (found[j] == 0)
                queue[uint32(tail)] = j
                found[j] += count * new
                tail += new
        row[SIZE], row[INNER], row[FIRST] = tail, inner, first
    if signed and count > 1:
        # A negative edge between two pieces of one cluster is inside neither.
        for c in range(count):
            tally[c, INNER] = 0
        for i in range(n):
            inner = 0.0
            for arc in range(uint64(starts[i]), uint64(starts[i + 1])):
                inner += weights[arc & mask] if found[uint32(ends[arc])] == found[i] else 0.0
            tally[found[i] - 1, INNER] += inner
    for i in range(n):
        labels[i] = found[i] - 1
    return count


@kernel
def count_members(tally: Floats, labels: Ints, members: Floats) -> None:
    """Complete the tally of clusters whose nodes stand for groups, with the tally `members`."""
    for c in range(len(tally)):
        tally[c, SIZE] = tally[c, SQUARES] = 0
        tally[c, FIRST] = members[int(tally[c, FIRST]), FIRST]
    for i in range(len(labels)):
        for column in (SIZE, SQUARES, INNER):
            tally[labels[i], column] += members[i, column]


@kernel
def totals(tally: Floats) -> tuple[float, float]:
    """Σ A_ij and Σ w_i v_j over all i, j in one cluster."""
    inner = crowding = 0.0
    for c in range(len(tally)):
        inner += tally[c, INNER]
        crowding += tally[c, VOLUME] * tally[c, IN_VOLUME]
    return inner, crowding
