"""A pass of the Leiden method through ever coarser graphs, and the tally of its result.

Graphs and labels are as in `moves`. The kernels that Python calls write into their arguments:
Numba turns a Ctrl-C into a SystemError if it arrives while a new array is being returned.
"""

import numpy as np
from numpy import uint32, uint64

from graphcert._support.arrays import Floats, Ints, frozen
from graphcert._support.compiled import kernel
from graphcert.solvers.leiden.moves import (
    NODE_WORK,
    Arrays,
    inside_and_outside,
    move_nodes,
    refine,
    weight_mask,
)
from graphcert.solvers.leiden.randomness import WORK, fewest_edges_first, shuffled

# A tally's columns. For each cluster: its nodes, Σ w, Σ v, Σ wv, Σ A_ij inside it, its first node.
SIZE, VOLUME, IN_VOLUME, SQUARES, INNER, FIRST = COLUMNS = range(6)


@kernel
def leiden_passes(
    graph: Arrays,
    penalty: float,
    labels: Ints,
    state: Ints,
    refining: bool,
    keep_count: bool,
    temperatures: Floats,
) -> None:
    """One pass at each of these temperatures."""
    for temperature in temperatures:
        _leiden_pass(graph, penalty, labels, state, refining, keep_count, temperature)


@kernel
def _leiden_pass(
    graph: Arrays,
    penalty: float,
    result: Ints,
    state: Ints,
    refining: bool,
    keep_count: bool,
    temperature: float,
) -> None:
    """Improve the labels in `result`: gather nodes into parts, parts into larger ones, and so on.

    Then the largest parts move, the smaller ones, and at last the nodes (Rotta and Noack, 2011).
    The last two arguments are those of `move_nodes`.

    Args:
        refining: Without it the nodes move first, and the parts are whole clusters, as in the
            Louvain method. That is quicker, but never cuts a cluster in two.
    """
    labels, hot = result, temperature > 0
    finer = [(graph, result)][:0]
    while True:
        n = len(labels)
        state[WORK] += uint64((2 + refining) * (len(graph[1]) + NODE_WORK * n))
        all_alone = renumber(labels) == n
        # From single nodes nearly every node moves, so each is simply visited twice. The moves on
        # the way back to the finest graph make up for what that misses.
        hasty = all_alone and not refining
        if hasty:
            order = fewest_edges_first(graph[0], state)
            move_nodes(graph, penalty, labels, order, state, keep_count, temperature, hasty)
        if all_alone or not refining or (hot and len(finer) > 0):
            move_nodes(graph, penalty, labels, _in_turn(n), state, keep_count, temperature, hasty)
        parts, count = labels, renumber(labels)
        if count == n:
            break
        if refining:
            order = shuffled(n, state) if hot else fewest_edges_first(graph[0], state)
            pieces = refine(graph, penalty, labels, order)
            n_pieces = renumber(pieces)
            if n_pieces < n:
                parts, count = pieces, n_pieces
        coarse = np.empty(count, np.int32)
        for i in range(n):
            coarse[uint32(parts[i])] = labels[i]
        finer.append((graph, parts))
        graph, labels = aggregate(graph, parts, count), coarse
    while len(finer) > 0:
        graph, parts = finer.pop()
        for i in range(len(parts)):
            parts[i] = labels[uint32(parts[i])]
        labels, order = parts, _in_turn(len(parts))
        move_nodes(graph, penalty, labels, order, state, keep_count, temperature, False)
    for i in range(len(result)):
        result[i] = labels[i]
    renumber(result)


@kernel
def _in_turn(n: int) -> Ints:
    order = np.empty(n, np.int32)
    for i in range(n):
        order[i] = i
    return order


@kernel
def renumber(labels: Ints) -> int:
    """Number the clusters from 0 by their first nodes, in place, and count them."""
    numbers = np.zeros(len(labels), np.int32)
    count = 0
    for i in range(len(labels)):
        c = uint32(labels[i])
        new = numbers[c] == 0
        count += new
        numbers[c] += count * new
        labels[i] = numbers[c] - 1
    return count


