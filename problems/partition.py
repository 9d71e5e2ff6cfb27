"""The semidefinite tightening of graph partitioning.

    maximise ⟨B,Y⟩  subject to  Y ⪰ 0,  diag Y = 1,  Y ≥ 0,        B = A − ρ (wvᵀ + vwᵀ)/2

Every partition gives a feasible Y = HHᵀ, so the optimum bounds them all. A = (G + Gᵀ)/2, where G
holds the weight of the arcs from each node to each other, and an undirected edge is two arcs. With
T the total of G, which is 2m for m undirected edges:

    "modularity"   w = G1, v = Gᵀ1, ρ = γ/T   ⟨B,HHᵀ⟩/T is the modularity at resolution γ
    "barber"       the same, with each edge of a two-mode graph as one arc from side 0 to side 1
    "planted"      w = v = 1, ρ = t           the planted partition likelihood, or constant Potts
    "correlation"  w = v = 1, ρ = t, B_ii = 0 the signed weight inside clusters, less t for a pair

Nodes that must share a cluster add the constraint Y_ij = 1, and those that cannot add Y_ij = 0.
"""

from functools import cached_property
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Floats, Ints, Sparse, frozen
from graphcert._support.errors import InputError
from graphcert._support.memory import require_memory
from graphcert._support.validation import coefficient, positive
from graphcert.graph_input import as_graph
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.problems.pairs import Constraints, Pairs, constraints_on
from graphcert.problems.points import Clusters
from graphcert.problems.problem import Problem

