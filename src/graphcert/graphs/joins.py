"""Join a table, in which a node may have several rows, to a graph by the names of the nodes."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.text import counted, listed, quoted
from graphcert._support.values import as_numbers, is_blank
from graphcert.graphs.columns import Column, find_column, word
from graphcert.graphs.graph import Graph
from graphcert.graphs.maps import Map, as_text


@runtime_checkable
class Table(Protocol):
    """Columns of text or numbers, from a file or from memory."""

    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def notes(self) -> tuple[str, ...]: ...

    def numbers(self, column: Column) -> Floats: ...

    def text(self, column: Column) -> list[str | None]: ...


class FrameTable:
    """A pandas or Polars data frame, or a dict of columns, as a `Table`."""

    notes = ()

    def __init__(self, frame: Any) -> None:
        if any(getattr(getattr(frame, "index", None), "names", ())):
            frame = frame.reset_index(allow_duplicates=True)
        if not isinstance(frame, Mapping) and not hasattr(frame, "columns"):
            raise InputError(f"A table is a data frame or a path, not a {type(frame).__name__}.")
        self._frame, self._keys = frame, list(getattr(frame, "columns", frame))
        self.columns = tuple(map(str, self._keys))

    def numbers(self, column: Column) -> Floats:
        return as_numbers(self._cells(column), f"the column {quoted(column)}")

    def text(self, column: Column) -> list[str | None]:
        return [None if is_blank(cell) else as_text(cell) for cell in self._cells(column)]

    def _cells(self, column: Column) -> list[Any]:
        return list(self._frame[self._keys[find_column(self.columns, column)]])


def has_column(table: Table, column: str) -> bool:
    return word(column) in map(word, table.columns)


def joined(
    graph: Graph, table: Table, node: Column | None, data: Collection[str]
) -> tuple[Graph, Ints]:
    """The graph with the nodes that only the table has, and the node of each row."""
    return _with_new_nodes(graph, *matching_names(graph, table, node, data))


def matching_names(
    graph: Graph, table: Table, node: Column | None, data: Collection[str]
) -> tuple[str, list[str | None], dict[str, int]]:
    """The heading and cells of the table's column of names, and the graph's row for each name.

    A map may have several columns that could name its areas. Of these and the table's columns, the
    pair with the most names in common is taken.

    Args:
        node: The table's column of names, if the user has said.
        data: The columns that hold data, and so no names.
    """
    skipped = {"", "geometry", *map(word, data)}
    headings = [name for name in table.columns if word(name) not in skipped]
    if node is not None:
        headings = [table.columns[find_column(table.columns, node)]]
    matches, namings = [], _namings(graph, skipped)
    for heading in headings:
        try:
            cells = table.text(heading)
        except InputError:
            if node is not None:
                raise
            continue
        names = set(cells) - {None}
        for own_heading, own in namings.items():
            common = len(names & own.keys())
            # Row numbers from 0 and from 1 have nearly all their names in common.
            needed = len(names) if own_heading == "#" else min(len(names) / 2, len(own))
            if common and common >= needed:
                is_text = not all(name.isdecimal() for name in own)
                rank = common, word(heading) == word(own_heading), is_text
                matches.append((rank, heading, cells, own))
    if not matches:
        first = listed(list(dict.fromkeys(table.text(headings[0]))), 3) if headings else "nothing"
        in_words = (own for own in namings.values() if any(name.isalpha() for name in own))
        shown = listed(next(in_words, graph.nodes), 3)
        raise InputError(
            f"No column of the table names the nodes. The graph has {shown}, and "
            f"the table has {first}. Names are text and must match, with their zeros in front and "
            "their letter case. --node and --names (node= and names=) choose the columns."
        )
    rank, heading, cells, own = max(matches, key=lambda match: match[0])
    rows = [own.get(cell or "") for cell in cells]
    for other_rank, other, other_cells, other_own in matches:
        if other_rank == rank and [other_own.get(cell or "") for cell in other_cells] != rows:
            raise InputError(
                f"The table matches the graph in several ways, by {listed({heading, other})}. "
                "Choose its column with --node, and give the map's column the same heading."
            )
    return heading, cells, own


def _namings(graph: Graph, skipped: Collection[str]) -> dict[str, dict[str, int]]:
    """The row of each name, for the nodes' own names and each column of a map that could serve."""
    names = list(map(as_text, graph.nodes))
    is_map = isinstance(graph, Map)
    counted = is_map and set(names) - {"0", str(len(names))} == set(map(str, range(1, len(names))))
    columns: dict[str, Sequence[Any]] = {"#" if counted else "": names}
    if is_map:
        columns |= {
            key: cells for key, cells in graph.attributes.items() if word(key) not in skipped
        }
    namings = {}
    for heading, cells in columns.items():
        known = [(as_text(cell), row) for row, cell in enumerate(cells) if not is_blank(cell)]
        if len(rows := dict(known)) == len(known):
            namings[heading] = rows
    return namings


def _with_new_nodes(
    graph: Graph, heading: str, cells: list[str | None], own: dict[str, int]
) -> tuple[Graph, Ints]:
    if None in cells:
        blank = counted(cells.count(None), "row")
        raise InputError(f"The column {quoted(heading)} names no node in {blank}.")
    used = set(cells)
    unused = {_loosely(name): name for name in own if name not in used}
    new = [name for name in dict.fromkeys(cells) if name is not None and name not in own]
    for name in new:
        if _loosely(name) in unused or graph.find(name) is not None:
            raise InputError(
                f"The table has {quoted(name)} where the graph has "
                f"{quoted(unused.get(_loosely(name), 'no such name'))}. Names are text and must "
                "match; a spreadsheet may have dropped zeros in front."
            )
    graph = graph.with_nodes(new)
    rows = own | {name: graph.position(name) for name in new}
    return graph, np.array([rows[cell or ""] for cell in cells], np.intp)


def _loosely(name: str) -> str:
    return word(name).lstrip("0")
