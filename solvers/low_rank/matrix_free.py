"""The bound for graphs of any size: Λ is fixed by the clusters, and only D is optimised."""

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
# From a search over planted, degree-corrected and geometric graphs; a shorter step is slow to find
# a split that the clusters missed.
STEP, MOMENTUM = 1.2, 0.8
FIRST_STEPS = 24
FIRST_ACCURACY, FINEST_ACCURACY = 0.01, 0.002


class MatrixFreeBound:
    """Each round takes twice the steps of the last, and bounds the eigenvalue twice as closely."""

    def __init__(
        self, problem: PartitionProblem, clusters: Clusters, goal: Goal, start: Bracket
    ) -> None:
        self._problem, self._clusters, self._goal = problem, clusters, goal
        self._start = start
        self._lifted = Lifted(problem, cluster_links(problem, clusters))
        scales = row_scales(problem, clusters)
        self._total_scale, inverse = float(scales.sum()), inverse_root(scales) ** 2
        rng = np.random.default_rng(goal.seed)
        V = rng.standard_normal((len(clusters.sizes), RANK))[clusters.labels]
        V += rng.standard_normal(V.shape)
        self._ascent = Ascent(self._lifted, inverse[:, 0], V, STEP, MOMENTUM)

    def improve(self, length: int) -> Bracket:
        """The bracket of the clusters after one more round."""
        goal = self._goal
        # Lanczos needs the rest of the time.
        pause = goal.deadline.share(1 / 3)
        for _ in range(FIRST_STEPS * length):
            if pause.has_passed():
                break
            self._ascent.step()
        V = self._ascent.vectors
        dual = ClusterDual(self._clusters, row_products(V, self._lifted(V)))
        # Where little is left to gain, a coarse eigenvalue bound would give it all back.
        room = (self._start.upper - dual.diagonal.sum()) / self._total_scale
        accuracy = min(FIRST_ACCURACY / length, max(room / 4, FINEST_ACCURACY))
        bound = cluster_bound(self._problem, dual, goal.seed, accuracy, goal.deadline)
        return replace(self._start, **bound._asdict())
