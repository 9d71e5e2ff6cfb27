"""What the user knows about a clustering: nodes that must or cannot share a cluster."""

import os
from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphcert._support.arrays import Ints, Sparse, frozen
from graphcert._support.errors import InputError
from graphcert._support.memory import require_memory
from graphcert._support.text import quoted
from graphcert._support.values import is_blank, is_instance
from graphcert.graphs.align import OUTLIER, NodeValues, node_labels, node_values, with_named_nodes
from graphcert.graphs.columns import named_ends
from graphcert.graphs.graph import Graph

# Pairs of nodes: a list of them, a k×2 array, a table of two columns, or such a table's path.
Pairs: TypeAlias = Any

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


def node_pairs(graph: Graph, pairs: Pairs, what: str) -> Ints:
    """The rows of the nodes of each pair, k×2. `what` names the pairs in messages."""
    if isinstance(pairs, str | os.PathLike):
        from graphcert.files.read.pairs import read_pairs

        pairs = read_pairs(pairs, graph)
    elif is_instance(pairs, "pandas", "DataFrame") or is_instance(pairs, "polars", "DataFrame"):
        headings = list(pairs.columns)
        ends = named_ends(headings) or range(len(headings))
        pairs = zip(*(pairs[headings[k]].to_list() for k in ends), strict=True)
    elif isinstance(pairs, np.ndarray):
        pairs = pairs.tolist()
    elif is_instance(pairs, "networkx", "Graph"):
        pairs = pairs.edges()
    if pairs is not None and (isinstance(pairs, dict) or not isinstance(pairs, Iterable)):
        raise InputError(f"Give {what} as a list of pairs of nodes, not {quoted(pairs)}.")
    rows = []
    for pair in () if pairs is None else pairs:
        if isinstance(pair, str | bytes) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"Each item of {what} must be a pair of nodes, not {quoted(pair)}.")
        rows.append([_position(graph, node, what) for node in pair])
    return np.array(rows, np.int32).reshape(-1, 2)


def partial_labels(graph: Graph, labels: NodeValues, what: str) -> tuple[Ints, list[Hashable]]:
    """Clusters numbered from 0, with −1 for a node that has none, and the label of each cluster.

    This takes what `node_labels` does, and the path of a table of nodes. A node has no label if it
    is left out, or if its label is blank or −1.
    """
    is_attribute = isinstance(labels, str) and not Path(labels).expanduser().is_file()
    if isinstance(labels, str | os.PathLike) and not (is_attribute and graph.attributes):
        from graphcert.files.read.tables import read_table

        labels = read_table(labels, graph).known_labels()
    labels = _by_node(getattr(labels, "membership", labels), what)
    if labels is None or (hasattr(labels, "__len__") and not len(labels)):
        return np.full(graph.n_nodes, OUTLIER), []
    for unknown in with_named_nodes(graph, labels).nodes[graph.n_nodes :]:
        _position(graph, unknown, what)
    cells = node_values(graph, labels, what, missing=None).tolist()
    known = np.fromiter((OUTLIER if is_blank(cell) else cell for cell in cells), object, len(cells))
    numbers = node_labels(graph, known)
    clusters, first = np.unique(numbers, return_index=True)
    return numbers, known[first[clusters != OUTLIER]].tolist()


def known_labels(graph: Graph, labels: NodeValues, what: str) -> dict[Hashable, Hashable]:
    """The label of each node that has one, from all that `partial_labels` takes."""
    numbers, names = partial_labels(graph, labels, what)
    return {graph.nodes[i]: names[numbers[i]] for i in np.flatnonzero(numbers != OUTLIER).tolist()}


def _by_node(labels: NodeValues, what: str) -> NodeValues:
    """Sets of nodes as a dict, and a dict without its blanks."""
    if isinstance(labels, Mapping):
        return {node: label for node, label in labels.items() if not is_blank(label)}
    if isinstance(labels, Iterable) and not hasattr(labels, "__len__"):
        labels = list(labels)
    is_list = isinstance(labels, list | tuple | Set)
    if not (is_list and all(isinstance(group, Set | list) for group in labels)):
        return labels
    numbers: dict[Hashable, int] = {}
    for number, group in enumerate(labels):
        for node in group:
            if numbers.setdefault(node, number) != number:
                raise InputError(f"The node {quoted(node)} is in two of the sets of {what}.")
    return numbers


def _position(graph: Graph, node: Hashable, what: str) -> int:
    try:
        return graph.position(node)
    except InputError as error:
        raise InputError(f"In {what}: {error}") from None
