import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import graphcert as gc
from graphcert._support.deadline import Deadline
from graphcert.problems import named
from graphcert.problems.planted import planted_partition
from graphcert.problems.points import by_falling_size
from graphcert.solvers.leiden import Objective, polish, round_matrix, search, with_n_clusters
from graphcert.solvers.leiden.evolution import Evolution, evolve
from graphcert.solvers.leiden.levels import FIRST, INNER, SIZE, aggregated
from graphcert.solvers.leiden.runs import Leiden
from graphcert.testing.strategies import graphs

models = st.sampled_from(["modularity", "planted"])


def value(problem, labels):
    return problem.B[labels[:, None] == labels].sum()


def n_pieces(graph, labels):
    return connected_components(graph.adjacency.toarray() * (labels[:, None] == labels))[0]


@given(graphs(max_nodes=12), models, st.data())
def test_polishing_never_loses_and_leaves_clusters_connected(graph, model, data):
    problem, n = gc.PartitionProblem(graph, model), graph.n_nodes
    start = np.array(data.draw(st.lists(st.integers(0, n - 1), min_size=n, max_size=n)))
    before = start.copy()
    labels = polish(Objective.of(problem), start)
    assert value(problem, labels) >= value(problem, start) - 1e-9
    assert n_pieces(graph, labels) == len(set(labels))
    assert (start == before).all()


@given(graphs(max_nodes=12), models)
def test_every_possible_count_is_met_with_connected_clusters(graph, model):
    objective = Objective.of(gc.PartitionProblem(graph, model))
    start = search(objective)
    for k in range(connected_components(graph.adjacency)[0], graph.n_nodes + 1):
        labels = with_n_clusters(objective, start, k)
        assert len(set(labels)) == n_pieces(graph, labels) == k


@pytest.mark.parametrize("count", [2, 4])
def test_a_count_that_cannot_be_met_gives_the_nearest(count):
    objective = Objective.of(gc.PartitionProblem(named.empty(3)))
    assert with_n_clusters(objective, np.arange(3), count).tolist() == [0, 1, 2]


def test_two_camps_are_found_where_no_positive_edge_holds_them_together():
    weights = np.zeros((6, 6))
    weights[0, 4] = weights[4, 0] = -2
    labels = gc.cluster(weights, 2, resolution=1, program="psd").clusters.labels
    assert (len(set(labels)), labels[0] == labels[4]) == (2, False)


def test_the_search_finds_the_known_optimum_of_the_karate_club():
    problem = gc.PartitionProblem(named.karate())
    # Brandes et al., On Modularity Clustering (2008).
    assert value(problem, search(Objective.of(problem))) / 156 == pytest.approx(0.4198, abs=5e-5)


def test_no_single_move_improves_on_the_search_of_a_weighted_graph():
    weights = np.triu(np.random.default_rng(0).lognormal(size=(40, 40)), 1)
    weights[weights < 2] = 0
    problem = gc.PartitionProblem(weights + weights.T, resolution=1.3)
    labels = search(Objective.of(problem))
    pulls = (problem.B - np.diag(problem.diagonal)) @ np.eye(40)[labels]
    assert (pulls[np.arange(40), labels] >= pulls.max(axis=1) - 1e-9).all()


def test_a_noisy_matrix_rounds_to_its_clusters():
    planted = planted_partition([20, 15, 10], 0.7, 0.05, seed=1)
    z = planted.labels
    Y = (z[:, None] == z) + np.random.default_rng(0).normal(0, 0.3, (45, 45))
    objective = Objective.of(gc.PartitionProblem(planted.graph))
    assert (by_falling_size(round_matrix(objective, Y)) == by_falling_size(z)).all()
    assert len(set(round_matrix(objective, Y, n_clusters=2))) == 2


def test_outliers_start_alone():
    objective = Objective.of(gc.PartitionProblem(named.two_cliques(5)))
    assert polish(objective, np.array([0, 0, -1, -1, -1] + [-1] * 5)).tolist() == [0] * 5 + [1] * 5


