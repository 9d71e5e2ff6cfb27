"""A spectral guess at the clusters. It only serves to choose weights, and proves nothing."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import Literal

import numpy as np
from scipy import linalg

from graphcert.problems.arrays import Floats, Ints
from graphcert.problems.errors import InputError
from graphcert.problems.graph import Graph

# Up to here LAPACK on the whole matrix is quicker than ARPACK.
DENSE_SIZE = 200
LLOYD_STEPS = 10


def extreme_eigenpairs(
    product: Callable[[Floats], Floats], n: int, count: int, which: Literal["LA", "LM"]
) -> tuple[Floats, Floats]:
    """The largest ("LA") or largest in size ("LM") eigenpairs of a symmetric operator, in order.

    `product` maps an n×k array to another.
    """
    if n <= max(DENSE_SIZE, 4 * count):
        values, vectors = np.linalg.eigh(product(np.eye(n)))
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        start = np.random.default_rng(0).standard_normal(n)
        # ARPACK cannot start on the zero operator.
        if np.abs(product(start[:, None])).max() < 1e-9:
            return np.zeros(count), np.eye(n, count)
        operator = LinearOperator((n, n), matvec=lambda v: product(v.reshape(n, 1)), dtype=float)
        values, vectors = eigsh(operator, count, which=which, v0=start, tol=1e-4)
    order = np.argsort(-(np.abs(values) if which == "LM" else values))[:count]
    return values[order], vectors[:, order]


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
    values, vectors = extreme_eigenpairs(negated_hessian, n, count, "LA")
    while n_clusters is None and values[-1] > 0 and count < n:
        count = min(n, 2 * count)
        values, vectors = extreme_eigenpairs(negated_hessian, n, count, "LA")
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
