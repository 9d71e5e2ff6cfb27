import math

import numpy as np
import pytest
from subgraphs import assert_exactly_proved

from graphcert import Graph, InputError, SubgraphProblem, solve
from graphcert._support.deadline import Deadline
from graphcert.certificates.subgraph import elimination
from graphcert.certificates.subgraph.checker import check
from graphcert.certificates.subgraph.witnesses import (
    RankOne,
    UpperWitness,
    lower_bound,
    upper_bound,
)
from graphcert.problems import named
from graphcert.testing import awkward_problem
from graphcert.testing.reference import reference_cases


@pytest.fixture(scope="module")
def solved():
    signal = np.random.default_rng(0).exponential(size=25)
    return solve(SubgraphProblem(named.grid(5, 5), signal, root=6, gamma=0.5), tol=1e-9)


def general(problem, C=None):
    C = problem.C if C is None else C
    return SubgraphProblem(problem.graph, C=C, root=problem.root, gamma=problem.gamma)


def nudged(values, node, factor):
    return values * np.where(np.arange(len(values)) == node, factor, 1)


@pytest.mark.parametrize("node", [0, 7, 24])
def test_each_certificate_rejects_a_nudged_point(solved, node):
    problem, point, dual = solved.problem, solved.primal, solved.dual
    assert (lower_bound(problem, point), upper_bound(problem, dual)) == (solved.lower, solved.upper)
    for factor in (1 + 1e-4, -1, math.nan, math.inf):
        assert lower_bound(problem, RankOne(nudged(point.m, node, factor), point.y)) == -math.inf
    for factor in (1 - 1e-4, 0, -1, math.nan, math.inf):
        assert lower_bound(problem, RankOne(point.m, nudged(point.y, node, factor))) == -math.inf
        assert upper_bound(problem, UpperWitness(dual.y, nudged(dual.w, node, factor))) == math.inf


def test_y_must_be_zero_at_the_root(solved):
    assert lower_bound(solved.problem, RankOne(solved.primal.m, solved.primal.y + 1)) == -math.inf
    assert upper_bound(solved.problem, UpperWitness(np.full(25, 9.0), np.ones(25))) == math.inf


def test_mass_on_a_lone_node_is_rejected():
    problem = SubgraphProblem(Graph.from_edges(3, [0], [1]), [1, 1, 9], root=0, gamma=0.3)
    assert lower_bound(problem, RankOne(np.ones(3), np.array([0.0, 1, 1]))) == -math.inf


def test_underflow_does_not_pass_for_equality():
    problem = SubgraphProblem(named.path(2), [0, 1], root=0, gamma=1)
    point = RankOne(np.array([1e-200, 1e-190]), np.array([0, 1e-200]))
    assert lower_bound(problem, point) == -math.inf


@pytest.mark.parametrize("case", reference_cases("subgraph"), ids=lambda case: case.name)
def test_an_optimal_point_keeps_its_value_for_a_signal_and_a_matrix(case):
    best = solve(case.problem, tol=1e-9)
    Y = best.upper * np.outer(best.dual.y, best.dual.y)
    for problem in (case.problem, general(case.problem)):
        bracket = check(problem, best.matrix, Y)
        assert bracket.lower <= case.upper
        assert bracket.upper >= case.lower
        assert bracket.gap < 1e-7
        assert bracket.details["infeasibility"] < 1e-12
        assert_exactly_proved(bracket)


def test_a_dual_is_built_from_the_candidate(solved):
    assert check(solved.problem, solved.matrix).gap < 1e-6


@pytest.mark.parametrize("scale", [1e-130, 1, 1e130])
def test_the_scale_of_a_signals_dual_is_free(solved, scale):
    assert check(solved.problem, solved.primal, solved.dual.y * scale).gap < 1e-7


