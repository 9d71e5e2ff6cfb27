"""Make labels depend on the nodes' names alone, and not on the order in which they came."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcert.problems.arrays import Ints
from graphcert.problems.graph import Graph
from graphcert.problems.names import canonical_order
from graphcert.problems.points import Clusters, by_falling_size


class ByName:
    """A graph with its nodes sorted by name, as `graph`, and the way back."""

    def __init__(self, given: Graph) -> None:
        self.graph = given
        self._order: Ints | None = None
        if not isinstance(given.nodes, range):
            order = canonical_order(given.nodes)
            if order != list(range(given.n_nodes)):
                self._order = np.array(order)
                self.graph = given.subgraph(self._order)

    def sorted(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Rows in the order given, put in the order of the names."""
        return rows if self._order is None else rows[self._order]

    def restored(self, labels: Ints) -> Clusters:
        """Labels in the order of the names, numbered by falling size and put in the order given."""
        numbered = by_falling_size(labels)
        return Clusters(numbered if self._order is None else numbered[np.argsort(self._order)])
