import networkx as nx
import numpy as np
import pytest

import graphcert as gc
from graphcert.problems import named
from graphcert.problems.planted import planted_partition


def test_optimal_labels_are_certified():
    verdict = gc.judge(named.two_cliques(5), ["a"] * 5 + ["b"] * 5)
    assert (verdict.optimal, verdict.status, verdict.better) == (True, "certified", None)
    assert verdict.parameters == {"model": "modularity", "resolution": 1}


def test_one_misplaced_node_is_disproved_by_labels_that_are_certified():
    verdict = gc.judge(named.two_cliques(5), [0] * 6 + [1] * 4)
    assert (verdict.optimal, verdict.status) == (False, "bounded")
    assert verdict.clusters.sizes.tolist() == [6, 4]
    assert (verdict.better.clusters.sizes.tolist(), verdict.better.status) == ([5, 5], "certified")
    assert verdict.gap == pytest.approx(1 - verdict.value / verdict.better.value)
    assert verdict.node_columns()["better_cluster"] == [0] * 5 + [1] * 5
    assert "not the best" in verdict.explain()


def test_sets_from_networkx_get_networkx_modularity():
    network = nx.les_miserables_graph()
    sets = nx.community.greedy_modularity_communities(network, weight="weight")
    verdict = gc.judge(network, sets, resolution=1.5)
    assert verdict.modularity == pytest.approx(nx.community.modularity(network, sets))
    assert verdict.scaled_value == pytest.approx(
        nx.community.modularity(network, sets, resolution=1.5)
    )
    assert verdict.value < verdict.better.value <= verdict.bound
    assert sorted(map(sorted, verdict.to_sets())) == sorted(map(sorted, sets))


def test_labels_that_nothing_beats_are_proved_by_cuts_or_left_open():
    best = gc.cluster(named.karate(), resolution=1)
    verdict = gc.judge(named.karate(), best.labels)
    assert (verdict.optimal, verdict.status, verdict.better) == (True, "certified", None)
    verdict = gc.judge(named.karate(), best.labels, solver="alm")
    assert (verdict.optimal, verdict.status, verdict.better) == (None, "bounded", None)


def test_each_of_several_optimal_partitions_is_proved_as_it_was_given():
    for shift in range(3):
        labels = (np.arange(9) + shift) % 9 // 3
        verdict = gc.judge(named.cycle(9), labels, resolution=1.1)
        assert (verdict.optimal, verdict.better) == (True, None)


def test_an_isolated_node_may_lie_in_any_cluster():
    graph = named.karate().with_nodes([34])
    labels = gc.cluster(graph, resolution=1).labels | {34: 0}
    assert gc.judge(graph, labels).optimal


def test_planted_labels_are_proved_for_a_fitted_objective_unless_one_is_given():
    planted = planted_partition([40] * 8, 0.7, 0.03, seed=1)
    plain = gc.PartitionProblem(planted.graph)
    assert not gc.certificates.certify_partition(plain, planted.labels).holds
    verdict = gc.judge(planted.graph, planted.labels)
    assert verdict.optimal
    assert verdict.parameters["resolution"] != 1
    assert "fitted" in verdict.explain()
    fixed = gc.judge(planted.graph, planted.labels, resolution=1, time_limit=0.05)
    assert fixed.parameters["resolution"] == 1


def test_labels_that_lose_by_a_hair_are_not_certified():
    verdict = gc.judge(named.path(2), [0, 1], model="planted", resolution=1 - 1e-10)
    assert (verdict.optimal, verdict.better.n_clusters) == (False, 1)


def test_a_disconnected_cluster_is_judged_as_given():
    graph = gc.as_graph([(0, 1), (2, 3)])
    verdict = gc.judge(graph, [0, 0, 0, 0], bound=False)
    assert (verdict.value, verdict.better.value) == (0, 2)
    assert (verdict.optimal, verdict.status) == (False, "unproved")


def test_clusters_keep_the_names_that_they_were_given():
    verdict = gc.judge(named.two_cliques(5), ["left"] * 4 + ["right"] * 6)
    assert verdict.cluster_names == ("right", "left")


def test_outliers_stand_alone():
    verdict = gc.judge(named.two_cliques(4), np.array([0, 0, 0, 0, 1, 1, -1, -1]))
    assert verdict.clusters.sizes.tolist() == [4, 2, 1, 1]
    assert "2 nodes" in verdict.notes[-1]


def test_labels_of_the_wrong_length_are_refused():
    with pytest.raises(gc.InputError, match="3 values"):
        gc.judge(named.house(), [0, 1, 1])


def test_the_labels_one_and_minus_one_are_two_camps():
    verdict = gc.judge(named.two_cliques(4), [1] * 4 + [-1] * 4, seed=3)
    assert (verdict.optimal, verdict.cluster_names, verdict.seed) == (True, ("1", "-1"), 3)
    assert gc.judge(named.two_cliques(4), [0] * 4 + [-1] * 4).n_clusters == 5


def test_the_bound_is_also_given_as_a_modularity_and_never_as_a_gap_if_certified():
    verdict = gc.judge(named.karate(), "club")
    assert "than 65.4871795 (as a modularity, 0.41979)" in verdict.explain()
    assert verdict.better.facts()["Bound"] == "equal to the value"
