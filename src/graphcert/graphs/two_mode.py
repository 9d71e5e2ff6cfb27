"""Two-mode data, such as users and items, where every edge joins a node of each side.

The same name on both sides is two nodes. All names then get their side's heading, as in "user:7".
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.text import listed, quoted
from graphcert.graphs.columns import WIDEST_BARE_EDGES, named_ends, twin_ends
from graphcert.graphs.counting import AS_DECLARED, Counting
from graphcert.graphs.graph import Graph
from graphcert.graphs.limits import require_graph_size
from graphcert.graphs.name_order import canonical, is_integer

_NO_KIND = {"id", "ids", "idx", "index", "key", "code", "no", "nr", "number", "name"}


def from_columns(
    names: Sequence[Hashable],
    i: Ints,
    j: Ints,
    weights: Floats | None,
    headings: tuple[Any, Any] | None,
    two_mode: bool | None,
    counting: Counting,
    isolated: ArrayLike = (),
) -> Graph:
    """The graph of edges whose ends are positions in `names`, which may have others too.

    Args:
        headings: Those of the two columns, if they have any.
        two_mode: What the user or the file has said, if anything.
        isolated: The positions of nodes without edges. They count to the first column.
    """
    left, right = seen = np.zeros((2, len(names)), bool)
    left[i], right[j], left[np.asarray(isolated, int)] = True, True, True
    shared = left & right
    if two_mode is None and headings and _name_two_kinds(*headings):
        two_mode = _settled([names[k] for k in np.flatnonzero(shared).tolist()], headings)
    if two_mode and shared.any():
        (first, a), (second, b) = (_ranked(names, side) for side in seen)
        return _apart(first, second, a[i], b[j], weights, headings or ("left", "right"), counting)
    nodes, rank = _ranked(names, left | right)
    graph = counting.graph(nodes, rank[i], rank[j], weights)
    return with_sides(graph, np.isin(range(len(nodes)), rank[right])) if two_mode else graph


def from_biadjacency(matrix: Any, rows: Sequence[Hashable], columns: Sequence[Hashable]) -> Graph:
    """The graph of a matrix with a row for each node of one side and a column for the other's."""
    if matrix.dtype.kind not in "buif":
        raise InputError(f"A matrix must hold real numbers, not {matrix.dtype}.")
    require_graph_size(sum(matrix.shape), 0)
    entries = sparse.coo_array(matrix.astype(np.float64))
    return _apart(rows, columns, entries.row, entries.col, entries.data, ("row", "column"))


def is_plainly_two_mode(matrix: Any) -> bool:
    """Whether an array can only be the links between two sides.

    A narrow one may list edges, and one with negative entries is more likely a table of features.
    """
    if matrix.ndim != 2 or matrix.shape[0] == matrix.shape[1] or matrix.dtype.kind not in "buif":
        return False
    if isinstance(matrix, np.ndarray):
        return bool(min(matrix.shape) > WIDEST_BARE_EDGES and matrix.min() >= 0)
    return bool(min(matrix.shape))


def with_sides(graph: Graph, second: ArrayLike) -> Graph:
    """Record which nodes are on the second side."""
    sides = np.asarray(second).astype(np.int8)
    i, j, _ = graph.edges_as_given()
    if (within := np.flatnonzero(sides[i] == sides[j])).size:
        ends = [graph.nodes[end[within[0]]] for end in (i, j)]
        raise InputError(f"It is declared two-mode, but joins {listed(ends)} on the same side.")
    return replace(graph, sides=sides)


def with_marked_sides(graph: Graph) -> Graph:
    """Record the sides that NetworkX's attribute "bipartite" or igraph's "type" marks.

    Marks that show two sides but do not fit the edges get a note.
    """
    notes = []
    for key in ("bipartite", "type") if graph.n_edges else ():
        marks = graph.attributes.get(key, ())
        if not all(mark in (0, 1, None) for mark in marks) or not {0, 1} <= set(marks):
            continue
        sides = np.array([-1 if mark is None else mark for mark in marks], np.int8)
        i, j, _ = graph.edges_as_given()
        if (sides < 0).any():
            cause = f"{quoted(graph.nodes[int(sides.argmin())])} has no such mark"
        elif (within := np.flatnonzero(sides[i] == sides[j])).size:
            ends = [graph.nodes[end[within[0]]] for end in (i, j)]
            cause = f"an edge joins {listed(ends)} on one side"
        else:
            return replace(graph, sides=sides)
        if key == "bipartite":
            notes.append(f"The graph is taken as one-mode despite its attribute {key!r}: {cause}.")
    return graph.noted(*notes)


def _name_two_kinds(first: Any, second: Any) -> bool:
    """True of user and item, but not of from and to, home_team and away_team, or x and y."""
    a, b = (
        {term.casefold() for term in re.findall(r"[A-Z]{2,}|[^\W\d_][^\W\dA-Z_]+", str(heading))}
        - _NO_KIND
        for heading in (first, second)
    )
    paired = named_ends([first, second]) or twin_ends([first, second])
    return bool(a or b) and a.isdisjoint(b) and not paired


def _settled(shared: list[Hashable], headings: tuple[Any, Any]) -> bool:
    """A word in both columns is one node. A number may be, or each side counts for itself."""
    if shared and all(is_integer(str(name).removesuffix(".0")) for name in shared):
        raise InputError(
            f"The columns {listed(headings)} both hold {quoted(shared[0])}. Say whether that is "
            "one node with --one-mode, or two of different kinds with --two-mode (in Python, "
            "two_mode=)."
        )
    return not shared


def _ranked(names: Sequence[Hashable], chosen: Any) -> tuple[Sequence[Hashable], Ints]:
    """The chosen names in canonical order, and where each of `names` is among them."""
    used = np.flatnonzero(chosen)
    rank = np.zeros(len(names), np.int32)
    nodes, rank[used] = canonical([names[k] for k in used.tolist()])
    return nodes, rank


def _apart(
    first: Sequence[Hashable],
    second: Sequence[Hashable],
    i: Ints,
    j: Ints,
    weights: Floats | None,
    headings: tuple[Any, Any],
    counting: Counting = AS_DECLARED,
) -> Graph:
    nodes, notes = (*first, *second), []
    if not set(first).isdisjoint(second):
        nodes = tuple(f"{headings[k >= len(first)]}:{node}" for k, node in enumerate(nodes))
        notes.append(f"The two sides share names, so each has a prefix, as in {quoted(nodes[0])}.")
    graph = counting.graph(nodes, i, j + len(first), weights)
    return with_sides(graph, np.arange(len(nodes)) >= len(first)).noted(*notes)
