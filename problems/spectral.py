"""Eigenpairs, and a spectral guess at the clusters. All are estimates, and prove nothing."""

import math
import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from graphcert.problems.arrays import Floats, Ints
from graphcert.problems.errors import InputError
from graphcert.problems.graph import Graph
from graphcert.problems.memory import require_memory

# Up to here LAPACK on the whole matrix is quicker than LOBPCG.
DENSE_SIZE = 200
# Clusters stand out in far fewer steps; a spectrum without gaps, like a path's, would take ages.
LOBPCG_STEPS = 60
MOST_CLUSTERS = 128
LLOYD_STEPS = 10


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


def top_eigenpairs(
    product: Callable[[Floats], Floats], n: int, count: int
) -> tuple[Floats, Floats]:
    """Estimates of the largest eigenpairs of a symmetric operator on n×k arrays, largest first."""
    require_memory(100 * n * count, "The spectral guess", "Give the weights, or fewer clusters.")
    if n <= max(DENSE_SIZE, 5 * count):
        pairs: Any = eigenpairs(product(np.eye(n)))
    else:
        from scipy.sparse.linalg import lobpcg

        start = np.random.default_rng(0).standard_normal((n, count))
        with warnings.catch_warnings(action="ignore"):
            pairs = lobpcg(product, start, tol=1e-2, maxiter=LOBPCG_STEPS)
    values, vectors = pairs
    order = np.argsort(-values)[:count]
    return values[order], vectors[:, order]


def norm_estimate(product: Callable[[Floats], Floats], n: int) -> float:
    """An estimate, from below, of the norm of a symmetric operator on n×k arrays."""
    start = np.random.default_rng(0).standard_normal((n, 1))
    # LOBPCG's tolerance is absolute, so the operator is brought to a size of about 1.
    size = float(np.linalg.norm(product(start)) / np.linalg.norm(start))
    if size == 0:
        return 0.0
    values, _ = top_eigenpairs(lambda V: product(product(V) / size) / size, n, 1)
    return size * math.sqrt(max(float(values[0]), 0))


def spectral_guess(graph: Graph, n_clusters: int | None = None) -> Ints:
    """Labels from the Bethe Hessian (ρ² − 1)I − ρA + D, where ρ² is the mean excess degree.

    It has one negative eigenvalue for each cluster that can be told from noise, and their
    eigenvectors show the clusters (Saade, Krzakala and Zdeborová, 2014).
    """
    n, degrees = graph.n_nodes, graph.degrees
    if n_clusters is not None and not (isinstance(n_clusters, Integral) and 1 <= n_clusters <= n):
        raise InputError(f"n_clusters must be a whole number from 1 to {n}, not {n_clusters!r}.")
    if graph.n_edges == 0:
        return np.arange(n)
    rho = math.sqrt(max(float(degrees @ degrees / degrees.sum()) - 1, 1.1))

    def negated_hessian(V: Floats) -> Floats:
        return np.asarray(rho * (graph.adjacency @ V) - (rho**2 - 1 + degrees)[:, None] * V)

    count = n_clusters or min(n, 16)
    values, vectors = top_eigenpairs(negated_hessian, n, count)
    while n_clusters is None and values[-1] > 0 and count < min(n, MOST_CLUSTERS):
        count = min(n, 2 * count)
        values, vectors = top_eigenpairs(negated_hessian, n, count)
    return _group_rows(vectors[:, : n_clusters or max(1, np.count_nonzero(values > 0))])


def _group_rows(vectors: Floats) -> Ints:
    """Spherical k-means, started from the rows that a pivoted QR finds most independent."""
    count = vectors.shape[1]
    rows = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    centres = rows[linalg.qr(vectors.T, mode="r", pivoting=True)[1][:count]]
    for _ in range(LLOYD_STEPS):
        labels = np.argmax(rows @ centres.T, axis=1)
        centres = np.zeros_like(centres)
        np.add.at(centres, labels, rows)
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-12)
    return np.unique(labels, return_inverse=True)[1]
