import re
from itertools import islice

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphcert as gc
from graphcert.problems import named
from graphcert.programs import CONVEX_PROGRAMS
from graphcert.solvers.alm import plain
from graphcert.testing import assert_solves, harness, solver_test, strategies
from graphcert.testing.instances import instances


def right(problem):
    return gc.solve(problem).matrix


def scaled(problem):
    return 0.98 * right(problem)


def rounded(problem):
    return np.round(right(problem))


def algorithm_1(problem):
    return gc.solve(problem, "algorithm-1").matrix


test_our_clustering_solver = solver_test(right, "clustering", examples=10)
test_our_partition_solver = solver_test(right, "partition", examples=10, max_nodes=30)
test_our_subgraph_solver = solver_test(right, "subgraph", examples=10)


@pytest.mark.parametrize(
    ("solver", "kind"),
    [
        *((wrong, kind) for wrong in (scaled, rounded) for kind in CONVEX_PROGRAMS),
        (algorithm_1, "clustering"),
    ],
)
def test_wrong_answers_are_caught_on_a_small_case_that_the_snippet_reproduces(solver, kind):
    report = gc.check_solver(
        solver, kind, examples=50 if solver is algorithm_1 else 5, max_nodes=12
    )
    assert not report.passed
    assert report.counterexample.problem.graph.n_nodes <= 5
    with pytest.raises(AssertionError, match=report.counterexample.cause.capitalize()):
        exec(report.counterexample.snippet, {solver.__name__: solver})


def test_a_failure_on_a_reference_case_is_shrunk():
    def fails_on_hubs(problem):
        return right(problem) if problem.graph.degrees.max() < 12 else None

    finding = gc.check_solver(fails_on_hubs, "clustering", examples=0, max_nodes=24).counterexample
    assert (finding.problem.graph.n_nodes, finding.problem.graph.n_edges) == (13, 12)


def writes(problem):
    problem.C[0, 0] = 0


def unlocks_and_writes(problem):
    answer = right(problem)
    problem.C.flags.writeable = True
    problem.C[0, 0] += 1
    return answer


@pytest.mark.parametrize("kind", ["clustering", "subgraph"])
@pytest.mark.parametrize(
    ("solver", "cause"),
    [
        (lambda problem: 1 / 0, "exception"),
        (lambda problem: right(problem) * np.nan, "not finite"),
        (lambda problem: right(problem)[0], "wrong shape"),
        (lambda problem: None, "wrong shape"),
        (lambda problem: right(problem) + 1j, "wrong shape"),
        (lambda problem: right(problem) + 1e308, "infeasible"),
        (lambda problem: np.full((problem.graph.n_nodes, 9), 1e308), "infeasible"),
        (writes, "changed input"),
        (unlocks_and_writes, "changed input"),
    ],
)
def test_misbehaviour_is_a_finding(solver, cause, kind):
    assert gc.check_solver(solver, kind, examples=0, max_nodes=3).counterexample.cause == cause


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_any_optimum_passes_where_there_are_many(share):
    # At c_edge = 1 a lone node costs the same as a cluster and as an outlier.
    problem = gc.ClusteringProblem(named.empty(3), 1, 0.5)
    assert_solves(lambda _: share * np.eye(3), problem)
    with pytest.raises(AssertionError, match="Suboptimal"):
        assert_solves(lambda _: np.full((3, 3), 0.1 + share / 2), problem)


def test_a_tiny_violation_that_buys_a_large_gain_is_caught():
    problem = gc.SubgraphProblem(named.path(20), np.eye(20)[19], root=0, gamma=0.6)
    M = 0.9995 * right(problem) + 0.0005 * np.diag(np.eye(20)[19])
    with pytest.raises(AssertionError, match="Infeasible"):
        assert_solves(lambda _: M, problem)


def test_the_one_line_test_fails_with_the_report():
    with pytest.raises(AssertionError, match="assert_solves"):
        solver_test(scaled, "subgraph", examples=0, max_nodes=3)()


