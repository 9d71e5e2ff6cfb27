"""The matrix B = λA − ρ(wvᵀ + vwᵀ)/2 that both clustering programs share, held exactly."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcert._support.arrays import EPS, Floats, Ints
from graphcert.proofs.verify.arithmetic import (
    UNDERFLOW,
    Exact,
    Rational,
    floats,
    is_summed_exactly,
    moderate,
    rational,
    sums,
)


@dataclass(frozen=True)
class Objective:
    """B, with `scale` λ > 0, ρ ≥ 0, w ≥ 0 and v ≥ 0, which is w itself unless it is given.

    A is symmetric and of any sign. Each of its entries, on the diagonal too, is listed once at
    (`rows`, `columns`). They are floats, or rationals if they are sums that would round.
    """

    rows: Ints
    columns: Ints
    entries: Floats
    scale: Rational
    rho: Rational
    w: Exact
    v: Exact = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.v is None:
            object.__setattr__(self, "v", self.w)

    def expected(self, i: Ints, j: Ints) -> Exact:
        """The entries of ρ(wvᵀ + vwᵀ)/2 at (i, j)."""
        if self.v is self.w:
            return np.asarray(self.w[i] * self.w[j] * self.rho)
        return np.asarray((self.w[i] * self.v[j] + self.v[i] * self.w[j]) * (self.rho / 2))

    def of_labels(self, labels: Ints) -> Rational:
        """⟨B,HHᵀ⟩, where the label −1 gives a zero row of H."""
        inside = (labels[self.rows] == labels[self.columns]) & (labels[self.rows] >= 0)
        W = sums(labels + 1, self.w, labels.max() + 2)[1:]
        V = W if self.v is self.w else sums(labels + 1, self.v, labels.max() + 2)[1:]
        weight = sums(inside.astype(np.int8), self.entries, 2)[1]
        return self.scale * weight - self.rho * (W * V).sum()

    def merged(self, groups: Ints) -> "Objective":
        """PᵀBP, where P is the indicator matrix of groups that are numbered without gaps."""
        r = int(groups.max()) + 1
        keys, entry = np.unique(groups[self.rows] * r + groups[self.columns], return_inverse=True)
        entries: Any
        if self.entries.dtype != object and is_summed_exactly(2 * self.entries):
            entries = np.bincount(entry, self.entries, len(keys)).astype(np.float64)
        else:
            entries = sums(entry, self.entries, len(keys))
        w = sums(groups, self.w, r)
        v = w if self.v is self.w else sums(groups, self.v, r)
        return Objective(keys // r, keys % r, entries, self.scale, self.rho, w, v)

    def float_entries(self) -> Floats:
        """Those of λA."""
        if self.entries.dtype == object:
            return floats(self.entries * self.scale)
        return moderate(moderate(self.entries) * floats(np.array([self.scale])))

    def matrix(self) -> Floats:
        """B, each entry off by at most 2.5ε of its term in `size`, apart from underflow."""
        B = np.outer(floats(self.w * -self.rho), floats(self.v))
        if self.v is not self.w:
            B = (B + B.T) / 2
        B[self.rows, self.columns] += self.float_entries()
        return B

    def at_least(self, Y: Floats) -> Rational:
        """A lower bound on ⟨B,Y⟩ for 0 ≤ Y ≤ 1."""
        return _total(self.matrix() * Y) - self._error(0.0)

    def excess(self, Z: Floats, *, unit_diagonal: bool, apart: Ints | None = None) -> Rational:
        """An upper bound on ⟨B − Z,Y⟩ over 0 ≤ Y ≤ 1, with diag Y = 1 if `unit_diagonal`.

        Args:
            apart: k×2 pairs of distinct nodes at which Y is 0.
        """
        terms = self.matrix()
        terms -= moderate(Z)
        diagonal = terms.diagonal().copy()
        np.maximum(terms, 0, out=terms)
        if apart is not None:
            terms[apart[:, 0], apart[:, 1]] = terms[apart[:, 1], apart[:, 0]] = 0
        if unit_diagonal:
            np.fill_diagonal(terms, diagonal)
        return _total(terms) + self._error(float(np.abs(Z).sum()))

    def size(self) -> Rational:
        """Σ (λ|A| + ρwvᵀ), up to the rounding of the first sum."""
        weight = rational(float(np.abs(self.float_entries()).sum()))
        return weight + self.rho * self.w.sum() * self.v.sum()

    def _error(self, size: float) -> Rational:
        """The most that all entries of B, one operation on each, and `_total` can lose."""
        return rational(5 * EPS) * (self.size() + rational(size)) + rational(UNDERFLOW)


def projector(labels: Ints) -> Floats:
    """P = U₀U₀ᵀ, with 1/k on each cluster of size k, and 0 at the label −1."""
    shares = (labels >= 0) / np.bincount(labels + 1)[labels + 1]
    return np.asarray((labels[:, None] == labels) * shares)


def _total(terms: Floats) -> Rational:
    """The sum, with two roundings: `fsum` rounds once."""
    return rational(math.fsum(math.fsum(row.tolist()) for row in terms))
