"""The fast form of the ALM in `plain`, whose step is

    X = prox(Y + Z/μ, 1/μ),   X̂ = ρX + (1 − ρ)Y,   Y ← clip(X̂ + (B − Z)/μ),   Z ← Z + μ(Y − X̂).

Call the argument of the clip T. The last two updates say that Y = clip(T) and Z = B − μ(T − Y), so
T alone is the state. Substituting for Z turns the step into

    Y = clip(T),   V = Y + Z/μ = 2Y − T + B/μ,   X = prox(V, 1/μ),   T ← T + ρ(X − Y),

and the dual point into μ(V − X). The first T, which is B/μ, is that of the first plain step. Four
things then make it fast: Anderson acceleration of the map T → T, an adaptive μ, a proximal map that
computes only the eigenvectors that it keeps, and single precision for as long as that serves.
"""

import itertools
import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from graphcert._support.arrays import Floats
from graphcert._support.deadline import OutOfTime
from graphcert._support.threads import matmul
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.points import Point
from graphcert.problems.problem import Problem
from graphcert.problems.solution import Bracket
from graphcert.solvers.alm import triangles
from graphcert.solvers.alm.anderson import Anderson
from graphcert.solvers.alm.eigenspace import Eigenspace
from graphcert.solvers.alm.plain import default_mu

# The over-relaxation ρ.
RHO = 1.6
# Anderson acceleration keeps 20 more triangles, so larger problems do without it.
ANDERSON_NODES = 1500
# Below this size float32 is no quicker, and below this gap the tightening does without it.
SINGLE_NODES, SINGLE_GAP = 50, 1e-2
# From this size on, the history of Anderson acceleration outgrows the cache in float64.
SINGLE_HISTORY_NODES = 150
# A step and its check take at most about as long as so many steps.
LAST_STEPS = 6
# A run has stalled if doubling its length, from here on, has not cut the gap by a tenth.
PATIENCE = 4000
# Where the dual optimum is not unique, Z drifts, which drives μ up and weakens the bound. So after
# this many steps, μ is reset unless the gap has fallen to this share since μ was last updated.
STUCK_AFTER, STUCK_SHARE = 200, 0.7
# The multiples of the first μ that `cycle_mu` takes in turn, and its steps at each, round by round.
CYCLE_FACTORS, CYCLE_LENGTHS = (200, 25, 3, 0.6), (9, 9, 12, 16)
# The multiples that μ is reset to in turn, when a run is stuck.
RESET_FACTORS = (1, 10, 100)


@dataclass(frozen=True)
class Step:
    """The points of a step that saw the whole spectrum: V, and X with its nonzero eigenpairs."""

    V: NDArray[Any]
    X: NDArray[Any]
    values: Floats
    vectors: NDArray[Any]
    mu: float

    @property
    def Z(self) -> Floats:
        """The dual point."""
        return np.asarray(self.mu * np.subtract(self.V, self.X, dtype=np.float64))


class Judge(Protocol):
    """Turns steps into what a solver yields. It is given None for a step without a dual point.

    Attributes:
        gap: The best gap so far, or a forecast of it.
        single: Whether the next step may be in single precision.
        screens: Whether it chooses for itself which steps to check, and takes them in either
            precision. Otherwise each exact step is in double precision, and is due to be checked.
    """

    gap: float
    single: bool
    screens: bool

    def __call__(self, step: Step | None, due: bool) -> Bracket | Callable[[], Bracket] | None: ...


def warm_start(
    problem: Problem, goal: Goal, check: Callable[..., Bracket]
) -> Generator[Bracket, None, tuple[Point | None, object]]:
    """Yield what the warm start proves for this problem, and return its repaired points."""
    if (warm := goal.warm_start) is None:
        return None, None
    start = check(problem, *((warm.primal, warm.dual) if isinstance(warm, Bracket) else (warm,)))
    yield start
    return start.primal, start.dual


