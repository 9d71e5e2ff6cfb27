"""A part of a problem: some of its nodes, contracted to groups, and solved apart from the rest."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Bools, Floats, Ints, Sparse
from graphcert._support.errors import TooLargeError
from graphcert._support.memory import require_memory
from graphcert.certificates.cuts.exact import ExactScores
from graphcert.certificates.cuts.reductions import Reduction
from graphcert.certificates.cuts.subproblem import Leaf, Subproblem, first_members
from graphcert.problems.best_partition import BestPartitionProblem

# A step takes half a second at this size, and a bound five.
MAX_PART_NODES = 5000
# The solver's matrices and the checker's, in double precision.
ARRAYS = 12


@dataclass(frozen=True, eq=False)
class Part:
    """The partitions of some nodes that keep each group whole, under the whole problem's B.

    Attributes:
        rows: Its nodes in the graph.
        groups: For each of them, its node in `root`.
        heads: For each node of `root`, the place in `rows` of its anchor.
        adjacency, node_weights, in_weights: A, w and v, summed over the groups.
    """

    problem: BestPartitionProblem
    rows: Ints
    groups: Ints
    heads: Ints
    adjacency: Sparse
    node_weights: Floats
    in_weights: Floats
    root: Subproblem
    _exact: ExactScores
    _no_better: dict[bytes, bool] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        problem: BestPartitionProblem,
        rows: Ints,
        groups: Ints,
        reduction: Reduction,
        exact: ExactScores,
    ) -> "Part":
        """The part on the nodes `rows`. `groups` numbers the groups of the whole graph."""
        n, own = problem.graph.n_nodes, np.unique(groups[rows], return_inverse=True)[1]
        N, arcs = int(own.max()) + 1, problem.adjacency[rows]
        require_room(np.array([N]))
        heads = np.flatnonzero(reduction.anchors[rows] == rows)
        heads = heads[np.argsort(own[heads])]
        node = np.full(n, -1)
        node[rows] = own
        i, j = np.repeat(np.arange(len(rows)), np.diff(arcs.indptr)), node[arcs.indices]
        i, j, entries = i[j >= 0], j[j >= 0], arcs.data[j >= 0]
        # Columns are summed first and rows next, so that no sum has more than n terms.
        half = sparse.csr_array((entries, (i, j)), (len(rows), N)).tocoo()
        A = sparse.csr_array((half.data, (own[half.row], half.col)), (N, N))
        w, v = (
            np.asarray(np.bincount(own, weights[rows]), np.float64)
            for weights in (problem.node_weights, problem.in_weights)
        )
        v = w if problem.in_weights is problem.node_weights else v
        B = A.toarray() - np.outer(problem.penalty * w, v)
        scored = np.outer(w > 0, v > 0) if problem.resolution else np.zeros((N, N), bool)
        scored[own[i], j] = True
        size = float(np.abs(entries).sum() + problem.penalty * w.sum() * v.sum())
        pairs = np.empty((0, 2), int) if problem.apart is None else node[problem.apart]
        root = Subproblem.root(
            (B + B.T) / 2,
            problem.max_clusters,
            # Degrees and their total are sums of up to n terms.
            error=16 * (n + 4) * EPS * size,
            apart=pairs[(pairs >= 0).all(axis=1)],
            scored=scored | scored.T,
            kinds=np.where(np.bincount(own) == 1, reduction.twins[rows[heads]], -1),
        )
        return cls(problem, rows, own, heads, A, w, v, root, exact)

    @property
    def step(self) -> float:
        """Two partitions whose scores differ at all differ by this much or more."""
        return self._exact.least_step

    def closes(self, leaf: Leaf, labels: Ints, value: float) -> bool:
        """Whether no partition of a leaf beats `labels`, whose `value` is given."""
        if leaf.upper < math.nextafter(value + self.step, -math.inf):
            return True
        if leaf.favourite is None or not leaf.upper - leaf.margin < value:
            return False
        if np.array_equal(leaf.favourite, labels):
            return True
        if (key := labels.tobytes() + leaf.favourite.tobytes()) not in self._no_better:
            gain = self._exact.gain(self.rows, labels[self.groups], leaf.favourite[self.groups])
            self._no_better[key] = bool(gain <= 0)
        return self._no_better[key]

    def value(self, labels: Ints) -> float:
        """A lower bound on the score of a partition of `root`'s nodes."""
        inside = np.where(labels[:, None] == labels, self.root.B, 0)
        return float(inside.sum(axis=1).sum()) - self.root.error / 4

    def on_groups(self, labels: Ints) -> Ints | None:
        """Labels of `rows` as labels of `root`'s nodes, or None if they cut one of those."""
        merged = labels[self.heads]
        return first_members(merged) if np.array_equal(merged[self.groups], labels) else None


def parts_of(
    problem: BestPartitionProblem, reduction: Reduction, ranks: Ints, skipped: Bools
) -> tuple[Ints, list[Part], float]:
    """Each node's group, the parts with several groups, and the score of the other parts.

    Groups are numbered by the ranks of their anchors, and parts follow their first groups. The
    parts whose nodes are `skipped` count as neither kind.
    """
    anchors, part, _ = reduction
    n, heads = len(anchors), np.flatnonzero(anchors == np.arange(len(anchors)))
    groups = np.empty(n, int)
    groups[heads[np.argsort(ranks[heads], kind="stable")]] = np.arange(len(heads))
    groups, sizes = groups[anchors], np.bincount(part[heads[~skipped[heads]]], minlength=n)
    require_room(sizes)
    order, counts = np.lexsort((groups, part)), np.bincount(part)
    ends, exact = np.cumsum(counts), ExactScores(problem)
    pieces = [order[ends[c] - counts[c] : ends[c]] for c in np.flatnonzero(sizes > 1)]
    pieces.sort(key=lambda rows: groups[rows[0]])
    parts = [Part.of(problem, rows, groups, reduction, exact) for rows in pieces]
    return groups, parts, _score(problem, np.where(sizes[part] == 1, part, -1))


def require_room(sizes: Ints) -> None:
    """Refuse parts with these numbers of groups if they are too large."""
    advice = "`PartitionProblem` bounds the partitions of larger graphs."
    if sizes.max() > MAX_PART_NODES:
        raise TooLargeError(
            f"Cuts are limited to {MAX_PART_NODES:,} nodes at a time, and this graph needs "
            f"{sizes.max():,}. {advice}"
        )
    squares = sizes.astype(float) ** 2
    require_memory(8 * (ARRAYS * squares.max() + 3 * squares.sum()), "Branch and cut", advice)


def _score(problem: BestPartitionProblem, labels: Ints) -> float:
    """The score of some clusters, without the nodes that are labelled −1."""
    A = problem.adjacency
    of_row = np.repeat(labels, np.diff(A.indptr))
    W, V = (np.bincount(labels + 1, x)[1:] for x in (problem.node_weights, problem.in_weights))
    inside = (of_row == labels[A.indices]) & (of_row >= 0)
    return float(A.data[inside].sum() - (problem.penalty * W) @ V)
