"""Prove what can be proved about proposed labels: the closed form first, then a convex solver."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

from graphcert.certificates.closed_form.partition import certify_partition
from graphcert.problems.goal import Goal, time_limit_until
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Solution
from graphcert.solvers.driver import drive
from graphcert.solvers.local_search import Objective, polish, round_matrix, with_n_clusters
from graphcert.workflows.clustering.naming import ByName
from graphcert.workflows.clustering.request import Request
from graphcert.workflows.clustering.result import ClusterResult
from graphcert.workflows.solving import solve

# A bracket this narrow is closed: the checker's own allowances for rounding are of this order.
CLOSED = 1e-9
# Enough for a gap to be shown to three digits. Labels within NEAR are worth trying to prove.
TOL, NEAR = 1e-4, 1e-3
# Up to the first size the ALM is the quicker; up to the second it can close a bracket in seconds.
ALM_NODES, CLOSING_NODES = 100, 1000
# The most steps, and steps × n³, spent on closing one: about five seconds.
CLOSING_STEPS, CLOSING_WORK = 2000, 3e10
# Sizes up to which the low-rank solver gets three rounds, and Y is formed and rounded.
REFINING_NODES, ROUNDING_NODES = 1300, 3000
# Without a time limit. Rounds end the work sooner, except on a few thousand nodes.
DEFAULT_SECONDS, TIMED_NODES = 8.0, 8000


def closed_form(result: ClusterResult, request: Request) -> ClusterResult:
    """The result as certified, if the closed form holds for its labels; otherwise unchanged."""
    bracket = certify_partition(_problem(result), result.clusters, request.seed).bracket
    if bracket is None:
        return result
    if result.solution is None:
        solution = drive(
            "closed-form",
            iter([bracket]),
            Goal(),
            trivial=lambda: bracket,
            callback=request.callback,
        )
    else:
        solution = replace(result.solution, **bracket.bracket_fields())
    return replace(result, solution=solution, certified=True)


def bounded(result: ClusterResult, names: ByName, request: Request) -> ClusterResult:
    """The result with a solver's bound, and with better labels if its solution rounds to any."""
    n = result.graph.n_nodes
    solver = request.solver or ("alm" if n <= ALM_NODES else "low-rank")
    options: dict[str, Any] = {"time_limit": time_limit_until(request.deadline)}
    if request.deadline == math.inf and request.solver is None:
        options["time_limit"] = DEFAULT_SECONDS if n <= TIMED_NODES else None
        if solver == "low-rank":
            options["rounds"] = 3 if n <= REFINING_NODES else 1
    result = _solved(result, request, solver, tol=TOL, **options)
    with suppress(KeyboardInterrupt):
        if _may_go_on(result, request):
            result = _rounded(result, names, request)
        if request.solver is not None:
            result = closed_form(result, request)
        elif n <= CLOSING_NODES and _may_close(result) and _may_go_on(result, request):
            steps = min(CLOSING_WORK / n**3, CLOSING_STEPS)
            options = {"max_iterations": steps, "time_limit": time_limit_until(request.deadline)}
            result = _solved(result, request, "alm", tol=CLOSED / 2, **options)
    return result


def reaches(problem: PartitionProblem, value: float, bound: float) -> bool:
    """Whether `value` falls short of `bound` by no more than rounding."""
    return math.isfinite(bound) and bound - value <= CLOSED * problem.gap_scale(value, bound)


def beats(problem: PartitionProblem, value: float, other: float) -> bool:
    """Whether one partition's value is above another's by more than their rounding errors."""
    return value - other > 2 * problem.rounding


def _problem(result: ClusterResult) -> PartitionProblem:
    assert isinstance(result.problem, PartitionProblem)
    return result.problem


def _may_go_on(result: ClusterResult, request: Request) -> bool:
    interrupted = result.solution is not None and result.solution.status == "interrupted"
    return request.seconds_left > 0 and not interrupted


def _may_close(result: ClusterResult) -> bool:
    """Whether the bound is near, and no fractional point is known to stand between."""
    assert result.solution is not None
    return 0 < result.gap < NEAR and reaches(_problem(result), result.value, result.solution.value)


def _solved(result: ClusterResult, request: Request, solver: str, **options: Any) -> ClusterResult:
    problem = _problem(result)
    solution = solve(
        problem,
        solver,
        warm_start=result.clusters,
        seed=request.seed,
        callback=request.callback,
        **options,
    )
    if solution.bound >= result.bound:
        return result
    return _judged(replace(result, solution=solution))


def _judged(result: ClusterResult) -> ClusterResult:
    return replace(result, certified=reaches(_problem(result), result.value, result.bound))


def _rounded(result: ClusterResult, names: ByName, request: Request) -> ClusterResult:
    """Round the solver's point, and keep the labels that it gives if they are better."""
    solution, problem = result.solution, _problem(result)
    assert isinstance(solution, Solution)
    weights = names.sorted(problem.node_weights)
    objective = Objective(names.graph.adjacency, weights, problem.penalty)
    if isinstance(solution.primal, Clusters):
        if not beats(problem, solution.value, result.value):
            return result
        labels = polish(objective, names.sorted(solution.primal.labels), request.seed)
        if request.n_clusters is not None:
            labels = with_n_clusters(objective, labels, request.n_clusters, request.seed)
    elif problem.graph.n_nodes <= ROUNDING_NODES:
        Y = names.sorted(names.sorted(solution.primal.matrix()).T)
        labels = round_matrix(objective, Y, request.seed, request.n_clusters)
    else:
        return result
    clusters = names.restored(labels)
    value = problem.objective(clusters)
    if not beats(problem, value, result.value):
        return result
    return closed_form(_judged(replace(result, clusters=clusters, value=value)), request)
