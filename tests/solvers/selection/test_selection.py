import math

import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_mutual_info_score as ami

import graphcert as gc
from graphcert.problems import named
from graphcert.problems.planted import planted_partition
from graphcert.solvers.leiden.runs import Leiden
from graphcert.solvers.selection.budget import QUICK, search_budgets
from graphcert.solvers.selection.choice import Preferences, select
from graphcert.solvers.selection.description_length import describe, edge_units


def chosen(graph, **wanted):
    graph = gc.as_graph(graph)
    return select(graph, Preferences(**wanted), search_budgets(graph)[-1])


def sample(chances, random, weights=1.0):
    upper = np.triu(random.random(chances.shape) < chances, 1) * weights
    return gc.as_graph(upper + upper.T)


@pytest.mark.parametrize("kind", ["even", "hubs", "heavy weights"])
@pytest.mark.parametrize(("n", "degree"), [(30, 4), (120, 90), (300, 20), (1000, 1.5), (1000, 4)])
def test_a_random_graph_has_one_cluster_in_each_component(kind, n, degree):
    random = np.random.default_rng(n)
    pull = random.pareto(1.5, n) + 1 if kind == "hubs" else np.ones(n)
    weights = random.lognormal(0, 1.5, (n, n)) if kind == "heavy weights" else 1.0
    graph = sample(np.outer(pull, pull) * degree / n / pull.mean() ** 2, random, weights)
    count = connected_components(graph.adjacency)[0]
    assert select(graph, Preferences(), QUICK).partition.n_clusters == count
    result = gc.cluster(graph)
    assert (result.n_clusters, result.status) == (count, "unstructured")
    assert "chance" in result.explain()


def test_clusters_too_weak_to_shorten_the_description_are_still_found():
    planted = planted_partition([500] * 4, 0.0113, 0.0029, seed=1)
    choice = chosen(planted.graph)
    assert "weak" in choice.reason
    assert ami(planted.labels, choice.partition.labels) > 0.15


def test_eigenvectors_find_clusters_that_local_moves_miss():
    planted = planted_partition([500] * 4, 0.0128, 0.0024, seed=1)
    assert ami(planted.labels, chosen(planted.graph).partition.labels) > 0.65


def test_a_ring_of_cliques_escapes_the_resolution_limit():
    choice = chosen(nx.ring_of_cliques(120, 5))
    assert choice.partition.labels.tolist() == np.repeat(np.arange(120), 5).tolist()


def test_the_karate_club_splits_in_two():
    assert chosen(named.karate()).partition.n_clusters == 2


def test_the_model_follows_the_degrees():
    random, z = np.random.default_rng(0), np.arange(300) % 3
    chances = np.where(z[:, None] == z, 0.3, 0.02)
    pull = random.uniform(0.3, 1.7, 300)
    assert chosen(sample(chances, random)).model == "planted"
    uneven = chosen(sample(chances * np.outer(pull, pull), random))
    assert uneven.model == "modularity"
    assert ami(z, uneven.partition.labels) > 0.95


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_structure_in_the_weights_alone_is_found_in_any_unit(unit):
    random, z = np.random.default_rng(0), np.arange(60) // 20
    weights = unit * (random.uniform(0.4, 0.6, (60, 60)) + 0.15 * (z[:, None] == z))
    result = gc.cluster(sample(np.ones((60, 60)), random, weights))
    assert result.clusters.labels.tolist() == z.tolist()
    assert result.status == "certified"


def test_beside_the_components_a_supported_level_that_divides_them_is_offered():
    network = nx.Graph(nx.les_miserables_graph().edges)
    profile = chosen(nx.disjoint_union(network, network)).profile
    assert profile.chosen.clusters == 2
    assert profile.alternative.clusters >= 6
    cliques = nx.disjoint_union(nx.complete_graph(20), nx.complete_graph(20))
    assert chosen(cliques).profile.alternative is None


def test_small_components_do_not_sway_the_choice():
    planted = planted_partition([40] * 3, 0.4, 0.05)
    network = nx.from_scipy_sparse_array(planted.graph.adjacency)
    network.add_edges_from((i, i + 1) for i in range(120, 1120, 2))
    labels = chosen(network).partition.labels
    assert ami(planted.labels, labels[:120]) > 0.95
    assert len(set(labels[120:])) == 500


def test_the_evidence_for_two_cliques_is_as_worked_by_hand():
    graph = gc.as_graph(nx.barbell_graph(4, 0))
    leiden = Leiden(graph.adjacency, np.ones(8))
    halves = leiden.partition(np.arange(8) // 4)
    description = describe(halves, leiden.components, edge_units(graph, leiden.components))
    gain = 12 * math.log(6 / (13 * 6 / 28)) + math.log(1 / (13 * 16 / 28))
    assert description.gain == pytest.approx(gain / (1 - 13 / 29))
    assert description.cost == pytest.approx(math.log(7 * 70 / 2) + math.log(7))
    assert (description.inside, description.between) == (1, 1 / 16)
