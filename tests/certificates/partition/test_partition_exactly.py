"""Each end of a bracket on the tightening holds in rational arithmetic, whatever it is given."""

import numpy as np
import pytest
from certificates.exactly import (
    exact,
    identity,
    is_semidefinite,
    last_accepted,
    positive_part,
    random_graph,
    random_symmetric,
)

import graphcert as gc
from graphcert.certificates.closed_form import operators
from graphcert.certificates.closed_form.partition import certify_partition
from graphcert.certificates.partition import primal
from graphcert.certificates.partition.checker import check
from graphcert.certificates.partition.cluster_dual import ClusterDual
from graphcert.certificates.partition.dual import edge_bound
from graphcert.certificates.partition.primal import Factor
from graphcert.problems import named
from graphcert.problems.points import Clusters


def exact_B(problem):
    A, resolution = exact(problem.graph.adjacency.toarray()), exact(problem.resolution)
    d = A.sum(axis=1)
    if problem.model == "planted":
        return A - resolution
    return A - np.outer(d, d) * resolution / (d.sum() or 1)


def instances(count):
    rng = np.random.default_rng(0)
    for k in range(count):
        n, scale = 2 + k % 5, rng.choice([1e-6, 1, 1e6])
        graph = random_graph(rng, n, weights=scale)
        options = ("planted", scale * rng.random()) if k % 2 else ("modularity", rng.random())
        problem = gc.PartitionProblem(graph, *options)
        yield problem, exact_B(problem), scale, rng


def test_labels_and_the_bound_of_the_edges():
    for problem, B, scale, rng in instances(30):
        bracket = check(problem, rng.integers(0, 2, len(B)))
        assert exact(bracket.lower) <= (B * exact(bracket.matrix)).sum()
        upper = exact(edge_bound(problem).upper)
        assert 0 <= upper - positive_part(B).sum() - B.trace() < exact(1e-9 * scale)


def test_a_factor(monkeypatch):
    monkeypatch.setattr(primal, "BLOCK_ENTRIES", 20)
    for problem, B, _, rng in instances(45):
        given = rng.normal(rng.choice([0, 9]), 1, (len(B), rng.integers(1, 6)))
        bracket = check(problem, Factor(given * rng.choice([1e-20, 1, 1], (len(B), 1))))
        V = exact(bracket.primal.vectors)
        Y = V @ V.T
        assert 0 <= Y.min() <= Y.diagonal().max() <= 1
        np.fill_diagonal(Y, 1)
        assert exact(bracket.lower) <= (B * Y).sum()


def test_a_dual_matrix():
    for problem, B, scale, rng in instances(60):
        n = len(B)
        noise = random_symmetric(rng, n) * scale * rng.choice([0, 1, 1e6])
        # A diagonal Z has an exact eigenvalue, so that no other allowance hides the sums' errors.
        given = [problem.B + noise, -noise @ noise, np.diag(-abs(noise[0]) * np.arange(n))]
        bracket = check(problem, None, given[rng.integers(3)])
        Z = exact(bracket.dual)
        sums = positive_part((B - Z) * (1 - identity(n))).sum() + (B - Z).trace()
        assert is_semidefinite(identity(n) * (exact(bracket.upper) - sums) / n - Z)


@pytest.mark.parametrize("limit", [9, 0])
def test_a_diagonal(monkeypatch, limit):
    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", limit)
    for problem, B, scale, rng in instances(20):
        n, size = len(B), scale * rng.choice([0, 1, -1, 1e300])
        z = problem.partition(rng.integers(0, 2, n)).labels
        bracket = check(problem, None, ClusterDual(Clusters(z), size * rng.random(n)))
        H = exact(bracket.dual.clusters.indicator.toarray())
        U = positive_part(-B @ H)
        totals = H.T @ U * (H.T @ U).T
        c = positive_part(-H.T @ B @ H) * (1 - identity(len(H.T))) / np.where(totals, totals, 1)
        D = exact(bracket.dual.diagonal)
        assert is_semidefinite(np.diag(D) - B - U[:, z] * U[:, z].T * c[z][:, z])
        assert D.sum() <= exact(bracket.upper)


def test_a_proved_partition():
    z, graph = np.repeat([0, 1], 4), named.two_cliques(4)
    for resolution in np.random.default_rng(0).uniform(0.8, 1.2, 10):
        problem = gc.PartitionProblem(graph, resolution=resolution)
        bracket = certify_partition(problem, dict(enumerate(z))).bracket
        value = (exact_B(problem) * exact(Clusters(z).matrix())).sum()
        assert exact(bracket.lower) <= value <= exact(bracket.upper)


@pytest.mark.parametrize("weight", [1e-3, 1, 1e3])
def test_two_nodes_that_only_just_gain_by_joining(weight):
    def problem(resolution):
        return gc.PartitionProblem(
            gc.Graph.from_edges(2, [0], [1], [weight]), "planted", resolution
        )

    least = last_accepted(lambda t: certify_partition(problem(t), [0, 1]).holds, 2 * weight, 1e-9)
    upper = certify_partition(problem(least), [0, 1]).bracket.upper
    assert exact(upper) >= exact_B(problem(least)).sum()


@pytest.mark.parametrize("limit", [9, 0])
def test_a_cluster_that_only_just_gains_by_splitting(monkeypatch, limit):
    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", limit)
    problem = gc.PartitionProblem(named.cycle(4), "planted", 0.5 + 1e-12)
    halves = exact(Clusters(np.array([0, 0, 1, 1])).matrix())
    upper = certify_partition(problem, [0] * 4).bracket.upper
    assert exact(upper) >= (exact_B(problem) * halves).sum()


def test_a_dual_too_small_or_too_large_to_square():
    z, edges = [0, 0, 0, 1, 1, 1], named.two_cliques(3).edges
    problem = gc.PartitionProblem(gc.Graph.from_edges(6, *edges, np.full(7, 1e-50)))
    with np.errstate(over="ignore"):
        for dual in (problem.B * 1e-120, np.eye(6) * 1e308):
            bracket = gc.check(problem, z, dual)
            assert bracket.lower <= bracket.upper < 1e-49


def test_an_isolated_node_has_a_row_in_the_planted_model():
    problem = gc.PartitionProblem(gc.Graph.from_edges(3, [0], [1]), "planted", 0.25)
    dual = check(problem, None, ClusterDual(Clusters(np.zeros(3, int)), np.zeros(3))).dual
    assert is_semidefinite(np.diag(exact(dual.diagonal)) - exact_B(problem))
