"""A piece of a large problem: some of its parts, contracted to groups, with a sparse B."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Floats, Ints, Sparse
from graphcert.problems.partition import PartitionProblem


class Edges(NamedTuple):
    """Pairs of nodes i < j in rising order, with the entry of A at each."""

    first: Ints
    second: Ints
    weights: Floats


class PieceBound(NamedTuple):
    """A bound on the score of every partition of a piece, and its evidence."""

    upper: float
    dual: Any
    failure_probability: float = 0.0


@dataclass(frozen=True, eq=False)
class Piece:
    """The partitions of some nodes that keep each group whole, under the whole problem's B.

    A partition scores `inside` + Σ_{i≠j} A_ij Y_ij − ρ Σ_ij w_i v_j Y_ij, over groups i and j.

    Attributes:
        rows: Its nodes in the graph.
        groups: For each of them, its group, in the order of the whole graph's groups.
        positive, negative: The entries of A of either sign, each summed over pairs of groups.
        inside: The sum of A inside the groups.
    """

    problem: PartitionProblem
    rows: Ints
    groups: Ints
    positive: Edges
    negative: Edges
    inside: float
    node_weights: Floats
    in_weights: Floats
    penalty: float

    @classmethod
    def of(cls, problem: PartitionProblem, rows: Ints, all_groups: Ints) -> "Piece":
        """The piece on the nodes `rows`. `all_groups` covers the whole graph."""
        used = np.bincount(all_groups[rows]) > 0
        groups, size = (np.cumsum(used) - 1)[all_groups[rows]], int(used.sum())
        place = np.full(problem.graph.n_nodes, -1, np.int32)
        place[rows] = groups
        A = problem.adjacency if 2 * len(rows) > len(place) else problem.adjacency[rows]
        i = np.repeat(place if A is problem.adjacency else place[rows], np.diff(A.indptr))
        j = place[A.indices]
        above = (i >= 0) & (i < j)

        def edges(kept: Any) -> Edges:
            summed = sparse.csr_array((A.data[kept], (i[kept], j[kept])), (size, size)).tocoo()
            return Edges(summed.row, summed.col, summed.data)

        w: Any = np.bincount(groups, problem.node_weights[rows])
        directed = problem.in_weights is not problem.node_weights
        v: Any = np.bincount(groups, problem.in_weights[rows]) if directed else w
        inside = float(A.data[(i >= 0) & (i == j)].sum())
        signs = edges(above & (A.data > 0)), edges(above & (A.data < 0))
        return cls(problem, rows, groups, *signs, inside, w, v, problem.penalty)

    def __len__(self) -> int:
        return len(self.node_weights)

    @cached_property
    def edges(self) -> Edges:
        """The positive edges, then the negative ones."""
        if not len(self.negative.first):
            return self.positive
        return Edges._make(map(np.append, self.positive, self.negative))

    @cached_property
    def degrees(self) -> Floats:
        """The row sums of |A|, without the diagonal."""
        i, j, weights = self.edges
        return np.asarray(sum(np.bincount(ends, np.abs(weights), len(self)) for ends in (i, j)))

    @property
    def ceiling(self) -> float:
        """The score if every positive edge were inside a cluster, and nothing cost anything."""
        return self.inside + 2 * float(self.positive.weights.sum())

    @property
    def rounding(self) -> float:
        """A bound on the float64 error of a score. Contraction sums up to all entries of A."""
        problem = self.problem
        terms = problem.adjacency.nnz + 4 * problem.graph.n_nodes + 16
        return terms * EPS * float(problem.strengths[self.rows].sum())

    def on_groups(self, labels: Ints) -> Ints:
        """The whole graph's labels as labels of the groups, numbered from 0."""
        merged = np.empty(len(self), int)
        merged[self.groups] = labels[self.rows]
        return np.asarray((np.cumsum(np.bincount(merged) > 0) - 1)[merged])

    def score(self, labels: Ints) -> float:
        """The score of a partition of the groups."""
        i, j, weights = self.edges
        W, V = np.bincount(labels, self.node_weights), np.bincount(labels, self.in_weights)
        kept = 2 * weights[labels[i] == labels[j]].sum()
        return float(self.inside + kept - (self.penalty * W) @ V)

    def trivial_bound(self) -> PieceBound:
        """Each group at least shares a cluster with itself."""
        alone = self.penalty * float(self.node_weights @ self.in_weights)
        return PieceBound(self.ceiling - alone + self.rounding, None)


def symmetric(n: int, first: Ints, second: Ints, entries: Floats) -> Sparse:
    """The matrix that has each entry at (first, second) and at (second, first)."""
    half = sparse.csr_array((entries, (first, second)), (n, n))
    return sparse.csr_array(half + half.T)
