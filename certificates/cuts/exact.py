"""The objective in rational arithmetic, which alone can show that two partitions tie.

With G the arcs, a partition scores the weight of G inside its clusters less ρ Σ_C w(C) v(C). G's
diagonal counts alike for all partitions, so it is left out of the first term.
"""

from functools import cached_property
from typing import Any

import numpy as np
from gmpy2 import mpq

from graphcert._support.arrays import EPS, Floats, Ints, Sparse
from graphcert._support.granularity import common_unit, least_distance
from graphcert.problems.partition import PartitionProblem

# Beyond so many distinct weights, their common unit is too small to be of use.
MOST_DISTINCT_WEIGHTS = 10_000


class ExactScores:
    """Comparisons of one problem's partitions that no rounding can mislead."""

    def __init__(self, problem: PartitionProblem) -> None:
        self._problem, self._G = problem, problem.arcs
        self._by_size = problem.model in ("planted", "correlation")

    @cached_property
    def least_step(self) -> float:
        """A lower bound on the difference between two partitions' scores, where they differ.

        With G in whole multiples of g, and w and v of p, the difference is ga − ρp²b for integers a
        and |b| ≤ (Σw/p)². A symmetric term counts each pair twice, which doubles its unit.
        """
        G, problem = self._G, self._problem
        weights = np.unique(G.data[G.indices != _sources(G)])
        if len(weights) > MOST_DISTINCT_WEIGHTS:
            return 0.0
        g, p, total = common_unit(weights.tolist()), mpq(1), mpq(G.shape[0])
        if not self._by_size:
            p, total = common_unit([g, *np.unique(G.diagonal()).tolist()]), self._total
        symmetric = G is problem.adjacency or not (G - G.T).nnz
        first = g * (2 if symmetric else 1)
        second = self._penalty * p * p * (2 if symmetric or self._by_size else 1)
        limit = (total / p) ** 2 * (1 if symmetric else 2)
        return float(first * least_distance(second / first, limit)) * (1 - 4 * EPS)

    def gain(self, rows: Ints, before: Ints, after: Ints) -> Any:
        """How much more the second labels of the nodes `rows` score than the first."""
        arcs = self._G[rows][:, rows].tocoo()
        was, now = (labels[arcs.row] == labels[arcs.col] for labels in (before, after))
        gain = _sum(arcs.data[now & ~was]) - _sum(arcs.data[was & ~now])
        weights = np.ones((len(rows), 2), object)
        if not self._by_size:
            weights = np.column_stack([_row_sums(G[rows]) for G in (self._G, self._transpose)])
        return gain - self._penalty * (_crowding(weights, after) - _crowding(weights, before))

    @cached_property
    def _transpose(self) -> Sparse:
        return self._G if self._G is self._problem.adjacency else self._G.T.tocsr()

    @cached_property
    def _total(self) -> Any:
        return _sum(self._G.data)

    @cached_property
    def _penalty(self) -> Any:
        return mpq(self._problem.resolution) / (1 if self._by_size else self._total or 1)


def _sources(G: Sparse) -> Ints:
    """The row of each entry."""
    return np.repeat(np.arange(G.shape[0]), np.diff(G.indptr))


def _row_sums(G: Sparse) -> Any:
    sums = np.zeros(G.shape[0], object)
    np.add.at(sums, _sources(G), np.array([mpq(weight) for weight in G.data.tolist()], object))
    return sums


def _crowding(weights: Any, labels: Ints) -> Any:
    """Σ_C w(C) v(C), where w and v are the columns of `weights`."""
    volumes = np.zeros((labels.max() + 1, 2), object)
    np.add.at(volumes, labels, weights)
    return volumes[:, 0] @ volumes[:, 1]


def _sum(values: Floats) -> Any:
    distinct, counts = np.unique(values, return_counts=True)
    return sum(mpq(x) * k for x, k in zip(distinct.tolist(), counts.tolist(), strict=True))
