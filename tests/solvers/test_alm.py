from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcert as gc
from graphcert._support.eigen import eigenpairs
from graphcert.certificates.nuclear.strict import StrictDual
from graphcert.problems import named, planted_partition, working_weights
from graphcert.problems.goal import Goal
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.solvers.alm.nuclear import alm
from graphcert.solvers.alm.splitting import Splitting
from graphcert.solvers.presolve import dual_fit
from graphcert.testing.reference import reference_cases
from graphcert.testing.strategies import clustering_problems

CASES = {case.name: case for case in reference_cases("clustering")}


def planted_problem(sizes, p, q, kappa=1.5, seed=0):
    planted = planted_partition(sizes, p, q, seed=seed)
    weights = working_weights(planted.graph, planted.labels, kappa=kappa)
    return gc.ClusteringProblem(planted.graph, *weights), planted.labels


@pytest.mark.parametrize("accelerate", [True, False])
@pytest.mark.parametrize("name", ["karate", "noisy_3x12", "planted_with_outliers"])
def test_weak_duality_at_every_step(name, accelerate):
    case = CASES[name]
    steps = alm(case.problem, Goal(), accelerate=accelerate, check_every=1)
    brackets = [bracket for bracket in islice(steps, 40) if isinstance(bracket, Bracket)]
    assert len(brackets) >= 36
    assert all(b.lower <= case.upper and b.upper >= case.lower for b in brackets)


@given(clustering_problems())
def test_no_step_inverts_its_bracket(problem):
    history = gc.solve(
        problem, tol=1e-12, max_iterations=20, accelerate=False, check_every=1
    ).history
    assert all(step.lower <= step.upper for step in history)


@given(clustering_problems(), st.integers(0, 99))
def test_relabelling_the_nodes_changes_nothing(problem, seed):
    order = np.random.default_rng(seed).permutation(problem.graph.n_nodes)
    permuted = gc.ClusteringProblem(problem.graph.subgraph(order), *problem.weights)
    assert gc.solve(permuted).upper == pytest.approx(gc.solve(problem).upper, rel=2e-6)


@given(clustering_problems(), st.integers(0, 99))
def test_lemma_1_an_optimum_survives_changes_in_its_favour(problem, seed):
    Y = gc.solve(problem, tol=1e-9).matrix
    chosen = np.triu(np.random.default_rng(seed).random(Y.shape) < 0.5, 1)
    changed = (chosen | chosen.T) & (np.abs(Y - np.round(Y)) < 1e-9)
    easier = gc.ClusteringProblem(np.where(changed, np.round(Y), problem.A), *problem.weights)
    assert easier.objective(Y) == pytest.approx(gc.solve(easier, "clarabel").lower, rel=1e-5)


def test_clear_clusters_are_proved_without_iterating(monkeypatch):
    monkeypatch.delattr(Splitting, "step")
    problem, labels = planted_problem([50] * 4, 0.7, 0.1)
    solution = gc.solve(problem)
    assert isinstance(solution.dual, StrictDual)
    assert np.array_equal(solution.matrix, Clusters(labels).matrix())


def test_without_the_presolve_the_alm_makes_no_guess_and_is_still_accelerated(monkeypatch):
    monkeypatch.delattr("graphcert.solvers.alm.nuclear.guess_clusters")
    problem = CASES["karate"].problem
    solution = gc.solve(problem, presolve=False)
    assert solution.status == "optimal"
    assert solution.iterations < gc.solve(problem, accelerate=False).iterations


def test_the_dual_fit_does_not_depend_on_its_blocks_of_rows(monkeypatch):
    problem, labels = planted_problem([50] * 4, 0.7, 0.1)
    whole, blocked = (
        dual_fit.DualFit(problem.B, Clusters(labels).indicator.toarray(), 0) for _ in range(2)
    )
    assert whole.balance(1e-3)
    monkeypatch.setattr(dual_fit, "BLOCK_ENTRIES", 1)
    assert blocked.balance(1e-3)
    assert np.allclose(blocked.Z, whole.Z)


