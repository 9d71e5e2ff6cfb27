"""The multiplier Λ that a grouping of the nodes defines, exactly and without an n×n array.

With groups z, E = λAH holds each node's links into each group. R = ρ(wvᵀ + vwᵀ)/2 is B's low-rank
part. With U = RH − E, and U′ the same for some `kept` part of E,

    Λ_ij = U′[i,b] U′[j,a] (HᵀU)_ab / ((HᵀU′)_ab (HᵀU′)_ba)        for a = z_i, b = z_j,

or 0 where (HᵀU)_ab has the wrong sign. If U′ = U, and each block of U has the right sign all
through, then ΛH = U. Between groups without a link Λ = R, so B + Λ has terms for linked pairs of
groups only. A group is a cluster or, if no node has both w and v above 0, the half of a cluster
that has w = 0 or the other half.
"""

from functools import reduce
from itertools import product

import numpy as np
from gmpy2 import mpq
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, Sparse
from graphcert.proofs.verify.arithmetic import Exact, floats, moderate, sums
from graphcert.proofs.verify.objective import Objective


class Links:
    """The entries (i, b) of E that are not 0, and those in each node's own cluster, in order.

    Attributes:
        groups: z, renumbered from 0 in the same order.
        cluster_of: The cluster of each group, likewise renumbered.
        nodes, targets, found, expected: i, b, E[i,b] and (RH)[i,b] for each entry.
        factors, reaches: w, and v if it differs; and what RH multiplies each by, for each group.
        inside: Whether b is in the node's own cluster.
        first, second: The pairs (a, b) of groups that have an entry; `pair` is that of each entry.
    """

    def __init__(self, B: Objective, labels: Ints) -> None:
        self.B = B
        clusters = np.unique(labels, return_inverse=True)[1]
        two_mode = B.v is not B.w and not ((B.w > 0) & (B.v > 0)).any()
        halves, z = np.unique(2 * clusters + (two_mode and B.w == 0), return_inverse=True)
        self.groups, self.cluster_of = z, halves // 2
        n, r = len(z), len(halves)
        # The first and the last group of each node's cluster, which may be the same.
        own = [np.searchsorted(self.cluster_of, clusters + k) - k for k in range(1 + two_mode)]
        keys = np.concatenate([B.rows * r + z[B.columns], *(np.arange(n) * r + b for b in own)])
        keys, entry = np.unique(keys, return_inverse=True)
        self.nodes, self.targets = np.divmod(keys, r)
        self.inside = clusters[self.nodes] == self.cluster_of[self.targets]
        self.factors = [B.w] if B.v is B.w else [B.w, B.v]
        self._totals = [sums(z, x, r) for x in self.factors]
        self.volumes = self._totals[0]
        self.reaches = [total * (B.rho / len(self.factors)) for total in reversed(self._totals)]
        self.found = sums(entry[: len(B.rows)], B.entries, len(keys)) * B.scale
        self.expected = self._expected(self.factors, self.nodes, self.targets)
        pairs, self.pair = np.unique(z[self.nodes] * r + self.targets, return_inverse=True)
        self.first, self.second = np.divmod(pairs, r)
        self.mirror = np.searchsorted(pairs, self.second * r + self.first)

    def block_sums(self, links: Exact) -> Exact:
        """HᵀU at each pair, for the U that has these entries of E."""
        expected = self._expected(self._totals, self.first, self.second)
        return np.asarray(expected - sums(self.pair, links, len(self.first)))

    def _expected(self, factors: list[Exact], rows: Ints, groups: Ints) -> Exact:
        terms = (x[rows] * reach[groups] for x, reach in zip(factors, self.reaches, strict=True))
        return np.asarray(reduce(np.add, terms))

    def lifted(self, kept: Exact, own_signs: Ints, q: Floats) -> tuple[Sparse, Sparse, Sparse]:
        """A, G and K such that A + GKGᵀ = B + Λ − Σ_a q_a q_aᵀ/Σq_a, where q_a is q in cluster a.

        The columns of G are each factor on each group, q on each cluster, and the pairs' links.

        Args:
            own_signs: The sign allowed to each cluster's own blocks of Λ. Between clusters it is 1.
        """
        B, z, a, b, mirror = self.B, self.groups, self.first, self.second, self.mirror
        n, r, everyone = len(z), len(self.volumes), np.arange(len(z))
        wanted, totals = self.block_sums(self.found), self.block_sums(kept)
        clusters, first, second = (self.cluster_of[groups] for groups in (z, a, b))
        used = wanted * np.where(first == second, own_signs[first], 1).astype(object) > 0
        c = np.full(len(a), mpq(0), object)
        c[used] = wanted[used] / totals[used] / totals[mirror[used]]
        # Block (a, b) of Λ is c (r_ab − e_ab)(r_ba − e_ba)ᵀ, where e holds the kept links, and r_ab
        # is the sum of each factor's part in a times its reach of b.
        k, reaches = len(self.factors), self.reaches
        low_rank = [
            (
                floats(c * reaches[s][b] * reaches[t][a] - (B.rho / k if s + t == k - 1 else 0)),
                s * r + a,
                t * r + b,
            )
            for s, t in product(range(k), repeat=2)
        ]
        cross = [(floats(-c * reaches[s][b]), s * r + a) for s in range(k)]
        masses = sums(clusters, q, r)
        inverse_masses = floats(-1 / np.where(masses > 0, masses, mpq(1)))
        of_q, of_pair = k * r + np.arange(r), (k + 1) * r + np.arange(len(a))
        width = (k + 1) * r + len(a)
        G = _sparse(
            (n, width),
            *((floats(x), everyone, s * r + z) for s, x in enumerate(self.factors)),
            (moderate(q), everyone, of_q[clusters]),
            (floats(kept), self.nodes, of_pair[self.pair]),
        )
        K = _sparse(
            (width, width),
            *low_rank,
            *((values, of_factor, of_pair[mirror]) for values, of_factor in cross),
            *((values, of_pair[mirror], of_factor) for values, of_factor in cross),
            (floats(c), of_pair, of_pair[mirror]),
            (inverse_masses, of_q, of_q),
        )
        return _sparse((n, n), (B.float_entries(), B.rows, B.columns)), G, K


def _sparse(shape: tuple[int, int], *parts: tuple[Floats, Ints, Ints]) -> Sparse:
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    return sparse.csr_array((values, (rows, columns)), shape=shape)
