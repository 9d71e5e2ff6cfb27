"""How hard to search for labels. Effort is counted in passes, so no result depends on a clock."""

import math
from typing import NamedTuple

from graphcert.problems.graph import Graph
from graphcert.solvers.local_search.proposals import restarts_for

# Up to this many edges the thorough search takes about 0.1 s, so nothing is tried before it.
SMALL_EDGES = 25_000


class Effort(NamedTuple):
    """The extent of one search.

    Attributes:
        step: The ratio of one resolution on the ladder to the next.
        patience: The rungs without a gain that end the ladder; 0 is one rung up and back.
        passes: Leiden passes at each rung, after the first Louvain pass.
        restarts: Fresh runs at the chosen resolution.
    """

    step: float
    patience: int
    passes: int
    restarts: int

    @property
    def thorough(self) -> bool:
        return self.patience > 1


# One run, and the resolution that it suggests: enough for clusters that the closed form can prove.
SKETCH = Effort(step=2.0, patience=0, passes=0, restarts=0)
# About seven passes in all, which take as long as igraph's Leiden does for one resolution.
QUICK = Effort(step=1.6, patience=1, passes=0, restarts=0)


def efforts(graph: Graph) -> list[Effort]:
    """The searches to try in turn, until one gives labels that the closed form proves."""
    restarts = restarts_for(graph.adjacency)
    if restarts < 4:
        return [SKETCH, QUICK, Effort(step=1.6, patience=1, passes=2, restarts=restarts)]
    thorough = Effort(step=math.sqrt(2), patience=3, passes=3, restarts=restarts)
    return [thorough] if graph.n_edges <= SMALL_EDGES else [SKETCH, thorough]
