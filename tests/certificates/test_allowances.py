"""On dyadic data, whose true value is known, each end stands off by the a-priori rounding error.

Eigenvalue bounds are replaced by exact values, so that their own slack cannot hide a loss.
"""

from fractions import Fraction

import numpy as np
import pytest
from certificates.exactly import last_accepted

import graphcert as gc
from graphcert.certificates import spectrum
from graphcert.certificates.closed_form import operators
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.closed_form.partition import certify_partition
from graphcert.certificates.nuclear import checker, conditions, strict
from graphcert.certificates.nuclear.block_dual import BlockDual, block_bound
from graphcert.certificates.partition import cluster_dual, dual, primal
from graphcert.certificates.subgraph import lower, slack, witnesses
from graphcert.problems import named
from graphcert.problems.points import Clusters, Gram

U = 2.0**-53
N = 64


def gamma(k):
    """The relative error of k roundings in a row."""
    return k * U / (1 - k * U)


def test_a_dense_point_allows_for_the_error_of_every_eigenvalue():
    problem = gc.ClusteringProblem(named.complete(N), 1, 1)
    # Y = A has nuclear norm N, and each of its N eigenvalues may be off by N u ‖Y‖.
    assert checker._dense_value(problem, np.ones((N, N))) - N >= N * gamma(N) * N


@pytest.mark.parametrize("rank", [1, 64, 4096])
def test_a_gram_point_allows_for_the_terms_that_cancel(rank):
    problem = gc.ClusteringProblem(named.complete(N), 1, 1)
    factor = np.full((N, rank), (1 - 2.0**-8) / rank**0.5)
    Y = factor @ factor.T
    true = Y.trace() + (problem.C * np.abs(problem.A - Y)).sum()
    # Sums over nodes and columns, of terms that add up to ΣY at least, on each side of a minus.
    assert checker._gram_point(problem, factor)[1] - true >= gamma(N + rank) * 2 * Y.sum()


@pytest.mark.parametrize("n", [1, 2, N])
def test_a_scaled_dual_allows_for_the_division(monkeypatch, n):
    monkeypatch.setattr(checker, "norm_bound", lambda *_: 2.0)
    Z, _ = checker._dual_bound(gc.ClusteringProblem(named.empty(n), 1, 1), 2 * np.eye(n), None)
    # Rounding each entry moves the norm by up to u ‖Z‖_F ≤ u √n ‖Z‖.
    assert 1 - Z.max() >= U * n**0.5


@pytest.mark.parametrize("n", [2, N])
def test_a_projected_norm_allows_for_the_projection(n):
    # Projecting takes means of up to n entries on each side.
    assert conditions._norm(np.zeros((n, n)), np.eye(n)) >= gamma(2 * n) * n**0.5


def test_a_projected_norm_counts_the_skew_part():
    skew = np.array([[0.0, 1], [-1, 0]])
    assert conditions._norm(skew, skew) >= 1


@pytest.mark.parametrize(
    ("margin", "norm", "proved"),
    [(0.5, 0.5, True), (U, 0.5, False), (0.5, 1 - 4 * U, False)],
)
def test_a_strict_dual_is_refused_within_rounding(monkeypatch, margin, norm, proved):
    # A mean of N entries 1/N is uncertain by u; N² roundings of W can move its norm by √N u.
    monkeypatch.setattr(strict, "cholesky_bound", lambda *_, sign: norm)
    problem = gc.ClusteringProblem(named.complete(N), 1 / N + margin, 1)
    clusters = Clusters(np.zeros(N, dtype=int))
    assert (strict.strict_bracket(problem, clusters, np.full((N, N), 1 / N)) is not None) == proved


