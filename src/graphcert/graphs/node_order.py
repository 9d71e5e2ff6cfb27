"""An order of the nodes that comes from the graph's structure, not from names or from the input.

Searches and random starts depend on the order of the rows. Run on the graph in this order, they
give the same answer however the nodes were named or listed.

Colour refinement first tells the nodes apart. A breadth-first search then starts at the rarest
colour and takes neighbours in the order of their colours, which also keeps neighbours near each
other in memory. Names settle only the ties, between nodes whose surroundings look exactly alike.
Such nodes are nearly always interchangeable. Where they are not, names can still affect the order.
"""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from graphcert._support.arrays import Floats, Ints, frozen, read_only
from graphcert._support.compiled import kernel
from graphcert._support.hashing import mixed
from graphcert.graphs.colours import is_tied, refined_colours, with_symmetries_broken
from graphcert.graphs.graph import Graph
from graphcert.graphs.name_order import canonical_order

# The place of a node that the search has not reached, or has not yet sorted among its siblings.
UNSEEN, WAITING = -2, -1
# Regrouping so many alike neighbours of one node may read their edges half as many times.
MOST_REGROUPED = 256
# A graph counts as symmetric if this share of its nodes have a look-alike.
SYMMETRIC_SHARE = 0.9


class NodeOrder:
    """A graph with its nodes in structural order, and the way back.

    Args:
        values: Numbers for each node, such as counts or labels, that also tell nodes apart.
        ties: The rows in the order that settles ties. By default it is that of their names.
        patience: The refinement may take this many times its usual work.

    Attributes:
        graph: The reordered graph, whose nodes are called 0 to n − 1.
        rows: For each of its nodes, the row in the graph that was given.
        places: For each row of the graph that was given, its node in `graph`.
        by_name: The rows of the graph that was given, sorted by name or as in `ties`.
        colours: For each row, a number that it shares with the nodes that look like it.
        has_ties: Whether any nodes look alike.
    """

    def __init__(
        self,
        given: Graph,
        values: Sequence[Floats] = (),
        ties: Ints | None = None,
        patience: int = 1,
    ) -> None:
        n, A = given.n_nodes, given.adjacency
        if ties is None:
            named = not isinstance(given.nodes, range)
            ties = np.array(canonical_order(given.nodes)) if named else np.arange(n)
        self.by_name = ties
        self.colours = colours = refined_colours(given, values, patience)
        n_tied = int(np.count_nonzero(is_tied(colours)))
        self.has_ties = n_tied > 0
        if n_tied >= SYMMETRIC_SHARE * n:
            colours = with_symmetries_broken(given, colours, ties)
        by_colour = colours.argsort()
        _settle_ties(colours, ties, by_colour)

        arcs = read_only(A.indptr, np.int32), read_only(A.indices, np.int32)
        self.rows, self.places = np.empty((2, n), np.int32)
        _search(*arcs, colours, by_colour, self.rows, self.places)
        starts, ends = np.zeros(n + 1, np.int32), np.empty(A.nnz, np.int32)
        weights = np.empty(A.nnz if given.is_weighted else 0)
        _permute(*arcs, read_only(A.data, float), self.rows, self.places, starts, ends, weights)
        data = weights if given.is_weighted else A.data
        # A shallow copy spares SciPy's checks, which on a small graph cost more than all the rest.
        adjacency = copy.copy(A)
        adjacency.data, adjacency.indices, adjacency.indptr = data, ends, starts
        self.graph = Graph(adjacency, range(n))
        if not given.is_weighted:
            # What is known already need not cost three more passes over the edges.
            degrees = frozen((starts[1:] - starts[:-1]).astype(np.float64))
            vars(self.graph).update(degrees=degrees, is_weighted=False, is_signed=False)

    def ordered(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values for the rows of the given graph, put in structural order."""
        return np.asarray(values[self.rows])

    def restored(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values in structural order, put in the order of the given graph."""
        return np.asarray(values[self.places])


@kernel
def _settle_ties(colours: Ints, by_name: Ints, by_colour: Ints) -> None:
    """Put the nodes of each colour in the order of `by_name`. A stable sort is much slower."""
    n = len(colours)
    firsts, free, first = np.empty(n, uint32), np.empty(n, uint32), 0
    for k in range(n):
        first = first if colours[by_colour[k]] == colours[by_colour[first]] else k
        firsts[by_colour[k]], free[k] = first, k
    for i in by_name:
        by_colour[free[firsts[i]]] = i
        free[firsts[i]] += 1


@kernel
def _search(
    starts: Ints, ends: Ints, colours: Ints, by_colour: Ints, rows: Ints, places: Ints
) -> None:
    """Breadth-first order, with roots and neighbours taken in the order of `by_colour`.

    Neighbours of one colour are told apart by where their own neighbours were placed, so that one
    choice between two mirror images settles all the others.
    """
    n, low_half = len(rows), uint64(2**32 - 1)
    rank, keys, near = np.empty(n, uint64), np.empty(n, uint64), np.zeros(n, np.int32)
    for k in range(n):
        rank[by_colour[k]], places[k] = k, UNSEEN
    done = found = 0
    for root in by_colour:
        if places[root] == UNSEEN:
            rows[found], places[root] = root, found
            found += 1
        while done < found < n:
            i, first = rows[done], found
            for arc in range(uint64(starts[i]), uint64(starts[i + 1])):
                j = uint32(ends[arc])
                if places[j] == UNSEEN:
                    keys[found], places[j] = rank[j], WAITING
                    found += 1
            _shell_sort(keys, first, found)
            while first < found:
                last, colour = first + 1, colours[by_colour[keys[first]]]
                while last < found and colours[by_colour[keys[last]]] == colour:
                    last += 1
                if last - first > 1:
                    for k in range(first, last):
                        tied, total = by_colour[keys[k]], uint64(0)
                        for arc in range(uint64(starts[tied]), uint64(starts[tied + 1])):
                            total += mixed(uint64(max(places[ends[arc]], WAITING) - WAITING))
                        keys[k] |= total & ~low_half
                    _shell_sort(keys, first, last)
                    if 3 < last - first <= MOST_REGROUPED:
                        _regroup(starts, ends, colours, by_colour, keys[first:last], near)
                for k in range(first, last):
                    rows[k] = by_colour[keys[k] & low_half]
                    places[rows[k]] = k
                first = last
            done += 1


@kernel
def _regroup(
    starts: Ints, ends: Ints, colours: Ints, by_colour: Ints, keys: Ints, near: Ints
) -> None:
    """Sort nodes that are still tied by what they share with the first of them, then the next.

    Otherwise four alike nodes that form two pairs could come pair by pair, or interleaved.
    """
    low_half, first = uint64(2**32 - 1), 0
    while first < len(keys):
        last = first + 1
        while last < len(keys) and keys[last] ^ keys[first] <= low_half:
            last += 1
        if last - first > 2:
            chosen = by_colour[keys[first] & low_half]
            for arc in range(starts[chosen], starts[chosen + 1]):
                near[ends[arc]] = chosen + 1
            for k in range(first + 1, last):
                tied = by_colour[keys[k] & low_half]
                shared = uint64(near[tied] == chosen + 1)
                for arc in range(starts[tied], starts[tied + 1]):
                    shared += colours[ends[arc]] * uint64(near[ends[arc]] == chosen + 1)
                high_half = mixed((keys[k] & ~low_half) + shared) & ~low_half
                keys[k] = high_half | (keys[k] & low_half)
            _shell_sort(keys, first + 1, last)
            if keys[first + 1] ^ keys[last - 1] > low_half:
                last = first + 1
        first = last


@kernel
def _shell_sort(values: Ints, start: int, stop: int) -> None:
    """Most runs here hold a few values, and Numba's own sort allocates memory for each."""
    gap = stop - start
    while gap > 1:
        gap = max(gap * 4 // 9, 1)
        for k in range(start + gap, stop):
            value, place = values[k], k
            while place - gap >= start and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


@kernel
def _permute(
    starts: Ints,
    ends: Ints,
    weights: Floats,
    rows: Ints,
    places: Ints,
    new_starts: Ints,
    new_ends: Ints,
    new_weights: Floats,
) -> None:
    """Each node in turn enters itself in its neighbours' rows, which so come out sorted."""
    n = len(rows)
    filled = np.empty(n, uint32)
    for k in range(n):
        filled[rows[k]] = new_starts[k]
        new_starts[k + 1] = new_starts[k] + starts[rows[k] + 1] - starts[rows[k]]
    for k in range(n):
        for arc in range(uint64(starts[rows[k]]), uint64(starts[rows[k] + 1])):
            j = uint32(ends[arc])
            new_ends[filled[j]] = k
            if len(new_weights):
                new_weights[filled[j]] = weights[arc]
            filled[j] += uint32(1)