def test_a_symmetric_product_by_strips_is_the_whole_product():
    W = np.random.default_rng(0).standard_normal((701, 701), np.float32)
    assert np.allclose(dual_fit._symmetric_product(W, W), W @ W.T, atol=1e-2)


def test_weak_clusters_meet_the_value_that_scs_gives():
    problem, _ = planted_problem([50] * 4, 0.45, 0.15, seed=1)
    solution = gc.solve(problem, tol=1e-4)
    assert solution.status == "optimal"
    # SCS gives −46.860836 for the objective without its constant.
    assert solution.lower <= problem.constant - 46.860836 <= solution.upper + 1e-6


def test_small_weights_on_a_large_graph_need_no_dense_array():
    problem, labels = planted_problem([1000, 1000], 0.1, 0.005, kappa=0.7)
    solution = gc.solve(problem)
    assert solution.status == "optimal"
    assert np.array_equal(solution.primal.labels, labels)
    assert "B" not in vars(problem)


def test_a_dense_solve_that_cannot_fit_is_refused():
    with pytest.raises(gc.TooLargeError, match="matrix_free"):
        gc.solve(gc.ClusteringProblem(named.path(200_000), 0.6, 0.3), matrix_free=False)


def test_size_alone_is_no_reason_to_refuse():
    solution = gc.solve(gc.ClusteringProblem(named.path(200_000), 0.6, 0.3))
    assert solution.lower < solution.upper
    assert "too many clusters" in solution.message


def test_a_warm_start_saves_steps():
    problem = CASES["karate"].problem
    cold = gc.solve(problem)
    assert gc.solve(problem, warm_start=cold).iterations == 1
    nearby = gc.ClusteringProblem(problem.graph, 0.451, 0.12)
    warm = gc.solve(nearby, tol=1e-4, warm_start=cold)
    assert warm.status == "optimal"
    assert warm.iterations < gc.solve(nearby, tol=1e-4).iterations


def test_a_tolerance_below_rounding_stalls():
    solution = gc.solve(CASES["cycle_9"].problem, tol=1e-18)
    assert solution.status == "stalled"
    assert solution.gap < 1e-10


def test_extrapolation_does_not_leave_an_asymmetric_dual_point():
    for seed in (3, 4):
        graph = planted_partition([6, 4], 0.8, 0.3, seed=seed).graph
        steps = alm(gc.ClusteringProblem(graph, 0.25, 2), Goal())
        checked = [b for b in islice(steps, 1500) if isinstance(b, Bracket)]
        assert min(b.upper - b.lower for b in checked) < 1e-9


def test_a_spectrum_that_defeats_divide_and_conquer():
    problem = gc.testing.awkward_problem("partition", 4740)
    ours, oracle = gc.solve(problem), gc.solve(problem, "scs")
    assert ours.status == "optimal"
    assert ours.upper == pytest.approx(oracle.upper, rel=1e-5)


def test_eigenpairs_survive_a_failure_of_the_quick_method(monkeypatch):
    monkeypatch.setattr(np.linalg, "eigh", lambda _: np.linalg.cholesky(-np.eye(2)))
    assert eigenpairs(np.array([[2.0, 1], [1, 2]]))[0] == pytest.approx([1, 3])


@pytest.mark.parametrize("tol", [1e-4, 1e-9])
def test_single_precision_does_not_limit_the_gap(tol):
    problem, _ = planted_problem([20] * 3, 0.6, 0.2, seed=2)
    solution = gc.solve(problem, tol=tol, presolve=False)
    plain = gc.solve(problem, "plain-alm", tol=1e-3)
    assert solution.status == "optimal"
    assert max(solution.lower, plain.lower) <= min(solution.upper, plain.upper)


def test_most_steps_go_unchecked_but_a_run_that_is_cut_short_keeps_them():
    problem, _ = planted_problem([30] * 3, 0.5, 0.2)
    solution = gc.solve(problem, tol=1e-4, presolve=False, max_iterations=30)
    assert len(solution.history) <= 1
    assert solution.gap < 0.2
