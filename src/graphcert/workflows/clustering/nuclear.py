"""Clusters by program (2): choose weights, solve, round, and prove what can be proved."""

import time
from dataclasses import replace

import numpy as np

from graphcert.certificates.nuclear.checker import check
from graphcert.problems.blas import one_blas_pool
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.figures import interval
from graphcert.problems.goal import Goal, time_limit_until
from graphcert.problems.graph import Graph
from graphcert.problems.names import counted
from graphcert.problems.points import Clusters, by_falling_size
from graphcert.problems.problem import seconds_allowed
from graphcert.problems.solution import Solution
from graphcert.solvers.alm.exact import exact_proof
from graphcert.solvers.alm.labels import guess_clusters, paying, round_clusters, with_count
from graphcert.solvers.alm.memberships import memberships
from graphcert.solvers.alm.nuclear import require_least_memory
from graphcert.solvers.driver import Callback
from graphcert.workflows.clustering.result import ClusterResult
from graphcert.workflows.solving import solve

# The bracket need only be narrow beside what rounding will lose: a twentieth of it, within limits.
LEAST_TOL, MOST_TOL, ROUNDING_SHARE = 1e-4, 1e-2, 0.05
ATTEMPTS = 8


@one_blas_pool
def cluster_nuclear(
    graph: Graph,
    n_clusters: int | None,
    *,
    solver: str | None,
    seed: int,
    time_limit: float | None,
    callback: Callback | None,
) -> ClusterResult:
    """Run program (2) under working weights, rescaled if they are plainly too small or large."""
    require_least_memory(graph.n_nodes)
    goal = Goal(deadline=time.monotonic() + seconds_allowed(time_limit), seed=seed)
    first = ClusteringProblem(graph, n_clusters=n_clusters)
    problem, solution, clusters = _solve_and_rescale(first, solver, goal, callback)
    remarks = []
    if problem is not first:
        symptom = "left too many nodes out" if problem.scale > first.scale else "gave Y = A"
        remarks.append(f"The first weights {symptom}, so they were rescaled.")
    if n_clusters is not None and len(clusters.sizes) != n_clusters:
        remarks.append(
            f"The program itself gave {counted(len(clusters.sizes), 'cluster')}, changed to the "
            f"{n_clusters} asked for; the bound covers any number."
        )
        clusters = with_count(problem, clusters, n_clusters, seed)
    value = problem.clustering_objective(clusters)
    proof = exact_proof(problem, clusters, solution, goal)
    if proof is not None:
        solution = replace(solution, **proof.bracket_fields())
    else:
        remarks.append(
            f"The optimum of program (2) lies in {interval(solution.lower, solution.upper)}; "
            "the labels are its solution rounded and polished."
        )
    if solution.status != "optimal":
        remarks.append(solution.message)
    return ClusterResult(
        problem=problem,
        clusters=clusters,
        value=value,
        objective=(
            f"cost under program (2) with c_edge = {problem.c_edge:.4g} "
            f"and c_non_edge = {problem.c_non_edge:.4g}"
        ),
        parameters=problem.weights._asdict(),
        solution=solution,
        certified=proof is not None,
        remarks=tuple(remarks),
        notes=problem.graph.notes,
    )


def _solve_and_rescale(
    first: ClusteringProblem, solver: str | None, goal: Goal, callback: Callback | None
) -> tuple[ClusteringProblem, Solution, Clusters]:
    problem, last_factor = first, 1.0
    for attempt in range(1, ATTEMPTS + 1):
        seconds = time_limit_until(goal.deadline)
        tol = _tolerance(problem, goal.seed)
        solution = solve(
            problem, solver, tol=tol, time_limit=seconds, callback=callback, seed=goal.seed
        )
        clusters = _clusters(problem, solution, goal.seed)
        factor = _rescaling(problem, solution, clusters, problem.scale / first.scale)
        if factor == 1 or attempt == ATTEMPTS or solution.status != "optimal":
            break
        # After a step too far, go only half way back.
        last_factor = last_factor**-0.5 if (factor - 1) * (last_factor - 1) < 0 else factor
        problem = ClusteringProblem(problem.graph, *(last_factor * w for w in problem.weights))
    return problem, solution, clusters


def _tolerance(problem: ClusteringProblem, seed: int) -> float:
    """Rounding loses at least about as much as partial memberships gain over a guess."""
    guess = guess_clusters(problem, seed)
    whole = problem.clustering_objective(paying(problem, guess.labels))
    relaxed = check(problem, memberships(problem, guess))
    loss = (whole - relaxed.upper) / problem.gap_scale(relaxed.lower, relaxed.upper)
    return min(max(ROUNDING_SHARE * loss, LEAST_TOL), MOST_TOL)


def _clusters(problem: ClusteringProblem, solution: Solution, seed: int) -> Clusters:
    if isinstance(solution.primal, Clusters):
        return Clusters(by_falling_size(solution.primal.labels))
    return round_clusters(problem, solution.matrix, seed)


def _rescaling(
    problem: ClusteringProblem, solution: Solution, clusters: Clusters, raised: float
) -> float:
    """The factor by which λ should change, after being `raised` by so much; 1 if it will do."""
    if len(clusters.sizes) == 0:
        return 1.5
    if isinstance(solution.primal, Clusters):
        return 1.0
    if np.abs(solution.matrix - problem.A).max() < 0.05:
        return 1 / 1.5
    # Real graphs need more than planted ones, but past κ ≈ 2.2 Y begins to copy the noise.
    return 1.2 if np.mean(clusters.labels < 0) > 0.1 and raised < 1.4 else 1.0
