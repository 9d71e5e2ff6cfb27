"""The weights c_A and c_Ac of program (2): Theorem 1's, and ones that work at real sizes."""

import math
from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Floats, Sparse
from graphcert._support.blas import one_blas_thread
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.eigen import norm_estimate
from graphcert._support.errors import InputError
from graphcert._support.validation import positive
from graphcert.graph_input import as_graph
from graphcert.graphs.align import NodeValues, node_labels
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.graphs.spectral import spectral_guess
from graphcert.problems.node_input import Pairs
from graphcert.problems.pair_weights import PairWeights, pair_weights_on
from graphcert.problems.points import Clusters

# λ‖P⊥AP⊥‖. Planted clusters are recovered from about 1.1 to 2, and most often here.
KAPPA = 1.5


class Weights(NamedTuple):
    """c_A and c_Ac, in the order that `ClusteringProblem(graph, *weights)` takes."""

    c_edge: float
    c_non_edge: float

    @classmethod
    def from_threshold(cls, threshold: float, scale: float) -> "Weights":
        """The weights for which B = λ(A − tJ), given t and λ."""
        return cls(scale * (1 - threshold), scale * threshold)


def theorem_weights(n: int, p: float, q: float, *, c1: float = 16.0) -> Weights:
    """Theorem 1's weights for n nodes, a lower bound p on one density and an upper bound q.

        c_A  = min{ √((1−q)/q), √(n/log⁴n) } / (c₁ √(n log n))
        c_Ac = min{ √(p/(1−p)), 1 } / (c₁ √(n log n))

    They are reconstructed from the supplement's proofs, and asymptotic. With c₁ = 16 they give
    Y = 0 on five clusters of 200 nodes with p = .6 and q = .1, and recover two clusters of 5,000
    with p = .95 and q = .02.

    Args:
        c1: What stands for the supplement's 16. A smaller value raises both weights in proportion.
            The supplement itself varies c₁ only in the hypothesis.
    """
    if n < 2 or not 0 <= q < p <= 1:
        raise InputError(f"Theorem 1 needs n ≥ 2 and 0 ≤ q < p ≤ 1, not n={n}, p={p}, q={q}.")
    log_n = math.log(n)
    unit = 1 / (positive(c1, "c1") * math.sqrt(n * log_n))
    return Weights(
        unit / math.sqrt(max(q / (1 - q), log_n**4 / n)),
        unit / math.sqrt(max((1 - p) / p, 1)),
    )


def theorem_margin(n: float, K: float, p: float, q: float) -> float:
    """At least 0 exactly if q ≤ 1/4 and p − q ≥ 16 log²n √(pn)/K, Theorem 1's hypothesis.

    K is the size of the smallest cluster. With two clusters it first holds near n = 10⁸.
    """
    return min(0.25 - q, p - q - 16 * math.log(n) ** 2 * math.sqrt(p * n) / K)


@one_blas_thread
def working_weights(
    graph: GraphLike,
    labels: NodeValues = None,
    *,
    n_clusters: int | None = None,
    kappa: float = KAPPA,
    pair_weights: PairWeights = None,
    unobserved: Pairs = None,
) -> Weights:
    """Weights from the graph alone: t is the likelihood threshold and λ = κ/‖P⊥AP⊥‖.

    Both come from a guessed clustering, whose indicators P⊥ projects away.

    Args:
        labels: The guess. By default it is spectral, with `n_clusters` clusters if that is given.
        pair_weights, unobserved: As in `ClusteringProblem`. The densities are then weighted means,
            and W∘(A − tJ) stands for A in the norm.
    """
    graph = as_graph(graph).unweighted()
    W = pair_weights_on(graph, pair_weights, unobserved)
    guess = None if labels is None else Clusters(node_labels(graph, labels))
    return estimated_weights(graph, W, guess, n_clusters=n_clusters, kappa=positive(kappa, "kappa"))


@one_blas_thread
def estimated_weights(
    graph: Graph,
    W: Floats | None,
    guess: Clusters | None = None,
    *,
    n_clusters: int | None = None,
    kappa: float = KAPPA,
    deadline: Deadline = NO_DEADLINE,
) -> Weights:
    """`working_weights`, once its arguments have been read. The guess may run out of time."""
    if guess is None:
        guess = Clusters(spectral_guess(_observed(graph, W), n_clusters, deadline))
    if W is None:
        t = likelihood_threshold(*densities(graph, guess))
        return Weights.from_threshold(t, kappa / noise_norm(graph, guess))
    shares, A = W / W[0, 0], graph.adjacency.toarray()
    np.fill_diagonal(shares, 0)
    inside = guess.matrix()
    # Each pair is here twice, so this adds half an edge and half a non-edge, as `densities` does.
    p, q = (
        (np.vdot(part, A) + 1) / (part.sum() + 2)
        for part in (shares * inside, shares * (1 - inside))
    )
    t = likelihood_threshold(float(p), float(q))
    return Weights.from_threshold(t, kappa / _norm_off(guess, shares * (A - t)) / float(W[0, 0]))


def _observed(graph: Graph, W: Floats | None) -> Graph:
    """The graph without its edges of weight 0."""
    if W is None:
        return graph
    i, j = graph.edges
    return Graph.from_edges(graph.n_nodes, i[W[i, j] > 0], j[W[i, j] > 0])


def inner_edges(graph: Graph, clusters: Clusters) -> int:
    """The number of edges inside clusters."""
    # The narrowest type keeps the labels in the cache, and the two copies small.
    labels = clusters.labels.astype(np.min_scalar_type(-len(clusters.sizes) - 1))
    own = np.repeat(labels, np.diff(graph.adjacency.indptr))
    return int(np.count_nonzero((own == labels[graph.adjacency.indices]) & (own >= 0))) // 2


def densities(graph: Graph, clusters: Clusters) -> tuple[float, float]:
    """Estimates of p and q. Half an edge and half a non-edge more keep each inside (0, 1)."""
    inner_pairs = int(clusters.sizes @ (clusters.sizes - 1)) // 2
    outer_pairs = math.comb(graph.n_nodes, 2) - inner_pairs
    inner = inner_edges(graph, clusters)
    return (inner + 0.5) / (inner_pairs + 1), (graph.n_edges - inner + 0.5) / (outer_pairs + 1)


def likelihood_threshold(p: float, q: float) -> float:
    """The density t at which a set of pairs is as likely under p as under q."""
    if math.isclose(p, q):
        return p
    return math.log((1 - q) / (1 - p)) / math.log(p * (1 - q) / (q * (1 - p)))


def noise_norm(graph: Graph, clusters: Clusters) -> float:
    """An estimate of ‖P⊥AP⊥‖, but at least 1, since it is 0 for disjoint cliques."""
    return _norm_off(clusters, graph.adjacency)


def _norm_off(clusters: Clusters, M: "Sparse | Floats") -> float:
    """An estimate of ‖P⊥(M + I)P⊥‖, but at least 1."""

    def noise(V: Floats) -> Floats:
        V = V - clusters.average(V)
        V = V + np.asarray(M @ V)
        return np.asarray(V - clusters.average(V))

    return max(norm_estimate(noise, len(clusters.labels)), 1.0)
