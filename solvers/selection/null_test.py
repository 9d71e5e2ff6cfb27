"""Two tests of whether clusters could be due to chance, for where the description length errs.

The description pays for each node's label in full, however unsure that label is, and so misses weak
clusters. And its Poisson likelihood mistakes a few very heavy edges for clusters.
"""

from typing import NamedTuple

import numpy as np

from graphcert.graphs.graph import Graph
from graphcert.problems.partition import PartitionProblem
from graphcert.solvers.leiden.objective import Objective
from graphcert.solvers.leiden.runs import Leiden, Partition
from graphcert.solvers.selection.description_length import describe, edge_units, links_of
from graphcert.solvers.selection.resolution_search import ResolutionSearch
from graphcert.solvers.selection.rewiring import rewired
from graphcert.solvers.selection.weight_cap import capped

# Copies × arcs that the test may spend, and the limits on the number of copies.
WORK, FEWEST_COPIES, MOST_COPIES = 300_000, 2, 40
# The lead in modularity must pass FLOOR by so many of the copies' standard deviations. The floor
# covers what models of random graphs differ by: preferential attachment is not quite a rewiring.
FLOOR, DEVIATIONS = 0.015, 3.0
# Below so many nodes even plain groups are within that reach of chance.
FEW_NODES = 20
# The usual sign of community structure (Clauset, Newman and Moore, 2004).
CLEAR_MODULARITY = 0.3
# On sparse random graphs the standard deviation is about 0.2/√edges.
LEAST_DEVIATION = 0.1


class NullTest(NamedTuple):
    """The modularity that one search reaches on the graph, and on randomly rewired copies of it.

    Attributes:
        mean: Of the copies.
        deviation: Their standard deviation.
    """

    modularity: float
    mean: float
    deviation: float
    copies: int

    @property
    def significant(self) -> bool:
        return self.modularity - self.mean > FLOOR + DEVIATIONS * self.deviation

    def is_inconclusive(self, graph: Graph, components: Partition) -> bool:
        """Whether a graph with cycles divides well, but is too small for the test to tell."""
        has_cycles = graph.n_edges > graph.n_nodes - components.n_clusters
        divides_well = self.modularity > max(CLEAR_MODULARITY, self.mean - self.deviation)
        return has_cycles and divides_well and int(np.count_nonzero(graph.degrees)) < FEW_NODES


def null_test(search: ResolutionSearch, seed: int, guess: Partition | None) -> NullTest | None:
    """Search the graph and its copies equally hard. None if time runs out.

    Args:
        guess: A spectral start for a second search of the graph. It helps only where there are
            clusters, so the copies are spared it.
    """
    graph, components = search.linked.graph, search.leiden.components
    total = search.linked.total_weight
    copies = min(max(WORK // graph.adjacency.nnz, FEWEST_COPIES), MOST_COPIES)
    restarts, deadline = search.budget.restarts // copies, search.leiden.deadline
    random = np.random.default_rng(seed)

    def reached(searched: Graph, start: Partition | None = None) -> float:
        leiden = Leiden.of(Objective.of(PartitionProblem(searched, "modularity")), seed, deadline)
        start = start and leiden.partition(start.labels)
        found = leiden.search(1 / total, leiden.run(1 / total, start), restarts)
        # Each piece that rewiring breaks off leaves one more cycle to be cut elsewhere.
        pieces = leiden.components.n_clusters - components.n_clusters
        return found.value(1 / total) / total + pieces / graph.n_edges

    if deadline.has_passed():
        return None
    own, scores = reached(graph), []
    if guess is not None:
        own = max(own, reached(graph, guess))
    for _ in range(copies):
        scores.append(reached(rewired(graph, components.labels, random)))
        if deadline.has_passed():
            return None
    # A few copies can agree by luck, so theirs is never taken to be far below the usual one.
    edges = total / 2 / search.units.max()
    deviation = max(float(np.std(scores, ddof=1)), LEAST_DEVIATION / float(edges) ** 0.5)
    return NullTest(own, float(np.mean(scores)), deviation, copies)


def rests_on_heavy_edges(problem: PartitionProblem, found: Partition) -> bool:
    """Whether the clusters stop shortening the description once no weight is above the mean."""
    weights = problem.arcs.data
    if not problem.graph.is_weighted or weights.min() == weights.max():
        return False
    lighter = PartitionProblem(capped(problem.graph, float(weights.mean())), problem.model)
    leiden = Leiden.of(Objective.of(lighter))
    components = leiden.components
    description = describe(
        leiden.partition(found.labels), components, edge_units(links_of(lighter), components)
    )
    return description.gain <= description.cost
