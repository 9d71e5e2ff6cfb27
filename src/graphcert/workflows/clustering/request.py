"""What a caller asks of `cluster` or `judge`, checked once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from graphcert._support.arrays import Ints
from graphcert._support.errors import InputError
from graphcert.graphs.graph import Graph
from graphcert.graphs.node_order import NodeOrder
from graphcert.graphs.ordered_graph import in_structural_order
from graphcert.problems.partition import Model
from graphcert.problems.points import by_falling_size
from graphcert.programs import PROGRAMS
from graphcert.solvers.driver import Callback
from graphcert.solvers.selection.preferences import Preferences


@dataclass(frozen=True, kw_only=True)
class Request(Preferences):
    """The caller's preferences for the labels, and for their proof.

    Attributes:
        bound: Whether to prove anything.
        cuts: If False, the bound is that of the plain tightening.
        solver: The solver of the bound, if the caller named one.
        fixed: The labels that the caller fixed, by node. They are among the `constraints`.
        pair_weights, unobserved: For program (2), as the caller gave them.
    """

    bound: bool = True
    cuts: bool = True
    solver: str | None = None
    callback: Callback | None = None
    fixed: Mapping[Hashable, Hashable] = field(default_factory=dict)
    pair_weights: Any = None
    unobserved: Any = None

    @property
    def uses_alm(self) -> bool:
        """Whether program (2) is left to its default solver."""
        return self.solver is None or self.solver.lower() == "alm"

    def check_solver(self, kind: str) -> None:
        """Refuse a solver that this kind of program does not have, or that would never be run."""
        if self.solver is not None:
            PROGRAMS[kind].solver_named(self.solver)
            if not self.bound:
                raise InputError(
                    "A solver only computes the bound; give no solver, or keep the bound."
                )

    def in_order_of(
        self, graph: Graph, labels: Ints | None = None
    ) -> tuple[NodeOrder, Graph, Self]:
        """The structural order, and the graph and this request in it.

        All work is done in that order, so that no node's name or position decides anything.

        Args:
            labels: Those from 0 that the work is about, if any.
        """
        groups = self.constraints.groups(graph.n_nodes) if self.constraints else None
        groupings = [each for each in (groups, self.start, labels) if each is not None]
        order, ordered = in_structural_order(graph, groupings, self.constraints.apart)
        start = None if self.start is None else by_falling_size(order.ordered(self.start))
        constraints = self.constraints.reordered(order.rows)
        return order, ordered, replace(self, constraints=constraints, start=start)


def with_threshold(
    model: Model | None, resolution: float | None, threshold: float | None
) -> tuple[Model | None, float | None]:
    """The model and its resolution. A threshold is the resolution of the correlation model."""
    if threshold is None:
        return model, resolution
    if model not in (None, "correlation") or resolution is not None:
        raise InputError(
            "A threshold belongs to the model 'correlation', and takes the place of a resolution."
        )
    return "correlation", threshold
