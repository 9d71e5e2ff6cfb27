"""The default's choice on kinds of graph that once went wrong, and what a result says of it."""

import json
import math
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.neighbors import kneighbors_graph

import graphcert as gc
from graphcert.problems import named
from graphcert.problems.planted import planted_partition

CASES = Path(__file__).parent / "cases"


def stop(progress):
    raise StopIteration


def labelled(graph, **options):
    """The default's search, with the bound stopped at once."""
    return gc.cluster(graph, program="psd", callback=stop, **options)


def neighbours(points, k=12):
    return gc.as_graph(kneighbors_graph(points, k), directed=False)


def reweighted(graph, weights):
    return gc.Graph.from_edges(graph.n_nodes, *graph.edges, weights)


@pytest.mark.parametrize("bound", [True, False])
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("cliques_one_heavy_edge", [10] * 6),
        ("planted_lognormal", [25] * 4),
        ("three_blobs", [200] * 3),
    ],
)
def test_the_reported_cases(name, sizes, bound):
    assert gc.cluster(CASES / f"{name}.csv", bound=bound).clusters.sizes.tolist() == sizes


@pytest.mark.parametrize("kind", ["lognormal", "zipf", "outlier"])
def test_weights_that_are_skewed_noise_do_not_hide_plain_groups(kind):
    planted, random = planted_partition([30] * 4, 0.5, 0.03, seed=2), np.random.default_rng(0)
    m = planted.graph.n_edges
    weights = {
        "lognormal": random.lognormal(0, 2, m),
        "zipf": random.zipf(1.7, m),
        "outlier": np.where(np.arange(m) == 7, 1e6, 1),
    }[kind]
    graph = reweighted(planted.graph, weights)
    result = labelled(graph)
    assert ami(planted.labels, result.clusters.labels) == pytest.approx(1)
    assert result.graph is graph
    assert result.weight_cap in weights
    assert (result.problem.graph.weights == np.minimum(graph.weights, result.weight_cap)).all()
    assert "capped" in result.objective
    assert "capped" in " ".join(result.notes)
    assert labelled(graph, **result.parameters).labels == result.labels


def test_skewed_weights_that_alone_show_the_groups_still_count():
    random, z = np.random.default_rng(0), np.arange(90) // 30
    weights = np.triu(random.lognormal(2.0 * (z[:, None] == z), 1.2), 1)
    assert ami(z, labelled(weights + weights.T).clusters.labels) > 0.95


def test_similarities_that_span_hundreds_of_decades_are_clustered():
    points, truth = make_blobs(90, centers=[[0, 0], [14, 0], [0, 14]], random_state=0)
    weights = np.exp(-np.square(points[:, None] - points).sum(axis=2)) * (1 - np.eye(90))
    assert ami(truth, labelled(weights).clusters.labels) == pytest.approx(1)


@pytest.mark.parametrize("options", [{"resolution": 1}, {"weight_cap": math.inf}])
def test_the_weights_are_left_alone_on_request(options):
    result = gc.cluster(CASES / "cliques_one_heavy_edge.csv", bound=False, **options)
    assert result.weight_cap is None
    assert result.problem.graph.weights.max() == 1000


def test_a_proof_under_a_cap_is_checked_against_the_users_graph(tmp_path):
    edges = CASES / "cliques_one_heavy_edge.csv"
    gc.save_proof(gc.cluster(edges), tmp_path / "proof.json")
    assert gc.verify(tmp_path / "proof.json", edges).optimal


@pytest.mark.parametrize("bound", [True, False])
def test_clouds_of_points_are_not_shattered(bound):
    points, truth = make_blobs(3000, centers=[[0, 0], [12, 0], [0, 12]], random_state=3)
    assert ami(truth, labelled(neighbours(points), bound=bound).clusters.labels) > 0.99


def test_long_thin_groups_are_not_cut():
    points, truth = make_moons(500, noise=0.06, random_state=3)
    assert ami(truth, labelled(neighbours(points)).clusters.labels) > 0.99


def test_small_groups_beside_a_large_one_are_not_merged():
    planted = planted_partition([300, 40, 20, 20, 20], 0.6, 0.01, seed=4)
    assert ami(planted.labels, labelled(planted.graph).clusters.labels) == pytest.approx(1)


@pytest.mark.parametrize("count", [3, 6, 12, 30])
def test_a_ring_of_triangles_gives_its_triangles(count):
    assert labelled(nx.ring_of_cliques(count, 3)).clusters.sizes.tolist() == [3] * count


def test_a_graph_too_small_for_the_null_test_keeps_its_clusters_and_says_so():
    result = labelled(nx.florentine_families_graph())
    assert result.n_clusters == 3
    assert not result.null_test.significant
    assert "cannot tell them from chance" in result.explain()


