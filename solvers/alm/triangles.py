"""The entrywise parts of an ALM step, on the lower triangles of its symmetric matrices.

A triangle is stored row by row in a flat array. That halves the work, and no rounding can make the
iterates asymmetric. The box has `floor` and `ceiling`, whose entries are 0 or 1.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcert._support.arrays import Bools, Floats
from graphcert._support.compiled import kernel

# The rows that are mirrored at a time, so that their columns stay in the cache.
TILE = 32


def triangle(matrix: Any, n: int) -> NDArray[Any]:
    """The lower triangle of an n×n matrix, or of a number that stands for every entry."""
    return np.asarray(np.broadcast_to(matrix, (n, n))[np.tri(n, dtype=bool)])


@kernel
def fill_argument(
    T: Floats, B: Floats, floor: Bools, ceiling: Bools, mu: float, V: NDArray[Any]
) -> None:
    """Set the whole matrix V to 2 clip(T) − T + B/μ."""
    n, inverse = len(V), 1 / mu
    for i in range(n):
        row = slice(i * (i + 1) // 2, (i + 1) * (i + 2) // 2)
        t, b, low, high, v = T[row], B[row], floor[row], ceiling[row], V[i]
        for j in range(i + 1):
            v[j] = 2 * _clip(t[j], low[j], high[j]) - t[j] + b[j] * inverse
    for first in range(0, n, TILE):
        last = min(first + TILE, n)
        for j in range(last):
            for i in range(np.uint64(max(first, j + 1)), np.uint64(last)):
                V[j, i] = V[i, j]


@kernel
def residual(T: Floats, X: NDArray[Any], floor: Bools, ceiling: Bools, rho: float) -> Floats:
    """The triangle of ρ(X − clip(T))."""
    change = np.empty_like(T)
    for i in range(len(X)):
        row = slice(i * (i + 1) // 2, (i + 1) * (i + 2) // 2)
        t, low, high, x, out = T[row], floor[row], ceiling[row], X[i], change[row]
        for j in range(i + 1):
            out[j] = rho * (x[j] - _clip(t[j], low[j], high[j]))
    return change


@kernel
def totals(
    V: NDArray[Any], X: NDArray[Any], B: Floats, floor: Bools, ceiling: Bools, mu: float
) -> tuple[float, float, float]:
    """With Z = μ(V − X): the most of ⟨B − Z,Y⟩ on the box, its value at clip(X), ‖X − clip(X)‖²."""
    # A sum for each column, since one running sum could not be vectorised.
    most, reached, outside = np.zeros(len(X)), np.zeros(len(X)), np.zeros(len(X))
    for i in range(len(X)):
        row = slice(i * (i + 1) // 2, (i + 1) * (i + 2) // 2)
        b, low, high, v, x = B[row], floor[row], ceiling[row], V[i], X[i]
        for j in range(i + 1):
            copies = 1.0 if j == i else 2.0
            gain, y = copies * (b[j] - mu * (v[j] - x[j])), _clip(x[j], low[j], high[j])
            most[j] += max(gain * low[j], gain * high[j])
            reached[j] += gain * y
            excess = x[j] - y
            outside[j] += copies * (excess * excess)
    return most.sum(), reached.sum(), outside.sum()


@kernel
def _clip(value: float, low: bool, high: bool) -> float:
    return min(max(float(value), 1.0 * low), 1.0 * high)
