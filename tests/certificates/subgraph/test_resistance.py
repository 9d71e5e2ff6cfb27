import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import csgraph

from graphcert.certificates.subgraph.resistance import effective_resistances, root_voltages
from graphcert.problems import named
from graphcert.problems.errors import InputError
from graphcert.testing.strategies import graphs


@given(graphs())
def test_the_pseudoinverse_is_right_only_in_the_roots_component(graph):
    M = np.random.default_rng(0).uniform(0.5, 2, (graph.n_nodes,) * 2)
    M += M.T
    inverse = np.linalg.pinv(csgraph.laplacian(graph.adjacency.toarray() * M), rcond=1e-10)
    expected = inverse[0, 0] + inverse.diagonal() - 2 * inverse[0]
    expected[np.isinf(csgraph.dijkstra(graph.adjacency, indices=0))] = np.inf
    assert effective_resistances(graph, 0, M) == pytest.approx(expected)


def test_the_two_ways_round_a_cycle_are_in_parallel():
    k = np.arange(9)
    assert effective_resistances(named.cycle(9), 0) == pytest.approx(k * (9 - k) / 9)


def test_a_tiny_mass_between_large_ones_loses_no_accuracy():
    m = np.array([1, 1e-100, 1, 1, 1])
    expected = np.r_[0, np.cumsum(1 / (m[:-1] * m[1:]))]
    found = effective_resistances(named.path(5), 0, np.outer(m, m))
    assert found == pytest.approx(expected, rel=1e-14)


def test_a_disconnected_set_breaks_inequality_12():
    m = np.array([1, 1, 0, 1, 1])
    voltages = root_voltages(named.path(5), 0, np.outer(m, m) / 4)
    assert voltages.tolist() == [0, 2, 0, np.inf, np.inf]


@pytest.mark.parametrize("M", [np.eye(2), -np.ones((3, 3)), np.full((3, 3), np.nan)])
def test_a_bad_matrix_is_refused(M):
    with pytest.raises(InputError, match="M must be"):
        effective_resistances(named.path(3), 0, M)
