"""`judge`: say how good a partition from elsewhere is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from graphcert._support.arrays import Ints
from graphcert._support.blas import one_blas_thread
from graphcert._support.deadline import Deadline
from graphcert._support.errors import InputError
from graphcert._support.interrupts import Interrupted, finished
from graphcert._support.text import counted, quoted
from graphcert.graph_input import as_graph
from graphcert.graphs.align import OUTLIER, NodeValues, cluster_names, is_label_one, node_labels
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.problems.models import valid_model
from graphcert.problems.node_input import Pairs
from graphcert.problems.pairs import Constraints, constraints_on
from graphcert.problems.partition import Model, PartitionProblem
from graphcert.problems.points import Clusters, by_falling_size
from graphcert.solvers.driver import Callback
from graphcert.solvers.leiden import Objective, search
from graphcert.solvers.leiden.runs import Leiden
from graphcert.solvers.selection.budget import search_budgets
from graphcert.solvers.selection.resolution_search import fitted_problems
from graphcert.workflows.clustering import bounding
from graphcert.workflows.clustering.answer import Answer
from graphcert.workflows.clustering.explanation import explanation
from graphcert.workflows.clustering.proving import Prover
from graphcert.workflows.clustering.request import Request, with_threshold
from graphcert.workflows.clustering.result import ClusterResult

FITTED = (
    "This objective is fitted to the labels. Under plain modularity nothing better was found, but "
    "the closed form does not apply."
)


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

    def explain(self) -> str:
        if (better := self.better) is None:
            return explanation(self)
        found = f"{counted(better.n_clusters, 'cluster')} that score {better.value:.9g} were found"
        optimal = ", and are optimal" if better.certified else ""
        return explanation(self, f"They are not the best: {found}{optimal}.")

    def node_columns(self) -> Mapping[str, Any]:
        better = {"better_cluster": self.better.clusters.labels.tolist()} if self.better else {}
        return {**super().node_columns(), **better}

    def to_dict(self) -> dict[str, Any]:
        better = self.better.to_dict() if self.better else None
        return {"optimal": self.optimal, **super().to_dict(), "better": better}


@one_blas_thread
def judge(
    graph: GraphLike,
    labels: NodeValues,
    *,
    model: Model | None = None,
    resolution: float | None = None,
    threshold: float | None = None,
    must_link: Pairs = None,
    cannot_link: Pairs = None,
    fixed: NodeValues = None,
    bound: bool = True,
    solver: str | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Judgement:
    """Say whether labels are optimal, how far from it they can be, and offer better ones.

    The objective is plain modularity, which other tools maximise, unless another is given or the
    graph is two-mode or signed. Labels that nothing found beats there, but that the closed form
    cannot prove, are also tried under the objectives fitted to them; the result names the one that
    it speaks of. Labels that break a constraint are refused.

    Args:
        labels: A label for each node, by position or by name; or sets of nodes; or an igraph
            clustering. A node labelled −1 is a cluster of its own, unless all the others are
            labelled 1.
        bound: If False, only look for better labels. The other arguments are `cluster`'s.
    """
    model, resolution = with_threshold(model, resolution, threshold)
    request = Request(
        model=model,
        resolution=resolution,
        seed=seed,
        deadline=Deadline(time_limit),
        bound=bound,
        solver=solver,
        callback=callback,
    )
    request.check_solver("partition")
    graph = as_graph(graph)
    numbers = node_labels(graph, labels)
    if OUTLIER in numbers and is_label_one(cluster_names(graph, labels, numbers)):
        numbers = numbers + 1
    alone = int((numbers == OUTLIER).sum())
    notes = graph.notes
    if alone:
        notes += (f"The label −1 puts a node in a cluster of its own: {counted(alone, 'node')}.",)
    constraints = constraints_on(graph, must_link, cannot_link, fixed)
    valid_model(graph, model)
    request = replace(request, constraints=constraints)
    order, ordered, request = request.in_order_of(graph, numbers - OUTLIER)
    problem = PartitionProblem(ordered, model, resolution).under(request.constraints)
    clusters = problem.partition(by_falling_size(order.ordered(numbers)))
    _require_allowed(graph, constraints, order.restored(clusters.labels))

    def judgement(prover: Prover) -> Judgement:
        judged = PartitionProblem(graph, prover.problem.model, prover.problem.resolution)
        judged = judged.under(constraints)
        remarks = prover.caveats() if prover.problem is problem else [FITTED, *prover.caveats()]
        shared: dict[str, Any] = {"graph": graph, "problem": judged, "seed": seed}
        shared |= {"remarks": tuple(remarks), "notes": notes}
        answer, better = prover.answer.restored(order, judged), None
        if prover.answer.clusters is not clusters:
            better = ClusterResult(**shared, **answer._asdict())
            given = Answer(clusters, problem.objective(clusters)).restored(order, judged)
            answer = given._replace(solution=answer.solution)
        names = cluster_names(graph, labels, answer.clusters.labels)
        return Judgement(**shared, **answer._asdict(), better=better, cluster_names=names)

    return finished(lambda: _challenged(problem, clusters, request), judgement)


def _require_allowed(graph: Graph, constraints: Constraints, labels: Ints) -> None:
    faults = ("part {} and {}, which must link", "join {} and {}, which cannot link")
    for pairs, fault in zip(constraints.broken_by(labels), faults, strict=True):
        if len(pairs):
            names = (quoted(graph.nodes[i]) for i in pairs[0].tolist())
            raise InputError(f"The labels {fault.format(*names)}.")


def _challenged(problem: PartitionProblem, clusters: Clusters, request: Request) -> Prover:
    """Try to prove the labels, then to beat them, then to bound whatever is best."""
    prover = Prover(problem, clusters, request, problem.objective(clusters))
    closed_form = request.bound and request.solver is None
    is_plain = problem.arcs is problem.graph.adjacency and problem.model == "modularity"
    may_fit = is_plain and request.model is None and request.resolution is None
    try:
        if closed_form and prover.try_closed_form():
            return prover
        objective, seed, deadline = Objective.of(problem), request.seed, request.deadline
        leiden = Leiden.of(objective, seed, deadline)
        restarts = max(search_budgets(problem.graph)[-1].restarts, 1)
        found = leiden.search(problem.penalty, leiden.partition(clusters.labels), restarts).labels
        if prover.offer(Clusters(found)):
            if closed_form and prover.try_closed_form():
                return prover
        elif closed_form and may_fit:
            for fitted in fitted_problems(problem.graph, clusters.labels):
                value = fitted.objective(clusters)
                other = Prover(fitted.under(problem.constraints), clusters, request, value)
                if other.try_closed_form():
                    return other
        # Annealing takes several times as long as all of the above.
        found = search(objective, seed, start=found, deadline=deadline)
        if prover.offer(Clusters(found)) and closed_form and prover.try_closed_form():
            return prover
        if request.bound and not request.deadline.has_passed():
            bounding.bound(prover)
    except KeyboardInterrupt:
        raise Interrupted(prover) from None
    return prover