def test_a_heavy_tail_is_measured_and_repaired_at_little_cost(solved):
    m = solved.primal.masses**0.98
    bracket = check(solved.problem, np.outer(m, m) / (m @ m))
    assert bracket.details["claimed_value"] > solved.upper * 1.005
    assert bracket.details["infeasibility"] == bracket.details["violations"]["connectivity"] > 1e-6
    assert solved.lower * (1 - 1e-3) < bracket.lower <= solved.upper
    assert np.linalg.eigvalsh(solved.problem.Q(bracket.matrix).toarray())[0] > -1e-15


def test_each_violation_is_measured():
    problem = SubgraphProblem(Graph.from_edges(3, [0], [1]), [1, 1, 1], root=0, gamma=1)
    found = check(problem, [[0, -1, 0], [-3, 0, 0], [0, 0, 5]]).details["violations"]
    expected = {"symmetry": 2, "trace": 4, "sign": 3, "semidefinite": 2, "component": 5}
    assert found == pytest.approx({**expected, "connectivity": 4})


@pytest.mark.parametrize("seed", range(30))
def test_any_candidate_gives_a_true_bracket(seed):
    rng, problem = np.random.default_rng(seed), awkward_problem("subgraph", seed, max_nodes=15)
    n, spread = problem.graph.n_nodes, [1, 10, 150][seed % 3]
    M, F = rng.normal(1, 1, (2, n, n)) * 10 ** rng.uniform(-spread, spread, (2, n, n))
    for posed in (problem, general(problem, abs(M + M.T) ** 0.5 * (M * M.T > 0))):
        for dual in (None, F, F[:, 0]):
            assert_exactly_proved(check(posed, M, dual))


def test_layers_too_wide_to_factorise_are_left_out(solved, monkeypatch):
    monkeypatch.setattr(elimination, "MAX_OPERATIONS", 300)
    bracket = check(solved.problem, solved.matrix, solved.dual.y)
    assert np.count_nonzero(bracket.primal.m) == 11
    assert_exactly_proved(bracket)


@pytest.mark.parametrize("bad", [np.eye(3), np.ones((25, 2)), np.full(25, np.nan), "M", [[1], []]])
def test_a_malformed_candidate_is_refused(solved, bad):
    with pytest.raises(InputError, match="candidate"):
        check(solved.problem, bad)


def test_forged_witnesses_are_repaired_and_true_ones_kept():
    problem = SubgraphProblem(named.path(2), [0, 5], root=0, gamma=1)
    forged = RankOne(np.array([1.0, -9]), np.zeros(2)), UpperWitness(np.arange(2.0), np.zeros(2))
    bracket = check(problem, *forged)
    assert (bracket.lower, bracket.upper) == pytest.approx((20, 20), rel=1e-2)
    assert_exactly_proved(bracket)
    again = check(problem, bracket.primal, bracket.dual)
    assert (again.primal, again.dual) == (bracket.primal, bracket.dual)
    assert check(problem, [1, 2], [[1, 2], [2, 4]]).gap < 1e-6
    assert (check(problem).lower, check(problem, None, [0, 0]).upper) == pytest.approx((0, 25))


def test_violations_are_sizes_and_are_scaled_by_the_degrees():
    problem = SubgraphProblem(named.path(3), [1, 1, 1], root=0, gamma=1)
    found = check(problem, np.diag([0, 0.5, 0])).details["violations"]
    assert (found["trace"], found["connectivity"]) == pytest.approx((0.5, 0.75))


@pytest.mark.parametrize("readings", [0, 3, 10, 25, 60])
@pytest.mark.parametrize("form", ["signal", "factors"])
def test_a_repair_that_is_cut_short_still_gives_a_true_bracket(readings, form):
    class Countdown(Deadline):
        left = readings

        def has_passed(self):
            self.left -= 1
            return self.left < 0

    rng = np.random.default_rng(readings)
    data = {form: rng.random(25)}
    problem = SubgraphProblem(named.grid(5, 5), root=0, gamma=0.5, **data)
    masses, y = rng.random((2, 25))
    short, whole = (check(problem, masses, y, deadline=d) for d in (Countdown(), Deadline()))
    best = solve(problem, tol=1e-3)
    assert 0 <= short.lower <= whole.lower * 1.001 <= best.upper * 1.001
    assert best.lower <= short.upper < np.inf
