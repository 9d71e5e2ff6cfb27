"""What the user knows about a clustering: nodes that must or cannot share a cluster."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphcert._support.arrays import Ints, Sparse, frozen
from graphcert._support.errors import InputError
from graphcert._support.memory import require_memory
from graphcert._support.text import quoted
from graphcert.graphs.align import OUTLIER, NodeValues
from graphcert.graphs.graph import Graph
from graphcert.problems.node_input import Pairs, node_pairs, partial_labels

# A longer chain of links is shown by its two ends.
_LONGEST_CHAIN = 8
_BYTES_PER_PAIR = 100


@dataclass(frozen=True, eq=False)
class Constraints:
    """Constraints on the rows of a graph, which at least one partition meets. False if empty.

    Equivalent constraints have equal arrays.

    Attributes:
        together: A group for each node, numbered from 0 by its first node. No partition may split
            a group. None if no two nodes must be together.
        apart: k×2 pairs of nodes i < j, sorted, that no cluster may hold. A group stands here by
            its first node. None if there are none.
    """

    together: Ints | None = None
    apart: Ints | None = None

    def __bool__(self) -> bool:
        return self.together is not None or self.apart is not None

    @classmethod
    def of(cls, together: Ints | None, apart: Ints | None) -> "Constraints":
        """From groups with any numbers and pairs in any order, which contradict nothing."""
        if together is not None:
            _, first, groups = np.unique(together, return_index=True, return_inverse=True)
            apart = None if apart is None else first[groups[apart]]
            numbers = first.argsort().argsort().astype(np.int32)
            together = frozen(numbers[groups]) if len(first) < len(groups) else None
        if apart is None or not len(apart):
            return cls(together)
        keys = np.unique(apart.min(axis=1).astype(np.int64) << 32 | apart.max(axis=1))
        return cls(together, frozen(np.column_stack(np.divmod(keys, 2**32)).astype(np.int32)))

    def groups(self, n: int) -> Ints:
        """`together`, also where each of the n nodes is a group of its own."""
        return np.arange(n, dtype=np.int32) if self.together is None else self.together

    def broken_by(self, labels: Ints) -> tuple[Ints, Ints]:
        """The pairs that these labels, which count from 0, wrongly part and wrongly join.

        A node is wrongly parted from the first node of its group.
        """
        parted = joined = np.empty((0, 2), np.int32)
        if self.together is not None:
            pairs = np.column_stack([self._firsts(), np.arange(len(labels))])
            parted = pairs[labels[pairs[:, 0]] != labels]
        if self.apart is not None:
            joined = self.apart[labels[self.apart[:, 0]] == labels[self.apart[:, 1]]]
        return parted, joined

    def allow(self, labels: Ints) -> bool:
        """Whether these labels, which count from 0, meet every constraint."""
        return not any(map(len, self.broken_by(labels)))

    def imposed_on(self, labels: Ints) -> Ints:
        """Labels near these that meet the constraints. Some numbers may then be unused."""
        if self.together is not None:
            labels = labels[self._firsts()]
        groups = self.groups(len(labels))
        leaving = np.isin(groups, groups[self.broken_by(labels)[1][:, 1]])
        return np.where(leaving, labels.max() + 1 + groups, labels)

    def reordered(self, rows: Ints) -> "Constraints":
        """The same constraints on the graph whose node k is this one's node `rows[k]`."""
        return self.of(
            None if self.together is None else self.together[rows],
            None if self.apart is None else np.argsort(rows)[self.apart],
        )

    def _firsts(self) -> Ints:
        """For each node, the first node of its group."""
        assert self.together is not None
        return np.unique(self.together, return_index=True)[1][self.together]


def constraints_on(
    graph: Graph, must_link: Pairs = None, cannot_link: Pairs = None, fixed: NodeValues = None
) -> Constraints:
    """The constraints that name these nodes. A contradiction is refused, and spelled out.

    Args:
        fixed: Labels for some nodes. Those with one label must link, and the others cannot.
    """
    if must_link is None and cannot_link is None and fixed is None:
        return Constraints()
    n = graph.n_nodes
    must = node_pairs(graph, must_link, "must_link")
    cannot = node_pairs(graph, cannot_link, "cannot_link")
    labels, names = partial_labels(graph, fixed, "the fixed labels")
    labelled, k = np.flatnonzero(labels != OUTLIER), len(names)
    require_memory(_BYTES_PER_PAIR * k * k // 2, f"Keeping {k:,} fixed labels apart", "Fix fewer.")
    # Each label is one more node, n + its number, which must link with the nodes that have it.
    must = np.vstack([must, np.column_stack([labelled, n + labels[labelled]])])
    cannot = np.vstack([cannot, n + np.column_stack(np.triu_indices(k, 1))])
    links = sparse.csr_array((np.ones(len(must)), tuple(must.T)), shape=(n + k, n + k))
    groups = csgraph.connected_components(links, directed=False)[1]
    if len(clashes := cannot[groups[cannot[:, 0]] == groups[cannot[:, 1]]]):
        raise InputError(_contradiction([*graph.nodes, *names], n, links, *clashes[0].tolist()))
    first = np.unique(groups, return_index=True)[1]
    return Constraints.of(groups[:n], first[groups[cannot]])


def _contradiction(names: list[Hashable], n: int, links: Sparse, first: int, last: int) -> str:
    """The shortest chain of links between two nodes, or labels, that have to stay apart."""
    if first == last:
        return f"cannot_link pairs {quoted(names[first])} with itself."
    before = csgraph.breadth_first_order(links, last, directed=False)[1]
    chain = [first]
    while chain[-1] != last:
        chain.append(int(before[chain[-1]]))
    steps = [
        f"{quoted(names[i])} must link with {quoted(names[j])}"
        if max(i, j) < n
        else f"{quoted(names[min(i, j)])} has the fixed label {quoted(names[max(i, j)])}"
        for i, j in pairwise(chain)
    ]
    if len(steps) > _LONGEST_CHAIN:
        steps[3:-3] = [f"{len(steps) - 6:,} more links follow"]
    ends = f"{quoted(names[first])} and {quoted(names[last])}"
    clash = f"{ends} cannot link" if first < n else f"the labels {ends} are different clusters"
    return f"The constraints contradict each other: {clash}, but {', and '.join(steps)}."
