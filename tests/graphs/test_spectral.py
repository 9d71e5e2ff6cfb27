import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import graphcert as gc
from graphcert._support.deadline import Deadline, OutOfTime
from graphcert._support.eigen import outer_eigenpairs
from graphcert.graphs.spectral import spectral_guess
from graphcert.problems import planted_partition


def faint_clusters(n):
    """Their signal is about twice that at the threshold of detection."""
    return planted_partition([n // 4] * 4, 24 / n, 6 / n, shuffle=True, seed=5)


@pytest.mark.parametrize("two_mode", [False, True])
def test_outer_eigenvalues_are_those_of_the_dense_matrix(two_mode):
    A = planted_partition([100] * 3, 0.4, 0.05, seed=1).graph.adjacency
    if two_mode:
        A = gc.as_graph(np.kron([[0, 1], [1, 0]], A.toarray())).adjacency
    values, vectors = outer_eigenpairs(A, 8, A.sum(axis=1).max())
    assert values[:3] == pytest.approx(np.linalg.eigvalsh(A.toarray())[:-4:-1])
    assert A @ vectors[:, :3] == pytest.approx(vectors[:, :3] * values[:3], abs=1e-6)


@pytest.mark.parametrize("count", [2, 9, 20])
def test_the_guess_counts_clear_clusters(count):
    planted = planted_partition([120] * count, 0.25, 0.05 / count, shuffle=True, seed=2)
    assert adjusted_rand_score(planted.labels, spectral_guess(planted.graph)) == 1
    assert spectral_guess(planted.graph, most=8).max() < 8


@pytest.mark.parametrize(
    "network",
    [nx.complete_graph(250), nx.star_graph(400), nx.gnm_random_graph(1000, 5000, seed=1)],
    ids=["complete", "star", "random"],
)
def test_the_guess_is_one_cluster_where_there_are_none(network):
    assert not spectral_guess(gc.as_graph(network)).any()


def test_the_guess_keeps_to_a_deadline():
    with pytest.raises(OutOfTime):
        spectral_guess(faint_clusters(2000).graph, deadline=Deadline(1e-9))


@pytest.mark.parametrize("n_clusters", [None, 4])
def test_a_quick_search_finds_clusters_that_local_moves_miss(n_clusters):
    planted = faint_clusters(10_000)
    result = gc.cluster(planted.graph, n_clusters, bound=False)
    assert adjusted_rand_score(planted.labels, result.clusters.labels) > 0.5
