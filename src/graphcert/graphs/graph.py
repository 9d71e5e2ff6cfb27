"""An undirected graph that keeps its node names."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, Sparse, frozen
from graphcert._support.errors import InputError
from graphcert._support.text import counted, listed, quoted
from graphcert.graphs.limits import require_graph_size
from graphcert.graphs.ordering import canonical, is_integer
from graphcert.graphs.simplify import simplify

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
        file: The file that it was read from, which no output may replace.
        format: That file's format, as in "GraphML" or "an edge list".
        directed: Whether the input gave its edges directions, which were then ignored.
        sides: For two-mode data, the side of each node: 0 or 1, or −1 for an isolated node that
            was added later. None for any other graph.
        numbered: Whether the input had no names, so that the nodes are the numbers of its rows.
        arcs: The graph as it was given, where that has more than `adjacency` can hold: entry
            (i, j) is the total weight from i to j. An undirected edge is an arc each way, so an
            undirected self-loop counts twice. Modularity and the other partition scores use this.
        keeps_directions: Whether `arcs` holds directed edges.
    """

    adjacency: Sparse
    nodes: Sequence[Hashable]
    notes: tuple[str, ...] = ()
    attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    file: Path | None = None
    format: str | None = None
    directed: bool = False
    sides: Ints | None = None
    numbered: bool = False
    arcs: "Sparse | None" = None
    keeps_directions: bool = False

    def __post_init__(self) -> None:
        if len(self.nodes) == 0:
            raise InputError("The graph is empty: it has no nodes.")
        if not isinstance(self.nodes, range) and len(set(self.nodes)) < len(self.nodes):
            twice = [node for node, count in Counter(self.nodes).items() if count > 1]
            raise InputError(f"Each node needs a name of its own, but {listed(twice)} recur.")
        for array in (self.adjacency.data, self.adjacency.indices, self.adjacency.indptr):
            frozen(array)
        if self.sides is not None:
            frozen(self.sides)

    def __reduce__(self) -> tuple[type["Graph"], tuple[Any, ...]]:
        """Pickle the graph without its caches. The unpickled graph is read-only too."""
        return Graph, tuple(getattr(self, each.name) for each in fields(self))

    @classmethod
    def from_edges(
        cls,
        nodes: int | Sequence[Hashable],
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        directed: bool = False,
    ) -> "Graph":
        """Build a graph from edges given as positions in `nodes`, or in `range(nodes)`.

        Args:
            directed: Whether the edges had directions, which the notes then mention.
        """
        names = range(nodes) if isinstance(nodes, int | np.integer) else nodes
        i, j = np.asarray(sources), np.asarray(targets)
        require_graph_size(len(names), i.size)
        values = None if weights is None else np.asarray(weights, np.float64)
        if i.ndim != 1 or j.shape != i.shape or (values is not None and values.shape != i.shape):
            raise InputError("The sources, targets and weights must be vectors of one length.")
        for ends in (i, j) if i.size else ():
            if ends.dtype.kind not in "iu" or ends.min() < 0 or ends.max() >= len(names):
                raise InputError(f"The ends of edges must be integers from 0 to {len(names) - 1}.")
        i, j = i.astype(np.int32, copy=False), j.astype(np.int32, copy=False)
        adjacency, notes = simplify(names, i, j, values)
        graph = cls(adjacency, names, tuple(notes))
        return graph.as_directed() if directed else graph

    @classmethod
    def from_arcs(cls, matrix: Any) -> "Graph":
        """The graph whose `arcs` are this square matrix, of any sign."""
        arcs = sparse.csr_array(matrix, dtype=np.float64)
        both = (arcs + arcs.T) / 2
        adjacency = sparse.csr_array(both - sparse.diags_array(both.diagonal())).sorted_indices()
        directed = bool((arcs - arcs.T).nnz)
        kept = arcs if directed or arcs.diagonal().any() else None
        return cls(adjacency, range(arcs.shape[0]), arcs=kept, keeps_directions=directed)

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
    def is_signed(self) -> bool:
        """Whether any weight is negative."""
        weights = self.adjacency if self.arcs is None else self.arcs
        return bool(weights.data.min(initial=0) < 0)

    @cached_property
    def degrees(self) -> Floats:
        """The total weight at each node."""
        return frozen(np.asarray(self.adjacency @ np.ones(self.n_nodes)))

    @cached_property
    def edges(self) -> tuple[Ints, Ints]:
        """The positions i < j of the ends of each edge."""
        rows = np.repeat(np.arange(self.n_nodes, dtype=np.int32), np.diff(self.adjacency.indptr))
        upper = rows < self.adjacency.indices
        return frozen(rows[upper]), frozen(self.adjacency.indices[upper])

    @cached_property
    def weights(self) -> Floats:
        """The weight of each edge, in the order of `edges`."""
        return frozen(np.asarray(sparse.triu(self.adjacency, format="coo").data))

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {node: position for position, node in enumerate(self.nodes)}

    def find(self, node: Hashable) -> int | None:
        """The row of a node, or None. Files give names as text, so 7 also finds "7"."""
        if (position := self._row(node)) is not None:
            return position
        if isinstance(node, int | np.integer):
            return self._row(str(node))
        if isinstance(node, str) and is_integer(node) and str(int(node)) == node:
            return self._row(int(node))
        return None

    def _row(self, node: Hashable) -> int | None:
        # A range of a million nodes needs no dict.
        if isinstance(self.nodes, range) and isinstance(node, int | np.integer | str):
            found = not isinstance(node, str) and int(node) in self.nodes
            return self.nodes.index(int(node)) if found else None
        return self._positions.get(node) if isinstance(node, Hashable) else None

    def position(self, node: Hashable) -> int:
        """The row of the node with this name."""
        if (position := self.find(node)) is None:
            import difflib

            text = [name for name in self.nodes[:10_000] if isinstance(name, str)]
            near = difflib.get_close_matches(str(node), text, n=1)
            hint = f"did you mean {quoted(near[0])}?" if near else f"it has {listed(self.nodes)}."
            raise InputError(f"The graph has no node {quoted(node)}; {hint}")
        return position

    def with_nodes(self, nodes: Iterable[Hashable]) -> "Graph":
        """The graph with those of `nodes` that it lacks, as isolated nodes after its own."""
        new = canonical([node for node in dict.fromkeys(nodes) if self.find(node) is None])[0]
        if not new:
            return self
        n, old = self.n_nodes + len(new), self.adjacency
        starts = np.pad(old.indptr, (0, len(new)), mode="edge")
        note = f"Added {counted(len(new), 'node')} that no edge mentions: {listed(new)}."
        sides = (
            None if self.sides is None else np.pad(self.sides, (0, len(new)), constant_values=-1)
        )
        return replace(
            self,
            sides=sides,
            adjacency=sparse.csr_array((old.data, old.indices, starts), shape=(n, n)),
            nodes=(*self.nodes, *new),
            notes=(*self.notes, note),
            attributes={key: (*old, *[None] * len(new)) for key, old in self.attributes.items()},
        )

    def noted(self, *notes: str) -> "Graph":
        """The same graph with these notes before its own."""
        return replace(self, notes=(*notes, *self.notes)) if notes else self

    def as_directed(self) -> "Graph":
        """The same graph, marked as coming from directed edges."""
        return replace(self, directed=True).noted("The directions of the edges are ignored.")

    def unweighted(self) -> "Graph":
        """The same graph with every weight 1."""
        if not self.is_weighted:
            return self
        pattern = self.adjacency.copy()
        pattern.data[:] = 1
        return replace(self, adjacency=pattern, notes=(*self.notes, "Edge weights are ignored."))

    def subgraph(self, positions: Ints) -> "Graph":
        """The graph induced on the nodes at these positions, in their order."""
        return Graph(
            _induced(self.adjacency, positions),
            tuple(self.nodes[i] for i in positions.tolist()),
            sides=None if self.sides is None else self.sides[positions],
            arcs=None if self.arcs is None else _induced(self.arcs, positions),
            keeps_directions=self.keeps_directions,
        )

    def __repr__(self) -> str:
        return f"Graph({counted(self.n_nodes, 'node')}, {counted(self.n_edges, 'edge')})"


def _induced(matrix: Sparse, positions: Ints) -> Sparse:
    induced = matrix[positions][:, positions]
    induced.sort_indices()
    return induced
