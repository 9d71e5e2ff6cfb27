"""From a map and its tables to a column of numbers for each of the scan's arguments."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.text import counted, listed
from graphcert._support.values import is_instance
from graphcert.graph_input import as_graph
from graphcert.graphs.align import NodeValues
from graphcert.graphs.columns import named_ends, word
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.graphs.joins import FrameTable, Table, has_column, joined
from graphcert.graphs.maps import coordinate_columns, one_row_for_each_shape
from graphcert.graphs.reader_names import name_columns
from graphcert.scan_statistic.strata import (
    Records,
    refuse_copied_rows,
    require_parts,
    standardised,
    totals,
)

# The column that joins the two halves of a GeoDataFrame with several rows for each area.
_AREA = "graphcert area"


class Inputs(NamedTuple):
    """A graph, its columns by argument, and the population if `expected` has taken its place."""

    graph: Graph
    columns: dict[str, NodeValues]
    population: NodeValues = None


def read_inputs(
    source: GraphLike,
    columns: Mapping[str, NodeValues],
    table: Any,
    population_table: Any,
    node: str | None,
    strata: str | Sequence[str] | None,
    labels: NodeValues,
) -> Inputs:
    """Join the tables to the graph, and standardise. `scan` describes the arguments."""
    given = {what: column for what, column in columns.items() if column is not None}
    strata = [strata] if isinstance(strata, str) else strata
    named = [column for column in given.values() if isinstance(column, str)] + list(strata or ())
    if table is None and strata is not None and is_instance(source, "geopandas", "GeoDataFrame"):
        # A long table that was merged with its map.
        source, table = one_row_for_each_shape(source, named, _AREA)
        node = _AREA
    graph = _as_graph(source, list(given.values()), named)
    if table is None and population_table is None and strata is None:
        return Inputs(graph, given)
    if not all(isinstance(column, str) for column in given.values()):
        raise InputError("With a table or strata, give each column by its name.")
    join = _Join(graph, named, node, labels)
    first = join.add(table)
    second = first if population_table is None else join.add(population_table)
    records, graph = {}, join.graph
    if "cases" not in given and "values" not in given and first is not second:
        records["cases"] = _records(first, np.ones(len(first[1])), strata or ())
        graph = _noted(graph, f"Each of the {counted(len(first[1]), 'row')} is one case.")
    for what, column in given.items():
        home = second if what in ("population", "expected", "variance") else first
        if has_column(home[0], column) or not has_column(FrameTable(graph.attributes), column):
            records[what] = _records(home, home[0].numbers(column), strata or ())
            if strata is None and (first is second or what != "cases"):
                _refuse_repeats(graph, home[1])
            elif what != "cases":
                require_parts(records[what], what)
    if strata and first is second and set(records) == {"cases", "population"}:
        refuse_copied_rows(records["cases"], records["population"], graph)
    return _summed(graph, given, records, strata, absent_is_zero=first is not second)


def _as_graph(source: GraphLike, columns: Sequence[NodeValues], named: Sequence[str]) -> Graph:
    """The graph, where the data may show that a table or an array is a map of points."""
    if isinstance(source, np.ndarray) and source.shape[1:] == (2,) and source.dtype.kind in "iuf":
        # Whole coordinates look like edges, but those would have another number of nodes.
        lengths = {len(column) for column in columns if np.ndim(column) == 1}
        if lengths == {len(source)} != {len(np.unique(source))} and len(source) > 2:
            return as_graph(source, coordinates=(1, 2))
    is_frame = any(is_instance(source, library, "DataFrame") for library in ("pandas", "polars"))
    if is_frame and named and not is_instance(source, "geopandas", "GeoDataFrame"):
        headings = list(source.columns)
        if named_ends(headings) is None and (coordinates := coordinate_columns(headings)):
            return as_graph(source, coordinates=coordinates)
    return as_graph(source).unweighted()


class _Join:
    """A graph that gains the nodes, names and coordinates of each table that is joined to it."""

    def __init__(self, graph: Graph, data: list[str], node: str | None, labels: Any) -> None:
        self.graph, self._data, self._node = graph, data, node
        self._labels = labels if isinstance(labels, str) else None

    def add(self, source: Any) -> tuple[Table, Ints]:
        """The table, and the node of each row. Without a table, the graph's attributes."""
        if source is None:
            return FrameTable(self.graph.attributes), np.arange(self.graph.n_nodes)
        if isinstance(source, str | os.PathLike):
            from graphcert.files.read.rows import read_rows

            source = read_rows(source, headings=self._data)
        source = getattr(source, "rows", source) if hasattr(source, "path") else source
        table = source if isinstance(source, Table) else FrameTable(source)
        graph, rows = joined(self.graph, table, self._node, self._data)
        attributes = dict(graph.attributes)
        # These may name and place the nodes in pictures.
        axes = coordinate_columns(table.columns) or ()
        wanted = (*axes, *name_columns(table.columns))
        for heading in table.columns:
            if heading in wanted or word(heading) == word(self._labels):
                cells = table.numbers(heading).tolist() if heading in axes else table.text(heading)
                by_row = dict(zip(rows.tolist(), cells, strict=True))
                attributes.setdefault(heading, tuple(map(by_row.get, range(graph.n_nodes))))
        attributes.pop(_AREA, None)
        self.graph = replace(graph, attributes=attributes, notes=(*graph.notes, *table.notes))
        return table, rows


def _records(home: tuple[Table, Ints], numbers: Floats, strata: Sequence[str]) -> Records:
    table, rows = home
    levels = [[(cell or "").strip().casefold() for cell in table.text(name)] for name in strata]
    return Records(rows, list(zip(*levels, strict=True)) if strata else [()] * len(rows), numbers)


def _refuse_repeats(graph: Graph, rows: Ints) -> None:
    if twice := [graph.nodes[i] for i in np.flatnonzero(np.bincount(rows) > 1).tolist()]:
        raise InputError(
            f"The table has several rows for {listed(twice)}. Adjust for the columns that tell "
            "them apart with --strata age,sex or the like, or add the rows up with --strata none "
            "(in Python, strata=['age', 'sex'] or strata=[])."
        )


def _summed(
    graph: Graph,
    given: Mapping[str, str],
    records: dict[str, Records],
    strata: Sequence[str] | None,
    absent_is_zero: bool,
) -> Inputs:
    n = graph.n_nodes
    if strata is not None and "values" in given:
        raise InputError("Values cannot be added up over strata. Give cases and a population.")
    if strata:
        if set(records) != {"cases", "population"} or len(given) > 2:
            raise InputError("Strata need cases and a population for each stratum, and no more.")
        cases, expected, population, notes = standardised(
            records["cases"], records["population"], n
        )
        graph = _noted(graph, f"Expected counts are adjusted for {listed(strata)}.", *notes)
        return Inputs(graph, {"cases": cases, "expected": expected}, population)
    columns: dict[str, NodeValues] = {**given, **{k: totals(v, n) for k, v in records.items()}}
    if absent_is_zero and "cases" in records:
        columns["cases"][np.bincount(records["cases"].nodes, minlength=n) == 0] = 0
    return Inputs(graph, columns)


def _noted(graph: Graph, *notes: str) -> Graph:
    return replace(graph, notes=(*graph.notes, *notes))
