"""Build the dual point of a given Y = UUᵀ directly, without an eigendecomposition.

Y is optimal if some Z has ZU = U, Z ≤ B where Y = 1, Z ≥ B where Y = 0, Z = B elsewhere, and
‖Z‖ ≤ 1. Two moves alternate. `balance` meets all but the last condition with the Z nearest to a
target T. `flatten` takes a gradient step in T on tr W⁴, where W is Z off the span of U, which pulls
in the ends of its spectrum. On planted graphs one or two rounds are enough.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcert._support.arrays import Floats
from graphcert._support.compiled import kernel
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.threads import LEAST_ROWS, MAX_THREADS, in_threads, matmul

BALANCE_STEPS = 40
# The side of an entry of Z that has no limit.
FREE = 2
# A row and its column move together, which would overshoot a full Newton step.
DAMPING = 0.7
POWER_STEPS = 12
# A block of rows with this many entries stays in the cache from one operation to the next.
BLOCK_ENTRIES = 2**17


class DualFit:
    """The target T and the dual point Z for one factor U.

    Args:
        margin: How far inside its inequalities Z is kept.
        fixed: The entries of Y that a constraint fixes, at which Z is free.
    """

    def __init__(self, B: Floats, U: Floats, margin: float, fixed: Any = False) -> None:
        self.B, self.U, self.margin = B, U, margin
        # For a thin U, the copy avoids NumPy's slower routine for a matrix times its transpose.
        Y = matmul(U, U.T.copy())
        self.side = (Y == 0).astype(np.int8) - (Y > 1 - 1e-12)
        np.copyto(self.side, FREE, where=fixed)
        self.T, self.Z = np.zeros_like(B), Y
        self.free = np.empty(B.shape, np.float32)
        self.span = np.linalg.qr(U)[0].astype(np.float32)

    def balance(self, accuracy: float, deadline: Deadline = NO_DEADLINE) -> bool:
        """Solve ZU = U for Z = clip(T + GUᵀ + UGᵀ), by diagonal Newton steps in G."""
        U = self.U
        squares = (U * U).astype(np.float32)
        least_curvature = np.where(U > 0, 0.5, 0.1 * squares.sum(axis=0) + 0.1)
        G = np.zeros_like(U)
        for step in range(BALANCE_STEPS):
            residual = U - self._move(G)
            if np.abs(residual).max(initial=0) <= accuracy:
                return True
            if deadline.has_passed():
                break
            if step % 4 == 0:
                curvature = matmul(self.free, squares) + 2 * self.free.diagonal()[:, None] * squares
                rate = DAMPING / np.maximum(curvature, least_curvature)
            G = rate * residual
        return False

    def _move(self, G: Floats) -> Floats:
        """Set T ← T + GUᵀ + UGᵀ and Z ← clip(T), and return ZU. Threads share out the rows."""
        T, Z, U = self.T, self.Z, self.U
        left, right = np.concatenate([G, U], axis=1), np.concatenate([U.T, G.T])

        def move(rows: slice) -> Floats:
            T[rows] += left[rows] @ right
            _clip(T[rows], self.B[rows], self.side[rows], self.margin, Z[rows], self.free[rows])
            return np.asarray(Z[rows] @ U)

        height = max(BLOCK_ENTRIES // len(U), 64)
        if height >= len(U):
            return move(slice(None))
        starts = range(0, len(U), height)
        return np.vstack(in_threads(move, [slice(start, start + height) for start in starts]))

    def flatten(self, good_enough: float) -> float:
        """Estimate ‖W‖ from below and, unless that is good enough, move T by −W³/‖W‖²."""
        W = self.Z.astype(np.float32)
        W -= matmul(self.span, self.span.T.copy())
        square = _symmetric_product(W, W)
        vector = np.random.default_rng(0).standard_normal(len(W), np.float32)
        for _ in range(POWER_STEPS):
            vector = square @ vector
            length = float(np.linalg.norm(vector))
            if length == 0:
                return 0.0
            vector /= length
        if length > good_enough**2:
            square /= length
            self.T -= _symmetric_product(square, W)
        return float(np.sqrt(length))


def _symmetric_product(
    left: NDArray[np.float32], right: NDArray[np.float32]
) -> NDArray[np.float32]:
    """left @ rightᵀ, known to be symmetric. Threads compute strips of its upper triangle."""
    n = len(left)
    strips = min(round(n / LEAST_ROWS), MAX_THREADS)
    if strips < 3:
        return np.asarray(left @ right.T)
    product = np.empty_like(left)

    def fill(ends: tuple[int, int]) -> None:
        start, stop = ends
        np.matmul(left[start:stop], right[start:].T, out=product[start:stop, start:])
        product[stop:, start:stop] = product[start:stop, stop:].T

    in_threads(fill, list(pairwise(n * k // strips for k in range(strips + 1))))
    return product


@kernel
def _clip(
    T: Floats,
    B: Floats,
    side: NDArray[np.int8],
    margin: float,
    Z: Floats,
    free: NDArray[np.float32],
) -> None:
    """Z is T where T is on the right side of B (`side` is the sign of Z − B), else next to B."""
    for i in range(len(T)):
        for j in range(T.shape[1]):
            limit = B[i, j] + side[i, j] * margin
            allowed = (side[i, j] * (T[i, j] - limit) > 0) | (side[i, j] == FREE)
            Z[i, j] = T[i, j] if allowed else limit
            free[i, j] = allowed
