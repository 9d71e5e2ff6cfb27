"""The semidefinite tightening of graph partitioning.

    maximise ⟨B,Y⟩  subject to  Y ⪰ 0,  diag Y = 1,  Y ≥ 0,        B = A − ρ (wvᵀ + vwᵀ)/2

Every partition gives a feasible Y = HHᵀ, so the optimum bounds them all. A is sparse, and `models`
says what it, w, v and ρ are. For an undirected graph's modularity, B = A − γ ddᵀ/2m.

Nodes that must share a cluster add the constraint Y_ij = 1, and those that cannot add Y_ij = 0.
"""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Floats, Ints, Sparse, frozen
from graphcert._support.errors import InputError
from graphcert._support.memory import require_memory
from graphcert._support.threads import RowBlocks
from graphcert.graph_input import as_graph
from graphcert.graphs.align import NodeValues
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.problems.models import Model as Model
from graphcert.problems.models import terms_of
from graphcert.problems.node_input import Pairs
from graphcert.problems.pairs import Constraints, constraints_on
from graphcert.problems.points import Clusters
from graphcert.problems.problem import Problem

# A fractional optimum takes the ALM thousands of eigendecompositions: about a minute at this size.
MAX_ALM_NODES = 400

_OBJECTIVE_NAMES = {
    "modularity": "modularity score at resolution",
    "barber": "two-mode modularity score at resolution",
    "planted": "planted partition score at density",
    "correlation": "correlation score at threshold",
}


