"""The fast ALM for program (2), which by default starts from the presolve's guess."""

import math
from functools import partial
from itertools import islice

import numpy as np

from graphcert._support.deadline import OutOfTime
from graphcert._support.errors import TooLargeError
from graphcert.certificates.nuclear.checker import check
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.points import Clusters, Dense, Gram, Point, by_falling_size
from graphcert.problems.solution import Bracket
from graphcert.solvers.alm.matrix_free import matrix_free_alm
from graphcert.solvers.alm.plain import ARRAYS, require_dense_memory
from graphcert.solvers.alm.screen import Screen, check_rounding_too
from graphcert.solvers.alm.splitting import (
    Splitting,
    Step,
    cycle_mu,
    iterate,
    iterate_under,
    warm_start,
)
from graphcert.solvers.presolve.guess_and_fit import (
    FIT_ARRAYS,
    ROUGH_TOL,
    closed_form_proof,
    guess_and_fit,
    is_high_rank,
)
from graphcert.solvers.presolve.labels import guess_clusters, strongest_memberships

ADVICE = "The option matrix_free=True needs no n×n arrays, but takes no pair weights."
# Up to the first size n×n arrays are used at once, and up to the second if all else has failed.
DENSE_NODES, MOST_DENSE_NODES = 5000, 12_000
# For a rough tolerance and an optimum of high rank, cycling μ only costs time. This multiple of the
# first μ did best on paths, weak clusters and hubs.
HIGH_RANK_MU = 4
# Without the presolve, μ is cycled after this many steps, if the rank is at most this share of n.
FIRST_STEPS, LOW_RANK = 16, 0.2
# The eigenvalues of a matrix of this size are timed. Scaled by n³, so many such runs take as long
# as the first step and its check.
PROBE_NODES, PROBES_PER_STEP = 300, 2


def alm(
    problem: ClusteringProblem,
    goal: Goal,
    accelerate: bool = True,
    check_every: int | None = None,
    presolve: bool = True,
    matrix_free: bool | None = None,
) -> Steps:
    """Solve program (2).

    Args:
        accelerate: If False, skip the presolve, keep μ fixed and do not extrapolate.
        check_every: Iterations between checks; by default a step is checked when it seems to meet
            the tolerance.
        presolve: If False, make no guess at the optimum, so that the ALM does all the work.
        matrix_free: Whether to run the low-rank ALM, which starts from a guess and needs no n×n
            array. By default it runs above 5,000 nodes, unless the pairs have weights.
    """
    n = problem.graph.n_nodes
    point, Z = yield from warm_start(problem, goal, partial(check, dual_norm=1.0))
    guessing = presolve and accelerate and (point is None or isinstance(point, Clusters))
    if matrix_free:
        problem.unconstrained.require_uniform("The low-rank ALM")
    large = n > DENSE_NODES and problem.pair_weights is None
    low_rank = large and presolve and accelerate if matrix_free is None else matrix_free
    if guessing or low_rank:
        clusters = _guess(problem, goal, point, low_rank)
        if proved := closed_form_proof(problem, clusters, goal):
            yield proved
            return
    if low_rank:
        yield from matrix_free_alm(problem, goal, clusters)
        if matrix_free or n > MOST_DENSE_NODES or not _has_memory(n):
            return
    if guessing:
        require_dense_memory(n, FIT_ARRAYS, ADVICE)
        point, Z = yield from guess_and_fit(problem, goal, clusters)
        if Z is None or (low_rank and not _has_memory(n, ARRAYS)):
            return
    require_dense_memory(n, ARRAYS, ADVICE)
    _require_time_for_a_step(problem, goal)
    splitting = Splitting(problem.B, point, Z, accelerate=accelerate, box=problem.box)
    rough = accelerate and goal.tol >= ROUGH_TOL and (guessing or isinstance(point, Dense))
    high_rank = rough and _has_high_rank(problem, point, Z)
    del point, Z
    if high_rank:
        splitting.set_mu(HIGH_RANK_MU * splitting.first_mu)
    if not accelerate:
        yield from iterate(splitting, goal, partial(_check_step, problem), check_every)
        return
    screen = Screen(problem, splitting, goal.tol)
    cycling = guessing and not high_rank
    if not guessing and goal.warm_start is None and check_every is None:
        # The first steps come as near as a guess would.
        yield from islice(iterate_under(splitting, goal, screen, None), FIRST_STEPS)
        cycling = splitting.rank <= LOW_RANK * n
    if cycling and check_every is None:
        yield from cycle_mu(splitting, screen)
    yield from iterate_under(splitting, goal, screen, check_every)


def _guess(problem: ClusteringProblem, goal: Goal, start: Point | None, as_given: bool) -> Clusters:
    """The low-rank ALM takes a start as given, since a local search can merge weak clusters."""
    if as_given and isinstance(start, Gram):
        return strongest_memberships(start.factor)
    if as_given and isinstance(start, Clusters) and len(start.sizes):
        return Clusters(by_falling_size(start.labels))
    return guess_clusters(problem, goal.seed, start)


def _require_time_for_a_step(problem: ClusteringProblem, goal: Goal) -> None:
    """A step and its check cannot be cut short, so their time is forecast from a corner of B."""
    if (n := problem.graph.n_nodes) <= 2 * PROBE_NODES or goal.seconds_left == math.inf:
        return
    corner = problem.B[:PROBE_NODES, :PROBE_NODES]
    before = goal.seconds_left
    np.linalg.eigvalsh(corner)
    if (left := goal.seconds_left) <= PROBES_PER_STEP * (before - left) * (n / PROBE_NODES) ** 3:
        raise OutOfTime


def _has_high_rank(problem: ClusteringProblem, point: Point | None, Z: object) -> bool:
    """Whether many eigenvalues of Z, or else of B, reach 1 beyond those that a guess explains."""
    values = np.linalg.eigvalsh(Z if isinstance(Z, np.ndarray) and Z.any() else problem.B)
    limit = 0.99 if isinstance(point, Dense) else 1.01
    return is_high_rank(int(np.count_nonzero(np.abs(values) > limit)), len(values))


def _has_memory(n: int, arrays: int = FIT_ARRAYS) -> bool:
    try:
        require_dense_memory(n, arrays, ADVICE)
    except TooLargeError:
        return False
    return True


def _check_step(problem: ClusteringProblem, step: Step) -> Bracket:
    """Check X, whose rank is lower than that of Y."""
    return check_rounding_too(problem, check(problem, step.X, step.Z, dual_norm=1 + 1e-13))