@kernel
def aggregate(graph: Arrays, parts: Ints, count: int) -> Arrays:
    """The graph with one node for each of the `count` parts, numbered by their first nodes."""
    if count == len(parts):
        return graph
    room = min(len(graph[1]), count * count) + 1
    starts, ends, weights = np.zeros(count + 1, np.int32), np.empty(room, np.int32), np.empty(room)
    totals = np.zeros((len(graph[3]), count))
    filled = _fill_aggregate(graph, parts, (starts, ends, weights, totals))
    return starts, ends[:filled], weights[:filled], totals


def aggregated(graph: Arrays, parts: Ints, count: int) -> Arrays:
    """`aggregate`, for a caller in Python."""
    room = len(graph[1]) + 1
    starts, ends, weights = np.zeros(count + 1, np.int32), np.empty(room, np.int32), np.empty(room)
    totals = np.zeros((len(graph[3]), count))
    filled = _fill_aggregate(graph, parts, (starts, ends, weights, totals))
    return frozen(starts), frozen(ends[:filled]), frozen(weights[:filled]), frozen(totals)


@kernel
def _fill_aggregate(graph: Arrays, parts: Ints, coarse: Arrays) -> int:
    starts, ends, weights, node_weights = graph
    new_starts, new_ends, new_weights, totals = coarse
    (sides, count), n, mask = totals.shape, len(parts), weight_mask(weights)
    first, following = np.zeros(count, np.int32), np.empty(n, np.int32)
    links, listed = np.zeros(count), np.zeros(count, np.int32)
    for node in range(n - 1, -1, -1):
        i, c = uint32(node), uint32(parts[uint32(node)])
        following[i], first[c] = first[c], node + 1
        for side in range(sides):
            totals[side, c] += node_weights[side, i]
    if 16 * count * count <= len(ends):
        return _fill_from_table(graph, parts, coarse)
    filled = 0
    for part in range(count):
        # A part counts as listed in its own row, which leaves out the diagonal.
        listed[part], member = part + 1, first[part]
        while member:
            i = uint32(member - 1)
            for arc in range(uint64(starts[i]), uint64(starts[i + 1])):
                c = uint32(parts[uint32(ends[arc])])
                new_ends[uint32(filled)] = c
                filled += listed[c] != part + 1
                listed[c] = part + 1
                links[c] += weights[arc & mask]
            member = following[i]
        links[part] = 0
        for arc in range(uint64(new_starts[part]), uint64(filled)):
            new_weights[arc] = links[uint32(new_ends[arc])]
            links[uint32(new_ends[arc])] = 0
        new_starts[part + 1] = filled
    return filled


@kernel
def _fill_from_table(graph: Arrays, parts: Ints, coarse: Arrays) -> int:
    """The edges between a few large parts, from a table of all pairs.

    Most arcs then add to the same entry as the arc before, and the processor would have to wait for
    each sum in turn. So each entry is kept as four partial sums.
    """
    starts, ends, weights, _ = graph
    new_starts, new_ends, new_weights, _ = coarse
    count, mask = len(new_starts) - 1, weight_mask(weights)
    table, filled = np.zeros((count, count, 4)), 0
    for i in range(len(parts)):
        a = uint32(parts[i])
        for arc in range(uint64(starts[i]), uint64(starts[i + 1])):
            table[a, uint32(parts[uint32(ends[arc])]), arc & uint64(3)] += weights[arc & mask]
    for row in range(count):
        for b in range(count):
            link = table[row, b, 0] + table[row, b, 1] + table[row, b, 2] + table[row, b, 3]
            new_ends[filled], new_weights[filled] = b, link
            filled += (link != 0) & (row != b)
        new_starts[row + 1] = filled
    return filled


