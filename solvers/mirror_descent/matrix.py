"""Run the paper's mirror descent on Y, choose δ, and hand its iterates to the checkers.

What is checked is the pair of vectors m = √diag M and y_i = √⟨L_ri,Y⟩, for the mean iterate and, on
a small graph, the last. By Theorem 3.4 mmᵀ is at least as good as M, and by the triangle inequality
yyᵀ is at least as good as Y.
"""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import get_args

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.deadline import Deadline, OutOfTime
from graphcert._support.errors import InputError
from graphcert._support.memory import require_memory
from graphcert._support.validation import positive
from graphcert.certificates.subgraph.checker import check
from graphcert.certificates.subgraph.slack import SlackBracket, slack_bracket
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.solution import Bracket
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.solvers.mirror_descent.descent import (
    DENSE_SIZE,
    Descent,
    Exponential,
    StepRule,
    in_search_order,
)
from graphcert.solvers.mirror_descent.exponential import SketchedExponential, exact_exponential

FIRST_DELTA = 0.3
SKETCH_COLUMNS = 6
# Up to this many nodes the last iterate is checked too. Beside a hub it is well ahead of the mean.
CHECK_LAST = 1000
# The sketch's series lengthens as a run goes on. This much `_work` takes some 15 seconds.
SKETCH_WORK = 2e9
# With less than this share of its time, a check could not even finish its first factorisations.
LEAST_CHECK = 0.1
UNKNOWN = SlackBracket(0.0, math.inf, 0.0)


def descend_on_matrix(
    problem: SubgraphProblem,
    goal: Goal,
    delta: float | None,
    step: StepRule,
    sketch: bool | int | None,
    steps: int | None,
) -> Steps:
    """Mirror descent on the slack form. Its brackets are on the SDP itself.

    `details` holds `delta`, the slack form's own bracket at that δ as `slack_lower` and
    `slack_upper`, and `stopped` if the solver ended by itself.
    """
    part = in_search_order(problem)
    if step not in get_args(StepRule):
        raise InputError(f"No step {step!r}; choose {', '.join(get_args(StepRule))}.")
    first_delta = FIRST_DELTA if delta is None else positive(delta, "delta")
    horizon = _budget(part) if steps is None else steps
    unlimited = steps is None and goal.seconds_left < math.inf and step != "textbook"
    if part.graph.n_nodes == 1:
        yield check(problem)
        return
    rng, deadline = np.random.default_rng(goal.seed), goal.deadline
    descent = Descent(
        part, first_delta, _exponential(part, sketch, rng, deadline), step, horizon, deadline
    )
    if isinstance(goal.warm_start, Bracket):
        yield check(problem, goal.warm_start.primal, goal.warm_start.dual)
    elif goal.warm_start is not None:
        yield check(problem, goal.warm_start)
    slack, timer = UNKNOWN, _StepTimer(goal)

    def unchecked() -> Bracket:
        return check(problem, *_on_whole_graph(problem, descent.mean), deadline=deadline)

    for stride in _strides(part.graph.n_nodes, math.inf if unlimited else horizon):
        least_depth = yield from _until_check(descent, stride, timer, unchecked)
        bracket, latest = _check_iterates(problem, descent, rng)
        slack = slack.tightened(latest)
        details: dict[str, float | str] = {**slack.details(descent.delta)}
        if delta is not None and slack.upper - slack.lower <= goal.tol * slack.upper:
            details["stopped"] = "The slack form's bracket meets the tolerance at this δ."
        elif descent.count == horizon and not unlimited:
            details["stopped"] = f"It took all its {horizon:,} steps; `steps` allows more."
        elif steps is None and not unlimited and _work(descent) > SKETCH_WORK:
            details["stopped"] = "The sketch spent its budget of products; `steps` lifts that."
        yield replace(bracket, details=details)
        if "stopped" in details:
            return
        # δ is too large if ⟨D,Y⟩ = 1 is binding and the slack form beats the best feasible point.
        saturated = least_depth > math.log(part.graph.n_nodes) + 1
        if delta is None and saturated and latest.lower > bracket.lower:
            descent.delta /= 2
            # The slack form's value falls with δ, so only its upper bound survives.
            slack = slack._replace(lower=0.0)


