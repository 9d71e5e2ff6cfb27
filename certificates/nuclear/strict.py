"""Prove that a clustering is exactly the optimum of program (2), from an approximate dual point.

Given any symmetric Z, put W = P⊥ZP⊥ and Z* = U₀U₀ᵀ + W. If ‖W‖ ≤ 1, Z* is a subgradient of the
nuclear norm at Y* = HHᵀ. If also Z* < B inside the clusters and Z* > B elsewhere, every feasible
move from Y* costs more, so Y* is the unique optimum. The inequalities are strict, so they survive
rounding, where a bracket could only say that the gap is small. An entry that a constraint fixes
cannot move, and needs no inequality.
"""

from dataclasses import dataclass

import numpy as np

from graphcert._support.arrays import EPS, Floats, Ints, frozen
from graphcert.certificates.candidates import symmetric_part, valid_clusters
from graphcert.certificates.nuclear.tangent import project_off
from graphcert.certificates.spectrum import CHOLESKY, cholesky_bound
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.points import Clusters, reordered
from graphcert.problems.solution import Bracket

# Leaves the factorisation's own rounding room below 1.
NORM_LIMIT = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class StrictDual:
    """The evidence: the clustering, and the Z from which Z* is made."""

    clusters: Clusters
    Z: Floats

    def reordered(self, rows: Ints) -> "StrictDual":
        return StrictDual(self.clusters.reordered(rows), reordered(self.Z, rows))

    def matrix(self) -> Floats:
        """Z*, whose norm is at most 1 although that of Z need not be."""
        on_clusters = self.clusters.average(np.eye(len(self.Z)))
        return on_clusters + project_off(self.clusters, self.Z)


def strict_bracket(problem: ClusteringProblem, clusters: Clusters, dual: Floats) -> Bracket | None:
    """The bracket of width 0, up to rounding, if `dual` proves the clustering; otherwise None."""
    clusters = valid_clusters(problem.graph, clusters)
    if not problem.allows(clusters):
        return None
    n, z = problem.graph.n_nodes, clusters.labels
    Z = symmetric_part(dual, "The dual point", n)
    inside = (z[:, None] == z) & (z >= 0)
    rounding = 4 * (n + 4) * EPS * (1 + max(float(Z.max()), -float(Z.min())))

    # Z* − Z is a sum of three terms, each a mean of entries of ZH − H divided by a cluster's size.
    Ht = clusters.indicator.T
    drift = 3 * np.abs((Ht @ Z - Ht) / clusters.sizes[:, None]).max(initial=0)
    work = Z - problem.B
    np.negative(work, where=inside, out=work)
    if not work.min(where=~problem.box.fixed, initial=np.inf) > drift + rounding:
        return None

    # W = P⊥(Z − U₀U₀ᵀ)P⊥, and projecting cannot raise a norm.
    np.multiply(inside, -1 / np.append(clusters.sizes, 1)[z], out=work)
    work += Z
    if any(cholesky_bound(work, NORM_LIMIT, sign=sign) + rounding > 1 for sign in (1, -1)):
        return None
    value = problem.clustering_objective(clusters)
    return Bracket(
        problem=problem,
        lower=value * (1 - 4 * EPS),
        upper=value * (1 + 4 * EPS),
        primal=clusters,
        dual=StrictDual(clusters, frozen(Z)),
        basis=CHOLESKY,
    )
