import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import graphcert as gc
from graphcert.graphs.node_order import NodeOrder
from graphcert.problems import named
from graphcert.testing.strategies import graphs


def shuffled(graph, seed):
    rows = np.random.default_rng(seed).permutation(graph.n_nodes)
    return gc.Graph(graph.subgraph(rows).adjacency, range(graph.n_nodes)), rows


@given(graphs(max_nodes=12))
def test_it_is_the_same_graph_in_another_order(graph):
    order = NodeOrder(graph)
    A = graph.adjacency.toarray()
    assert np.array_equal(order.graph.adjacency.toarray(), A[np.ix_(order.rows, order.rows)])
    assert order.graph.adjacency.has_sorted_indices
    assert np.array_equal(order.restored(order.ordered(graph.degrees)), graph.degrees)


@pytest.mark.parametrize(
    "graph",
    [
        named.karate(),
        named.grid(9, 14),
        named.path(40),
        nx.windmill_graph(5, 4),
        nx.Graph([e for k in range(1, 9) for e in ((0, k), (0, -k), (k, 100 + k), (-k, 100 + k))]),
        nx.les_miserables_graph(),
        nx.gnp_random_graph(300, 0.01, seed=0),
        nx.barabasi_albert_graph(311, 1, seed=0),
    ],
)
def test_any_numbering_gives_the_same_matrix(graph):
    graph = gc.as_graph(graph)
    first = NodeOrder(graph).graph.adjacency
    for seed in range(5):
        assert (NodeOrder(shuffled(graph, seed)[0]).graph.adjacency != first).nnz == 0


def test_values_tell_apart_nodes_that_the_graph_does_not():
    graph, values = named.cycle(30), np.arange(30.0) ** 2 % 7
    first = NodeOrder(graph, [values]).ordered(values)
    other, rows = shuffled(graph, 1)
    assert np.array_equal(NodeOrder(other, [values[rows]]).ordered(values[rows]), first)
