"""Accelerated gradient ascent of ⟨C,VVᵀ⟩ over matrices V with rows of length 1.

At a stationary point CV = DV for a diagonal D, the multiplier of diag Y = 1.
"""

from collections.abc import Callable

import numpy as np

from graphcert._support.compiled import vector_kernel
from graphcert._support.threads import in_threads
from graphcert.certificates.partition.primal import Vectors, unit_rows

# A row whose gradient turns back by more than this cosine is overshooting.
OVERSHOOT = -0.3
SHRINK, GROW = 0.8, 1.02
# With fewer entries in V than this, a second thread costs more than it saves.
THREADED_ENTRIES = 200_000


class Ascent:
    """Each row has its own step, which shrinks while the row oscillates.

    Args:
        pull: Gives CV, as a new array.
        scales: A diagonal that brings the rows of C to about size 1.
    """

    def __init__(
        self,
        pull: Callable[[Vectors], Vectors],
        scales: Vectors,
        start: Vectors,
        step: float,
        momentum: float,
    ) -> None:
        self._pull, self._scales = pull, scales.astype(start.dtype)
        self._longest, self._momentum = start.dtype.type(step), start.dtype.type(momentum)
        self._steps = np.full(len(start), step, start.dtype)
        self.restart(start)

    def restart(self, vectors: Vectors) -> None:
        """Go on from these vectors, at rest."""
        self.vectors = np.ascontiguousarray(unit_rows(vectors))
        self._ahead, self._gradient = self.vectors.copy(), np.zeros_like(self.vectors)

    def step(self) -> None:
        gradient = np.ascontiguousarray(self._pull(self._ahead), self.vectors.dtype)
        rows = self.vectors, self._ahead, gradient, self._gradient, self._scales, self._steps
        half = len(gradient) // 2 * (gradient.size >= THREADED_ENTRIES)
        in_threads(
            lambda part: _move(self._longest, self._momentum, *(array[part] for array in rows)),
            [slice(half), slice(half, None)] if half else [slice(None)],
        )
        self._gradient = gradient


@vector_kernel
def _dot(first: Vectors, second: Vectors, i: int) -> float:
    total = first[i, 0] - first[i, 0]
    for c in range(first.shape[1]):
        total += first[i, c] * second[i, c]
    return total  # type: ignore[no-any-return]


@vector_kernel
def _move(
    longest: float,
    momentum: float,
    V: Vectors,
    ahead: Vectors,
    gradient: Vectors,
    last_gradient: Vectors,
    scales: Vectors,
    steps: Vectors,
) -> None:
    """Step from `ahead` along the sphere to the next V, and look ahead from there."""
    single = V.dtype.type
    for i in range(len(V)):
        radial = _dot(gradient, ahead, i)
        for c in range(V.shape[1]):
            gradient[i, c] = (gradient[i, c] - radial * ahead[i, c]) * scales[i]
        square = _dot(gradient, gradient, i)
        turn = OVERSHOOT * np.sqrt(square * _dot(last_gradient, last_gradient, i))
        overshot = _dot(gradient, last_gradient, i) < turn
        steps[i] = SHRINK * steps[i] if overshot else min(GROW * steps[i], longest)
        step, shorten = steps[i], single(1 / np.sqrt(1 + steps[i] * steps[i] * square))
        for c in range(V.shape[1]):
            moved = (ahead[i, c] + step * gradient[i, c]) * shorten
            ahead[i, c] = moved + momentum * (moved - V[i, c])
            V[i, c] = moved
        shorten = single(1 / max(np.sqrt(_dot(ahead, ahead, i)), 1e-15))
        for c in range(V.shape[1]):
            ahead[i, c] *= shorten
