"""Bound a graph of any size part by part: by cuts, by flows or by the spectral bound."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from graphcert._support.arrays import Ints
from graphcert._support.budget import Budget
from graphcert._support.deadline import OutOfTime
from graphcert._support.validation import positive
from graphcert.certificates.cuts.checker import Forest, allowed_partition
from graphcert.certificates.cuts.reductions import Reduction, reduced
from graphcert.certificates.large.checker import MAX_PIECES, bracket, limited, pieces_of
from graphcert.certificates.large.cluster_limit import lowered
from graphcert.certificates.large.piece import Piece
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.solvers.cluster_limit import best_resolution
from graphcert.solvers.cuts.solver import ForestSearch, first_labels
from graphcert.solvers.cuts.work import check_work
from graphcert.solvers.flows.scale import Scale, scale_of
from graphcert.solvers.flows.solver import Flows
from graphcert.solvers.leiden import Objective, search
from graphcert.solvers.race import Method, Race, rounds, shares_of
from graphcert.solvers.spectral.solver import Spectral

Use: TypeAlias = Literal["all", "flows", "spectral"]

# The work without a time limit, in about seconds, is so much for each node and arc. But it is at
# least the first of these, and at least the second if the gap is still wide.
WORK_PER_NODE, WORK_PER_ARC = 1.4e-5, 2.5e-6
LEAST_WORK, LEAST_WORK_IF_WIDE = 2.5, 7.5
# A flow takes as long to verify as to find, so a longer time limit is not used up.
MAX_WORK = 1800.0
# A smooth bump of radius r edges costs the spectral bound about 1/r of what its boundary costs a
# partition. So it is not tried where the balls of a flow are wider than this.
SPECTRAL_RADIUS = 12
# The share of the work for the small parts, and what one takes to close, in checks of its size.
CUTS_SHARE, CHECKS_TO_CLOSE = 0.1, 20
# Below so many nodes the whole graph stays in the cache in any order.
CACHED_NODES = 30_000


def piecewise(
    problem: BestPartitionProblem, goal: Goal, work: float | None = None, to_beat: float = math.inf
) -> Steps:
    """Small parts go to branch and cut. On each large one, flows and the spectral bound compete.

    Args:
        work: End after about so many seconds' worth of work, counted without a clock. The default
            is the time limit, or else from 2.5 to 7.5, and more for graphs of over 10⁵ nodes.
        to_beat: A bound that is known already. By default no work goes where it would not gain.
    """
    return _bounds(problem, goal, work, "all", to_beat)


def flows(problem: BestPartitionProblem, goal: Goal, work: float | None = None) -> Steps:
    """The flow bound alone."""
    return _bounds(problem, goal, work, "flows")


def spectral(problem: BestPartitionProblem, goal: Goal, work: float | None = None) -> Steps:
    """The spectral bound alone."""
    return _bounds(problem, goal, work, "spectral")


def _bounds(
    problem: BestPartitionProblem,
    goal: Goal,
    work: float | None,
    use: Use,
    to_beat: float = math.inf,
) -> Steps:
    clusters = allowed_partition(problem, first_labels(problem, goal))
    resolution = best_resolution(problem, clusters, goal.seed, goal.deadline)
    if resolution is None:
        yield from _race(problem, clusters, goal, work, use, to_beat, with_cuts=use == "all")
        return
    relaxed, added = lowered(problem, resolution)
    guide = relaxed.partition(search(Objective.of(relaxed), goal.seed, deadline=goal.deadline))
    # A tree closes against the labels in the proof, and those are not the best ones for `relaxed`.
    for report in _race(relaxed, guide, goal, work, use, to_beat + added, with_cuts=False):
        yield limited(problem, clusters, report() if callable(report) else report, added)


def _race(
    problem: BestPartitionProblem,
    clusters: Clusters,
    goal: Goal,
    work: float | None,
    use: Use,
    to_beat: float,
    with_cuts: bool,
) -> Iterator[Bracket | Callable[[], Bracket]]:
    reduction, (allowed, enough) = reduced(problem), _work(problem, goal, work)
    budget = Budget(allowed, goal.deadline)
    piece_of = _pieces(reduction, clusters.labels, CUTS_SHARE * budget.left * with_cuts)
    forest = Forest(problem, _nearby_first(problem, clusters), piece_of >= 0, reduction)
    pieces, races = pieces_of(forest, piece_of), []
    known_gap = to_beat - problem.objective(clusters)
    for piece, share in zip(pieces, shares_of(pieces).tolist(), strict=True):
        labels, horizon = piece.on_groups(clusters.labels), share * budget.left
        score, plenty = piece.score(labels), enough and share * enough
        methods: list[Method] = []
        # Once time has run out there is no work to plan, and the trivial bound stands.
        if horizon > 0:
            scale = None if use == "spectral" else scale_of(piece, score, goal.seed)
            if scale is not None:
                methods.append(Flows(piece, scale, plenty or horizon, budget, goal.seed))
            if use == "spectral" or (use == "all" and _suits_spectral(piece, scale)):
                methods.append(Spectral(piece, labels, horizon, budget, goal))
        races.append(Race(piece, score, methods, horizon, plenty, known_gap))

    def report() -> Bracket:
        return bracket(forest, piece_of, [race.best for race in races], clusters)

    yield report
    if forest.parts:
        own = Budget(CUTS_SHARE * budget.left, goal.deadline)
        searching = ForestSearch(forest, clusters, own, goal.seed)
        for _ in searching.steps():
            yield report
        clusters, budget.spent = searching.clusters(), budget.spent + own.spent
    for _ in rounds(races, budget):
        yield report()
    unfinished = not all(race.is_closed for race in races)
    yield replace(report(), details={"unfinished": unfinished})
    if unfinished and work is None and goal.seconds_left < math.inf:
        raise OutOfTime


def _work(
    problem: BestPartitionProblem, goal: Goal, work: float | None
) -> tuple[float, float | None]:
    """The most work, and that which is enough if the gap is narrow."""
    if work is not None or goal.deadline.is_set:
        return min(MAX_WORK if work is None else positive(work, "work"), MAX_WORK), None
    size = WORK_PER_NODE * problem.graph.n_nodes + WORK_PER_ARC * problem.adjacency.nnz
    return max(size, LEAST_WORK_IF_WIDE), max(size, LEAST_WORK)


def _suits_spectral(piece: Piece, scale: Scale | None) -> bool:
    """Flows take no account of negative edges, so those call for it whatever the radius."""
    return scale is None or scale.radius <= SPECTRAL_RADIUS or len(piece.negative.first) > 0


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