@settings(max_examples=15)
@given(
    st.one_of(
        strategies.clustering_problems(),
        strategies.partition_problems(),
        strategies.subgraph_problems(),
    )
)
def test_the_strategies_work_with_assert_solves(problem):
    assert_solves(gc.solve, problem)


def test_an_unknown_program_is_named():
    with pytest.raises(gc.InputError, match="clustering, partition, subgraph"):
        gc.check_solver(right, "cliques")


def subgraph_model_as_printed(problem):
    A, n, r = problem.graph.adjacency.toarray(), problem.graph.n_nodes, problem.root_position
    M = cp.Variable((n, n), PSD=True)
    on_edges, to_root = cp.multiply(A, M), np.eye(n) - np.eye(n)[r]
    star = to_root.T @ cp.diag(cp.multiply(A.sum(axis=1), cp.diag(M))) @ to_root
    Q = cp.diag(cp.sum(on_edges, axis=1)) - on_edges - problem.tau * star
    cp.Problem(cp.Maximize(cp.trace(problem.C @ M)), [M >= 0, cp.trace(M) == 1, Q >> 0]).solve()
    return M.value


def test_a_model_copied_from_the_paper_passes_unless_ill_conditioned_instances_are_asked_for():
    report = gc.check_solver(subgraph_model_as_printed, "subgraph", max_nodes=39)
    assert report.passed
    assert report.instances > 50
    report = gc.check_solver(
        subgraph_model_as_printed, "subgraph", examples=0, max_nodes=6, ill_conditioned=True
    )
    assert "problem.component" in report.counterexample.detail


test_our_subgraph_solver_on_all = solver_test(right, "subgraph", examples=10, ill_conditioned=True)


def admm_of_rank_40(problem):
    def prox(V, theta):
        values, vectors = np.linalg.eigh(V)
        kept = np.argsort(-np.abs(values))[:40]
        return (vectors[:, kept] * plain.shrink(values[kept], theta)) @ vectors[:, kept].T

    if problem.graph.n_nodes <= 60:
        return right(problem)
    steps = plain.iterates(problem.B, prox, plain.clip_to_box, plain.default_mu(problem.B))
    return plain.clip_to_box(next(islice(steps, 60, None))[0])


def test_a_cap_on_the_rank_is_caught_by_default(monkeypatch):
    monkeypatch.setattr(harness, "SHRINKING_RUNS", 30)
    report = gc.check_solver(admm_of_rank_40, "clustering", examples=0)
    failed = {row["family"]: row for row in report.rows() if row["outcome"] != "passed"}
    assert failed["high rank"]["relative_error"] > 0.01
    assert "clear clusters" not in failed
    assert report.counterexample.problem.graph.n_nodes > 40


@pytest.mark.parametrize("kind", ["clustering", "partition"])
def test_the_high_rank_instance_has_a_high_rank(kind):
    problem = dict(instances(kind, np.random.default_rng(0), 0, 100))["high rank"]
    assert np.linalg.matrix_rank(gc.solve(problem, tol=1e-4).matrix, 0.01) > 45


@pytest.mark.parametrize("kind", CONVEX_PROGRAMS)
def test_a_higher_limit_adds_larger_instances(kind):
    def large_sizes(limit):
        found = instances(kind, np.random.default_rng(0), 0, limit)
        return {problem.graph.n_nodes for _, problem in found} - set(range(61))

    assert [*map(large_sizes, (60, 150, 10**6))] == [set(), {100, 150}, {100, 200, 400}]


