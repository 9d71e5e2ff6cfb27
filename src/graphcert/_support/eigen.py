"""Eigenpairs and norms of symmetric matrices. All are estimates, and prove nothing."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from graphcert._support.arrays import Floats, Sparse
from graphcert._support.deadline import NO_DEADLINE, Deadline, OutOfTime
from graphcert._support.threads import RowBlocks

# Up to here LAPACK on the whole matrix is quicker than an iteration.
DENSE_SIZE = 200
# Without a limit, a spectrum with no gap at its top, like a path's, would take ages.
LOBPCG_STEPS = 60
# The degrees of the polynomial filters. On planted graphs of up to 10⁵ nodes they find clusters
# whose signal is 1.3 times that at the threshold of detection.
FILTER_DEGREES = (4, 8, 16, 32)
# The columns are made orthonormal again before one can have grown by this factor.
MOST_GROWTH = 1e5


def eigenpairs(matrix: NDArray[Any]) -> tuple[Floats, Floats]:
    """All eigenpairs of a symmetric matrix, from the least up, in the matrix's own precision."""
    try:
        # NumPy's LAPACK shares its threads with our matrix products, but works only in float64.
        if matrix.dtype == np.float64:
            return np.linalg.eigh(matrix)
        return linalg.eigh(matrix, driver="evd", check_finite=False)
    except np.linalg.LinAlgError:
        # Divide and conquer can fail on many equal eigenvalues, as a star has. QR does not.
        return linalg.eigh(matrix, driver="ev")


def outer_eigenpairs(
    M: Sparse, columns: int, norm: float, deadline: Deadline = NO_DEADLINE
) -> tuple[Floats, Floats]:
    """At least so many eigenpairs of a symmetric M that are largest in size, the highest first.

    This is subspace iteration. Each Chebyshev filter damps the eigenvalues that are smaller in size
    than any in the subspace so far, and raises the others as fast as a polynomial can.

    Args:
        norm: A bound on ‖M‖, which is about 1 or more.

    Raises:
        OutOfTime: The deadline passed.
    """
    n, rows = M.shape[0], RowBlocks(M)
    if n <= max(DENSE_SIZE, 5 * columns):
        values, vectors = eigenpairs(M.toarray())
        return values[::-1], vectors[:, ::-1]
    X = np.random.default_rng(0).standard_normal((n, columns))
    for degree in FILTER_DEGREES:
        X = X @ _whitening(X)
        image = rows @ X
        edge = math.sqrt(max(eigenpairs(image.T @ image)[0][0], 0.01))
        stride = max(int(math.log(MOST_GROWTH) / math.log(2 * norm / edge)), 1)
        previous, X = X, image / edge
        for step in range(1, degree):
            if deadline.has_passed():
                raise OutOfTime
            if step % stride == 0:
                # The recurrence is linear, so it goes on in any basis.
                basis = _whitening(X)
                previous, X = previous @ basis, X @ basis
            following = rows @ X
            following *= 2 / edge
            following -= previous
            previous, X = X, following
    # A column can mix the eigenvectors of λ and −λ, which its image tells apart.
    X = X @ _whitening(X)
    X = np.hstack([X, rows @ X])
    X = X @ _whitening(X)
    values, vectors = eigenpairs(X.T @ (rows @ X))
    return values[::-1], X @ vectors[:, ::-1]


def _whitening(X: Floats) -> Floats:
    """A square W for which the columns of XW are orthonormal, or tiny where X lacks rank."""
    squares, vectors = eigenpairs(X.T @ X)
    return np.asarray(vectors / np.sqrt(np.maximum(squares, 1e-13 * squares[-1])))


def norm_estimate(product: Callable[[Floats], Floats], n: int) -> float:
    """An estimate, from below, of the norm of a symmetric operator on n×k arrays."""
    start = np.random.default_rng(0).standard_normal((n, 1))
    # LOBPCG's tolerance is absolute, so the operator is brought to a size of about 1.
    size = float(np.linalg.norm(product(start)) / np.linalg.norm(start))
    if size == 0:
        return 0.0

    def square(V: Floats) -> Floats:
        return product(product(V) / size) / size

    if n <= DENSE_SIZE:
        values = eigenpairs(square(np.eye(n)))[0]
    else:
        from scipy.sparse.linalg import lobpcg

        with warnings.catch_warnings(action="ignore"):
            values = lobpcg(square, start, tol=1e-2, maxiter=LOBPCG_STEPS)[0]
    return size * math.sqrt(max(float(values.max()), 0))
