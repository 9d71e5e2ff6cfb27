"""Labels from nothing, from other labels, or from a fractional Y."""

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert.solvers.leiden.evolution import evolve
from graphcert.solvers.leiden.objective import Objective
from graphcert.solvers.leiden.runs import PASSES, Leiden

_ROUNDINGS = 8


def search(
    objective: Objective,
    seed: int = 0,
    *,
    start: Ints | None = None,
    n_clusters: int | None = None,
    deadline: Deadline = NO_DEADLINE,
) -> Ints:
    """The best labels that the default work of an `Evolution` finds."""
    leiden, penalty = Leiden.of(objective, seed, deadline), objective.penalty
    first = leiden.run(penalty) if start is None else leiden.partition(start)
    best = leiden.polish(penalty, first, 2, n_clusters)
    return evolve(leiden, penalty, best, seed, n_clusters).labels


def polish(objective: Objective, labels: Ints, seed: int = 0) -> Ints:
    """Labels that are at least as good. A node labelled −1 starts as a cluster of its own."""
    leiden = Leiden.of(objective, seed)
    return leiden.polish(objective.penalty, leiden.partition(labels), PASSES).labels


def with_n_clusters(objective: Objective, labels: Ints, n_clusters: int, seed: int = 0) -> Ints:
    """Good labels near these with `n_clusters`, or the nearest count that is possible."""
    leiden = Leiden.of(objective, seed)
    return leiden.polish(objective.penalty, leiden.partition(labels), PASSES, n_clusters).labels


def round_matrix(
    objective: Objective, Y: Floats, seed: int = 0, n_clusters: int | None = None
) -> Ints:
    """The best of several pivot roundings of an n×n matrix Y, each polished."""
    leiden, random = Leiden.of(objective, seed), np.random.default_rng(seed)
    penalty = objective.penalty
    starts = (leiden.partition(pivot_rounding(Y, random)) for _ in range(_ROUNDINGS))
    polished = (leiden.polish(penalty, start, PASSES, n_clusters) for start in starts)
    return max(polished, key=lambda found: found.value(penalty)).labels


def pivot_rounding(Y: Floats, random: np.random.Generator) -> Ints:
    """Labels near an n×n matrix Y, by the method of Ailon, Charikar and Newman (2008).

    In random order, each node that has no cluster yet opens one. It takes in every other such node
    that Y ties to it by more than ½. An integral Y gives its own clusters.
    """
    labels = np.full(len(Y), -1)
    for pivot in random.permutation(len(Y)).tolist():
        if labels[pivot] < 0:
            labels[(Y[pivot] > 0.5) & (labels < 0)] = labels[pivot] = pivot
    return labels