def test_a_failure_gives_the_error_and_the_allowance():
    # Y = sJ costs 10s + 0.11·100(1 − s), which saves s over Y = 0. The optimum is at s = 1.
    problem = gc.ClusteringProblem(named.complete(10), 0.11, 0.5)
    assert_solves(lambda _: np.full((10, 10), 0.9991), problem)
    figures = "error is at least 0.002. The allowance is 0.001: the tolerance 0.001 times 1, which"
    with pytest.raises(AssertionError, match=re.escape(figures)):
        assert_solves(lambda _: np.full((10, 10), 0.998), problem)
    with pytest.raises(AssertionError, match=r"by 0\.25, and the allowance is 0\.001"):
        assert_solves(lambda _: np.full((10, 10), 1.25), problem)


def test_the_table_has_every_instance_and_tells_faults_apart():
    def needs_an_edge(problem):
        return right(problem) if problem.graph.n_edges else None

    reports = [
        gc.check_solver(solver, "clustering", examples=3, max_nodes=6)
        for solver in (right, needs_an_edge, lambda _: None)
    ]
    good, partly, bad = (report.table for report in reports)
    assert len(good) == len(partly) == len(bad) == reports[2].instances > 10
    assert (good["error"] <= good["allowance"]).all()
    assert ((partly["outcome"] == "passed") == (partly["edges"] > 0)).all()
    assert bad["error"].is_null().all()
    assert f"Failed on {len(bad)} of {len(bad)} instances" in repr(reports[2])
    assert len(reports[1].listing().splitlines()) == len(partly) + 1


def test_factors_are_taken():
    def masses(problem):
        return gc.solve(problem).primal.masses[:, None]

    def square_factor(problem):
        return np.pad(masses(problem), [(0, 0), (0, problem.graph.n_nodes - 1)])

    options = {"examples": 0, "max_nodes": 5}
    assert gc.check_solver(masses, "subgraph", **options).passed
    assert gc.check_solver(square_factor, "subgraph", factor=True, **options).passed
    assert not gc.check_solver(square_factor, "subgraph", **options).passed


@pytest.mark.parametrize("kind", ["clustering", "partition"])
def test_dual_points_are_judged(kind):
    build = gc.ClusteringProblem if kind == "clustering" else gc.PartitionProblem
    problem = build(named.cycle(5), *((0.7, 0.7) if kind == "clustering" else ()))
    Y, Z = (solution := gc.solve(problem, "scs")).matrix, solution.dual
    assert_solves(lambda _: (Y, Z), problem)
    for dual, cause in [(Z / 2, "Weak dual"), (Z[1:], "Wrong shape"), (Z * np.nan, "Not finite")]:
        with pytest.raises(AssertionError, match=cause):
            assert_solves(lambda _, dual=dual: (Y, dual), problem)


def test_a_tuple_of_two_rows_is_a_matrix():
    assert_solves(lambda _: ((1, 1), (1, 1)), gc.ClusteringProblem(named.path(2), 1, 1))


TWO = named.two_cliques(4)


@pytest.mark.parametrize(
    "problem",
    [
        gc.PartitionProblem(nx.gnp_random_graph(8, 0.4, seed=1, directed=True)),
        gc.PartitionProblem(nx.complete_bipartite_graph(2, 3)),
        gc.PartitionProblem(TWO, must_link=[(0, 7)]),
        gc.ClusteringProblem(TWO, 0.5, 0.5, unobserved=[(3, 4)]),
    ],
    ids=["directed", "two-mode", "must link", "unobserved"],
)
def test_the_solver_gets_the_whole_of_a_users_own_problem(problem):
    assert_solves(right, problem)
    with pytest.raises(AssertionError, match=r"problem = \.\.\."):
        assert_solves(scaled, problem)


@pytest.mark.parametrize("pairs", [{"must_link": [(0, 7)]}, {"cannot_link": [(0, 1)]}])
def test_an_answer_that_ignores_a_constraint_is_infeasible(pairs):
    with pytest.raises(AssertionError, match=f"breaks the {next(iter(pairs))} constraint"):
        assert_solves(lambda _: right(gc.PartitionProblem(TWO)), gc.PartitionProblem(TWO, **pairs))
