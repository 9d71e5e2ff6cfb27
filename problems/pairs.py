"""What the user knows about a clustering: pairs of nodes that must or cannot share a cluster."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphcert._support.arrays import Ints, frozen
from graphcert._support.errors import InputError
from graphcert._support.text import quoted
from graphcert.graphs.graph import Graph
from graphcert.problems.points import by_falling_size

Pairs: TypeAlias = Any


@dataclass(frozen=True, eq=False)
class Constraints:
    """Constraints on the rows of a graph, which at least one partition meets.

    Attributes:
        together: A group for each node, from 0 with none empty. No partition may split a group.
            None if no two nodes must be together.
        apart: k×2 pairs of nodes i < j, sorted, that no cluster may hold. None if there are none.
    """

    together: Ints | None = None
    apart: Ints | None = None

    def __bool__(self) -> bool:
        return self.together is not None or self.apart is not None

    @classmethod
    def of_rows(cls, n: int, must_link: Ints, cannot_link: Ints) -> "Constraints":
        """From two k×2 arrays of rows, which do not contradict each other."""
        n_groups, groups = csgraph.connected_components(_linked(n, must_link), directed=False)
        return cls._tidy(groups if n_groups < n else None, cannot_link)

    @classmethod
    def _tidy(cls, together: Ints | None, apart: Ints | None) -> "Constraints":
        if together is not None:
            together = frozen(by_falling_size(together).astype(np.int32))
        if apart is None or not len(apart):
            return cls(together)
        return cls(together, frozen(np.unique(np.sort(apart, axis=1), axis=0).astype(np.int32)))

    def allow(self, labels: Ints) -> bool:
        """Whether these labels, which count from 0, meet every constraint."""
        if self.together is not None:
            of_group = np.empty(len(labels), labels.dtype)
            of_group[self.together] = labels
            if (of_group[self.together] != labels).any():
                return False
        return self.apart is None or bool((np.diff(labels[self.apart]) != 0).all())

    def reordered(self, rows: Ints) -> "Constraints":
        """The same constraints on the graph whose node k is this one's node `rows[k]`."""
        return self._tidy(
            None if self.together is None else self.together[rows],
            None if self.apart is None else np.argsort(rows)[self.apart],
        )


def constraints_on(graph: Graph, must_link: Pairs = None, cannot_link: Pairs = None) -> Constraints:
    """The constraints that name these nodes. A contradiction is refused."""
    if must_link is None and cannot_link is None:
        return Constraints()
    must, cannot = _rows(graph, must_link), _rows(graph, cannot_link)
    constraints = Constraints.of_rows(graph.n_nodes, must, cannot)
    groups = np.arange(graph.n_nodes) if constraints.together is None else constraints.together
    for i, j in cannot[groups[cannot[:, 0]] == groups[cannot[:, 1]]][:1].tolist():
        raise InputError(f"{quoted(graph.nodes[i])} and {quoted(graph.nodes[j])} are linked.")
    return constraints


def _rows(graph: Graph, pairs: Iterable[tuple[Hashable, Hashable]] | None) -> Ints:
    rows = [(graph.position(a), graph.position(b)) for a, b in (() if pairs is None else pairs)]
    return np.array(rows, np.int32).reshape(-1, 2)


def _linked(n: int, pairs: Ints) -> "sparse.csr_array[np.float64]":
    return sparse.csr_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(n, n))
