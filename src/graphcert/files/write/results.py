"""What was found for each node, as a table or as GraphML."""

import csv
import io
import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

import numpy as np

from graphcert.graphs.graph import Graph

if TYPE_CHECKING:
    import polars as pl

Columns: TypeAlias = Mapping[str, Sequence[Any]]

RESULT_SUFFIXES = (".csv", ".tsv", ".json", ".parquet", ".graphml")

# A spreadsheet takes a cell that starts like this for a formula, unless an apostrophe precedes it.
FORMULA = re.compile(r"(?![+-][\d.]+$)'*\s*[=+\-@]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def plain_columns(columns: Columns) -> dict[str, list[Any]]:
    """The columns as lists of Python values, with None for NaN."""
    return {name: [_plain(cell) for cell in column] for name, column in columns.items()}


def _plain(cell: Any) -> Any:
    value = cell.item() if isinstance(cell, np.generic) else cell
    return None if isinstance(value, float) and math.isnan(value) else value


def with_attributes(
    graph: Graph, columns: Columns, reserved: Iterable[str] = ()
) -> dict[str, Sequence[Any]]:
    """The columns, then the graph's own attributes. A name that is taken becomes input_NAME."""
    table = dict(columns)
    # A GeoPackage ignores letter case.
    taken = {*reserved, *map(str.casefold, table)}
    for key, column in graph.attributes.items():
        name = str(key)
        while name.casefold() in taken:
            name = f"input_{name}"
        taken.add(name.casefold())
        table[name] = column
    return table


def polars_frame(nodes: Sequence[Hashable], columns: Columns) -> "pl.DataFrame":
    """A row for each node. A column has one type, so other names than integers become text."""
    import polars as pl

    whole = all(isinstance(node, int | np.integer) for node in nodes)
    names = list(nodes) if whole else [str(node) for node in nodes]
    return pl.DataFrame(plain_columns({"node": names, **columns}), strict=False)


def parquet_bytes(nodes: Sequence[Hashable], columns: Columns) -> bytes:
    """The table as Parquet. It is made in memory so that a full disk is an ordinary OSError."""
    buffer = io.BytesIO()
    polars_frame(nodes, columns).write_parquet(buffer)
    return buffer.getvalue()


def write_table(stream: BinaryIO, nodes: Sequence[Hashable], columns: Columns, sep: str) -> None:
    """Write CSV or TSV in UTF-8, which opens in a spreadsheet with every name as text."""
    table = plain_columns({"node": [str(node) for node in nodes], **columns})
    text = io.StringIO()
    # Without quotes, a row that opens with one of these signs would be read back as a comment.
    signed = any(name.startswith(("#", "%", "`")) for name in table["node"])
    writer = csv.writer(
        text, delimiter=sep, quoting=csv.QUOTE_NONNUMERIC if signed else csv.QUOTE_MINIMAL
    )
    writer.writerow(table)
    writer.writerows(map(_inert, row) for row in zip(*table.values(), strict=True))
    content = text.getvalue()
    # Without a byte-order mark, Excel reads accented names as Windows-1252.
    stream.write(content.encode("utf-8" if content.isascii() else "utf-8-sig", "backslashreplace"))


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def write_graphml(stream: BinaryIO, graph: Graph, columns: Columns) -> None:
    """Write the graph with the columns as node attributes, for Gephi or Cytoscape."""
    import networkx as nx

    names = [_xml_text(node) for node in graph.nodes]
    table = with_attributes(graph, columns)
    if graph.sides is not None:
        # NetworkX's mark, by which the file reads back as two-mode.
        table["bipartite"] = np.maximum(graph.sides, 0).tolist()
    network = nx.DiGraph() if graph.directed else nx.Graph()
    network.add_nodes_from(names)
    for attribute, column in plain_columns(table).items():
        for name, cell in zip(names, column, strict=True):
            if cell is not None:
                value = cell if isinstance(cell, int | float) else _xml_text(cell)
                network.nodes[name][attribute] = value
    sources, targets, weights = graph.edges_as_given()
    weighted = bool((weights != 1).any())
    for i, j, weight in zip(sources, targets, weights.tolist(), strict=True):
        network.add_edge(names[i], names[j], **({"weight": weight} if weighted else {}))
    nx.write_graphml(network, stream, infer_numeric_types=True, named_key_ids=False)


def _xml_text(value: object) -> str:
    return _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], str(value))
