"""Whether the directions, self-loops and repeats in a list of edges count.

The user's word comes first, then what the input declares. Otherwise they do not.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graphcert._support.arrays import Bools
from graphcert.graphs.graph import Graph
from graphcert.graphs.simplify import DIRECTIONS_IGNORED


class Counting(NamedTuple):
    """What the user has said, as in `as_graph`, and what the input declares.

    Attributes:
        declares_directed: For all edges, or for each.
    """

    directed: bool | None = None
    multigraph: bool | None = None
    declares_directed: bool | Bools = False
    declares_multigraph: bool = False

    def declared(self, directed: ArrayLike = False, multigraph: bool = False) -> "Counting":
        """The same, for an input that also declares this."""
        return self._replace(
            declares_directed=np.logical_or(directed, self.declares_directed),
            declares_multigraph=multigraph or self.declares_multigraph,
        )

    def graph(
        self, nodes: Sequence[Hashable], i: ArrayLike, j: ArrayLike, weights: ArrayLike | None
    ) -> Graph:
        """The graph of the edges from the positions i to the positions j."""
        ignored = self.directed is False and bool(np.any(self.declares_directed))
        directed = self.declares_directed if self.directed is None else self.directed
        multigraph = self.multigraph
        if multigraph is None:
            # Without their directions, two opposite edges are taken for one and not for a repeat.
            multigraph = self.declares_multigraph and not ignored
        graph = Graph.from_edges(nodes, i, j, weights, directed=directed, multigraph=multigraph)
        return graph.noted(DIRECTIONS_IGNORED) if ignored else graph


AS_DECLARED = Counting()
# For matrices of neighbours, which may be asymmetric although the relation is mutual.
UNDIRECTED = Counting(directed=False)
