"""A graph that keeps its node names."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from graphcert._support.arrays import Bools, Floats, Ints, Sparse, entry_rows, frozen
from graphcert._support.errors import InputError
from graphcert._support.text import counted, listed, quoted
from graphcert.graphs.limits import require_graph_size
from graphcert.graphs.name_order import canonical, is_integer
from graphcert.graphs.simplify import DIRECTIONS_IGNORED, Simplification, arcs_of, simplify

# Anything that `as_graph` takes.
GraphLike: TypeAlias = Any


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A graph with named nodes. Make one with `as_graph`.

    `adjacency` and the properties describe it as a simple undirected graph. Where directions,
    self-loops or repeated edges count, `arcs` holds them, and `cluster` and `judge` use that.

    Attributes:
        adjacency: The symmetric, read-only n×n weights, with sorted indices and no diagonal.
        nodes: The name of each row.
        notes: The rules that were applied to the input.
        attributes: The node attributes that came with the input, each in the order of `nodes`.
        file: The file that it was read from, which no output may replace.
        format: That file's format, as in "GraphML" or "an edge list".
        directed: Whether `arcs` holds directed edges.
        sides: For two-mode data, the side of each node: 0 or 1, or −1 for an isolated node that
            was added later. None for any other graph.
        numbered: Whether the input had no names, so that the nodes are the numbers of its rows.
        arcs: Entry (i, j) is the total weight from i to j; None if that is `adjacency`. An
            undirected edge is an arc each way, so an undirected self-loop counts twice.
        notes_if_simple: The further rules by which `adjacency` was made.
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
    notes_if_simple: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.nodes) == 0:
            raise InputError("The graph is empty: it has no nodes.")
        if not isinstance(self.nodes, range) and len(set(self.nodes)) < len(self.nodes):
            twice = [node for node, count in Counter(self.nodes).items() if count > 1]
            raise InputError(f"Each node needs a name of its own, but {listed(twice)} recur.")
        for matrix in [self.adjacency] if self.arcs is None else [self.adjacency, self.arcs]:
            for array in (matrix.data, matrix.indices, matrix.indptr):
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
        directed: bool | Bools = False,
        multigraph: bool = False,
    ) -> "Graph":
        """Build a graph from edges given as positions in `nodes`, or in `range(nodes)`.

        Args:
            directed: Whether the edges' directions count: for all, or for each.
            multigraph: Whether self-loops and repeated edges count.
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
        directions = bool(np.any(directed))
        if not directions and (not multigraph or adjacency.nnz == 2 * len(i)):
            return cls(adjacency, names, tuple(notes))
        one_way = np.broadcast_to(directed, i.shape)
        arcs, applied = arcs_of(len(names), i, j, values, one_way, multigraph)
        if arcs.nnz == adjacency.nnz and not (arcs - adjacency).nnz:
            return cls(adjacency, names, tuple(applied))
        further = [note for note in notes if note not in applied]
        if directions:
            further.insert(0, DIRECTIONS_IGNORED)
        return cls(
            adjacency,
            names,
            tuple(applied),
            directed=directions,
            arcs=arcs,
            notes_if_simple=tuple(further),
        )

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
        rows = entry_rows(self.adjacency)
        upper = rows < self.adjacency.indices
        return frozen(rows[upper]), frozen(self.adjacency.indices[upper])

    @cached_property
    def weights(self) -> Floats:
        """The weight of each edge, in the order of `edges`."""
        return frozen(np.asarray(sparse.triu(self.adjacency, format="coo").data))

    def edges_as_given(self) -> tuple[Ints, Ints, Floats]:
        """The sorted ends and the weights of the edges of `arcs`, with i ≤ j unless `directed`."""
        if self.arcs is None:
            return *self.edges, self.weights if self.is_weighted else np.ones(self.n_edges)
        arcs = self.arcs.tocoo()
        if self.directed:
            return arcs.row, arcs.col, arcs.data
        once = arcs.row <= arcs.col
        i, j, weights = arcs.row[once], arcs.col[once], arcs.data[once]
        return i, j, np.where(i == j, weights / 2, weights)

    def both_ways(self) -> Sparse:
        """The weight from i to j plus that from j to i, for each pair of different nodes."""
        arcs = self.adjacency if self.arcs is None else self.arcs
        both = arcs + arcs.T.tocsr()
        return sparse.csr_array(both - sparse.diags_array(both.diagonal()))

    @property
    def simplifications(self) -> tuple[str, ...]:
        """Those of the notes that changed what a clustering scores."""
        return tuple(note for note in self.notes if isinstance(note, Simplification))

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
        n = self.n_nodes + len(new)
        note = f"Added {counted(len(new), 'node')} that no edge mentions: {listed(new)}."
        sides = (
            None if self.sides is None else np.pad(self.sides, (0, len(new)), constant_values=-1)
        )
        return replace(
            self,
            sides=sides,
            adjacency=_padded(self.adjacency, n),
            arcs=None if self.arcs is None else _padded(self.arcs, n),
            nodes=(*self.nodes, *new),
            notes=(*self.notes, note),
            attributes={key: (*old, *[None] * len(new)) for key, old in self.attributes.items()},
        )

    def noted(self, *notes: str) -> "Graph":
        """The same graph with these notes before its own."""
        return replace(self, notes=(*notes, *self.notes)) if notes else self

    def simple(self) -> "Graph":
        """The simple undirected graph, with the notes on what that leaves out."""
        if self.arcs is None:
            return self
        notes = (*self.notes, *self.notes_if_simple)
        return replace(self, arcs=None, directed=False, notes=notes, notes_if_simple=())

    def unweighted(self) -> "Graph":
        """The simple undirected graph with every weight 1. Negative weights are refused."""
        self.refuse_negative_weights("This method")
        return self.simple().with_unit_weights()

    def with_unit_weights(self) -> "Graph":
        """The same graph with the weight 1 for each edge, of whichever sign or multiplicity."""
        if not self.is_weighted and (self.arcs is None or (self.edges_as_given()[2] == 1).all()):
            return self
        pattern, arcs = self.adjacency.copy(), self.arcs
        pattern.data[:] = 1
        if arcs is not None:
            i, j, _ = self.edges_as_given()
            unit = Graph.from_edges(self.n_nodes, i, j, directed=self.directed, multigraph=True)
            pattern, arcs = unit.adjacency, unit.arcs
        return replace(
            self,
            adjacency=pattern,
            arcs=arcs,
            directed=self.directed and arcs is not None,
            notes=(*self.notes, Simplification("Edge weights are ignored.")),
        )

    def positive_part(self) -> "Graph":
        """The simple graph of the edges whose weight is above 0."""
        if not self.is_signed:
            return self.simple()
        return replace(self.simple(), adjacency=self.adjacency.multiply(self.adjacency > 0).tocsr())

    def refuse_negative_weights(self, taker: str) -> None:
        """Raise if there are any. `taker` opens the sentence that says who cannot take them."""
        if self.is_signed:
            i, j, weights = self.edges_as_given()
            k = int(np.argmax(weights < 0))
            raise InputError(
                f"The edge from {quoted(self.nodes[i[k]])} to {quoted(self.nodes[j[k]])} has the "
                f"weight {weights[k]:g}. {taker} needs weights that are not negative; only "
                "clustering with the model 'correlation' takes signed ones."
            )

    def subgraph(self, positions: Ints) -> "Graph":
        """The graph induced on the nodes at these positions, in their order."""
        return Graph(
            _induced(self.adjacency, positions),
            tuple(self.nodes[i] for i in positions.tolist()),
            sides=None if self.sides is None else self.sides[positions],
            arcs=None if self.arcs is None else _induced(self.arcs, positions),
            directed=self.directed,
        )

    def __repr__(self) -> str:
        return f"Graph({counted(self.n_nodes, 'node')}, {counted(self.n_edges, 'edge')})"


def _padded(matrix: Sparse, n: int) -> Sparse:
    starts = np.pad(matrix.indptr, (0, n - matrix.shape[0]), mode="edge")
    return sparse.csr_array((matrix.data, matrix.indices, starts), shape=(n, n))


def _induced(matrix: Sparse, positions: Ints) -> Sparse:
    induced = matrix[positions][:, positions]
    induced.sort_indices()
    return induced
