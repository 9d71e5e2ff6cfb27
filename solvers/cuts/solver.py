"""Branch and cut for a whole graph: share the work among its parts, and report the bracket."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphcert._support.budget import Budget
from graphcert._support.deadline import OutOfTime
from graphcert._support.validation import positive
from graphcert.certificates.cuts.checker import Forest, allowed_partition
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.solvers.cuts.branching import PartSearch
from graphcert.solvers.cuts.incumbent import Incumbent
from graphcert.solvers.leiden import Objective, search

# The work between two reports, for each leaf. A report takes 1e-5 a leaf, so a twentieth of that.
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
    start = allowed_partition(problem, first_labels(problem, goal))
    forest, budget = Forest(problem, start.labels), Budget(allowed, goal.deadline)
    searching = ForestSearch(forest, start, budget, goal.seed, cuts)

    def report() -> Bracket:
        return forest.bracket(searching.clusters())

    yield report()
    for due in searching.steps():
        yield report() if due else report
    yield replace(report(), details={"unfinished": budget.ran_out})
    if budget.ran_out and work is None:
        raise OutOfTime


class ForestSearch:
    """A `PartSearch` for each part of a forest, from labels that the problem allows."""

    def __init__(
        self, forest: Forest, start: Clusters, budget: Budget, seed: int, cuts: bool = True
    ) -> None:
        self._forest, self._start, self._budget = forest, start, budget
        self._searches = [
            PartSearch(
                budget, seed, cuts, part, tree, Incumbent(part, start.labels[part.rows], seed)
            )
            for part, tree in zip(forest.parts, forest.trees, strict=True)
        ]

    def steps(self) -> Iterator[bool]:
        """Work until no part can gain. Yields whether a new bound is due to be reported."""
        budget, next_report = self._budget, 0.0
        # The part that has had the least work goes next, so small parts finish first.
        queue = [(0.0, index, each.steps()) for index, each in enumerate(self._searches)]
        while queue:
            (spent, index, steps), before = heapq.heappop(queue), budget.spent
            if (checked := next(steps, None)) is not None:
                heapq.heappush(queue, (spent + budget.spent - before, index, steps))
            if due := bool(checked) and budget.spent >= next_report:
                next_report = budget.spent + REPORT_WORK * self._forest.n_leaves
            yield due

    def clusters(self) -> Clusters:
        """The best labels so far. Nodes that the forest skips stay as they were at the start."""
        forest, start, problem = self._forest, self._start, self._forest.problem
        n = problem.graph.n_nodes
        # No cluster gains by spanning two parts or by cutting a group, so parts are labelled apart.
        labels = np.where(forest.skipped, start.labels + 2 * np.int64(n), forest.groups + n)
        for each in self._searches:
            part = each.part
            labels[part.rows] = part.rows[part.heads[each.incumbent.labels]][part.groups]
        found = problem.partition(labels)
        better = problem.objective(found) > problem.objective(start) + 2 * problem.rounding
        return found if better else start


def first_labels(problem: BestPartitionProblem, goal: Goal) -> object:
    if goal.warm_start is not None:
        return getattr(goal.warm_start, "primal", goal.warm_start)
    if problem.max_clusters is not None:
        return None
    return search(Objective.of(problem), goal.seed, deadline=goal.deadline)
