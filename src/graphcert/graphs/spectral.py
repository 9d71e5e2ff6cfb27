"""A spectral guess at the clusters. It proves nothing."""

import math
from numbers import Integral

import numpy as np
from scipy import linalg

from graphcert._support.arrays import Floats, Ints
from graphcert._support.deadline import NO_DEADLINE, Deadline, OutOfTime
from graphcert._support.eigen import (
    top_eigenpairs,
)
from graphcert._support.errors import InputError
from graphcert.graphs.graph import Graph

MOST_CLUSTERS = 128
LLOYD_STEPS = 10


def spectral_guess(
    graph: Graph, n_clusters: int | None = None, deadline: Deadline = NO_DEADLINE
) -> Ints:
    """Labels from the Bethe Hessian (ρ² − 1)I − ρA + D, where ρ² is the mean excess degree.

    It has one negative eigenvalue for each cluster that can be told from noise, and their
    eigenvectors show the clusters (Saade, Krzakala and Zdeborová, 2014).

    Raises:
        OutOfTime: The deadline passed before the eigenvectors were found.
    """
    n, degrees = graph.n_nodes, graph.degrees
    if n_clusters is not None and not (isinstance(n_clusters, Integral) and 1 <= n_clusters <= n):
        raise InputError(f"n_clusters must be a whole number from 1 to {n}, not {n_clusters!r}.")
    if graph.n_edges == 0:
        return np.arange(n)
    rho = math.sqrt(max(float(degrees @ degrees / degrees.sum()) - 1, 1.1))

    def negated_hessian(V: Floats) -> Floats:
        if deadline.has_passed():
            raise OutOfTime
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
