"""`cluster` and `judge` on directed, looped, two-mode and signed graphs, and with what is known."""

import math
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from objectives import exact_matrix, exact_score, is_allowed, optimum, random_case
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score as ami

import graphcert as gc
from graphcert.problems.planted import planted_partition
from graphcert.proofs.verify.verifier import judged
from graphcert.proofs.write.saving import proof_of
from graphcert.solvers.leiden.evolution import Evolution
from graphcert.solvers.selection.description_length import links_of
from graphcert.solvers.selection.rewiring import rewired

KARATE = nx.Graph(nx.karate_club_graph().edges)


@pytest.mark.parametrize("seed", range(72))
def test_the_optimum_is_found_and_proved(seed):
    case = random_case(seed)
    result = gc.cluster(case.network, **case.options)
    assert result.status == "certified"
    assert is_allowed(case, result.clusters.labels)
    assert exact_score(exact_matrix(case), result.clusters.labels) == optimum(case)
    assert result.value == pytest.approx(float(optimum(case)), abs=1e-12)
    assert judged(proof_of(result), gc.as_graph(case.network)).optimal
    if not result.graph.is_signed:
        theirs = nx.community.modularity(case.network, result.to_sets())
        assert result.modularity == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize("seed", range(36))
def test_judge_offers_only_labels_that_are_better(seed):
    case = random_case(seed)
    problem, B = gc.PartitionProblem(case.network, **case.options), exact_matrix(case)
    z = problem.constraints.imposed_on(np.random.default_rng(seed).integers(2, size=len(B)))
    verdict = gc.judge(case.network, z, **case.options)
    assert verdict.optimal == (exact_score(B, z) == optimum(case))
    best = (verdict.better or verdict).clusters.labels
    assert is_allowed(case, best)
    assert exact_score(B, best) == optimum(case)


def test_judge_refuses_labels_that_break_a_constraint():
    with pytest.raises(gc.InputError, match="join 1 and 2, which cannot link"):
        gc.judge(nx.path_graph(4), [0, 1, 1, 2], cannot_link=[(2, 1)])
    with pytest.raises(gc.InputError, match="part 0 and 3, which must link"):
        gc.judge(nx.path_graph(4), [0, 1, 1, 2], must_link=[(0, 3)])


def test_repeated_edges_can_decide_the_clusters():
    network = nx.MultiGraph(nx.ring_of_cliques(4, 4))
    network.add_edges_from([(0, 8)] * 40)
    result = gc.cluster(network, resolution=1)
    assert result.labels[0] == result.labels[8]
    louvain = nx.community.louvain_communities(network, seed=0)
    assert result.modularity_bound >= nx.community.modularity(network, louvain)
    assert gc.cluster(network).weight_cap is None


def test_explain_states_each_simplification_and_no_other():
    edges = [*KARATE.edges, (0, 0), (1, 0)]
    simplified = gc.cluster(edges, bound=False).explain()
    assert "Dropped 1 self-loop. Merged 1 repeated" in simplified
    assert "simplified" not in gc.cluster(nx.MultiGraph(edges), bound=False).explain()
    nuclear = gc.cluster(nx.DiGraph(edges), program="nuclear")
    assert "directions of the edges are ignored" in nuclear.explain()
    sets = nuclear.to_sets() + [{node} for node, label in nuclear.labels.items() if label < 0]
    assert nuclear.modularity == pytest.approx(nx.community.modularity(nx.DiGraph(edges), sets))


def test_the_southern_women_reach_the_best_known_modularity_of_barber():
    network = nx.davis_southern_women_graph()
    result = gc.cluster(network, resolution=1)
    assert (result.status, result.n_clusters, result.modularity_bound) == ("certified", 4, None)
    women = set(network.graph["top"])
    directed = nx.DiGraph((u, v) if u in women else (v, u) for u, v in network.edges)
    assert result.scaled_value == pytest.approx(nx.community.modularity(directed, result.to_sets()))
    assert result.modularity == pytest.approx(nx.community.modularity(network, result.to_sets()))
    assert "Barber" in result.explain()
    assert gc.cluster(network, model="modularity", resolution=1).modularity_bound is not None


