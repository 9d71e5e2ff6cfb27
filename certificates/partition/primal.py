"""Feasible points of the tightening, made from whatever a solver proposes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import eigh

from graphcert.problems.arrays import EPS, Floats, frozen
from graphcert.problems.errors import InputError
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters, require_matrix_memory

# Entries of VVᵀ formed at a time.
BLOCK_ENTRIES = 2**20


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


def feasible_point(problem: PartitionProblem, candidate: Any) -> tuple[Clusters | Factor, float]:
    """A feasible point near the candidate, and a lower bound on its objective."""
    n = problem.graph.n_nodes
    if candidate is None:
        candidate = Clusters(np.arange(n))
    if isinstance(candidate, Factor):
        return _repaired(problem, finite_array(candidate.vectors, "The factor", n, square=False))
    if isinstance(candidate, Clusters) or np.ndim(candidate) == 1:
        clusters = problem.partition(candidate)
        return clusters, problem.objective(clusters) - problem.rounding
    matrix = finite_array(candidate, "The candidate", n)
    values, vectors = eigh(matrix / 2 + matrix.T / 2, driver="evd", check_finite=False)
    kept = values > n * EPS * abs(values[-1])
    repaired = _repaired(problem, vectors[:, kept] * np.sqrt(values[kept]))
    # Near an integral optimum, rounding loses less than repairing.
    rounded = feasible_point(problem, np.argmax((matrix > 0.5) | np.eye(n, dtype=bool), axis=1))
    return rounded if rounded[1] >= repaired[1] else repaired


def finite_array(given: Any, name: str, n: int, *, square: bool = True) -> Floats:
    """A finite array with n rows, from an array, a sparse matrix or a point."""
    for method in ("matrix", "toarray"):
        if hasattr(given, method):
            given = getattr(given, method)()
    try:
        array = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers.") from None
    if array.ndim != 2 or len(array) != n or (square and array.shape[1] != n):
        raise InputError(f"{name} must be {n}×{n if square else 'p'}, not of shape {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} has entries that are NaN or infinite.")
    return array


def unit_rows(vectors: Floats) -> Floats:
    """Rows scaled to length 1; a row that is next to 0 stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-30)[:, None])


def _repaired(problem: PartitionProblem, vectors: Floats) -> tuple[Factor, float]:
    """Append a column u with u_i² = max_j −(VVᵀ)_ij, so that VVᵀ + uuᵀ ≥ 0, and normalise."""
    n, p = vectors.shape
    margin = 4 * (p + 4) * EPS
    vectors = unit_rows(vectors)
    if (vectors < 0).any():
        blocks = np.array_split(vectors, min(n, 1 + n * n // BLOCK_ENTRIES))
        deficit = np.concatenate([-(block @ vectors.T).min(axis=1) for block in blocks])
        vectors = unit_rows(np.column_stack([vectors, np.sqrt(np.maximum(deficit + margin, 0))]))
    vectors *= 1 - margin
    pull = np.einsum("ij,ij->i", vectors, problem.product(vectors))
    raised = 1 - np.einsum("ij,ij->i", vectors, vectors)
    value = float((pull + raised * problem.diagonal).sum())
    return Factor(frozen(vectors)), value - problem.rounding * (1 + p / n)