@kernel
def merge_clusters(
    graph: Arrays,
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
    and their tally is the next rows of `tallies`.
    """
    graph = aggregate(graph, labels, len(tally))
    into, changes, used = _in_turn(len(tally)), 0, 0
    for penalty in penalties:
        n = len(tally)
        if len(graph[1]) == 0:
            break
        parts = _in_turn(n)
        move_nodes(graph, penalty, parts, shuffled(n, state), state, False, 0.0, False)
        if renumber(parts) == n:
            continue
        # A cluster that others have joined may have left them, so that they are not connected.
        merged = tallies[used : used + n]
        count = connect(graph, parts, merged)
        count_members(merged[:count], parts, tally)
        for c in range(len(into)):
            merged_into[changes, c] = into[c] = parts[into[c]]
        tally, counts[changes] = merged[:count], count
        changes, used = changes + 1, used + count
        graph = aggregate(graph, parts, count)
    return changes


@kernel
def connect(graph: Arrays, labels: Ints, tally: Floats) -> int:
    """Make each connected piece of a cluster a cluster, numbered by first nodes, and count them.

    Only positive edges connect, so that never lowers the objective. The first rows of `tally` then
    describe the clusters.
    """
    starts, ends, weights, node_weights = graph
    w, v, parents = node_weights[0], node_weights[-1], _spanning_trees(graph, labels)
    count = 0
    for i in range(len(labels)):
        if parents[i] == i:
            labels[i] = count
            for column in range(FIRST):
                tally[count, column] = 0
            tally[count, FIRST] = i
            count += 1
        labels[i] = labels[parents[i]]
    for i in range(len(labels)):
        c, first, last = uint32(labels[i]), uint64(starts[i]), uint64(starts[i + 1])
        if count > 1:
            tally[c, INNER] += inside_and_outside(ends, weights, labels, c, first, last)[0]
        tally[c, SIZE] += 1
        tally[c, VOLUME] += w[i]
        tally[c, IN_VOLUME] += v[i]
        tally[c, SQUARES] += w[i] * v[i]
    if count == 1:
        total = 0.0
        for weight in weights:
            total += weight
        tally[0, INNER] = total * len(ends) if len(weights) == 1 else total
    return count


@kernel
def _spanning_trees(graph: Arrays, labels: Ints) -> Ints:
    """A tree for each piece, in which every node but the first points to an earlier one.

    Each node joins one earlier neighbour. Once a node has reached its cluster's largest tree, its
    other edges are not read: they are seen from their other ends (Sutton, Ben-Nun and Barak, 2018).
    """
    starts, ends, weights, _ = graph
    n, mask = len(labels), weight_mask(weights)
    trees, sizes, largest = np.empty(n, uint32), np.zeros(n + 1, np.int32), np.empty(n, uint32)
    largest[:] = n
    for i in range(n):
        tree, own = uint32(i), uint32(labels[i])
        for arc in range(uint64(starts[i]), uint64(starts[i + 1])):
            j = uint32(ends[arc])
            if (j < i) & (labels[j] == own) & (weights[arc & mask] > 0):
                tree = trees[j]
                break
        trees[i] = tree
        sizes[tree] += 1
        largest[own] = tree if sizes[tree] > sizes[largest[own]] else largest[own]
    parents = trees.copy()
    for i in range(n):
        tree, own = trees[i], uint32(labels[i])
        if parents[tree] == parents[largest[own]]:
            continue
        for arc in range(uint64(starts[i]), uint64(starts[i + 1])):
            j = uint32(ends[arc])
            joins = (labels[j] == own) & (weights[arc & mask] > 0)
            if joins & (parents[trees[j]] != parents[tree]):
                a, b = tree, trees[j]
                # Rem's union, which shortens both paths as it climbs them.
                while parents[a] != parents[b]:
                    if parents[a] < parents[b]:
                        a, b = b, a
                    above, parents[a] = parents[a], parents[b]
                    if above == a:
                        break
                    a = above
                if parents[tree] == parents[largest[own]]:
                    break
    return parents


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