Model: TypeAlias = Literal["modularity", "barber", "planted", "correlation"]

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

    Attributes:
        adjacency: A, symmetric, with sorted indices. It may be negative and have a diagonal.
        out_weights, in_weights: w and v, which are one array where they are equal.
        penalty: ρ.
        total_weight: T, with each weight counted by its size.
    """

    kind = "partition"
    maximises = True
    model: Model
    resolution: float
    adjacency: Sparse
    out_weights: Floats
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
    ) -> None:
        graph = as_graph(graph)
        constraints = constraints_on(graph, must_link, cannot_link)
        super().__init__(**_terms(graph, model, resolution), constraints=constraints)

    @classmethod
    def like(cls, problem: "PartitionProblem", **changes: Any) -> Self:
        """A problem of this class with another's graph, model, resolution and constraints.

        Args:
            changes: Arguments of the constructor that differ, or `constraints`.
        """
        constraints = changes.pop("constraints", problem.constraints)
        same = {"graph": problem.graph, "model": problem.model, "resolution": problem.resolution}
        arguments: dict[str, Any] = same | changes
        made = cls(**arguments)
        vars(made).update(constraints=constraints)
        return made

    def on_graph(self, graph: Graph) -> Self:
        return self.like(self, graph=graph, **self.parameters)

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
    def node_weights(self) -> Floats:
        return self.out_weights

    @property
    def default_solver(self) -> str:
        return "alm" if self.graph.n_nodes <= MAX_ALM_NODES else "low-rank"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"model": self.model, "resolution": self.resolution}

    @property
    def objective_name(self) -> str:
        return f"{_OBJECTIVE_NAMES[self.model]} {self.resolution:.4g}"

    @cached_property
    def B(self) -> Floats:
        """B as an n×n array, exactly symmetric."""
        n = self.graph.n_nodes
        require_memory(16 * n * n, f"The {n:,}×{n:,} matrix B", "Use the solver 'low-rank'.")
        w, v = self.out_weights, self.in_weights
        if v is w:
            dense = np.outer(-np.sqrt(self.penalty) * w, np.sqrt(self.penalty) * w)
        else:
            dense = np.outer(-self.penalty / 2 * w, v)
            dense += dense.T
        arcs = self.adjacency.tocoo()
        dense[arcs.row, arcs.col] += arcs.data
        if self.model == "correlation":
            np.fill_diagonal(dense, 0)
        return frozen(np.asarray(dense, np.float64))

    @cached_property
    def diagonal(self) -> Floats:
        """The diagonal of B."""
        expected = self.penalty * self.out_weights * self.in_weights
        return frozen(np.asarray(self.adjacency.diagonal() - expected))

    @cached_property
    def strengths(self) -> Floats:
        """The row sums of |A| + (A − B): the scale of each row of B, and 0 only for a zero row."""
        graph, ones = self.graph, np.ones(self.graph.n_nodes)
        plain = self.adjacency is graph.adjacency and not graph.is_signed
        sizes = graph.degrees if plain else abs(self.adjacency) @ ones
        return frozen(np.asarray(sizes + self.expected(ones)))

    @cached_property
    def rounding(self) -> float:
        """A bound on the float64 error of ⟨B,Y⟩ for |Y| ≤ 1, summed row by row."""
        # Degrees, their total, a row's sum and the sum of rows each add up to n terms.
        return 4 * (self.graph.n_nodes + 4) * EPS * float(self.strengths.sum())

    def expected(self, vectors: Floats) -> Floats:
        """ρ (wvᵀ + vwᵀ)/2 times a vector or the columns of an n×p array."""
        w, v = self.out_weights, self.in_weights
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
        W, V = np.bincount(z, self.out_weights), np.bincount(z, self.in_weights)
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
        return f"PartitionProblem({self.graph!r}, {self.model!r}, resolution={self.resolution:.6g})"


def default_model(graph: Graph) -> Model:
    """The model that a graph of this kind gets unless another is asked for."""
    if graph.is_signed:
        return "correlation"
    return "modularity" if graph.sides is None else "barber"


def _terms(graph: Graph, model: Model | None, resolution: float | None) -> dict[str, Any]:
    """The attributes that define B."""
    model = _valid_model(graph, model)
    G, n = _arcs(graph, model), graph.n_nodes
    if G is graph.adjacency:
        A, w, v = G, graph.degrees, graph.degrees
    else:
        A = (G + G.T.tocsr()) * 0.5
        w, v = frozen(np.asarray(G @ np.ones(n))), frozen(np.asarray(G.T @ np.ones(n)))
        v = w if np.array_equal(w, v) else v
    if G.nnz and (graph.is_weighted or G is not graph.adjacency):
        coefficient(max(G.data.max(), -G.data.min()), "The largest edge weight")
    if model == "correlation":
        resolution = 0.0 if resolution in (None, 0) else positive(resolution, "The threshold")
        A = A - sparse.diags_array(A.diagonal())
        total = float(np.abs(A.data).sum())
        # A node is not a pair, so it pays no threshold.
        A = sparse.csr_array(A + sparse.diags_array(np.full(n, resolution)))
    else:
        total = float(w.sum())
        if resolution is None:
            resolution = total / n**2 if model == "planted" and total else 1.0
        resolution = positive(resolution, "The resolution")
    coefficient(max(resolution, 1), "The resolution")
    if by_size := model in ("planted", "correlation"):
        w = v = frozen(np.ones(n))
    for array in (A.data, A.indices, A.indptr):
        frozen(array)
    return {
        "graph": graph,
        "model": model,
        "resolution": resolution,
        "adjacency": A,
        "out_weights": w,
        "in_weights": v,
        "penalty": resolution if by_size else resolution / (total or 1),
        "total_weight": total,
    }


def _valid_model(graph: Graph, model: Model | None) -> Model:
    if model is None:
        return default_model(graph)
    if model not in get_args(Model):
        raise InputError(
            f"The model must be 'modularity', 'barber', 'planted' or 'correlation', not {model!r}."
        )
    if model != "correlation" and graph.is_signed:
        raise InputError(f"The model {model!r} takes no negative weights. Use 'correlation'.")
    if model == "barber" and graph.sides is None:
        raise InputError(
            "The model 'barber' needs a two-mode graph. Say that it is one with --two-mode or "
            "as_graph(graph, two_mode=True)."
        )
    return model


def _arcs(graph: Graph, model: Model) -> Sparse:
    """G."""
    G = graph.adjacency if graph.arcs is None else graph.arcs
    if model != "barber":
        return G
    first = sparse.diags_array(np.asarray(graph.sides == 0, np.float64))
    return sparse.csr_array(first @ (G + G.T if graph.keeps_directions else G)).sorted_indices()
