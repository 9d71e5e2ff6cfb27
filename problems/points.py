"""Feasible points of the programs, held in the smallest form that defines them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, frozen
from graphcert._support.memory import require_memory


class Point(Protocol):
    """Anything that can build its n×n matrix Y or M."""

    def matrix(self) -> Floats: ...


def require_matrix_memory(n: int) -> None:
    """Refuse to build an n×n matrix that cannot fit."""
    require_memory(8 * n * n, f"The {n:,}×{n:,} matrix", "Use the factored form in `.primal`.")


@dataclass(frozen=True, eq=False)
class Dense:
    """A point given entry by entry."""

    entries: Floats

    def __post_init__(self) -> None:
        frozen(self.entries)

    def matrix(self) -> Floats:
        return self.entries

    def reordered(self, rows: Ints) -> "Dense":
        return Dense(reordered(self.entries, rows))


@dataclass(frozen=True, eq=False)
class Gram:
    """The point Y = UUᵀ.

    Attributes:
        factor: U, n×r.
    """

    factor: Floats

    def __post_init__(self) -> None:
        frozen(self.factor)

    def matrix(self) -> Floats:
        require_matrix_memory(len(self.factor))
        return self.factor @ self.factor.T

    def reordered(self, rows: Ints) -> "Gram":
        return Gram(self.factor[rows])


@dataclass(frozen=True, eq=False)
class Clusters:
    """The point Y = HHᵀ of a clustering.

    Attributes:
        labels: Each node's cluster, from 0 to r − 1 with none empty, or −1 for an outlier.
    """

    labels: Ints

    def __post_init__(self) -> None:
        frozen(self.labels)

    @cached_property
    def sizes(self) -> Ints:
        """k_m, the number of nodes in each cluster."""
        return frozen(np.bincount(self.labels[self.labels >= 0]))

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    @cached_property
    def indicator(self) -> "sparse.csr_array[np.float64]":
        """H, n×r, with a 1 in the column of each node's cluster and a zero row for an outlier."""
        clustered = self.labels >= 0
        starts = np.concatenate([[0], np.cumsum(clustered)]).astype(np.int32)
        columns = self.labels[clustered].astype(np.int32)
        shape = (len(self.labels), len(self.sizes))
        return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=shape)

    def average(self, V: Floats) -> Floats:
        """U₀U₀ᵀV: each row of the n×k array V becomes its cluster's mean, or 0 for an outlier."""
        H = self.indicator
        return np.asarray(H @ (np.asarray(H.T @ V) / self.sizes[:, None]))

    def matrix(self) -> Floats:
        z = self.labels
        require_matrix_memory(len(z))
        return np.asarray((z[:, None] == z) & (z >= 0), dtype=np.float64)

    def reordered(self, rows: Ints) -> "Clusters":
        return Clusters(self.labels[rows])


def reordered(point: Any, rows: Ints) -> Any:
    """A primal or dual point whose node k is this one's node `rows[k]`. An array is n×n."""
    if isinstance(point, np.ndarray):
        return frozen(point[np.ix_(rows, rows)])
    return None if point is None else point.reordered(rows)


def by_falling_size(labels: Ints) -> Ints:
    """Renumber clusters from 0 by falling size, ties by their first node; outliers stay −1."""
    n = len(labels)
    # Cluster 0 holds the outliers from here on.
    cluster = np.maximum(labels, -1).astype(np.intp) + 1
    if cluster.max(initial=0) > n:
        cluster = np.unique(np.append(cluster, 0), return_inverse=True)[1][:-1]
    sizes = np.bincount(cluster, minlength=1)
    first = np.full(len(sizes), n)
    np.minimum.at(first, cluster, np.arange(n))
    sizes[0] = n + 1
    return np.asarray(np.lexsort((first, -sizes)).argsort()[cluster] - 1)


def as_clusters(Y: Floats) -> Clusters | None:
    """The clustering whose matrix is exactly Y, if there is one."""
    first_member = np.where(Y.diagonal() == 1, Y.argmax(axis=1), -1)
    clusters = Clusters(by_falling_size(first_member))
    return clusters if np.array_equal(clusters.matrix(), Y) else None
