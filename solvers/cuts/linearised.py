"""Follow the positive part of a slowly changing symmetric matrix M, by its derivative.

If M₀ = QΛQᵀ, then to first order in M − M₀ the positive part of M is Q (Ω ∘ QᵀMQ) Qᵀ, where
Ω_ij = (λ_i⁺ − λ_j⁺)/(λ_i − λ_j) (Daleckii and Krein). So one decomposition serves several steps,
each of which takes four products. Ω is 1 between positive eigenvalues and 0 between the others, so
only the rows of the rarer sign are formed.
"""

import numpy as np
from numpy.typing import DTypeLike

from graphcert._support.arrays import Floats
from graphcert._support.eigen import eigenpairs
from graphcert._support.threads import matmul
from graphcert.solvers.cuts.subspace import Matrix

# A decomposition serves at most so many steps, and one more for every few that came before it.
# With six uses the ALM needs twice the steps.
MOST_USES, STEPS_PER_USE = 3, 2


class Linearised:
    """The latest decomposition. `start` is a factor of the first positive part."""

    def __init__(self, start: Matrix) -> None:
        self._values, self._vectors = np.ones(start.shape[1]), start
        self._steps = self._uses_left = 0

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self._values > 0))

    @property
    def width(self) -> int:
        """The size of a matrix whose decomposition at every step would cost as much."""
        return int(len(self._vectors) / MOST_USES**0.5)

    def positive_part(self, M: Matrix, scales: Floats) -> Matrix:
        """Nearly the projection of M on the semidefinite cone, with rows and columns scaled."""
        if not self._uses_left:
            self._decompose(M)
        self._steps, self._uses_left = self._steps + 1, self._uses_left - 1
        Q, rare = self._vectors, self._rare
        half = matmul(rare, (self._omega * (rare.T @ M @ Q)) @ Q.T)
        part = half + half.T
        if not self._rare_are_positive:
            np.subtract(M, part, out=part)
        scales = scales.astype(M.dtype)
        part *= scales
        part *= scales[:, None]
        return np.asarray(part)

    def negative_part(self, M: Matrix) -> tuple[Matrix, float]:
        """The projection of M on the opposite cone, and the norm that its errors scale with."""
        self._decompose(M)
        falling = self._values < 0
        G = self._vectors[:, falling] * np.sqrt(-self._values[falling])
        return matmul(-G, G.T.copy()), float(-self._values.min(initial=0))

    def factor(self) -> Matrix:
        """F, for which FFᵀ was the positive part at the latest decomposition."""
        rising = self._values > 0
        return np.asarray(self._vectors[:, rising] * np.sqrt(self._values[rising]))

    def expire(self) -> None:
        """M is about to jump, so the next step must decompose it."""
        self._uses_left = 0

    def widen(self, _: DTypeLike) -> None:
        """A decomposition finds any rank, in whatever precision M then has."""
        self.expire()

    def _decompose(self, M: Matrix) -> None:
        values, self._vectors = eigenpairs(M)
        self._values, others = values, int(np.count_nonzero(values <= 0))
        self._rare_are_positive = 2 * others > len(M)
        rare = slice(others, None) if self._rare_are_positive else slice(others)
        differences = values[rare, None] - values
        differences[:, rare] = 1
        self._rare, self._omega = self._vectors[:, rare].copy(), values[rare, None] / differences
        # These entries are counted again in the transpose.
        self._omega[:, rare] = 0.5
        self._uses_left = min(1 + self._steps // STEPS_PER_USE, MOST_USES)
