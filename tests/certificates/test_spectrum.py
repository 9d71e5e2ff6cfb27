import math

import numpy as np
import pytest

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
