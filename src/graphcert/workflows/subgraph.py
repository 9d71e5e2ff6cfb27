"""Find a connected set of high values round a root, and bound what any such set can score."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.blas import one_blas_thread
from graphcert._support.deadline import Deadline
from graphcert._support.errors import InputError
from graphcert._support.figures import at_least, interval
from graphcert._support.interrupts import finished
from graphcert._support.text import counted
from graphcert._support.validation import valid_seed
from graphcert.certificates.subgraph.witnesses import RankOne
from graphcert.graph_input import as_graph
from graphcert.graphs.align import NodeValues, with_named_nodes
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.problems.solution import Solution, Status
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.solvers.connected_sets import best_set
from graphcert.solvers.driver import Callback
from graphcert.solvers.rounding import ConnectedSet, round_masses
from graphcert.solving import solve
from graphcert.workflows.result import Group, Result

# A bracket this near 0 cannot be narrowed in float64.
NEGLIGIBLE = 1e-240


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SubgraphResult(Result):
    """The answer of `subgraph`: a set of conductance γ or more, and a bound on all such sets.

    The highest score of such a set lies between `score` and `upper`.

    Attributes:
        solution: The run that proved the SDP's bracket. `status` speaks of that, not of the set.
        best: The best set that was found. Maximum flows have checked its conductance.
        rounded: The SDP's point, rounded as it is. Its conductance is often below γ.
        notes: The rules that were applied to the input.
    """

    problem: SubgraphProblem
    solution: Solution
    best: ConnectedSet
    rounded: ConnectedSet
    notes: tuple[str, ...] = ()
    graph: Graph = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "graph", self.problem.graph)

    @property
    def nodes(self) -> tuple[Hashable, ...]:
        """The set, in the order in which it grew from the root."""
        return self.best.nodes

    @property
    def score(self) -> float:
        """(Σ_{i∈S} x_i)²/|S|"""
        return self.best.score

    @property
    def conductance(self) -> float:
        """The largest γ at which the set meets constraint (4); infinite for the root alone."""
        return self.best.conductance

    @property
    def status(self) -> Status:
        return self.solution.status

    @property
    def lower(self) -> float:
        return self.solution.lower

    @property
    def upper(self) -> float:
        """No set that holds the root and has conductance γ or more scores above this."""
        return self.solution.upper

    @property
    def gap(self) -> float:
        return self.solution.gap

    @cached_property
    def masses(self) -> dict[Hashable, float]:
        """√M_ii for each node: its share in the SDP's point, and 0 off the root's component."""
        masses = cast(RankOne, self.solution.primal).masses
        return dict(zip(self.graph.nodes, masses.tolist(), strict=True))

    def facts(self) -> Mapping[str, str]:
        return {
            "Root": str(self.problem.root),
            "Gamma": f"{self.problem.gamma:g}",
            "Nodes": f"{len(self.nodes):,} of {self.graph.n_nodes:,}",
            "Score": f"{self.score:,.8g}",
            "Conductance": f"{self.conductance:.4g}",
            "Best possible score": interval(self.score, self.upper),
            "SDP status": self.status,
            "SDP bracket": interval(self.lower, self.upper),
            "SDP gap": at_least(self.gap, 2),
        }

    def explain(self) -> str:
        gamma = f"{self.problem.gamma:g}"
        sentences = [
            f"Proved: the set holds the root and has conductance {gamma} or more, and no such set "
            f"scores above {at_least(self.upper)}, the SDP's bound.",
            f"The proof rests on maximum flows, and on {self.solution.basis}.",
        ]
        if 0 < self.upper < NEGLIGIBLE and self.status != "optimal":
            sentences.append(
                "That is too near 0 for floating point to narrow: the signal is tiny, or too far "
                "from the root for this gamma."
            )
        elif self.status != "optimal":
            sentences.append(self.solution.message)
        if self.upper > 0:
            share = math.floor(1000 * self.score / self.upper) / 10
            sentences.append(f"So the set scores at least {share:g}% of the best.")
        if len(self.nodes) == 1 < len(self.rounded.nodes):
            sentences.append("No larger set was found to do better; a smaller gamma allows more.")
        sentences.append("None of this says that the set is more than chance; `scan` tests that.")
        return " ".join(sentences)

    def groups(self) -> Sequence[Group]:
        figures = f"{counted(len(self.nodes), 'node')}, score {self.score:,.8g}"
        return [Group("Connected set", figures, self.nodes)]

    def node_columns(self) -> Mapping[str, Sequence[Any]]:
        selected = np.zeros(self.graph.n_nodes, bool)
        selected[self.best.positions] = True
        return {"selected": selected.tolist(), "mass": list(self.masses.values())}

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "lower": self.lower,
            "upper": self.upper,
            "gap": self.gap,
            "root": self.problem.root,
            "gamma": self.problem.gamma,
            "nodes": list(self.nodes),
            "score": self.score,
            "conductance": self.conductance if math.isfinite(self.conductance) else None,
            "meets_constraint": self.best.meets_constraint,
            "rounded_nodes": list(self.rounded.nodes),
            "solver": self.solution.solver,
            "basis": self.solution.basis,
            "explanation": self.explain(),
            "notes": list(self.notes),
            "masses": dict(self.masses),
        }

    def __repr__(self) -> str:
        size = counted(len(self.nodes), "node")
        return f"SubgraphResult({size}, score {self.score:.8g}, SDP {self.status})"


@one_blas_thread
def subgraph(
    graph: GraphLike,
    signal: NodeValues = None,
    *,
    root: Hashable,
    gamma: float,
    cases: NodeValues = None,
    population: NodeValues = None,
    expected: NodeValues = None,
    solver: str | None = None,
    tol: float = 1e-6,
    seed: int = 0,
    time_limit: float | None = None,
    callback: Callback | None = None,
    **options: Any,
) -> SubgraphResult:
    """Find a set of conductance γ or more that scores high, and bound all such sets by the SDP.

    Args:
        signal: A number ≥ 0 for each node: an array, a dict or series, or an attribute's name.
        root: The node that the set must hold.
        gamma: The conductance asked of the set. A smaller one lets it reach further.
        cases: Counts in place of a signal, with `population` or `expected`, as `scan` takes them.
            The signal is then the positive part of the Poisson deviance residuals.
        solver: "saddle" (the default), "mirror-descent", "scs" or "clarabel".
        tol: The proved relative gap of the SDP at which to stop.
        time_limit: Seconds after which to return the best bound so far.
        callback: Called with the `Progress` after each check.
        options: Passed on to `solve`.
    """
    deadline = Deadline(time_limit)
    counts = {"cases": cases, "population": population, "expected": expected}
    graph, signal, rules = _signal(as_graph(graph), signal, counts)
    problem = SubgraphProblem(graph, signal, root=root, gamma=gamma)
    found = best_set(problem, valid_seed(seed), deadline.share(1 / 2))
    options |= {"tol": tol, "time_limit": deadline.time_limit, "callback": callback, "seed": seed}
    work = partial(solve, problem, solver, **options)
    return finished(work, partial(_result, problem, found, rules))


def _signal(
    graph: Graph, signal: NodeValues, counts: Mapping[str, NodeValues]
) -> tuple[Graph, NodeValues, tuple[str, ...]]:
    """The graph with any nodes that only the data names, the signal, and the rules applied."""
    given = {name for name, column in {"signal": signal, **counts}.items() if column is not None}
    if given == {"signal"}:
        return with_named_nodes(graph, signal), signal, ()
    if given not in ({"cases", "population"}, {"cases", "expected"}):
        raise InputError(
            "Give a signal (--value) alone, or cases with either population or expected. "
            f"Got {' and '.join(sorted(given)) or 'none of them'}."
        )
    from graphcert.scan_statistic.inputs import read_data

    graph, model, rules, *_ = read_data(graph, counts, "poisson")
    # In sorted order, the totals round alike however the nodes were listed.
    rows = np.lexsort((model.observed, model.exposure))
    model = replace(model, observed=model.observed[rows], exposure=model.exposure[rows])
    residuals: Floats = np.empty(len(rows))
    residuals[rows] = model.residuals(model.observed)
    rule = "The signal is each node's deviance residual, or 0 if its cases are not above expected."
    return graph, np.maximum(residuals, 0), (*rules, rule)


def _result(
    problem: SubgraphProblem, found: ConnectedSet, rules: tuple[str, ...], solution: Solution
) -> SubgraphResult:
    rounded = round_masses(problem, cast(RankOne, solution.primal).m)
    is_better = rounded.meets_constraint and rounded.score > found.score * (1 + 1e-12)
    notes = (*problem.graph.notes, *rules)
    if apart := problem.graph.n_nodes - len(problem.layers[0]):
        notes += (f"Left out {counted(apart, 'node')} that no path joins to the root.",)
    best = rounded if is_better else found
    return SubgraphResult(
        problem=problem, solution=solution, best=best, rounded=rounded, notes=notes
    )
