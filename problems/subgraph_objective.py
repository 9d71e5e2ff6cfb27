"""The matrix C ≥ 0 of the subgraph SDP, kept as it was given: dense, sparse or as factors."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, frozen
from graphcert._support.errors import InputError
from graphcert.problems.points import require_matrix_memory

# Within this limit the optimum's bound, such as Σ x_i², is an ordinary float64 number.
LARGEST_ENTRY = 1e140
# The side of a square that stays in the cache together with its mirror image.
TILE = 256
# The relative difference between C_ij and C_ji that is taken for rounding.
ASYMMETRY = 1e-9
_ASYMMETRIC = "C must be symmetric; (C + Cᵀ)/2 gives the same objective."


@dataclass(frozen=True, eq=False)
class Factored:
    """C = FFᵀ, for an n×k array F ≥ 0."""

    F: Floats

    def __matmul__(self, V: Floats) -> Floats:
        return np.asarray(self.F @ (self.F.T @ V))

    @property
    def size(self) -> int:
        """The number of stored entries, as for an array."""
        return self.F.size

    def toarray(self) -> Floats:
        return np.asarray(self.F @ self.F.T)


SubgraphObjective: TypeAlias = "Floats | sparse.csr_array[np.float64] | Factored"


def restricted(C: SubgraphObjective, rows: Ints) -> SubgraphObjective:
    """These rows and columns of C, in the same form."""
    if isinstance(C, Factored):
        return Factored(frozen(C.F[rows]))
    return frozen(C[np.ix_(rows, rows)]) if isinstance(C, np.ndarray) else C[rows][:, rows]


def arrays_of(C: SubgraphObjective) -> dict[str, NDArray[Any]]:
    """The flat arrays that define C, by their names in a proof file."""
    if isinstance(C, Factored):
        return {"C_factor": C.F.ravel()}
    if isinstance(C, np.ndarray):
        return {"C": C[np.tri(len(C), dtype=bool)]}
    lower = sparse.tril(C, format="coo")
    return {"C_rows": lower.row, "C_columns": lower.col, "C_values": lower.data}


def valid_factors(n: int, factors: Any) -> Factored:
    F = _numbers(factors.toarray() if hasattr(factors, "toarray") else factors, "factors")
    if F.ndim not in (1, 2) or len(F) != n or F.size == 0:
        raise InputError(f"The factors need a row for each of {n} nodes, not shape {F.shape}.")
    _require_range(F, "the factors", LARGEST_ENTRY**0.5)
    return Factored(frozen(F.reshape(n, -1)))


def valid_matrix(n: int, C: Any) -> SubgraphObjective:
    """A copy of C that is exactly symmetric."""
    if not sparse.issparse(C):
        require_matrix_memory(n)
        C = _numbers(C, "C")
    if C.shape != (n, n):
        raise InputError(f"The graph has {n} nodes, but C has shape {C.shape}.")
    return _symmetric_sparse(C) if sparse.issparse(C) else _symmetric_dense(C)


def _numbers(given: Any, name: str) -> Floats:
    try:
        return np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a matrix of numbers.") from None


def _require_range(entries: Floats, name: str, largest: float) -> None:
    if not (entries.min(initial=0) >= 0 and entries.max(initial=0) <= largest):
        raise InputError(f"Each entry of {name} must be a number from 0 to {largest:g}.")


def _symmetric_sparse(given: Any) -> SubgraphObjective:
    C = sparse.csr_array(given, dtype=np.float64, copy=True)
    C.sum_duplicates()
    _require_range(C.data, "C", LARGEST_ENTRY)
    if (abs(C - C.T) - ASYMMETRY * C).max() > 0:
        raise InputError(_ASYMMETRIC)
    C = sparse.csr_array((C + C.T) / 2)
    C.sort_indices()
    frozen(C.data)
    return C


def _symmetric_dense(C: Floats) -> Floats:
    """Works in place, tile by tile, so that it needs no second n×n array."""
    _require_range(C, "C", LARGEST_ENTRY)
    for i in range(0, len(C), TILE):
        for j in range(0, i + 1, TILE):
            tile, mirror = C[i : i + TILE, j : j + TILE], C[j : j + TILE, i : i + TILE].T
            if not np.array_equal(tile, mirror):
                if (np.abs(tile - mirror) > ASYMMETRY * np.minimum(tile, mirror)).any():
                    raise InputError(_ASYMMETRIC)
                tile[:] = mirror[:] = (tile + mirror) / 2
    return frozen(C)
