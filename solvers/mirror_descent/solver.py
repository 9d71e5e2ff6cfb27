"""Run mirror descent, choose δ, and hand its iterates to the checkers.

What is checked is the pair of vectors m = √diag M and y_i = √⟨L_ri,Y⟩, for the mean iterate and for
the last. By Theorem 3.4 mmᵀ is at least as good as M, and by the triangle inequality yyᵀ as Y.
"""

import itertools
import math
from dataclasses import replace
from numbers import Integral
from typing import get_args

import numpy as np

from graphcert.certificates.subgraph.checker import check
from graphcert.certificates.subgraph.slack import SlackBracket, slack_bracket
from graphcert.problems.errors import InputError
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.memory import require_memory
from graphcert.problems.problem import positive
from graphcert.problems.solution import Bracket
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.solvers.mirror_descent.descent import DENSE_SIZE, Descent, Exponential, StepRule
from graphcert.solvers.mirror_descent.exponential import SketchedExponential, exact_exponential

FIRST_DELTA = 0.3
SKETCH_COLUMNS = 6
# Checks come after this many steps, or this share of the steps so far if that is more.
CHECK_STEPS, CHECK_SHARE = 10, 0.05
UNKNOWN = SlackBracket(0.0, math.inf, 0.0)


def mirror_descent(
    problem: SubgraphProblem,
    goal: Goal,
    *,
    delta: float | None = None,
    step: StepRule = "local",
    sketch: bool | int | None = None,
    steps: int | None = None,
) -> Steps:
    """Mirror descent on the slack form. Its brackets are on the SDP itself.

    `details` holds `delta`, the slack form's own bracket at that δ as `slack_lower` and
    `slack_upper`, and `stopped` if the solver ended by itself.

    Args:
        delta: A fixed δ, for C scaled to ‖C‖ = 1; the run ends when the slack bracket meets the
            tolerance. By default δ is halved whenever the slack is what holds the bound up.
        step: "local", "adaptive" or "textbook".
        sketch: False for the exact exponential; True, or a number of random columns, to sketch it.
            By default only small graphs get the exact one.
        steps: The most steps to take, which is T in the textbook step. By default there is a
            budget that falls with the graph's size, unless there is a time limit.
    """
    part = problem.connected
    if step not in get_args(StepRule):
        raise InputError(f"No step {step!r}; choose {', '.join(get_args(StepRule))}.")
    first_delta = FIRST_DELTA if delta is None else positive(delta, "delta")
    horizon = _budget(part) if steps is None else math.ceil(positive(steps, "steps"))
    unlimited = steps is None and goal.deadline < math.inf and step != "textbook"
    if part.graph.n_nodes == 1:
        yield check(problem)
        return
    descent = Descent(part, first_delta, _exponential(part, sketch, goal.seed), step, horizon)
    if isinstance(goal.warm_start, Bracket):
        yield check(problem, goal.warm_start.primal, goal.warm_start.dual)
    slack, next_check, least_depth = UNKNOWN, 1, math.inf
    for count in itertools.count(1):
        descent.step()
        least_depth = min(least_depth, descent.depth)
        spent = count == horizon and not unlimited
        if count < next_check and not spent:
            yield None
            continue
        next_check = count + max(CHECK_STEPS, int(CHECK_SHARE * count))
        bracket, latest = _judge(problem, descent, goal.seed)
        slack = slack.tightened(latest)
        details: dict[str, float | str] = {**slack.details(descent.delta)}
        if delta is not None and slack.upper - slack.lower <= goal.tol * slack.upper:
            details["stopped"] = "The slack form's bracket meets the tolerance at this δ."
        elif spent:
            details["stopped"] = f"It took its {horizon:,} steps; raise `steps` to go on."
        yield replace(bracket, details=details)
        if "stopped" in details:
            return
        saturated = least_depth > math.log(part.graph.n_nodes) + 1
        if delta is None and saturated and latest.lower > bracket.lower:
            descent.delta /= 2
            # The slack form's value falls with δ, so only its upper bound survives.
            slack = slack._replace(lower=0.0)
        least_depth = math.inf


def _judge(problem: SubgraphProblem, descent: Descent, seed: int) -> tuple[Bracket, SlackBracket]:
    """The best brackets that the mean and the last iterate give, on the SDP and the slack form."""
    vectors = np.zeros((2, 2, problem.graph.n_nodes))
    vectors[..., problem.component] = np.sqrt([descent.mean, descent.last])
    bracket = check(problem, *vectors[0]).tightened(check(problem, *vectors[1]))
    m, y = np.sqrt(descent.mean)
    slack = slack_bracket(descent.part, descent.delta, m, y, seed)
    return bracket, slack._replace(lower=max(slack.lower, bracket.lower))


def _budget(part: SubgraphProblem) -> int:
    """A number of steps that takes seconds, up to about 10⁴ nodes."""
    return min(max(1_000_000 // (part.graph.n_nodes + part.graph.n_edges), 100), 5000)


def _exponential(part: SubgraphProblem, sketch: bool | int | None, seed: int) -> Exponential:
    n = part.graph.n_nodes
    sketch = n > DENSE_SIZE if sketch is None else sketch
    if not isinstance(sketch, Integral) or sketch < 0:
        raise InputError(f"sketch must be True, False or a number of columns, not {sketch!r}.")
    columns = SKETCH_COLUMNS if sketch is True else int(sketch) or n
    size = 8 * columns * (6 * n + 3 * part.graph.n_edges)
    require_memory(size, "This matrix exponential", "Use sketch=True.")
    if not sketch:
        return exact_exponential
    return SketchedExponential(part.graph.degrees, columns, np.random.default_rng(seed))
