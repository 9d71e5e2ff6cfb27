"""`as_graph`, through which every function takes a graph: as an object or as a file's path."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from graphcert._support.errors import InputError
from graphcert._support.values import is_instance
from graphcert.graphs.columns import Column, Weight, named_ends
from graphcert.graphs.convert import from_object
from graphcert.graphs.counting import Counting
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.graphs.maps import from_map, is_map

MAP_OPTIONS = ("names", "coordinates", "contiguity", "link_islands")


def as_graph(
    graph: GraphLike,
    *,
    source: Column | None = None,
    target: Column | None = None,
    weight: Weight = None,
    directed: bool | None = None,
    multigraph: bool | None = None,
    two_mode: bool | None = None,
    **options: Any,
) -> Graph:
    """Make a `Graph`, whose `notes` list the rules that this took.

    Args:
        graph: A SciPy or NumPy adjacency matrix; a NetworkX, igraph or libpysal graph; a pandas or
            Polars table of edges; pairs or triples; a dict of neighbours; a GeoDataFrame,
            GeoSeries or n×2 array of coordinates; or a file's path.
        source: The column of an edge table that holds the first ends, if its name does not say.
        target: The column of the other ends.
        weight: The column or edge attribute of the weights. The default is "weight", if there is
            one; False gives every edge the weight 1.
        directed: Whether the edges' directions count. By default they do in a directed NetworkX or
            igraph graph, and in a file that declares them. An asymmetric matrix needs True or
            False.
        multigraph: Whether self-loops and repeated edges count. By default they do in a NetworkX or
            igraph graph, and in a file that declares a multigraph.
        two_mode: Whether the two ends of a table's edges, or a matrix's rows and columns, are
            nodes of two kinds. By default a matrix that is plainly not square is taken so.
        options: For a path, the other options of `read_graph`. For a map: `names`, the column that
            names the nodes in place of the index; `coordinates`, the columns of x and y in a table
            of points; `contiguity`, "queen" or "rook"; and `link_islands`.
    """
    as_it_is = source is target is weight is directed is multigraph is two_mode is None
    if isinstance(graph, Graph) and as_it_is and not options:
        return graph
    if isinstance(graph, str | os.PathLike):
        # The readers are slow to load, and most callers never need them.
        from graphcert.files.read.graphs import read_graph

        options |= {"directed": directed, "multigraph": multigraph, "two_mode": two_mode}
        return read_graph(graph, source=source, target=target, weight=weight, **options)
    # A GeoDataFrame of roads with named ends is a table of edges.
    mapped = options.get("coordinates") is not None or (
        is_map(graph) and not _has_ends(graph, source)
    )
    for option in options:
        if not (mapped and option in MAP_OPTIONS):
            where = "a file or a map" if option in MAP_OPTIONS else "a file"
            raise InputError(f"The option {option!r} applies only to {where}.")
    if mapped:
        return from_map(graph, **options)
    made = from_object(graph, source, target, weight, Counting(directed, multigraph), two_mode)
    # libpysal numbers the areas by position unless it is told to use the index.
    by_position = isinstance(graph, np.ndarray) or sparse.issparse(graph)
    by_position = by_position and np.shape(graph) == made.adjacency.shape
    by_position = by_position or is_instance(graph, "libpysal.weights", "W")
    return replace(made, numbered=True) if by_position and isinstance(made.nodes, range) else made


def _has_ends(table: Any, source: Column | None) -> bool:
    if source is not None:
        return True
    named = named_ends(list(getattr(table, "columns", ()))) is not None
    return named and bool(table.geom_type.str.endswith("LineString").any())
