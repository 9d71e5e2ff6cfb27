"""Graphs from pandas and Polars frames, which may hold a list of edges or a matrix."""

import sys
from collections.abc import Hashable
from typing import Any

import numpy as np

from graphcert._support.arrays import Ints
from graphcert._support.errors import InputError
from graphcert._support.text import listed
from graphcert._support.values import as_numbers, is_blank, is_instance
from graphcert.graphs.columns import (
    WIDEST_BARE_EDGES,
    Column,
    Weight,
    edge_columns,
    named_ends,
    names_weighted_edges,
)
from graphcert.graphs.counting import Counting
from graphcert.graphs.edge_lists import refuse_blank_ends
from graphcert.graphs.graph import Graph
from graphcert.graphs.matrices import from_matrix, looks_like_matrix
from graphcert.graphs.name_order import compact
from graphcert.graphs.two_mode import from_biadjacency, from_columns, is_plainly_two_mode


def from_frame(
    frame: Any,
    source: Column | None,
    target: Column | None,
    weight: Weight,
    counting: Counting,
    two_mode: bool | None = None,
) -> Graph:
    """The graph of a pandas or Polars table of edges, or of an adjacency matrix held in one."""
    names = list(frame.columns)
    pandas = is_instance(frame, "pandas", "DataFrame")
    series = [column for _, column in frame.items()] if pandas else frame.get_columns()
    if source is None and target is None:
        graph = None if two_mode is False else _two_mode_matrix(frame, series, bool(two_mode))
        if graph is None and not two_mode:
            rows = frame.index.tolist() if pandas and len(frame) == len(names) else None
            graph = _frame_matrix(names, rows, series, counting)
        if graph is not None:
            return graph.with_unit_weights() if weight is False else graph
    s, t, w, notes = edge_columns(names, lambda k: series[k].to_list(), source, target, weight)
    distinct, codes = (_pandas_codes if pandas else polars_codes)(series[s], series[t])
    is_guess = source is None and named_ends(names) is None
    if is_guess and any(isinstance(name, float) and name % 1 for name in distinct):
        raise InputError(
            f"The columns {listed([names[s], names[t]])} hold fractions, which are unlikely names "
            "of nodes. If they are, give source= and target=. If they are the places of points, "
            "give coordinates=."
        )
    weights = None if w is None else as_numbers(series[w].to_numpy(), "the edge weights")
    if len(set(map(str, distinct))) < len(distinct):
        raise InputError(
            'The ends hold the same name as a number and as text, such as 7 and "7". Give both '
            "columns one type."
        )
    i, j = codes.reshape(2, -1)
    headings = names[s], names[t]
    return from_columns(distinct, i, j, weights, headings, two_mode, counting).noted(*notes)


def _two_mode_matrix(frame: Any, series: list[Any], told: bool) -> Graph | None:
    """The graph if the rows are one side and the columns the other, as in `pandas.crosstab`.

    Args:
        told: The user has said that it is two-mode data, which may still be a table of edges.
    """
    columns, pandas = list(frame.columns), is_instance(frame, "pandas", "DataFrame")
    numeric = [column[:1].to_numpy().dtype.kind in "buif" for column in series]
    if len(series) < 2 or named_ends(columns) or not all(numeric[1:]):
        return None
    wide = len(series) > WIDEST_BARE_EDGES
    if not numeric[0]:
        if not (told and wide):
            return None
        rows, columns, series = series[0].to_list(), columns[1:], series[1:]
    else:
        rows = frame.index.tolist() if pandas else list(range(len(frame)))
    # A pivot table names both of its axes.
    crossed = pandas and None not in (frame.index.name, frame.columns.name)
    named = pandas and frame.index.dtype.kind not in "iu"
    if not (crossed or named or (told and wide)):
        return None
    matrix = np.column_stack([column.to_numpy() for column in series])
    if not told:
        disjoint = set(map(str, rows)).isdisjoint(map(str, columns))
        if not (disjoint and (crossed or is_plainly_two_mode(matrix))):
            return None
    if crossed and matrix.dtype.kind == "f":
        # It has NaN for the pairs that never occurred.
        matrix = np.where(np.isnan(matrix), 0, matrix)
    return from_biadjacency(matrix, rows, columns)


def _frame_matrix(
    names: list[Any], index: list[Any] | None, series: list[Any], counting: Counting
) -> Graph | None:
    """The rows are named by the index, by the first column or, like the columns, not at all."""
    n, ends_named = len(series[0]) if series else 0, named_ends(names) is not None
    if not series or (ends_named and not 2 < len(names) <= n + 1 <= len(names) + 1):
        return None
    if len(names) == n + 1 and _same_names(series[0].to_list(), names[1:]):
        index, names, series = series[0].to_list(), names[1:], series[1:]
    if any(column[:1].to_numpy().dtype.kind not in "buif" for column in series):
        return None
    if index is not None and not (n <= 3 and index == list(range(n))) and _same_names(index, names):
        column = dict(zip(map(str, names), series, strict=True))
        matrix = np.column_stack([column[str(name)].to_numpy() for name in index])
        return from_matrix(matrix, compact(index), counting)
    matrix = np.column_stack([column.to_numpy() for column in series])
    if names_weighted_edges(names):
        return None
    directed = bool(counting.directed)
    if index in (None, list(range(n))) and looks_like_matrix(matrix, ends_named, directed):
        return from_matrix(matrix, compact(names), counting)
    if ends_named:
        return None
    wide = len(names) > WIDEST_BARE_EDGES or len(names) == n > 3
    if wide or (len(names) > 2 and np.isin(matrix, (0, 1)).all()):
        raise InputError(
            f"A frame of {n:,} × {len(names):,} numbers is a matrix only if it is square, with the "
            "same names for rows and columns. If it lists edges, give source= and target=. If "
            "its rows and columns are nodes of two kinds, give two_mode=True."
        )
    return None


def _same_names(rows: list[Any], columns: list[Any]) -> bool:
    return len(rows) == len(columns) and sorted(map(str, rows)) == sorted(map(str, columns))


def _pandas_codes(sources: Any, targets: Any) -> tuple[list[Hashable], Ints]:
    codes, distinct = sys.modules["pandas"].concat([sources, targets]).factorize()
    refuse_blank_ends((codes < 0).any())
    return distinct.tolist(), codes


def polars_codes(sources: Any, targets: Any) -> tuple[list[Hashable], Ints]:
    """The distinct values of two series, and the position among them of each of their cells."""
    import polars as pl

    frames = [column.to_frame("end") for column in (sources, targets)]
    if not (sources.dtype.is_numeric() and targets.dtype.is_numeric()):
        frames = [frame.cast(pl.String) for frame in frames]
    ends = pl.concat(frames, how="vertical_relaxed")
    refuse_blank_ends(ends["end"].has_nulls())
    distinct = ends.unique()
    refuse_blank_ends(any(map(is_blank, distinct["end"])))
    codes = ends.join(distinct.with_row_index(), on="end", how="left", maintain_order="left")
    return distinct["end"].to_list(), codes["index"].to_numpy()
