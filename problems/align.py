"""Put values that belong to nodes into the order of a graph's rows."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphcert.problems.arrays import Floats, Ints
from graphcert.problems.errors import InputError
from graphcert.problems.graph import Graph

# An array in the order of the nodes, a dict or series keyed by node, or a node attribute's name.
NodeValues: TypeAlias = Any

OUTLIER = -1


def node_values(graph: Graph, values: NodeValues, what: str) -> NDArray[Any]:
    """One value for each node. `what` names the values in messages."""
    if isinstance(values, Mapping):
        values = [values[node] for node in graph.nodes]
    array = np.asarray(values)
    if array.shape != (graph.n_nodes,):
        raise InputError(
            f"The graph has {graph.n_nodes} nodes, but {what} has {array.size} values."
        )
    return array


def node_numbers(graph: Graph, values: NodeValues, what: str) -> Floats:
    """A new array with one number for each node; a blank is NaN."""
    return node_values(graph, values, what).astype(np.float64)


def node_labels(graph: Graph, labels: NodeValues) -> Ints:
    """Clusters numbered 0 to r − 1, none of them empty; the label −1 stays an outlier."""
    values = node_values(graph, labels, "labels")
    clustered = values != OUTLIER
    numbers = np.full(graph.n_nodes, OUTLIER)
    numbers[clustered] = np.unique(values[clustered], return_inverse=True)[1]
    return numbers
