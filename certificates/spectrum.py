"""True upper bounds on a largest eigenvalue, and on a spectral norm.

An eigensolver's value is only an estimate, and Lanczos approaches from below. A bound here rests
either on a Cholesky factorisation or on a random start with a stated chance of failure.
"""

import hashlib
import math
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigvalsh, eigvalsh_tridiagonal
from scipy.linalg.lapack import dpotrf

from graphcert._support.arrays import EPS, Floats
from graphcert.graphs.graph import Graph

CHOLESKY = "a Cholesky factorisation"
LANCZOS = "Lanczos steps from a random start"
FAILURE_PROBABILITY = 1e-9
# Below this the squares in a Frobenius norm underflow, and a matrix that is not 0 can measure 0.
LEAST_NORM = 1e-150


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
    if not math.isfinite(size):
        return math.inf
    if size == 0 and not matrix.any():
        return 0.0
    margin = 4 * math.sqrt(n) * EPS * max(size, LEAST_NORM)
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


def start_seed(seed: int, graph: Graph, *data: ArrayLike) -> int:
    """The seed of a Lanczos start: a hash of the user's seed and of all that defines the operator.

    If the start were known in advance, weights could be tuned until the top eigenvector is
    orthogonal to it, and a false bound would pass. With a hash, any tuning draws a new start.
    The nodes' names are left out, so that they cannot change an answer.

    Args:
        data: Every number beside the graph on which the operator depends.
    """
    adjacency = graph.adjacency
    arrays = [np.asarray(adjacency.indptr, "<i8"), np.asarray(adjacency.indices, "<i4")]
    numbers = adjacency.data if graph.is_weighted else (), *data
    digest = hashlib.sha256(repr((int(seed), [np.shape(x) for x in (*arrays, *numbers)])).encode())
    for array in chain(arrays, (np.asarray(x, "<f8") for x in numbers)):
        digest.update(array.ravel().data)
    return int.from_bytes(digest.digest())


def lanczos_estimates(
    product: Callable[[Floats], Floats],
    n: int,
    seed: int,
    max_steps: int = 400,
    *,
    two_sided: bool = False,
    failure_probability: float = FAILURE_PROBABILITY,
    every: int = 1,
) -> Iterator[Estimate]:
    """Ever tighter estimates of λ_max of a symmetric operator M.

    From a random unit vector v, k Lanczos steps without restart give ‖p(M)v‖ = β_1⋯β_k, where p is
    the monic polynomial whose roots are the Ritz values θ. The top eigenvector u has
    |uᵀv| ≥ δ except with probability δ√n, and then δ |p(λ_max)| ≤ β_1⋯β_k. Beyond its last root p
    rises, so this bounds λ_max. Unlike the Kuczyński–Woźniakowski bound it needs no shift to a
    semidefinite operator, and one event covers all steps, so the caller may stop at any of them.
    The argument assumes exact products, but not that the Lanczos vectors stay orthogonal.

    Args:
        seed: From `start_seed`, if the bound is part of a proof.
        two_sided: Estimate the norm ‖M‖ instead.
        every: The number of products for each estimate, which costs k² operations itself.
    """
    # A stream of its own: whatever made the operator may have used the same seed.
    vector = np.random.default_rng([seed, *b"start"]).standard_normal(n)
    vector /= math.sqrt(_dot(vector, vector))
    previous = np.zeros(n)
    alphas: list[float] = []
    betas = [0.0]
    log_limit = math.log(math.sqrt(n) / failure_probability)
    upper, norm = math.inf, 0.0
    for k in range(1, max_steps + 1):
        residual = product(vector) - betas[-1] * previous
        alphas.append(_dot(vector, residual))
        residual -= alphas[-1] * vector
        betas.append(math.sqrt(_dot(residual, residual)))
        # No Ritz value is larger in size than this.
        norm = max(norm, abs(alphas[-1]) + betas[-2] + betas[-1])
        # A residual at the level of rounding is no evidence of anything smaller.
        noise = 4 * k * EPS * norm
        log_limit += math.log(max(betas[-1], noise, np.finfo(float).tiny))
        if k % every == 0 or k == max_steps or betas[-1] == 0:
            ritz = np.asarray(
                eigvalsh_tridiagonal(alphas, betas[1:-1], lapack_driver="sterf"), float
            )
            sides = (ritz, -ritz[::-1]) if two_sided else (ritz,)
            upper = min(upper, max(_last_crossing(side, log_limit) for side in sides) + noise)
            yield Estimate(max(float(side[-1]) for side in sides), upper)
        if betas[-1] == 0:
            return
        previous, vector = vector, residual / betas[-1]


def _dot(first: Floats, second: Floats) -> float:
    # BLAS would wake its threads, which then spin on the cores that the next product needs.
    return float(np.einsum("i,i", first, second))


def _last_crossing(roots: Floats, log_limit: float) -> float:
    """A point past which Σ log(t − root) exceeds `log_limit`, for roots in rising order."""
    gaps = roots[-1] - roots
    # The sum is convex in s = log(t − last root), so Newton's method stays above the crossing.
    s = log_limit / len(roots)
    for _ in range(12):
        distance = math.exp(max(s, -700))
        excess = float(np.log(distance + gaps).sum()) - log_limit
        if excess < 1e-3:
            break
        s -= excess / float((distance / (distance + gaps)).sum())
    return float(roots[-1]) + math.exp(max(s, -700))
