"""The closed-form certificate that a clustering is an optimum of program (2).

Put U = H − BH. It must be at most 0 on each node's own cluster and at least 0 elsewhere. With Λ as
in `multiplier`, W = B + Λ − U₀U₀ᵀ has WH = 0, so ‖W‖ ≤ 1 makes Z = B + Λ a dual point whose bound
is the clustering's own objective. If all the inequalities are strict, the optimum is unique.

Outliers form one more group. For an outlier i and j in cluster m, Λ_ij = U[i,m]/k_m; among
outliers Λ is the constant max{0, −mean of B there}.

The signs need a large scale λ and the norm a small one, so the test is narrow: it passes for
κ = λ‖P⊥AP⊥‖ a little below 1, and never at the default κ = 1.5.

For the best clustering alone, half of the norm is enough. A clustering has Y ⪰ 0, so ‖Y‖_* ≥ ⟨Z,Y⟩
as soon as Z ⪯ I. Each node can then take its surplus s_i = −U[i,z_i] off the diagonal, with Λ = 0
inside clusters: Z = B + Λ − diag s. The nodes with edges to spare so carry the weakest ones.
"""

import math
from functools import partial

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Floats
from graphcert._support.deadline import NO_DEADLINE, Deadline, OutOfTime
from graphcert._support.threads import RowBlocks
from graphcert.certificates.candidates import valid_clusters
from graphcert.certificates.closed_form.multiplier import Links, Multiplier
from graphcert.certificates.closed_form.operators import (
    EXACT_RANGE,
    MOST_CANCELLATION,
    Operator,
    SpectrumCheck,
    as_matrix,
    at_most_one,
)
from graphcert.certificates.closed_form.report import ClosedFormReport, proved, unproved, wrong_sign
from graphcert.certificates.spectrum import start_seed
from graphcert.graphs.align import NodeValues
from graphcert.problems.clustering import BestClusteringProblem, ClusteringProblem
from graphcert.problems.points import Clusters, require_matrix_memory

# The share of the objective, the solvers' default tolerance, that rounding may cost at most.
MOST_ROUNDING = 1e-6


def certify_clustering(
    problem: ClusteringProblem,
    clusters: Clusters | NodeValues,
    seed: int = 0,
    *,
    deadline: Deadline = NO_DEADLINE,
) -> ClosedFormReport:
    """Try to prove that Y = HHᵀ is an optimum of program (2), in memory linear in the edges.

    For a `BestClusteringProblem` it proves only that no clustering costs less.

    Args:
        clusters: Each node's cluster, or −1 for an outlier.
        seed: Hashed with the input to draw the Lanczos start, which only large graphs need.
        deadline: If it passes first, the certificate fails.
    """
    n = problem.graph.n_nodes
    clusters = valid_clusters(problem.graph, clusters)
    problem.unconstrained.require_uniform("The closed form")
    if not problem.allows(clusters):
        return wrong_sign("the clusters break a constraint", 1.0)
    links = _links(problem, clusters)
    if failure := _sign_failure(problem, clusters, links):
        return failure
    value = problem.clustering_objective(clusters)
    # The signs are those of U/λ, so each entry of A that a tie hides can cost λ, not just c_A.
    rounding = 4 * links.tie * (problem.scale * (problem.graph.adjacency.nnz + n) + value)
    if not rounding <= MOST_ROUNDING * value:
        return wrong_sign("at these weights, rounding could hide a wrong sign of U", rounding)
    semidefinite = isinstance(problem, BestClusteringProblem)
    dual = _DualPoint(problem, clusters, links, semidefinite)
    start = start_seed(seed, problem.graph, problem.weights, clusters.labels)
    name, W = ("the scaled top of W", dual.scaled()) if semidefinite else ("‖W‖", dual.off_clusters)

    def in_time(v: Floats) -> Floats:
        if deadline.has_passed():
            raise OutOfTime
        return W(v)

    try:
        spectrum = at_most_one(in_time, n, start, two_sided=not semidefinite)
    except OutOfTime:
        spectrum = SpectrumCheck(None, lambda: math.inf, "no test, as time ran out", 0.0)
    if spectrum.excess is None:
        return unproved(name, spectrum)
    # A norm of 1 + excess loses at most excess·‖Y‖_* at the optimum Y, and ‖Y‖_* ≤ value.
    rounding *= max(dual.multiplier.cancellation, 1)
    rounding += spectrum.excess * float(dual.shifts.sum())
    ends = value * (1 - spectrum.excess) - rounding, value * (1 + 8 * EPS)
    # U = H − BH, and the term H/λ of E is rounded relative to 1 + 1/λ.
    noise = 8 * links.tie * (links.expected + 1 + 1 / problem.scale)
    to_cluster = links.targets < len(clusters.sizes)
    exact = bool((np.abs(links.found - links.expected) > noise)[to_cluster].all())
    exact &= EXACT_RANGE[0] < min(problem.weights) <= max(problem.weights) < EXACT_RANGE[1]
    exact &= dual.multiplier.cancellation <= MOST_CANCELLATION
    return proved(name, spectrum, problem, clusters, ends, partial(_dual_matrix, dual, n), exact)