class Splitting:
    """The state of the iteration, which starts from a point Y and a dense dual Z, or from zeros.

    Args:
        semidefinite: Solve the tightening, with X ⪰ 0 and diag Y = 1, instead of program (2).
        accelerate: Adapt μ, extrapolate, and follow only the eigenvectors that matter.
        box: The least and the greatest value of each entry of Y, which are 0 or 1.

    Attributes:
        T, B, floor, ceiling: Lower triangles.
        count: The steps taken.
        rank: That of the last X.
    """

    def __init__(
        self,
        B: Floats,
        point: Point | None = None,
        dual: object = None,
        *,
        semidefinite: bool = False,
        accelerate: bool = True,
        box: tuple[Any, Any] = (False, True),
    ) -> None:
        self.n = n = len(B)
        self.semidefinite, self.accelerate = semidefinite, accelerate
        floor = box[0] | np.eye(n, dtype=bool) if semidefinite else box[0]
        self.B, self.floor, self.ceiling = (triangles.triangle(M, n) for M in (B, floor, box[1]))
        self.mu = self.first_mu = default_mu(B)
        self.T = triangles.triangle(B - dual if isinstance(dual, np.ndarray) else B, n) / self.mu
        if point is not None:
            self.T += triangles.triangle(point.matrix(), n)
        self.eigenspace, self.count, self.rank = Eigenspace(), 0, n
        single = n >= SINGLE_HISTORY_NODES and not semidefinite
        self.anderson = (
            Anderson(len(self.T), single=single) if accelerate and n <= ANDERSON_NODES else None
        )
        self.anchor = self._points()

    def step(self, *, exact: bool, single: bool = False) -> Step | None:
        """Advance T. A step that only followed some eigenvectors has no dual point, and gives None.

        Args:
            exact: See the whole spectrum, even where following would be quicker.
            single: Allow float32.
        """
        # V holds Z/μ, which a tiny μ would take beyond the range of float32.
        single = single and self.accelerate and self.n >= SINGLE_NODES and self.mu > 1e-15
        V = np.empty((self.n, self.n), np.float32 if single else np.float64)
        triangles.fill_argument(self.T, self.B, self.floor, self.ceiling, self.mu, V)
        if exact or not self.accelerate:
            self.eigenspace.basis = None
        followed = self.eigenspace.basis is not None
        # The proximal map takes from each eigenvalue the part of it that lies in this interval.
        interval = (-math.inf, 0.0) if self.semidefinite else (-1 / self.mu, 1 / self.mu)
        values, vectors = self.eigenspace.kept_pairs(V, *interval)
        values -= np.clip(values, *interval)
        X = matmul(vectors * values.astype(V.dtype), vectors.T)
        change = triangles.residual(self.T, X, self.floor, self.ceiling, RHO)
        self.T = self.T + change
        if self.anderson is not None:
            self.T = self.anderson.next_point(self.T, change)
        self.count, self.rank = self.count + 1, len(values)
        return None if followed else Step(V, X, values, vectors, self.mu)

    def totals(self, step: Step) -> tuple[float, float, float]:
        """The most of ⟨B − Z,Y⟩ on the box, its value at clip(X), and ‖X − clip(X)‖_F."""
        *gains, square = triangles.totals(step.V, step.X, self.B, self.floor, self.ceiling, step.mu)
        return gains[0], gains[1], math.sqrt(square)

    def rebalance(self) -> None:
        """Move μ towards the ratio of how far Z and Y have travelled (Applegate et al., 2021)."""
        (old_Y, old_Z), (Y, Z) = self.anchor, self._points()
        self.anchor = Y, Z
        ratio = (np.linalg.norm(Z - old_Z) / self.mu + 1e-14) / (np.linalg.norm(Y - old_Y) + 1e-14)
        factor = min(max(math.sqrt(ratio), 1 / 4), 4)
        mu = min(max(self.mu * factor, self.first_mu / 1e2), self.first_mu * 1e4)
        # A small change is not worth restarting the Anderson acceleration.
        if not 1 / 1.5 < mu / self.mu < 1.5:
            self.set_mu(mu)

    def set_mu(self, mu: float) -> None:
        """Change μ and keep Y and Z."""
        Y, Z = self.anchor = self._points()
        if mu > self.mu:
            # The threshold falls, past eigenvalues that were not followed.
            self.eigenspace.basis = None
        self.mu, self.T = mu, Y + (self.B - Z) / mu
        if self.anderson is not None:
            self.anderson.forget()

    def _points(self) -> tuple[Floats, Floats]:
        """The plain form's Y and Z."""
        Y = np.minimum(np.maximum(self.T, self.floor), self.ceiling)
        return Y, self.B - self.mu * (self.T - Y)


