"""The checker for constraints of one's own, at the edge of what rounding lets it prove."""

import math
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from certificates.exactly import exact, is_semidefinite, last_accepted

import graphcert as gc
from graphcert.certificates.constrained import dual, primal
from graphcert.certificates.constrained.checker import check
from graphcert.certificates.constrained.definite import is_definite
from graphcert.certificates.constrained.dual import Multipliers, proved_bound
from graphcert.certificates.constrained.primal import proved_value, rational
from graphcert.problems import named
from graphcert.problems.constrained import ConstrainedProblem

U, N = 2.0**-53, 32
EDGE = named.path(2)


def test_the_error_of_any_one_row_counts_against_definiteness():
    assert not is_definite(np.eye(3), np.diag([0, 0, 1.0]))
    assert not is_definite(np.array([[1e-190, -1e300], [-1e300, 1]]), np.zeros((2, 2)))
    assert is_definite(np.empty((0, 0)), np.empty((0, 0)))
    # A factorisation may be off by n u times the trace.
    assert not is_definite(np.eye(N), np.eye(N) * (1 - N * N * U))


@pytest.mark.parametrize("inner", [2.0**-3, 2.0**-5])
def test_a_point_is_connected_only_if_its_grounded_q_is_definite(inner):
    base = gc.SubgraphProblem(named.complete(4), np.ones(4), root=0, gamma=0.125)

    def point(t):
        M = np.full((4, 4), inner) + (0.25 - inner) * np.eye(4)
        M[0, 1:] = M[1:, 0] = t
        return M

    def accepts(t):
        return proved_value(ConstrainedProblem(base), rational(point(t))) is not None

    # The other three nodes together must send τ d M_ii each to the root.
    t, needed = last_accepted(accepts, 2.0**-4, 0.0), base.tau * 3 / 4
    assert is_semidefinite(exact(base.Q(point(t)).toarray()[1:, 1:]))
    assert 4 * U * 4 * inner < t - needed < 1e-12


def test_each_value_stands_off_by_the_rounding_of_its_point_and_its_sums(monkeypatch):
    ones, graph = np.ones((N, N)), named.complete(N)
    subgraph = gc.SubgraphProblem(graph, np.ones(N), root=0, gamma=2.0**-5)
    assert 2 * N * U * N < N - proved_value(ConstrainedProblem(subgraph), rational(ones / N)) < 1e-9
    partition = gc.PartitionProblem(graph, "planted", 0.5)
    value = proved_value(ConstrainedProblem(partition), rational(ones))
    assert N * (N - 1) - N * N / 2 - value > 1.5 * partition.rounding
    for price in (2.0**-20, 2.0**20):
        clustering = gc.ClusteringProblem(graph, price, price)
        monkeypatch.setattr(primal, "check_nuclear", lambda *_: SimpleNamespace(upper=0.0))
        assert (
            proved_value(ConstrainedProblem(clustering), rational(ones)) > U * (1 + price) * N * N
        )


def test_a_value_that_underflows_is_not_rounded_up():
    base = gc.SubgraphProblem(EDGE, C=np.full((2, 2), 3 * 5e-324), root=0, gamma=0.5)
    assert proved_value(ConstrainedProblem(base), rational(np.full((2, 2), 0.5))) == 0


@pytest.mark.parametrize(("sign", "nu"), [(1, 1), (-1, 1), (1, -1)])
def test_rows_that_cancel_in_the_objective_are_allowed_for(sign, nu):
    # 256 rows meet in one entry, and their terms cancel in pairs.
    rows = np.outer([1, -1] * 128, [0, 1, 0, 0]) if sign < 0 else np.tile([0, 1, 0, 0], (256, 1))
    problem = ConstrainedProblem(gc.ClusteringProblem(EDGE, 1, 1), A_eq=rows, b_eq=np.zeros(256))
    multipliers = np.tile([1.0, nu], 128)
    K = dual._objective(problem, multipliers, np.zeros((2, 2)), np.zeros((2, 2)))
    assert 256 * U * 128 < K[0, 1] + multipliers @ rows[:, 1] / 2 < 1e-9
    assert K[0, 0] > 0