def test_labels_may_be_any_integers():
    leiden = Leiden.of(Objective.of(gc.PartitionProblem(named.path(6))))
    found = leiden.partition(np.array([5, 5, -1, -1, 2**40 + 5, 2**40 + 5]))
    assert found.labels.tolist() == [0, 0, 1, 2, 3, 3]


def test_merging_the_leaves_of_a_large_star_takes_few_rounds():
    graph = named.star(20_000)
    labels = with_n_clusters(Objective.of(gc.PartitionProblem(graph)), np.arange(20_001), 3)
    assert sorted(np.bincount(labels)) == [1, 1, 19_999]


@given(graphs(max_nodes=14))
def test_mergers_are_coarser_connected_and_tallied_as_if_afresh(graph):
    leiden, total = Leiden(graph.adjacency, graph.degrees), graph.degrees.sum() or 1
    last = leiden.run(4 / total)
    for merged in leiden.mergers(last, 0.5 ** np.arange(-2.0, 12) / total):
        afresh = leiden.partition(merged.labels)
        assert merged.labels.tolist() == afresh.labels.tolist()
        assert merged.tally == pytest.approx(afresh.tally)
        assert leiden.agreed(last, merged).n_clusters == last.n_clusters
        last = merged
    assert last.n_clusters == leiden.components.n_clusters


def test_evolution_reaches_the_known_optimum_of_the_karate_club_from_anywhere():
    graph = named.karate()
    leiden = Leiden(graph.adjacency, graph.degrees)
    found = evolve(leiden, 1 / 156, leiden.components, seed=0)
    assert found.value(1 / 156) / 156 == pytest.approx(0.4198, abs=5e-5)


def all_partitions(n):
    labellings = [[0]]
    for _ in range(n - 1):
        labellings = [[*z, c] for z in labellings for c in range(max(z) + 2)]
    return np.array(labellings)


def general_objective(seed, n=7):
    """Signs, loops, two kinds of node weight and constraints, each in about half of the cases."""
    random = np.random.default_rng(seed)
    signed, loops, directed, grouped, separated, penalised = random.random(6) < 0.6
    A = np.triu(random.integers(-2 * signed, 3, (n, n)) * (random.random((n, n)) < 0.7), 1 - loops)
    w = random.integers(1, 4, n).astype(float)
    v = random.integers(1, 4, n).astype(float) if directed else w
    together = random.integers(0, 2 * n, n) if grouped else None
    groups = np.arange(n) if together is None else together
    pairs = random.integers(0, n, (4, 2))
    apart = pairs[groups[pairs[:, 0]] != groups[pairs[:, 1]]] if separated else None
    return Objective(sparse.csr_array(A + A.T + 0.0), w, 0.11 * penalised, v, together, apart)


def scores(objective, labellings):
    """From the dense matrix, with −∞ where a constraint is broken."""
    A, w, penalty, v, together, apart = objective
    same = labellings[:, :, None] == labellings[:, None, :]
    values = (same * (A.toarray() - penalty * np.outer(w, v))).sum(axis=(1, 2))
    if together is not None:
        values[(~same & (together[:, None] == together)).any(axis=(1, 2))] = -np.inf
    if apart is not None:
        values[same[:, apart[:, 0], apart[:, 1]].any(axis=1)] = -np.inf
    return values


def test_the_search_agrees_with_brute_force_on_the_general_objective():
    labellings = all_partitions(7)
    for seed in range(150):
        objective = general_objective(seed)
        found = scores(objective, search(objective, start=np.zeros(7, int))[None])[0]
        assert found == pytest.approx(scores(objective, labellings).max()), seed


