"""`solve` and `check`, the same for every program."""

import inspect
import math
import pkgutil
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from graphcert.problems.errors import InputError
from graphcert.problems.goal import Goal
from graphcert.problems.problem import Problem, positive, valid_seed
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
    if isinstance(candidate, Bracket):
        candidate, dual = candidate.primal, candidate.dual if dual is None else dual
    bracket = _checker(problem)(problem, candidate, dual)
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
    name = (solver or problem.default_solver).lower()
    if name not in solvers:
        raise InputError(
            f"No solver {name!r} for a {type(problem).__name__}; choose {', '.join(solvers)}."
        )
    seconds = math.inf if time_limit is None else positive(time_limit, "The time limit")
    goal = Goal(positive(tol, "tol"), time.monotonic() + seconds, valid_seed(seed), warm_start)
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
