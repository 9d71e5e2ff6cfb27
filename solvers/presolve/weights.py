"""Weights of program (2) for a large graph, at which its optimum can be proved without n×n arrays.

The working weights have κ = λ‖P⊥AP⊥‖ = 1.5. Where many edges run between clusters, a κ above 1 lets
the optimum copy some of the noise, and its rank then grows with n. These weights come from the
graph and a guess at its clusters, and keep λ low.
"""

import math
from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Floats, Ints, Sparse
from graphcert._support.compiled import kernel
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.threads import RowBlocks
from graphcert.certificates.spectrum import lanczos_estimates
from graphcert.graphs.align import OUTLIER
from graphcert.graphs.graph import Graph
from graphcert.problems.points import Clusters, by_falling_size
from graphcert.problems.weights import Weights, densities, likelihood_threshold

# For clear clusters t lies this far up the range that separates them, and 1/λ takes this share of
# the room that is left. A lower t and a lower λ both leave less noise in the dual point.
THRESHOLD_SHARE, ROOM_SHARE = 0.01, 0.995
# For weak clusters 1/λ lies this far from the noise's eigenvalue to the signal's, within a range of
# κ. These and the next were chosen on planted graphs of 6,000 nodes with degrees from 10 to 100.
SIGNAL_SHARE, KAPPAS = 0.45, (0.9, 0.96)
# t is raised above q until it takes this share of what a node gains. The range of the rise is in
# standard deviations of the share of a cluster that chance joins a node to.
GAIN_SHARE, DEVIATIONS = 1 / 3, (-0.05, 1.5)
# With thinning, 1/λ takes this share of an average node's margin. An edge keeps the higher level of
# its ends, which leaves this much more variance than the mean level would.
MARGIN_SHARE, THINNING_LOSS = 0.7, 1.2
NOISE_STEPS = 25


def clear_weights(graph: Graph, labels: Ints) -> tuple[Clusters, Weights] | None:
    """The guess with its outliers marked, and weights at which the closed form's signs hold.

    Those need a t that is above the share of any other cluster that a node is joined to, and
    below its share of its own by 1/(λk). If there is no such t, the result is None.
    """
    clusters = Clusters(by_falling_size(labels))
    inner, lowest, most = _links(graph, clusters)
    # A node is an outlier if it has hardly more edges in its cluster than others have by chance.
    strays = (inner <= 1.25 * most + 1) & (2 * inner < np.median(inner))
    if strays.any():
        clusters = Clusters(by_falling_size(np.where(strays, OUTLIER, clusters.labels)))
        inner, lowest, _ = _links(graph, clusters)
    if len(clusters.sizes) < 2:
        return None
    members = clusters.labels >= 0
    sizes, inner = clusters.sizes[clusters.labels[members]], inner[members] + 1
    highest = float((inner / sizes).min())
    t = lowest + THRESHOLD_SHARE * (highest - lowest)
    room = ROOM_SHARE * float((inner - t * sizes).min())
    return (clusters, Weights.from_threshold(t, 1 / room)) if room > 1 else None


class Strength(NamedTuple):
    """A guess in the units of A's eigenvalues.

    Attributes:
        k: The size of an average node's cluster.
        contrast: (p − q)k, the edges that a node has in its cluster beyond chance.
        noise: ‖P⊥(A + I)P⊥‖.
    """

    p: float
    q: float
    k: float
    contrast: float
    noise: float

    @classmethod
    def of(cls, graph: Graph, clusters: Clusters, deadline: Deadline = NO_DEADLINE) -> "Strength":
        (p, q), sizes = densities(graph, clusters), clusters.sizes
        k = max(float(sizes @ sizes) / graph.n_nodes, 1)
        noise = noise_estimate(graph.adjacency, clusters, deadline)
        return cls(p, q, k, (p - q) * k, max(noise, 1))


def weak_weights(strength: Strength) -> Weights:
    """Weights at which the optimum has low rank and still shows the clusters.

    A higher t separates the clusters more sharply, but lowers what they gain. Where there is little
    to spare t stays near q, below which the optimum tends to one cluster.
    """
    p, q, k, contrast, noise = strength
    # A perturbation θ of a random matrix of norm 2σ shows as the eigenvalue θ + σ²/θ, if θ > σ.
    sigma = (noise - 1) / 2
    signal = 1 + contrast + sigma**2 / contrast if contrast > sigma else noise
    price = np.clip(noise + SIGNAL_SHARE * (signal - noise), noise / KAPPAS[1], noise / KAPPAS[0])
    deviation = math.sqrt(q * (1 - q) / k)
    rise = np.clip(GAIN_SHARE * (contrast + 1 - price) / (k * deviation), *DEVIATIONS)
    t = min(max(q + float(rise) * deviation, q / 2), likelihood_threshold(p, q))
    # Where thinning can quiet the noise, a lower price leaves fewer nodes only partly in a cluster.
    sharp = min(q + DEVIATIONS[1] * deviation, likelihood_threshold(p, q))
    lower = MARGIN_SHARE * ((p - sharp) * k + 1)
    kept = THINNING_LOSS * ((sharp * k + lower - 1) / (p * k)) ** 2
    variance = max(sigma**2 - p * (1 - p) * k * (1 - kept), 0)
    if 1 + 2 * math.sqrt(variance) < KAPPAS[1] * lower < KAPPAS[1] * price:
        return Weights.from_threshold(sharp, 1 / lower)
    return Weights.from_threshold(t, 1 / float(price))


def noise_estimate(
    adjacency: Sparse, clusters: Clusters, deadline: Deadline = NO_DEADLINE
) -> float:
    """‖P⊥(A + I)P⊥‖ from below, to a few per cent, by a fixed number of products."""
    A = RowBlocks(adjacency)

    def noise(v: Floats) -> Floats:
        V = v[:, None] - clusters.average(v[:, None])
        V = V + A @ V
        return np.asarray(V - clusters.average(V))[:, 0]

    for estimate in lanczos_estimates(noise, len(clusters.labels), 0, NOISE_STEPS, two_sided=True):
        norm = estimate.lower
        if deadline.has_passed():
            break
    return norm


def _links(graph: Graph, clusters: Clusters) -> tuple[Ints, float, float]:
    """Each node's edges within its cluster, and the most that any node has into another cluster.

    That most is given twice: as a share of the other cluster's size, and as a count.
    """
    A = graph.adjacency
    inner, most = np.zeros(graph.n_nodes, np.int64), np.zeros(len(clusters.sizes))
    _count_links(A.indptr, A.indices, clusters.labels, inner, most)
    return inner, float((most / clusters.sizes).max(initial=0)), float(most.max(initial=0))


@kernel
def _count_links(indptr: Ints, indices: Ints, labels: Ints, inner: Ints, most: Floats) -> None:
    counts, counted_for = np.zeros(len(most)), np.full(len(most), -1)
    for i in range(len(labels)):
        for arc in range(indptr[i], indptr[i + 1]):
            other = labels[indices[arc]]
            if other == labels[i]:
                inner[i] += 1
            elif other >= 0:
                counts[other] = counts[other] + 1 if counted_for[other] == i else 1
                counted_for[other] = i
                most[other] = max(most[other], counts[other])