@pytest.mark.parametrize(("on", "off"), [(0, 0), (2**20, 0), (-(2**20), 0), (0, -(2**20))])
def test_a_dense_partition_bound_allows_for_its_sums(monkeypatch, on, off):
    top = float(on - off)
    monkeypatch.setattr(dual, "largest_eigenvalue_bound", lambda *_: top)
    problem = gc.PartitionProblem(named.path(N), "planted", 0.5)
    Z = off + top * np.eye(N)
    terms = np.where(np.eye(N), problem.B - Z, np.maximum(problem.B - Z, 0))
    # Every term passes through a sum of N terms or more.
    error = gamma(N) * np.abs(terms).sum()
    assert dual.dense_bound(problem, Z).upper - (terms.sum() + N * top) >= error


@pytest.mark.parametrize("top", [0.0, 2.0**20])
@pytest.mark.parametrize("delta", [2.0**-20, 2.0**40])
@pytest.mark.parametrize("conductance", [0.5, 32])
def test_a_slack_bracket_allows_for_its_products(monkeypatch, top, delta, conductance):
    monkeypatch.setattr(slack, "_top_bound", lambda *_: top)
    problem = gc.SubgraphProblem(named.cycle(N), np.ones(N), root=0, gamma=conductance)
    bracket = slack.slack_bracket(problem, delta, np.ones(N), np.zeros(N))
    # ⟨C,M⟩ = ‖C‖ = N. The value, the unit vector and the matrix each come from sums of N terms.
    price = N * top / delta
    error = gamma(N) * (N + price + N * slack.width(problem.connected) / delta)
    assert N - Fraction(price) - Fraction(bracket.lower) >= error
    if top == 0:
        assert bracket.upper >= gamma(N) * N


def test_a_ratio_bound_allows_for_the_terms_that_cancel():
    problem = gc.SubgraphProblem(named.complete(N), np.ones(N), root=0, gamma=0.5)
    y = 1.0 * (np.arange(N) % 2)
    y[0] = 0
    matrix = problem.C + problem.P(y, factored=True).toarray()
    # With w = 1 the ratios are row sums, of N terms each.
    ratios = matrix.sum(axis=1)
    error = gamma(N) * np.abs(matrix[ratios.argmax()]).sum()
    assert witnesses._collatz_wielandt(problem, y, np.ones(N)) - ratios.max() >= error


@pytest.mark.parametrize("case", ["diagonal", "top", "objective"])
def test_each_part_of_a_dense_partition_bound_has_its_allowance(monkeypatch, case):
    problem = gc.PartitionProblem(named.complete(N), "planted", 1.0)
    big, B = 2.0**20, problem.B
    Z, top, error = {
        # A sum of N terms; one product and three additions; the rounding of B's entries.
        "diagonal": (np.diag(-big * (np.arange(N) > 0)), 0.0, gamma(N - 1) * (N - 1) * big),
        "top": (np.full((N, N), big), N * big, gamma(4) * N * N * big),
        "objective": (B, 0.0, U * N * (N - 1)),
    }[case]
    monkeypatch.setattr(dual, "largest_eigenvalue_bound", lambda *_: top)
    true = np.where(np.eye(N), B - Z, np.maximum(B - Z, 0)).sum() + N * top
    assert dual.dense_bound(problem, Z).upper - true >= error


