"""Bracket the cost of the best clustering, of which program (2) is a relaxation."""

from typing import Any

from graphcert.certificates.candidates import valid_clusters
from graphcert.certificates.nuclear.checker import check as check_relaxed
from graphcert.problems.clustering import BestClusteringProblem
from graphcert.problems.solution import Bracket


def check(problem: BestClusteringProblem, candidate: Any = None, dual: Any = None) -> Bracket:
    """Prove lower ≤ the least cost ≤ upper.

    Args:
        candidate: Labels. A fractional Y says nothing about the best clustering, and is refused.
        dual: Any dual point of program (2), or the clusters whose closed form is to be tried.
    """
    clusters = None if candidate is None else valid_clusters(problem.graph, candidate)
    return check_relaxed(problem, clusters, dual)
