"""The multiplier Λ that both closed forms share, without an n×n array.

Nodes lie in groups z, and E holds each node's links into each group. B's low-rank part is
R = ρ (wvᵀ + vwᵀ)/2, which is ρwwᵀ for an undirected graph. With

    U = RH − E,        Λ_ij = U[i,z_j] U[j,z_i] / (HᵀU)[z_i,z_j],

ΛH = U. Between two groups with no link Λ is R, which cancels B there. So Λ − R involves only the
linked pairs of groups, and takes memory linear in the edges however many groups there are.

A group is a cluster, or in a two-mode graph the part of one on one side. Λ is then 0 within a side,
as B is. One block for both sides would give B + Λ an eigenvalue that grows with the resolution.
"""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Bools, Floats, Ints, Sparse

# With more linked pairs than nodes, a product takes columns so few at a time as to stay near this.
WORK_ENTRIES = 2**22


class Links:
    """The stored entries of E, each with the value that R expects of it.

    Args:
        sizes: What the entries of E would be with no negative weight, if there are any.
        summands: The most terms in any of the sums, if that is not the number of nodes.
        cluster_of: The cluster of each group, if they differ. Groups of one cluster are adjacent.

    Attributes:
        factors: w, and v if it differs. R is the sum of each times its entry of `reaches`.
        volumes: Hᵀw.
        reaches: For each factor, what RH multiplies it by in the column of each group.
        nodes, targets, found: i, b and E[i,b] for each entry.
        expected: (RH)[i,b] for each entry.
        negative: Twice the size of the negative weights in each entry, or just 0.
        inside: Whether b is in the node's own cluster.
        own_margin: For each node, the sum of U over its own cluster.
        tie: The share of an entry's terms within which rounding cannot tell U from 0.
    """

    def __init__(
        self,
        matrix: Sparse,
        groups: Ints,
        w: Floats,
        penalty: float,
        v: Floats | None = None,
        sizes: Floats | None = None,
        summands: int | None = None,
        cluster_of: Ints | None = None,
    ) -> None:
        n = len(groups)
        self.matrix, self.groups, self.penalty = matrix, groups, penalty
        self.factors = [w] if v is None or v is w else [w, v]
        totals = [np.bincount(groups, x).astype(np.float64) for x in self.factors]
        self.volumes = totals[0]
        self.reaches = [penalty / len(totals) * total for total in reversed(totals)]
        self.nodes = np.repeat(np.arange(n, dtype=np.int32), np.diff(matrix.indptr))
        self.targets, self.found = matrix.indices, matrix.data
        self.negative = 0.0 if sizes is None else sizes - self.found
        self.sources = groups[self.nodes]
        terms = zip(self.factors, self.reaches, strict=True)
        self.expected = _total(x[self.nodes] * reach[self.targets] for x, reach in terms)
        self.cluster_of = np.arange(len(self.volumes)) if cluster_of is None else cluster_of
        self.inside = self.sources == self.targets
        reaches, own = self.reaches, groups
        if cluster_of is not None:
            self.inside = cluster_of[self.sources] == cluster_of[self.targets]
            reaches = [np.bincount(cluster_of, x).astype(np.float64) for x in reaches]
            own = cluster_of[groups]
        self.own_margin = _total(x * y[own] for x, y in zip(self.factors, reaches, strict=True))
        self.own_margin -= np.bincount(self.nodes[self.inside], self.found[self.inside], n)
        self.tie = ((summands or n) + 4) * EPS

    def near_ties(self, among: Bools) -> Ints:
        """Those of some entries at which rounding cannot tell the sign of U."""
        near = np.abs(self.found - self.expected) <= 8 * self.tie * (self.expected + self.negative)
        return np.flatnonzero(among & near)


