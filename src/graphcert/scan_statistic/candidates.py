"""What every family of candidate sets provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from graphcert._support.arrays import Bools, Floats, Ints
from graphcert.graphs.graph import Graph
from graphcert.scan_statistic.forest import Forest
from graphcert.scan_statistic.models import NullModel

# A cluster is centred on a random person with this probability, and otherwise on a random node.
# Tuned on the tuning models of benchmarks/hotspots.py.
BY_POPULATION = 0.4


@dataclass(frozen=True, eq=False)
class Candidates(ABC):
    """A prior over connected sets. It keeps whatever set-up does not depend on the observations.

    Attributes:
        sees_data: Whether each map has a forest of its own.
        exponent: The power to which likelihoods are raised; below 1 for sets fitted to the data.
        shares: Each node's share of the population.
        points: The coordinates, with NaN for a node that has none; or no rows at all.
        max_share: The largest share that a set may have.
        max_nodes: The most nodes that it may have.
    """

    sees_data: ClassVar[bool]
    exponent: ClassVar[float]
    graph: Graph
    shares: Floats
    points: Floats
    max_share: float
    max_nodes: int

    @abstractmethod
    def forest(self, model: NullModel, observed: Floats) -> Forest:
        """The candidates for one map. Every eligible node is one of them, on its own."""

    @property
    def arcs(self) -> tuple[Ints, Ints]:
        """The graph as kernels take it."""
        return self.graph.adjacency.indptr, self.graph.adjacency.indices

    @cached_property
    def eligible(self) -> Bools:
        """The nodes that can be a cluster on their own."""
        return (self.shares > 0) & (self.shares <= self.max_share)

    @cached_property
    def prior(self) -> Floats:
        """The chance that a cluster is centred on each node."""
        shares = self.shares * self.eligible
        evenly = self.eligible / self.eligible.sum()
        prior: Floats = BY_POPULATION * shares / shares.sum() + (1 - BY_POPULATION) * evenly
        return prior
