"""The closed form of program (2) after the edges inside clusters have been thinned.

Inside a cluster a dual point need only satisfy Z ≤ B. So if a clustering is optimal when the edges
inside its clusters count for less than 1, it is optimal for the graph itself. The plain closed form
fails when the noise in A is too large for λ; but most nodes have more edges in their cluster than
they need, and thinning those edges removes most of that noise.

Each node has a level from 0 to FULL, and an edge inside a cluster counts as the higher level of its
ends, divided by FULL. Such fractions add up without rounding.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, Sparse, frozen
from graphcert._support.compiled import kernel
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.errors import InputError
from graphcert.certificates.candidates import valid_clusters
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.closed_form.report import ClosedFormReport
from graphcert.graphs.graph import Graph
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket

FULL = 4096


@dataclass(frozen=True, eq=False)
class ThinnedDual:
    """The evidence: the clustering, and each node's level."""

    clusters: Clusters
    levels: Ints

    def reordered(self, rows: Ints) -> "ThinnedDual":
        return ThinnedDual(self.clusters.reordered(rows), self.levels[rows])


def least_levels(problem: ClusteringProblem, clusters: Clusters) -> Ints:
    """Levels that leave each node just the tk + 1/λ − 1 edges in its cluster that it needs."""
    A, z = problem.graph.adjacency, clusters.labels
    needed = problem.threshold * np.append(clusters.sizes, 0)[z] + 1 / problem.scale - 1
    shares = np.clip(needed / np.maximum(_inner_degrees(A.indptr, A.indices, z), 1), 0, 1)
    return frozen(np.asarray(np.minimum(FULL * shares + 2, FULL), np.int32))


def thinned_adjacency(graph: Graph, clusters: Clusters, levels: Ints) -> Sparse:
    if levels.shape != (graph.n_nodes,) or not np.isin(levels, np.arange(FULL + 1)).all():
        raise InputError(f"Each node's level must be a whole number from 0 to {FULL}.")
    A, entries = graph.adjacency, np.empty(graph.adjacency.nnz)
    _thin(A.indptr, A.indices, clusters.labels, levels.astype(np.int32), entries)
    return sparse.csr_array((entries, A.indices, A.indptr), shape=A.shape)


def thinned_report(
    problem: ClusteringProblem, dual: ThinnedDual, seed: int = 0, deadline: Deadline = NO_DEADLINE
) -> ClosedFormReport:
    """The closed form's report for the thinned graph."""
    graph, clusters = problem.graph, valid_clusters(problem.graph, dual.clusters)
    # The constructor would drop the weights. The closed form reads them only to build Z.
    adjacency = thinned_adjacency(graph, clusters, dual.levels)
    thinned = ClusteringProblem.like(problem, graph=Graph(adjacency, graph.nodes))
    return certify_clustering(thinned, clusters, seed, deadline=deadline)


def thinned_bracket(
    problem: ClusteringProblem, dual: ThinnedDual, seed: int = 0, deadline: Deadline = NO_DEADLINE
) -> Bracket | None:
    """The bracket of width 0, up to rounding, if the certificate holds with room to spare."""
    report = thinned_report(problem, dual, seed, deadline)
    if report.bracket is None or not report.exact:
        return None
    return replace(report.bracket, problem=problem, dual=dual)


@kernel
def _inner_degrees(indptr: Ints, indices: Ints, labels: Ints) -> Ints:
    degrees = np.zeros(len(labels), np.int64)
    for i in range(len(labels)):
        for arc in range(indptr[i], indptr[i + 1]):
            degrees[i] += labels[indices[arc]] == labels[i]
    return degrees


@kernel
def _thin(indptr: Ints, indices: Ints, labels: Ints, levels: Ints, entries: Floats) -> None:
    for i in range(len(labels)):
        for arc in range(indptr[i], indptr[i + 1]):
            j = indices[arc]
            inside = labels[i] >= 0 and labels[i] == labels[j]
            entries[arc] = max(levels[i], levels[j]) / FULL if inside else 1.0
