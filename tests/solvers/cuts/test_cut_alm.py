import itertools

import numpy as np
import pytest

from graphcert.certificates.cuts.inequalities import Cuts
from graphcert.certificates.cuts.subproblem import CutDual, Subproblem
from graphcert.formulations.cuts import cut_model
from graphcert.solvers.cuts.alm import CutALM
from graphcert.solvers.cuts.linearised import Linearised
from graphcert.solvers.cuts.separation import violated_cuts
from graphcert.solvers.cuts.subspace import Subspace


def signed(n, seed):
    B = np.triu(np.random.default_rng(seed).standard_normal((n, n)), 1)
    return B + B.T


@pytest.mark.parametrize(("seed", "K"), [(0, None), (1, None), (2, 2), (3, 3)])
def test_with_the_same_cuts_the_alm_meets_the_oracle(seed, K):
    n = 14
    B, b = signed(n, seed), np.zeros((n * (n - 1) * (n - 2) // 2, n), int)
    triples = [(s, *t) for s in range(n) for t in itertools.combinations(range(n), 2) if s not in t]
    np.put_along_axis(b, np.array(triples), np.array([-1, 1, 1]), axis=1)
    b = b[::3]
    oracle, plain = cut_model(B, b, K), cut_model(B, np.eye(1, n, dtype=int), K)
    optimum = oracle.problem.solve("CLARABEL")
    assert optimum < plain.problem.solve("CLARABEL") - 0.05
    problem = Subproblem.root(B, K)
    alm = CutALM(problem, np.eye(n), CutDual(Cuts.from_vectors(b), np.zeros(len(b)), None), seed)
    for step in range(1500):
        alm.step()
        if step % 50 == 0:
            alm.dual_point()
    assert np.vdot(B, alm.X) == pytest.approx(optimum, rel=1e-3)
    assert optimum - 1e-6 <= problem.check(alm.dual_point()).upper <= optimum * 1.002


@pytest.mark.parametrize(("K", "deep"), [(None, False), (None, True), (2, False), (3, True)])
def test_each_cut_that_is_found_is_violated(K, deep):
    V = np.random.default_rng(0).random((30, 4)) ** 6
    V /= np.linalg.norm(V, axis=1, keepdims=True)
    cuts = violated_cuts(V @ V.T, 1e-3, K, seed=0, deep=deep)
    b = cuts.vectors(30)
    assert len(b) > 30
    assert (((b @ V) ** 2).sum(axis=1) < cuts.right_sides(K) - 1e-3).all()
    assert ((b < 0).sum(axis=1).max() > 1) == deep


def test_a_mixture_of_partitions_violates_no_cut():
    labels = np.random.default_rng(0).integers(0, 3, (5, 25))
    Y = (labels[:, :, None] == labels[:, None, :]).mean(axis=0)
    assert len(violated_cuts(Y, 1e-6, 3, seed=0, deep=True)) == 0


@pytest.mark.parametrize("shift", [-3, 3, 99])
def test_the_linearised_projection_is_right_to_second_order(shift):
    M, change, scales = signed(12, 0) + shift * np.eye(12), 1e-4 * signed(12, 1), np.arange(1, 13)
    cone = Linearised(np.eye(12))
    for _ in range(9):
        cone.positive_part(M, scales)
    negative = cone.negative_part(M)[0]
    assert np.allclose(negative + cone.factor() @ cone.factor().T, M)
    values, vectors = np.linalg.eigh(M + change)
    exact = vectors * np.maximum(values, 0) @ vectors.T
    found = cone.positive_part(M + change, scales) / np.outer(scales, scales)
    assert np.abs(found - exact).max() < 1e-7 < np.abs(M - negative - exact).max()


def test_the_subspace_reaches_the_positive_part():
    rng = np.random.default_rng(0)
    vectors, values = np.linalg.qr(rng.standard_normal((80, 80)))[0], np.linspace(-9, -1, 80)
    values[-4:] = [0.5, 1, 2, 8]
    subspace = Subspace(rng.standard_normal((80, 2)), rng)
    for _ in range(200):
        F = subspace.positive_factor(vectors * values @ vectors.T)
    assert np.allclose(F @ F.T, vectors * np.maximum(values, 0) @ vectors.T, atol=1e-6)
