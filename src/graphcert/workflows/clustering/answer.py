"""Labels with their proof, and their way back from structural order to the caller's."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from graphcert._support.arrays import Ints
from graphcert.graphs.node_order import NodeOrder
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters, by_falling_size, reordered
from graphcert.problems.solution import Solution

TIME_RAN_OUT = "The time limit cut the work short, so another run may give another answer."


class Answer(NamedTuple):
    """Labels, the value that they reach, and what is proved about them."""

    clusters: Clusters
    value: float
    solution: Solution | None = None
    certified: bool = False

    def restored(self, order: NodeOrder, problem: PartitionProblem | ClusteringProblem) -> "Answer":
        """The same answer for `problem`, which is posed on the caller's own graph."""
        solution = self.solution
        if solution is not None:
            # The bound may be that of a subclass, such as the best partition.
            solved: Any = solution.problem
            solution = replace(
                solution,
                problem=solved.like(problem, **solved.parameters),
                primal=reordered(solution.primal, order.places),
                dual=reordered(solution.dual, order.places),
            )
        clusters = _numbered(order.restored(self.clusters.labels), order.by_name)
        return self._replace(clusters=clusters, solution=solution)


def _numbered(labels: Ints, by_name: Ints) -> Clusters:
    """Clusters numbered by falling size, and those of one size by their first name."""
    numbers = np.empty(len(labels), int)
    numbers[by_name] = by_falling_size(labels[by_name])
    return Clusters(numbers)
