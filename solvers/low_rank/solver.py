"""Which bound to work on, and for how long."""

import math
from collections.abc import Iterator

import numpy as np

from graphcert._support.arrays import Ints
from graphcert._support.memory import memory_capacity
from graphcert._support.validation import positive
from graphcert.certificates.closed_form.operators import MAX_CHOLESKY_NODES
from graphcert.certificates.partition.checker import check
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.solvers.low_rank.dense import BYTES_PER_ENTRY, DenseBound, seconds_to_check
from graphcert.solvers.low_rank.matrix_free import MatrixFreeBound

# At this size the full multiplier takes 4 GB, and its first bound about a minute.
MAX_DENSE_NODES = 8000
MAX_ROUNDS = 6
# Two rounds that together change the relative gap by less than this are the last.
LEAST_GAIN = 5e-4


def low_rank(
    problem: PartitionProblem, goal: Goal, rounds: int = MAX_ROUNDS, full_multiplier: bool = True
) -> Steps:
    """Bound the tightening to about three digits, far sooner than the ALM can on large graphs.

    It starts from clusters, the warm start's or a local search's, and tries their closed form. Then
    it optimises a full multiplier Λ if memory and time allow, and otherwise the diagonal for the Λ
    that the clusters give, in memory linear in the edges.

    Args:
        rounds: At most this many rounds, each about twice as long as the last.
        full_multiplier: If False, never form an n×n array.
    """
    rounds = min(math.ceil(positive(rounds, "rounds")), MAX_ROUNDS)
    given = getattr(goal.warm_start, "primal", goal.warm_start)
    labelled = isinstance(given, Clusters) or np.ndim(given) == 1
    dual = getattr(goal.warm_start, "dual", None)
    if given is not None and not (labelled and dual is None):
        yield check(problem, given, dual, seed=goal.seed)
    clusters = problem.partition(given if labelled else _searched(problem, goal))
    first = check(problem, clusters, seed=goal.seed)
    yield first
    if isinstance(first.dual, Clusters):
        return
    n = problem.graph.n_nodes
    if not (full_multiplier and _dense_fits(n, goal)):
        yield from _rounds(MatrixFreeBound(problem, clusters, goal, first), rounds)
        return
    if n > MAX_CHOLESKY_NODES:
        # Something to show if the long first round is interrupted.
        yield MatrixFreeBound(problem, clusters, goal, first).improve(1)
    yield from _rounds(DenseBound(problem, clusters, goal), rounds)


def _rounds(method: DenseBound | MatrixFreeBound, rounds: int) -> Iterator[Bracket]:
    gaps = [math.inf] * 2
    for done in range(rounds):
        bracket = method.improve(2**done)
        yield bracket
        if abs(gaps[-2] - bracket.gap) < LEAST_GAIN:
            return
        gaps.append(bracket.gap)


def _searched(problem: PartitionProblem, goal: Goal) -> Ints:
    # Loads Numba, which a caller who brings labels is spared.
    from graphcert.solvers.leiden import Objective, search

    objective = Objective.of(problem)
    return search(objective, goal.seed, deadline=goal.deadline)


def _dense_fits(n: int, goal: Goal) -> bool:
    # All of the memory counts, not what is free, so that the load cannot change the bound.
    fits = n <= MAX_DENSE_NODES and 2 * BYTES_PER_ENTRY * n * n <= memory_capacity()
    return fits and goal.seconds_left >= 2.5 * seconds_to_check(n)
