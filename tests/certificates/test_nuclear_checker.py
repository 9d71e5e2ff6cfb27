import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcert as gc
from graphcert.certificates.nuclear.checker import check
from graphcert.certificates.nuclear.strict import StrictDual, strict_bracket
from graphcert.problems import named
from graphcert.problems.points import Clusters, Gram
from graphcert.testing.reference import reference_cases

CASES = reference_cases("clustering")
BRIDGED = gc.ClusteringProblem(named.two_cliques(4), 0.5, 0.5)
HALVES = Clusters(np.repeat([0, 1], 4))


@given(st.sampled_from(CASES), st.integers(0, 99), st.sampled_from([1e-6, 1e-2, 1, 100]))
def test_no_noise_makes_a_false_bracket(case, seed, noise):
    rng = np.random.default_rng(seed)
    solution = gc.solve(case.problem, accelerate=False, max_iterations=30)
    Z = case.problem.B if solution.dual is None else solution.dual
    Y, Z = (point + noise * rng.normal(size=point.shape) for point in (solution.matrix, Z))
    bracket = check(case.problem, Y, Z, dual_norm=1.0)
    assert bracket.lower <= case.upper
    assert bracket.upper >= case.lower
    assert 0 <= bracket.matrix.min() <= bracket.matrix.max() <= 1
    assert 0 <= bracket.upper - case.problem.objective(bracket.matrix) < 1e-9
    assert np.linalg.norm(bracket.dual, 2) <= 1
    loss = np.maximum(case.problem.B - bracket.dual, 0).sum()
    assert 0 <= case.problem.constant - loss - bracket.lower < 1e-9


@given(st.sampled_from(CASES), st.integers(0, 99))
def test_a_factor_is_repaired_and_valued(case, seed):
    factor = np.random.default_rng(seed).normal(size=(case.problem.graph.n_nodes, 3))
    bracket = check(case.problem, Gram(factor))
    assert 0 <= bracket.matrix.min() <= bracket.matrix.max() <= 1
    assert 0 <= bracket.upper - case.problem.objective(bracket.matrix) < 1e-9
    assert bracket.lower <= case.upper


def test_a_slightly_infeasible_candidate_loses_little():
    assert gc.check(BRIDGED, 1.001 * HALVES.matrix() - 1e-4).gap < 1e-9


def test_a_worse_candidate_keeps_its_own_value():
    bracket = gc.check(BRIDGED, 0.98 * HALVES.matrix())
    assert (bracket.lower, bracket.upper) == pytest.approx((9, 9 + 0.02 * 8))
    assert bracket.matrix.max() == 0.98


def test_a_solution_can_be_checked_again():
    assert gc.check(BRIDGED, gc.solve(BRIDGED)).gap < 1e-12


@pytest.mark.parametrize(
    ("candidate", "cause"),
    [
        (np.full((8, 8), np.nan), "NaN"),
        (np.eye(7), "8×8"),
        ([0, 1], "8 nodes"),
        ([[1], []], "rows"),
    ],
)
def test_unusable_candidates_are_named(candidate, cause):
    with pytest.raises(gc.InputError, match=cause):
        gc.check(BRIDGED, candidate)


def strict_dual():
    return gc.solve(BRIDGED).dual.Z.copy()


def test_a_strict_dual_proves_the_exact_value():
    bracket = strict_bracket(BRIDGED, HALVES, strict_dual())
    assert bracket.lower < 9 < bracket.upper < bracket.lower + 1e-13


def test_a_strict_dual_does_not_prove_other_clusters():
    wrong = Clusters(np.repeat([0, 1], [5, 3]))
    assert strict_bracket(BRIDGED, wrong, strict_dual()) is None
    assert check(BRIDGED, wrong, StrictDual(wrong, strict_dual())).lower == pytest.approx(4)


def test_a_strict_dual_needs_its_signs():
    # The subgradient U₀U₀ᵀ is 0 on the bridge, below B there.
    assert strict_bracket(BRIDGED, HALVES, HALVES.matrix() / 4) is None


def test_a_strict_dual_needs_its_row_sums():
    # Its signs and norm are right, but the clique does not pay at these weights.
    problem = gc.ClusteringProblem(named.complete(4), 0.2, 0.2)
    assert strict_bracket(problem, Clusters(np.zeros(4, int)), np.full((4, 4), 0.19)) is None


@pytest.mark.parametrize(("diagonal", "between", "proves"), [(0.6, 0, True), (0.6, 0.45, False)])
def test_a_strict_dual_needs_its_top_eigenvalue(diagonal, between, proves):
    problem = gc.ClusteringProblem(named.empty(2), 0.5, 0.5)
    Z = np.array([[diagonal, between], [between, diagonal]])
    assert (strict_bracket(problem, Clusters(np.full(2, -1)), Z) is not None) == proves


@pytest.mark.parametrize(("between", "proves"), [(-0.5, True), (-0.65, False)])
def test_a_strict_dual_needs_its_bottom_eigenvalue(between, proves):
    problem = gc.ClusteringProblem(named.empty(3), 0.1, 1)
    Z = np.where(np.eye(3), 0.2, between)
    assert (strict_bracket(problem, Clusters(np.full(3, -1)), Z) is not None) == proves
