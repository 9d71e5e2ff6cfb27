"""True upper bounds on a largest eigenvalue, and on a spectral norm.

An eigensolver's value is only an estimate, and Lanczos approaches from below. A bound here rests
either on a Cholesky factorisation or on a random start with a stated chance of failure.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigvalsh, eigvalsh_tridiagonal
from scipy.linalg.lapack import dpotrf

from graphcert.problems.arrays import EPS, Floats

CHOLESKY = "a Cholesky factorisation"
LANCZOS = "Lanczos steps from a random start"
FAILURE_PROBABILITY = 1e-9


class Estimate(NamedTuple):
    """lower ≤ λ_max, up to rounding, and λ_max ≤ upper, unless the random start failed."""

    lower: float
    upper: float


def cholesky_bound(matrix: Floats, limit: float, *, sign: float = 1.0) -> float:
    """Prove λ_max(sign·matrix) ≤ limit, up to rounding: the bound proved, or ∞ if none is.

    If floating-point Cholesky of S = limit·I − sign·matrix runs to its end, RᵀR = S + E with
    |E| ≤ γ_{n+1} |Rᵀ||R| (Higham, Accuracy and Stability of Numerical Algorithms, Theorem 10.3),
    so λ_min(S) ≥ −(n + 2) ε tr S. The matrix must be exactly symmetric.
    """
    n = len(matrix)
    shifted = np.multiply(matrix, -sign, order="C")
    shifted.flat[:: n + 1] += limit
    trace = float(shifted.trace())
    factor, failed = dpotrf(shifted.T, lower=True, clean=False, overwrite_a=True)
    # Some LAPACK builds run through a NaN without reporting it.
    if failed or not np.isfinite(factor.diagonal()).all():
        return math.inf
    return math.nextafter(limit + (n + 3) * EPS * trace, math.inf)


def largest_eigenvalue_bound(
    matrix: Floats, estimate: float | None = None, *, sign: float = 1.0
) -> float:
    """A tight upper bound on λ_max(sign·matrix). A right `estimate` saves an eigensolve."""
    n = len(matrix)
    size = float(np.linalg.norm(matrix))
    if size == 0 or not math.isfinite(size):
        return 0.0 if size == 0 else math.inf
    margin = 4 * math.sqrt(n) * EPS * size
    if estimate is not None:
        bound = cholesky_bound(matrix, estimate + margin, sign=sign)
        if bound < math.inf:
            return bound
    estimate = float(
        eigvalsh(matrix, check_finite=False, driver="evd")[-1 if sign > 0 else 0] * sign
    )
    while (bound := cholesky_bound(matrix, estimate + margin, sign=sign)) == math.inf:
        margin *= 8
    return bound


def norm_bound(matrix: Floats, estimate: float | None = None) -> float:
    """An upper bound on the spectral norm of a symmetric matrix, tight if `estimate` is None."""
    if estimate is None:
        estimate = float(np.abs(eigvalsh(matrix, check_finite=False, driver="evd")).max())
    return max(largest_eigenvalue_bound(matrix, estimate, sign=sign) for sign in (1.0, -1.0))


def lanczos_estimates(
    product: Callable[[Floats], Floats], n: int, seed: int, max_steps: int = 400
) -> Iterator[Estimate]:
    """Ever tighter estimates of λ_max of a positive semidefinite operator, one for each product.

    From a Gaussian start, k steps without restart give a Ritz value θ < (1 − η) λ_max with
    probability at most 1.648 √n exp(−√η (2k − 1)) (Kuczyński and Woźniakowski, 1992). Each step is
    given an equal share of FAILURE_PROBABILITY, so the caller may stop at whichever it likes.
    The theorem assumes exact arithmetic.
    """
    log_odds = math.log(1.648 * math.sqrt(n) * max_steps / FAILURE_PROBABILITY)
    vector = np.random.default_rng(seed).standard_normal(n)
    vector /= np.linalg.norm(vector)
    previous = np.zeros(n)
    alphas: list[float] = []
    betas = [0.0]
    for k in range(1, max_steps + 1):
        residual = product(vector) - betas[-1] * previous
        alphas.append(float(vector @ residual))
        residual -= alphas[-1] * vector
        theta = float(
            eigvalsh_tridiagonal(alphas, betas[1:], select="i", select_range=(k - 1, k - 1))[0]
        )
        betas.append(float(np.linalg.norm(residual)))
        # With nothing left over, further steps would find the same θ.
        exhausted = betas[-1] == 0
        eta = (log_odds / (2 * (max_steps if exhausted else k) - 1)) ** 2
        yield Estimate(theta, theta / (1 - eta) if eta < 1 else math.inf)
        if exhausted:
            return
        previous, vector = vector, residual / betas[-1]
