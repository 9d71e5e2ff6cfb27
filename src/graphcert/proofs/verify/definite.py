"""Prove that a symmetric matrix is positive definite, although it is known only in floating point.

Cholesky. If the factorisation of M − cI runs to its end, RᵀR = M − cI + E, where
|E| ≤ γ_{n+1}|Rᵀ||R| (Higham, Accuracy and Stability of Numerical Algorithms, Theorem 10.3) and so
‖E‖ < (n + 4) ε tr M, with room for a factor of 2. Any c above that proves M ≻ 0.

Lanczos. However α, β and the vectors v are computed, they satisfy

    M v_k = β_{k−1} v_{k−1} + α_k v_k + β_k v_{k+1} + f_k,        ‖v_k‖ ≤ 2,  ‖f_k‖ ≤ f.

Let T have α on its diagonal and −β beside it. If T ≻ 0 then T⁻¹ ≥ 0, and every unit eigenvector u
of M with an eigenvalue ≤ 0 has |uᵀv_1| ≤ e_1ᵀT⁻¹(2β_k e_k + f·1). But a uniform point x of the unit
cube about 0 has |uᵀx| ≤ δ with probability at most 2√2 δ (Ball, Cube slicing in Rⁿ, 1986).
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import arb
from scipy import sparse
from scipy.linalg.lapack import dpotrf

from graphcert._support.arrays import EPS, Floats, Sparse
from graphcert.proofs.verify.arithmetic import UNDERFLOW, moderate
from graphcert.proofs.verify.precision import ball_precision

# Up to here a factorisation takes about a second, and the proof needs no random start.
MAX_CHOLESKY_NODES = 4000
# One start misleads with probability 2√2 δ < 10⁻³. With a single, smaller δ, f would be too large.
STARTS, DELTA, FAILURE_PROBABILITY = 3, 3.5e-4, 1e-9
MAX_STEPS = 5000
_ENTRIES_AT_A_TIME = 2**21


def is_definite(matrix: Floats, error: float = 0.0) -> bool:
    """Whether all symmetric matrices within `error` of this one, in norm, are ≻ 0.

    Only the lower triangle is read, and it is overwritten.
    """
    n = len(moderate(matrix))
    rounding = (n + 4) * EPS * np.abs(matrix.diagonal()).sum()
    matrix[np.diag_indices(n)] -= rounding + 2 * error + UNDERFLOW
    factor, failed = dpotrf(matrix.T, lower=False, clean=False, overwrite_a=True)
    # Some LAPACK builds run through a NaN without reporting it.
    return not failed and bool(np.isfinite(factor.diagonal()).all())


@dataclass(frozen=True)
class Operator:
    """The matrix S (diag d + A + G K Gᵀ) S, with S = diag s > 0, and A and K symmetric.

    Each entry of d, A, G and K is within three roundings of the exact one, and is `moderate`.
    """

    s: Floats
    d: Floats
    A: Sparse
    G: Sparse
    K: Sparse

    def __matmul__(self, vectors: Floats) -> Floats:
        v = self.s[:, None] * vectors
        product = self.d[:, None] * v + self.A @ v + self.G @ (self.K @ (self.G.T @ v))
        return np.asarray(self.s[:, None] * product)

    @cached_property
    def error(self) -> float:
        """A bound on the error of a product with a unit vector, in norm."""
        sizes = Operator(self.s, np.abs(self.d), abs(self.A), abs(self.G), abs(self.K))
        norm = (sizes @ np.ones((len(self.s), 1))).max()
        # The longest sum in each of the four products.
        terms = sum(np.diff(part.indptr).max() for part in (self.A, self.G, self.K))
        terms += np.bincount(self.G.indices, minlength=1).max()
        return float((terms + 32) * EPS * norm) + UNDERFLOW

    @property
    def failure_probability(self) -> float:
        """A bound on the chance that `is_definite` accepts a matrix that is not definite."""
        return 0.0 if len(self.s) <= MAX_CHOLESKY_NODES else FAILURE_PROBABILITY

    def is_definite(self) -> bool:
        if self.failure_probability:
            return all(_passes_from_a_random_start(self) for _ in range(STARTS))
        n = len(self.s)
        width = 1 + _ENTRIES_AT_A_TIME // self.G.shape[1]
        # A is added entry by entry, since its product with I would cost n times as much.
        rest = replace(self, A=sparse.csr_array((n, n)))
        matrix = np.hstack([rest @ np.eye(n, min(width, n - j), -j) for j in range(0, n, width)])
        A = self.A.tocoo()
        np.add.at(matrix, A.coords, self.s[A.row] * (A.data * self.s[A.col]))
        return is_definite(matrix, self.error)


# The Lanczos coefficients are float64, so their own 53 bits are enough.
@ball_precision(53)
def _passes_from_a_random_start(M: Operator) -> bool:
    n = len(M.s)
    x = (np.frombuffer(os.urandom(8 * n), np.uint64) >> 11) / 2**53 - 0.5
    length = float(np.linalg.norm(x))
    # A lower bound on |uᵀv_1|, since x lies on a grid and the division rounds.
    overlap = (arb(DELTA) - n * arb(EPS)) / length - EPS
    # With T = LDLᵀ: the last entries of L⁻¹e_1 and L⁻¹1, and e_1ᵀT⁻¹1 as far as it goes.
    first, ones, total, correction, f = arb(1), arb(1), arb(0), arb(0), 0.0
    for alpha, beta, residual in _lanczos(M, x / length):
        pivot = alpha - correction
        if not pivot > 0:
            return False
        total += first * ones / pivot
        ratio = beta / pivot
        first, ones, correction = first * ratio, 1 + ones * ratio, beta * ratio
        f = max(f, residual)
        if 2 * first + f * total < overlap:
            return True
        if not f * total < overlap:
            return False
    return False


def _lanczos(M: Operator, v: Floats) -> Iterator[tuple[float, float, float]]:
    """α_k, β_k and a bound on ‖f_k‖. After an overflow these are not finite, and prove nothing."""
    previous, last = np.zeros(len(v)), 0.0
    for _ in range(MAX_STEPS):
        rest = (M @ v[:, None])[:, 0] - last * previous
        alpha = float(v @ rest)
        rest -= alpha * v
        beta = float(np.linalg.norm(rest)) + UNDERFLOW
        yield alpha, beta, 2 * M.error + 8 * EPS * (abs(alpha) + beta + last)
        previous, v, last = v, rest / beta, beta
