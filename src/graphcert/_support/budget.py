"""The work that a solver may do. It is counted, so that the answer does not depend on load.

The unit is about a second on two cores of the machine in the benchmarks.
"""

import math

from graphcert._support.deadline import Deadline


class Budget:
    """What is left of a given amount of work, and of the user's time limit."""

    def __init__(self, work: float, deadline: Deadline) -> None:
        self.spent, self._work, self._deadline = 0.0, work, deadline
        self._first_seconds, self.ran_out = deadline.seconds_left, False

    def allows(self, work: float) -> bool:
        """Whether so much is left. A refusal is remembered, as the reason why the search ended."""
        self.ran_out |= (refused := self.left < work)
        return not refused

    @property
    def left(self) -> float:
        """Time is turned into work at the rate that this run has shown so far."""
        left, seconds = self._work - self.spent, self._deadline.seconds_left
        if seconds == math.inf:
            return left
        rate = (self.spent + 1) / (self._first_seconds - seconds + 1)
        return min(left, seconds * rate)
