"""How hard to search for labels. Budgets count work, so only a time limit reads a clock."""

import math
from typing import NamedTuple

from graphcert.graphs.graph import Graph
from graphcert.solvers.leiden.evolution import default_work
from graphcert.solvers.leiden.runs import Leiden

# Up to this many edges the thorough search is quick, so nothing is tried before it.
SMALL_EDGES = 25_000
# Restarts × (arcs + nodes) that a thorough search may spend, and the limits on its restarts.
RESTART_WORK, FEWEST_RESTARTS, MOST_RESTARTS = 2_000_000, 4, 24
# On small graphs branch and cut finds the best labels itself, often sooner than an `Evolution`
# settles. So up to each of these numbers of nodes, the `Evolution` gets only so much work.
WORK_BEFORE_CUTS = {400: 0.003, 2000: 0.6}
# Under a time limit, an `Evolution` may work for this share of what is left to the search. The rest
# narrows the gap more if it goes to the bound.
TIME_SHARE = 0.25


class SearchBudget(NamedTuple):
    """The extent of one search.

    Attributes:
        step: The rungs of the ladder from one resolution that is probed to the next.
        patience: How many resolutions in a row may gain nothing before the search turns back.
            With 0, it tries one step above the default and then the default.
        passes: Leiden passes at each resolution, after the first Louvain pass.
        restarts: Fresh runs at the chosen resolution.
        evolves: Whether an `Evolution` follows at the chosen resolution.
        most_work: A limit on its work, where there is no time limit.
        to_deadline: Whether the search may use all of a time limit, as no bound follows it.
    """

    step: int
    patience: int
    passes: int
    restarts: int
    evolves: bool = False
    most_work: float = math.inf
    to_deadline: bool = False

    @property
    def thorough(self) -> bool:
        return self.patience > 1

    def final_work(self, leiden: Leiden) -> float:
        """The most work for the `Evolution` at the chosen resolution, which may be none."""
        seconds = leiden.deadline.seconds_left
        if self.to_deadline and seconds < math.inf:
            return math.inf
        # Under negative weights, greedy moves alone end far from the best partition.
        if not (self.evolves or leiden.contracted.is_signed):
            return 0.0
        if seconds < math.inf:
            return max(default_work(leiden), TIME_SHARE * seconds)
        return min(default_work(leiden), self.most_work)


# One run, and the resolution that it suggests: enough for clusters that the closed form can prove.
SKETCH = SearchBudget(step=3, patience=0, passes=0, restarts=0)
# About six passes in all, which take as long as igraph's Leiden does for one resolution.
QUICK = SearchBudget(step=2, patience=1, passes=0, restarts=0)


def labels_only_budget(n_clusters: int | None, resolution: float | None = None) -> SearchBudget:
    """The search whose labels need no proof. Meeting a given count takes two more passes.

    The one Leiden pass at the chosen resolution is made at once if that resolution is given.
    """
    return QUICK._replace(passes=2 if n_clusters else 1 if resolution else 0, to_deadline=True)


def search_budgets(graph: Graph, *, cuts: bool = False) -> list[SearchBudget]:
    """The searches to try in turn, until one gives labels that the closed form proves.

    Args:
        cuts: Whether branch and cut follows if it proves none.
    """
    restarts = min(RESTART_WORK // (graph.adjacency.nnz + graph.n_nodes), MOST_RESTARTS)
    if restarts == 0:
        return [SKETCH, QUICK._replace(evolves=True)]
    if restarts < FEWEST_RESTARTS:
        return [SKETCH, QUICK, QUICK._replace(passes=1, evolves=True)]
    thorough = SearchBudget(step=1, patience=3, passes=3, restarts=restarts, evolves=True)
    if cuts:
        limits = [work for nodes, work in WORK_BEFORE_CUTS.items() if graph.n_nodes <= nodes]
        thorough = thorough._replace(most_work=min(limits, default=math.inf))
    return [thorough] if graph.n_edges <= SMALL_EDGES else [SKETCH, thorough]
