import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from partitions import best_partition, partition_problems

from graphcert._support.errors import InputError
from graphcert.certificates.closed_form import operators
from graphcert.certificates.partition import cluster_dual
from graphcert.certificates.partition.checker import check
from graphcert.certificates.partition.cluster_dual import ClusterDual
from graphcert.certificates.partition.primal import Factor
from graphcert.problems import named
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters


@given(partition_problems(), st.integers(0, 99))
def test_any_candidate_is_repaired_to_a_feasible_point(problem, seed):
    n, rng = problem.graph.n_nodes, np.random.default_rng(seed)
    factor = Factor(rng.standard_normal((n, 2)))
    for candidate in (None, rng.standard_normal((n, n)), np.zeros((n, n)), -np.eye(n), factor):
        bracket = check(problem, candidate)
        Y = bracket.matrix
        assert Y.min() >= 0
        assert (Y.diagonal() == 1).all()
        assert np.linalg.eigvalsh(Y)[0] > -1e-12
        assert bracket.lower <= np.vdot(problem.B, Y) <= bracket.lower + 1e-9


@given(partition_problems(), st.integers(0, 99))
def test_no_dual_point_proves_less_than_the_best_partition(problem, seed):
    n, rng = problem.graph.n_nodes, np.random.default_rng(seed)
    clusters = Clusters(rng.integers(0, 3, n))
    diagonal = ClusterDual(clusters, rng.standard_normal(n))
    best = best_partition(problem)[1]
    for dual in (None, rng.standard_normal((n, n)), problem.B, clusters, diagonal):
        assert check(problem, None, dual).upper >= best


def test_a_false_eigenvalue_hint_is_not_trusted():
    problem = PartitionProblem(named.karate())
    hinted = check(problem, None, problem.B, top_eigenvalue=0.0)
    assert hinted.upper == pytest.approx(34 * np.linalg.eigvalsh(problem.B)[-1])


def test_a_nearly_integral_matrix_is_rounded_and_certified():
    problem = PartitionProblem(named.two_cliques(5))
    noise = np.random.default_rng(0).normal(0, 0.01, (10, 10))
    bracket = check(problem, np.kron(np.eye(2), np.ones((5, 5))) + noise)
    assert isinstance(bracket.primal, Clusters)
    assert bracket.gap < 1e-9


def test_lanczos_agrees_with_cholesky_and_its_evidence_checks_again(monkeypatch):
    problem = PartitionProblem(named.grid(8, 8))
    dual = ClusterDual(Clusters(np.arange(64) // 16), np.zeros(64))
    exact = check(problem, None, dual)
    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", 0)
    chance = check(problem, None, dual)
    assert (exact.failure_probability, chance.failure_probability) == (0, 1e-9)
    assert exact.upper - 1e-9 <= chance.upper <= 1.01 * exact.upper
    again = cluster_dual.cluster_bound(problem, chance.dual, seed=1, accuracy=0)
    assert again.upper <= chance.upper + 1e-9


@pytest.mark.parametrize("bad", [np.eye(4), np.full((3, 3), np.nan), "text", [[1], []]])
def test_bad_points_are_refused(bad):
    problem = PartitionProblem(named.path(3))
    with pytest.raises(InputError, match="candidate"):
        check(problem, bad)
    with pytest.raises(InputError, match="dual"):
        check(problem, None, bad)


def test_a_feasible_point_keeps_its_value():
    problem, V = PartitionProblem(named.cycle(5)), np.eye(5) + np.roll(np.eye(5), 1, axis=1)
    for candidate in (V @ V.T / 2, Factor(V)):
        assert check(problem, candidate).matrix == pytest.approx(V @ V.T / 2, abs=1e-6)


def test_all_attempts_together_stay_within_the_stated_risk(monkeypatch):
    risks, estimates = [], operators.lanczos_estimates

    def recorded(*arguments, **options):
        risks.append(options["failure_probability"])
        return estimates(*arguments, **options)

    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", 0)
    monkeypatch.setattr(operators, "lanczos_estimates", recorded)
    dual = ClusterDual(Clusters(np.arange(3)), np.zeros(3))
    stated = check(PartitionProblem(named.path(3)), None, dual).failure_probability
    assert risks[0] * cluster_dual.MAX_ATTEMPTS <= stated