def blocks(kind, p, q, seed=0):
    rng, z = np.random.default_rng(seed), np.arange(240) % 4
    G = (rng.random((240, 240)) < np.where(z[:, None] == z, p, q)) * 1.0
    if kind == "two-mode":
        return gc.as_graph(sparse.csr_array(G[:, :80])), np.append(z, z[:80])
    if kind == "looped":
        return gc.as_graph(G + G.T + np.diag(20 * (rng.random(240) < 0.2)), multigraph=True), z
    if kind == "mostly mutual":
        G = np.maximum(G, G.T * (rng.random(G.shape) < 0.8))
    return gc.as_graph(G, directed=True), z


@pytest.mark.parametrize("kind", ["directed", "mostly mutual", "two-mode", "looped"])
def test_the_default_finds_blocks_and_nothing_in_noise(kind):
    graph, truth = blocks(kind, 0.5, 0.02)
    result = gc.cluster(graph, bound=False)
    assert ami(truth, result.clusters.labels) == pytest.approx(1)
    assert result.evidence > 100
    assert gc.cluster(blocks(kind, 0.05, 0.05)[0], bound=False).status == "unstructured"


@pytest.mark.parametrize("kind", ["directed", "mostly mutual", "two-mode"])
def test_rewiring_keeps_the_arcs_out_in_and_both_ways(kind):
    links = links_of(gc.PartitionProblem(blocks(kind, 0.3, 0.02)[0]))
    copy = rewired(links, np.zeros(links.n_nodes, int), np.random.default_rng(0))
    before, after = links.arcs.toarray(), copy.arcs.toarray()
    for part in (lambda G: G, lambda G: G.T, lambda G: G * G.T):
        assert np.array_equal(part(before).sum(axis=1), part(after).sum(axis=1))
    assert np.array_equal(copy.adjacency.toarray(), (after + after.T) / 2)
    assert (before * after).sum() < before.sum() / 3


def correlations():
    rng = np.random.default_rng(0)
    return np.corrcoef(rng.normal(size=(3, 300))[np.arange(18) % 3] + rng.normal(size=(18, 300)))


def test_a_correlation_matrix_with_a_threshold():
    C = correlations()
    result = gc.cluster(C, threshold=0.25)
    assert (result.status, ami(np.arange(18) % 3, result.clusters.labels)) == ("certified", 1)
    pairs = result.clusters.matrix() - np.eye(18)
    assert result.value == pytest.approx(((C - 0.25) * pairs).sum())
    assert math.isnan(result.modularity)
    assert "simplified" not in result.explain()
    assert result.to_dict()["modularity"] is result.scaled_value is None
    assert (result.firmness > 0).all()
    assert gc.cluster(C, **result.parameters).labels == result.labels
    assert gc.cluster(C).parameters == {"model": "correlation", "resolution": 0}
    assert result.at(0.9).n_clusters == 18
    assert "takes a threshold" in gc.cluster(np.abs(C), model="correlation").explain()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": -0.1}, "at least 0"),
        ({"threshold": 0.1, "resolution": 0.1}, "takes the place of a resolution"),
        ({"threshold": 0.1, "model": "planted"}, "belongs to the model 'correlation'"),
        ({"model": "barber"}, "needs a two-mode graph"),
        ({"n_clusters": 34, "must_link": [(0, 1)]}, "at most 33 clusters"),
        ({"n_clusters": 2, "fixed": {0: "a", 1: "b", 2: "c"}}, "meet the constraints with 2"),
        ({"unobserved": [(0, 1)]}, "belong to the program 'nuclear'"),
    ],
)
def test_options_that_cannot_be_met(options, message):
    with pytest.raises(gc.InputError, match=message):
        gc.cluster(KARATE, **options)


def test_two_camps_need_no_friendship_within_them():
    enemies = [(i, j, -1) for i, j in nx.complete_bipartite_graph(3, 4).edges]
    result = gc.cluster(enemies, 2)
    assert (result.to_sets(), result.status) == ([{3, 4, 5, 6}, {0, 1, 2}], "certified")


@pytest.mark.parametrize("seed", range(48))
def test_a_count_is_met_under_signs_and_constraints(seed):
    case, count = random_case(seed), 2 + seed // 6 % 2
    best, graph = optimum(case, count), gc.as_graph(case.network)
    if best is None:
        with pytest.raises(gc.InputError):
            gc.cluster(graph, count, **case.options)
    elif graph.is_signed or nx.is_connected(nx.Graph(case.network)):
        result = gc.cluster(graph, count, **case.options)
        assert result.n_clusters == count
        assert is_allowed(case, result.clusters.labels)
        assert result.bound >= best
        assert not result.certified or result.value == pytest.approx(float(best))


