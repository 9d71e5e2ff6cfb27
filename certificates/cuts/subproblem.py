"""The partitions that obey some decisions on pairs, and the bound that a dual point proves on them.

For multipliers u ≥ 0 of cuts bᵀYb ≥ h, and Z ⪯ 0, put R = B + Σ u bbᵀ − Z. Every partition has

    ⟨B,Y⟩ ≤ ⟨R,Y⟩ − Σ u h ≤ tr R + Σ_{i≠j} (R_ij)₊ − Σ u h,

where the sum leaves out the pairs that are kept apart. With at most K clusters Y ⪰ J/K, which adds
⟨Z,J⟩/K ≤ 0.

A partition that differs from the pattern Y_ij = [R_ij > 0] at a pair falls 2|R_ij| short of the
bound. Only the scored pairs matter, which are those where B_ij may not be 0. So within the margin
2 min |R_ij| over them, every partition scores as the components of the pattern on them do.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcert._support.arrays import EPS, Bools, Floats, Ints
from graphcert._support.compiled import kernel
from graphcert._support.errors import InputError
from graphcert.certificates.candidates import symmetric_part
from graphcert.certificates.cuts.inequalities import NO_CUTS, Cuts
from graphcert.certificates.spectrum import largest_eigenvalue_bound

# The verifier cannot see differences below about 10⁻⁷⁵, and refuses numbers above 10⁴⁵.
LEAST_ROOM, LARGEST_SIZE = 1e-70, 1e44


class Decision(NamedTuple):
    """Nodes i < j are joined, or kept apart. Joining makes j part of i, and later nodes move up."""

    i: int
    j: int
    joined: bool

    def groups(self, n: int) -> Ints:
        """The node that each of the n nodes becomes."""
        groups = np.arange(n)
        if self.joined:
            groups[self.j], groups[self.j + 1 :] = self.i, groups[self.j + 1 :] - 1
        return groups


@dataclass(frozen=True, eq=False)
class CutDual:
    """Cuts, their multipliers u, and Z in single or double precision. None stands for Z = 0."""

    cuts: Cuts
    multipliers: Floats
    Z: NDArray[Any] | None

    def contracted(self, groups: Ints) -> "CutDual":
        """The dual point that proves the same bound once each node i has become `groups[i]`."""
        Z = None if self.Z is None else contract(self.Z, groups)
        return CutDual(self.cuts.renumbered(groups), self.multipliers, Z)

    @property
    def nbytes(self) -> int:
        """The memory that it takes."""
        matrix = 0 if self.Z is None else self.Z.nbytes
        return matrix + sum(array.nbytes for array in (*self.cuts.arrays, self.multipliers))


NO_DUAL = CutDual(NO_CUTS, np.empty(0), None)


class Leaf(NamedTuple):
    """What a dual point proves about a subproblem.

    Attributes:
        upper: No partition of the subproblem scores more.
        favourite: A partition of the root's nodes, or None if the margin is 0. Any partition that
            scores more than `upper` − `margin` ties with it.
        allowance: How much of `upper` only pays for rounding.
    """

    dual: CutDual
    upper: float
    margin: float
    favourite: Ints | None
    allowance: float


@dataclass(frozen=True, eq=False)
class Subproblem:
    """Maximise ⟨B,Y⟩ over the partitions that keep some pairs apart, for any symmetric B.

    Attributes:
        apart: Whether each pair must lie in different clusters.
        scored: Whether each pair's entry of the exact B may be other than 0.
        kinds: Nodes with the same number from 0 can swap places in B. The others have −1.
        groups: For each node of the root, the node that it has become.
        error: A bound on the rounding errors in ⟨B,Y⟩, the verifier's included.
    """

    B: Floats
    apart: Bools
    scored: Bools
    kinds: Ints
    groups: Ints
    max_clusters: int | None
    error: float

    @classmethod
    def root(
        cls,
        B: Floats,
        max_clusters: int | None = None,
        error: float = 0.0,
        apart: Ints | None = None,
        scored: Bools | None = None,
        kinds: Ints | None = None,
    ) -> "Subproblem":
        """All partitions that keep the k×2 pairs `apart` so. `error` bounds Σ|B − the exact B|."""
        n = len(B)
        error += 16 * (n + 4) * EPS * float(np.abs(B).sum())
        parted = np.zeros((n, n), bool)
        if apart is not None:
            parted[apart[:, 0], apart[:, 1]] = parted[apart[:, 1], apart[:, 0]] = True
        scored = np.ones((n, n), bool) if scored is None else scored
        kinds = np.full(n, -1) if kinds is None else kinds
        return cls(B, parted, scored, kinds, np.arange(n), max_clusters, error)

    def allows(self, labels: Ints) -> bool:
        """Whether a partition of its nodes is one of its own."""
        few = self.max_clusters is None or len(np.unique(labels)) <= self.max_clusters
        return few and not self.apart[labels[:, None] == labels].any()

    def __len__(self) -> int:
        return len(self.B)

    def after(self, decision: Decision) -> "Subproblem":
        """The partitions of this subproblem that also obey a decision.

        A partition that joins a twin of i and a twin of j scores as one that joins i and j does. So
        the case that parts i and j parts all their twins too (orbital branching).
        """
        i, j, joined = decision
        if not 0 <= i < j < len(self):
            raise InputError(f"A decision needs nodes i < j below {len(self)}, not {i} and {j}.")
        if not joined:
            apart, first, second = self.apart.copy(), self.orbit(i), self.orbit(j)
            apart[first[:, None], second] = apart[second[:, None], first] = True
            np.fill_diagonal(apart, False)
            return replace(self, apart=apart)
        groups = decision.groups(len(self))
        B, apart, scored = (contract(each, groups) for each in (self.B, self.apart, self.scored))
        np.fill_diagonal(apart, False)
        kinds = np.delete(self.kinds, j)
        kinds[i] = -1
        return Subproblem(
            B, apart, scored, kinds, groups[self.groups], self.max_clusters, self.error
        )

    def orbit(self, node: int) -> Ints:
        """The node, and those that can swap places with it here."""
        if self.kinds[node] < 0:
            return np.array([node])
        alike = np.flatnonzero(self.kinds == self.kinds[node])
        return np.asarray(alike[(self.apart[alike] == self.apart[node]).all(axis=1)])

    def check(self, dual: CutDual) -> Leaf:
        """The bound of a dual point, after repairing it."""
        n, dual = len(self), _repaired(dual, len(self))
        R = self.B.copy() if dual.Z is None else self.B - dual.Z
        cut_size, terms = dual.cuts.add_to(R, dual.multipliers)
        size = cut_size + (0.0 if dual.Z is None else float(np.abs(dual.Z).sum(dtype=np.float64)))
        if not size < LARGEST_SIZE:
            return self.check(NO_DUAL)
        upper = float(R.trace() - dual.multipliers @ dual.cuts.right_sides(self.max_clusters))
        if self.max_clusters is not None and dual.Z is not None:
            upper += float(dual.Z.sum(axis=1, dtype=np.float64).sum()) / self.max_clusters
        np.fill_diagonal(R, 0)
        R[self.apart] = -np.inf
        upper += float(np.maximum(R, 0).sum(axis=1).sum())
        # Twice our own rounding errors and the verifier's, whose bound must not be the larger.
        allowance = self.error + 8 * (len(self.groups) + 4) * EPS * size + LEAST_ROOM
        allowance += (4 * terms + len(dual.cuts) / 4) * EPS * cut_size
        np.fill_diagonal(R, -np.inf)
        R[~self.scored] = -np.inf
        margin = 2 * float(np.abs(R).min())
        margin, favourite = margin * (margin > allowance / 2), None
        if margin:
            favourite = first_members(components(n, *np.nonzero(R > 0))[self.groups])
        # The shift that makes Z definite is paid for inside R.
        trace = 0.0 if dual.Z is None else abs(float(dual.Z.trace(dtype=np.float64)))
        shift = 3 * n * (n + 4) * EPS * trace
        return Leaf(dual, upper + allowance, margin, favourite, allowance + shift)


def contract(matrix: NDArray[Any], groups: Ints) -> NDArray[Any]:
    """GᵀMG, where G is the indicator matrix of groups numbered from 0 without gaps."""
    first = np.unique(groups, return_index=True)[1]
    rest = np.setdiff1d(np.arange(len(groups)), first, assume_unique=True).tolist()
    # Few groups have a second member, so adding those row by row is quicker than a product.
    rows = matrix[first]
    for i in rest:
        rows[groups[i]] += matrix[i]
    contracted = rows.take(first, axis=1)
    for i in rest:
        contracted[:, groups[i]] += rows[:, i]
    return np.asarray(contracted)


def first_members(labels: Ints) -> Ints:
    """Each node's cluster, named by its first node. Equal partitions then have equal labels."""
    first = np.full(labels.max(initial=0) + 1, len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return np.asarray(first[labels])


def components(n: int, i: Ints, j: Ints) -> Ints:
    """The component of each node in the graph of these links, named by its first node."""
    first = np.arange(n)
    _link(first, *(np.ascontiguousarray(ends, np.int64) for ends in (i, j)))
    return first


@kernel
def _link(first: Ints, i: Ints, j: Ints) -> None:
    """Union-find, by Rem's method. For small graphs SciPy's takes a hundred times as long."""
    for k in range(len(i)):
        a, b = i[k], j[k]
        while first[a] != first[b]:
            if first[a] < first[b]:
                a, b = b, a
            above = first[a]
            first[a], a = first[b], above
    for node in range(len(first)):
        first[node] = first[first[node]]


def _repaired(dual: CutDual, n: int) -> CutDual:
    """The cuts whose multipliers are above 0, and Z shifted until the verifier can see Z ≺ 0."""
    cuts, u = dual.cuts, np.asarray(dual.multipliers, np.float64)
    well_typed = all(array.dtype == np.int16 and array.ndim == 1 for array in cuts.arrays)
    if not (well_typed and u.shape == cuts.sizes.shape):
        raise InputError("Each cut needs 16-bit nodes and coefficients, and one multiplier.")
    if cuts.sizes.min(initial=0) < 0 or {len(cuts.nodes), len(cuts.coefficients)} != {
        cuts.sizes.sum()
    }:
        raise InputError("The sizes of the cuts must count their nodes and their coefficients.")
    if cuts.nodes.size and not 0 <= cuts.nodes.min() <= cuts.nodes.max() < n:
        raise InputError(f"The nodes of a cut must be from 0 to {n - 1}.")
    cuts, u = cuts[u > 0], u[u > 0]
    if dual.Z is None:
        return CutDual(cuts, u, None)
    precision = np.float32 if getattr(dual.Z, "dtype", None) == np.float32 else np.float64
    Z = symmetric_part(dual.Z, "The dual point", n).astype(precision, copy=False)
    # With room for the shift, which must not overflow single precision.
    if np.abs(Z).max() > min(LARGEST_SIZE, float(np.finfo(precision).max) / 4 / n):
        return CutDual(cuts, u, None)
    top = largest_eigenvalue_bound(Z.astype(np.float64, copy=False), 0.0)
    diagonal = Z.diagonal().astype(np.float64) - top
    diagonal -= 1.25 * (n + 4) * EPS * np.abs(diagonal).sum() + LEAST_ROOM
    np.fill_diagonal(Z, np.nextafter(diagonal.astype(precision), precision(-np.inf)))
    return CutDual(cuts, u, Z)
