"""A piece of a large problem, contracted to its groups."""

from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Bools, Floats, Ints
from graphcert.proofs.verify.arithmetic import Exact, Rational, sums, total
from graphcert.proofs.verify.objective import Objective


class Piece(NamedTuple):
    """A partition of it scores `inside` + 2 Σ entries × Y[first, second] − ρ Σ w_i v_j Y_ij.

    Its groups are numbered from 0 in their order, and `first` < `second`. A pair may recur.
    """

    first: Ints
    second: Ints
    entries: Floats | Exact
    inside: Rational
    rho: Rational
    w: Exact
    v: Exact

    @classmethod
    def of(cls, B: Objective, groups: Ints, members: Bools) -> "Piece":
        """The piece on these nodes, which make up whole groups. B must have the scale 1."""
        place = np.full(len(groups), -1)
        place[members] = own = np.unique(groups[members], return_inverse=True)[1]
        i, j, n = place[B.rows], place[B.columns], int(own.max()) + 1
        above, inside = (i >= 0) & (i < j), (i >= 0) & (i == j)
        w = sums(own, B.w[members], n)
        v = w if B.v is B.w else sums(own, B.v[members], n)
        return cls(i[above], j[above], B.entries[above], total(B.entries[inside]), B.rho, w, v)

    @property
    def n(self) -> int:
        return len(self.w)

    def ceiling(self) -> Rational:
        """The score if every positive entry counted, and nothing else."""
        return self.inside + 2 * total(self.entries[self.entries > 0])
