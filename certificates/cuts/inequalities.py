"""The cuts bᵀYb ≥ |1ᵀb|, which every partition Y = HHᵀ meets for every integer vector b.

With b(C) the sum of b over a cluster C, bᵀYb = Σ_C b(C)² ≥ Σ_C |b(C)| ≥ |1ᵀb|, since each b(C) is
whole. The triangle inequality is b = e_j + e_k − e_i, and a star is b = 1_T − e_s. With at most K
clusters the right side rises to the least sum of squares of K integers that add up to 1ᵀb.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import uint32

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel
from graphcert._support.errors import InputError

# Nodes and coefficients are held as 16-bit integers.
LARGEST_ENTRY = 2**15 - 1


@dataclass(frozen=True, eq=False)
class Cuts:
    """Integer vectors b, as sums of terms coefficient·e_node. A node may recur in a sum.

    Attributes:
        sizes: The number of terms in each cut.
        nodes, coefficients: The terms of one cut after another.
    """

    sizes: Ints
    nodes: Ints
    coefficients: Ints

    @classmethod
    def from_vectors(cls, vectors: Any) -> "Cuts":
        """The cuts whose vectors b are the rows of an integer matrix."""
        b = np.atleast_2d(vectors)
        if b.ndim != 2 or b.dtype.kind not in "iu" or np.abs(b).max(initial=0) > LARGEST_ENTRY:
            raise InputError(f"A cut is a row of integers, none beyond ±{LARGEST_ENTRY:,}.")
        arrays = np.count_nonzero(b, axis=1), np.nonzero(b)[1], b[b != 0]
        return cls(*(array.astype(np.int16) for array in arrays))

    def __len__(self) -> int:
        return len(self.sizes)

    def __add__(self, other: "Cuts") -> "Cuts":
        return Cuts(*map(np.concatenate, zip(self.arrays, other.arrays, strict=True)))

    def __getitem__(self, rows: Any) -> "Cuts":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        sizes = self.sizes[rows]
        terms = np.empty((2, int(sizes.sum())), np.int16)
        _copy_terms(self.nodes, self.coefficients, self.starts[rows], sizes, terms)
        return Cuts(sizes, terms[0], terms[1])

    @property
    def arrays(self) -> tuple[Ints, Ints, Ints]:
        return self.sizes, self.nodes, self.coefficients

    @cached_property
    def starts(self) -> Ints:
        """The place of each cut's first term."""
        return np.asarray(np.cumsum(self.sizes, dtype=np.int64) - self.sizes)

    def vectors(self, n: int) -> Ints:
        """The vectors b, as the rows of a matrix with n columns."""
        b = np.zeros((len(self), n), int)
        np.add.at(b, (np.repeat(np.arange(len(self)), self.sizes), self.nodes), self.coefficients)
        return b

    def renumbered(self, groups: Ints) -> "Cuts":
        """The same cuts once each node i has become the node `groups[i]`."""
        return Cuts(self.sizes, groups.astype(np.int16).take(self.nodes), self.coefficients)

    def right_sides(self, max_clusters: int | None) -> Floats:
        """The least value of each bᵀYb that the rule allows."""
        total = np.empty(len(self))
        _absolute_sums(self.sizes, self.coefficients, total)
        if max_clusters is None:
            return total
        share, rest = np.divmod(total, max_clusters)
        return np.asarray(max_clusters * share**2 + rest * (2 * share + 1))

    def add_to(self, matrix: Floats, multipliers: Floats) -> tuple[float, int]:
        """Add Σ u bbᵀ to a matrix. Returns Σ u ‖b‖₁², and the most terms that name one node."""
        uses = np.zeros(len(matrix), np.int64)
        return _add_products(*self.arrays, multipliers, matrix, uses), int(uses.max())


NO_CUTS = Cuts(*np.empty((3, 0), np.int16))


@kernel
def _copy_terms(nodes: Ints, coefficients: Ints, starts: Ints, sizes: Ints, terms: Ints) -> None:
    filled = 0
    for k in range(len(sizes)):
        for a in range(uint32(starts[k]), uint32(starts[k] + sizes[k])):
            terms[0, filled], terms[1, filled] = nodes[a], coefficients[a]
            filled += 1


@kernel
def _absolute_sums(sizes: Ints, coefficients: Ints, sums: Floats) -> None:
    stop = 0
    for k in range(len(sizes)):
        start, stop, total = stop, stop + sizes[k], 0
        for a in range(uint32(start), uint32(stop)):
            total += coefficients[a]
        sums[k] = abs(total)


@kernel
def _add_products(
    sizes: Ints, nodes: Ints, coefficients: Ints, u: Floats, matrix: Floats, uses: Ints
) -> float:
    size, stop = 0.0, 0
    for k in range(len(u)):
        start, stop, norm = stop, stop + sizes[k], 0
        for a in range(uint32(start), uint32(stop)):
            norm += abs(int(coefficients[a]))
            uses[nodes[a]] += 1
            for b in range(uint32(start), uint32(stop)):
                term = u[k] * (int(coefficients[a]) * int(coefficients[b]))
                matrix[uint32(nodes[a]), uint32(nodes[b])] += term
        size += u[k] * norm * norm
    return size
