"""A graph and a request in structural order, so that no name or position decides anything."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats
from graphcert.graphs.graph import Graph
from graphcert.graphs.node_order import NodeOrder
from graphcert.problems.points import by_falling_size
from graphcert.workflows.clustering.request import Request


def in_structural_order(graph: Graph, request: Request) -> tuple[NodeOrder, Graph, Request]:
    """The order, and the graph and the request in it. The graph's nodes are then 0 to n − 1."""
    marks, links = _marks_of_request(request, graph.n_nodes), graph
    if graph.sides is not None:
        marks.append(graph.sides.astype(np.float64))
    if graph.arcs is not None:
        both_ways = graph.arcs + graph.arcs.T.tocsr()
        loops = sparse.diags_array(both_ways.diagonal())
        links = Graph(sparse.csr_array(both_ways - loops), graph.nodes)
        marks += _marks_of_arcs(graph)
    order = NodeOrder(links, marks)
    ordered = order.graph
    if graph.arcs is not None:
        ordered = replace(graph.subgraph(order.rows), nodes=ordered.nodes)
    elif graph.sides is not None:
        ordered = replace(ordered, sides=order.ordered(graph.sides))
    if request.constraints:
        request = replace(request, constraints=request.constraints.reordered(order.rows))
    if request.start is not None:
        request = replace(request, start=by_falling_size(order.ordered(request.start)))
    return order, ordered, request


def _marks_of_arcs(graph: Graph) -> list[Floats]:
    """Each node's self-loop and out-degree. Whole numbers add up alike in any order."""
    assert graph.arcs is not None
    shares = graph.arcs.copy()
    shares.data = np.round(shares.data / np.abs(shares.data).max(initial=1e-300) * 2**20)
    return [shares.diagonal(), np.asarray(shares @ np.ones(graph.n_nodes))]


def _marks_of_request(request: Request, n: int) -> list[Floats]:
    """What the constraints and the start say of each node, without the numbers of their groups."""
    constraints = request.constraints
    parts = [z for z in (constraints.together, request.start) if z is not None]
    marks = [np.bincount(z)[z].astype(np.float64) for z in parts]
    if constraints.apart is not None:
        groups = constraints.groups(n)
        kept_from = np.bincount(groups[constraints.apart].ravel(), minlength=n)
        marks.append(kept_from[groups].astype(np.float64))
    return marks