def test_every_partition_meets_the_constraints_and_is_tallied_as_the_dense_matrix_scores_it():
    for seed in range(150):
        objective = general_objective(seed, n=12)
        leiden, penalty = Leiden.of(objective, seed), objective.penalty
        start = leiden.partition(np.random.default_rng(seed).integers(-1, 3, 12))
        fine = leiden.run(penalty + 0.5, passes=1)
        found = [start, fine, leiden.polish(penalty, start, 2), leiden.agreed(start, fine)]
        found += leiden.mergers(fine, 0.5 ** np.arange(2.0, 8))
        for k in range(leiden.components.n_clusters, leiden.contracted.n_nodes + 1):
            found.append(leiden.polish(penalty, start, 2, k))
            count = found[-1].n_clusters
            assert count == k or (count > k and objective.apart is not None)
        expected = scores(objective, np.array([each.labels for each in found]))
        assert np.isfinite(expected).all()
        assert [each.value(penalty) for each in found] == pytest.approx(expected), seed
        for each in found:
            assert each.tally[:, SIZE].tolist() == np.bincount(each.labels).tolist()
            assert (each.tally[:, FIRST] == np.unique(each.labels, return_index=True)[1]).all()


def test_annealing_finds_optima_of_signed_graphs_that_greedy_runs_miss():
    labellings, greedy_misses = all_partitions(9), 0
    for seed in range(30):
        A = np.triu(np.random.default_rng(seed).normal(size=(9, 9)), 1)
        objective = Objective(sparse.csr_array(A + A.T), np.ones(9), 0.0, np.ones(9))
        optimum = scores(objective, labellings).max()
        assert scores(objective, search(objective)[None])[0] == pytest.approx(optimum)
        greedy_misses += Leiden.of(objective).run(0.0, passes=2).inner < optimum - 1e-9
    assert greedy_misses


def grid_evolution(**options):
    objective = Objective.of(gc.PartitionProblem(named.grid(40, 40)))
    return Evolution.of(objective, np.arange(1600), **options)


def test_an_evolution_resumes_and_gives_the_same_labels_on_any_number_of_cores(monkeypatch):
    outcomes = []
    for cores in 1, 2:
        monkeypatch.setattr("graphcert._support.threads._cores", lambda cores=cores: cores)
        evolution, values = grid_evolution(), []
        for _ in range(4):
            evolution.advance(0.01)
            values.append(evolution.best.value(evolution.penalty))
        assert values == sorted(values)
        assert values[0] < values[-1]
        assert evolution.work_at_last_gain <= evolution.work >= 0.04
        outcomes.append((evolution.best.labels.tolist(), evolution.work))
    assert outcomes[0] == outcomes[1]


def test_an_evolution_keeps_to_a_count():
    evolution = grid_evolution(n_clusters=5)
    assert evolution.advance(0.05)
    assert evolution.best.n_clusters == 5


def test_an_evolution_without_end_stops_at_its_deadline_or_when_it_is_settled():
    deadline = Deadline(0.01)
    grid_evolution(deadline=deadline).advance(math.inf)
    assert deadline.cut_short
    evolution = Evolution.of(Objective.of(gc.PartitionProblem(named.two_cliques(6))), np.arange(12))
    evolution.advance(math.inf, until_settled=True)
    assert evolution.best.labels.tolist() == [0] * 6 + [1] * 6


@pytest.mark.parametrize("density", [0.01, 0.03, 0.3])
def test_pieces_and_their_graph_agree_with_scipy(density):
    for seed in range(20):
        random = np.random.default_rng(seed)
        A = np.triu(random.integers(-1, 4, (200, 200)) * (random.random((200, 200)) < density), 1)
        A, labels = A + A.T + 0.0, random.integers(0, 1 + seed % 4, 200)
        leiden = Leiden(sparse.csr_array(A), np.ones(200))
        found = leiden.partition(labels)
        count, pieces = connected_components((A > 0) & (labels[:, None] == labels))
        assert found.labels.tolist() == pieces.tolist()
        H = np.eye(count)[pieces]
        between = H.T @ A @ H
        assert (found.tally[:, INNER] == between.diagonal()).all()
        starts, ends, weights, _ = aggregated(leiden.contracted.arrays, found.labels, count)
        np.fill_diagonal(between, 0)
        assert (sparse.csr_array((weights, ends, starts), (count, count)) == between).all()
