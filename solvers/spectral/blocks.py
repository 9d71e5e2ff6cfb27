"""The multiplier of Y ≥ 0, as one number for each pair of blocks of nodes with similar vectors.

It keeps the mean of Y over each such pair at 0 or above. Nodes with equal vectors would have equal
multipliers anyway, so little is lost, and a step costs K²p operations in place of n²p.
"""

import numpy as np
from numpy import float32
from scipy import sparse
from scipy.linalg import eigvalsh

from graphcert._support.arrays import Ints
from graphcert._support.threads import matmul
from graphcert.certificates.large.piece import Piece
from graphcert.certificates.large.spectral import BlockTerm
from graphcert.certificates.partition.primal import BLOCK_ENTRIES, Vectors, unit_rows

# The share of the way that F moves at each step. At 0.3 it oscillates.
THETA = 0.1
K_MEANS_ROUNDS = 2


class Blocks:
    """It starts with one block and F = 0.

    Args:
        sizes: S.

    Attributes:
        labels, lift: z and F.
    """

    def __init__(self, piece: Piece, sizes: Vectors) -> None:
        self._piece, self._sizes = piece, sizes
        self._weights = (piece.node_weights + piece.in_weights) / 2
        self._use(np.zeros(len(piece), np.int32), np.zeros((1, 1), float32))

    def product(self, V: Vectors, follow: bool) -> Vectors:
        """(Λ − ρ(wvᵀ + vwᵀ)/2) V. With `follow`, F moves towards what V calls for."""
        table = self.lift
        if follow and len(table) > 1:
            means = self._averaging @ V
            # This β keeps the penalty's curvature at about that of the edges.
            curvature = eigvalsh((means.T * self._stiffness) @ means, check_finite=False)[-1]
            table = matmul(means / float32(-max(curvature, 1e-30)), means.T)
            table += self.lift
            np.maximum(table, 0, out=table)
            self.lift += float32(THETA) * (table - self.lift)
            # An entry that decayed for ever would reach the slow subnormal numbers.
            np.maximum(self.lift, 1e-30, out=self.lift)
        return np.asarray(self._term.product(table - float32(self._piece.penalty), V))

    def regroup(self, V: Vectors, count: int, rng: np.random.Generator) -> None:
        """Form about `count` blocks by k-means, and carry F over to them."""
        n, sizes = len(V), self._sizes
        labels = np.arange(n, dtype=np.int32)
        if count < n:
            centres = V[np.argpartition(rng.exponential(size=n) / sizes, count)[:count]]
            chunks = np.array_split(V, 1 + n * count // (4 * BLOCK_ENTRIES))
            for _ in range(K_MEANS_ROUNDS):
                nearest = np.concatenate([matmul(x, centres.T).argmax(axis=1) for x in chunks])
                labels = (np.cumsum(np.bincount(nearest) > 0) - 1).astype(np.int32)[nearest]
                centres = unit_rows(_averaging(labels, np.arange(n), sizes) @ V)
        overlap = _averaging(labels, self.labels, sizes)
        self._use(labels, np.ascontiguousarray(overlap @ (overlap @ self.lift).T))

    def _use(self, labels: Ints, lift: Vectors) -> None:
        self.labels, self.lift = labels, lift
        self._term = BlockTerm(self._piece, labels, float32)
        self._averaging = _averaging(labels, np.arange(len(labels)), self._weights)
        self._stiffness = np.bincount(labels, self._weights**2 / self._sizes).astype(float32)


def _averaging(rows: Ints, columns: Ints, weights: Vectors) -> "sparse.csr_array[np.float32]":
    """The matrix with these entries, each row scaled to add up to 1."""
    totals = np.maximum(np.bincount(rows, weights), 1e-300)
    return sparse.csr_array(((weights / totals[rows]).astype(float32), (rows, columns)))
