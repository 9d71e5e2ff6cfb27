"""The connected subgraph SDP of Aksoylar, Orecchia and Saligrama.

With a root r, degrees d_i, L_ij = (e_i − e_j)(e_i − e_j)ᵀ and τ = γ²/2,

    maximise ⟨C,M⟩   subject to   M ⪰ 0,  M ≥ 0,  tr M = 1,  Q_γ(M) ⪰ 0,
    Q_γ(M) = Σ_{ij∈E} M_ij L_ij − τ Σ_i d_i M_ii L_ri.

P is the adjoint of Q_γ, and λ_max(C + P(Y)) bounds the optimum for every Y ⪰ 0. The program is
posed on the root's component: elsewhere an edge forces M to 0, and a lone node is not connected.
"""

import math
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, Sparse, frozen
from graphcert._support.errors import InputError
from graphcert._support.validation import positive
from graphcert.graph_input import as_graph
from graphcert.graphs.align import NodeValues, node_numbers
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.problems.points import require_matrix_memory
from graphcert.problems.problem import Problem
from graphcert.problems.subgraph_objective import (
    LARGEST_ENTRY,
    Factored,
    SubgraphObjective,
    restricted,
    valid_factors,
    valid_matrix,
)

# Within these limits τ is an ordinary float64 number.
GAMMA_RANGE = (1e-50, 1e50)


