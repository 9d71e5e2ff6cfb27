"""A result for labels under the tightening, with its objective and its rules put in words."""

import numpy as np

from graphcert.problems.names import counted
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.solvers.local_search.climber import Partition
from graphcert.solvers.local_search.levels import SIZE
from graphcert.workflows.clustering.result import ClusterResult

_OBJECTIVES = {
    "modularity": "modularity score at resolution {:.4g}",
    "planted": "planted partition score at density {:.4g}",
}


def unproved(
    problem: PartitionProblem,
    clusters: Clusters,
    value: float,
    remarks: tuple[str, ...] = (),
    rules: tuple[str, ...] = (),
) -> ClusterResult:
    """The result before any proof. `rules` are noted after those that made the graph."""
    return ClusterResult(
        problem=problem,
        clusters=clusters,
        value=value,
        objective=_OBJECTIVES[problem.model].format(problem.resolution),
        parameters={"model": problem.model, "resolution": problem.resolution},
        solution=None,
        remarks=tuple(filter(None, remarks)),
        notes=(*problem.graph.notes, *rules),
    )


def rules_applied(problem: PartitionProblem, components: Partition) -> tuple[str, ...]:
    """The rules for weights, isolated nodes and components that this graph called for."""
    rules = []
    if problem.graph.is_weighted:
        rules.append("Edge weights are taken as strengths: a heavier edge binds more.")
    if components.n_clusters > 1:
        isolated = int(np.count_nonzero(components.tally[:, SIZE] == 1))
        if isolated:
            rules.append(
                f"Each isolated node is a cluster of its own: {counted(isolated, 'node')}."
            )
        if (linked := components.n_clusters - isolated) > 1:
            rules.append(f"No cluster spans two of the {linked:,} components that have edges.")
    return tuple(rules)
