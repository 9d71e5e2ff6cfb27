"""Branch and cut for a whole graph: share the work among its parts, and report the bracket."""

import heapq
import math
from dataclasses import replace
from functools import partial

from graphcert._support.deadline import OutOfTime
from graphcert._support.validation import positive
from graphcert.certificates.cuts.checker import Forest, allowed_partition
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.solution import Bracket
from graphcert.solvers.cuts.branching import PartSearch
from graphcert.solvers.cuts.incumbent import Incumbent
from graphcert.solvers.cuts.work import Budget
from graphcert.solvers.leiden import Objective, search

# The work of reporting on one leaf. Reports are spaced so that they take a twentieth of all work.
REPORT_WORK = 20 * 1e-5


def branch_and_cut(
    problem: BestPartitionProblem, goal: Goal, work: float | None = None, cuts: bool = True
) -> Steps:
    """Find the best partition and prove it, with a proved bound at every moment.

    Args:
        work: End after about so many seconds' worth of work, counted without a clock.
        cuts: If False, use no cut and no branch, so that the bound is the plain tightening's.
    """
    allowed = math.inf if work is None else positive(work, "work")
    start = allowed_partition(problem, _first_labels(problem, goal))
    forest = Forest(problem, start.labels)
    incumbents = [Incumbent(part, start.labels[part.rows], goal.seed) for part in forest.parts]

    def report() -> Bracket:
        # Clusters that span parts, or that cut a group, are worse than these.
        labels = forest.groups + problem.graph.n_nodes
        for part, incumbent in zip(forest.parts, incumbents, strict=True):
            labels[part.rows] = part.rows[part.heads[incumbent.labels]][part.groups]
        found = problem.partition(labels)
        better = problem.objective(found) > problem.objective(start) + 2 * problem.rounding
        return forest.bracket(found if better else start)

    yield report()
    budget = Budget(allowed, goal.deadline)
    # The part that has had the least work goes next, so small parts finish first.
    searches = map(
        partial(PartSearch, budget, goal.seed, cuts), forest.parts, forest.trees, incumbents
    )
    queue = [(0.0, index, each.steps()) for index, each in enumerate(searches)]
    next_report = 0.0
    while queue:
        (spent, index, steps), before = heapq.heappop(queue), budget.spent
        if (checked := next(steps, None)) is not None:
            heapq.heappush(queue, (spent + budget.spent - before, index, steps))
        if checked and budget.spent >= next_report:
            next_report = budget.spent + REPORT_WORK * forest.n_leaves
            yield report()
        else:
            yield report
    yield replace(report(), details={"unfinished": budget.ran_out})
    if budget.ran_out and work is None:
        raise OutOfTime


def _first_labels(problem: BestPartitionProblem, goal: Goal) -> object:
    if goal.warm_start is not None:
        return getattr(goal.warm_start, "primal", goal.warm_start)
    if problem.max_clusters is not None:
        return None
    return search(Objective.of(problem), goal.seed, deadline=goal.deadline)
