"""Clusters by program (2): choose weights, solve, round, and prove what can be proved."""

import math
import time
from dataclasses import replace
from typing import cast

import numpy as np
from scipy import sparse

from graphcert._support.deadline import OutOfTime
from graphcert._support.errors import InputError
from graphcert._support.figures import at_least, interval
from graphcert._support.interrupts import finished
from graphcert._support.text import counted
from graphcert.certificates.nuclear.checker import check
from graphcert.graphs.graph import Graph
from graphcert.graphs.node_order import NodeOrder
from graphcert.problems.clustering import BestClusteringProblem, ClusteringProblem
from graphcert.problems.goal import Goal
from graphcert.problems.pair_weights import pair_weights_on
from graphcert.problems.points import Clusters, Dense, by_falling_size, reordered
from graphcert.problems.solution import Solution
from graphcert.problems.weights import Weights, estimated_weights
from graphcert.solvers.driver import solution_from_certificate
from graphcert.solvers.presolve.exact import exact_proof
from graphcert.solvers.presolve.guess_and_fit import CLOSED_FORM_NODES
from graphcert.solvers.presolve.labels import (
    guess_clusters,
    paying,
    round_clusters,
    with_count,
)
from graphcert.solvers.presolve.memberships import ROUGHLY_SETTLED, memberships
from graphcert.solving import solve
from graphcert.workflows.clustering.answer import TIME_RAN_OUT, Answer, result_fields
from graphcert.workflows.clustering.large_nuclear import SOLVER_SHARE, LargeRun
from graphcert.workflows.clustering.ordering import in_structural_order
from graphcert.workflows.clustering.request import Request
from graphcert.workflows.clustering.result import ClusterResult

# The bracket need only be narrow beside what rounding will lose: a twentieth of it, within limits.
LEAST_TOL, MOST_TOL, ROUNDING_SHARE = 1e-4, 1e-2, 0.05
ATTEMPTS, ROUGH_TOL = 8, 0.15
# The factors by which λ is changed.
LARGE_STEP, SMALL_STEP = 1.5, 1.2
# So many times λ is raised without solving, if no cluster of a guess gains and partial memberships
# gain less than this share of ⟨C,A⟩.
BLIND_ATTEMPTS, LEAST_GAIN = 4, 0.01
ONLY_CLUSTERINGS = (
    "The proof covers every clustering, but not the fractional Y that program (2) also allows."
)


def cluster_nuclear(graph: Graph, request: Request) -> ClusterResult:
    """Run program (2) under working weights, rescaled if they are plainly too small or large."""
    if request.model is not None or request.resolution is not None or not request.bound:
        raise InputError(
            "Program (2) has no model or resolution, and its labels come with their bound. "
            "Leave those options out, or use the program 'auto'."
        )
    request.check_solver("clustering")
    given, graph = graph, graph.unweighted()
    if request.n_clusters is not None and request.n_clusters > graph.n_nodes:
        raise InputError(f"n_clusters must be a whole number from 1 to {graph.n_nodes}.")
    # The prices are chosen later.
    W = pair_weights_on(graph, request.pair_weights, request.unobserved)
    unpriced = ClusteringProblem.like(
        ClusteringProblem(graph, 1, 1), pair_weights=W, constraints=request.constraints
    )
    order, ordered, request = _in_structural_order(unpriced, request)
    large, first = LargeRun(ordered, request), None

    def solved() -> Solution:
        nonlocal first
        is_large = graph.n_nodes > CLOSED_FORM_NODES and W is None
        if _is_alm(request) and is_large and (solution := large.solve()):
            return solution
        first = ordered.with_weights(_first_weights(ordered, request))
        return _solve_and_rescale(first, request)

    def result(solution: Solution) -> ClusterResult:
        problem = cast(ClusteringProblem, solution.problem)
        if first is None:
            clusters = large.clusters(solution)
            remarks = ["The weights were chosen to suit the clusters of a first search."]
            remarks += [ONLY_CLUSTERINGS] * isinstance(problem, BestClusteringProblem)
        else:
            clusters, remarks = _final_clusters(problem, solution, request), []
        if first is not None and problem is not first:
            symptom = "left too many nodes out" if problem.scale > first.scale else "gave Y = A"
            remarks.append(f"The first weights {symptom}, so they were rescaled.")
        answer, caveats = _answer(problem, clusters, solution, request)
        posed = unpriced.with_weights(problem.weights)
        fields = result_fields(posed, order, answer, remarks + caveats, _pair_rules(posed))
        fields["solution"] = replace(fields["solution"], problem=type(problem).like(posed))
        fields["graph"] = given
        return ClusterResult(**fields)

    return finished(solved, result)


def _in_structural_order(
    problem: ClusteringProblem, request: Request
) -> tuple[NodeOrder, ClusteringProblem, Request]:
    """The order, and the problem and the request in it."""
    graph, W = problem.graph, problem.pair_weights
    if W is None:
        order, graph, request = in_structural_order(graph, request)
    else:
        # The weights tell nodes apart too, so the order is that of a graph that shows them.
        edges = graph.adjacency.toarray()
        marked = (1 + 2 * edges + W / W.max()) * ((edges > 0) | (problem.usual_weight != W))
        shown = Graph(sparse.csr_array(marked), graph.nodes)
        order, _, request = in_structural_order(shown, request)
        graph = replace(graph.subgraph(order.rows), nodes=range(graph.n_nodes))
    changes = {"pair_weights": reordered(W, order.rows), "constraints": request.constraints}
    return order, ClusteringProblem.like(problem, graph=graph, **changes), request


