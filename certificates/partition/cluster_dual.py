"""A dual point of the tightening that takes O(n) numbers, for graphs too large for an n×n one.

Any clusters give a multiplier Λ ≥ 0: that of the closed form, with negative entries of U counted as
0. For any diagonal D and positive diagonal S, every feasible Y has

    ⟨B,Y⟩ ≤ ⟨B + Λ,Y⟩ ≤ tr D + σ tr S,        σ = λ_max(S^-½ (B + Λ − D) S^-½).

S follows the degrees, so that a hub's eigenvalue is not paid for at every node. The bound makes
no use of constraints on pairs.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from graphcert._support.arrays import EPS, Floats, Ints, frozen
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert.certificates.candidates import finite_array
from graphcert.certificates.closed_form.operators import top_eigenvalue_bound
from graphcert.certificates.closed_form.partition import (
    Lifted,
    cluster_links,
    inverse_root,
    objective_seed,
)
from graphcert.certificates.partition.dual import Bound
from graphcert.certificates.spectrum import CHOLESKY, LANCZOS
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters

MAX_LANCZOS_STEPS = 1500
# A solver keeps the best of several bounds, so each takes only a share of the stated risk.
MAX_ATTEMPTS = 8


@dataclass(frozen=True, eq=False)
class ClusterDual:
    """A diagonal D, and the clusters that define Λ.

    In one that the checker returns, D − B − Λ ⪰ 0, so the bound is tr D.
    """

    clusters: Clusters
    diagonal: Floats

    def reordered(self, rows: Ints) -> "ClusterDual":
        return ClusterDual(self.clusters.reordered(rows), frozen(self.diagonal[rows]))


def row_scales(problem: PartitionProblem, clusters: Clusters) -> Floats:
    """S, about the size of each row of B + Λ: Λ cancels the low-rank part outside clusters."""
    w, v, z = problem.node_weights, problem.in_weights, clusters.labels
    expected = problem.penalty * w * np.bincount(z, v)[z]
    if v is not w:
        expected = (expected + problem.penalty * v * np.bincount(z, w)[z]) / 2
    return np.asarray(problem.absolute_degrees + expected)


def cluster_bound(
    problem: PartitionProblem,
    dual: ClusterDual,
    seed: int = 0,
    accuracy: float = 1e-3,
    deadline: Deadline = NO_DEADLINE,
) -> Bound:
    """Shift D until it is feasible, and give the bound that it then proves.

    Args:
        accuracy: Lanczos stops once it has σ within this, or below 0. The steps that it takes grow
            as 1/√accuracy.
        deadline: When Lanczos settles for the bound that it has.
    """
    n = problem.graph.n_nodes
    clusters = problem.partition(dual.clusters)
    given = finite_array(np.reshape(dual.diagonal, (-1, 1)), "The diagonal", n, square=False)[:, 0]
    scales = row_scales(problem, clusters)
    # A zero row of B needs D_ii = 0, and is left out of the eigenvalue problem.
    # No useful entry is larger than all of B, and one that overflows would prove nothing.
    total = problem.strengths.sum()
    D = np.where(scales > 0, np.clip(given, -total, total), 0)
    lifted, inverse = Lifted(problem, cluster_links(problem, clusters)), inverse_root(scales)
    scaled_D = D[:, None] * inverse**2

    def operator(vectors: Floats) -> Floats:
        return inverse * lifted(inverse * vectors) - scaled_D * vectors

    shift, risk = top_eigenvalue_bound(
        operator,
        n,
        partial(objective_seed, seed, problem, clusters.labels, D),
        attempts=MAX_ATTEMPTS,
        accuracy=accuracy,
        deadline=deadline,
        max_steps=MAX_LANCZOS_STEPS,
    )
    error = 4 * (n + 4) * EPS * (problem.strengths + np.abs(D) + abs(shift) * scales)
    D = D + shift * scales + error
    upper, basis = float(D.sum() + error.sum()) + lifted.error, LANCZOS if risk else CHOLESKY
    return Bound(upper, ClusterDual(clusters, frozen(D)), basis, risk)
