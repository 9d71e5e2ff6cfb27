"""The closed-form certificate that a partition is the best of all.

Put U = −BH, Λ as in `multiplier` between clusters and 0 inside them, and D_ii = (BH)[i,z_i].
If U ≥ 0 off each node's own cluster then Λ ≥ 0, and M = D − B − Λ ⪰ 0 gives
⟨B,Y⟩ ≤ tr D = ⟨B,HHᵀ⟩ for every feasible Y.

MH = 0, so M is tested on the rest of the space. With S about the diagonal of M and Q an orthonormal
basis of S^½ H, M ⪰ 0 exactly when N = I − S^-½ M S^-½ − QQᵀ has no eigenvalue above 1. The scaling
keeps a few weakly held nodes from slowing Lanczos down.

Rounding and ties leave MH a little off 0. Projecting H out of M on both sides changes M by three
terms, each with entries whose sizes add up to Σ|MH| at most. So the bound rises by 3 Σ|MH|.

Nodes that must link are merged first. Pairs that cannot link are not used, so the certificate
holds only where the clusters would be the best without them too.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from gmpy2 import mpq
from numpy.typing import ArrayLike
from scipy import sparse

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert._support.threads import RowBlocks
from graphcert.certificates.closed_form.multiplier import Links, Multiplier
from graphcert.certificates.closed_form.operators import (
    EXACT_RANGE,
    MOST_CANCELLATION,
    Operator,
    as_matrix,
    at_most_one,
)
from graphcert.certificates.closed_form.report import ClosedFormReport, proved, unproved, wrong_sign
from graphcert.certificates.merging import merged_clusters, spread_dual
from graphcert.certificates.spectrum import start_seed
from graphcert.graphs.align import NodeValues, node_labels
from graphcert.problems.models import MODULARITIES
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters, require_matrix_memory

SPECTRUM = "1 + the scaled top eigenvalue of B + Λ − D"
# S is at least this share of a row's scale, since M_ii is 0 for a node that is alone or in a tie.
LEAST_SCALE = 1e-3
# Σ|MH| at most, in units of `Links.tie` times the sizes of B's terms. Rounding moves U by ½ in all.
# Entries of U that count as 0 are above −1½, and miss twice: in their own place and in the scale of
# their block. Blocks that count as 0 add up to 2½, and the errors in D to ½.
MOST_LEAK = 6


def certify_partition(
    problem: PartitionProblem, clusters: Clusters | NodeValues, seed: int = 0
) -> ClosedFormReport:
    """Try to prove that no partition, and no feasible Y, scores more than these clusters.

    Time and memory are linear in the edges. Ties with other partitions are allowed.

    Args:
        clusters: Each node's cluster. A node labelled −1 stands alone.
        seed: Hashed with the input to draw the Lanczos start, which only large graphs need.
    """
    if not isinstance(clusters, Clusters):
        clusters = node_labels(problem.graph, clusters)
    clusters = problem.partition(clusters)
    if not problem.allows(clusters):
        raise InputError("These clusters break a constraint of the problem.")
    if problem.together is None:
        return _certify(problem, clusters, seed)
    report = _certify(problem.merged, merged_clusters(problem, clusters), seed)
    if report.bracket is None or (merged_dual := report.dual_matrix) is None:
        return report
    bracket = replace(report.bracket, problem=problem, primal=clusters, dual=clusters)
    return replace(report, bracket=bracket, dual_matrix=lambda: spread_dual(problem, merged_dual()))


def _certify(problem: PartitionProblem, clusters: Clusters, seed: int) -> ClosedFormReport:
    links = cluster_links(problem, clusters)
    if failure := _sign_failure(problem, links):
        return failure
    D = -links.own_margin
    lifted = Lifted(problem, links)
    scale = np.maximum(D - problem.diagonal, LEAST_SCALE * problem.strengths)
    start = objective_seed(seed, problem, clusters.labels)
    spectrum = at_most_one(_deflated(lifted, D, scale, clusters), problem.graph.n_nodes, start)
    if spectrum.excess is None:
        return unproved(SPECTRUM, spectrum)
    value = float(D.sum())
    entries_of_M = problem.rounding + lifted.error
    ties = 3 * MOST_LEAK * links.tie * float(problem.strengths.sum())
    slack = problem.rounding + entries_of_M + ties + spectrum.excess * float(scale.sum())
    ends = value - problem.rounding, value + slack
    dual, exact = partial(_dual_matrix, lifted, D), _signs_are_exact(problem, links)
    exact &= lifted.cancellation <= MOST_CANCELLATION
    return proved(SPECTRUM, spectrum, problem, clusters, ends, dual, exact)


def cluster_links(problem: PartitionProblem, clusters: Clusters) -> Links:
    """E = AH, the weight of each node's edges into each cluster, or into each side of one."""
    w, v, groups, cluster_of = problem.node_weights, problem.in_weights, clusters, None
    if v is not w and not ((w > 0) & (v > 0)).any():
        halves, labels = np.unique(2 * clusters.labels + (w == 0), return_inverse=True)
        groups, cluster_of = Clusters(labels.astype(np.int32)), halves // 2
    matrix, sizes = problem.summed_into(groups.indicator)
    unsigned = None if sizes is matrix else sizes.data
    return Links(
        matrix, groups.labels, w, problem.penalty, v, unsigned, problem.summands, cluster_of
    )


