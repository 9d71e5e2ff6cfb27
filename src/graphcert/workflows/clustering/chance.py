"""Two checks on the description length of `evidence`, which settles most graphs.

It pays for each node's label in full, however unsure that label is, and so misses weak clusters.
And its Poisson tails take a few very heavy edges for clusters.
"""

import math

import numpy as np
from scipy import sparse

from graphcert.problems.graph import Graph
from graphcert.problems.partition import Model, PartitionProblem
from graphcert.solvers.local_search.climber import Climber, Partition
from graphcert.workflows.clustering.evidence import edge_units, weigh
from graphcert.workflows.clustering.ladder import Ladder

# A lead in modularity must pass FLOOR + NOISE/√edges. None of a thousand random graphs did: sparse
# or dense, with even or heavy-tailed degrees, on 10 to 10⁵ nodes.
FLOOR, NOISE = 0.01, 1.0


def beats_rewiring(ladder: Ladder, found: Partition, seed: int) -> bool:
    """Whether `found` scores clearly more than as long a search does on a rewired copy.

    Both are scored at the ladder's default resolution, on the scale of modularity.
    """
    base, components = ladder.base, ladder.climber.components
    copy = _rewired(base.graph, components, seed)
    weights = copy.degrees if base.model == "modularity" else base.node_weights
    climber = Climber(copy.adjacency, weights, seed, ladder.climber.deadline)
    rival = climber.search(base.penalty, climber.climb(base.penalty), ladder.effort.restarts)
    # The loops that rewiring made and dropped would never be cut.
    loops = base.total_weight - float(copy.degrees.sum())
    lead = (found.value(base.penalty) - rival.value(base.penalty) - loops) / base.total_weight
    # Each piece that rewiring breaks off leaves one more cycle to be cut elsewhere.
    lead -= (climber.components.n_clusters - components.n_clusters) / base.graph.n_edges
    return lead > FLOOR + NOISE / math.sqrt(base.total_weight / 2 / ladder.units.max())


def rests_on_heavy_edges(graph: Graph, model: Model, found: Partition) -> bool:
    """Whether the clusters stop shortening the description once no weight is above the mean."""
    if not graph.is_weighted:
        return False
    A = graph.adjacency
    weights = np.minimum(A.data, A.data.mean())
    capped = Graph(sparse.csr_array((weights, A.indices, A.indptr), shape=A.shape), graph.nodes)
    climber = Climber(capped.adjacency, PartitionProblem(capped, model).node_weights)
    components = climber.components
    evidence = weigh(climber.partition(found.labels), components, edge_units(capped, components))
    return evidence.gain <= evidence.cost


def _rewired(graph: Graph, components: Partition, seed: int) -> Graph:
    """The edges' ends shuffled within components. Repeats add up, which errs towards chance."""
    ends = np.concatenate(graph.edges)
    shuffled = np.random.default_rng(seed).permutation(ends)
    if components.n_clusters > 1:
        places = np.argsort(components.labels[ends], kind="stable")
        shuffled[places] = shuffled[np.argsort(components.labels[shuffled], kind="stable")]
    i, j = np.split(shuffled, 2)
    arcs = sparse.csr_array((graph.weights * (i != j), (i, j)), shape=graph.adjacency.shape)
    return Graph(sparse.csr_array(arcs + arcs.T), range(graph.n_nodes))
