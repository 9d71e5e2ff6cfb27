"""Tables with a row for each node: counts, signals, coordinates and labels."""

from collections import Counter
from dataclasses import dataclass, replace
from json import loads

import numpy as np

from graphcert._support.errors import InputError
from graphcert._support.text import counted, listed, quoted
from graphcert.files.paths import FilePath, naming
from graphcert.files.read.formats import BY_OPTION
from graphcert.files.read.grid import BLANK, SAMPLE, Grid, tidy
from graphcert.files.read.names import with_names
from graphcert.files.read.node_column import matching_column, node_column
from graphcert.files.read.numbers import is_word
from graphcert.files.read.opening import File, parsing, reading
from graphcert.files.read.options import Options
from graphcert.files.read.rows import LABELS, Rows, headed_grid, without_summary
from graphcert.files.read.spelling import look_alikes, loosely
from graphcert.files.write.results import FORMULA
from graphcert.graphs.columns import Column, find_column, word
from graphcert.graphs.graph import Graph
from graphcert.graphs.joins import matching_names
from graphcert.graphs.maps import Map

_WITH_ATTRIBUTES = ("graphml", "gexf", "gml", "json")


@dataclass(frozen=True, eq=False, repr=False)
class NodeTable:
    """A table whose columns come out as dicts by node name. Make one with `read_table`.

    Attributes:
        nodes: The name in each row.
        key: The position of the column of names.
        repeated: The nodes whose row is in the file more than once.
    """

    rows: Rows
    nodes: tuple[str, ...]
    key: int
    repeated: tuple[str, ...]

    @property
    def path(self) -> FilePath:
        return self.rows.path

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns, or their numbers from 1 if there is no header."""
        return self.rows.columns

    def numbers(self, column: Column) -> dict[str, float]:
        """A column of numbers, by its name in any letter case. A blank is NaN, never 0."""
        values = self.rows.numbers(column)
        if self.repeated:
            with naming(self.path):
                raise InputError(
                    f"It repeats the row of {listed(self.repeated)}, whose numbers may be copies "
                    "or parts of a sum. Give each node one row."
                )
        return dict(zip(self.nodes, values.tolist(), strict=True))

    def labels(self, column: Column | None = None) -> dict[str, str | None]:
        """A column as text, with None for a blank. By default, the one that holds clusters."""
        with naming(self.path):
            column = self._label_column() if column is None else column
        # pandas writes an outlier's label so if the column has a blank, even one spelled NA.
        labels = ("-1" if cell == "-1.0" else cell for cell in self.rows.text(column))
        return dict(zip(self.nodes, labels, strict=True))

    def known_labels(self) -> dict[str, str | None]:
        """`labels`, as constraints. A slip of spelling would part two nodes, so it is refused."""
        labels = self.labels()
        if alike := look_alikes(dict.fromkeys(filter(None, labels.values()))):
            with naming(self.path):
                raise InputError(
                    f"The labels {listed(alike)} may be one. Spell them alike or rename one."
                )
        return labels

    def join(self, graph: Graph) -> Graph:
        """The graph with the nodes that only the table has, as isolated nodes."""
        with naming(self.path):
            self._refuse_other_names(graph)
        return replace(graph, notes=(*graph.notes, *self.rows.notes)).with_nodes(self.nodes)

    def __repr__(self) -> str:
        return f"NodeTable({counted(len(self.nodes), 'node')}, columns {listed(self.columns, 20)})"

    def _label_column(self) -> str:
        others = {k: word(name) for k, name in enumerate(self.columns) if k != self.key and name}
        usual = [k for heading in LABELS for k in others if others[k] == heading]
        if not usual and len(others) != 1:
            raise InputError(
                f"Cannot tell which of the columns {listed(self.columns, 20)} holds the labels. "
                "Head it 'cluster', or name it with --label-column (in Python, labels(column))."
            )
        return self.columns[(usual or list(others))[0]]

    def _refuse_other_names(self, graph: Graph) -> None:
        """A table that spells the nodes in another way would add each of them a second time."""
        own, names = set(self.nodes), [str(node) for node in graph.nodes]
        absent = [name for name in names if name not in own]
        if not absent:
            return
        for k, column in enumerate(self.columns):
            if 2 * len(absent) > len(names) and set(self.rows.grid.column(k)) >= set(names):
                raise InputError(f"The graph's nodes are in the column {column!r}; use --node.")
        extra = {_loosely(name): name for name in own.difference(names)}
        for name in absent:
            if (other := extra.get(_loosely(name))) is not None:
                raise InputError(
                    f"It has the node {quoted(other)} where the graph has {quoted(name)}. Names "
                    "are text and must match; a spreadsheet may have dropped zeros in front."
                )
        if len(absent) == len(names):
            raise InputError(
                f"None of its nodes ({listed(self.nodes, 3)}) is in the graph "
                f"({listed(names, 3)}). Name the column of nodes with --node."
            )


def read_table(
    path: FilePath,
    graph: Graph | None = None,
    *,
    node: Column | None = None,
    header: bool | None = None,
    comments: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> NodeTable:
    """Read a table with a row for each node, from text, Parquet or Excel, or a graph file's nodes.

    Args:
        graph: If the default column does not hold this graph's nodes, the one that does is taken.
            The areas of a map may be named as in any of its columns.
        node: The column of names. The default is the one headed "node" or "id", or else the first.
        header: Whether the first row names the columns.
        separator: As for `read_graph`, and so are the other options.
    """
    # A cell is tidied, so it is matched to the node whose name would be tidied to it.
    spelled = [] if graph is None else list(map(str, graph.nodes))
    nodes = {tidy(name): name for name in spelled} | {name: name for name in spelled}
    with reading(path, encoding) as file:
        if file.format and file.format.option in _WITH_ATTRIBUTES:
            grid = _nodes_of(file)
        else:
            grid = headed_grid(file, [node] if node else [], header, comments, separator, sheet)
        key = node_column(grid) if node is None else find_column(grid.names, node)
        if isinstance(graph, Map):
            rows = Rows(path, grid, decimal)
            heading, _, own = matching_names(graph, rows, node, ())
            key = rows.columns.index(heading)
            nodes = {name: spelled[row] for name, row in own.items()}
        elif node is None and graph is not None:
            grid, key = matching_column(grid, key, set(nodes))
        grid = without_summary(grid, key, nodes)
        if not nodes.keys() >= set(grid.column(key)):
            grid = with_names(grid, key)
        grid, repeated = _one_row_each(grid, key)
    for k, name in enumerate(grid.names):
        if alike := look_alikes(
            filter(is_word, dict.fromkeys(grid.decoded(grid.codes[k, :SAMPLE])))
        ):
            grid = grid.noted(f"Kept apart {listed(alike)} in the column {quoted(name)}.")
    names = map(_unescaped, grid.column(key)) if grid.separator else grid.column(key)
    found = tuple(nodes.get(name, name) for name in names)
    return NodeTable(Rows(path, grid, decimal), found, key, repeated)


def _nodes_of(file: File) -> Grid:
    """The nodes and their attributes in a graph file, or the labels in a result's JSON."""
    # That module imports this one, for maps.
    from graphcert.files.read.graphs import graph_in

    if file.format is BY_OPTION["json"]:
        with parsing("JSON"):
            result = loads(file.text)
        if isinstance(result, dict) and isinstance(labels := result.get("labels"), dict):
            return replace(Grid.from_values(list(labels.items())), header=["node", "cluster"])
    graph = graph_in(file, file.format, Options(weight=False))
    rows = list(zip(graph.nodes, *graph.attributes.values(), strict=True))
    return replace(Grid.from_values(rows), header=["node", *graph.attributes], notes=file.notes)


