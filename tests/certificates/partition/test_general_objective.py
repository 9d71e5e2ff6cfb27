"""The tightening's solvers, checker and closed form on graphs of every kind."""

import cvxpy as cp
import numpy as np
import pytest
from objectives import exact_matrix, exact_score, is_allowed, optimum, random_case
from partitions import all_partitions
from scipy import sparse

import graphcert as gc
from graphcert.certificates.closed_form.partition import Lifted, certify_partition, cluster_links
from graphcert.certificates.partition.checker import check
from graphcert.certificates.partition.cluster_dual import ClusterDual
from graphcert.formulations.partition import partition_model


def posed(seed, max_nodes=7):
    case = random_case(seed, max_nodes)
    return case, gc.PartitionProblem(case.network, **case.options)


# Where nodes must link, the model as written has no interior, which costs Clarabel some digits.
@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("seed", range(18))
def test_the_alm_and_the_oracle_meet_the_model_as_written(seed):
    case, problem = posed(seed)
    alm, oracle = (gc.solve(problem, solver, tol=1e-5) for solver in ("alm", "clarabel"))
    assert alm.status == oracle.status == "optimal"
    assert max(alm.lower, oracle.lower, optimum(case)) <= min(alm.upper, oracle.upper)
    written = partition_model(problem).problem.solve(cp.CLARABEL)
    assert written == pytest.approx(alm.upper, abs=2e-3 * problem.total_weight)


@pytest.mark.parametrize("seed", range(60))
def test_any_points_give_a_true_bracket(seed):
    (case, problem), rng = posed(seed), np.random.default_rng(seed)
    n, best = problem.graph.n_nodes, optimum(case)
    V, z = rng.normal(size=(n, 3)), problem.partition(rng.integers(3, size=n))
    for dual in (None, z, rng.normal(size=(n, n)), ClusterDual(z, rng.normal(size=n))):
        assert check(problem, None, dual).upper >= best
    assert is_allowed(case, check(problem, z).primal.labels)
    bracket = check(problem, gc.certificates.partition.primal.Factor(V))
    Y = bracket.matrix
    assert min(np.linalg.eigvalsh(Y)[0], Y.min()) > -1e-13
    assert all(Y[i, j] == 1 for i, j in case.known.get("must_link", []))
    assert all(Y[i, j] == 0 for i, j in case.known.get("cannot_link", []))
    assert bracket.lower == pytest.approx((exact_matrix(case).astype(float) * Y).sum())


def test_the_closed_form_holds_only_for_the_best_partition():
    held = set()
    for seed in range(90):
        case, problem = posed(seed, max_nodes=5)
        B, best = exact_matrix(case), optimum(case)
        for z in filter(problem.allows, all_partitions(len(B))):
            if (report := certify_partition(problem, z)).holds:
                assert best <= report.bracket.upper <= exact_score(B, z) + 1e-8
                assert not report.exact or exact_score(B, z) == best
                held.add((seed % 6, problem.together is not None))
    assert len(held) == 12


@pytest.mark.parametrize("seed", range(24))
def test_the_multiplier_is_symmetric_and_not_negative(seed):
    problem, rng = posed(seed, max_nodes=12)[1].merged, np.random.default_rng(seed)
    n = problem.graph.n_nodes
    clusters = problem.partition(rng.integers(3, size=n))
    multiplier = Lifted(problem, cluster_links(problem, clusters))(np.eye(n)) - problem.B
    np.testing.assert_allclose(multiplier, multiplier.T, atol=1e-12)
    np.testing.assert_allclose(multiplier * clusters.matrix(), 0, atol=1e-12)
    assert multiplier.min() > -1e-12


def test_links_that_cancel_between_two_clusters():
    edges = [(0, 1, 5), (2, 3, 5), (0, 2, 1), (1, 2, -1)]
    problem, z = gc.PartitionProblem(edges), np.array([0, 0, 1, 1])
    assert not certify_partition(problem, z).holds
    assert check(problem, z, ClusterDual(problem.partition(z), np.full(4, 5.0))).upper >= 20


def test_the_closed_form_refuses_clusters_that_break_a_constraint():
    problem = gc.PartitionProblem([(0, 1), (2, 3)], cannot_link=[(0, 1)])
    with pytest.raises(gc.InputError, match="break a constraint"):
        certify_partition(problem, [0, 0, 1, 1])


def test_many_two_mode_clusters_have_a_closed_form_at_a_high_resolution():
    rng, z = np.random.default_rng(0), np.arange(200) % 10
    links = rng.random((200, 200)) < np.where(z[:, None] == z, 0.9, 0.004)
    graph = gc.as_graph(sparse.csr_array(links), two_mode=True)
    assert certify_partition(gc.PartitionProblem(graph, resolution=4), np.append(z, z)).exact