def test_the_sum_over_a_large_group_is_allowed_for():
    n = 128
    chain = np.eye(n - 2, n * n, 1)
    problem = ConstrainedProblem(
        gc.PartitionProblem(named.path(n)), A_eq=chain, b_eq=np.ones(n - 2)
    )
    K = dual._objective(problem, np.zeros(n - 2), np.zeros((n, n)), np.ones((n, n)))
    assert K.max() > 2 * n * U * (n - 1) ** 2


def test_the_terms_of_a_subgraph_dual_are_allowed_for(monkeypatch):
    problem = ConstrainedProblem(gc.SubgraphProblem(EDGE, [0, 0], root=0, gamma=2))
    found = []
    monkeypatch.setattr(dual, "_top_eigenvalue", lambda K: found.append(K) or 0.0)
    proved_bound(problem, Multipliers(np.empty(0), np.zeros((2, 2)), np.array([0, 1.0])))
    # P has ½ off its diagonal and −τ on it, each from several roundings.
    assert (found[0] - [[0, 0.5], [0.5, -2]] >= 4 * U * np.array([[0, 0.5], [0.5, 2]])).all()


def test_a_scaled_dual_allows_for_the_division(monkeypatch):
    monkeypatch.setattr(dual, "norm_bound", lambda _: 2.0)
    problem = ConstrainedProblem(gc.ClusteringProblem(named.empty(256), 1, 1))
    Z = 2 * np.eye(256)
    # With Z = I the bound is n. Rounding Z moves its norm by up to u√n.
    assert 256 - proved_bound(problem, Multipliers(np.empty(0), Z)) > 256 * 256 * U


def test_a_sum_is_rounded_up_and_an_overflow_proves_nothing():
    assert dual._sum_up(np.array([1.0, -1.0])) >= 4 * U
    assert Fraction(dual._sum_up(np.zeros(1))) > Fraction(2) ** -1070
    assert dual._sum_up(np.array([-1e300, -1e300, 1e300])) == math.inf
    assert dual._top_eigenvalue(np.array([[0, -1e308], [-1e308, 1]])) == math.inf
    for base in (gc.ClusteringProblem(EDGE, 1, 1), gc.PartitionProblem(EDGE)):
        problem = ConstrainedProblem(base, A_eq=[0, 1e10, 0, 0], b_eq=5e9)
        bracket = check(problem, None, Multipliers(np.array([1e300]), np.zeros((2, 2))))
        assert (bracket.lower, bracket.upper) == (-math.inf, math.inf)


def test_a_dual_point_of_another_kind_is_refused():
    problem = ConstrainedProblem(gc.PartitionProblem(EDGE))
    assert check(problem).upper >= 0
    with pytest.raises(gc.InputError, match="Multipliers"):
        check(problem, None, np.zeros((2, 2)))


def test_each_matrix_is_tested_with_the_error_of_forming_it(monkeypatch):
    errors = []
    for module in (primal, dual):
        monkeypatch.setattr(module, "is_definite", lambda _, error: errors.append(error) or True)
    base = gc.SubgraphProblem(named.complete(N), np.ones(N), root=0, gamma=1)
    primal._is_connected(base, np.full((N, N), 8.0), np.arange(N))
    # The diagonal of Q is a sum of N − 1 entries, less half as much.
    assert (errors[0] >= N * U * (8 + np.eye(N - 1) * (12 * (N - 1) - 8))).all()
    primal._is_definite(np.ones((1, 1)), np.arange(1))
    assert errors[1] >= U
    dual._top_eigenvalue(np.array([[0, 1.0], [1, 0]]))
    assert errors[-1][0, 1] >= U
