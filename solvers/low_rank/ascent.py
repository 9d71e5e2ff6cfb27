"""Accelerated gradient ascent of ⟨C,VVᵀ⟩ over matrices V with rows of length 1.

At a stationary point CV = DV for a diagonal D, the multiplier of diag Y = 1.
"""

from collections.abc import Callable

import numpy as np

from graphcert.certificates.partition.primal import Vectors, row_products, unit_rows

# A row whose gradient turns back by more than this cosine is overshooting.
OVERSHOOT = -0.3
SHRINK, GROW = 0.8, 1.02


class Ascent:
    """Each row has its own step, which shrinks while the row oscillates.

    Args:
        pull: Gives S⁻¹CV, for a diagonal S that brings the rows of C to about size 1.
    """

    def __init__(
        self, pull: Callable[[Vectors], Vectors], start: Vectors, step: float, momentum: float
    ) -> None:
        self._pull, self._longest, self._momentum = pull, step, momentum
        self._steps = np.full(len(start), step, start.dtype)
        self.restart(start)

    def restart(self, vectors: Vectors) -> None:
        """Go on from these vectors, at rest."""
        self.vectors = self._previous = unit_rows(vectors)
        self._gradient = np.zeros_like(vectors)

    def step(self) -> None:
        ahead = unit_rows(self.vectors + self._momentum * (self.vectors - self._previous))
        gradient = self._pull(ahead)
        gradient -= row_products(gradient, ahead)[:, None] * ahead
        sizes = row_products(gradient, gradient) * row_products(self._gradient, self._gradient)
        overshot = row_products(gradient, self._gradient) < OVERSHOOT * np.sqrt(sizes)
        grown = np.minimum(GROW * self._steps, self._longest)
        self._steps = np.where(overshot, SHRINK * self._steps, grown)
        self._previous, self._gradient = self.vectors, gradient
        self.vectors = unit_rows(ahead + self._steps[:, None] * gradient)
