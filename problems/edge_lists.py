"""Graphs from pairs, dicts and data frames. Their nodes are put in canonical order."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphcert.problems.arrays import Floats, Ints
from graphcert.problems.columns import Column, Weight, edge_columns, named_ends
from graphcert.problems.errors import InputError
from graphcert.problems.graph import Graph
from graphcert.problems.matrices import from_matrix, looks_like_matrix
from graphcert.problems.names import canonical, compact, quoted
from graphcert.problems.values import as_numbers, is_blank, is_instance


def from_coded_edges(names: Sequence[Hashable], ends: Ints, weights: Floats | None) -> Graph:
    """The graph of edges whose 2×m `ends` are positions in the distinct, unordered `names`."""
    nodes, rank = canonical(names)
    return Graph.from_edges(nodes, rank[ends[0]], rank[ends[1]], weights)


def from_pairs(edges: Iterable[Any], weight: Weight, isolated: Iterable[Hashable] = ()) -> Graph:
    """The graph of (u, v), (u, v, weight) or (u, v, attributes) items."""
    codes: dict[Any, int] = {}
    ends, weights = [], []
    for edge in edges:
        try:
            u, v, *rest = () if isinstance(edge, str | bytes) else edge
            (given,) = rest or [None]
            ends.append((codes.setdefault(u, len(codes)), codes.setdefault(v, len(codes))))
        except (TypeError, ValueError):
            raise InputError(
                f"An edge must be (u, v) or (u, v, weight), not {quoted(edge)}. "
                "An adjacency matrix must be square."
            ) from None
        weights.append(given.get(weight or "weight") if isinstance(given, Mapping) else given)
    for node in isolated:
        codes.setdefault(node, len(codes))
    names = [node.item() if isinstance(node, np.number | np.str_) else node for node in codes]
    _refuse_blanks(any(map(is_blank, names)))
    numbers = None if weight is False else optional_weights(weights)
    return from_coded_edges(names, np.array(ends, np.int32).reshape(-1, 2).T, numbers)


def optional_weights(weights: Sequence[Any]) -> Floats | None:
    """The weights with 1 for an edge that has none, or None if no edge has one."""
    if all(weight is None for weight in weights):
        return None
    return as_numbers([1 if weight is None else weight for weight in weights], "the edge weights")


def from_mapping(neighbours: Mapping[Any, Any], weight: Weight) -> Graph:
    """The graph of {u: [v, ...]}, {u: {v: weight}} or {(u, v): weight}."""
    if neighbours and not any(isinstance(value, Iterable) for value in neighbours.values()):
        items = neighbours.items()
        return from_pairs(((*e, w) if isinstance(e, tuple) else e for e, w in items), weight)
    if any(isinstance(row, str) or not isinstance(row, Iterable) for row in neighbours.values()):
        raise InputError("A dict must give each node a list, set or dict of its neighbours.")
    edges = (
        (u, v, row[v] if isinstance(row, Mapping) else None)
        for u, row in neighbours.items()
        for v in row
    )
    return from_pairs(edges, weight, isolated=neighbours)


def from_frame(
    frame: Any, source: Column | None, target: Column | None, weight: Weight, directed: bool
) -> Graph:
    """The graph of a pandas or Polars table of edges, or of an adjacency matrix held in one."""
    names = list(frame.columns)
    pandas = is_instance(frame, "pandas", "DataFrame")
    series = [column for _, column in frame.items()] if pandas else frame.get_columns()
    if source is None and target is None:
        rows = list(frame.index) if pandas else None
        if (graph := _frame_matrix(names, rows, series, directed)) is not None:
            return graph.unweighted() if weight is False else graph
    s, t, w, notes = edge_columns(names, lambda k: series[k].to_list(), source, target, weight)
    distinct, codes = (_pandas_codes if pandas else _polars_codes)(series[s], series[t])
    weights = None if w is None else as_numbers(series[w].to_numpy(), "the edge weights")
    graph = from_coded_edges(distinct, codes.reshape(2, -1), weights)
    return replace(graph, notes=(*notes, *graph.notes))


def _frame_matrix(
    names: list[Any], index: list[Any] | None, series: list[Any], directed: bool
) -> Graph | None:
    """The rows are named by the index, by the first column or, like the columns, not at all."""
    n = len(series[0]) if series else 0
    if n == 0 or len(names) not in (n, n + 1):
        return None
    if len(names) == n + 1:
        index, names, series = series[0].to_list(), names[1:], series[1:]
    columns = [str(name) for name in names]
    bare = index is None or (len(series) == n and index == list(range(n)) and n <= 3)
    named = index is not None and sorted(map(str, index)) == sorted(columns)
    if not named and (named_ends(names) or index not in (None, list(range(n)))):
        return None
    if index is not None and named:
        position = {name: k for k, name in enumerate(columns)}
        names, series = index, [series[position[str(name)]] for name in index]
    try:
        matrix = np.column_stack([column.to_numpy() for column in series]).astype(np.float64)
    except (TypeError, ValueError):
        return None
    if (bare or not named) and not looks_like_matrix(matrix):
        return None
    return from_matrix(matrix, compact(names), directed)


def _pandas_codes(sources: Any, targets: Any) -> tuple[list[Hashable], Ints]:
    codes, distinct = sys.modules["pandas"].concat([sources, targets]).factorize()
    _refuse_blanks((codes < 0).any())
    return distinct.tolist(), codes


def _polars_codes(sources: Any, targets: Any) -> tuple[list[Hashable], Ints]:
    import polars as pl

    frames = [column.to_frame("end") for column in (sources, targets)]
    if not (sources.dtype.is_numeric() and targets.dtype.is_numeric()):
        frames = [frame.cast(pl.String) for frame in frames]
    ends = pl.concat(frames, how="vertical_relaxed")
    _refuse_blanks(ends["end"].has_nulls())
    distinct = ends.unique()
    _refuse_blanks(any(map(is_blank, distinct["end"])))
    codes = ends.join(distinct.with_row_index(), on="end", how="left", maintain_order="left")
    return distinct["end"].to_list(), codes["index"].to_numpy()


def _refuse_blanks(found: bool) -> None:
    if found:
        raise InputError(
            "An edge has None or NaN for an end. If a node is named NA or null, pass the file's "
            "path in place of a frame, or read it with keep_default_na=False."
        )