class Multiplier:
    """The operator Λ − R.

    Each block of Λ has rank one, and is scaled so that its entries sum to (HᵀU)[a,b]. A block whose
    sum would have the wrong sign is 0.

    Args:
        kept: The entries of E that shape the blocks, where they differ from `links.found`.
        own_signs: The sign allowed inside each cluster: −1, 0 or 1. Between clusters it is 1.

    Attributes:
        cancellation: A product adds terms of up to this many times those of B, which mostly cancel.
            It is large where the links between two groups are nearly those that the model expects.
    """

    def __init__(self, links: Links, kept: Floats, own_signs: Ints) -> None:
        n, r = len(links.groups), len(links.volumes)
        keys = links.sources.astype(np.int64) * r + links.targets
        # The pairs of groups within a cluster have terms even where they have no link.
        cluster_of, own = links.cluster_of, np.arange(r) * (r + 1)
        twins = own[:-1][cluster_of[:-1] == cluster_of[1:]]
        codes, pair = _numbered(np.concatenate([keys, own, twins + 1, twins + r]), r * r)
        pair = pair[: len(keys)]
        self._first, self._second = np.divmod(codes, r)
        self._mirror = np.searchsorted(codes, self._second * r + self._first)
        self._starts = np.searchsorted(self._first, np.arange(r))
        self._penalty = links.penalty / len(links.factors)
        self._reaches = [reach[self._second][:, None] for reach in links.reaches]
        self._members = [
            sparse.csr_array((x, links.groups, np.arange(n + 1)), shape=(n, r))
            for x in links.factors
        ]
        self._links = sparse.csr_array((kept, pair, links.matrix.indptr), shape=(n, len(codes)))

        expected = _total(
            np.bincount(links.groups, x)[self._first] * reach[:, 0]
            for x, reach in zip(links.factors, self._reaches, strict=True)
        )
        sizes = expected
        if np.ndim(links.negative):
            sizes = expected + np.bincount(pair, links.negative, len(codes))
        sizes = np.maximum(sizes, sizes[self._mirror])
        sums = expected - np.bincount(pair, links.found, len(codes))
        sums = (sums + sums[self._mirror]) / 2
        totals = expected - np.bincount(pair, kept, len(codes))
        a, b = cluster_of[self._first], cluster_of[self._second]
        signs = np.where(a == b, own_signs[a], 1)
        used = signs * sums > links.tie * sizes
        self._scales = np.zeros((len(codes), 1))
        self._scales[used, 0] = sums[used] / totals[used] / totals[self._mirror[used]]
        self.cancellation = float(np.abs(self._scales[:, 0] * sizes).max(initial=0))

    def __matmul__(self, vectors: Floats) -> Floats:
        """The product with the columns of an n×p array."""
        n, p = vectors.shape
        if p > 1 and p * len(self._first) > max(n * p, WORK_ENTRIES):
            return np.hstack([self @ half for half in np.array_split(vectors, 2, axis=1)])
        masses = [np.asarray(members.T @ vectors) for members in self._members]
        # For each pair (a, b): Σ_{i∈a} U[i,b] x_i, then what U[·,b] is multiplied by inside a.
        inner = _total(
            reach * mass[self._first] for reach, mass in zip(self._reaches, masses, strict=True)
        )
        inner -= np.asarray(self._links.T @ vectors)
        factors = self._scales * inner[self._mirror]
        by_group = (
            np.add.reduceat(reach * factors - self._penalty * mass[self._second], self._starts)
            for reach, mass in zip(self._reaches, reversed(masses), strict=True)
        )
        product = _total(H @ sums for H, sums in zip(self._members, by_group, strict=True))
        return np.asarray(product - self._links @ factors)


def _total(terms: Iterable[Any]) -> Floats:
    """The sum of one or two arrays. `sum` would copy a single one, by adding it to 0."""
    return np.asarray(reduce(np.add, terms))


def _numbered(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the place of each key among them."""
    if limit > len(keys):
        codes, places = np.unique(keys, return_inverse=True)
        return codes, places.astype(np.int32)
    # With few groups a table is ten times quicker than a sort.
    seen = np.bincount(keys) > 0
    return np.flatnonzero(seen), (np.cumsum(seen, dtype=np.int32) - 1)[keys]