@pytest.mark.parametrize(
    ("given", "shift"), [(0, 0), (-128, 0), (-2048, 0), (0, 2**20), (0, -(2**20))]
)
def test_a_cluster_dual_allows_for_each_row(monkeypatch, given, shift):
    monkeypatch.setattr(operators, "largest_eigenvalue_bound", lambda *_: float(shift))
    monkeypatch.setattr(cluster_dual, "row_scales", lambda *_: np.ones(N))
    problem = gc.PartitionProblem(named.cycle(N), "planted", 0.5)
    point = cluster_dual.ClusterDual(Clusters(np.arange(N) // 2), np.full(N, float(given)))
    bound = cluster_dual.cluster_bound(problem, point)
    # A row of the operator is a sum of N terms. The stored diagonal must allow for it too.
    error = gamma(N) * (problem.strengths + abs(given) + abs(shift))
    assert (bound.dual.diagonal - (given + shift) >= error).all()


@pytest.mark.parametrize("columns", [1, 1024])
def test_a_factor_allows_for_its_inner_products(columns):
    problem = gc.PartitionProblem(named.complete(2), "planted", 0.5)
    point, value = primal._repaired(problem, np.eye(2, columns) if columns > 1 else np.ones((2, 1)))
    Y = point.matrix()
    # Each entry of Y is a sum over the columns.
    assert (problem.B * Y).sum() - value >= gamma(columns) * np.abs(problem.B).sum()


def test_a_zero_lanczos_residual_still_allows_for_rounding():
    # The Ritz value is an inner product with a normalised vector: three roundings at least.
    assert next(spectrum.lanczos_estimates(lambda vector: vector, 1, 0)).upper - 1 >= gamma(3)


@pytest.mark.parametrize("entry", [2.0**20, -(2.0**20)])
def test_a_strict_dual_allows_for_its_largest_entry(monkeypatch, entry):
    # One rounding of that entry moves the norm by u |entry|.
    monkeypatch.setattr(strict, "cholesky_bound", lambda *_, sign: 1 - U * abs(entry) / 2)
    problem = gc.ClusteringProblem(named.empty(2), 2**24, 2**24)
    Z = np.array([[1, entry], [entry, 1]])
    clusters = Clusters(np.arange(2))
    assert strict.strict_bracket(problem, clusters, Z) is None
    monkeypatch.setattr(strict, "cholesky_bound", lambda *_, sign: 0.5)
    assert strict.strict_bracket(problem, clusters, Z) is not None


def test_a_failed_repair_is_repaired_again(monkeypatch):
    problem = gc.SubgraphProblem(named.path(3), np.ones(3), root=0, gamma=0.1)
    good = lower.repaired_point(problem, np.ones(3))
    repairs = iter([[witnesses.RankOne(good.m, np.zeros(3))], [good]])
    monkeypatch.setattr(lower, "_repairs", lambda *_: next(repairs))
    assert lower.repaired_point(problem, np.ones(3)) is good


def test_a_rank_one_value_allows_for_its_sums():
    problem = gc.SubgraphProblem(named.complete(N), np.ones(N), root=0, gamma=0.125)
    point = witnesses.RankOne(np.ones(N), 1.0 * (np.arange(N) > 0))
    # In (xᵀm)²/mᵀm = N, one sum of N terms counts twice and another once.
    assert gamma(3 * N) * N <= N - witnesses.lower_bound(problem, point) < 1


@pytest.mark.parametrize(("share", "feasible"), [(0.5, False), (2.0**100, True)])
def test_a_demand_that_underflows_still_counts(share, feasible):
    problem = gc.SubgraphProblem(named.path(2), np.ones(2), root=0, gamma=2.0**40)
    # The point is feasible if m_0 ≥ τ m_1, but m_1 y_1 rounds to 0 before τ multiplies it.
    small = 2.0**-540
    point = witnesses.RankOne(np.array([share * problem.tau, 1]) * small, np.array([0, small]))
    assert (witnesses.lower_bound(problem, point) > -np.inf) == feasible


def ratio_bound_on_an_edge(conductance, c, y):
    """The bound for w = 1 and C = diag(0, c), and the exact gain and loss in its second row."""
    problem = gc.SubgraphProblem(named.path(2), C=np.diag([0, c]), root=0, gamma=conductance)
    bound = witnesses.upper_bound(problem, witnesses.UpperWitness(np.array([0, y]), np.ones(2)))
    square = Fraction(y) ** 2
    return Fraction(bound), Fraction(c) + square / 2, Fraction(problem.tau) * square


def test_a_ratio_bound_allows_for_a_loss_that_cancels_the_gain():
    bound, gain, loss = ratio_bound_on_an_edge(2.0**10, 2.0**19 + 1, 1.0)
    # The gain and the loss each pass through four roundings or more.
    assert bound - (gain - loss) >= gamma(4) * (gain + loss)


def test_a_ratio_bound_allows_for_a_square_that_underflows():
    # y² is 25/16 of the least float and rounds up to 2 of them, an error that τ = 2¹⁹⁹ multiplies.
    bound, gain, loss = ratio_bound_on_an_edge(2.0**100, 2.0**-873, 1.25 * 2.0**-537)
    assert bound - (gain - loss) >= Fraction(2) ** (199 - 1075)


def test_a_slack_dual_is_scaled_to_within_its_budget(monkeypatch):
    points, adjoint = [], gc.SubgraphProblem.P
    monkeypatch.setattr(
        gc.SubgraphProblem, "P", lambda self, y, **how: points.append(y) or adjoint(self, y, **how)
    )
    problem = gc.SubgraphProblem(named.cycle(N), np.ones(N), root=0, gamma=0.5)
    delta, degree = 2, 2
    slack.slack_bracket(problem, delta, np.ones(N), (-1.0) ** np.arange(N))
    # The scale comes from ⟨D,Y⟩, a sum of N terms.
    assert 1 - delta * degree * sum(Fraction(y) ** 2 for y in points[0]) >= gamma(N)


def test_a_slack_bound_allows_for_negative_entries(monkeypatch):
    monkeypatch.setattr(slack, "_top_bound", lambda *_: 0.0)
    problem = gc.SubgraphProblem(named.cycle(N), np.ones(N), root=0, gamma=32)
    y = 2.0**10 * (np.arange(N) > 0)
    # A row of a product with C + P is a sum of N terms, and P's negative diagonal is the largest.
    error = gamma(N) * abs(problem.P(y, factored=True)).sum(axis=1).max()
    assert slack.slack_bracket(problem, 2.0**-40, np.ones(N), y).upper >= error


def test_a_lanczos_bound_allows_for_every_step(monkeypatch):
    steps = 32
    monkeypatch.setattr(
        spectrum, "_last_crossing", lambda ritz, _: ritz[-1] if len(ritz) == steps else np.inf
    )
    *_, last = spectrum.lanczos_estimates(lambda vector: np.arange(N) * vector, N, 0, steps)
    # The eigenvalues of a k×k matrix may each be off by k u times its norm.
    assert gamma(steps) * last.lower <= last.upper - last.lower < 1


@pytest.mark.parametrize("n", [2, N])
@pytest.mark.parametrize("entry", [1.0, -1.0])
def test_the_tangent_part_allows_for_the_projection(n, entry):
    problem = gc.ClusteringProblem(named.complete(n), 1, 1)
    W = np.full((n, n), entry)
    report = conditions.four_conditions(problem, [0] * n, 0.75, 0.25, 0.5, w=W)
    # P_T(W) = W, by means of n entries on each side.
    assert report.conditions[1].value - 1 >= gamma(2 * n)


@pytest.mark.parametrize(("margin", "proved"), [(0.25, True), (4 * U, False)])
def test_a_small_strict_dual_allows_for_its_drift(margin, proved):
    Z = np.full((2, 2), 2.0**-11)
    # The drift is about 3/2 and takes three roundings, however small Z is.
    drift = 3 * (0.5 - Z[0, 0])
    problem = gc.ClusteringProblem(named.complete(2), Z[0, 0] + drift + margin, 1)
    clusters = Clusters(np.zeros(2, dtype=int))
    assert (strict.strict_bracket(problem, clusters, Z) is not None) == proved


@pytest.mark.parametrize("c_non_edge", [0.25, 2.0**-20])
def test_a_closed_form_allows_for_ties_on_the_diagonal(c_non_edge):
    problem = gc.ClusteringProblem(named.empty(N), 0.5, c_non_edge)
    bracket = certify_clustering(problem, [-1] * N).bracket
    # A sign is that of a sum of N terms, and each of the N ones of A weighs λ in it.
    assert problem.constant - bracket.lower >= gamma(N) * problem.scale * N


@pytest.mark.parametrize(("c_edge", "holds"), [(2.0**-10, True), (2.0**-50, False)])
def test_a_closed_form_is_refused_where_ties_could_hide_the_objective(c_edge, holds):
    # Ties can hide γ_N λ N = 2⁻⁴³, and the objective is N c_A.
    problem = gc.ClusteringProblem(named.empty(N), c_edge, 0.25)
    assert certify_clustering(problem, [-1] * N).holds == holds


@pytest.mark.parametrize("n", [4, 16])
def test_a_closed_form_allows_for_the_ties_that_it_lets_through(n):
    # At density 1 every partition of a clique ties. Below it, one cluster beats these halves.
    labels, H = np.arange(n) % 2, np.eye(2)[np.arange(n) % 2]

    def report(t):
        return certify_partition(gc.PartitionProblem(named.complete(n), "planted", t), labels)

    t = last_accepted(lambda t: report(t).holds, 1.0, 0.5)
    bracket, gain = report(t).bracket, 1 - Fraction(t)
    value, unit = (n * n // 2) * gain - n, 2 * U * (n + 4) * (2 * n * n - n)
    assert 0 < np.abs(report(t).dual_matrix() @ H).sum() <= 6 * unit
    assert bracket.upper > n * n * gain - n > value
    # 4 units each for the value and the entries of M, and three times the 6 of MH.
    assert bracket.upper - value > 25.5 * unit
    assert value - bracket.lower > 3.5 * unit


@pytest.mark.parametrize(("share", "feasible"), [(0.99, False), (1.01, True)])
def test_the_allowance_for_underflow_grows_with_the_degree(share, feasible):
    problem = gc.SubgraphProblem(named.star(8), np.ones(9), root=1, gamma=4)
    # The hub's m y rounds to 0, so the inflow m_root y has to cover only the allowance.
    small, needed = 2.0**-540, witnesses.TINY * (1 + 8 * problem.tau)
    m, y = np.zeros(9), np.zeros(9)
    m[:2], y[0] = (small, share * needed / small), small
    assert (witnesses.lower_bound(problem, witnesses.RankOne(m, y)) > -np.inf) == feasible


def test_a_ratio_bound_allows_for_an_underflow_at_each_neighbour():
    problem = gc.SubgraphProblem(named.star(8), C=np.eye(9) * 2.0**-1060, root=1, gamma=2.0**10)
    bound = witnesses._collatz_wielandt(problem, np.zeros(9), np.ones(9))
    assert bound > 8 * problem.tau * witnesses.TINY


def test_a_row_of_the_upper_certificate_allows_for_an_underflow_at_each_neighbour():
    A, y = named.star(8).adjacency, np.append(0, np.full(8, 2.0**10))
    least = witnesses.least_weight(A.indptr, A.indices, 1.0, np.zeros(9), y, np.zeros(9), 0)
    assert least > 8 * 2**10 * witnesses.TINY


@pytest.mark.parametrize("entry", [2.0**-6, 2.0**-600])
def test_both_ends_allow_for_the_columns_of_a_factor(entry):
    F, k = np.full((2, 4096), entry), 4096
    problem = gc.SubgraphProblem(named.path(2), factors=F, root=0, gamma=0.5)
    true = 2 * k * Fraction(entry) ** 2
    lower = witnesses.lower_bound(problem, witnesses.RankOne(np.ones(2), np.array([0, 1.0])))
    upper = witnesses._collatz_wielandt(problem, np.zeros(2), np.ones(2))
    assert Fraction(lower) <= true * (1 - Fraction(gamma(k)))
    assert Fraction(upper) >= true * (1 + Fraction(gamma(k))) + k * Fraction(witnesses.TINY)


def test_a_large_factor_magnifies_an_underflow():
    problem = gc.SubgraphProblem(named.path(2), factors=[[2.0**20, 0]] * 2, root=0, gamma=0.5)
    assert witnesses._factor_sizes(problem) == (2, 1 + 2 * 2**20)


def test_a_weighted_dual_bound_allows_for_rounding_b(monkeypatch):
    monkeypatch.setattr(checker, "norm_bound", lambda *_: 0.0)
    W = np.full((2, 2), 2.0**-30)
    problem = gc.ClusteringProblem(named.empty(2), 1, 1, pair_weights=W)
    # (B − Z)₊ is half of ⟨C,A⟩, and only one entry of Z is large.
    Z = np.array([[0, 1], [1, 0]]) * -(2.0**-30) + np.diag([1.0, 0])
    assert problem.constant / 2 - checker._dual_bound(problem, Z, None)[1] > U


@pytest.mark.parametrize("known", [{"unobserved": [(0, 1)]}, {"cannot_link": [(0, 1)]}])
def test_a_gram_point_is_priced_under_the_problems_own_weights_and_constraints(known):
    problem = gc.ClusteringProblem(named.complete(3), 1, 1, **known)
    bracket = checker.check(problem, Gram(np.full((3, 1), 0.5)))
    assert bracket.upper == pytest.approx(problem.objective(bracket.matrix))
    assert bracket.matrix[0, 1] == ("unobserved" in known) / 4


@pytest.mark.parametrize(("c_edge", "c_non_edge"), [(2.0**-10, 2.0**-30), (2.0**-30, 2.0**-10)])
def test_a_block_bound_allows_for_its_sums(c_edge, c_non_edge):
    problem = gc.ClusteringProblem(named.complete(N), c_edge, c_non_edge)
    point = BlockDual(
        Clusters(np.zeros(N, int)), np.zeros((N, 1)), np.full(N, 4096), 1, np.zeros(N)
    )
    # Z = B is so small that it needs no scaling, and then the bound is ⟨C,A⟩.
    checked, lower = block_bound(problem, point)
    assert checked.norm == 1
    assert gamma(N) * problem.scale * N * N < problem.constant - lower < 1e-9


@pytest.mark.parametrize("columns", [1, 256])
def test_a_repaired_point_under_constraints_is_moved_inside_the_cone(columns, monkeypatch):
    monkeypatch.setattr(primal, "_nonnegative", lambda _, V: (primal.Factor(V), 0.0))
    problem = gc.PartitionProblem(named.complete(N + 1), "planted", 0.5, must_link=[(0, 1)])
    point, value = primal._repaired(problem, np.full((N + 1, columns), columns**-0.5))
    # Each entry of Y is a sum over the columns, and N of their errors meet in a row.
    assert 1 - point.matrix()[0, 2] >= N * gamma(columns + 8)
    assert (problem.B * point.matrix()).sum() - value > problem.rounding


def test_a_cluster_dual_allows_for_cancellation_in_its_multiplier(monkeypatch):
    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", 0)
    problem = gc.PartitionProblem(named.complete(4), "planted", 1 + 2.0**-20)
    point = cluster_dual.ClusterDual(Clusters(np.arange(4) // 2), np.zeros(4))
    bound = cluster_dual.cluster_bound(problem, point)
    assert bound.upper - bound.dual.diagonal.sum() > 2**19 * problem.rounding
    assert (bound.basis, bound.failure_probability) == (spectrum.LANCZOS, 1e-9)


def test_the_edge_bound_leaves_out_just_the_pairs_that_are_apart():
    graph = gc.Graph.from_edges(4, [0, 0, 1, 2], [1, 3, 2, 3], [2, 4, 8, 16])
    problem = gc.PartitionProblem(graph, "correlation", cannot_link=[(2, 1)])
    assert dual.edge_bound(problem).upper == pytest.approx(2 * (2 + 4 + 16))