def objective_seed(seed: int, problem: PartitionProblem, *data: ArrayLike) -> int:
    """`start_seed`, for an operator that depends on B and on `data`."""
    A, terms = problem.adjacency, [problem.node_weights]
    if A is not problem.graph.adjacency:
        terms += [problem.in_weights, A.data, np.append(A.indptr, A.indices)]
    return start_seed(seed, problem.graph, problem.penalty, *terms, *data)


class Lifted:
    """The operator B + Λ. Negative entries of U count as 0, so Λ ≥ 0 for any clusters.

    Attributes:
        error: What cancellation in Λ can add to the rounding error of ⟨B + Λ,Y⟩, for |Y| ≤ 1.
    """

    def __init__(self, problem: PartitionProblem, links: Links) -> None:
        self._adjacency = RowBlocks(problem.adjacency)
        kept = np.minimum(links.found, links.expected)
        self._multiplier = Multiplier(links, kept, np.zeros(len(links.volumes), int))
        self.cancellation = self._multiplier.cancellation
        self.error = max(self.cancellation - 1, 0) * problem.rounding

    def __call__(self, vectors: Floats) -> Floats:
        return np.asarray(self._adjacency @ vectors + self._multiplier @ vectors)


def inverse_root(scale: Floats) -> Floats:
    """The column S^-½, with 0 for the zero rows of B."""
    return np.divide(1, np.sqrt(scale), out=np.zeros(len(scale)), where=scale > 0)[:, None]


def _deflated(lifted: Lifted, D: Floats, scale: Floats, clusters: Clusters) -> Operator:
    z, n = clusters.labels, len(D)
    inverse = inverse_root(scale)
    spare = (scale - D)[:, None] * inverse**2
    entries = np.sqrt(scale) * inverse_root(np.bincount(z, scale).astype(np.float64))[z, 0]
    Q = sparse.csr_array((entries, z, np.arange(n + 1)))
    return lambda v: inverse * lifted(inverse * v) + spare * v - Q @ (Q.T @ v)


def _dual_matrix(lifted: Lifted, D: Floats) -> Floats:
    require_matrix_memory(len(D))
    return as_matrix(lifted, len(D)) - np.diag(D)


def _sign_failure(problem: PartitionProblem, links: Links) -> ClosedFormReport | None:
    names = problem.graph.nodes
    surely_found = links.found * (1 - links.tie) - links.tie * links.negative
    excess = np.where(links.inside, 0, surely_found - links.expected)
    if excess.max(initial=0) > 0:
        worst = int(excess.argmax())
        return wrong_sign(
            f"node {names[links.nodes[worst]]!r} has more edge weight into cluster "
            f"{links.cluster_of[links.targets[worst]]} than the model expects of a node outside it",
            excess[worst],
        )
    # M_ii ≥ 0 costs nothing to test.
    loss = links.own_margin + problem.diagonal - links.tie * problem.strengths
    if loss.max() > 0:
        return wrong_sign(
            f"node {names[int(loss.argmax())]!r} has less edge weight inside its cluster "
            "than the model expects",
            loss.max(),
        )
    return None


def _signs_are_exact(problem: PartitionProblem, links: Links) -> bool:
    """Whether each entry of U off its node's cluster is clearly above 0, or exactly 0."""
    plain = problem.arcs is problem.graph.adjacency and not problem.graph.is_weighted
    weights = np.ones(1) if plain or not problem.arcs.nnz else np.abs(problem.arcs.data)
    if not EXACT_RANGE[0] < weights.min() <= weights.max() < EXACT_RANGE[1]:
        return False
    if not len(ties := links.near_ties(~links.inside)):
        return True
    # Sums of multiples of 2⁻¹⁰ are exact in floating point, while they are not too large.
    if (weights * 1024 % 1).any() or problem.total_weight > 2**42:
        return False
    rho = mpq(problem.resolution)
    rho /= mpq(problem.total_weight) if problem.model in MODULARITIES else 1
    w, v, z = problem.node_weights, problem.in_weights, links.groups
    i, b = links.nodes[ties], links.targets[ties]
    entries = links.found[ties], w[i], np.bincount(z, v)[b], v[i], np.bincount(z, w)[b]
    return all(
        2 * mpq(found) == rho * (mpq(w_i) * mpq(V_b) + mpq(v_i) * mpq(W_b))
        for found, w_i, V_b, v_i, W_b in np.unique(np.transpose(entries), axis=0).tolist()
    )
