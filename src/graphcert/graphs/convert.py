"""Turn the objects in which people hold graphs into a `Graph`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from graphcert._support.errors import InputError
from graphcert._support.values import is_instance
from graphcert.graphs import annotated, edge_lists, frames, networks
from graphcert.graphs.columns import Column, Weight, edge_columns
from graphcert.graphs.counting import Counting
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.graphs.matrices import from_matrix, looks_like_matrix
from graphcert.graphs.two_mode import is_plainly_two_mode


def from_object(
    graph: GraphLike,
    source: Column | None,
    target: Column | None,
    weight: Weight,
    counting: Counting,
    two_mode: bool | None = None,
) -> Graph:
    """Convert anything but a path. `as_graph` describes the arguments."""
    if is_instance(graph, "polars", "LazyFrame"):
        graph = graph.collect()
    if is_instance(graph, "networkx.classes.reportviews", "OutEdgeView"):
        graph = graph(data=True)
    if isinstance(graph, Graph):
        return _from_graph(graph, weight, counting, two_mode)
    is_array = isinstance(graph, np.ndarray) or sparse.issparse(graph)
    if two_mode is None and is_array and is_plainly_two_mode(graph):
        note = "The matrix is not square, so its rows and columns are taken as two kinds of node."
        return edge_lists.from_two_mode_object(graph, weight, counting).noted(note)
    if is_instance(graph, "networkx", "Graph") or is_instance(graph, "igraph", "Graph"):
        return _from_network(graph, weight, counting, two_mode)
    if two_mode and not hasattr(graph, "columns"):
        return edge_lists.from_two_mode_object(graph, weight, counting)
    if isinstance(graph, list | tuple) and _is_nested_matrix(graph):
        graph = np.array(graph)
    if isinstance(graph, np.ndarray) and _is_array_of_pairs(graph):
        return _from_array_of_pairs(graph, counting)
    if isinstance(graph, np.ndarray) or sparse.issparse(graph):
        made = from_matrix(graph, counting=counting)
        return made.with_unit_weights() if weight is False else made
    if is_instance(graph, "anndata", "AnnData"):
        return annotated.from_anndata(graph, weight, counting)
    if is_instance(graph, "libpysal.weights", "W") or is_instance(graph, "libpysal.graph", "Graph"):
        return networks.from_libpysal(graph, weight, counting)
    if is_instance(graph, "pandas", "DataFrame") or is_instance(graph, "polars", "DataFrame"):
        return frames.from_frame(graph, source, target, weight, counting, two_mode)
    if isinstance(graph, Mapping):
        if source is None and not {"source", "target"} <= graph.keys():
            return edge_lists.from_mapping(graph, weight, counting)
        return _from_dict_of_columns(graph, source, target, weight, counting)
    if isinstance(graph, Iterable):
        return edge_lists.from_pairs(graph, weight, counting)
    raise InputError(
        f"Cannot make a graph from a {type(graph).__name__}. Give an adjacency matrix, a NetworkX, "
        "igraph or libpysal graph, an AnnData, a table of edges, a list of pairs or a file's path."
    )


def _from_dict_of_columns(
    table: Mapping[Any, Any],
    source: Column | None,
    target: Column | None,
    weight: Weight,
    counting: Counting,
) -> Graph:
    columns = list(table.values())
    *chosen, notes = edge_columns(list(table), columns.__getitem__, source, target, weight)
    if len({len(column) for column in columns}) > 1:
        raise InputError("The columns of the edges differ in length.")
    edges = zip(*(columns[k] for k in chosen if isinstance(k, int)), strict=True)
    return edge_lists.from_pairs(edges, weight, counting).noted(*notes)


def _from_graph(graph: Graph, weight: Weight, counting: Counting, two_mode: bool | None) -> Graph:
    """A `Graph` has lost its list of edges, so the options can only take from what it holds."""
    if (graph.directed and counting.directed is False and not counting.multigraph) or (
        graph.arcs is not None and counting.multigraph is False and not graph.directed
    ):
        graph = graph.simple()
    elif graph.directed and (counting.directed is False or counting.multigraph is False):
        raise InputError("Give `directed` and `multigraph` with the input that made this Graph.")
    graph = _with_sides_as_told(graph, two_mode)
    return graph.with_unit_weights() if weight is False else graph


def _from_network(network: Any, weight: Weight, counting: Counting, two_mode: bool | None) -> Graph:
    if not network.is_directed():
        # Which end of an undirected edge comes first is an accident.
        counting = counting._replace(directed=None)
    is_igraph = is_instance(network, "igraph", "Graph")
    read = networks.from_igraph if is_igraph else networks.from_networkx
    return _with_sides_as_told(read(network, weight, counting), two_mode)


def _with_sides_as_told(graph: Graph, two_mode: bool | None) -> Graph:
    if two_mode and graph.sides is None:
        raise InputError(
            "two_mode=True needs a table of edges, a list of pairs, a matrix, or a graph whose "
            "nodes have their side, 0 or 1, as the attribute 'bipartite' or 'type'."
        )
    return replace(graph, sides=None) if two_mode is False else graph


def _is_nested_matrix(rows: Any) -> bool:
    """Whether nested lists are a matrix: square, or all 0 and 1. Short tuples are edges."""
    if not rows or not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        return False
    width = len(rows[0])
    if any(len(row) != width for row in rows) or (isinstance(rows[0], tuple) and width < 4):
        return False
    if not all(isinstance(cell, Real | np.bool_) for row in rows for cell in row):
        return False
    matrix = np.array(rows, np.float64)
    return looks_like_matrix(matrix) or (width > 2 and bool(np.isin(matrix, (0, 1)).all()))


def _is_array_of_pairs(array: Any) -> bool:
    """Two columns of names. Zeros and ones alone are more likely a matrix of the wrong shape."""
    if array.ndim != 2 or array.shape[1] != 2:
        return False
    if array.dtype.kind in "iu":
        return len(array) != 2 and (len(array) < 2 or array.max() > 1)
    return array.dtype.kind in "UT" or (array.dtype.kind == "O" and len(array) != 2)


def _from_array_of_pairs(array: Any, counting: Counting) -> Graph:
    if array.dtype.kind == "O":
        return edge_lists.from_pairs(array.tolist(), None, counting)
    names, codes = np.unique(np.asarray(array).T, return_inverse=True)
    return edge_lists.from_coded_edges(names.tolist(), codes.reshape(2, -1), None, counting)
