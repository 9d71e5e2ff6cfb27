"""What the search maximises, and the same in the form that its kernels take."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, Sparse, read_only
from graphcert._support.compiled import kernel
from graphcert.problems.partition import PartitionProblem
from graphcert.solvers.leiden.levels import COLUMNS, FIRST, INNER, SIZE, SQUARES, renumber


class Objective(NamedTuple):
    """Σ over all i, j in one cluster of A_ij − penalty·w_i·v_j, to be maximised.

    Attributes:
        adjacency: A, which is symmetric. It may have negative entries and a diagonal.
        node_weights: w, which is not negative.
        in_weights: v, likewise. None stands for w.
        together: A group number for each node. The nodes of a group share a cluster.
        apart: Pairs of nodes, k×2, that may not share a cluster. None lies within a group.
    """

    adjacency: Sparse
    node_weights: Floats
    penalty: float
    in_weights: Floats | None = None
    together: Ints | None = None
    apart: Ints | None = None

    @classmethod
    def of(cls, problem: PartitionProblem) -> "Objective":
        return cls(
            problem.adjacency,
            problem.node_weights,
            problem.penalty,
            problem.in_weights,
            problem.together,
            problem.apart,
        )


class Contracted:
    """The graph that is searched, in which the constraints have become structure.

    Each group that must stay together is one node. A pair that must stay apart is an edge of weight
    −∞, so no move ever joins it. The diagonal is the same for all partitions and is set aside.

    Attributes:
        adjacency: The weights between the groups.
        arrays: The same as the kernels take it, followed by the node weights; see `moves`.
        tally: A row of figures for each group, or None if each is one node without a loop.
        apart: The pairs of groups that may not share a cluster.
    """

    def __init__(self, objective: Objective) -> None:
        A, w, _, v, together, apart = objective
        node_weights = w[None] if v is None or v is w else np.array([w, v])
        self._groups: Ints | None = None
        self.tally: Floats | None = None
        if together is not None or _has_loops(*_pattern(A)):
            groups = np.arange(len(w)) if together is None else together
            self._groups = np.unique(groups, return_inverse=True)[1].astype(np.int32)
            A, node_weights, self.tally = _contract(A, node_weights, self._groups)
        self.apart: Ints | None = None
        if apart is not None and len(apart):
            self.apart = apart if self._groups is None else self._groups[apart]
            i, j = self.apart.T
            if (i == j).any():
                raise ValueError("Two nodes cannot stay both together and apart.")
            barriers = sparse.csr_array((np.full(len(i), -np.inf), (i, j)), shape=A.shape)
            A = sparse.csr_array(A + barriers + barriers.T)
        self.adjacency, self.n_nodes, weights = A, int(A.shape[0]), A.data
        self.arrays = (
            *_pattern(A),
            read_only(weights[:1] if (weights == weights[:1]).all() else weights, np.float64),
            read_only(node_weights, np.float64),
        )

    @property
    def is_signed(self) -> bool:
        """Whether any edge is negative, other than those between pairs that must stay apart."""
        weights = self.arrays[2]
        return bool(weights.min(initial=0) < 0 and np.isfinite(weights[weights < 0]).any())

    def of_groups(self, labels: Ints) -> Ints:
        """A new array with the label of each group, which is that of its first node."""
        if self.tally is None:
            return labels.astype(np.int32)
        firsts = labels[self.tally[:, FIRST].astype(int)]
        return np.unique(firsts, return_inverse=True)[1].astype(np.int32)

    def of_nodes(self, labels: Ints) -> Ints:
        """The label of each node, from that of its group."""
        return labels if self._groups is None else labels[self._groups]

    def separated(self, labels: Ints) -> Ints:
        """The groups' labels, with a new cluster for one of each pair that must not be in one."""
        if self.apart is None:
            return labels
        i, j = self.apart.T
        leaving = np.maximum(i, j)[labels[i] == labels[j]]
        labels[leaving] = -1 - leaving
        return np.unique(labels, return_inverse=True)[1].astype(np.int32)


def _pattern(A: Sparse) -> tuple[Ints, Ints]:
    return read_only(A.indptr, np.int32), read_only(A.indices, np.int32)


@kernel
def _has_loops(starts: Ints, ends: Ints) -> bool:
    loops = 0
    for i in range(len(starts) - 1):
        for arc in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            loops += ends[arc] == i
    return loops > 0


def _contract(A: Sparse, node_weights: Floats, groups: Ints) -> tuple[Sparse, Floats, Floats]:
    """The groups' graph, node weights and tally. `groups` is renumbered by first nodes."""
    count, entries = renumber(groups), A.tocoo()
    i, j = groups[entries.row], groups[entries.col]
    between = i != j
    tally = np.zeros((count, len(COLUMNS)))
    tally[:, SIZE] = np.bincount(groups)
    tally[:, SQUARES] = np.bincount(groups, node_weights[0] * node_weights[-1])
    tally[:, INNER] = np.bincount(i[~between], entries.data[~between], count)
    tally[:, FIRST] = np.unique(groups, return_index=True)[1]
    links = sparse.csr_array((entries.data[between], (i[between], j[between])), (count, count))
    # Sums taken in another order may differ in sign near 0, and the kernels rely on symmetry.
    links = sparse.csr_array((links + links.T) / 2)
    return links, np.array([np.bincount(groups, side) for side in node_weights], float), tally
