"""Run the multiplicative steps on a ball round the root, and lower μ until the bracket closes.

For a general C the signal is the gradient of √(mᵀCm), which is x = Cm/√(mᵀCm), and is renewed as m
moves. At a fixed point (I − P)m > x says that (C + λP)m < λm for λ = √(mᵀCm), so λ is an upper
bound. Only products with C are needed. There is no proof of convergence: the checker judges.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import replace

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Floats
from graphcert.certificates.subgraph.checker import bracket_of, check
from graphcert.certificates.subgraph.upper import matrix_witness
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.solution import Bracket
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.problems.subgraph_objective import restricted
from graphcert.solvers.alm.anderson import Anderson
from graphcert.solvers.mirror_descent.multiplicative import least_slack, sweep_both_ways
from graphcert.solvers.saddle.ball import FAINTEST, Ball, growing_balls
from graphcert.solvers.saddle.start import starting_point

# These were chosen on planted anomalies of 10³ and 10⁴ nodes, and on 120 small graphs with sparse
# signals. A step is this many sweeps out and back, with these step lengths for m and for y.
SWEEPS, LENGTHS = 5, (0.4, 1.25)
# The width falls to this share each time that the point passes, and ends at this share of tol.
WIDTH_SHARE, FINAL_SHARE = 0.25, 0.6
# After this many steps in which the point has not passed, and at each doubling of that number, the
# steps are shortened in case they circle. After so many doublings the run ends.
PATIENCE, DOUBLINGS = 100, 6
# A sweep takes about as long for each arc as a product takes for this many dense entries.
ENTRIES_PER_ARC = 10
# A dense C with at most this share of entries above 0 is multiplied as a sparse one.
SPARSE_SHARE = 0.1
# The default budget, in arcs and nodes visited: about two minutes.
WORK = 5e10


def descend_on_factors(problem: SubgraphProblem, goal: Goal, steps: int | None) -> Steps:
    """Yield once for each step, with a bracket whenever the point passes both certificates."""
    yield (best := _first_bracket(problem, goal))
    if not problem.first_signal[problem.layers[0][1:]].any():
        return
    taken, work = 1, 0.0
    budget = math.inf if steps is not None or goal.deadline.is_set else WORK
    for ball, depths in growing_balls(problem, goal.tol):
        point = _Point(ball, depths, goal)
        for bracket in _follow_path(point, goal.tol):
            taken, work = taken + 1, work + point.work_per_step
            best = best if bracket is None else best.tightened(bracket)
            if work > budget or (steps is not None and taken >= steps):
                stopped = f"It took all its {taken:,} steps; `steps` allows more."
                yield replace(best, details={"stopped": stopped})
                return
            yield bracket
        # A larger ball helps only if it is the outside that keeps the bracket wide.
        if not point.passes or best.gap <= 1.1 * point.width + 8 * EPS * problem.graph.n_nodes:
            return


def _first_bracket(problem: SubgraphProblem, goal: Goal) -> Bracket:
    warm = goal.warm_start
    return check(problem, *((warm.primal, warm.dual) if isinstance(warm, Bracket) else (warm,)))


def _follow_path(point: "_Point", tol: float) -> Generator[Bracket | None]:
    """Step until the point passes at the final width, or until it seems that it never will."""
    final, waited, doublings = min(FINAL_SHARE * tol, 0.01), 0, 0
    while doublings < DOUBLINGS and point.step():
        if not point.passes:
            waited += 1
            if waited == PATIENCE * 2**doublings:
                doublings += 1
                point.shorten_steps()
            yield None
            continue
        yield point.bracket()
        if point.width < 1.3 * final:
            return
        waited = 0
        point.aim_at(max(WIDTH_SHARE * point.width, final))


class _Point:
    """The factors m and y on a ball, for C/unit², moved in place.

    Attributes:
        passes: Whether they pass both certificates on the ball.
        width: The relative width of their bracket, if they pass.
    """

    @np.errstate(all="ignore")
    def __init__(self, ball: Ball, depths: Floats, goal: Goal) -> None:
        problem, visits = ball.problem, len(ball.indices) + len(ball.nodes)
        self.ball, self.s = ball, problem.tau * ball.degrees
        self.times_C: Callable[[Floats], Floats] | None
        self.times_C, entries = _product_on(ball) if problem.signal is None else (None, 0)
        self.m, self.unit, self.least_at_root = np.exp(-depths), 1.0, 0.0
        self.x = problem.first_signal[ball.nodes]
        self._renew_signal()
        # If the ball holds no signal, a tiny artificial one at the root still gives an upper bound.
        faintest = max(FAINTEST * problem.first_signal.max(), 1e-300)
        self.unit = max(float((self.x * self.m).max()), faintest)
        self.least_at_root = float(self.unit == faintest)
        self.x = self.x / self.unit
        self.x[0] = max(self.x[0], self.least_at_root)
        self.m, self.y, self.width = starting_point(ball, self.x, depths, goal.warm_start)
        # Between products with C there are sweeps that cost about as much.
        self.sweeps = 1 + entries // (2 * ENTRIES_PER_ARC * visits) if self.times_C else SWEEPS
        self.renewals = max(SWEEPS // self.sweeps, 1)
        self.work_per_step = self.renewals * (2 * self.sweeps * visits + entries / ENTRIES_PER_ARC)
        self.lengths, self.passes = LENGTHS, False
        self.anderson = Anderson(2 * len(self.m) - 1)
        self.aim_at(max(self.width, FINAL_SHARE * min(goal.tol, 0.01)))

    def aim_at(self, width: float) -> None:
        """Set μ for a bracket of this width."""
        self.mu = width * float(self.m @ self.m) / (2 * len(self.m))
        self.anderson.forget()

    def shorten_steps(self) -> None:
        self.lengths = 0.7 * self.lengths[0], 1 + 0.5 * (self.lengths[1] - 1)
        self.anderson.forget()

    @np.errstate(all="ignore")
    def step(self) -> bool:
        """Sweep, and then extrapolate unless the point passes. Returns False after an overflow."""
        graph, before = (self.ball.indptr, self.ball.indices, self.s), self._logarithms()
        for _ in range(self.renewals):
            self._renew_signal()
            sweep_both_ways(*graph, self.x, self.m, self.y, self.mu, self.lengths, self.sweeps)
        after = self._logarithms()
        if not np.isfinite(after).all():
            self.passes = False
            return False
        self.passes = least_slack(*graph, self.x, self.m, self.y) > 0
        if self.passes and self.times_C is not None:
            self._renew_signal()
            self.passes = least_slack(*graph, self.x, self.m, self.y) > 0
        self.width = 1 - float(self.x @ self.m) / float(self.m @ self.m)
        if not self.passes:
            self._extrapolate(before, after)
        return True

    @np.errstate(all="ignore")
    def bracket(self) -> Bracket:
        """The checker's bracket on the whole graph."""
        ball, problem = self.ball, self.ball.problem
        if self.times_C is None:
            return bracket_of(problem, *ball.witnesses(self.m, self.y, self.unit))
        x = problem.signal_at(ball.spread(self.m))
        primal, witness = ball.witnesses(self.m, self.y, self.unit, x)
        # The bound has to allow a little for the weight that the nodes outside add.
        bound = float(x @ witness.w) * (1 + self.width / 20)
        return bracket_of(problem, primal, matrix_witness(problem, witness, bound))

    def _extrapolate(self, before: Floats, after: Floats) -> None:
        """Anderson acceleration of the logarithms."""
        target = self.anderson.next_point(after, after - before)
        # While the point drifts slowly, a leap against the drift would hold it in place for ever.
        if (target - before) @ (after - before) < 0:
            self.anderson.forget()
            return
        factors = np.exp(np.clip(target - after, -1, 1))
        self.m *= factors[: len(self.m)]
        self.y[1:] *= factors[len(self.m) :]

    def _logarithms(self) -> Floats:
        return np.log(np.append(self.m, self.y[1:]))

    def _renew_signal(self) -> None:
        if self.times_C is not None:
            m = self.m / self.m.max()
            pull = self.times_C(m)
            self.x = pull / (math.sqrt(m @ pull) * self.unit or 1)
            self.x[0] = max(self.x[0], self.least_at_root)


def _product_on(ball: Ball) -> tuple[Callable[[Floats], Floats], int]:
    """The product with C on the ball's nodes, and the number of entries that it reads."""
    C, rows = ball.problem.objective, ball.nodes
    if isinstance(C, np.ndarray) and np.count_nonzero(C) <= SPARSE_SHARE * C.size:
        C = sparse.csr_array(C)
    if isinstance(C, np.ndarray) and 3 * len(rows) > len(C):
        # Copying so much of a dense matrix would cost more than it saves.
        return lambda m: ball.problem.times_C(ball.spread(m))[rows], C.size
    part = restricted(C, rows)
    return lambda m: np.asarray(part @ m), part.size
