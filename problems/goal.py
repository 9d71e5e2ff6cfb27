"""The contract between a solver and the loop that runs it."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from graphcert.problems.solution import Bracket

# A solver is a generator `solver(problem, goal, **options)`. After each iteration it yields the
# checker's bracket of its current point, or None if it did not check one. It ends only when it can
# do no better; meeting the tolerance or a limit is for `graphcert.solvers.driver` to decide. It
# may raise TimeoutError if it can see that its next bracket would come after the deadline.
# In place of None it may yield a function that gives the bracket, to be called if the run stops.
Steps: TypeAlias = Iterator[Bracket | Callable[[], Bracket] | None]


@dataclass(frozen=True)
class Goal:
    """What a solver is asked for, so that it can plan its effort.

    Attributes:
        tol: The relative gap at which it will be stopped.
        deadline: The `time.monotonic()` at which it will be stopped.
        seed: The source of all its randomness.
        warm_start: An earlier `Solution` or a primal point to start from.
    """

    tol: float = 1e-6
    deadline: float = math.inf
    seed: int = 0
    warm_start: Any = None

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)


def time_limit_until(deadline: float) -> float:
    """The time limit to hand to a further step. Never 0, so a late step does the least it can."""
    return max(deadline - time.monotonic(), 1e-3)
