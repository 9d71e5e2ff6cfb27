"""A spectral guess at the clusters. It proves nothing."""

import math
from numbers import Integral

import numpy as np
from scipy import linalg, sparse

from graphcert._support.arrays import Floats, Ints
from graphcert._support.blas import one_blas_thread
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.eigen import outer_eigenpairs
from graphcert._support.errors import InputError
from graphcert._support.memory import require_memory
from graphcert.graphs.graph import Graph

FIRST_COLUMNS, SPARE_COLUMNS, MOST_CLUSTERS = 8, 2, 128
LLOYD_STEPS = 10


@one_blas_thread
def spectral_guess(
    graph: Graph,
    n_clusters: int | None = None,
    deadline: Deadline = NO_DEADLINE,
    most: int = MOST_CLUSTERS,
) -> Ints:
    """Labels from the Bethe Hessian (ρ² − 1)I − ρA + D, where ρ² is the mean excess degree.

    It has one negative eigenvalue for each cluster that can be told from noise (Saade, Krzakala
    and Zdeborová, 2014). Scaled to a diagonal of ones it is I − M. So the noise of M lies between
    −1 and 1 whatever the degrees, and its eigenvectors above 1 show the clusters.

    Args:
        most: The most clusters to look for, if their number is not given.

    Raises:
        OutOfTime: The deadline passed before the eigenvectors were found.
    """
    n, degrees = graph.n_nodes, graph.degrees
    if n_clusters is not None and not (isinstance(n_clusters, Integral) and 1 <= n_clusters <= n):
        raise InputError(f"n_clusters must be a whole number from 1 to {n}, not {n_clusters!r}.")
    if graph.n_edges == 0:
        return np.arange(n)
    rho = math.sqrt(max(float(degrees @ degrees / degrees.sum()) - 1, 1.1))
    scales = sparse.diags_array(np.sqrt(rho / (rho**2 - 1 + degrees)))
    M = sparse.csr_array(scales @ graph.adjacency @ scales)
    columns = n_clusters + SPARE_COLUMNS if n_clusters else FIRST_COLUMNS
    while True:
        require_memory(100 * n * columns, "The spectral guess", "Ask for fewer clusters.")
        values, vectors = outer_eigenpairs(M, columns, rho, deadline)
        found = int(np.count_nonzero(values > 1))
        has_all = len(values) == n or np.count_nonzero(abs(values) > 1) < columns
        if has_all or (found >= n_clusters if n_clusters else columns >= most):
            return _group_rows(vectors[:, : n_clusters or min(max(found, 1), most)])
        columns *= 2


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
