"""The best partition itself, where `PartitionProblem` is its semidefinite relaxation.

maximise ⟨B,HHᵀ⟩  over the indicator matrices H of all partitions,        B as in `PartitionProblem`
"""

from graphcert._support.validation import whole
from graphcert.graphs.align import NodeValues
from graphcert.graphs.graph import GraphLike
from graphcert.problems.node_input import Pairs
from graphcert.problems.partition import Model, PartitionProblem

# Beyond this size, the default solver only bounds the best partition.
MAX_CUTS_NODES = 5000


class BestPartitionProblem(PartitionProblem):
    """The partition of a graph with the highest score. A bracket's lower end is a partition's.

    Args:
        model, resolution, must_link, cannot_link, fixed: As in `PartitionProblem`.
        max_clusters: Allow only the partitions with at most so many clusters.
    """

    kind = "best-partition"
    max_clusters: int | None

    def __init__(
        self,
        graph: GraphLike,
        model: Model | None = None,
        resolution: float | None = None,
        max_clusters: int | None = None,
        *,
        must_link: Pairs = None,
        cannot_link: Pairs = None,
        fixed: NodeValues = None,
    ) -> None:
        super().__init__(
            graph, model, resolution, must_link=must_link, cannot_link=cannot_link, fixed=fixed
        )
        limit = None if max_clusters is None else whole(max_clusters, "max_clusters", 1)
        vars(self).update(max_clusters=limit)

    @property
    def default_solver(self) -> str:
        return "branch-and-cut" if self.graph.n_nodes <= MAX_CUTS_NODES else "piecewise"

    @property
    def parameters(self) -> dict[str, object]:
        limit = {} if self.max_clusters is None else {"max_clusters": self.max_clusters}
        return super().parameters | limit

    def __repr__(self) -> str:
        limit = "" if self.max_clusters is None else f", max_clusters={self.max_clusters}"
        return f"Best{super().__repr__()[:-1]}{limit})"
