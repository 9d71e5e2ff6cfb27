"""`solve` and `check`, the same for every program."""

import inspect
import math
import pkgutil
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from graphcert.problems.blas import one_blas_pool
from graphcert.problems.errors import InputError
from graphcert.problems.goal import Goal
from graphcert.problems.names import counted
from graphcert.problems.problem import Problem, positive, seconds_allowed, valid_seed
from graphcert.problems.solution import Bracket, Solution
from graphcert.solvers.driver import Callback, drive

# Functions are named, not imported, so that CVXPY and Numba load only for those who use them.
CHECKERS = {
    "clustering": "graphcert.certificates.nuclear.checker:check",
    "partition": "graphcert.certificates.partition.checker:check",
    "subgraph": "graphcert.certificates.subgraph.checker:check",
}
SOLVERS = {
    "clustering": {
        "alm": "graphcert.solvers.alm.nuclear:alm",
        "algorithm-1": "graphcert.solvers.algorithm_1:as_printed",
        "algorithm-1-mended": "graphcert.solvers.algorithm_1:mended",
        "scs": "graphcert.formulations.nuclear:scs",
        "clarabel": "graphcert.formulations.nuclear:clarabel",
    },
    "partition": {
        "alm": "graphcert.solvers.alm.partition:alm",
        "low-rank": "graphcert.solvers.low_rank:low_rank",
        "scs": "graphcert.formulations.partition:scs",
        "clarabel": "graphcert.formulations.partition:clarabel",
    },
    "subgraph": {
        "saddle": "graphcert.solvers.saddle:saddle",
        "mirror-descent": "graphcert.solvers.mirror_descent:mirror_descent",
        "scs": "graphcert.formulations.subgraph:scs",
        "clarabel": "graphcert.formulations.subgraph:clarabel",
    },
}


@one_blas_pool
def check(
    problem: Problem,
    candidate: Any,
    dual: Any = None,
    *,
    tol: float = 1e-6,
    time_limit: float | None = None,
) -> Bracket:
    """Turn any candidate into a proved bracket on the problem's optimum.

    Args:
        candidate: The matrix Y or M from any solver, labels, or a `Solution`. If it is not
            feasible it is repaired, and the bracket is that of the repaired point.
        dual: A dual point, likewise repaired. Without one, the default solver looks for one,
            to `tol` and within `time_limit` seconds. The feasible point stays the candidate's.
    """
    checker, tol = _checker(problem), positive(tol, "tol")
    if isinstance(candidate, Bracket):
        _require_alike(problem, candidate, "candidate")
        candidate, dual = candidate.primal, candidate.dual if dual is None else dual
    bracket = checker(problem, candidate, dual)
    if dual is not None or bracket.gap <= tol:
        return bracket
    found = solve(problem, tol=tol, time_limit=time_limit)
    own_end: dict[str, Any] = {"lower" if problem.maximises else "upper": bracket.value}
    tightened = bracket.tightened(found)
    return replace(tightened, primal=bracket.primal, details=bracket.details, **own_end)


def solve(
    problem: Problem,
    solver: str | None = None,
    *,
    tol: float = 1e-6,
    time_limit: float | None = None,
    max_iterations: int | None = None,
    warm_start: Any = None,
    callback: Callback | None = None,
    seed: int = 0,
    **options: Any,
) -> Solution:
    """Solve a problem, and prove how near the answer is to the optimum.

    Stopped early, by a limit or by Ctrl-C, it returns the best bracket so far and says why.

    Args:
        solver: "alm", "saddle", "mirror-descent", "scs", "clarabel" and so on. The default is the
            fast one for the problem.
        tol: The proved relative gap at which to stop.
        time_limit: Seconds, checked between iterations.
        warm_start: An earlier `Solution` on the same nodes, or a primal point.
        callback: Called with the `Progress` after each check; it may raise StopIteration.
        options: The solver's own options.
    """
    solvers = SOLVERS[_kind(problem)]
    name = str(solver or problem.default_solver).lower()
    if name not in solvers:
        raise InputError(
            f"No solver {name!r} for a {type(problem).__name__}; choose {', '.join(solvers)}."
        )
    if isinstance(warm_start, Bracket):
        _require_alike(problem, warm_start, "warm start")
    if callback is not None and not callable(callback):
        raise InputError(f"The callback must be a function of a Progress, not {callback!r}.")
    deadline = time.monotonic() + seconds_allowed(time_limit)
    goal = Goal(positive(tol, "tol"), deadline, valid_seed(seed), warm_start)
    if max_iterations is not None:
        max_iterations = math.ceil(positive(max_iterations, "max_iterations"))
    generator = pkgutil.resolve_name(solvers[name])
    if options:
        try:
            inspect.signature(generator).bind(problem, goal, **options)
        except TypeError as error:
            raise InputError(f"The solver {name!r} {error}.") from None
    return drive(
        name,
        generator(problem, goal, **options),
        goal,
        trivial=lambda: _checker(problem)(problem),
        max_iterations=max_iterations,
        callback=callback,
    )


def _require_alike(problem: Problem, given: Bracket, role: str) -> None:
    """Refuse a solution whose point cannot be one of this problem's."""
    other = given.problem
    if (other.kind == "subgraph") != (problem.kind == "subgraph"):
        raise InputError(
            f"The {role} solves a {type(other).__name__}, not a {type(problem).__name__}."
        )
    if other.graph.n_nodes != problem.graph.n_nodes:
        raise InputError(
            f"The {role} is for a graph of {counted(other.graph.n_nodes, 'node')}, "
            f"but this one has {problem.graph.n_nodes:,}."
        )


def _checker(problem: Problem) -> Callable[..., Bracket]:
    checker: Callable[..., Bracket] = pkgutil.resolve_name(CHECKERS[_kind(problem)])
    return checker


def _kind(problem: Problem) -> str:
    if not isinstance(problem, Problem):
        raise InputError(
            "Expected a ClusteringProblem, PartitionProblem or SubgraphProblem, "
            f"not a {type(problem).__name__}."
        )
    return problem.kind
