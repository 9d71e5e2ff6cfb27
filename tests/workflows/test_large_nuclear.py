"""The paths that need no n×n array, on graphs that are small enough to check densely."""

import numpy as np
import pytest

import graphcert as gc
from graphcert._support.deadline import OutOfTime
from graphcert.certificates.nuclear.thinned import ThinnedDual
from graphcert.problems import planted_partition
from graphcert.problems.goal import Goal
from graphcert.problems.points import Clusters, by_falling_size
from graphcert.solvers.presolve.exact import exact_proof
from graphcert.workflows.clustering import large_nuclear, nuclear


@pytest.fixture(autouse=True)
def all_graphs_are_large(monkeypatch):
    monkeypatch.setattr(nuclear, "CLOSED_FORM_NODES", 0)
    monkeypatch.setattr(large_nuclear, "DENSE_NODES", 0)


def verdict_on(result, folder):
    gc.save_proof(result, folder / "saved.proof")
    return gc.verify(folder / "saved.proof")


@pytest.mark.parametrize("outliers", [0, 10])
def test_clear_clusters_are_certified_and_verified(outliers, tmp_path):
    planted = planted_partition([150, 120, 100], 0.5, 0.02, outliers=outliers, shuffle=True)
    result = gc.cluster(planted.graph, program="nuclear")
    assert result.status == "certified"
    assert isinstance(result.solution.dual, ThinnedDual)
    assert np.array_equal(result.clusters.labels, by_falling_size(planted.labels))
    assert verdict_on(result, tmp_path).optimal
    dense = gc.solve(result.problem, presolve=False, tol=1e-4)
    assert dense.lower <= result.value <= dense.upper * (1 + 1e-12)


@pytest.mark.parametrize(("p", "q"), [(0.2, 0.03), (0.2, 0.07)])
def test_weak_clusters_get_a_bracket_that_the_dense_solver_confirms(p, q, tmp_path):
    planted = planted_partition([100] * 3, p, q, shuffle=True)
    result = gc.cluster(planted.graph, program="nuclear")
    found, dense = result.solution, gc.solve(result.problem, tol=1e-2)
    assert (result.status, result.n_clusters) == ("bounded", 3)
    assert found.gap < 0.1
    assert max(found.lower, dense.lower) <= min(found.upper, dense.upper)
    assert gc.check(result.problem, found).lower == pytest.approx(found.lower, rel=1e-3)
    for saved in (result, found):
        verdict = verdict_on(saved, tmp_path)
        assert verdict.lower == pytest.approx(found.lower, rel=1e-3)
        assert not verdict.optimal
    assert verdict.upper == pytest.approx(found.upper)


@pytest.mark.parametrize("name", ["karate", "house"])
@pytest.mark.parametrize("weights", [(0.05, 0.01), (0.3, 0.2), (3, 1)])
def test_the_low_rank_bracket_is_true_at_any_weights(name, weights):
    problem = gc.ClusteringProblem(getattr(gc.problems.named, name)(), *weights)
    found, dense = gc.solve(problem, matrix_free=True), gc.solve(problem, tol=1e-3)
    assert max(found.lower, dense.lower) <= min(found.upper, dense.upper)


def test_names_and_order_do_not_change_the_answer():
    graph = planted_partition([100] * 3, 0.2, 0.05).graph
    rows = np.random.default_rng(0).permutation(300)
    first, other = (gc.cluster(g, program="nuclear") for g in (graph, graph.subgraph(rows)))
    assert (first.bound, sorted(map(sorted, first.to_sets()))) == (
        other.bound,
        sorted(map(sorted, other.to_sets())),
    )


def test_ctrl_c_before_the_bound_keeps_the_guess(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(large_nuclear, "thinned_proof", interrupted)
    with pytest.raises(gc.Interrupted) as stop:
        gc.cluster(planted_partition([100] * 3, 0.5, 0.02).graph, program="nuclear")
    assert (stop.value.result.status, stop.value.result.n_clusters) == ("bounded", 3)


def test_a_closed_form_with_a_tie_is_not_an_exact_proof():
    # Each pair costs 2 as a cluster, and 4c_A = 2 as two outliers.
    problem = gc.ClusteringProblem([(0, 1), (2, 3)], 0.5, 0.5)
    pairs = Clusters(np.array([0, 0, 1, 1]))
    report = gc.certificates.certify_clustering(problem, pairs)
    assert report.holds
    solution = gc.solve(problem, warm_start=report.bracket)
    assert exact_proof(problem, pairs, solution, Goal()) is None


def test_where_thinning_fails_the_best_clustering_is_still_proved(tmp_path):
    planted = planted_partition([100] * 4, 0.4, 0.08, shuffle=True)
    result = gc.cluster(planted.graph, program="nuclear")
    assert (result.status, result.solution.problem.kind) == ("certified", "best-clustering")
    assert np.array_equal(result.clusters.matrix(), Clusters(planted.labels).matrix())
    assert "not the fractional Y" in result.explain()
    assert verdict_on(result, tmp_path).optimal


@pytest.mark.parametrize(("pair", "status"), [((0, 1), "certified"), ((0, 299), "bounded")])
def test_constraints_are_met_without_dense_arrays(pair, status, tmp_path):
    graph = planted_partition([100] * 3, 0.5, 0.02).graph
    result = gc.cluster(graph, program="nuclear", must_link=[pair], cannot_link=[(5, 150)])
    assert result.status == status
    assert result.labels[pair[0]] == result.labels[pair[1]] >= 0
    assert result.bound <= gc.solve(result.problem, tol=1e-3).upper * (1 + 1e-12)
    assert result.gap < 0.1
    assert verdict_on(result, tmp_path).optimal == result.certified


def test_a_spectral_guess_that_runs_out_of_time_leaves_the_first_guess(monkeypatch):
    def too_slow(*_):
        raise OutOfTime

    monkeypatch.setattr(large_nuclear, "spectral_guess", too_slow)
    result = gc.cluster(planted_partition([100] * 3, 0.12, 0.05).graph, program="nuclear")
    assert result.status == "bounded"
    assert result.n_clusters > 0