def cycle_mu(splitting: Splitting, judge: Judge) -> Steps:
    """Take a few steps at each of several μ, from a nearly optimal Y. This need not converge.

    A large μ holds Y still while the few large multipliers travel far, and a small one then clears
    the noise from the dual point. On planted graphs this takes tens of steps, where a fixed μ takes
    hundreds.
    """
    for length in CYCLE_LENGTHS:
        for factor in CYCLE_FACTORS:
            splitting.set_mu(factor * splitting.first_mu)
            for k in range(length, 0, -1):
                yield judge(splitting.step(exact=k == 1, single=judge.single), False)


def iterate(
    splitting: Splitting, goal: Goal, check_step: Callable[[Step], Bracket], check_every: int | None
) -> Steps:
    """Step until the gap stalls, and check each step that was made exact, in double precision."""
    return iterate_under(splitting, goal, _EveryExactStep(check_step), check_every)


class _EveryExactStep:
    screens = False

    def __init__(self, check_step: Callable[[Step], Bracket]) -> None:
        self.check_step, self.gap, self.single = check_step, math.inf, True

    def __call__(self, step: Step | None, due: bool) -> Bracket | None:
        if step is None or not due:
            return None
        bracket = self.check_step(step)
        self.gap = min(self.gap, bracket.gap)
        self.single = self.gap > SINGLE_GAP
        return bracket


def iterate_under(splitting: Splitting, goal: Goal, judge: Judge, check_every: int | None) -> Steps:
    """Step until the gap stalls. Some steps are made exact, by default ever more rarely."""
    next_exact, next_rebalance, next_review = check_every or 5, 10, PATIENCE // 2
    reviewed_gap = rebalanced_gap = math.inf
    reset_factors = itertools.cycle(RESET_FACTORS)
    step_seconds = 0.0
    for k in itertools.count(1):
        # Under a time limit the last steps are all checked. Without one, no clock is read.
        seconds_left = goal.seconds_left
        last_chance = seconds_left < LAST_STEPS * step_seconds
        exact = k >= next_exact or last_chance
        step = splitting.step(exact=exact, single=judge.single and (judge.screens or not exact))
        if seconds_left < math.inf:
            step_seconds = seconds_left - goal.seconds_left
        if exact:
            next_exact = k + (check_every or min(5 + k // 10, 25))
        due = last_chance or (exact and (check_every is not None or not judge.screens))
        yield judge(step, due)
        del step
        if last_chance and goal.seconds_left < seconds_left / 2:
            # Another step and its check would end after the deadline.
            raise OutOfTime
        if splitting.accelerate and k == next_rebalance:
            if k > STUCK_AFTER and judge.gap > STUCK_SHARE * rebalanced_gap:
                splitting.set_mu(next(reset_factors) * splitting.first_mu)
            else:
                splitting.rebalance()
            rebalanced_gap, next_rebalance = judge.gap, k + max(10, k // 4)
        if k == next_review:
            if judge.gap >= 0.9 * reviewed_gap:
                return
            reviewed_gap, next_review = judge.gap, 2 * k
