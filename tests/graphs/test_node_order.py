import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import graphcert as gc
from graphcert.graphs.node_order import NodeOrder
from graphcert.problems import named
from graphcert.problems.pairs import constraints_on
from graphcert.problems.points import by_falling_size
from graphcert.testing.strategies import graphs
from graphcert.workflows.clustering.request import Request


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
        named.grid(6, 6),
        named.grid(30, 30),
        nx.grid_graph([8, 8, 8]),
        nx.grid_2d_graph(9, 14, periodic=True),
        nx.ring_of_cliques(20, 5),
        nx.wheel_graph(40),
        nx.random_regular_graph(4, 200, seed=1),
        nx.tutte_graph(),
        nx.watts_strogatz_graph(100, 6, 0),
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


@pytest.mark.parametrize(
    "network",
    [nx.barabasi_albert_graph(100, 1, seed=0), named.grid(8, 8), nx.star_graph(40)],
    ids=["tree", "grid", "star"],
)
@pytest.mark.parametrize("given", ["must_link", "cannot_link", "both", "start", "labels"])
def test_constraints_and_labels_come_out_alike_under_any_numbering(network, given):
    graph = gc.as_graph(network)
    n, rng = graph.n_nodes, np.random.default_rng(0)
    pairs, z = rng.permutation(n)[:32].reshape(2, -1, 2), rng.permutation(n) % 4

    def in_order(seed):
        other, rows = shuffled(graph, seed)
        must, cannot = np.argsort(rows)[pairs]
        constraints = constraints_on(
            other,
            must if given in ("must_link", "both") else None,
            cannot if given in ("cannot_link", "both") else None,
        )
        request = Request(constraints=constraints, start=z[rows] if given == "start" else None)
        order, ordered, request = request.in_order_of(other, z[rows] if given == "labels" else None)
        labels = by_falling_size(order.ordered(z[rows])) if given == "labels" else request.start
        known = request.constraints.together, request.constraints.apart, labels
        return [np.asarray(each).tolist() for each in (ordered.edges, *known)]

    assert all(in_order(seed) == in_order(0) for seed in range(1, 6))


def test_judge_finds_the_same_better_labels_on_a_symmetric_graph():
    graph, z = named.cycle(400), np.random.default_rng(0).permutation(400) % 5
    found = {
        tuple(by_falling_size(better.clusters.labels[np.argsort(rows)]))
        for other, rows in (shuffled(graph, seed) for seed in range(4))
        for better in [gc.judge(other, z[rows], bound=False).better]
    }
    assert len(found) == 1


def test_weights_that_are_too_large_are_refused_without_an_overflow():
    ring = gc.Graph.from_edges(6, *named.cycle(6).edges, np.full(6, 8e307))
    with pytest.raises(gc.InputError, match="largest edge weight"):
        gc.judge(ring, [0, 0, 0, 1, 1, 1])
