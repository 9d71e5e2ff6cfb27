import numpy as np
import pytest

import graphcert as gc
from graphcert.problems import named, planted_partition
from graphcert.problems.points import Clusters
from graphcert.problems.weights import densities


@pytest.mark.parametrize("shuffle", [False, True])
def test_certain_edges_give_exactly_the_cliques(shuffle):
    planted = planted_partition([4, 1, 3], 1, 0, outliers=2, shuffle=shuffle)
    expected = Clusters(planted.labels).matrix()
    np.fill_diagonal(expected, 0)
    assert np.array_equal(planted.graph.adjacency.toarray(), expected)
    assert sorted(planted.labels) == [-1, -1, 0, 0, 0, 0, 1, 2, 2, 2]


def test_every_pair_has_its_own_probability():
    draws = [planted_partition([3, 2], 0.8, 0.3, outliers=2, seed=seed) for seed in range(600)]
    mean = sum(draw.graph.adjacency.toarray() for draw in draws) / len(draws)
    expected = 0.3 + 0.5 * Clusters(draws[0].labels).matrix()
    np.fill_diagonal(expected, 0)
    assert np.abs(mean - expected).max() < 0.07


def test_missing_observations_are_non_edges():
    planted = planted_partition([200, 100], 0.8, 0.2, observed=0.5)
    assert (planted.p, planted.q) == (0.4, 0.1)
    assert densities(planted.graph, Clusters(planted.labels)) == pytest.approx((0.4, 0.1), abs=0.01)


def test_a_sparse_graph_with_half_a_trillion_pairs_is_sampled():
    graph = planted_partition([500_000] * 2, 4e-7, 1e-300).graph
    assert graph.n_edges == pytest.approx(100_000, rel=0.02)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(([5], 1.2, 0), "probability"), (([0], 1, 0), "sizes"), (([], 1, 0), "at least one node")],
)
def test_bad_parameters_are_named(arguments, cause):
    with pytest.raises(gc.InputError, match=cause):
        planted_partition(*arguments)


def test_a_graph_that_cannot_fit_is_refused():
    with pytest.raises(gc.TooLargeError):
        planted_partition([10**7], 0.5, 0.5)


@pytest.mark.parametrize(
    ("graph", "nodes", "edges"),
    [
        (named.empty(3), 3, 0),
        (named.path(4), 4, 3),
        (named.cycle(5), 5, 5),
        (named.star(4), 5, 4),
        (named.complete(5), 5, 10),
        (named.grid(3, 4), 12, 17),
        (named.two_cliques(4), 8, 13),
        (named.house(), 5, 6),
        (named.karate(), 34, 78),
    ],
)
def test_named_graphs(graph, nodes, edges):
    assert (graph.n_nodes, graph.n_edges) == (nodes, edges)