class SubgraphProblem(Problem):
    """The SDP for a signal x ≥ 0 on the nodes, with C = xxᵀ, or for any symmetric C ≥ 0.

    Edge weights are ignored, with a note in `graph.notes`: the program counts edges.

    Args:
        C: A dense or a sparse matrix, in place of the signal.
        factors: An n×k array F ≥ 0 in place of the signal, for C = FFᵀ.

    Attributes:
        objective: C in the form in which it was given.
        root: The root's name; `root_position` is its row.
        gamma: The conductance asked of the subgraph; `tau` is γ²/2.
        signal: x for every node of the graph, or None for a general C.
    """

    kind = "subgraph"
    maximises = True
    root: Hashable
    root_position: int
    gamma: float
    tau: float
    signal: Floats | None
    objective: SubgraphObjective

    def __init__(
        self,
        graph: GraphLike,
        signal: NodeValues = None,
        *,
        root: Hashable,
        gamma: float,
        C: Any = None,
        factors: Any = None,
    ) -> None:
        graph = as_graph(graph).unweighted()
        gamma = positive(gamma, "gamma")
        if not GAMMA_RANGE[0] <= gamma <= GAMMA_RANGE[1]:
            raise InputError(f"gamma is {gamma:g}, but a conductance is usually from 0.01 to 1.")
        if sum(given is not None for given in (signal, C, factors)) != 1:
            raise InputError("Give either a signal, a matrix C or its factors, and only one.")
        position, objective = graph.position(root), None
        if signal is not None:
            signal = _valid_signal(graph, signal)
            objective = Factored(signal[:, None])
        elif factors is not None:
            objective = valid_factors(graph.n_nodes, factors)
        super().__init__(
            graph=graph,
            root=graph.nodes[position],
            root_position=position,
            gamma=gamma,
            tau=gamma * gamma / 2,
            signal=signal,
            objective=objective or valid_matrix(graph.n_nodes, C),
        )

    @property
    def default_solver(self) -> str:
        return "mirror-descent" if self.signal is None else "saddle"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"root": self.root, "gamma": self.gamma}

    @cached_property
    def C(self) -> Floats:
        """The objective's n×n matrix, built on demand unless it was given so."""
        if isinstance(self.objective, np.ndarray):
            return self.objective
        require_matrix_memory(self.graph.n_nodes)
        return frozen(self.objective.toarray())

    @cached_property
    def layers(self) -> tuple[Ints, Ints]:
        """The root's component in breadth-first order, and the hops from the root in that order."""
        from graphcert.graphs.search import breadth_first

        adjacency = self.graph.adjacency
        order, hops = breadth_first(adjacency.indptr, adjacency.indices, self.root_position)
        return frozen(order), frozen(hops)

    @cached_property
    def component(self) -> Ints:
        """The rows of the root's component, rising."""
        return frozen(np.sort(self.layers[0]))

    @cached_property
    def reachable_signal(self) -> Floats:
        """x on the root's component, and 0 elsewhere."""
        assert self.signal is not None
        rows = self.layers[0]
        if len(rows) == len(self.signal):
            return self.signal
        x = np.zeros_like(self.signal)
        x[rows] = self.signal[rows]
        return frozen(x)

    def times_C(self, V: Floats) -> Floats:
        """CV, without building C."""
        return np.asarray(self.objective @ V)

    def signal_at(self, m: Floats) -> Floats:
        """Cm/√(mᵀCm) on the root's component, for an m ≥ 0 on it. For C = xxᵀ this is x."""
        m, x = m / m.max(), np.zeros_like(m)
        x[self.component] = self.times_C(m)[self.component]
        return np.asarray(x / (math.sqrt(m @ x) or 1))

    @cached_property
    def first_signal(self) -> Floats:
        """`reachable_signal`, or for a general C the signal at equal masses."""
        if self.signal is not None:
            return self.reachable_signal
        masses = np.zeros(self.graph.n_nodes)
        masses[self.component] = 1
        return frozen(self.signal_at(masses))

    @cached_property
    def connected(self) -> "SubgraphProblem":
        """The same program on the nodes of `component` alone."""
        rows = self.component
        return self if len(rows) == self.graph.n_nodes else self.on_rows(rows)

    def on_rows(self, rows: Ints) -> "SubgraphProblem":
        """The program on the graph of these nodes, in their order. They must include the root."""
        graph = self.graph.subgraph(rows)
        objective, part = restricted(self.objective, rows), object.__new__(SubgraphProblem)
        # The data is valid already, and checking a dense C again would copy it.
        Problem.__init__(
            part,
            graph=graph,
            root=self.root,
            root_position=int(np.flatnonzero(rows == self.root_position)[0]),
            gamma=self.gamma,
            tau=self.tau,
            signal=None if self.signal is None else frozen(self.signal[rows]),
            objective=objective,
        )
        return part

    def Q(self, M: Floats, *, factored: bool = False) -> Sparse:
        """Q_γ(M), not grounded. If `factored`, the argument is V, n or n×k, and M = VVᵀ."""
        i, j = self.graph.edges
        nodes = np.arange(self.graph.n_nodes)
        if factored:
            V = M.reshape(len(M), -1)
            on_edges, on_diagonal = np.vecdot(V[i], V[j]), np.vecdot(V, V)
        else:
            on_edges, on_diagonal = (M[i, j] + M[j, i]) / 2, M.diagonal()
        star = -self.tau * self.graph.degrees * on_diagonal
        star[self.root_position] = 0
        # One Laplacian, of the graph's edges and the star's together.
        i, j = np.append(i, np.full_like(nodes, self.root_position)), np.append(j, nodes)
        weights = np.append(on_edges, star)
        degrees = np.bincount(i, weights, len(nodes)) + np.bincount(j, weights, len(nodes))
        return _symmetric(i, j, -weights, degrees.astype(np.float64))

    def P(self, Y: Floats, *, factored: bool = False) -> Sparse:
        """P(Y), with ⟨Q_γ(M),Y⟩ = ⟨P(Y),M⟩. If `factored`, the argument is F and Y = FFᵀ."""

        def squared_distances(i: Any, j: Any) -> Any:
            """⟨L_ij,Y⟩"""
            if factored:
                differences = np.atleast_2d((Y[i] - Y[j]).T).T
                return np.vecdot(differences, differences)
            return Y[i, i] + Y[j, j] - Y[i, j] - Y[j, i]

        i, j = self.graph.edges
        to_root = squared_distances(np.arange(self.graph.n_nodes), self.root_position)
        return _symmetric(
            i, j, squared_distances(i, j) / 2, -self.tau * self.graph.degrees * to_root
        )

    def __repr__(self) -> str:
        return f"SubgraphProblem({self.graph!r}, root={self.root!r}, gamma={self.gamma:g})"


def _symmetric(i: Ints, j: Ints, off_diagonal: Floats, diagonal: Floats) -> Sparse:
    nodes = np.arange(len(diagonal))
    entries = np.concatenate([off_diagonal, off_diagonal, diagonal])
    places = np.concatenate([i, j, nodes]), np.concatenate([j, i, nodes])
    return sparse.csr_array((entries, places), shape=(len(nodes), len(nodes)))


def _valid_signal(graph: Graph, signal: NodeValues) -> Floats:
    x = node_numbers(graph, signal, "the signal")
    if x.min() >= 0 and x.max() <= LARGEST_ENTRY:
        return frozen(x)
    wrong, fault, advice = next(
        case
        for case in (
            (np.isnan(x), "blank or NaN", "Fill in each blank; 0 means no signal."),
            (x < 0, "negative", "The program needs x ≥ 0: take the positive part, or shift it."),
            (x > LARGEST_ENTRY, f"infinite or above {LARGEST_ENTRY:g}", "Scale it down."),
        )
        if case[0].any()
    )
    raise InputError(
        f"The signal is {fault} at {wrong.sum():,} of {len(x):,} nodes, "
        f"first at {graph.nodes[int(wrong.argmax())]!r}. {advice}"
    )
