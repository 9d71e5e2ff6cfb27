"""Choose the resolution at which a limit of K clusters gives the lowest bound.

That is where the best partition without a limit has Σ W_c² = W²/K, as K equal clusters do.
`certificates.large.cluster_limit` has the argument.
"""

import numpy as np

from graphcert._support.deadline import Deadline
from graphcert.certificates.large.cluster_limit import can_be_lowered
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.points import Clusters
from graphcert.solvers.leiden import Objective
from graphcert.solvers.leiden.runs import Leiden

# The shares of the resolution that are tried, four to each halving.
SHARES = np.outer(0.5 ** np.arange(20), [1, 0.875, 0.75, 0.625]).ravel()


def best_resolution(
    problem: BestPartitionProblem, clusters: Clusters, seed: int, deadline: Deadline
) -> float | None:
    """A lower resolution, or None if none would help. `clusters` are good ones within the limit."""
    if problem.max_clusters is None or not can_be_lowered(problem) or deadline.has_passed():
        return None
    leiden, penalties = Leiden.of(Objective.of(problem), seed, deadline), problem.penalty * SHARES
    fine = leiden.run(problem.penalty, passes=1)
    found = [fine, leiden.partition(clusters.labels), *leiden.mergers(fine, penalties)]
    least_crowding = float(problem.node_weights.sum()) ** 2 / problem.max_clusters
    # The best score that is known at each penalty stands in for the bound there.
    bounds = [
        max(each.value(penalty) for each in found) + penalty * least_crowding
        for penalty in penalties.tolist()
    ]
    best = int(np.argmin(bounds))
    return problem.resolution * float(SHARES[best]) if best else None
