"""Choose which steps of the ALM for program (2) are worth a check.

A check costs several steps, but one pass over a step's X and Z foretells its outcome. The lower end
is ⟨C,A⟩ − max ⟨B − Z,Y⟩ over the box, if ‖Z‖ ≤ 1 as it is meant to be. The upper end, the objective
at Y = clip(X), is ⟨C,A⟩ − ⟨B − Z,Y⟩ + (‖Y‖_* − ⟨Z,Y⟩). The last term is 0 at Y = X, and is taken to
be a multiple of ‖Y − X‖_F that each check measures anew. These forecasts prove nothing.
"""

import math
from collections.abc import Callable

import numpy as np

from graphcert.certificates.nuclear.checker import check
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.solution import Bracket
from graphcert.solvers.alm.splitting import Splitting, Step

# The error of single precision in ‖Z‖, for each unit of ‖μV‖. It serves until a check shows
# that it is what keeps the bracket wide, and for about so many steps at most.
SINGLE_ERROR, SINGLE_STEPS = 3e-7, 500
# Whatever the forecasts say, a check comes after so many steps, or after this share of those taken.
LONGEST_WAIT, WAIT_SHARE = 90, 0.1
# Above this size the steps are slow, so the wait is short enough to show progress.
LARGE_NODES, WAIT_IF_LARGE = 1000, 10
# A check also follows a fall of the gap by this factor, while it is so many times `tol`.
PROGRESS, FAR = 10, 2000
# Before the first check, the multiple of ‖Y − X‖_F is this share of its largest value, √n.
FIRST_SHARE = 0.6


class Screen:
    """Keeps the best X and the best Z so far, and checks them when they seem to meet `tol`.

    Attributes:
        gap: The forecast of the gap.
        single: Whether single precision still serves.
        blur: The width that the last step's rounding would leave at the first μ.
    """

    screens = True

    def __init__(self, problem: ClusteringProblem, splitting: Splitting, tol: float) -> None:
        self.problem, self.splitting, self.tol = problem, splitting, tol
        self.multiple = FIRST_SHARE * math.sqrt(problem.graph.n_nodes)
        self.checked = check(problem)
        self.lower, self.upper, self.gap = self.checked.lower, self.checked.upper, math.inf
        self.primal: tuple[Step, float, float] | None = None
        self.dual: Step | None = None
        self.single, self.blur, self.last_check = True, 0.0, 0

    def __call__(self, step: Step | None, due: bool) -> Bracket | Callable[[], Bracket]:
        """A bracket if one is due or promises enough; else the means to get one."""
        if step is None:
            return self.bracket
        self._forecast(step)
        count = self.splitting.count
        wait = WAIT_IF_LARGE if self.splitting.n > LARGE_NODES else LONGEST_WAIT
        due = due or count - self.last_check >= max(wait, WAIT_SHARE * count)
        due = due or FAR * self.tol < self.gap < min(self.checked.gap, 2) / PROGRESS
        due = due or (self.single and self.upper - self.lower <= 2 * self.blur)
        return self.bracket() if due or self.gap <= self.tol else self.bracket

    def _forecast(self, step: Step) -> None:
        constant = self.problem.constant
        most, reached, distance = self.splitting.totals(step)
        if (lower := constant * (1 - self._norm_error(step)) - most) > self.lower:
            self.lower, self.dual = lower, step
        if (upper := constant - reached + self.multiple * distance) < self.upper:
            self.upper, self.primal = upper, (step, constant - reached, distance)
        width = max(self.upper - self.lower, 0)
        self.gap = width / self.problem.gap_scale(self.lower, max(self.upper, self.lower))
        self.blur = constant * self._norm_error(step) * min(self.splitting.first_mu / step.mu, 1)

    def bracket(self) -> Bracket:
        """Check the points that are still unchecked, and correct the forecasts."""
        problem, shortfall = self.problem, 0.0
        if self.primal is not None:
            step, linear_part, distance = self.primal
            found = check(problem, step.X)
            self.multiple = (found.upper - linear_part) / distance if distance else self.multiple
            self.multiple = min(max(self.multiple, 0), math.sqrt(len(step.X)))
            self.checked = self.checked.tightened(check_rounding_too(problem, found))
        if self.dual is not None:
            found = check(problem, None, self.dual.Z, dual_norm=1 + self._norm_error(self.dual))
            shortfall = self.lower - found.lower
            self.checked = self.checked.tightened(found)
        self.primal = self.dual = None
        self.lower, self.upper = self.checked.lower, self.checked.upper
        self.last_check = self.splitting.count
        blurred = self.upper - self.lower <= max(2 * self.blur, 4 * shortfall)
        self.single &= not blurred and self.last_check < SINGLE_STEPS
        return self.checked

    @staticmethod
    def _norm_error(step: Step) -> float:
        if step.X.dtype == np.float64:
            return 1e-13
        return SINGLE_ERROR * (1 + step.mu * float(np.abs(step.values).max(initial=0)))


def check_rounding_too(problem: ClusteringProblem, bracket: Bracket) -> Bracket:
    """The optimum is often a clustering, which the iterates only approach."""
    rounded = np.round(bracket.matrix)
    if np.abs(rounded - bracket.matrix).max() < 0.25:
        return bracket.tightened(check(problem, rounded))
    return bracket
