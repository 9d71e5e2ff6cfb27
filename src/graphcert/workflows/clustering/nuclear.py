"""Clusters by program (2): choose weights, solve, round, and prove what can be proved."""

import math
import time
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert._support.figures import at_least, interval
from graphcert._support.interrupts import finished
from graphcert._support.text import counted
from graphcert.graphs.graph import Graph
from graphcert.graphs.node_order import NodeOrder
from graphcert.problems.clustering import BestClusteringProblem, ClusteringProblem
from graphcert.problems.goal import Goal
from graphcert.problems.pair_weights import marked_by, pair_weights_on
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters, reordered
from graphcert.problems.solution import Solution
from graphcert.solvers.driver import solution_from_certificate
from graphcert.solvers.presolve.exact import exact_proof
from graphcert.solvers.presolve.guess_and_fit import CLOSED_FORM_NODES
from graphcert.solvers.presolve.labels import with_count
from graphcert.solvers.selection.preferences import check_count
from graphcert.workflows.clustering.answer import TIME_RAN_OUT, Answer
from graphcert.workflows.clustering.dense_nuclear import DenseRun
from graphcert.workflows.clustering.large_nuclear import LargeRun
from graphcert.workflows.clustering.request import Request
from graphcert.workflows.clustering.result import ClusterResult


def cluster_nuclear(graph: Graph, request: Request) -> ClusterResult:
    """`cluster` under program (2), which takes the graph as simple and unweighted."""
    graph.refuse_negative_weights("The program 'nuclear'")
    if request.model is not None or request.resolution is not None or not request.bound:
        raise InputError(
            "Program (2) has no model or resolution, and its labels come with their bound. "
            "Leave those options out, or use the program 'auto'."
        )
    request.check_solver("clustering")
    given, graph = graph, graph.unweighted()
    if request.n_clusters is not None:
        # Components can be left out as outliers, so their number sets no limit here.
        check_count(request.n_clusters, 1, PartitionProblem(graph).under(request.constraints))
    W = pair_weights_on(graph, request.pair_weights, request.unobserved)
    # The prices c_A and c_Ac are chosen later.
    unpriced = ClusteringProblem.like(
        ClusteringProblem(graph, 1, 1), pair_weights=W, constraints=request.constraints
    )
    order, ordered, request = _in_structural_order(unpriced, request)

    def result(run: LargeRun | DenseRun, solution: Solution) -> ClusterResult:
        problem = cast(ClusteringProblem, solution.problem)
        answer, caveats = _answer(problem, run.clusters(solution), solution, request)
        posed = unpriced.with_weights(problem.weights)
        return ClusterResult(
            graph=given,
            problem=posed,
            **answer.restored(order, posed)._asdict(),
            fixed=request.fixed,
            seed=request.seed,
            remarks=(*run.remarks(solution), *caveats),
            notes=(*graph.notes, *_pair_rules(W)),
        )

    if request.uses_alm and graph.n_nodes > CLOSED_FORM_NODES and W is None:
        large = LargeRun(ordered, request)
        found = finished(large.solve, lambda done: None if done is None else result(large, done))
        if found is not None:
            return found
    dense = DenseRun(ordered, request)
    return finished(dense.solve, partial(result, dense))


def _in_structural_order(
    problem: ClusteringProblem, request: Request
) -> tuple[NodeOrder, ClusteringProblem, Request]:
    """The order, and the problem and the request in it."""
    graph, W = problem.graph, problem.pair_weights
    if W is None:
        order, graph, request = request.in_order_of(graph)
    else:
        # The pairs' weights tell nodes apart too.
        order, _, request = request.in_order_of(marked_by(W, graph))
        graph = replace(graph.subgraph(order.rows), nodes=range(graph.n_nodes))
    changes = {"pair_weights": reordered(W, order.rows), "constraints": request.constraints}
    return order, ClusteringProblem.like(problem, graph=graph, **changes), request


def _pair_rules(W: Floats | None) -> list[str]:
    if W is None:
        return []
    counts = {
        "Unobserved, and so free of cost": np.count_nonzero(W == 0) // 2,
        "With a weight other than 0 or 1": np.count_nonzero(np.triu((W > 0) & (W != 1), 1)),
    }
    pairs = counted(math.comb(len(W), 2), "pair")
    return [f"{which}: {count:,} of {pairs}." for which, count in counts.items() if count]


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
