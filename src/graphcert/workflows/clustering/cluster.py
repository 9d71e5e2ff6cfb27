"""`cluster`: propose labels on the sparse graph, then prove what can be proved about them."""

import time
from dataclasses import replace
from typing import Literal, TypeAlias, get_args

from graphcert.problems.blas import one_blas_pool
from graphcert.problems.convert import as_graph
from graphcert.problems.errors import InputError
from graphcert.problems.graph import Graph, GraphLike
from graphcert.problems.names import counted
from graphcert.problems.partition import Model, PartitionProblem
from graphcert.solvers.driver import Callback
from graphcert.workflows.clustering.effort import QUICK, efforts
from graphcert.workflows.clustering.naming import ByName
from graphcert.workflows.clustering.proving import bounded, closed_form
from graphcert.workflows.clustering.request import Request, check_solver, checked
from graphcert.workflows.clustering.result import ClusterResult
from graphcert.workflows.clustering.selection import Choice, select
from graphcert.workflows.clustering.wording import rules_applied, unproved

Program: TypeAlias = Literal["auto", "psd", "nuclear"]


def cluster(
    graph: GraphLike,
    n_clusters: int | None = None,
    *,
    program: Program = "auto",
    model: Model | None = None,
    resolution: float | None = None,
    bound: bool = True,
    solver: str | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> ClusterResult:
    """Find the clusters of a graph, and prove how near to the best they are.

    The model, its resolution and the number of clusters come from the graph unless they are given.
    Stopped early, by the time limit or Ctrl-C, it returns the best labels and bound so far.

    Args:
        graph: Anything that `as_graph` takes.
        n_clusters: Met exactly, or refused with the reason.
        program: "auto" and "psd" are the semidefinite tightening; "nuclear" is program (2).
        model: "modularity", which allows for uneven degrees, or "planted".
        resolution: As in `PartitionProblem`. Given without a model, it is modularity's.
        bound: If False, only a quick search is run and the status is "unproved".
        solver: The solver of the bound. One that is named is run even if a certificate would do.
        time_limit: Seconds. A generous one also lets the bound be tightened further.
        callback: Called with the `Progress` of the bound; it may raise StopIteration.
    """
    if program not in get_args(Program):
        raise InputError(f"The program must be 'auto', 'psd' or 'nuclear', not {program!r}.")
    request = Request(n_clusters, model, resolution, solver, seed, callback=callback)
    request = checked(request, time_limit)
    if program != "nuclear":
        check_solver(request, bound)
        return (_with_proof if bound else _labels_only)(as_graph(graph), request)
    if model is not None or resolution is not None or not bound:
        raise InputError(
            "Program (2) has no model or resolution, and its labels come with their bound. "
            "Leave those options out, or use the program 'auto'."
        )
    from graphcert.workflows.clustering.nuclear import cluster_nuclear

    return cluster_nuclear(
        as_graph(graph),
        n_clusters,
        solver=solver,
        seed=seed,
        time_limit=time_limit,
        callback=callback,
    )


def _labels_only(graph: Graph, request: Request) -> ClusterResult:
    """Modularity serves even degrees too; the other model is worth trying only for its proofs."""
    names, request = ByName(graph), request._replace(model=request.model or "modularity")
    # Forcing a count on the clusters of a single pass would waste it.
    effort = QUICK._replace(passes=2) if request.n_clusters else QUICK
    return _result(graph, names, select(names.graph, request, effort), request)


@one_blas_pool
def _with_proof(graph: Graph, request: Request) -> ClusterResult:
    names, choice, result = ByName(graph), None, None
    # Half of a time limit is kept for the bound.
    searching = request._replace(deadline=(time.monotonic() + request.deadline) / 2)
    try:
        for effort in (searches := efforts(graph)):
            choice = select(names.graph, searching, effort, choice)
            result = _result(graph, names, choice, request)
            if choice.interrupted:
                raise KeyboardInterrupt
            last = effort is searches[-1] or searching.seconds_left <= 0
            # Whole components are certified by design, which says nothing for a light search.
            if choice.structureless and not last:
                continue
            if request.solver is None and request.seconds_left > 0:
                result = closed_form(result, request)
            if result.certified or last:
                break
        assert result is not None
        if not result.certified and request.seconds_left > 0:
            result = bounded(result, names, request)
    except KeyboardInterrupt:
        if result is None:
            raise
    return replace(result, remarks=(*result.remarks, *_caveats(result, request)))


def _result(graph: Graph, names: ByName, choice: Choice, request: Request) -> ClusterResult:
    problem = PartitionProblem(graph, choice.model, choice.resolution)
    rules = rules_applied(problem, choice.components)
    if request.n_clusters is not None and choice.components.n_clusters > 1:
        rules += ("Every component, however small, counts towards the clusters asked for.",)
    value = choice.partition.value(problem.penalty)
    return unproved(
        problem, names.restored(choice.partition.labels), value, (choice.reason,), rules
    )


def _caveats(result: ClusterResult, request: Request) -> list[str]:
    if result.certified:
        return []
    caveats = []
    if result.solution is None:
        caveats.append("The run was stopped before a bound was proved.")
    elif result.solution.status in ("time_limit", "interrupted"):
        caveats.append("The bound was stopped early; a longer time limit may tighten it.")
    if result.solution is not None and request.n_clusters is not None:
        caveats.append(
            "The bound covers any number of clusters, so part of the gap may be the price of "
            f"having exactly {counted(request.n_clusters, 'cluster')}."
        )
    return caveats
