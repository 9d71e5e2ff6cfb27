"""Program (2) with n×n arrays: solve under working weights, and rescale them if they fail."""

from typing import cast

import numpy as np

from graphcert._support.deadline import OutOfTime
from graphcert.certificates.nuclear.checker import check
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.points import Clusters, Dense, by_falling_size
from graphcert.problems.solution import Solution
from graphcert.problems.weights import Weights, estimated_weights
from graphcert.solvers.presolve.labels import (
    guess_clusters,
    paying,
    round_clusters,
)
from graphcert.solvers.presolve.memberships import ROUGHLY_SETTLED, memberships
from graphcert.solving import solve
from graphcert.workflows.clustering.large_nuclear import SOLVER_SHARE
from graphcert.workflows.clustering.request import Request

# The bracket need only be narrow beside what rounding will lose: a twentieth of it, within limits.
LEAST_TOL, MOST_TOL, ROUNDING_SHARE = 1e-4, 1e-2, 0.05
# At most so many values of λ are tried. A solve to the rough tolerance shows whether one will do.
ATTEMPTS, ROUGH_TOL = 8, 0.15
# The factors by which λ is changed.
LARGE_STEP, SMALL_STEP = 1.5, 1.2
# In the first few attempts λ is raised without a solve, if no cluster of a guess gains and partial
# memberships gain less than this share of ⟨C,A⟩.
BLIND_ATTEMPTS, LEAST_GAIN = 4, 0.01


class DenseRun:
    """Choose working weights, solve, and try again if they give no clusters or only copy the graph.

    Args:
        unpriced: The problem, whose c_A and c_Ac are still to be chosen.
    """

    def __init__(self, unpriced: ClusteringProblem, request: Request) -> None:
        self.first, self.request = unpriced.with_weights(_first_weights(unpriced, request)), request

    def solve(self) -> Solution:
        return _solve_and_rescale(self.first, self.request)

    def clusters(self, solution: Solution) -> Clusters:
        """The solution rounded, or the caller's start polished if that costs less."""
        problem, request = cast(ClusteringProblem, solution.problem), self.request
        found = [_rounded(problem, solution, request.seed)]
        if request.start is not None:
            polished = guess_clusters(problem, request.seed, Clusters(request.start))
            found.append(paying(problem, polished.labels))
        best = min(found, key=problem.clustering_objective)
        if len(best.sizes) or solution.status == "optimal":
            return best
        # The run ended before λ could be raised, and a guess says more than no clusters do.
        return guess_clusters(problem, request.seed)

    def remarks(self, solution: Solution) -> list[str]:
        """What a reader should know about the weights."""
        if (problem := cast(ClusteringProblem, solution.problem)) is self.first:
            return []
        symptom = "left too many nodes out" if problem.scale > self.first.scale else "gave Y = A"
        return [f"The first weights {symptom}, so they were rescaled."]


def _first_weights(problem: ClusteringProblem, request: Request) -> Weights:
    """The working weights. If the spectral guess takes too long, they are those of one cluster."""
    graph, W, deadline = problem.graph, problem.pair_weights, request.deadline.share(1 / 2)
    try:
        return estimated_weights(graph, W, n_clusters=request.n_clusters, deadline=deadline)
    except OutOfTime:
        return estimated_weights(graph, W, Clusters(np.zeros(graph.n_nodes, int)))


def _solve_and_rescale(first: ClusteringProblem, request: Request) -> Solution:
    def run(problem: ClusteringProblem, tol: float, start: Solution | None) -> Solution:
        return solve(
            problem,
            request.solver,
            tol=tol,
            time_limit=request.deadline.share(SOLVER_SHARE).time_limit,
            warm_start=start,
            callback=request.callback,
            seed=request.seed,
        )

    problem, last_factor, start = first, 1.0, None
    for attempt in range(1, ATTEMPTS + 1):
        tol, gains = _forecast(problem, request)
        if not gains and last_factor >= 1 and attempt <= BLIND_ATTEMPTS:
            factor = LARGE_STEP
        else:
            # Where rounding loses much, a rough solution shows whether the weights will do.
            solution = run(
                problem, ROUGH_TOL if tol == MOST_TOL and request.uses_alm else tol, start
            )
            start = solution if request.uses_alm and isinstance(solution.primal, Dense) else None
            if solution.status != "optimal":
                break
            clusters = _rounded(problem, solution, request.seed)
            factor = _rescaling(problem, solution, clusters, problem.scale / first.scale)
        if factor == 1 or attempt == ATTEMPTS:
            break
        # After a step too far, go only half way back.
        last_factor = last_factor**-0.5 if (factor - 1) * (last_factor - 1) < 0 else factor
        problem = problem.with_weights(Weights(*(last_factor * w for w in problem.weights)))
    if solution.status == "optimal" and solution.gap > tol:
        return run(problem, tol, start)
    return solution


def _forecast(problem: ClusteringProblem, request: Request) -> tuple[float, bool]:
    """From a guess: the tolerance to solve to, and whether anything gains over Y = 0.

    Rounding loses at least about as much as partial memberships gain over the guess.
    """
    guess, deadline = guess_clusters(problem, request.seed), request.deadline.share(1 / 8)
    whole = problem.clustering_objective(paying(problem, guess.labels))
    relaxed = check(problem, memberships(problem, guess, ROUGHLY_SETTLED, deadline))
    loss = (whole - relaxed.upper) / problem.gap_scale(relaxed.lower, relaxed.upper)
    gains = whole < problem.constant or relaxed.upper < (1 - LEAST_GAIN) * problem.constant
    return min(max(ROUNDING_SHARE * loss, LEAST_TOL), MOST_TOL), gains or bool(problem.constraints)


def _rounded(problem: ClusteringProblem, solution: Solution, seed: int) -> Clusters:
    if isinstance(solution.primal, Clusters):
        return Clusters(by_falling_size(solution.primal.labels))
    return round_clusters(problem, solution.matrix, seed)


def _rescaling(
    problem: ClusteringProblem, solution: Solution, clusters: Clusters, raised: float
) -> float:
    """The factor by which λ should change, after being `raised` by so much; 1 if it will do."""
    free = clusters.labels[~problem.held]
    if len(free) and free.max() < 0:
        return LARGE_STEP
    if isinstance(solution.primal, Clusters):
        return 1.0
    counts = (problem.C > 0) & ~problem.box.fixed
    if np.abs(solution.matrix - problem.A).max(where=counts, initial=0) < 0.05:
        return 1 / LARGE_STEP
    # Real graphs need more than planted ones, but past κ ≈ 2.2 Y begins to copy the noise.
    return SMALL_STEP if np.mean(clusters.labels < 0) > 0.1 and raised < 1.4 else 1.0
