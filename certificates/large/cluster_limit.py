"""Use a limit of K clusters in an argument that knows of none, by lowering the resolution.

Let W_c be the sum of w over cluster c, and W that over all nodes. With at most K clusters,
Σ W_c² ≥ W²/K. So if v = w, lowering ρ to ρ′ raises the score of every such partition by at least
(ρ − ρ′)W²/K, and a bound on all partitions at ρ′ holds for them after subtracting that much.
"""

from graphcert._support.errors import InputError
from graphcert.problems.best_partition import BestPartitionProblem


def can_be_lowered(problem: BestPartitionProblem) -> bool:
    """Whether the problem has a limit, a resolution above 0, and v = w by its definition."""
    one_way = problem.model == "barber" or (
        problem.model == "modularity" and problem.graph.directed
    )
    return problem.max_clusters is not None and problem.resolution > 0 and not one_way


def lowered(problem: BestPartitionProblem, resolution: float) -> tuple[BestPartitionProblem, float]:
    """The problem at this resolution and with no limit, and the least that it adds to a score."""
    if not (can_be_lowered(problem) and resolution <= problem.resolution):
        raise InputError(
            "A bound at another resolution needs that to be lower, and a limit on the clusters. "
            "It does not hold for directed or two-mode modularity."
        )
    assert problem.max_clusters is not None
    relaxed = BestPartitionProblem.like(problem, resolution=resolution)
    crowding = float(problem.node_weights.sum()) ** 2 / problem.max_clusters
    if problem.model == "correlation":
        # A node does not pay the threshold for itself.
        crowding -= problem.graph.n_nodes
    return relaxed, (problem.penalty - relaxed.penalty) * crowding - 2 * problem.rounding
