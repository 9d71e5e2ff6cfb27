"""How much a partition says about a graph: the nats by which it shortens the graph's description.

Without clusters, the weight between nodes i and j of one component is about proportional to
w_i w_j. With them, each cluster r has a rate of its own and all other pairs share one (the
non-uniform planted partition of Zhang and Peixoto, 2020). For a component of n nodes and weight m,
cut into k clusters, with m_r inside cluster r where x_r was expected, the saving is

    [ Σ_r m_r log(m_r/x_r) + m_out log(m_out/x_out) ] / φ      the likelihood gained
    − log[ C(n−1, k−1) n! / (k! Π n_r!) ]                      naming each node's cluster
    − ½ Σ_r log(1 + m_r/φ)                                     stating each cluster's rate

φ is the variance of a pair's weight over its mean, 1 − density without weights. It makes the
Poisson likelihood serve dense graphs, and weights in any unit.

In a directed or two-mode graph the weight from i to j is about proportional to w_i v_j instead.
Self-loops lie inside a cluster whatever the partition, so the graphs here have none.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel
from graphcert.graphs.graph import Graph
from graphcert.problems.partition import PartitionProblem
from graphcert.solvers.leiden.levels import FIRST, IN_VOLUME, INNER, SIZE, SQUARES, VOLUME
from graphcert.solvers.leiden.runs import Partition

# A saving of so many nats is a Bayes factor of 20. A smaller one decides nothing.
DECISIVE = math.log(20)


class Description(NamedTuple):
    """Nats gained and spent, and the weight per unit of w_i w_j inside and between clusters."""

    gain: float
    cost: float
    inside: float
    between: float


def links_of(problem: PartitionProblem) -> Graph:
    """The graph that is described: the problem's A and G, without self-loops.

    A two-mode graph is directed here, so that its modularity is Barber's.
    """
    if problem.arcs is problem.graph.adjacency:
        return problem.graph
    A, G = (
        sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()))
        for matrix in (problem.adjacency, problem.arcs)
    )
    directed = problem.graph.directed or problem.model == "barber"
    return Graph(A, range(A.shape[0]), directed=directed, arcs=G if directed else None)


def edge_units(graph: Graph, components: Partition) -> Floats:
    """Σ A_ij² / Σ A_ij in each component: the weight that counts as one observation."""
    if not graph.is_weighted:
        return np.ones(components.n_clusters)
    adjacency, totals = graph.adjacency, components.tally[:, INNER]
    component = np.repeat(components.labels, np.diff(adjacency.indptr))
    squares = adjacency.data * (adjacency.data / totals[component])
    return np.bincount(component, squares, len(totals)).astype(np.float64)


def describe(found: Partition, components: Partition, units: Floats) -> Description:
    """The evidence for `found`. The components themselves save 0, and have no rates."""
    return Description(*_describe(found.tally, components.tally, components.labels, units))


def components_saving(components: Partition, units: Floats) -> float:
    """The nats saved by taking the components that have edges as clusters of one whole, or 0.

    The small trees that a sparse random graph sheds save nothing decisive.
    """
    if components.n_clusters == 1:
        return 0.0
    linked = components.tally[:, INNER] > 0
    if np.count_nonzero(linked) < 2:
        return 0.0
    tally = components.tally[linked]
    whole, unit = tally.sum(axis=0, keepdims=True), np.average(units[linked], None, tally[:, INNER])
    gain, cost, _, _ = _describe(tally, whole, np.zeros_like(components.labels), np.array([unit]))
    return gain - cost if gain - cost > DECISIVE else 0.0


def degrees_are_even(graph: Graph, found: Partition, components: Partition, units: Floats) -> bool:
    """Whether degrees vary too little within clusters to earn a parameter each.

    By Akaike's criterion they earn it once Pearson's χ² is twice its degrees of freedom.
    """
    z, d, component = found.labels, graph.degrees, components.labels
    means = (np.bincount(z, d) / found.tally[:, SIZE])[z]
    variances = means * units[component] - means * means / components.tally[component, SIZE]
    linked = variances > 0
    chi_square = ((d - means)[linked] ** 2 / variances[linked]).sum()
    return bool(chi_square <= 2 * (graph.n_nodes - found.n_clusters))


@kernel
def _describe(
    clusters: Floats, components: Floats, component_of: Ints, units: Floats
) -> tuple[float, float, float, float]:
    # For each component: its clusters, and the weight and the Σ w_i w_j inside them.
    sums = np.zeros((len(components), 3))
    gain = cost = inner = inner_pairs = outer = outer_pairs = 0.0
    for row in clusters:
        c = component_of[int(row[FIRST])]
        if row[SIZE] < components[c, SIZE]:
            pairs = row[VOLUME] * row[IN_VOLUME] - row[SQUARES]
            sums[c, 0] += 1
            sums[c, 1] += row[INNER]
            sums[c, 2] += pairs
            gain += _gain(row[INNER], pairs, components[c], units[c])
            cost += math.log1p(row[INNER] / 2 / units[c]) / 2 - math.lgamma(row[SIZE] + 1)
    for c in range(len(components)):
        whole, k, n = components[c], sums[c, 0], components[c, SIZE]
        if k > 0:
            weight = whole[INNER] - sums[c, 1]
            pairs = whole[VOLUME] * whole[IN_VOLUME] - whole[SQUARES] - sums[c, 2]
            gain += _gain(weight, pairs, whole, units[c])
            cost += math.lgamma(n) - math.lgamma(k) - math.lgamma(n - k + 1)
            cost += math.lgamma(n + 1) - math.lgamma(k + 1)
            inner, inner_pairs = inner + sums[c, 1], inner_pairs + sums[c, 2]
            outer, outer_pairs = outer + weight, outer_pairs + pairs
    return gain, cost, inner / inner_pairs, outer / outer_pairs


@kernel
def _gain(weight: float, pairs: float, whole: Floats, unit: float) -> float:
    """m_r log(m_r/x_r) / φ, from sums that count each pair twice."""
    if weight <= 0 or pairs <= 0:
        return 0.0
    expected = whole[INNER] * pairs / (whole[VOLUME] * whole[IN_VOLUME] - whole[SQUARES])
    # One empty pair more keeps φ above 0 on a clique.
    dispersion = unit - whole[INNER] / (whole[SIZE] * (whole[SIZE] - 1) + 2)
    return float(weight / 2 * math.log(weight / expected) / dispersion)
