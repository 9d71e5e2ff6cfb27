"""Graphs from pairs and dicts. Their nodes are put in canonical order."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.text import quoted
from graphcert._support.values import as_numbers, is_blank
from graphcert.graphs.columns import (
    Weight,
    weight_attribute,
)
from graphcert.graphs.counting import AS_DECLARED, Counting
from graphcert.graphs.graph import Graph
from graphcert.graphs.name_order import canonical
from graphcert.graphs.two_mode import from_biadjacency, from_columns


def from_coded_edges(
    names: Sequence[Hashable], ends: Ints, weights: Floats | None, counting: Counting
) -> Graph:
    """The graph of edges whose 2×m `ends` are positions in the distinct, unordered `names`."""
    nodes, rank = canonical(names)
    return counting.graph(nodes, rank[ends[0]], rank[ends[1]], weights)


def from_pairs(
    edges: Iterable[Any],
    weight: Weight,
    counting: Counting = AS_DECLARED,
    isolated: Iterable[Hashable] = (),
    two_mode: bool = False,
) -> Graph:
    """The graph of (u, v), (u, v, weight) or (u, v, attributes) items."""
    codes: dict[Any, int] = {}
    ends, weights = [], []
    for edge in edges:
        try:
            u, v, *rest = [edge] if isinstance(edge, str | bytes) else edge
            (given,) = rest or [None]
            ends.append((codes.setdefault(u, len(codes)), codes.setdefault(v, len(codes))))
        except (TypeError, ValueError):
            raise InputError(
                f"An edge must be (u, v) or (u, v, weight), not {quoted(edge)}. "
                "An adjacency matrix must be square."
            ) from None
        weights.append(given)
    if rows := [given for given in weights if isinstance(given, Mapping)]:
        key = weight_attribute(dict.fromkeys(key for row in rows for key in row), weight)
        weights = [given.get(key) if isinstance(given, Mapping) else given for given in weights]
    mentioned = len(codes)
    for node in isolated:
        codes.setdefault(node, len(codes))
    names = [node.item() if isinstance(node, np.number | np.str_) else node for node in codes]
    refuse_blank_ends(any(map(is_blank, names)))
    numbers = None if weight is False else optional_weights(weights)
    i, j = np.array(ends, np.int32).reshape(-1, 2).T
    return from_columns(
        names, i, j, numbers, None, two_mode, counting, range(mentioned, len(names))
    )


def from_two_mode_object(data: Any, weight: Weight, counting: Counting = AS_DECLARED) -> Graph:
    """Pairs with a node of each side, or a matrix with one side as rows and one as columns."""
    if getattr(data, "ndim", 0) == 2:
        graph = from_biadjacency(data, *map(range, data.shape))
        return graph.with_unit_weights() if weight is False else graph
    if isinstance(data, list | tuple | set | Iterator):
        return from_pairs(data, weight, counting, two_mode=True)
    raise InputError("two_mode=True needs a table of edges, a list of pairs or a matrix.")


def optional_weights(weights: Sequence[Any]) -> Floats | None:
    """The weights with 1 for an edge that has none, or None if no edge has one."""
    if all(weight is None for weight in weights):
        return None
    return as_numbers([1 if weight is None else weight for weight in weights], "the edge weights")


def from_mapping(neighbours: Mapping[Any, Any], weight: Weight, counting: Counting) -> Graph:
    """The graph of {u: [v, ...]}, {u: {v: weight}} or {(u, v): weight}."""
    if neighbours and not any(isinstance(value, Iterable) for value in neighbours.values()):
        items = neighbours.items()
        return from_pairs(
            ((*e, w) if isinstance(e, tuple) else e for e, w in items), weight, counting
        )
    if any(isinstance(row, str) or not isinstance(row, Iterable) for row in neighbours.values()):
        raise InputError("A dict must give each node a list, set or dict of its neighbours.")

    def node(v: Any) -> Any:
        """JSON turns the keys into text, and leaves the numbers in the lists."""
        return str(v) if isinstance(v, int) and v not in neighbours and str(v) in neighbours else v

    edges = (
        (u, node(v), row[v] if isinstance(row, Mapping) else None)
        for u, row in neighbours.items()
        for v in row
    )
    return from_pairs(edges, weight, counting, isolated=neighbours)


def refuse_blank_ends(found: bool) -> None:
    if found:
        raise InputError(
            "An edge has None or NaN for an end. If a node is named NA or null, pass the file's "
            "path in place of a frame, or read it with keep_default_na=False."
        )
