"""An undirected graph that keeps its node names."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from graphcert.problems.arrays import Floats, Ints, frozen
from graphcert.problems.errors import InputError

# Anything that `as_graph` takes.
GraphLike: TypeAlias = Any


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A simple undirected graph with positive edge weights. Make one with `as_graph`.

    Attributes:
        adjacency: The symmetric, read-only n×n weights, with sorted indices and no diagonal.
        nodes: The name of each row.
        notes: The rules that were applied to make the input simple and undirected.
        attributes: The node attributes that came with the input, each in the order of `nodes`.
    """

    adjacency: "sparse.csr_array[np.float64]"
    nodes: Sequence[Hashable]
    notes: tuple[str, ...] = ()
    attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for array in (self.adjacency.data, self.adjacency.indices, self.adjacency.indptr):
            frozen(array)

    @classmethod
    def from_edges(
        cls,
        nodes: int | Sequence[Hashable],
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
    ) -> "Graph":
        """Build a graph from edges given as positions in `nodes`, or in `range(nodes)`."""
        names = range(nodes) if isinstance(nodes, int) else nodes
        i, j = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
        values = np.ones(len(i)) if weights is None else np.asarray(weights, np.float64)
        keep = i != j
        arcs = sparse.csr_array((values[keep], (i[keep], j[keep])), shape=(len(names),) * 2)
        adjacency = arcs.maximum(arcs.T).tocsr()
        if weights is None:
            adjacency.data[:] = 1
        return cls(adjacency, names)

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        return self.adjacency.nnz // 2

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.adjacency.data != 1).any())

    @cached_property
    def degrees(self) -> Floats:
        """The total weight at each node."""
        return frozen(self.adjacency @ np.ones(self.n_nodes))

    @cached_property
    def edges(self) -> tuple[Ints, Ints]:
        """The positions i < j of the ends of each edge."""
        upper = sparse.triu(self.adjacency, format="coo")
        return frozen(upper.row), frozen(upper.col)

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {node: position for position, node in enumerate(self.nodes)}

    def position(self, node: Hashable) -> int:
        """The row of the node with this name."""
        try:
            if isinstance(self.nodes, range):
                return self.nodes.index(node)  # type: ignore[arg-type]
            return self._positions[node]
        except (KeyError, ValueError):
            raise InputError(f"The graph has no node {node!r}.") from None

    def unweighted(self) -> "Graph":
        """The same graph with every weight 1."""
        if not self.is_weighted:
            return self
        pattern = self.adjacency.copy()
        pattern.data[:] = 1
        notes = (*self.notes, "Edge weights are ignored.")
        return Graph(pattern, self.nodes, notes, self.attributes)

    def subgraph(self, positions: Ints) -> "Graph":
        """The graph induced on the nodes at these positions, in their order."""
        adjacency = self.adjacency[positions][:, positions]
        adjacency.sort_indices()
        return Graph(adjacency, tuple(self.nodes[i] for i in positions.tolist()))

    def __repr__(self) -> str:
        return f"Graph({self.n_nodes:,} nodes, {self.n_edges:,} edges)"
