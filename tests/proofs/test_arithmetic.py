"""The error bounds, each at a point where plain floating point is wrong."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from gmpy2 import mpq
from scipy import sparse

from graphcert.proofs.verify import definite
from graphcert.proofs.verify.arithmetic import (
    Rejected,
    exact,
    floats,
    moderate,
    nearest,
    rational,
    rounded_down,
    rounded_up,
    sums,
)
from graphcert.proofs.verify.definite import Operator, is_definite
from graphcert.proofs.verify.multiplier import Links
from graphcert.proofs.verify.objective import Objective
from graphcert.proofs.verify.partition import least_step


@pytest.fixture(params=["cholesky", "lanczos"])
def method(request, monkeypatch):
    if request.param == "lanczos":
        monkeypatch.setattr(definite, "MAX_CHOLESKY_NODES", 0)
    return request.param


def random_objective(rng, n, weights):
    i, j = np.nonzero(np.triu(rng.random((n, n)) < 0.5, 1))
    rows, columns, entries = (
        np.append(i, j),
        np.append(j, i),
        np.tile(rng.choice(weights, len(i)), 2),
    )
    w = sums(rows, entries, n)
    B = Objective(rows, columns, entries, mpq(1), rational(rng.random()) / (w.sum() or 1), w)
    dense = np.outer(w, w) * -B.rho
    dense[rows, columns] += exact(entries)
    return B, dense


def test_rounding_is_outwards_and_by_one_step():
    for value in (mpq(1, 3), mpq(-1, 10), mpq(1, 10**400)):
        low, high = rounded_down(value), rounded_up(value)
        assert rational(low) < value < rational(high)
        assert math.nextafter(low, math.inf) == high
    assert rounded_down(mpq(3, 4)) == rounded_up(mpq(3, 4)) == 0.75


@pytest.mark.parametrize(
    "values", [[2.0**53, 1, 1], [0.1, 0.2, 0.3], [1.0, 2, 3], [1e-320, 1e300, 1]]
)
def test_sums_are_exact(values):
    total = sum(map(Fraction, values))
    assert sums(np.ones(3, int), np.array(values), 3).tolist() == [
        0,
        mpq(*total.as_integer_ratio()),
        0,
    ]


@pytest.mark.parametrize("exponents", [(0, 1), (-60, 60), (-1080, -1000), (-1074, 1023)])
@pytest.mark.parametrize("signs", [[1], [-1, 1]])
@pytest.mark.parametrize("count", [1, 7, 511])
def test_sums_of_any_floats_are_those_of_fractions(exponents, signs, count):
    rng = np.random.default_rng(count)
    values = np.ldexp(rng.uniform(0.9, 1, count), rng.integers(*exponents, count))
    values *= rng.choice(signs, count)
    keys = (rng.random(count) < 0.05).astype(int)
    wanted = [sum(map(Fraction, values[keys == key]), Fraction()) for key in range(2)]
    with np.errstate(all="ignore"):
        assert sums(keys, values, 2).tolist() == [mpq(*x.as_integer_ratio()) for x in wanted]


@pytest.mark.parametrize("value", [math.inf, math.nan])
def test_a_sum_that_is_not_finite_is_rejected(value):
    with pytest.raises(Rejected, match="not finite"):
        sums(np.zeros(2, int), np.array([0.1, value]), 1)


def test_huge_numbers_are_rejected():
    for value in (1e46, -1e46, np.nan):
        with pytest.raises(Rejected, match="no longer bounded"):
            moderate(np.array([0, value]))
    with pytest.raises(Rejected, match="no longer bounded"):
        floats(np.array([mpq(10**46)]))
    with pytest.raises(Rejected, match="no longer bounded"):
        is_definite(np.eye(2) * 1e46)
    with pytest.raises(Rejected, match="too large"):
        nearest(mpq(10**400))


def test_cholesky_is_not_fooled_by_rounding():
    rng, fooled = np.random.default_rng(0), 0
    for _ in range(60):
        V = rng.standard_normal((5, 4))
        M = V @ V.T
        if fmpq_mat(exact(M, lambda x: fmpq(*x.as_integer_ratio())).tolist()).det() <= 0:
            assert not is_definite(M.copy())
            assert is_definite(M + 1e-12 * np.eye(5))
            try:
                fooled += np.linalg.cholesky(M) is not None
            except np.linalg.LinAlgError:
                continue
    assert fooled


def test_cholesky_allows_for_error_and_underflow():
    assert is_definite(np.eye(3), 0.4)
    assert not is_definite(np.eye(3), 1.0)
    assert not is_definite(np.eye(3) * 1e-300)


def operator(d, G=None, K=None):
    n = len(d)
    G, K = (np.zeros((n, 1)), [[0.0]]) if G is None else (G, K)
    return Operator(
        np.ones(n), d, sparse.csr_array((n, n)), sparse.csr_array(G), sparse.csr_array(K)
    )


@pytest.mark.parametrize(
    ("least", "passes"), [(1e-3, True), (0, False), (-1e-12, False), (-1e-3, False)]
)
def test_one_eigenvalue_among_many_decides(method, least, passes):
    M = operator(np.append(least, np.linspace(0.5, 2, 300)))
    assert M.is_definite() == passes
    assert M.failure_probability == (1e-9 if method == "lanczos" else 0)


def test_terms_that_cancel_leave_no_proof(method):
    G = np.ones((4, 2))
    assert operator(np.ones(4), G, np.diag([1.0, -1])).is_definite()
    assert not operator(np.ones(4), G, np.diag([1e14, -1e14])).is_definite()


def test_lanczos_gives_up_at_its_step_limit(monkeypatch):
    monkeypatch.setattr(definite, "MAX_CHOLESKY_NODES", 0)
    monkeypatch.setattr(definite, "MAX_STEPS", 5)
    assert not operator(np.linspace(1e-3, 1, 300)).is_definite()


@pytest.mark.parametrize(
    ("overlap", "blind_starts", "passes"), [(0, 3, True), (0, 2, False), (4e-4, 3, False)]
)
def test_only_three_starts_that_miss_the_eigenvector_mislead(
    monkeypatch, overlap, blind_starts, passes
):
    d, rng = np.append(-1e-6, np.linspace(0.01, 2, 300)), np.random.default_rng(0)
    firsts = iter([overlap] * blind_starts + [0.3])

    def entropy(size):
        x = np.append(0.5 + next(firsts), rng.random(size // 8 - 1))
        return ((x * 2**53).astype(np.uint64) << 11).tobytes()

    monkeypatch.setattr(definite, "MAX_CHOLESKY_NODES", 0)
    monkeypatch.setattr(definite.os, "urandom", entropy)
    assert operator(d).is_definite() == passes
    assert (2 * math.sqrt(2) * definite.DELTA) ** definite.STARTS <= definite.FAILURE_PROBABILITY


@pytest.mark.parametrize("seed", range(8))
def test_entrywise_bounds_lie_just_outside_the_exact_sums(seed):
    rng = np.random.default_rng(seed)
    B, dense = random_objective(rng, 6, [0.1, 0.7, 3.3])
    Y, Z = rng.random((6, 6)), rng.standard_normal((6, 6)) * 1000.0 ** (seed % 2)
    terms = dense - exact(Z)
    clipped = np.maximum(terms, mpq(0))
    diagonal = (terms - clipped).trace()
    for slack in (
        (dense * exact(Y)).sum() - B.at_least(Y),
        B.excess(Z, unit_diagonal=False) - clipped.sum(),
        B.excess(Z, unit_diagonal=True) - clipped.sum() - diagonal,
    ):
        assert 0 < slack < mpq(1, 10**9)


@pytest.mark.parametrize("seed", range(5))
def test_multiplier_matches_its_definition(seed):
    rng = np.random.default_rng(seed)
    B, dense = random_objective(rng, 9, [0.3, 1.0])
    z, q, plain = rng.permutation(9) % 4, rng.random(9), floats(dense.ravel()).reshape(9, 9)
    H = np.eye(4)[z]
    U = -plain @ H
    totals = H.T @ np.maximum(U, 0)
    c = np.maximum(H.T @ U, 0) * (1 - np.eye(4)) / np.maximum(totals * totals.T, 1e-30)
    expected = plain + np.maximum(U, 0)[:, z] * np.maximum(U, 0)[:, z].T * c[z][:, z]
    expected -= H @ H.T * np.outer(q, q) / (H.T @ q)[z]
    links = Links(B, z)
    A, G, K = links.lifted(np.minimum(links.found, links.expected), np.zeros(4, int), q)
    np.testing.assert_allclose((A + G @ K @ G.T).toarray(), expected, atol=1e-12)


@pytest.mark.parametrize(
    "rho",
    [mpq(1, 3), mpq(2), mpq(5, 17), mpq(7, 16), mpq(2, 33), rational(0.1), rational(math.pi)],
)
@pytest.mark.parametrize(("unit", "w"), [(1.0, 1.0), (0.75, 1.5)])
def test_least_step_is_the_least_nonzero_distance(rho, unit, w):
    ends = np.array([0, 1, 2, 3])
    B = Objective(ends, ends ^ 1, np.array([2, 2, 3, 3]) * unit, mpq(1), rho, exact(np.full(4, w)))
    steps = {
        abs(2 * a * rational(unit) - 2 * b * rho * rational(w * w))
        for a, b in itertools.product(range(200), range(17))
    }
    assert least_step(B) == min(steps - {0})


def test_large_integers_that_cancel_are_summed_exactly():
    assert sums(np.zeros(3, int), np.array([2.0**53, 1, -(2.0**53)]), 1)[0] == 1


@pytest.mark.parametrize(("rho", "size"), [(1e9 / 7, 1), (1e-9 / 7, 1), (1e-318, 1e-318)])
def test_entrywise_bounds_hold_whichever_part_of_b_is_larger(rho, size):
    rng, ends = np.random.default_rng(0), np.array([0, 1])
    for _ in range(12):
        w, Y = exact(rng.random(9) * 30), rng.random((9, 9))
        B = Objective(ends, 1 - ends, np.full(2, size / 3), mpq(1), rational(rho), w)
        dense = np.outer(w, w) * -B.rho
        dense[ends, 1 - ends] += exact(B.entries)
        assert B.at_least(Y) <= (dense * exact(Y)).sum()


@pytest.mark.parametrize(
    ("entry", "scale", "z"), [(1e46, 1e-9, 0), (1e30, 1e30, 0), (1.0, 1.0, 1e46)]
)
def test_entrywise_bounds_are_not_used_beyond_their_range(entry, scale, z):
    ends = np.array([0, 1])
    B = Objective(ends, 1 - ends, np.full(2, entry), rational(scale), mpq(1), exact(np.ones(2)))
    with pytest.raises(Rejected, match="no longer bounded"):
        B.excess(np.full((2, 2), z), unit_diagonal=False)