class _StepTimer:
    """Times the steps under a time limit. Without one, it reads no clock."""

    def __init__(self, goal: Goal) -> None:
        self.goal, self.quickest = goal, math.inf

    def step(self, descent: Descent) -> float:
        """Take a step, and return how many checks there is still time for."""
        before = self.goal.seconds_left
        descent.step()
        # The first step loads libraries, so its time forecasts nothing.
        if before == math.inf or descent.count == 1:
            return math.inf
        after = self.goal.seconds_left
        self.quickest = min(self.quickest, max(before - after, 1e-6))
        # On a grid, a check takes about as long as √n of the quickest steps.
        return after / (self.quickest * math.sqrt(descent.part.graph.n_nodes))


def _until_check(
    descent: Descent, stride: int, timer: _StepTimer, unchecked: Callable[[], Bracket]
) -> Generator[Callable[[], Bracket] | None, None, float]:
    """Take `stride` steps, or fewer if only a check's time is left, and return the least depth."""
    least_depth = math.inf
    for taken in range(1, stride + 1):
        checks_left = timer.step(descent)
        least_depth = min(least_depth, descent.depth)
        if checks_left < LEAST_CHECK:
            # This takes back the offer of a check, which the driver would otherwise make.
            yield None
        if checks_left < 0.5:
            raise OutOfTime
        if taken == stride or checks_left < 1:
            break
        yield unchecked
    return least_depth


def _strides(n: int, total: float) -> Iterator[int]:
    """The numbers of steps between checks."""
    count, shortest = 0, max(10, math.isqrt(n) // 2)
    stride = 1 if n <= DENSE_SIZE else shortest
    while count < total:
        yield int(min(stride, total - count))
        count += stride
        stride = max(shortest, count // 20)


def _check_iterates(
    problem: SubgraphProblem, descent: Descent, rng: np.random.Generator
) -> tuple[Bracket, SlackBracket]:
    """The brackets that the iterates give, on the SDP and on the slack form."""
    check_in_time = partial(check, problem, deadline=descent.deadline)
    bracket = check_in_time(*_on_whole_graph(problem, descent.mean))
    if descent.part.graph.n_nodes <= CHECK_LAST:
        bracket = bracket.tightened(check_in_time(*_on_whole_graph(problem, descent.last)))
    # A random start proves a bound only if the iterates do not depend on it.
    seed = int(rng.integers(2**63))
    masses, y = np.sqrt(descent.mean)
    slack = slack_bracket(descent.part, descent.delta, masses, y, seed, descent.deadline)
    return bracket, slack._replace(lower=max(slack.lower, bracket.lower))


def _on_whole_graph(problem: SubgraphProblem, squares: Floats) -> Floats:
    """m and y from their squares on the root's component."""
    vectors = np.zeros((2, problem.graph.n_nodes))
    vectors[:, problem.layers[0]] = np.sqrt(squares)
    return vectors


def _budget(part: SubgraphProblem) -> int:
    """The default number of steps. They take some seconds on graphs of up to about 10⁴ nodes."""
    return min(max(2_000_000 // (part.graph.n_nodes + part.graph.n_edges), 30), 5000)


def _work(descent: Descent) -> int:
    """The sketch's work so far. A product costs the nodes, the edges and 2,000 for the call."""
    graph, sketch = descent.part.graph, descent.exponential
    products = sketch.products if isinstance(sketch, SketchedExponential) else 0
    return products * (graph.n_nodes + graph.n_edges + 2000)


def _exponential(
    part: SubgraphProblem, sketch: bool | int | None, rng: np.random.Generator, deadline: Deadline
) -> Exponential:
    n = part.graph.n_nodes
    sketch = n > DENSE_SIZE if sketch is None else sketch
    if not isinstance(sketch, Integral) or sketch < 0:
        raise InputError(f"sketch must be True, False or a number of columns, not {sketch!r}.")
    columns = SKETCH_COLUMNS if sketch is True else int(sketch) or n
    size = 8 * columns * (6 * n + 3 * part.graph.n_edges)
    require_memory(size, "This matrix exponential", "Use sketch=True.")
    if not sketch:
        return exact_exponential
    return SketchedExponential(part.graph.degrees, columns, rng, deadline)
