"""The bound for graphs of any size: Λ is fixed by the clusters, and only D is optimised."""

import time
from dataclasses import replace

import numpy as np

from graphcert.certificates.closed_form.partition import Lifted, cluster_links, inverse_root
from graphcert.certificates.partition.cluster_dual import ClusterDual, cluster_bound, row_scales
from graphcert.certificates.partition.primal import row_products
from graphcert.problems.goal import Goal
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.solvers.low_rank.ascent import Ascent

# On graphs with 2 to 100 clusters, twice the rank lowered the bound by under 1%.
RANK = 16
# The curvature reaches 2 on a tree, where this step and momentum are just stable.
STEP, MOMENTUM = 0.7, 0.7
FIRST_STEPS = 20
FIRST_ACCURACY = 0.01


class MatrixFreeBound:
    """Each round takes twice the steps of the last, and bounds the eigenvalue twice as closely."""

    def __init__(self, problem: PartitionProblem, clusters: Clusters, goal: Goal) -> None:
        self._problem, self._clusters, self._goal = problem, clusters, goal
        self._lifted = Lifted(problem, cluster_links(problem, clusters))
        inverse = inverse_root(row_scales(problem, clusters)) ** 2
        rng = np.random.default_rng(goal.seed)
        start = rng.standard_normal((len(clusters.sizes), RANK))[clusters.labels]
        start += rng.standard_normal(start.shape)
        self._ascent = Ascent(lambda V: inverse * self._lifted(V), start, STEP, MOMENTUM)

    def improve(self, best: Bracket, effort: int) -> Bracket:
        """A bracket with the primal point of `best` and a new upper end."""
        goal = self._goal
        # Lanczos needs the rest of the time.
        pause = time.monotonic() + goal.seconds_left / 3
        for _ in range(FIRST_STEPS * effort):
            if time.monotonic() >= pause:
                break
            self._ascent.step()
        V = self._ascent.vectors
        dual = ClusterDual(self._clusters, row_products(V, self._lifted(V)))
        accuracy = FIRST_ACCURACY / effort
        bound = cluster_bound(self._problem, dual, goal.seed, accuracy, goal.deadline)
        return replace(best, **bound._asdict())
