"""A graph in structural order, with its sides, directions, self-loops and groups of nodes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, dense_ranks
from graphcert.graphs.graph import Graph
from graphcert.graphs.node_order import NodeOrder


def in_structural_order(
    graph: Graph, groupings: Sequence[Ints] = (), apart: Ints | None = None
) -> tuple[NodeOrder, Graph]:
    """The order, and the graph in it, whose nodes are then 0 to n − 1.

    Args:
        groupings: Labels from 0, such as a clustering's. They tell nodes apart by who shares them.
        apart: Pairs of nodes whose groups in the first grouping are kept apart.
    """
    marks, links = [], graph
    if graph.sides is not None:
        marks.append(graph.sides.astype(np.float64))
    if graph.arcs is not None:
        links = Graph(graph.both_ways(), graph.nodes)
        marks += _marks_of_arcs(graph)
    order = NodeOrder(links, marks)
    if order.has_ties and groupings:
        order = _settled_by_groups(order, links, groupings, apart)
    if graph.arcs is not None:
        return order, replace(graph.subgraph(order.rows), nodes=order.graph.nodes)
    if graph.sides is not None:
        return order, replace(order.graph, sides=order.ordered(graph.sides))
    return order, order.graph


def _settled_by_groups(
    order: NodeOrder, links: Graph, groupings: Sequence[Ints], apart: Ints | None
) -> NodeOrder:
    """Break the ties as in a larger graph, which has a node for each group beside its members."""
    n, kinds, pairs = links.n_nodes, dense_ranks(order.colours), []
    for k, labels in enumerate(groupings):
        shared = np.bincount(labels) > 1
        # A group of one node needs no other to stand for it.
        hubs = np.where(shared[labels], len(kinds) + np.cumsum(shared)[labels] - 1, np.arange(n))
        pairs.append(np.column_stack([np.arange(n), hubs])[shared[labels]])
        pairs += [hubs[apart]] if k == 0 and apart is not None else []
        kinds = np.append(kinds, np.full(np.count_nonzero(shared), -1 - k))
    size, (i, j), edges = len(kinds), np.vstack(pairs).T, links.adjacency.tocoo()
    # As a share of the heaviest, no edge of the graph has the weight 3, or cancels it.
    shares = edges.data / np.abs(edges.data).max(initial=0)
    added = sparse.csr_array((np.full(len(i), 3.0), (i, j)), shape=(size, size))
    A = sparse.csr_array((shares, (edges.row, edges.col)), shape=(size, size))
    names = np.append(order.by_name, np.arange(n, size))
    larger = NodeOrder(Graph(A + added + added.T.tocsr(), range(size)), [kinds], names)
    ties = larger.rows[larger.rows < n].astype(np.int64)
    settled = NodeOrder(links, [dense_ranks(larger.colours[:n])], ties)
    settled.by_name = order.by_name
    return settled


def _marks_of_arcs(graph: Graph) -> list[Floats]:
    """Each node's self-loop and out-degree. Whole numbers add up alike in any order."""
    assert graph.arcs is not None
    shares = graph.arcs.copy()
    shares.data = np.round(shares.data / np.abs(shares.data).max(initial=1e-300) * 2**20)
    return [shares.diagonal(), np.asarray(shares @ np.ones(graph.n_nodes))]