@pytest.mark.parametrize("bound", [True, False])
@pytest.mark.parametrize(
    "network",
    [
        nx.gnm_random_graph(120, 400, seed=5),
        nx.barabasi_albert_graph(150, 2, seed=5),
        nx.random_labeled_tree(150, seed=5),
        nx.balanced_tree(2, 3),
    ],
    ids=["random", "preferential attachment", "random tree", "small tree"],
)
def test_no_clusters_is_a_status_of_its_own_and_claims_no_proof(network, bound, tmp_path):
    result = gc.cluster(network, bound=bound)
    assert (result.status, result.solution, result.certified) == ("unstructured", None, False)
    assert result.n_clusters == nx.number_connected_components(network)
    assert "Proved" not in result.explain()
    assert "Bound" not in result.facts()
    assert json.loads(result.to_json())["bound"] is result.modularity_bound is None
    assert result.at(1, bound=False).n_clusters > result.n_clusters
    with pytest.raises(gc.InputError):
        gc.save_proof(result, tmp_path / "proof.json")


@pytest.mark.parametrize(
    "network",
    [
        nx.caveman_graph(5, 4),
        nx.disjoint_union(*(nx.random_regular_graph(6, 40, seed) for seed in (1, 2))),
    ],
)
def test_components_that_are_plain_groups_are_clusters(network):
    result = labelled(network)
    assert result.status != "unstructured"
    assert result.n_clusters == nx.number_connected_components(network)
    assert result.evidence > 0


@pytest.mark.parametrize(
    "options", [{}, {"model": "planted"}, {"resolution": 2}, {"n_clusters": 5}]
)
def test_modularity_is_networkxs_whatever_the_objective(options):
    network = nx.les_miserables_graph()
    result = labelled(network, **options)
    assert result.modularity == pytest.approx(nx.community.modularity(network, result.to_sets()))
    assert result.modularity_bound is None
    assert result.facts()["Modularity"].startswith(f"{result.modularity:.4f}")


def test_the_objectives_own_scale_has_other_names():
    network = nx.karate_club_graph()
    result = labelled(network, resolution=0.5)
    at_half = nx.community.modularity(network, result.to_sets(), resolution=0.5)
    assert result.scaled_value == pytest.approx(at_half)
    assert result.scaled_bound >= result.scaled_value
    assert f"{at_half:.4f}" in result.facts()["Value"]


@pytest.mark.parametrize(
    "options", [{}, {"model": "planted"}, {"n_clusters": 1}, {"n_clusters": 4}]
)
@pytest.mark.parametrize("q", [0.02, 0.15])
def test_every_chosen_resolution_has_few_bits(options, q):
    result = labelled(planted_partition([21, 17, 14], 0.7, q).graph, **options)
    for resolution in (result.parameters["resolution"], *(v.resolution for v in result.profile)):
        assert (32 * math.frexp(resolution)[0]).is_integer()


def test_the_profile_shows_two_good_levels_and_at_gives_the_other():
    z = np.arange(160) // 10
    chances = np.where(z[:, None] == z, 0.95, np.where(z[:, None] // 4 == z // 4, 0.15, 0.002))
    upper = np.triu(np.random.default_rng(0).random(chances.shape) < chances, 1)
    result = labelled(upper + upper.T)
    profile, other = result.profile, result.profile.alternative
    assert {result.n_clusters, other.clusters} == {4, 16}
    assert f"{other.clusters} clusters" in result.explain()
    assert profile.chosen.resolution == result.parameters["resolution"]
    assert profile.chosen.modularity == pytest.approx(result.modularity)
    assert profile.chosen.evidence == pytest.approx(result.evidence)
    assert profile.to_frame()["resolution"].is_monotonic_increasing
    assert "also good" in repr(profile)
    again = result.at(other.resolution, bound=False)
    assert (again.n_clusters, again.status) == (other.clusters, "unproved")
    assert pickle.loads(pickle.dumps(result)).profile == profile


def test_firmness_is_the_loss_from_moving_a_node():
    result = gc.cluster(named.karate(), resolution=1, bound=False)
    z, graph = result.clusters.labels, result.graph
    for node, firmness in enumerate(result.to_frame()["firmness"]):
        others = set(z[graph.adjacency[[node]].indices]) - {z[node]}
        moved = [result.problem.objective(np.where(np.arange(34) == node, c, z)) for c in others]
        loss = (result.value - max(moved, default=-math.inf)) / 2 / graph.degrees[node]
        assert firmness == pytest.approx(min(loss, 1))


def test_the_table_of_clusters_agrees_with_networkx():
    network = nx.les_miserables_graph()
    result = gc.cluster(network, resolution=1, bound=False)
    for row, nodes in zip(result.cluster_table().itertuples(), result.to_sets(), strict=True):
        inside = network.subgraph(nodes)
        assert (row.size, row.density) == pytest.approx((len(nodes), nx.density(inside)))
        assert row.conductance == pytest.approx(nx.conductance(network, nodes, weight="weight"))
        strengths = dict(inside.degree(weight="weight"))
        assert [strengths[node] for node in row.central] == sorted(strengths.values())[:-4:-1]


@pytest.mark.parametrize("clique", [12, 20, 30])
def test_another_component_hides_no_blocks_and_stays_whole(clique):
    blocks = nx.planted_partition_graph(10, 12, 0.75, 0.035, seed=1)
    network = nx.disjoint_union(blocks, nx.complete_graph(clique))
    groups = np.minimum(np.arange(len(network)) // 12, 10)
    assert ami(groups, labelled(network).clusters.labels) == pytest.approx(1)
