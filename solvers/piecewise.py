"""Bound a graph of any size part by part: by cuts, by flows or by the spectral bound."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from graphcert._support.arrays import Ints
from graphcert._support.deadline import OutOfTime
from graphcert._support.validation import positive
from graphcert.certificates.cuts.checker import Forest, allowed_partition
from graphcert.certificates.cuts.reductions import Reduction, reduced
from graphcert.certificates.large.checker import MAX_PIECES, bracket, pieces_of
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.solvers.cuts.solver import ForestSearch
from graphcert.solvers.cuts.solver import _first_labels as first_labels
from graphcert.solvers.cuts.work import Budget, check_work
from graphcert.solvers.flows.solver import Flows
from graphcert.solvers.race import Maker, Race, rounds
from graphcert.solvers.spectral.solver import Spectral

# The work without a time limit, in about seconds: a least amount, and more for each node and arc.
DEFAULT_WORK, WORK_PER_NODE, WORK_PER_ARC = 7.5, 8e-6, 1.2e-6
# A flow takes as long to verify as to find, so a longer time limit is not used up.
MAX_WORK = 1800.0
# Without a time limit, the work ends once a unit of it would narrow the gap by less than this.
LEAST_RATE = 3e-4
# The share of the work for the small parts, and what one takes to close, in checks of its size.
CUTS_SHARE, CHECKS_TO_CLOSE = 0.1, 20
# Below so many nodes the whole graph stays in the cache in any order.
CACHED_NODES = 30_000


def piecewise(problem: BestPartitionProblem, goal: Goal, work: float | None = None) -> Steps:
    """Small parts go to branch and cut. On each large one, flows and the spectral bound compete.

    Args:
        work: End after about so many seconds' worth of work, counted without a clock. The default
            is the time limit, or else about 8, and more for graphs of over 10⁵ nodes.
    """
    return _bounds(problem, goal, work, (Flows, Spectral), CUTS_SHARE)


def flows(problem: BestPartitionProblem, goal: Goal, work: float | None = None) -> Steps:
    """The flow bound alone."""
    return _bounds(problem, goal, work, (Flows,), 0)


def spectral(problem: BestPartitionProblem, goal: Goal, work: float | None = None) -> Steps:
    """The spectral bound alone."""
    return _bounds(problem, goal, work, (Spectral,), 0)


def _bounds(
    problem: BestPartitionProblem,
    goal: Goal,
    work: float | None,
    methods: Sequence[Maker],
    cuts_share: float,
) -> Steps:
    clusters, reduction = allowed_partition(problem, first_labels(problem, goal)), reduced(problem)
    by_default = work is None and not goal.deadline.is_set
    allowed = _default_work(problem) if by_default else MAX_WORK
    budget = Budget(
        allowed if work is None else min(positive(work, "work"), MAX_WORK), goal.deadline
    )
    piece_of = _pieces(reduction, clusters.labels, cuts_share * budget.left)
    forest = Forest(problem, _nearby_first(problem, clusters), piece_of >= 0, reduction)
    pieces = pieces_of(forest, piece_of)
    size, left = sum(map(len, pieces)), (1 - cuts_share * bool(forest.parts)) * budget.left
    races = [
        Race(
            piece,
            piece.on_groups(clusters.labels),
            methods,
            left * len(piece) / size,
            budget,
            goal.seed,
        )
        for piece in pieces
    ]

    def report() -> Bracket:
        return bracket(forest, piece_of, [race.best for race in races], clusters)

    yield report
    if forest.parts:
        own = Budget(cuts_share * budget.left, goal.deadline)
        searching = ForestSearch(forest, clusters, own, goal.seed)
        for _ in searching.steps():
            yield report
        clusters, budget.spent = searching.clusters(), budget.spent + own.spent
    value = problem.objective(clusters)
    least_rate = LEAST_RATE * problem.gap_scale(value, value) * by_default
    for _ in rounds(races, budget, least_rate):
        yield report()
    unfinished = not all(race.is_closed for race in races)
    yield replace(report(), details={"unfinished": unfinished})
    if unfinished and work is None and goal.seconds_left < math.inf:
        raise OutOfTime


def _default_work(problem: BestPartitionProblem) -> float:
    size = WORK_PER_NODE * problem.graph.n_nodes + WORK_PER_ARC * problem.adjacency.nnz
    return max(DEFAULT_WORK, size)


def _pieces(reduction: Reduction, labels: Ints, cuts_work: float) -> Ints:
    """The piece of each node, or −1 for those that are left to cuts.

    Parts that are one cluster are not worth cuts: flows close them at once if they are small.
    Each large part is a piece, and all that remains is one more.
    """
    n, part = len(labels), reduction.parts
    sizes = np.bincount(part[reduction.anchors == np.arange(n)], minlength=n)
    largest = np.argsort(-sizes, kind="stable")[: max(np.count_nonzero(sizes > 1), 1)]
    divided = np.bincount(part, labels != labels[part], n) > 0
    # The largest part is always a piece, and the smallest are the first to get cuts.
    small = largest[1:][divided[largest[1:]]][::-1]
    costs = CHECKS_TO_CLOSE * check_work(sizes[small].astype(float))  # type: ignore[arg-type]
    remaining = largest[~np.isin(largest, small[np.cumsum(costs) < cuts_work])]
    n_large = np.count_nonzero(sizes[remaining] * (MAX_PIECES - 1) >= sizes.sum())
    piece = np.full(n, -1)
    piece[remaining] = np.minimum(np.arange(len(remaining)), n_large)
    return np.asarray(piece[part])


def _nearby_first(problem: BestPartitionProblem, clusters: Clusters) -> Ints:
    """Ranks that put each cluster's nodes, and within it neighbours, near each other in memory."""
    if problem.graph.n_nodes < CACHED_NODES:
        return clusters.labels
    order = reverse_cuthill_mckee(problem.adjacency, symmetric_mode=True)
    ranks = np.empty(len(order), int)
    ranks[order[np.argsort(clusters.labels[order], kind="stable")]] = np.arange(len(order))
    return ranks
