"""A dual point of program (2) that is sparse plus low rank, and the bound that it proves.

The nodes lie in groups z: the clusters of a guess, and its outliers. With F ≥ 0, n × groups,

    Z = λ(A′ + I) − c_Ac J + Λ − diag s,        Λ_ij = ±F[i,z_j] F[j,z_i],

where the sign is − inside a cluster and + elsewhere, 0 ≤ A′ ≤ A off the diagonal, and s ≥ 0. Then

    Σ(B − Z)₊ ≤ cost = λ Σ(A − A′) + Σ_clusters (Σ_{i∈a} F[i,a])² + Σs.

If ‖Z‖ ≤ ν and ν ≥ 1, the dual point Z/ν shows that the optimum is at least (⟨C,A⟩ − cost)/ν.
"""

from dataclasses import dataclass, replace

import numpy as np

from graphcert._support.arrays import EPS, Floats, Ints, Sparse
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.errors import InputError
from graphcert._support.threads import RowBlocks
from graphcert.certificates.candidates import finite_array, valid_clusters
from graphcert.certificates.nuclear.thinned import thinned_adjacency
from graphcert.certificates.spectrum import lanczos_estimates, start_seed
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.points import Clusters

# Lanczos stops when the norm is known this well, and this much is added for rounding.
ACCURACY, ROUNDING = 1e-5, 1e-9
MAX_STEPS = 300


@dataclass(frozen=True, eq=False)
class BlockDual:
    """The evidence.

    Attributes:
        F: A column for each cluster, and a last one for the outliers if there are any.
        levels, edge_share: A′ is the graph thinned to these levels, times this share.
        shifts: s.
        norm: ν, once the checker has proved it.
    """

    clusters: Clusters
    F: Floats
    levels: Ints
    edge_share: float
    shifts: Floats
    norm: float = 1.0

    def reordered(self, rows: Ints) -> "BlockDual":
        clusters = self.clusters.reordered(rows)
        by_node = {name: getattr(self, name)[rows] for name in ("F", "levels", "shifts")}
        return replace(self, clusters=clusters, **by_node)


class BlockOperator:
    """Products with Z + diag s, for any F.

    Attributes:
        members: The rows of each group.
        signs: The sign of each block of Λ.
    """

    def __init__(self, problem: ClusteringProblem, clusters: Clusters, adjacency: Sparse) -> None:
        self.problem, self.adjacency = problem, RowBlocks(adjacency)
        r = len(clusters.sizes)
        self.groups = np.where(clusters.labels < 0, r, clusters.labels)
        ends = np.bincount(self.groups).cumsum()[:-1]
        self.members = np.split(np.argsort(self.groups, kind="stable"), ends)
        self.signs = np.ones((len(self.members), len(self.members)))
        self.signs[range(r), range(r)] = -1

    def sums(self, F: Floats, V: Floats) -> Floats:
        """Σ_{i∈a} F[i,b] V[i] at [a, b]."""
        return np.stack([F[rows].T @ V[rows] for rows in self.members])

    def times(self, F: Floats, V: Floats) -> Floats:
        """The product with an n×k array."""
        product = self.problem.scale * (self.adjacency @ V + V)
        product -= self.problem.c_non_edge * V.sum(axis=0)
        signed = self.signs[:, :, None] * self.sums(F, V)
        for a, rows in enumerate(self.members):
            product[rows] += F[rows] @ signed[:, a]
        return np.asarray(product)


def block_bound(
    problem: ClusteringProblem, dual: BlockDual, deadline: Deadline = NO_DEADLINE
) -> tuple[BlockDual, float]:
    """The dual point, repaired and with its norm, and the lower bound that it proves.

    At the deadline the norm is bounded as well as it can be by then.
    """
    problem.require_uniform("A dual point made of blocks")
    graph, n = problem.graph, problem.graph.n_nodes
    clusters = valid_clusters(graph, dual.clusters)
    F = np.maximum(finite_array(dual.F, "The dual point", n, square=False), 0)
    shifts = np.maximum(finite_array(dual.shifts[:, None], "The shifts", n, square=False)[:, 0], 0)
    share = float(np.clip(dual.edge_share, 0, 1))
    adjacency = thinned_adjacency(graph, clusters, dual.levels) * share
    Z = BlockOperator(problem, clusters, adjacency)
    if F.shape[1] != len(Z.members) or not np.isfinite(share):
        raise InputError("The dual point needs a column of F for each group, and finite numbers.")
    seed = start_seed(0, graph, problem.weights, clusters.labels, F, dual.levels, share, shifts)
    for estimate in lanczos_estimates(
        lambda v: Z.times(F, v[:, None])[:, 0] - shifts * v, n, seed, MAX_STEPS, two_sided=True
    ):
        enough = max(1 - ACCURACY / 2, estimate.lower * (1 + ACCURACY))
        if estimate.upper <= enough or deadline.has_passed():
            break
    norm = max(estimate.upper * (1 + ROUNDING), 1.0)
    inside = np.bincount(Z.groups, F[np.arange(n), Z.groups])[: len(clusters.sizes)]
    cost = (
        problem.scale * float((1 - adjacency.data).sum())
        + float(inside @ inside)
        + float(shifts.sum())
    )
    rounding = 4 * (n + 64) * EPS * (problem.constant + cost + problem.scale * adjacency.nnz)
    checked = BlockDual(clusters, F, dual.levels, share, shifts, norm)
    return checked, (problem.constant - cost - rounding) / norm
