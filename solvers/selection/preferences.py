"""What the caller has settled about the labels."""

import math
from dataclasses import dataclass, field

from graphcert._support.arrays import Ints
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.errors import InputError
from graphcert._support.text import counted
from graphcert._support.validation import positive, valid_seed, whole
from graphcert.problems.pairs import Constraints
from graphcert.problems.partition import Model, PartitionProblem


@dataclass(frozen=True, kw_only=True)
class Preferences:
    """None leaves a choice to the graph.

    Attributes:
        start: Labels to start from, which count from 0 and need not meet the constraints.
    """

    n_clusters: int | None = None
    model: Model | None = None
    resolution: float | None = None
    weight_cap: float | None = None
    constraints: Constraints = field(default_factory=Constraints)
    start: Ints | None = None
    seed: int = 0
    deadline: Deadline = NO_DEADLINE

    def __post_init__(self) -> None:
        if self.n_clusters is not None:
            whole(self.n_clusters, "n_clusters", 1)
        if self.weight_cap not in (None, math.inf):
            positive(self.weight_cap, "The weight cap")
        valid_seed(self.seed)


def check_count(n_clusters: int, n_components: int, problem: PartitionProblem) -> None:
    """Refuse a number of clusters that the problem cannot have."""
    n_nodes, together = problem.graph.n_nodes, problem.together
    if n_clusters > n_nodes:
        raise InputError(f"A graph of {counted(n_nodes, 'node')} has no {n_clusters:,} clusters.")
    if together is not None and n_clusters > (n_groups := int(together.max()) + 1):
        raise InputError(
            f"The nodes that must link leave at most {counted(n_groups, 'cluster')}, "
            f"not {n_clusters:,}."
        )
    if n_clusters < n_components:
        raise InputError(
            f"The graph has {n_components:,} components, isolated nodes included, and a cluster "
            f"must be connected, so it has no {counted(n_clusters, 'cluster')}. Ask for at least "
            f"{n_components:,}, leave the number open, or cluster the largest component alone."
        )
