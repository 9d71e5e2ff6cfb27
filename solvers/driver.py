"""The one loop that runs every solver, keeps its best bracket and says why it stopped."""

import time
from collections.abc import Callable
from typing import TypeAlias

from graphcert.problems.blas import one_blas_pool
from graphcert.problems.figures import at_least
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.solution import Bracket, Progress, Solution, Status

Callback: TypeAlias = Callable[[Progress], object]

_MESSAGES: dict[Status, str] = {
    "optimal": "The proved gap {gap} meets the tolerance {tol:g}.",
    "time_limit": "Time ran out at a proved gap of {gap}; allow more to narrow it.",
    "iteration_limit": "Iterations ran out at a proved gap of {gap}; allow more to narrow it.",
    "interrupted": "Interrupted at a proved gap of {gap}; a warm start goes on from here.",
    "stalled": "The solver could not prove a gap below {gap}; try another, or a larger tol.",
}


@one_blas_pool
def drive(
    name: str,
    steps: Steps,
    goal: Goal,
    *,
    trivial: Callable[[], Bracket],
    max_iterations: int | None = None,
    callback: Callback | None = None,
) -> Solution:
    """Take steps until the gap meets `goal.tol`, a limit is reached or the solver ends.

    Args:
        trivial: Gives the bracket to return if the run ends before the solver's first.
        callback: Called after each check. Like Ctrl-C, raising StopIteration interrupts the run.
    """
    started = time.monotonic()
    best: Bracket | None = None
    history: list[Progress] = []
    status: Status = "stalled"
    iteration = 0
    unchecked: Callable[[], Bracket] | None = None
    try:
        for iteration, bracket in enumerate(steps, start=1):
            unchecked = bracket if callable(bracket) else None
            if isinstance(bracket, Bracket):
                best = bracket if best is None else best.tightened(bracket)
                seconds = time.monotonic() - started
                history.append(Progress(iteration, seconds, best.lower, best.upper, best.gap))
                if callback is not None:
                    callback(history[-1])
                if best.gap <= goal.tol:
                    break
            if goal.seconds_left == 0:
                status = "time_limit"
                break
            if iteration == max_iterations:
                status = "iteration_limit"
                break
    except (KeyboardInterrupt, StopIteration):
        status = "interrupted"
    except TimeoutError:
        status = "time_limit"
    if unchecked is not None:
        best = unchecked() if best is None else best.tightened(unchecked())
    best = best or trivial()
    if best.gap <= goal.tol:
        status = "optimal"
    message = _MESSAGES[status].format(gap=at_least(best.gap, 2), tol=goal.tol)
    if status == "stalled" and "stopped" in best.details:
        message += f" {best.details['stopped']}"
    return Solution(
        **best.bracket_fields(),
        status=status,
        message=message,
        solver=name,
        tol=goal.tol,
        iterations=iteration,
        seconds=time.monotonic() - started,
        history=tuple(history),
    )
