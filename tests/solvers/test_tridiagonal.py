import networkx as nx
import numpy as np
import pytest

from graphcert.solvers.alm.tridiagonal import outer_eigenpairs

NOISE = np.random.default_rng(0).standard_normal((90, 90))
MATRICES = {
    "noise": (NOISE + NOISE.T) / 20,
    "noise and a large eigenvalue": (NOISE + NOISE.T) / 20 + 2,
    "zero": np.zeros((60, 60)),
    "identity": np.eye(60),
    "star": nx.to_numpy_array(nx.star_graph(70)) + np.eye(71),
    "cycle": nx.to_numpy_array(nx.cycle_graph(64)),
    "cliques": np.kron(np.eye(15), np.ones((5, 5))) - 0.1,
    "tree": nx.to_numpy_array(nx.balanced_tree(2, 5)),
}


@pytest.mark.parametrize("name", MATRICES)
@pytest.mark.parametrize(("low", "high"), [(-0.55, 0.55), (-np.inf, 0.01), (-1e9, 1e9)])
@pytest.mark.parametrize("spare", [0, 5])
def test_the_part_beyond_the_interval_is_that_of_a_whole_decomposition(name, low, high, spare):
    def beyond(values, vectors):
        return (vectors * (values - np.clip(values, low, high))) @ vectors.T

    M = MATRICES[name]
    values, vectors = outer_eigenpairs(M.astype(np.float32), low, high, spare)
    error = beyond(values, vectors) - beyond(*np.linalg.eigh(M))
    assert np.linalg.norm(error, 2) <= 2e-5 * np.linalg.norm(M, 2)
    assert np.allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-4)


def test_spare_eigenvalues_are_those_next_to_the_interval():
    M = np.diag(np.arange(-30, 31, dtype=np.float32))
    assert outer_eigenpairs(M, -28.5, 29.5, 1)[0] == pytest.approx([-30, -29, -28, 29, 30])
