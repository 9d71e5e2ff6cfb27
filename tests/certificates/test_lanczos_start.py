"""Weights that are tuned against a known Lanczos start must not give a false proof."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import brentq

import graphcert as gc
from graphcert.certificates.closed_form import nuclear, operators, partition
from graphcert.certificates.closed_form.partition import objective_seed
from graphcert.certificates.large.piece import Piece
from graphcert.certificates.large.spectral import SpectralDual, spectral_bound
from graphcert.certificates.partition import cluster_dual
from graphcert.certificates.spectrum import lanczos_estimates, start_seed
from graphcert.problems import named
from graphcert.problems.points import Clusters

N = 40
HALVES, TOGETHER = np.arange(N) // 20, np.zeros(N, int)


@pytest.fixture(autouse=True)
def lanczos_on_small_graphs(monkeypatch):
    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", 0)


def tuned_problem(monkeypatch):
    """Two communities. The eigenvector that shows them is orthogonal to the start of seed 0."""
    starts, seen, check = [], [], partition.at_most_one
    next(lanczos_estimates(lambda v: starts.append(v) or v, N, 0))
    side = 1 - 2 * HALVES

    def problem(t):
        leaning = side * np.exp(t * side * starts[0])
        A = 1 + 0.1 * np.outer(leaning, leaning)
        return gc.PartitionProblem(
            gc.Graph.from_edges(N, *np.triu_indices(N, 1), A[np.triu_indices(N, 1)])
        )

    def overlap(t):
        partition.certify_partition(problem(t), TOGETHER)
        top = np.linalg.eigh(seen[-1](np.eye(N)))[1][:, -1]
        return top @ starts[0] * np.sign(top @ side)

    with monkeypatch.context() as patch:
        patch.setattr(partition, "at_most_one", lambda *a: seen.append(a[0]) or check(*a))
        return problem(brentq(overlap, -2, 2, xtol=1e-16))


def test_tuned_weights_fool_a_fixed_start_but_not_the_hashed_one(monkeypatch):
    problem = tuned_problem(monkeypatch)
    assert partition.certify_partition(problem, TOGETHER).bracket is None
    assert gc.check(problem, TOGETHER, Clusters(TOGETHER)).upper >= problem.objective(HALVES)

    monkeypatch.setattr(partition, "start_seed", lambda seed, *_: seed)
    false_proof = partition.certify_partition(problem, TOGETHER).bracket
    assert false_proof.upper < 1e-6 < 10 < problem.objective(HALVES)


def test_each_part_of_the_input_changes_the_start_but_names_do_not():
    def seed_of(seed=0, nodes=3, ends=(1, 2), weights=(1, 2), data=([1, 2], [3])):
        return start_seed(seed, gc.Graph.from_edges(nodes, [0, 1], ends, weights), *data)

    changes = [{}, {"seed": 1}, {"nodes": 4}, {"ends": (2, 2)}, {"weights": (1, 2 + 1e-15)}]
    changes += [{"data": ([1, 2], [4])}, {"data": ([1], [2, 3])}]
    assert len({seed_of(**change) for change in changes}) == len(changes)
    assert seed_of(nodes=["c", "a", "b"]) == seed_of()


def record_starts(monkeypatch, seeds):
    def estimates(product, n, seed, *_, **__):
        return seeds.add(seed) or [(1.0, 1.0)]

    monkeypatch.setattr(operators, "lanczos_estimates", estimates)


def test_the_start_of_a_spectral_bound_depends_on_every_multiplier_and_on_directions(monkeypatch):
    record_starts(monkeypatch, seeds := set())
    nodes = np.arange(3)
    dual = SpectralDual(np.array([[0, 1, 2, 2, 2]]), np.ones(1), nodes % 2, np.eye(2), np.ones(3))
    changes = [{}, {"paths": 2 - dual.paths}, {"amounts": np.zeros(1)}, {"blocks": nodes // 2}]
    changes += [{"lift": np.ones((2, 2))}, {"diagonal": np.zeros(3)}]
    for arcs in ([(0, 1), (1, 2), (2, 0)], [(0, 1), (0, 2), (1, 2)]):
        piece = Piece.of(gc.PartitionProblem(nx.DiGraph(arcs)), nodes, nodes)
        for change in changes:
            spectral_bound(piece, replace(dual, **change))
    assert len(seeds) == 2 * len(changes)


def test_the_start_of_a_cluster_bound_depends_on_parameters_labels_and_dual(monkeypatch):
    seeds = set()
    record_starts(monkeypatch, seeds)
    for resolution, labels, D in [(1, HALVES, 0), (2, HALVES, 0), (1, TOGETHER, 0), (1, HALVES, 1)]:
        problem = gc.PartitionProblem(named.cycle(N), resolution=resolution)
        cluster_dual.cluster_bound(
            problem, cluster_dual.ClusterDual(Clusters(labels), np.full(N, D))
        )
    assert len(seeds) == 4


def test_the_start_for_program_2_depends_on_the_graph_and_weights(monkeypatch):
    seeds, check = set(), nuclear.at_most_one
    monkeypatch.setattr(nuclear, "at_most_one", lambda *a, **k: seeds.add(a[2]) or check(*a, **k))
    for n, weight in [(9, 0.5), (9, 0.6), (10, 0.5)]:
        nuclear.certify_clustering(gc.ClusteringProblem(named.complete(n), weight, 0.5), [0] * n)
    assert len(seeds) == 3


def test_the_start_depends_on_self_loops():
    graphs = [nx.Graph([(0, 1), *loops]) for loops in ([], [(0, 0)], [(1, 1)])]
    problems = [gc.PartitionProblem(graph, "planted", 0.5) for graph in graphs]
    assert len({objective_seed(0, problem) for problem in problems}) == 3
