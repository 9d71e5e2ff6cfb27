"""Program (2) of Chen, Sanghavi and Xu:

    minimise ‖Y‖_* + ‖C∘S‖₁   subject to   Y + S = A,   0 ≤ Y ≤ 1.

A is the adjacency matrix with a_ii = 1, and C is c_A on its ones and c_Ac on its zeros. With
λ = c_A + c_Ac, t = c_Ac/λ and B = λ(A − tJ), the objective on the box is ⟨C,A⟩ − ⟨B,Y⟩ + ‖Y‖_*.
So t is the density above which a set pays as a cluster, and λ weighs the data against the rank.

With a weight W_ij for each pair, C and B are multiplied by W entry by entry, so an unobserved pair,
of weight 0, costs nothing. Constraints narrow the box: Y_ij = 1 for nodes that must link, Y_ij = 0
for those that cannot, and Y_ii = 1 for both, so that no node in a constraint is an outlier.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Bools, Floats, Ints, Sparse, entry_rows, frozen
from graphcert._support.errors import InputError
from graphcert._support.validation import coefficient
from graphcert.graph_input import as_graph
from graphcert.graphs.align import OUTLIER
from graphcert.graphs.graph import GraphLike
from graphcert.problems.node_input import Pairs
from graphcert.problems.pair_weights import PairWeights, pair_weights_on
from graphcert.problems.pairs import Constraints, constraints_on
from graphcert.problems.points import Clusters, by_falling_size, require_matrix_memory
from graphcert.problems.problem import Problem
from graphcert.problems.weights import Weights, estimated_weights, inner_edges

# Where the optimum is Y = 0, the objective less its constant is 0 and no relative gap could be
# met. That part is never measured as smaller than this share of the constant.
LEAST_SHARE = 1e-5


class Box(NamedTuple):
    """The least and the greatest value of each entry of Y, as n×n arrays or as one for all."""

    floor: Any = False
    ceiling: Any = True

    @classmethod
    def of(cls, constraints: Constraints, n: int) -> "Box":
        if not constraints:
            return cls()
        require_matrix_memory(n)
        groups, allowed = constraints.groups(n), np.ones((n, n), bool)
        if constraints.apart is not None:
            a, b = groups[constraints.apart].T
            allowed[a, b] = allowed[b, a] = False
        floor = (groups[:, None] == groups) & _named(constraints, n)
        return cls(frozen(floor), frozen(allowed[np.ix_(groups, groups)]))

    @property
    def fixed(self) -> Any:
        return np.equal(self.floor, self.ceiling)

    def clip(self, Y: Floats, out: Floats | None = None) -> Floats:
        return np.asarray(np.clip(Y, self.floor, self.ceiling, out=out))


class ClusteringProblem(Problem):
    """Program (2) on a graph, whose edge weights are ignored.

    Args:
        c_edge: c_A, the price of an edge that no cluster holds.
        c_non_edge: c_Ac, the price of a missing edge inside a cluster.
        n_clusters: Helps to estimate the weights where neither is given. It is no constraint.
        pair_weights: How much each pair counts: an n×n matrix or mask in the order of the nodes,
            or pairs with weights in any form that `as_graph` takes. A pair not listed counts 1.
        unobserved: Pairs of nodes of weight 0.
        must_link, cannot_link: Pairs of nodes that must, or cannot, share a cluster.

    Attributes:
        pair_weights: W, or None if every pair has the weight 1.
    """

    kind = "clustering"
    maximises = False
    c_edge: float
    c_non_edge: float
    pair_weights: Floats | None
    constraints: Constraints

    def __init__(
        self,
        graph: GraphLike,
        c_edge: float | None = None,
        c_non_edge: float | None = None,
        *,
        n_clusters: int | None = None,
        pair_weights: PairWeights = None,
        unobserved: Pairs = None,
        must_link: Pairs = None,
        cannot_link: Pairs = None,
    ) -> None:
        graph = as_graph(graph).unweighted()
        if (c_edge is None) != (c_non_edge is None):
            raise InputError("Give both c_edge and c_non_edge, or neither to have them estimated.")
        W = pair_weights_on(graph, pair_weights, unobserved)
        constraints = constraints_on(graph, must_link, cannot_link)
        if c_edge is None:
            c_edge, c_non_edge = estimated_weights(graph, W, n_clusters=n_clusters)
        super().__init__(
            graph=graph,
            c_edge=coefficient(c_edge, "c_edge"),
            c_non_edge=coefficient(c_non_edge, "c_non_edge"),
            pair_weights=W,
            constraints=constraints,
        )

    @classmethod
    def like(cls, problem: "ClusteringProblem", **changes: Any) -> Self:
        """A problem of this class with another's data, but for `changes`, which are not checked."""
        names = "graph", "c_edge", "c_non_edge", "pair_weights", "constraints"
        made = object.__new__(cls)
        Problem.__init__(made, **{name: getattr(problem, name) for name in names} | changes)
        return made

    def with_weights(self, weights: Weights) -> Self:
        """The same problem with another c_A and c_Ac."""
        checked = {name: coefficient(value, name) for name, value in weights._asdict().items()}
        return self.like(self, **checked)

    @cached_property
    def unconstrained(self) -> Self:
        """The problem without its constraints, whose optimum is no higher."""
        return self.like(self, constraints=Constraints())

    def require_uniform(self, task: str) -> None:
        """Refuse what is defined only where all pairs are alike."""
        if self.pair_weights is not None:
            raise InputError(f"{task} cannot take pair_weights or unobserved pairs.")
        if self.constraints:
            raise InputError(f"{task} cannot take must_link, cannot_link or fixed labels.")

    @property
    def together(self) -> Ints | None:
        """A group for each node, which no clustering may split."""
        return self.constraints.together

    @property
    def apart(self) -> Ints | None:
        """The k×2 pairs of nodes that cannot share a cluster."""
        return self.constraints.apart

    @property
    def weights(self) -> Weights:
        return Weights(self.c_edge, self.c_non_edge)

    @property
    def parameters(self) -> dict[str, Any]:
        return self.weights._asdict()

    @property
    def objective_name(self) -> str:
        cost = "cost" if self.pair_weights is None else "pair-weighted cost"
        return (
            f"{cost} under program (2) with c_edge = {self.c_edge:.4g} "
            f"and c_non_edge = {self.c_non_edge:.4g}"
        )

    @property
    def scale(self) -> float:
        """λ = c_A + c_Ac."""
        return self.c_edge + self.c_non_edge

    @property
    def threshold(self) -> float:
        """t = c_Ac/λ."""
        return self.c_non_edge / self.scale

    @property
    def usual_weight(self) -> float:
        """The median of the pairs' weights above 0, which is also the weight of the diagonal."""
        return 1.0 if self.pair_weights is None else float(self.pair_weights[0, 0])

    @property
    def c_diagonal(self) -> float:
        """C_ii, the price of leaving a node out of all clusters."""
        return self.c_edge * self.usual_weight

    @cached_property
    def constant(self) -> float:
        """⟨C,A⟩, the objective at Y = 0."""
        if self.pair_weights is None:
            return self.c_edge * (self.graph.adjacency.nnz + self.graph.n_nodes)
        return self.c_edge * _total(self.pair_weights[self.A > 0])

    @cached_property
    def A(self) -> Floats:
        """The dense adjacency matrix, with ones on its diagonal."""
        return frozen(self.by_entry(1.0, 0.0))

    @cached_property
    def B(self) -> Floats:
        """λW∘(A − tJ): c_A on the ones of A and −c_Ac on its zeros, times the weights."""
        return self._weighted(self.by_entry(self.c_edge, -self.c_non_edge))

    @cached_property
    def C(self) -> Floats:
        """c_A on the ones of A and c_Ac on its zeros, times the weights."""
        return self._weighted(self.by_entry(self.c_edge, self.c_non_edge))

    def _weighted(self, entries: Floats) -> Floats:
        if self.pair_weights is not None:
            entries *= self.pair_weights
        return frozen(entries)

    @cached_property
    def links(self) -> tuple[Sparse, float]:
        """A sparse S, and ρ ≥ 0, such that B = λ(S − ρJ) off the diagonal."""
        W, t = self.pair_weights, self.threshold
        if W is None:
            return self.graph.adjacency, t
        # Pairs of the commonest kind, unobserved or of the usual weight, are left out of S.
        mostly_observed = np.sum(self.usual_weight == W) > np.sum(W == 0)
        rho = t * self.usual_weight if mostly_observed else 0.0
        S = W * (self.A - t) + rho
        np.fill_diagonal(S, 0)
        return sparse.csr_array(S), float(rho)

    @cached_property
    def held(self) -> Bools:
        """The nodes that a constraint names."""
        return frozen(_named(self.constraints, self.graph.n_nodes))

    @cached_property
    def box(self) -> Box:
        """0 ≤ Y ≤ 1, narrowed by the constraints."""
        return Box.of(self.constraints, self.graph.n_nodes)

    def allows(self, clusters: Clusters) -> bool:
        """Whether these clusters meet the constraints."""
        z = clusters.labels
        return not self.constraints or (self.constraints.allow(z) and z[self.held].min() >= 0)

    def feasible(self, clusters: Clusters) -> Clusters:
        """These clusters, or if they break a constraint, some near them that do not."""
        if self.allows(clusters):
            return clusters
        z, n = clusters.labels, self.graph.n_nodes
        left_out = z == OUTLIER
        z = self.constraints.imposed_on(np.where(left_out, n + np.arange(n), z))
        return Clusters(by_falling_size(np.where(left_out & ~self.held, OUTLIER, z)))

    def by_entry(self, on_ones: float, on_zeros: float) -> Floats:
        """A new n×n array with one value on the ones of A and another on its zeros."""
        n, adjacency = self.graph.n_nodes, self.graph.adjacency
        require_matrix_memory(n)
        entries = np.full((n, n), on_zeros)
        entries[entry_rows(adjacency), adjacency.indices] = on_ones
        np.fill_diagonal(entries, on_ones)
        return entries

    def objective(self, Y: Floats) -> float:
        """‖Y‖_* + ‖C∘(A − Y)‖₁ as printed, for any Y, feasible or not."""
        return float(np.linalg.norm(Y, "nuc") + np.abs(self.C * (self.A - Y)).sum())

    def clustering_objective(self, clusters: Clusters) -> float:
        """The objective at Y = HHᵀ, where ‖Y‖_* is the number of clustered nodes."""
        clustered = int(clusters.sizes.sum())
        if (W := self.pair_weights) is not None:
            S = self.A - clusters.matrix()
            edges_left_out, edges_missing = _total(W[S > 0]), _total(W[S < 0])
        else:
            agreeing = 2 * inner_edges(self.graph, clusters) + clustered
            edges_left_out = self.graph.adjacency.nnz + self.graph.n_nodes - agreeing
            edges_missing = int(clusters.sizes @ clusters.sizes) - agreeing
        return clustered + self.c_edge * edges_left_out + self.c_non_edge * edges_missing

    def gap_scale(self, lower: float, upper: float) -> float:
        """The smaller of the objective with and without its constant, which would flatter."""
        return min(upper, max(abs(self.constant - upper), LEAST_SHARE * self.constant))

    def __repr__(self) -> str:
        parts = [repr(self.graph), f"c_edge={self.c_edge:.6g}", f"c_non_edge={self.c_non_edge:.6g}"]
        if self.pair_weights is not None:
            parts.append("with pair weights")
        if self.constraints:
            parts.append("with constraints")
        return f"{type(self).__name__}({', '.join(parts)})"


class BestClusteringProblem(ClusteringProblem):
    """The clustering of least cost, where `ClusteringProblem` allows any Y in the box."""

    kind = "best-clustering"

    @property
    def default_solver(self) -> str:
        return "closed-form"


def _named(constraints: Constraints, n: int) -> Bools:
    """The nodes that must link with another, or whose group cannot link with another."""
    groups = constraints.groups(n)
    named = np.bincount(groups) > 1
    if constraints.apart is not None:
        named[groups[constraints.apart]] = True
    return np.asarray(named[groups])


def _total(values: Floats) -> float:
    """The sum, rounded only once."""
    return math.fsum(values.tolist())
