"""A graph in structural order, together with its sides, directions and self-loops."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphcert._support.arrays import Floats
from graphcert.graphs.graph import Graph
from graphcert.graphs.node_order import NodeOrder


def in_structural_order(graph: Graph, marks: Sequence[Floats] = ()) -> tuple[NodeOrder, Graph]:
    """The order, and the graph in it, whose nodes are then 0 to n − 1.

    Args:
        marks: Further numbers for each node that tell nodes apart.
    """
    marks, links = list(marks), graph
    if graph.sides is not None:
        marks.append(graph.sides.astype(np.float64))
    if graph.arcs is not None:
        links = Graph(graph.both_ways(), graph.nodes)
        marks += _marks_of_arcs(graph)
    order = NodeOrder(links, marks)
    if graph.arcs is not None:
        return order, replace(graph.subgraph(order.rows), nodes=order.graph.nodes)
    if graph.sides is not None:
        return order, replace(order.graph, sides=order.ordered(graph.sides))
    return order, order.graph


def _marks_of_arcs(graph: Graph) -> list[Floats]:
    """Each node's self-loop and out-degree. Whole numbers add up alike in any order."""
    assert graph.arcs is not None
    shares = graph.arcs.copy()
    shares.data = np.round(shares.data / np.abs(shares.data).max(initial=1e-300) * 2**20)
    return [shares.diagonal(), np.asarray(shares @ np.ones(graph.n_nodes))]