def test_fixed_labels_name_their_clusters_at_every_resolution():
    result = gc.cluster(KARATE, 2, fixed={0: "teacher", 33: "officer", 8: "teacher"})
    assert result.fixed_labels[result.labels[8]] == "teacher"
    assert set(result.to_frame()["fixed_label"]) == {"teacher", "officer"}
    assert "that meets the constraints" in result.explain()
    finer = result.at(3, bound=False)
    assert finer.n_clusters > 2
    assert finer.labels[0] == finer.labels[8] != finer.labels[33]
    assert finer.fixed_labels[finer.labels[33]] == "officer"


def test_constraints_on_a_large_graph_have_a_closed_form():
    planted = planted_partition([600] * 4, 0.1, 0.003, seed=1)
    fixed = np.where(np.arange(2400) % 10 == 0, planted.labels, -1)
    fixed[0] = (fixed[0] + 1) % 4
    result = gc.cluster(planted.graph, fixed=fixed)
    assert (result.status, result.solution.solver) == ("certified", "closed-form")
    assert result.clusters.sizes.tolist() == [601, 600, 600, 599]
    assert judged(proof_of(result), planted.graph).optimal


def test_constraints_choose_between_two_good_levels():
    rng, fine = np.random.default_rng(0), np.arange(240) // 20
    same = [z[:, None] == z for z in (fine, fine // 4)]
    A = np.triu(rng.random((240, 240)) < np.select(same, [0.9, 0.1], 0.005), 1)
    free = gc.cluster(A | A.T, model="modularity", bound=False)
    assert {free.n_clusters, free.profile.alternative.clusters} == {3, 12}
    for truth in (fine, fine // 4):
        fixed = np.where(np.arange(240) % 10 == 0, truth, -1)
        result = gc.cluster(A | A.T, model="modularity", fixed=fixed, bound=False)
        assert ami(truth, result.clusters.labels) == pytest.approx(1)


@pytest.mark.parametrize("known", [{}, {"cannot_link": [(0, 1)]}])
def test_the_result_is_never_worse_than_the_start(known):
    network, options = nx.gnm_random_graph(200, 700, seed=1), {"resolution": 1, "bound": False}
    good = gc.cluster(network, time_limit=math.inf, callback=stop, resolution=1, **known)
    assert gc.cluster(network, **options, **known).value < good.value
    assert gc.cluster(network, start=good.labels, **options, **known).value >= good.value


def stop(_):
    raise StopIteration


def test_a_start_may_be_partial_and_may_break_the_constraints():
    result = gc.cluster(KARATE, resolution=1, start=[{0, 1, 2}], cannot_link=[(0, 1)], bound=False)
    assert result.labels[0] != result.labels[1]


@pytest.mark.parametrize("kind", ["directed", "two-mode", "looped"])
def test_names_and_order_decide_nothing(kind):
    graph, rng = blocks(kind, 0.1, 0.03)[0], np.random.default_rng(0)
    graph, rows = replace(graph, nodes=range(graph.n_nodes)), rng.permutation(graph.n_nodes)
    other, pairs = replace(graph.subgraph(rows), nodes=graph.nodes), rows[:20].reshape(-1, 2)
    first, second = (
        gc.cluster(given, must_link=ends[:5], cannot_link=ends[5:], bound=False)
        for given, ends in ((graph, pairs), (other, np.argsort(rows)[pairs]))
    )
    assert first.value == second.value
    assert ami(first.clusters.labels[rows], second.clusters.labels) == pytest.approx(1)


def test_ctrl_c_keeps_labels_that_meet_the_constraints(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(Evolution, "advance", interrupt)
    for options in ({}, {"resolution": 1}):
        with pytest.raises(gc.Interrupted) as caught:
            gc.cluster(KARATE, must_link=[(0, 33)], fixed={0: "a", 1: "b"}, **options)
        labels = caught.value.result.labels
        assert labels[0] == labels[33] != labels[1]


def test_the_estimator_takes_signs_directions_and_constraints():
    fitted = gc.GraphClustering(threshold=0.25).fit(correlations(), must_link=[(0, 1)])
    assert (fitted.labels_[0] == fitted.labels_[1], fitted.status_) == (True, "certified")
    G = blocks("directed", 0.5, 0.02)[0].arcs
    for directed in (False, True):
        fitted = gc.GraphClustering(directed=directed, bound=False).fit(G)
        assert fitted.result_.graph.directed == directed
