"""Each rule of the evidence that needs no n×n array rejects, in the verifier and in the checker."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from proofs.proof_tools import changed, failure, handmade

import graphcert as gc
from graphcert.certificates.nuclear import block_dual
from graphcert.certificates.nuclear.block_dual import BlockDual
from graphcert.certificates.nuclear.thinned import FULL, ThinnedDual, thinned_bracket
from graphcert.problems import planted_partition, working_weights
from graphcert.problems.goal import Goal
from graphcert.problems.points import Clusters
from graphcert.proofs.verify.verifier import conclusion_of, judged
from graphcert.proofs.write.saving import proof_of
from graphcert.solvers.presolve.exact import thinned_proof


@pytest.fixture(scope="module")
def thinned():
    planted = planted_partition([60, 60], 0.6, 0.02)
    problem = gc.ClusteringProblem(planted.graph, *working_weights(planted.graph, kappa=1.3))
    return thinned_proof(problem, Clusters(np.array(planted.labels)), Goal())


@pytest.fixture(scope="module")
def blocks():
    graph = planted_partition([60, 60], 0.3, 0.08).graph
    problem = gc.ClusteringProblem(graph, 0.12, 0.015)
    return gc.solve(problem, matrix_free=True, tol=0.02)


def test_thinning_proves_what_the_plain_closed_form_cannot(thinned):
    assert not gc.certificates.certify_clustering(thinned.problem, thinned.primal).holds
    assert judged(proof_of(thinned)).optimal


@pytest.mark.parametrize(
    ("level", "reason"),
    [(FULL, "below 1"), (1, "too few edges"), (FULL + 1, "level"), (-1, "level"), (0.5, "level")],
)
def test_wrong_levels_are_rejected(thinned, level, reason):
    levels = np.full(120, level)
    assert reason in failure(changed(proof_of(thinned), levels=levels))
    dual = ThinnedDual(thinned.primal, levels)
    if reason == "level":
        with pytest.raises(gc.InputError, match="level"):
            thinned_bracket(thinned.problem, dual)
    else:
        assert thinned_bracket(thinned.problem, dual) is None


def dense_dual(problem, dual):
    z, A = dual.clusters.labels, problem.graph.adjacency.toarray()
    inside = (z[:, None] == z) & (z >= 0)
    A *= dual.edge_share * np.where(inside, np.maximum.outer(dual.levels, dual.levels) / FULL, 1)
    Z = problem.scale * (A + np.eye(len(z))) - problem.c_non_edge - np.diag(dual.shifts)
    return Z + np.where(inside, -1, 1) * dual.F[:, z] * dual.F[:, z].T


@pytest.mark.parametrize("seed", range(4))
def test_any_block_point_proves_no_more_than_its_matrix_does(blocks, seed):
    rng, problem = np.random.default_rng(seed), blocks.problem
    rough = replace(
        blocks.dual,
        F=blocks.dual.F + rng.normal(0, 0.01 * seed, blocks.dual.F.shape),
        levels=rng.integers(FULL - 300 * seed, FULL + 1, 120),
        edge_share=1 - seed / 30,
        shifts=blocks.dual.shifts - 0.03 * seed * rng.random(120),
    )
    bracket = gc.check(problem, blocks.primal, rough)
    Z = dense_dual(problem, bracket.dual) / bracket.dual.norm
    assert np.linalg.norm(Z, 2) <= 1
    assert bracket.lower <= problem.constant - np.maximum(problem.B - Z, 0).sum()
    assert judged(proof_of(bracket)).lower == pytest.approx(bracket.lower, rel=2e-4)


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("F", lambda F: -F, "negative"),
        ("F", lambda F: 3 * F + 0.1, "norm is not below"),
        ("shifts", lambda s: s - 1, "negative"),
        ("shifts", lambda s: np.append(-1e-9, s[1:]), "negative"),
        ("levels", lambda levels: np.append(FULL + 1, levels[1:]), "level"),
        ("F", lambda F: F + 1e50, "beyond"),
        ("U", lambda U: U + 1e50, "beyond"),
        ("shifts", lambda s: s + 1, "norm is not below"),
        ("shifts", lambda s: 0 * s, "norm is not below"),
        ("shifts", lambda s: s + 0.01, "not reached"),
        ("U", lambda U: -U, "negative"),
        ("U", lambda U: U * (1 + 1e-12), "shorter than 1"),
        ("U", lambda U: U / 2, "not reached"),
    ],
)
def test_wrong_arrays_are_rejected(blocks, name, change, reason):
    proof = proof_of(blocks)
    assert reason in failure(changed(proof, **{name: change(proof.arrays[name])}))


@pytest.mark.parametrize("number", [{"norm": 0.99}, {"edge_share": 1.01}, {"edge_share": -0.1}])
def test_wrong_numbers_are_rejected(blocks, number):
    proof = proof_of(blocks)
    assert "range" in failure(replace(proof, parameters={**proof.parameters, **number}))


def test_the_block_of_the_outliers_is_added_not_subtracted():
    # Z = ¼(I − J) ± ½J − ¼I on two outliers has the norm ½ with +, and 1½ with −.
    arrays = {"groups": [-1, -1], "levels": [0, 0], "shifts": [0.5] * 2, "F": [0.5**0.5] * 2}
    numbers = {"c_edge": 0.25, "c_non_edge": 0.25, "edge_share": 0, "norm": 1}
    empty = gc.Graph.from_edges(2, [], [])
    assert judged(handmade(empty, "clustering", "blocks", numbers, labels=[0, 1], **arrays))


def with_factor(graph, U):
    prices = {"c_edge": 1, "c_non_edge": 1}
    return handmade(graph, "clustering", "none", prices, U=U.ravel())


@pytest.mark.parametrize(("n", "r"), [(64, 1), (1, 1024)])
def test_the_cost_of_a_factor_allows_for_its_sums(n, r):
    graph, u = gc.problems.named.complete(n), Fraction(2) ** -53
    # Y = J/4, so the trace, ΣY and the sum over the edges are exact.
    upper = conclusion_of(with_factor(graph, np.full((n, r), 0.5 / r**0.5))).upper
    loss, gain = Fraction(n + n * n, 4), Fraction(2 * n * n, 4)
    assert upper - (n * n + loss - gain) > 3.5 * (n + r) * u * (loss + gain)
    assert conclusion_of(with_factor(graph, np.zeros((n, r)))).upper - n * n > 3.5 * 2.0**-250


def test_a_row_of_a_factor_must_be_short_by_more_than_rounding():
    row = np.full((1, 64), (1 - 16 * 2.0**-53) / 8)
    assert "shorter than 1" in failure(with_factor(gc.Graph.from_edges(1, [], []), row))


def small_block_point(seed, **options):
    """Two clusters and two outliers, with an extreme eigenvalue of either sign."""
    rng, z = np.random.default_rng(seed), np.array([0, 0, 0, 1, 1, 1, -1, -1])
    problem = gc.ClusteringProblem(gc.problems.named.cycle(8), 1, 0.5, **options)
    F, shifts = rng.random((8, 3)) * (1 + seed % 2), rng.random(8) * (1, 1, 9, 9)[seed]
    return problem, BlockDual(Clusters(z), F, rng.integers(FULL, size=8), 0.5, shifts)


@pytest.mark.parametrize("seed", range(4))
def test_the_norm_of_a_block_point_is_that_of_its_matrix(seed, monkeypatch):
    problem, dual = small_block_point(seed)
    norm, bracket = np.linalg.norm(dense_dual(problem, dual), 2), gc.check(problem, None, dual)
    assert norm * (1 + 1e-10) < bracket.dual.norm < norm * (1 + 1e-4)
    assert bracket.failure_probability == 1e-9
    monkeypatch.setattr(block_dual, "MAX_STEPS", 2)
    assert gc.check(problem, None, dual).dual.norm > norm


def test_a_block_point_needs_equal_pair_weights_and_a_column_for_each_group():
    with pytest.raises(gc.InputError, match="blocks"):
        block_dual.block_bound(*small_block_point(0, unobserved=[(0, 1)]))
    problem, dual = small_block_point(0)
    for change in ({"F": np.ones((8, 4))}, {"edge_share": np.nan}):
        with pytest.raises(gc.InputError, match="a column of F"):
            block_dual.block_bound(problem, replace(dual, **change))
