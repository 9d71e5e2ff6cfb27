"""`judge`: say how good a partition from elsewhere is."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from graphcert.problems.align import OUTLIER, NodeValues, node_labels
from graphcert.problems.blas import one_blas_pool
from graphcert.problems.convert import as_graph
from graphcert.problems.graph import GraphLike
from graphcert.problems.names import counted
from graphcert.problems.partition import Model, PartitionProblem
from graphcert.solvers.driver import Callback
from graphcert.solvers.local_search import Objective, search
from graphcert.solvers.local_search.climber import Climber
from graphcert.workflows.clustering.evidence import edge_units, weigh
from graphcert.workflows.clustering.ladder import fitted
from graphcert.workflows.clustering.naming import ByName
from graphcert.workflows.clustering.proving import beats, bounded, closed_form
from graphcert.workflows.clustering.request import Request, check_solver, checked
from graphcert.workflows.clustering.result import ClusterResult
from graphcert.workflows.clustering.wording import unproved


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Judgement(ClusterResult):
    """What is proved about labels that were given. They are renumbered, and otherwise unchanged.

    Attributes:
        better: Labels that score more under the same objective, if any were found.
    """

    better: ClusterResult | None = None

    @property
    def optimal(self) -> bool | None:
        """True if that is proved, False if better labels disprove it, and otherwise None."""
        return False if self.better else self.certified or None

    def facts(self) -> Mapping[str, str]:
        verdict = {True: "optimal", False: "not optimal", None: "may be optimal"}[self.optimal]
        facts = {"Verdict": verdict, **super().facts()}
        if self.better:
            facts["Better value"] = f"{self.better.value:.9g} ({self.better.status})"
        return facts

    def _verdict(self) -> str:
        if self.better is None:
            return super()._verdict()
        return (
            f"They are not the best: {counted(self.better.n_clusters, 'cluster')} that score "
            f"{self.better.value:.9g} were found{', and are optimal' * self.better.certified}."
        )

    def node_columns(self) -> Mapping[str, Any]:
        better = {"better_cluster": self.better.clusters.labels.tolist()} if self.better else {}
        return {**super().node_columns(), **better}

    def to_dict(self) -> dict[str, Any]:
        better = self.better.to_dict() if self.better else None
        return {"optimal": self.optimal, **super().to_dict(), "better": better}


@one_blas_pool
def judge(
    graph: GraphLike,
    labels: NodeValues,
    *,
    model: Model | None = None,
    resolution: float | None = None,
    bound: bool = True,
    solver: str | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Judgement:
    """Say whether labels are optimal, how far from it they can be, and offer better ones.

    The objective is plain modularity, which other tools maximise, unless another is given. Labels
    that nothing found beats there, but that the closed form cannot prove, are also tried under the
    objectives fitted to them; the result names the one that it speaks of.

    Args:
        labels: A label for each node, by position or by name; or sets of nodes; or an igraph
            clustering. A node labelled −1 is a cluster of its own.
        bound: If False, only look for better labels. The other arguments are `cluster`'s.
    """
    request = checked(Request(None, model, resolution, solver, seed, callback=callback), time_limit)
    check_solver(request, bound)
    problem = PartitionProblem(as_graph(graph), model or "modularity", resolution)
    names, numbers = ByName(problem.graph), node_labels(problem.graph, labels)
    clusters = names.restored(names.sorted(problem.partition(numbers).labels))
    alone = int((numbers == OUTLIER).sum())
    rules = (f"The label −1 puts a node in a cluster of its own: {counted(alone, 'node')}.",)
    given = best = unproved(problem, clusters, problem.objective(clusters), rules=rules[:alone])
    with suppress(KeyboardInterrupt):
        if bound and solver is None:
            given = best = closed_form(given, request)
        if not given.certified:
            best = _searched(given, problem, names, request)
        if bound and solver is None and not best.certified:
            if best is not given:
                best = closed_form(best, request)
            elif model is None and resolution is None:
                given = best = _under_fitted_objective(given, request)
        if bound and not best.certified and request.seconds_left > 0:
            best = bounded(best, names, request)
    beaten = beats(problem, best.value, given.value)
    given = replace(given, solution=best.solution, certified=best.certified and not beaten)
    return Judgement(
        **{field.name: getattr(given, field.name) for field in fields(given) if field.init},
        better=best if beaten else None,
    )


def _searched(
    given: ClusterResult, problem: PartitionProblem, names: ByName, request: Request
) -> ClusterResult:
    objective = Objective(
        names.graph.adjacency, names.sorted(problem.node_weights), problem.penalty
    )
    start = names.sorted(given.clusters.labels)
    found = names.restored(search(objective, request.seed, start=start, deadline=request.deadline))
    value = problem.objective(found)
    if not beats(problem, value, given.value):
        return given
    return replace(given, clusters=found, value=value)


def _under_fitted_objective(given: ClusterResult, request: Request) -> ClusterResult:
    """The labels as certified for a likelihood fitted to them, or else as they were."""
    graph, clusters = given.graph, given.clusters
    for base in (PartitionProblem(graph, "modularity"), PartitionProblem(graph, "planted")):
        climber = Climber(graph.adjacency, base.node_weights)
        components = climber.components
        evidence = weigh(
            climber.partition(clusters.labels), components, edge_units(graph, components)
        )
        if (multiple := fitted(base, evidence)) > 0:
            problem = PartitionProblem(graph, base.model, multiple * base.resolution)
            remark = (
                "This objective is fitted to the labels. Under plain modularity nothing better "
                "was found, but the closed form does not apply."
            )
            refitted = unproved(problem, clusters, problem.objective(clusters), (remark,))
            if (proved := closed_form(replace(refitted, notes=given.notes), request)).certified:
                return proved
    return given
