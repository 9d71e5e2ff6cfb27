"""On dyadic data, whose true value is known, each end stands off by the a-priori rounding error.

Eigenvalue bounds are replaced by exact values, so that their own slack cannot hide a loss.
"""

from fractions import Fraction

import numpy as np
import pytest

import graphcert as gc
from graphcert.certificates.nuclear import checker, conditions, strict
from graphcert.certificates.partition import dual
from graphcert.certificates.subgraph import slack, witnesses
from graphcert.problems import named
from graphcert.problems.points import Clusters

U = 2.0**-53
N = 64


def gamma(k):
    """The relative error of k roundings in a row."""
    return k * U / (1 - k * U)


def test_a_dense_point_allows_for_the_error_of_every_eigenvalue():
    problem = gc.ClusteringProblem(named.complete(N), 1, 1)
    # Y = A has nuclear norm N, and each of its N eigenvalues may be off by N u ‖Y‖.
    assert checker._dense_value(problem, np.ones((N, N))) - N >= N * gamma(N) * N


@pytest.mark.parametrize("rank", [1, 64])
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
def test_a_slack_bracket_allows_for_its_products(monkeypatch, top, delta):
    monkeypatch.setattr(slack, "_top_bound", lambda *_: top)
    problem = gc.SubgraphProblem(named.cycle(N), np.ones(N), root=0, gamma=0.5)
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
