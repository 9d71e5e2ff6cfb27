import math

import numpy as np
import pytest
from certificates.exactly import exact, identity, is_semidefinite, random_symmetric

from graphcert.certificates import spectrum as module
from graphcert.certificates.spectrum import (
    cholesky_bound,
    lanczos_estimates,
    largest_eigenvalue_bound,
    norm_bound,
)


@pytest.fixture(scope="module")
def matrix():
    """A symmetric matrix with eigenvalues from −3 to 2."""
    basis = np.linalg.qr(np.random.default_rng(0).standard_normal((40, 40)))[0]
    product = basis * np.linspace(-3, 2, 40) @ basis.T
    return (product + product.T) / 2


def test_cholesky_proves_a_true_limit_and_no_false_one(matrix):
    assert 2.001 < cholesky_bound(matrix, 2.001) < 2.00101
    assert cholesky_bound(matrix, 1.999) == math.inf
    assert cholesky_bound(matrix, 2.9, sign=-1) == math.inf
    assert cholesky_bound(np.full((3, 3), np.nan), 1) == math.inf


@pytest.mark.parametrize("estimate", [None, -5.0, 1.999])
def test_a_low_estimate_is_not_trusted(matrix, estimate):
    assert 2 <= largest_eigenvalue_bound(matrix, estimate) < 2 + 1e-10
    assert 3 <= norm_bound(matrix, estimate) < 3 + 1e-10
    assert 3 <= norm_bound(-matrix, estimate) < 3 + 1e-10


SPECTRA = {
    "even": np.linspace(-3, 2, 500),
    "one just outside": np.append(np.linspace(-1, 1, 499), 1.01),
    "two values": np.repeat([-1.0, 0.5], 50),
    "negative": -np.linspace(1, 2, 100),
    "constant": np.full(9, 2.0),
    "zero": np.zeros(5),
    "one entry": np.array([-4.0]),
}


@pytest.mark.parametrize("two_sided", [False, True])
@pytest.mark.parametrize("name", SPECTRA)
def test_lanczos_brackets_the_truth_at_every_step_and_closes_in(name, two_sided):
    spectrum = SPECTRA[name]
    truth = np.abs(spectrum).max() if two_sided else spectrum.max()
    steps = lanczos_estimates(spectrum.__mul__, len(spectrum), 1, 150, two_sided=two_sided)
    for lower, upper in steps:
        assert lower - 1e-12 <= truth <= upper
    assert upper - truth < 0.02


def test_lanczos_fails_no_more_often_than_stated():
    spectrum, risk = np.append(np.linspace(0, 1, 49), 1.5), 0.2
    failures = sum(
        min(
            e.upper
            for e in lanczos_estimates(spectrum.__mul__, 50, seed, 6, failure_probability=risk)
        )
        < 1.5
        for seed in range(300)
    )
    assert 0 < failures <= 300 * risk


def test_bounds_hold_in_rational_arithmetic():
    rng = np.random.default_rng(0)
    for k in range(40):
        n = 2 + k % 5
        # One eigenvalue is near 0, where a step of one float is no allowance at all.
        V = rng.standard_normal((n, n - 1))
        M = (-V @ V.T if k % 2 else random_symmetric(rng, n)) * 10.0 ** rng.choice([-170, -9, 9])
        top, unit = np.linalg.eigvalsh(M)[-1], np.abs(M).max()
        bounds = [largest_eigenvalue_bound(M), largest_eigenvalue_bound(-M, top, sign=-1)]
        bounds += [cholesky_bound(M, top + step * 1e-16 * unit) for step in range(-3, 3)]
        for bound in filter(math.isfinite, bounds):
            assert is_semidefinite(identity(n) * exact(bound) - exact(M))
        assert max(bounds[:2]) < math.inf


@pytest.mark.parametrize(("entry", "bound"), [(0, 0), (np.nan, math.inf), (-np.inf, math.inf)])
def test_a_matrix_without_a_size(entry, bound):
    assert largest_eigenvalue_bound(np.full((2, 2), float(entry))) == bound


@pytest.mark.parametrize("two_sided", [False, True])
def test_lanczos_needs_only_the_overlap_that_it_assumes(two_sided):
    """The top eigenvector is as nearly orthogonal to the start as the stated risk allows."""
    n, risk, starts = 30, 1e-3, []
    next(lanczos_estimates(lambda v: starts.append(v) or v, n, 0))
    other = np.eye(n)[0] - starts[0][0] * starts[0]
    overlap = 1.001 * risk / math.sqrt(n)
    u = overlap * starts[0] + math.sqrt(1 - overlap**2) * other / np.linalg.norm(other)
    top = -1.5 if two_sided else 1.5
    basis = np.linalg.qr(np.column_stack([u, np.eye(n)[:, 1:]]))[0]
    for rest in (np.zeros(n - 1), np.linspace(-1, 1, n - 1), np.linspace(0, 1e-9, n - 1)):
        M = basis * np.append(top, rest) @ basis.T
        steps = lanczos_estimates(M.dot, n, 0, 12, two_sided=two_sided, failure_probability=risk)
        assert min(step.upper for step in steps) >= 1.5 - 1e-12


def test_lanczos_allows_for_rounding_once_it_has_converged():
    for seed, value in enumerate(np.random.default_rng(0).standard_normal(30)):
        steps = lanczos_estimates(value.__mul__, 1 + seed % 3, seed, 4)
        assert min(step.upper for step in steps) >= value


def test_a_matrix_whose_squares_underflow_is_not_zero():
    assert largest_eigenvalue_bound(np.diag([1e-170, 0])) >= 1e-170


def test_lapack_is_not_trusted(matrix, monkeypatch):
    monkeypatch.setattr(module, "eigvalsh", lambda *_, **__: [2 - 1e-9])
    assert 2 <= largest_eigenvalue_bound(matrix) < 2 + 1e-7
    monkeypatch.setattr(module, "dpotrf", lambda *_, **__: (np.diag([1, np.nan]), 0))
    assert cholesky_bound(np.eye(2), 2) == math.inf
