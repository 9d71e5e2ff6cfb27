"""From labels and their proof, in structural order, to the fields of a `ClusterResult`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from graphcert._support.arrays import Ints
from graphcert.graphs.node_order import NodeOrder
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters, by_falling_size, reordered
from graphcert.problems.problem import Problem
from graphcert.problems.solution import Solution

TIME_RAN_OUT = "The time limit cut the work short, so another run may give another answer."


class Answer(NamedTuple):
    """Labels, the value that they reach, and what is proved about them."""

    clusters: Clusters
    value: float
    solution: Solution | None = None
    certified: bool = False


def result_fields(
    problem: Problem,
    order: NodeOrder,
    answer: Answer,
    remarks: Iterable[str] = (),
    rules: Iterable[str] = (),
) -> dict[str, Any]:
    """The answer for `problem`, which is posed on the caller's own graph.

    Args:
        rules: The rules that were applied to the input, after those that made the graph.
    """
    solution = answer.solution
    if solution is not None:
        primal, dual = (reordered(part, order.places) for part in (solution.primal, solution.dual))
        posed = solution.problem.on_graph(problem.graph)
        if isinstance(posed, PartitionProblem) and isinstance(problem, PartitionProblem):
            posed = posed.under(problem.constraints)
        solution = replace(solution, problem=posed, primal=primal, dual=dual)
    return {
        "graph": problem.graph,
        "problem": problem,
        "clusters": _numbered(order.restored(answer.clusters.labels), order.by_name),
        "value": answer.value,
        "solution": solution,
        "certified": answer.certified,
        "remarks": tuple(filter(None, remarks)),
        "notes": (*problem.graph.notes, *rules),
    }


def _numbered(labels: Ints, by_name: Ints) -> Clusters:
    """Clusters numbered by falling size, and those of one size by their first name."""
    numbers = np.empty(len(labels), int)
    numbers[by_name] = by_falling_size(labels[by_name])
    return Clusters(numbers)