class _DualPoint:
    """The operators Z = B + Λ − diag s and W. Unless Y is `semidefinite`, s is 0."""

    def __init__(
        self, problem: ClusteringProblem, clusters: Clusters, links: Links, semidefinite: bool
    ) -> None:
        self.problem, self.clusters = problem, clusters
        self.adjacency = RowBlocks(problem.graph.adjacency)
        r = len(clusters.sizes)
        # Without the links into the outliers, U's column for them is constant, as Λ requires.
        kept = np.where(links.targets == r, 0, links.found)
        self.multiplier = Multiplier(
            links, kept, np.append(np.full(r, 0 if semidefinite else -1), 1)
        )
        surplus = problem.scale * np.maximum(-links.own_margin, 0)
        self.shifts = (surplus * (clusters.labels >= 0) * semidefinite)[:, None]

    def __call__(self, v: Floats) -> Floats:
        product = self.adjacency @ v + v + self.multiplier @ v
        return np.asarray(self.problem.scale * product - self.shifts * v)

    def off_clusters(self, v: Floats) -> Floats:
        return self(v) - self.clusters.average(v)

    def scaled(self) -> Operator:
        """I − S^-½ (I − Z) S^-½ − QQᵀ, which has no eigenvalue above 1 exactly if Z has none.

        S = I + diag s, and Q is an orthonormal basis of S^½ H, which the middle term annihilates.
        """
        S, H = 1 + self.shifts, self.clusters.indicator
        root, masses = np.sqrt(S), np.asarray(H.T @ S)

        def product(v: Floats) -> Floats:
            along = root * (H @ (H.T @ (root * v) / masses))
            return np.asarray(v - v / S + self(v / root) / root - along)

        return product


def _dual_matrix(dual: _DualPoint, n: int) -> Floats:
    require_matrix_memory(n)
    return as_matrix(dual, n)


def _links(problem: ClusteringProblem, clusters: Clusters) -> Links:
    """E such that U/λ = t k − E: the edges, a_ii = 1, and H/λ moved over."""
    outlier = clusters.labels < 0
    groups = np.where(outlier, len(clusters.sizes), clusters.labels).astype(np.int32)
    n = len(groups)
    rows = np.arange(n + 1, dtype=np.int32)
    indicator = sparse.csr_array((np.ones(n), groups, rows))
    own = sparse.csr_array((np.where(outlier, 1, 1 - 1 / problem.scale), groups, rows))
    matrix = RowBlocks(problem.graph.adjacency) @ indicator + own
    return Links(matrix, groups, np.ones(n), problem.threshold)


def _sign_failure(
    problem: ClusteringProblem, clusters: Clusters, links: Links
) -> ClosedFormReport | None:
    names = problem.graph.nodes
    ignored = links.inside | (links.targets == len(clusters.sizes))
    excess = np.where(ignored, 0, links.found * (1 - links.tie) - links.expected)
    if excess.max(initial=0) > 0:
        worst = int(excess.argmax())
        return wrong_sign(
            f"node {names[links.nodes[worst]]!r} is joined to more than a share t of cluster "
            f"{links.targets[worst]}, which it is not in",
            problem.scale * excess[worst],
        )
    allowed = links.tie * problem.threshold * links.volumes[links.groups]
    loss = np.where(clusters.labels < 0, 0, links.own_margin - allowed)
    if loss.max() > 0:
        return wrong_sign(
            f"node {names[int(loss.argmax())]!r} has too few edges inside its cluster "
            "for these weights",
            problem.scale * loss.max(),
        )
    return None
