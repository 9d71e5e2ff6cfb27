"""Turn the objects in which people hold graphs into a `Graph`."""

from functools import singledispatch

import numpy as np
from scipy import sparse

from graphcert.problems.errors import InputError
from graphcert.problems.graph import Graph, GraphLike


@singledispatch
def as_graph(graph: GraphLike) -> Graph:
    """Make a `Graph` from a matrix, a list of pairs or a file."""
    if isinstance(graph, Graph):
        return graph
    if sparse.issparse(graph) or isinstance(graph, np.ndarray):
        if graph.ndim != 2 or graph.shape[0] != graph.shape[1]:
            raise InputError(f"An adjacency matrix must be square, not of shape {graph.shape}.")
        arcs = sparse.csr_array(graph, dtype=np.float64).tocoo()
        return Graph.from_edges(int(graph.shape[0]), arcs.row, arcs.col, arcs.data)
    pairs = list(graph)
    nodes = tuple(sorted({node for pair in pairs for node in pair}))
    position = {node: i for i, node in enumerate(nodes)}
    return Graph.from_edges(nodes, [position[u] for u, _ in pairs], [position[v] for _, v in pairs])
