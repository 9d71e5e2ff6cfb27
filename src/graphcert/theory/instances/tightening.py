"""A graph with the optimum of the semidefinite tightening, and that over all partitions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from gmpy2 import mpq

from graphcert._support.arrays import Ints, frozen
from graphcert._support.errors import InputError, TooLargeError
from graphcert.graph_input import as_graph
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.problems.partition import Model, PartitionProblem
from graphcert.problems.solution import Solution
from graphcert.solving import solve
from graphcert.theory.exact import Matrix, Number, rational
from graphcert.theory.instances.base import Coverage, Rng
from graphcert.theory.instances.graphs import OnGraph, numbered
from graphcert.theory.intervals import Interval

# The best partition takes 3ⁿ/2 steps, which is about two seconds here.
MAX_ENUMERATED = 15
# The few graphs that need more iterations get a wider bracket.
MAX_ITERATIONS = 500


@dataclass(frozen=True, eq=False, repr=False)
class Tightening(OnGraph):
    """A graph, a model and a resolution: maximise ⟨B,Y⟩ over Y ⪰ 0, Y ≥ 0 and diag Y = 1.

    The search tries each graph with modularity at resolution 1, and with the planted model at a
    random density.
    """

    QUICK = Coverage(6, 6, 30)
    THOROUGH = Coverage(7, 7, 1000)
    RANDOM_NODES = (8, 11)

    model: Model
    resolution: Number

    @classmethod
    def of(cls, graph: GraphLike, model: Model = "modularity", resolution: Any = None) -> Self:
        """The model is "modularity" or "planted", with the resolutions of `PartitionProblem`."""
        if model not in ("modularity", "planted"):
            raise InputError(f"The model here is 'modularity' or 'planted', not {model!r}.")
        graph = numbered(as_graph(graph))
        if resolution is None:
            density = mpq(2 * graph.n_edges, graph.n_nodes**2)
            resolution = density if model == "planted" and density else 1
        case = cls(graph, model, rational(resolution, "The resolution"))
        # Posing the problem validates the resolution.
        return cls(graph, case.problem.model, case.resolution)

    @cached_property
    def B(self) -> Matrix:
        """A − γ ddᵀ/2m for modularity, and A − tJ for the planted model."""
        expected = (
            1 if self.model == "planted" else np.outer(self.d, self.d) / mpq(self.d.sum() or 1)
        )
        return frozen(np.asarray(self.adjacency - self.resolution * expected))

    @cached_property
    def problem(self) -> PartitionProblem:
        return PartitionProblem(self.graph, self.model, float(self.resolution))

    @cached_property
    def solution(self) -> Solution:
        return solve(self.problem, max_iterations=MAX_ITERATIONS)

    @cached_property
    def optimum(self) -> Interval:
        """The proved bracket on the tightening's optimum, widened for the rounding of B."""
        rounding = self.problem.rounding
        return Interval(self.solution.lower - rounding, self.solution.upper + rounding)

    def score(self, labels: Any) -> Number:
        """⟨B,HHᵀ⟩ for the partition in which node i is in the cluster `labels[i]`."""
        z = np.asarray(labels)
        return self.B[z == z[:, None]].sum()

    @cached_property
    def best_labels(self) -> Ints:
        """A partition of largest score, by dynamic programming over the sets of nodes."""
        if self.n > MAX_ENUMERATED:
            raise TooLargeError(f"Every partition is tried only on up to {MAX_ENUMERATED} nodes.")
        # A set is an integer whose binary digits mark its nodes.
        members = (np.arange(2**self.n)[:, None] >> np.arange(self.n) & 1) > 0
        as_one_cluster = [self.B[inside][:, inside].sum() for inside in members]
        best, first_cluster = [0] * len(members), [0] * len(members)
        for nodes in range(1, len(members)):
            lowest = nodes & -nodes
            best[nodes], first_cluster[nodes] = as_one_cluster[nodes], nodes
            rest = others = nodes ^ lowest
            while rest:
                if (value := as_one_cluster[nodes ^ rest] + best[rest]) > best[nodes]:
                    best[nodes], first_cluster[nodes] = value, nodes ^ rest
                rest = (rest - 1) & others
        labels, nodes = np.full(self.n, -1), len(members) - 1
        while nodes:
            labels[members[first_cluster[nodes]]] = labels.max() + 1
            nodes ^= first_cluster[nodes]
        return frozen(labels)

    @classmethod
    def marked(cls, graph: Graph, marks: Ints, rng: Rng) -> list[Self]:
        density = mpq(int(rng.integers(1, 10)), 10)
        return [cls(graph, "modularity", mpq(1)), cls(graph, "planted", density)]
