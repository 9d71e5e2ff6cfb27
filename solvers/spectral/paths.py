"""The sparse part of the spectral solver: edges, the paths in use, and their multipliers.

A pair has the length 1 − Y_ij, and a path is violated if its ends are further apart than its edges
are long together. Its amount u moves a share θ of the way to (u + β × violation)₊ at each step.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy import float32, uint32, uint64

from graphcert._support.arrays import Ints
from graphcert._support.threads import in_threads
from graphcert.certificates.large.piece import Edges
from graphcert.certificates.large.spectral import PATH_NODES
from graphcert.certificates.partition.primal import Vectors
from graphcert.graphs.routing import arcs_of
from graphcert.solvers.spectral import kernels

# From a search over a voting and a collaboration network.
BETA, THETA = 2.0, 0.15
# A path is dropped once its amount is below this share of a mean edge.
LEAST_AMOUNT = 2e-3
# With fewer multiplications than this, a second thread costs more than it saves.
THREADED_SIZE = 2_000_000


class Paths:
    """The pairs are the m edges, then the ends of each path.

    Args:
        edges: With the `n_positive` positive ones first. Paths run along those only.
        sizes: S.

    Attributes:
        nodes, amounts: As in `SpectralDual`.
    """

    def __init__(self, edges: Edges, n_positive: int, sizes: Vectors) -> None:
        self._sizes, self._m = sizes, len(edges.first)
        self._edges = edges.first.astype(uint32), edges.second.astype(uint32)
        self._weights = edges.weights.astype(float32)
        self._mean_weight = float(np.abs(edges.weights).mean())
        self._positive = arcs_of(len(sizes), *(ends[:n_positive] for ends in self._edges))
        # Each negative edge gets a path of one pair, which keeps Y ≥ 0 there.
        i, j = (ends[n_positive:] for ends in self._edges)
        nodes = np.column_stack([i, *[j] * (PATH_NODES - 1)])
        steps = np.full((len(i), PATH_NODES - 1), self._m, uint32)
        steps[:, 0] += 1
        self._use(nodes, steps, np.zeros(len(i), float32))

    @property
    def n_pairs(self) -> int:
        return len(self._first)

    def follow(self, V: Vectors) -> None:
        """Move the amounts towards those that V calls for, and set A′ by the latter."""
        if len(self.amounts):
            self._measure(V, self.n_pairs)
            self._update(push=1)

    def freeze(self) -> None:
        """Set A′ by the amounts themselves."""
        self._update(push=0)

    def add_product(self, V: Vectors, total: Vectors) -> None:
        """Add A′V to `total`."""
        rows = _halves(self._arcs[0])
        self._in_halves(kernels.add_product, rows, V, *self._arcs, self._entries, total)

    def renew(self, V: Vectors, tries: int, seed: int) -> None:
        """Drop the paths that carry nothing, and try to start a violated one on so many arcs."""
        indptr, heads, _ = self._positive
        share = min(tries / max(len(heads), 1), 1.0)
        self._measure(V, self._m)

        def search(rows: tuple[int, int]) -> tuple[Ints, Ints]:
            room = int(share * (indptr[rows[1]] - indptr[rows[0]])) + 2
            nodes = np.empty((room, PATH_NODES), uint32)
            steps = np.full((room, PATH_NODES - 1), self._m, uint32)
            state = uint64((seed * len(V) + rows[0]) % 2**64)
            graph: tuple[Any, Any, Any, Any] = *self._positive, self._lengths
            found = kernels.separate(*rows, V, *graph, share, state, nodes, steps)
            return nodes[:found], steps[:found]

        found = in_threads(search, list(pairwise(_halves(indptr))))
        kept = self.amounts > LEAST_AMOUNT * self._mean_weight
        kept |= self._steps[:, 0] > self._m
        nodes = np.concatenate([self.nodes.compress(kept, axis=0), *(new[0] for new in found)])
        steps = np.concatenate([self._steps.compress(kept, axis=0), *(new[1] for new in found)])
        amounts = np.zeros(len(nodes), float32)
        amounts[: kept.sum()] = self.amounts[kept]
        order = np.argsort(nodes[:, 0], kind="stable")
        self._use(nodes.take(order, axis=0), steps.take(order, axis=0), amounts[order])

    def _use(self, nodes: Ints, steps: Ints, amounts: Vectors) -> None:
        """`steps` holds the edges of each path, then m for none; m + 1 stands for a length of 1."""
        self.nodes, self._steps, self.amounts = nodes, steps, amounts
        n, i, k = len(self._sizes), nodes[:, 0], nodes[:, -1]
        self._first, self._second = np.append(self._edges[0], i), np.append(self._edges[1], k)
        self._arcs = arcs_of(n, self._first, self._second) if len(nodes) else self._positive
        # The more paths meet at a node, the gentler each must be.
        crowding = np.bincount(nodes[:, :3].ravel(), minlength=n) / self._sizes
        gentleness = np.maximum(crowding[i] + crowding[k], 1 / self._mean_weight) / 2
        self._betas = (BETA / gentleness).astype(float32)
        self._lengths = np.zeros(self.n_pairs, float32)
        self._entries = np.append(self._weights, amounts)

    def _measure(self, V: Vectors, count: int) -> None:
        pairs = self._first, self._second, self._lengths
        self._in_halves(kernels.measure, [0, count // 2, count], V, *pairs)

    def _update(self, push: float) -> None:
        lengths = np.append(self._lengths[: self._m], np.arange(2, dtype=float32))
        loads, ends = np.zeros(self._m + 2, float32), slice(self._m, None)
        paths = self._steps, self._lengths[ends], self._betas, self.amounts, self._entries[ends]
        kernels.follow_violations(*paths, lengths, float32(push), float32(THETA), loads)
        np.subtract(self._weights, loads[:-2], out=self._entries[: self._m])

    def _in_halves(self, job: Any, cuts: list[int], V: Vectors, *arguments: Any) -> None:
        cuts = cuts if self.n_pairs * V.shape[1] >= THREADED_SIZE else cuts[::2]
        in_threads(lambda ends: job(*ends, V, *arguments), list(pairwise(cuts)))


def _halves(indptr: Ints) -> list[int]:
    """The ends of two runs of rows that have about as many arcs each."""
    return [0, int(np.searchsorted(indptr, indptr[-1] // 2)), len(indptr) - 1]
