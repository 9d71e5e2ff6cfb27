"""The eigenpairs of a symmetric matrix that lie outside an interval, in single precision.

LAPACK reduces the matrix to a tridiagonal T = QᵀMQ, which is only a fifth of a whole
decomposition. Bisection then finds the wanted eigenvalues of T, and inverse iteration their
vectors. LAPACK has both, but takes one eigenvalue at a time and waits for each division. Here all
the eigenvalues advance together, so that the inner loops are vectorised.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray
from scipy.linalg.lapack import sormqr, ssytrd

from graphcert._support.arrays import Floats
from graphcert._support.compiled import kernel
from graphcert._support.hashing import mixed

# These halvings place an eigenvalue to within δ = 2⁻²⁶‖T‖, which is below the reduction's error.
# Each inverse iteration then shrinks the part of a vector that is g away in the spectrum by δ/g.
BISECTIONS, INVERSE_ITERATIONS = 26, 3
# So only the vectors of eigenvalues nearer than this share of ‖T‖ need to be made orthogonal.
NEAR = 1e-6
# The loops over eigenvalues run to a multiple of this, which leaves them no scalar remainder.
LANES = 16
# LAPACK works on so many columns at a time. `sormqr` needs this much more workspace to do so.
BLOCK, SPARE_WORKSPACE = 16, 65 * 64


def outer_eigenpairs(
    M: NDArray[np.float32], low: float, high: float, spare: int = 0
) -> tuple[Floats, NDArray[np.float32]]:
    """The eigenvalues below `low` or above `high`, in rising order, and their vectors.

    Args:
        spare: So many more are returned from inside each end of the interval that is finite.
    """
    n = len(M)
    # Reducing the upper triangle is quicker. With the rows in reverse, its reflectors are a QR's.
    reflectors, *parts, _ = ssytrd(M.T, lower=False, lwork=BLOCK * n)
    reflectors, (diagonal, beside, tau) = reflectors[-2::-1, :0:-1], (x[::-1] for x in parts)
    # Gershgorin's bound scales T to a norm of at most 1. Row i has e[i] to the left of d[i].
    size = float(np.abs(diagonal).max() + 2 * np.abs(beside).max()) or 1.0
    d, e = diagonal.astype(np.float64) / size, np.append(0.0, beside) / size
    below, above = _count_below(d, e, np.clip(np.array([low, high]) / size, -2, 2)).astype(int)
    below = min(below + spare * (low > -np.inf), above)
    above = max(above - spare, below)
    count = below + n - above
    if count == 0:
        return np.empty(0), np.empty((n, 0), np.float32)
    places = np.zeros(-(-count // LANES) * LANES)
    places[:below], places[below:count] = np.arange(below), np.arange(above, n)
    values = _bisect(d, e, places)
    vectors = _inverse_iteration(d, e, values)[:, :count]
    for run in _near_runs(values[:count]):
        vectors[:, run] = np.linalg.qr(vectors[:, run])[0]
    rotated = vectors.astype(np.float32)
    # Q leaves the first row alone.
    work = BLOCK * count + SPARE_WORKSPACE
    rotated[1:] = sormqr("L", "N", reflectors, tau, rotated[1:], work)[0]
    return size * values[:count], rotated[::-1]


def _near_runs(values: Floats) -> list[slice]:
    """The runs of eigenvalues that are near each other."""
    runs: list[slice] = []
    for k in np.flatnonzero(values[1:] - values[:-1] < NEAR).tolist():
        start = runs.pop().start if runs and runs[-1].stop == k + 1 else k
        runs.append(slice(start, k + 2))
    return runs


@kernel
def _count_below(d: Floats, e: Floats, shifts: Floats) -> Floats:
    """For each shift σ, the eigenvalues below it: the negative pivots of T − σI (Sylvester)."""
    pivots, counts = np.ones(len(shifts)), np.zeros(len(shifts))
    for i in range(len(d)):
        # A pivot of 0 makes the next one infinite, which is harmless unless the square is 0 too.
        centre, square = d[i], max(e[i] * e[i], 1e-200)
        for k in range(len(shifts)):
            pivots[k] = centre - shifts[k] - square / pivots[k]
            counts[k] += pivots[k] < 0
    return counts


@kernel
def _bisect(d: Floats, e: Floats, places: Floats) -> Floats:
    """The eigenvalues at these places in the rising order, for ‖T‖ ≤ 1."""
    values, step = np.zeros(len(places)), 0.5
    for _ in range(BISECTIONS):
        counts = _count_below(d, e, values)
        for k in range(len(places)):
            values[k] += -step if counts[k] > places[k] else step
        step /= 2
    return values


@kernel
def _inverse_iteration(d: Floats, e: Floats, shifts: Floats) -> Floats:
    """A unit eigenvector for each shift σ, by repeated solves with T − σI = LDLᵀ.

    Each column has a start of its own, so equal eigenvalues get independent vectors.
    """
    n, count = len(d), len(shifts)
    # The inverse pivots and the vectors, between two rows of zeros that spare the loops their ends.
    inverses, X = np.zeros((n + 2, count)), np.zeros((n + 2, count))
    for i in range(n):
        centre, square = d[i], e[i] * e[i]
        earlier, inverse, x = inverses[i], inverses[i + 1], X[i + 1]
        for k in range(count):
            pivot = centre - shifts[k] - square * earlier[k]
            inverse[k] = 1 / (pivot if abs(pivot) > 1e-12 else 1e-12)
            x[k] = np.int64(mixed(uint64(i * count + k + 1))) * 2.0**-63
    for _ in range(INVERSE_ITERATIONS):
        for i in range(n):
            link, earlier, inverse, x = e[i], X[i], inverses[i + 1], X[i + 1]
            for k in range(count):
                x[k] = (x[k] - link * earlier[k]) * inverse[k]
        for i in range(n - 2, -1, -1):
            link, later, inverse, x = e[i + 1], X[i + 2], inverses[i + 1], X[i + 1]
            for k in range(count):
                x[k] -= link * inverse[k] * later[k]
    scales = np.zeros(count)
    for x in X:
        for k in range(count):
            scales[k] += x[k] * x[k]
    scales = 1 / np.sqrt(scales)
    for x in X:
        for k in range(count):
            x[k] *= scales[k]
    return X[1:-1]