def _pair_rules(problem: ClusteringProblem) -> list[str]:
    if (W := problem.pair_weights) is None:
        return []
    pairs, unobserved = math.comb(len(W), 2), int(np.count_nonzero(W == 0)) // 2
    others = int(np.count_nonzero(np.triu((W > 0) & (W != 1), 1)))
    rules = [f"Unobserved, and so free of cost: {unobserved:,} of {counted(pairs, 'pair')}."]
    return rules * bool(unobserved) + [
        f"With a weight other than 0 or 1: {others:,} of {counted(pairs, 'pair')}."
    ] * bool(others)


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
        tol, gains = _foresight(problem, request)
        if not gains and last_factor >= 1 and attempt <= BLIND_ATTEMPTS:
            factor = LARGE_STEP
        else:
            # Where rounding loses much, a rough solution shows whether the weights will do.
            solution = run(
                problem, ROUGH_TOL if tol == MOST_TOL and _is_alm(request) else tol, start
            )
            start = solution if _is_alm(request) and isinstance(solution.primal, Dense) else None
            if solution.status != "optimal":
                break
            clusters = _clusters(problem, solution, request.seed)
            factor = _rescaling(problem, solution, clusters, problem.scale / first.scale)
        if factor == 1 or attempt == ATTEMPTS:
            break
        # After a step too far, go only half way back.
        last_factor = last_factor**-0.5 if (factor - 1) * (last_factor - 1) < 0 else factor
        problem = problem.with_weights(Weights(*(last_factor * w for w in problem.weights)))
    if solution.status == "optimal" and solution.gap > tol:
        return run(problem, tol, start)
    return solution


def _is_alm(request: Request) -> bool:
    return request.solver is None or request.solver.lower() == "alm"


def _answer(
    problem: ClusteringProblem, clusters: Clusters, solution: Solution, request: Request
) -> tuple[Answer, list[str]]:
    """The clusters, with an exact proof of them if there is one, and remarks."""
    remarks = []
    if request.n_clusters is not None and len(clusters.sizes) != request.n_clusters:
        remarks.append(
            f"The program itself gave {counted(len(clusters.sizes), 'cluster')}, changed to the "
            f"{request.n_clusters} asked for; the bound covers any number."
        )
        clusters = with_count(problem, clusters, request.n_clusters, request.seed)
    value, started = problem.clustering_objective(clusters), time.monotonic()
    goal = Goal(deadline=request.deadline, seed=request.seed)
    if (proof := exact_proof(problem, clusters, solution, goal)) is not None:
        if proof is not solution:
            seconds = solution.seconds + time.monotonic() - started
            solution = solution_from_certificate(solution.solver, proof, seconds)
        return Answer(clusters, value, solution, certified=True), remarks
    bracket = f"{interval(solution.lower, solution.upper)}, a gap of {at_least(solution.gap, 2)}"
    whole = isinstance(solution.problem, BestClusteringProblem)
    optimum = "least cost of a clustering" if whole else "optimum of program (2)"
    remarks.append(f"The {optimum} lies in {bracket}.")
    remarks.append(
        "The labels are its solution rounded and polished."
        if value <= problem.constant
        else "At these weights the labels cost more than no clusters do, so the bound says little "
        "about them."
    )
    if solution.status != "optimal":
        remarks.append(solution.message)
    if solution.status == "time_limit" or request.deadline.cut_short:
        remarks.append(TIME_RAN_OUT)
    return Answer(clusters, value, solution), remarks


def _foresight(problem: ClusteringProblem, request: Request) -> tuple[float, bool]:
    """From a guess: the tolerance to solve to, and whether anything gains over Y = 0.

    Rounding loses at least about as much as partial memberships gain over the guess.
    """
    guess, deadline = guess_clusters(problem, request.seed), request.deadline.share(1 / 8)
    whole = problem.clustering_objective(paying(problem, guess.labels))
    relaxed = check(problem, memberships(problem, guess, ROUGHLY_SETTLED, deadline))
    loss = (whole - relaxed.upper) / problem.gap_scale(relaxed.lower, relaxed.upper)
    gains = whole < problem.constant or relaxed.upper < (1 - LEAST_GAIN) * problem.constant
    return min(max(ROUNDING_SHARE * loss, LEAST_TOL), MOST_TOL), gains or bool(problem.constraints)


def _final_clusters(problem: ClusteringProblem, solution: Solution, request: Request) -> Clusters:
    """The solution rounded, or the caller's start polished if that costs less."""
    found = [_clusters(problem, solution, request.seed)]
    if request.start is not None:
        polished = guess_clusters(problem, request.seed, Clusters(request.start))
        found.append(paying(problem, polished.labels))
    best = min(found, key=problem.clustering_objective)
    if len(best.sizes) or solution.status == "optimal":
        return best
    # The run ended before λ could be raised, and a guess says more than no clusters do.
    return guess_clusters(problem, request.seed)


def _clusters(problem: ClusteringProblem, solution: Solution, seed: int) -> Clusters:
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
