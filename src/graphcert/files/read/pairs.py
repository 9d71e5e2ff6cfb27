"""A table with two of a graph's nodes in each row, such as those that must share a cluster."""

import re
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from graphcert._support.errors import InputError
from graphcert._support.text import listed, quoted
from graphcert.files.paths import FilePath
from graphcert.files.read.first_row import may_number_the_columns, numbers_the_columns
from graphcert.files.read.grid import BLANK, Grid, tidy
from graphcert.files.read.names import with_names
from graphcert.files.read.numbers import is_word
from graphcert.files.read.opening import reading
from graphcert.files.read.sheets import read_grid
from graphcert.files.read.spelling import loosely
from graphcert.graphs.columns import named_ends, twin_ends
from graphcert.graphs.graph import Graph

# How tables that mix the two kinds of constraint mark a pair's kind.
_KIND = re.compile(r"(?i)(must|cannot|can.?t)([\W_]*link)?|ml|cl|[+-]?[01](\.0)?|true|false|yes|no")


def read_pairs(
    path: FilePath,
    graph: Graph,
    *,
    comments: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> list[tuple[Hashable, Hashable]]:
    """Read pairs of the graph's nodes from text, Parquet or Excel.

    The first row is a header if it names no node. The options are those of `read_graph`.
    """
    nodes = {tidy(str(node)): node for node in graph.nodes} | {str(n): n for n in graph.nodes}

    def is_header(row: Sequence[str]) -> bool:
        return bool(named_ends(row) or twin_ends(row)) and nodes.keys().isdisjoint(row)

    with reading(path, encoding) as file:
        grid = read_grid(file, separator, comments, None, ("pairs", "constraints"))
        grid = grid.trimmed(is_header)
        if grid.header is None:
            grid = grid.with_header() if _has_header(grid, nodes) else grid.without_header()
        ends = _ends(grid, nodes)
        if not all(nodes.keys() >= set(grid.column(k)) for k in ends):
            grid = with_names(grid, *ends)
        if (short := np.flatnonzero((grid.codes[list(ends)] == BLANK).any(axis=0))).size:
            raise InputError(f"The row {grid.shown(short[0])} lacks one of its two nodes.")
        first, second = ([_node(graph, nodes, cell) for cell in grid.column(k)] for k in ends)
    return list(zip(first, second, strict=True))


def _has_header(grid: Grid, nodes: Mapping[str, Hashable]) -> bool:
    """Whether the first row is a header of pandas, or has only words that resemble no node."""
    first = grid.row(0)
    if (first[0] == "" and grid.width > 2) or numbers_the_columns(grid):
        return True
    if may_number_the_columns(grid) and grid.separator != " ":
        if {"0", "1"} <= nodes.keys():
            raise InputError(
                f"The first row, {grid.shown(0)}, may be a pair or the header that pandas writes. "
                "Head the columns 'source' and 'target'."
            )
        return True
    if len(grid) == 1 and not (named_ends(first) or twin_ends(first)):
        return False
    words = [loosely(cell) for cell in first if cell]
    return all(map(is_word, words)) and set(words).isdisjoint(map(loosely, nodes))


def _ends(grid: Grid, nodes: Mapping[str, Hashable]) -> tuple[int, int]:
    """The two columns of nodes. Others may hold remarks, but may not say what a pair is."""
    if grid.width < 2:
        raise InputError("It needs two nodes in each row. Name what parts them with --separator.")
    columns = [k for k in range(grid.width) if grid.names[k] or grid.width == 2]
    if len(columns) > 2:
        holding = [k for k in columns if not nodes.keys().isdisjoint(grid.column(k))]
        ends = named_ends(grid.names) or (grid.header and twin_ends(grid.names)) or holding
        for k in set(columns).difference(ends):
            if len(kinds := set(grid.column(k)) - {""}) > 1 and all(map(_KIND.fullmatch, kinds)):
                raise InputError(
                    f"The column {quoted(grid.names[k])} holds {listed(sorted(kinds))}, so the "
                    "pairs seem to be of several kinds. Give each kind a file of its own."
                )
        columns = list(ends)
    if len(columns) != 2:
        raise InputError(
            f"Cannot tell which two of the columns {listed(grid.names, 20)} hold the nodes. "
            "Head them 'source' and 'target'."
        )
    return columns[0], columns[1]


def _node(graph: Graph, nodes: Mapping[str, Hashable], cell: str) -> Hashable:
    return nodes[cell] if cell in nodes else graph.nodes[graph.position(cell)]
