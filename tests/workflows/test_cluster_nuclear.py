import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import graphcert as gc
from graphcert.problems import named, planted_partition
from graphcert.problems.points import Clusters
from graphcert.problems.weights import Weights
from graphcert.testing.strategies import graphs
from graphcert.workflows.clustering import dense_nuclear


def same_clusters(result, labels):
    return np.array_equal(result.clusters.matrix(), Clusters(labels).matrix())


@pytest.mark.parametrize("solver", [None, "scs"])
def test_planted_clusters_and_outliers_are_certified(solver):
    planted = planted_partition([24, 18, 15], 0.9, 0.04, outliers=3, shuffle=True)
    result = gc.cluster(planted.graph, program="nuclear", solver=solver)
    assert result.status == "certified"
    assert same_clusters(result, planted.labels)
    assert result.bound == pytest.approx(result.value, rel=1e-12)


def test_a_fractional_optimum_is_only_bounded():
    result = gc.cluster(named.karate(), program="nuclear")
    assert result.status == "bounded"
    assert result.bound <= result.solution.upper < result.value
    assert result.value == pytest.approx(result.problem.objective(result.clusters.matrix()))


@pytest.mark.parametrize("weights", [(0.02, 0.02), (1.6, 1.6)])
def test_weights_that_give_nothing_or_the_graph_are_rescaled(weights, monkeypatch):
    monkeypatch.setattr(dense_nuclear, "estimated_weights", lambda *_, **__: Weights(*weights))
    planted = planted_partition([15, 15], 0.9, 0.1)
    result = gc.cluster(planted.graph, program="nuclear")
    assert same_clusters(result, planted.labels)
    assert "rescaled" in result.explain()


def test_the_number_of_clusters_is_met():
    planted = planted_partition([15, 15, 15], 0.9, 0.1)
    result = gc.cluster(planted.graph, 2, program="nuclear")
    assert result.n_clusters == 2
    assert result.value >= result.bound


@given(graphs())
def test_certified_labels_attain_the_oracles_optimum(graph):
    result = gc.cluster(graph, program="nuclear")
    optimum = gc.solve(result.problem, "clarabel")
    assert result.n_clusters >= 1
    assert result.bound <= optimum.upper
    assert result.status == "bounded" or result.value <= optimum.upper


def test_football_falls_into_its_conferences(real_data):
    from sklearn.metrics import adjusted_mutual_info_score

    folder = real_data / "communities" / "football"
    result = gc.cluster(folder / "edges.csv", program="nuclear")
    truth = gc.read_table(folder / "labels.csv").labels()
    found = list(result.labels.values())
    assert adjusted_mutual_info_score([truth[team] for team in result.labels], found) > 0.87


@pytest.mark.parametrize(
    ("n_clusters", "sizes"), [(2, [6, 5]), (3, [6, 5, 4]), (16, [1] * 16), (17, [1] * 17)]
)
def test_components_beyond_the_clusters_asked_for_are_outliers(n_clusters, sizes):
    graph = nx.disjoint_union_all([nx.complete_graph(k) for k in (4, 1, 6, 1, 5)])
    result = gc.cluster(graph, n_clusters, program="nuclear")
    assert [len(nodes) for nodes in result.to_sets()][:n_clusters] == sizes
    assert max(result.labels.values()) == n_clusters - 1
    assert result.bound <= result.value


def test_a_graph_without_edges_has_the_clusters_asked_for():
    labels = gc.cluster(nx.empty_graph(4), 2, program="nuclear").labels
    assert sorted(labels.values()) == [-1, -1, 0, 1]


def test_a_gap_that_is_no_share_of_the_cost_says_what_it_is_a_share_of():
    result = gc.cluster(named.karate(), program="nuclear")
    distance = float(result.explain().split("within ")[1].split()[0])
    assert distance == pytest.approx(result.value - result.bound, rel=0.01)
    assert "save over having no clusters" in result.facts()["Gap"]
