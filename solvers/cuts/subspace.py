"""Follow the positive part of a slowly changing symmetric matrix M, without decomposing it.

Each call moves an orthonormal basis V one step along its residual MV − V(VᵀMV), and then finds the
best eigenpairs in its span. That takes two products with M and one small eigendecomposition. Each
row's step follows the diagonal of M's negative part, as in Davidson's method, or hubs would set the
step for all.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.linalg.lapack import dpotrf, dtrtri, spotrf, strtri

from graphcert._support.arrays import Floats
from graphcert._support.eigen import eigenpairs
from graphcert._support.threads import matmul

Matrix: TypeAlias = NDArray[Any]

# A step of 2 over the largest curvature is the limit of stability.
DAMPING = 0.55
# Spare vectors let new eigenvalues rise above 0: a few, and shares of the rank and of the nodes.
LEAST_SPARE, SPARE_SHARE, NODE_SHARE = 6, 0.3, 0.025
# The curvature is estimated again after so many calls, by a few steps of the power method.
CURVATURE_EVERY, POWER_STEPS = 6, 3


class Subspace:
    """A basis for the eigenvectors of the positive eigenvalues, and for some below them."""

    def __init__(self, start: Matrix, random: np.random.Generator) -> None:
        self._random, self._calls = random, 0
        self._probe = random.standard_normal(len(start))
        self.basis, self.values = start, np.einsum("ij,ij->j", start, start)
        self.widen(start.dtype)

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.values > 0))

    @property
    def width(self) -> int:
        """The size of the matrix that a step decomposes."""
        return int(self.basis.shape[1])

    def positive_part(self, M: Matrix, scales: Floats) -> Matrix:
        """Nearly the projection of M on the semidefinite cone, with rows and columns scaled."""
        F = self.positive_factor(M) * scales[:, None].astype(M.dtype)
        return matmul(F, F.T.copy())

    def negative_part(self, M: Matrix) -> tuple[Matrix, float]:
        """The rest of M, made negative semidefinite, and the norm that its errors scale with."""
        F = self.positive_factor(M)
        Z = M - matmul(F, F.T.copy())
        values, vectors = eigenpairs(Z)
        rising = vectors[:, values > 0] * np.sqrt(values[values > 0])
        Z -= matmul(rising, rising.T.copy())
        self.widen(Z.dtype, vectors)
        return Z, float(np.abs(values).max())

    def positive_factor(self, M: Matrix) -> Matrix:
        """F, for which FFᵀ is nearly the projection of M on the semidefinite cone."""
        V = self.basis
        if V.shape[1] >= len(M):
            self.values, self.basis = eigenpairs(M)
            return self.factor()
        if self._calls % CURVATURE_EVERY == 0:
            self._measure(M)
        self._calls += 1
        residual = matmul(M, V)
        residual -= V @ (V.T @ residual)
        residual /= np.maximum(self.values, 0) + self._curvature
        V = V + residual
        potrf, trtri = (spotrf, strtri) if V.dtype == np.float32 else (dpotrf, dtrtri)
        factor, failed = potrf(V.T @ V, lower=True)
        if failed or not np.isfinite(factor.diagonal()).all():
            values, vectors = eigenpairs(M)
            self.values, self.basis = values[-V.shape[1] :], vectors[:, -V.shape[1] :]
            return self.factor()
        inverse = trtri(factor, lower=True)[0]
        self.values, rotation = eigenpairs(inverse @ (V.T @ matmul(M, V)) @ inverse.T)
        self.basis = V @ (inverse.T @ rotation)
        return self.factor()

    def expire(self) -> None:
        """The basis is still the best start after M has jumped."""

    def widen(self, precision: DTypeLike, rising: Matrix | None = None) -> None:
        """Renew the spare vectors: from the last columns of `rising`, or else add random ones."""
        n, rank = len(self.basis), self.rank
        width = min(rank + LEAST_SPARE + int(SPARE_SHARE * rank + NODE_SHARE * n), n)
        kept = np.argsort(-self.values)[: width if rising is None else rank]
        missing = width - len(kept)
        if rising is None:
            rising = self._random.standard_normal((n, missing))
        stacked = np.hstack([self.basis[:, kept], rising[:, rising.shape[1] - missing :]])
        self.basis = np.linalg.qr(stacked.astype(precision))[0]
        self.values = np.append(self.values[kept], np.zeros(missing)).astype(precision)
        self._calls = 0

    def factor(self) -> Matrix:
        positive = self.values > 0
        return np.asarray(self.basis[:, positive] * np.sqrt(self.values[positive]))

    def _measure(self, M: Matrix) -> None:
        """Find a diagonal matrix that lies above the negative part of M."""
        F, x = self.factor(), self._probe.astype(M.dtype)
        diagonal = np.maximum(np.einsum("ij,ij->i", F, F) - M.diagonal(), 0)
        diagonal += diagonal.mean() / 10 + 1e-6
        root = diagonal**-0.5
        for _ in range(POWER_STEPS * (1 if self._calls else 2)):
            x = root * (F @ (F.T @ (root * x)) - M @ (root * x)) + 1e-6
            length = float(np.linalg.norm(x))
            x /= length
        self._probe, self._curvature = x, (DAMPING * max(length, 1) * diagonal)[:, None]
