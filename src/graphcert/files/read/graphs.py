"""Read a graph from a file, in the format that it declares or else as a table."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from graphcert._support.errors import InputError
from graphcert._support.text import quoted
from graphcert.files.paths import FilePath
from graphcert.files.read.edge_tables import table_graph
from graphcert.files.read.formats import BY_OPTION, Format
from graphcert.files.read.maps import is_map_file, read_map
from graphcert.files.read.opening import File, parsing, reading, require_room_to_parse
from graphcert.files.read.options import Options
from graphcert.graphs.columns import Column, Weight
from graphcert.graphs.counting import Counting
from graphcert.graphs.graph import Graph

# Bytes of memory per character of a file, when every edge becomes Python objects.
_GROWTH = 40


def read_graph(
    path: FilePath,
    *,
    source: Column | None = None,
    target: Column | None = None,
    weight: Weight = None,
    directed: bool | None = None,
    multigraph: bool | None = None,
    two_mode: bool | None = None,
    header: bool | None = None,
    comments: bool | None = None,
    format: str | None = None,
    names: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    layer: str | int | None = None,
    coordinates: Sequence[Column] | None = None,
    contiguity: str = "queen",
    link_islands: bool = False,
) -> Graph:
    """Read a graph, whose node names are then text. Most files need no option.

    Args:
        path: An edge list or adjacency matrix as text, Parquet or Excel; a graph file; or a map.
            It may be compressed, and "-" is standard input.
        source: The column of each edge's first end, by name or by number from 1.
        target: The column of its other end.
        weight: The column or edge attribute of the weights; False gives every edge the weight 1.
        directed: Whether the edges' directions count; by default, if the file declares them. An
            asymmetric matrix needs True or False.
        multigraph: Whether self-loops and repeated edges count; by default, if the file declares a
            multigraph.
        two_mode: Whether the two ends, or a matrix's rows and columns, are nodes of two kinds.
        header: Whether the first row of an edge list names its columns.
        comments: Whether lines that open with # or % are comments.
        format: "edges", "matrix", "ncol", "graphml", "gexf", "gml", "json", "pajek", "mtx", "npz",
            "dimacs", "networkx", "adjlist", "gwt", "metis", "gal", "lgl" or "sif".
        names: The attribute that names the nodes of a graph file or a map, or "id".
        separator: What stands between cells, or "tab" or "space".
        decimal: The decimal mark, "." or ",".
        encoding: The text encoding, if not UTF-8, UTF-16 or Windows-1252.
        sheet: The sheet of a workbook, by name or by number from 1.
        layer: The layer of a GeoPackage, by name or by number from 1.
        coordinates: The columns of x and y, which make a table a map of points.
        contiguity: A map's areas are neighbours if they share a point ("queen") or a border
            ("rook").
        link_islands: Join each island of a map to the nearest area.
    """
    if format is not None and format not in BY_OPTION:
        raise InputError(f"There is no format {quoted(format)}; choose {', '.join(BY_OPTION)}.")
    if coordinates is not None or (format is None and is_map_file(path)):
        drawn = read_map(
            path,
            names=names,
            layer=layer,
            coordinates=coordinates,
            contiguity=contiguity,
            link_islands=link_islands,
            encoding=encoding,
            separator=separator,
            decimal=decimal,
            sheet=sheet,
        )
        return replace(drawn, format="a map")
    options = Options(
        source=source,
        target=target,
        weight=weight,
        counting=Counting(directed, multigraph),
        two_mode=two_mode,
        header=header,
        comments=comments,
        names=names,
        separator=separator,
        decimal=decimal,
        sheet=sheet,
    )
    with reading(path, encoding) as file:
        graph = graph_in(file, BY_OPTION[format] if format else file.format, options)
    # Most readers have left the weights out already, and kept the number of each repeated edge.
    return replace(
        graph.with_unit_weights() if weight is False and graph.is_weighted else graph,
        file=Path(path) if str(path) == "-" else Path(path).expanduser().resolve(),
    )


def graph_in(file: File, kind: Format | None, options: Options) -> Graph:
    """The graph in an open file of this format, where None is any table."""
    if kind is None or kind.reader == "table":
        return table_graph(file, kind, options).noted(*file.notes)
    if not kind.reader:
        raise InputError(
            f"It looks like {kind.title}. Save the graph as an edge list or GraphML, or name its "
            "format with --format."
        )
    module, _, function = kind.reader.partition(".")
    require_room_to_parse((6 if module == "arrays" else _GROWTH) * len(file.text))
    try:
        with parsing(kind.title):
            read = getattr(import_module(f"{__package__}.{module}"), function)
            graph: Graph = read(file, options)
    except InputError as error:
        message = str(error)
        if kind.title not in message:
            message = f"As {kind.title}, {message[0].lower()}{message[1:]}"
        # Such a format has no sure signature, and its ending may have been meant otherwise.
        if callable(kind.signature):
            message += " If it has another format, name that with --format."
        raise type(error)(message) from None
    if options.two_mode and graph.sides is None:
        raise InputError(f"As {kind.title}, it does not say which side each node is on.")
    sides = None if options.two_mode is False else graph.sides
    return replace(graph, format=kind.title, sides=sides).noted(*file.notes)