def _one_row_each(grid: Grid, key: int) -> tuple[Grid, tuple[str, ...]]:
    """The distinct rows, and the nodes whose row is repeated."""
    if (nameless := np.flatnonzero(grid.codes[key] == BLANK)).size:
        raise InputError(f"The row {grid.shown(nameless[0])} names no node.")
    if len(set(grid.codes[key].tolist())) == len(grid):
        return grid, ()
    repeated = _recurring(grid, key)
    first = np.sort(np.unique(grid.codes, axis=1, return_index=True)[1])
    grid = grid.rows(first, f"Dropped {counted(len(grid) - len(first), 'repeated row')}.")
    if twice := _recurring(grid, key):
        raise InputError(
            f"The column {quoted(grid.names[key])} has {listed(twice)} in rows that differ. "
            "Keep one row for each node, or name the column of nodes with --node."
        )
    return grid, repeated


def _recurring(grid: Grid, k: int) -> tuple[str, ...]:
    return tuple(name for name, count in Counter(grid.column(k)).items() if count > 1)


def _unescaped(name: str) -> str:
    """Undo the apostrophe with which a saved result keeps a spreadsheet from running a name."""
    return name[1:] if name.startswith("'") and FORMULA.match(name[1:]) else name


def _loosely(name: str) -> str:
    return loosely(name).removesuffix(".0").lstrip("0")