class PartitionProblem(Problem):
    """The best partition of a graph, relaxed to a semidefinite program.

    Args:
        model: "modularity" allows for uneven degrees, and "barber" is its form for two-mode
            graphs. "planted" treats all nodes alike. "correlation" takes weights of either sign.
            The default is "correlation" for signed graphs, "barber" for two-mode ones, and
            otherwise "modularity".
        resolution: γ for the modularities, by default 1. For "planted" it is the density t above
            which a group is worth joining, by default the graph's own, 2m/n². Under these defaults
            a single cluster scores 0. For "correlation" it is the threshold t, by default 0.
            A larger value gives smaller clusters.
        must_link, cannot_link: Pairs of nodes that must, or cannot, share a cluster.
        fixed: Labels for some nodes. Those with one label share a cluster, and no others do.

    Attributes:
        arcs: G, the weight from each node to each, from which A, w and v come.
        adjacency: A, symmetric, with sorted indices. It may be negative and have a diagonal.
        node_weights, in_weights: w and v, which are one array where they are equal.
        penalty: ρ.
        total_weight: The total of G, which is 2m; under "correlation", that of |A| off its
            diagonal.
    """

    kind = "partition"
    maximises = True
    model: Model
    resolution: float
    arcs: Sparse
    adjacency: Sparse
    node_weights: Floats
    in_weights: Floats
    penalty: float
    total_weight: float
    constraints: Constraints

    def __init__(
        self,
        graph: GraphLike,
        model: Model | None = None,
        resolution: float | None = None,
        *,
        must_link: Pairs = None,
        cannot_link: Pairs = None,
        fixed: NodeValues = None,
    ) -> None:
        graph = as_graph(graph)
        constraints = constraints_on(graph, must_link, cannot_link, fixed)
        terms = terms_of(graph, model, resolution)
        super().__init__(graph=graph, constraints=constraints, **terms._asdict())

    @classmethod
    def like(cls, problem: "PartitionProblem", **changes: Any) -> Self:
        """A problem of this class with another's graph, model, resolution and constraints.

        Args:
            changes: Arguments of the constructor that differ, or `constraints`.
        """
        constraints = changes.pop("constraints", problem.constraints)
        same = {"graph": problem.graph, "model": problem.model, "resolution": problem.resolution}
        arguments: dict[str, Any] = same | changes
        return cls(**arguments).under(constraints)

    def under(self, constraints: Constraints) -> Self:
        """The same problem with these constraints in place of its own."""
        if not (constraints or self.constraints):
            return self
        made = copy.copy(self)
        vars(made).update(constraints=constraints)
        vars(made).pop("_merged", None)
        return made

    def reordered(self, rows: Ints) -> Self:
        """The same problem, whose node k is this one's node `rows[k]`."""
        graph, constraints = self.graph.subgraph(rows), self.constraints.reordered(rows)
        return self.like(self, graph=graph, constraints=constraints, **self.parameters)

    @property
    def together(self) -> Ints | None:
        """A group for each node, from 0 with none empty, which no partition may split."""
        return self.constraints.together

    @property
    def apart(self) -> Ints | None:
        """The k×2 pairs of nodes i < j that cannot share a cluster."""
        return self.constraints.apart

    @property
    def default_solver(self) -> str:
        return "alm" if self.graph.n_nodes <= MAX_ALM_NODES else "low-rank"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"model": self.model, "resolution": self.resolution}

    @property
    def objective_name(self) -> str:
        directed = "directed " if self.graph.directed and self.model == "modularity" else ""
        return f"{directed}{_OBJECTIVE_NAMES[self.model]} {self.resolution:.4g}"

    @cached_property
    def B(self) -> Floats:
        """B as an n×n array, exactly symmetric."""
        n = self.graph.n_nodes
        require_memory(16 * n * n, f"The {n:,}×{n:,} matrix B", "Use the solver 'low-rank'.")
        w, v = self.node_weights, self.in_weights
        if v is w:
            dense = np.outer(-np.sqrt(self.penalty) * w, np.sqrt(self.penalty) * w)
        else:
            dense = np.outer(-self.penalty / 2 * w, v)
            dense += dense.T
        arcs = self.adjacency.tocoo()
        dense[arcs.row, arcs.col] += arcs.data
        np.fill_diagonal(dense, self.diagonal)
        return frozen(np.asarray(dense, np.float64))

    @cached_property
    def diagonal(self) -> Floats:
        """The diagonal of B."""
        expected = self.penalty * self.node_weights * self.in_weights
        return frozen(np.asarray(self.adjacency.diagonal() - expected))

    @cached_property
    def magnitudes(self) -> Sparse:
        """|A|, in the pattern of A. It is A itself where that has no negative entry."""
        return abs(self.adjacency) if self.graph.is_signed else self.adjacency

    @cached_property
    def absolute_degrees(self) -> Floats:
        """The row sums of |A|, which for a plain graph are its degrees."""
        if self.magnitudes is self.graph.adjacency:
            return self.graph.degrees
        return frozen(np.asarray(self.magnitudes @ np.ones(self.graph.n_nodes)))

    @cached_property
    def strengths(self) -> Floats:
        """The scale of each row of B: the sum of its terms' magnitudes. Only a zero row has 0."""
        return frozen(self.absolute_degrees + self.expected(np.ones(self.graph.n_nodes)))

    @cached_property
    def ceiling(self) -> float:
        """The score if every edge that gains were inside a cluster, and no pair cost anything."""
        A = self.adjacency
        if self.model == "correlation":
            return float(np.maximum(A.data - self.penalty, 0).sum())
        return self.total_weight

    @property
    def merged(self) -> "PartitionProblem":
        """The equivalent problem whose nodes are the groups of `together`, with B′ = PᵀBP.

        P is the indicator matrix of the groups. A feasible Y has equal rows within a group, so it
        is PY′Pᵀ. The result is for solvers and checkers; it cannot be posed on another graph.
        """
        return self if self.together is None else self._merged

    @cached_property
    def _merged(self) -> "PartitionProblem":
        assert self.together is not None
        groups, P = self.together, Clusters(self.together).indicator
        A, magnitudes = self.summed_into(P, from_groups=True)
        w = frozen(np.asarray(P.T @ self.node_weights))
        v = w if self.in_weights is self.node_weights else frozen(np.asarray(P.T @ self.in_weights))
        firsts = np.unique(groups, return_index=True)[1].tolist()
        links = sparse.csr_array(A - sparse.diags_array(A.diagonal()))
        merged = object.__new__(PartitionProblem)
        kept = ("model", "resolution", "arcs", "penalty", "total_weight")
        vars(merged).update(
            {name: getattr(self, name) for name in kept},
            graph=Graph(links, tuple(self.graph.nodes[i] for i in firsts)),
            adjacency=A,
            magnitudes=magnitudes,
            node_weights=w,
            in_weights=v,
            constraints=Constraints.of(None, None if self.apart is None else groups[self.apart]),
            # Merging adds up to n terms twice over, before any sum that `rounding` covers.
            summands=2 * self.summands,
            rounding=2 * self.rounding,
        )
        return merged

    def summed_into(self, H: Sparse, *, from_groups: bool = False) -> tuple[Sparse, Sparse]:
        """AH and |A|H, or with `from_groups` HᵀAH and Hᵀ|A|H, in one pattern."""
        A, signed = self.adjacency, self.magnitudes is not self.adjacency
        # A product drops the entries that cancel. The magnitudes, as imaginary part, keep them.
        both: Any = A + self.magnitudes.astype(complex) * 1j if signed else A
        sums = both @ H if signed else RowBlocks(both) @ H
        if from_groups:
            sums = H.T.tocsr() @ sums
            sums = ((sums + sums.T.tocsr()) * 0.5).sorted_indices()
        return (sums.real, sums.imag) if signed else (sums, sums)

    @cached_property
    def summands(self) -> int:
        """The most terms that a sum over a row of B adds up."""
        return self.graph.n_nodes

    @cached_property
    def rounding(self) -> float:
        """A bound on the float64 error of ⟨B,Y⟩ for |Y| ≤ 1, summed row by row."""
        # Degrees, their total, a row's sum and the sum of rows each add up to n terms.
        return 4 * (self.summands + 4) * EPS * float(self.strengths.sum())

    def expected(self, vectors: Floats) -> Floats:
        """ρ (wvᵀ + vwᵀ)/2 times a vector or the columns of an n×p array."""
        w, v = self.node_weights, self.in_weights
        once = np.multiply.outer(w, self.penalty * (v @ vectors))
        if v is w:
            return np.asarray(once)
        return np.asarray((once + np.multiply.outer(v, self.penalty * (w @ vectors))) / 2)

    def product(self, vectors: Floats) -> Floats:
        """B times a vector or the columns of an n×p array, in O(edges) for each."""
        return np.asarray(self.adjacency @ vectors - self.expected(vectors))

    def objective(self, clusters: Clusters | Ints) -> float:
        """⟨B,HHᵀ⟩, in O(edges). Labels count from 0, and a node labelled −1 stands alone."""
        z = self.partition(clusters).labels
        adjacency = self.adjacency
        inside = np.repeat(z, np.diff(adjacency.indptr)) == z[adjacency.indices]
        W, V = np.bincount(z, self.node_weights), np.bincount(z, self.in_weights)
        return float(adjacency.data[inside].sum() - (self.penalty * W) @ V)

    def allows(self, clusters: Clusters | Ints) -> bool:
        """Whether the clusters meet the constraints."""
        return not self.constraints or self.constraints.allow(self.partition(clusters).labels)

    def partition(self, clusters: Clusters | Ints) -> Clusters:
        """The same clusters numbered without gaps, with one of its own for each outlier."""
        z = np.asarray(clusters.labels if isinstance(clusters, Clusters) else clusters)
        n = self.graph.n_nodes
        if z.shape != (n,) or z.dtype.kind not in "iu":
            raise InputError(
                f"The graph needs {n} integer labels, not {z.dtype} of shape {z.shape}."
            )
        if z.min() < 0 or z.max() >= n or not np.bincount(z).all():
            z = np.unique(np.where(z < 0, z.max() + np.cumsum(z < 0), z), return_inverse=True)[1]
        elif isinstance(clusters, Clusters):
            return clusters
        return Clusters(z.astype(np.int32))

    def gap_scale(self, lower: float, upper: float) -> float:
        # The optimum is 0 where one cluster is best, so a modularity below 0.01 counts as 0.01.
        return max(abs(lower), abs(upper), self.total_weight / 100)

    def __repr__(self) -> str:
        parts = [repr(self.graph), repr(self.model), f"resolution={self.resolution:.6g}"]
        if self.constraints:
            parts.append("constrained")
        return f"PartitionProblem({', '.join(parts)})"
