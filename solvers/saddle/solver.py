"""The rank-one solver. For C = xxᵀ both sides of the SDP are rank one, and its value is that of

    min_y max_m  2xᵀm − mᵀm + mᵀP(yyᵀ)m.

On a ball around the root, a few sweeps give a start and Newton's method follows the central path.
If the nodes outside the ball then leave the bracket too wide, the ball grows. There is no
proof of convergence: the certificates judge the result.
"""

import math
from collections.abc import Callable, Generator
from functools import partial

import numpy as np

from graphcert._support.arrays import EPS, Floats
from graphcert._support.errors import InputError
from graphcert.certificates.subgraph.checker import bracket_of, check
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.solution import Bracket
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.solvers.saddle.ball import FAINTEST, Ball, growing_balls
from graphcert.solvers.saddle.newton import CentralPath
from graphcert.solvers.saddle.start import starting_point

# A run that is stopped early should still return a bracket. Up to these numbers of arcs, repairing
# its point takes under a second. On a larger ball the solver checks a wide bracket on the way.
LARGE_BALL, LARGE_GRAPH = 50_000, 1_000_000
# Most instances take 10 to 40 steps; a lone signal hundreds of hops away has taken 300.
MAX_STEPS = 1000


def saddle(problem: SubgraphProblem, goal: Goal) -> Steps:
    """Solve the SDP for a signal. An iteration is one Newton step."""
    if problem.signal is None:
        raise InputError("The solver 'saddle' needs a signal; for a matrix C use 'mirror-descent'.")
    if not problem.reachable_signal[problem.layers[0][1:]].any():
        yield check(problem)
        return
    for ball, depths in growing_balls(problem, goal.tol):
        if not (yield from _solve_on(ball, depths, goal)):
            return


def _solve_on(
    ball: Ball, depths: Floats, goal: Goal
) -> Generator[Bracket | Callable[[], Bracket], None, bool]:
    """Follow the central path on one ball, and return whether a larger one might do better."""
    signal = ball.problem.reachable_signal
    x, faintest = signal[ball.nodes], max(FAINTEST * signal.max(), 1e-300)
    # If the ball holds no signal, a tiny artificial one at the root still gives an upper bound.
    if (unit := float((x * np.exp(-depths)).max())) < faintest:
        x[0] = unit = faintest
    x /= unit
    with np.errstate(all="ignore"):
        path = CentralPath(ball, x, *starting_point(ball, x, depths, goal.warm_start))
    proved, point = False, (path.m, path.y)
    for width in _widths(goal.tol, len(ball.indices)):
        for _ in range(MAX_STEPS):
            if path.has_reached(width) or not path.step(width):
                break
            if path.passes:
                point = path.m.copy(), path.y.copy()
            yield partial(_unfinished, ball, *point, unit)
        if not path.has_reached(width):
            break
        bracket = bracket_of(ball.problem, *ball.witnesses(path.m, path.y, unit))
        if math.isfinite(bracket.gap):
            proved = True
            yield bracket
    else:
        return bracket.gap > 1.1 * path.width + 8 * EPS * len(signal)
    if not proved and np.isfinite(path.m + path.y).all():
        yield check(ball.problem, ball.spread(path.m), ball.spread(path.y))
    return False


@np.errstate(all="ignore")
def _unfinished(ball: Ball, m: Floats, y: Floats, unit: float) -> Bracket:
    """The bracket of a run that is stopped on the way. It repairs a point only if that is quick."""
    problem, trivial = ball.problem, check(ball.problem)
    if not np.isfinite(m + y).all():
        return trivial
    quick = len(ball.indices) <= LARGE_BALL and 2 * problem.graph.n_edges <= LARGE_GRAPH
    bracket_from = check if quick else bracket_of
    return trivial.tightened(bracket_from(problem, *ball.witnesses(m, y, unit)))


def _widths(tol: float, arcs: int) -> list[float]:
    """The relative widths of the bracket at which to stop and have it checked.

    The last leaves half of tol for the nodes outside the ball. Rounding may put a very small tol
    out of reach, so wider brackets are secured on the way.
    """
    early = [1e-2] if arcs > LARGE_BALL else []
    on_the_way = [width for width in (*early, 1e-7, 1e-9, 1e-11) if width > tol]
    return [*on_the_way, min(max(tol / 2, 1e-13), 1e-2)]
