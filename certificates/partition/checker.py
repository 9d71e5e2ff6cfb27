"""Turn any candidate for the tightening into a proved bracket on its optimum."""

from typing import Any

from graphcert.certificates.closed_form.partition import certify_partition
from graphcert.certificates.partition.cluster_dual import ClusterDual, cluster_bound
from graphcert.certificates.partition.dual import Bound, dense_bound, edge_bound
from graphcert.certificates.partition.primal import feasible_point
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket


def check(
    problem: PartitionProblem,
    candidate: Any = None,
    dual: Any = None,
    *,
    top_eigenvalue: float | None = None,
    seed: int = 0,
) -> Bracket:
    """Prove lower ≤ optimum ≤ upper, trusting neither point.

    Args:
        candidate: An n×n array Y, a `Factor`, `Clusters` or integer labels. One that is not
            feasible is repaired. The default puts each node in a cluster of its own, or each
            group of nodes that must link.
        dual: An n×n array Z, a `ClusterDual`, or `Clusters` for their closed form, which is also
            tried for an integral candidate without a dual. Failing that, the bound is Z = 0's.
        top_eigenvalue: A guess at or just above λ_max(Z). If right, it saves an eigensolve.
        seed: The source of the Lanczos start, where one is needed.
    """
    point, lower = feasible_point(problem, candidate)
    # Cuts bound the partitions only, and say nothing of the relaxation.
    dual = None if hasattr(dual, "trees") else dual
    if dual is None and isinstance(point, Clusters):
        dual = point
    if isinstance(dual, Clusters):
        bound = _closed_form_bound(problem, dual, seed)
    elif isinstance(dual, ClusterDual):
        bound = cluster_bound(problem, dual, seed)
    elif dual is None:
        bound = edge_bound(problem)
    else:
        bound = dense_bound(problem, dual, top_eigenvalue)
    return Bracket(problem=problem, lower=lower, primal=point, **bound._asdict())


def _closed_form_bound(problem: PartitionProblem, clusters: Clusters, seed: int) -> Bound:
    allowed = problem.allows(clusters)
    proved = certify_partition(problem, clusters, seed).bracket if allowed else None
    if proved is None:
        return edge_bound(problem)
    return Bound(proved.upper, proved.dual, proved.basis, proved.failure_probability)
