"""Feasible points of the tightening, made from whatever a solver proposes."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphcert._support.arrays import EPS, Floats, Ints, frozen
from graphcert._support.eigen import eigenpairs
from graphcert.certificates.candidates import dimensions, finite_array, symmetric_part
from graphcert.certificates.merging import first_nodes
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters, Dense, Point, require_matrix_memory

# An n×p array, in single or double precision.
Vectors: TypeAlias = NDArray[Any]

# Entries of VVᵀ formed at a time.
BLOCK_ENTRIES = 2**20
# Under constraints a fractional point is repaired as an n×n array, up to this size.
MAX_REPAIRED_NODES = 3000


@dataclass(frozen=True, eq=False)
class Factor:
    """The point Y = VVᵀ with its diagonal raised to 1.

    It is feasible if no row of V is longer than 1 and VVᵀ ≥ 0, as in those the checker returns.

    Attributes:
        vectors: V, n×p.
    """

    vectors: Floats

    def matrix(self) -> Floats:
        require_matrix_memory(len(self.vectors))
        gram = self.vectors @ self.vectors.T
        np.fill_diagonal(gram, 1)
        return gram

    def reordered(self, rows: Ints) -> "Factor":
        return Factor(frozen(self.vectors[rows]))


def feasible_point(problem: PartitionProblem, candidate: Any) -> tuple[Point, float]:
    """A feasible point near the candidate, and a lower bound on its objective."""
    n = problem.graph.n_nodes
    if candidate is None:
        candidate = Clusters(np.arange(n))
    if isinstance(candidate, Factor):
        return _repaired(problem, finite_array(candidate.vectors, "The factor", n, square=False))
    if isinstance(candidate, Clusters) or dimensions(candidate) == 1:
        clusters = problem.partition(candidate)
        if not problem.allows(clusters):
            clusters = problem.partition(problem.constraints.imposed_on(clusters.labels))
        return clusters, problem.objective(clusters) - problem.rounding
    matrix = symmetric_part(candidate, "The candidate", n)
    values, vectors = eigenpairs(matrix)
    kept = values > n * EPS * abs(values[-1])
    repaired = _repaired(problem, vectors[:, kept] * np.sqrt(values[kept]))
    # Near an integral optimum, rounding loses less than repairing.
    rounded = feasible_point(problem, np.argmax((matrix > 0.5) | np.eye(n, dtype=bool), axis=1))
    return rounded if rounded[1] >= repaired[1] else repaired


def row_products(first: Vectors, second: Vectors) -> Vectors:
    """The inner product of each row with its counterpart."""
    return np.asarray(np.einsum("ij,ij->i", first, second))


def unit_rows(vectors: Vectors) -> Vectors:
    """Rows scaled to length 1; a row that is next to 0 stays short."""
    return np.asarray(vectors / np.maximum(np.sqrt(row_products(vectors, vectors)), 1e-15)[:, None])


def _repaired(problem: PartitionProblem, vectors: Floats) -> tuple[Point, float]:
    if not problem.constraints:
        return _nonnegative(problem, vectors)
    if (n := problem.graph.n_nodes) > MAX_REPAIRED_NODES:
        return feasible_point(problem, None)
    merged, groups = problem.merged, problem.constraints.groups(n)
    Y = _nonnegative(merged, vectors[first_nodes(problem)])[0].matrix()
    Y = np.maximum((Y + Y.T) / 2, 0)
    if merged.apart is not None:
        # Adding Y_ij (e_i − e_j)(e_i − e_j)ᵀ clears the entry of a pair, and keeps Y ⪰ 0.
        i, j = merged.apart.T
        diagonal = 1 + np.bincount(np.append(i, j), np.tile(Y[i, j], 2), len(Y))
        Y[i, j] = Y[j, i] = 0
        Y /= np.sqrt(np.outer(diagonal, diagonal))
    # Shrinking towards I makes up for the rounding of each entry.
    Y *= 1 - 2 * len(Y) * (vectors.shape[1] + 8) * EPS
    np.fill_diagonal(Y, 1)
    value = float((merged.B * Y).sum(axis=1).sum()) - merged.rounding
    return Dense(Y[np.ix_(groups, groups)]), value


def _nonnegative(problem: PartitionProblem, vectors: Floats) -> tuple[Factor, float]:
    """Append a column u with u_i² = max_j −(VVᵀ)_ij, so that VVᵀ + uuᵀ ≥ 0, and normalise."""
    n, p = vectors.shape
    margin = 4 * (p + 4) * EPS
    vectors = unit_rows(vectors)
    if (vectors < 0).any():
        blocks = np.array_split(vectors, min(n, 1 + n * n // BLOCK_ENTRIES))
        deficit = np.concatenate([-(block @ vectors.T).min(axis=1) for block in blocks])
        vectors = unit_rows(np.column_stack([vectors, np.sqrt(np.maximum(deficit + margin, 0))]))
    vectors *= 1 - margin
    pull = row_products(vectors, problem.product(vectors))
    raised = 1 - row_products(vectors, vectors)
    value = float((pull + raised * problem.diagonal).sum())
    return Factor(frozen(vectors)), value - problem.rounding * (1 + p / n)
