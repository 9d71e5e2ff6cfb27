"""The evidence in a proof file for the semidefinite tightening of graph partitioning."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import eigvalsh

from graphcert._support.arrays import Floats, Ints
from graphcert.certificates.closed_form.partition import certify_partition, cluster_links
from graphcert.certificates.merging import first_nodes, merged_clusters, merged_dual
from graphcert.certificates.partition.cluster_dual import ClusterDual
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.proofs.verify.definite import MAX_CHOLESKY_NODES
from graphcert.proofs.verify.objective import projector
from graphcert.proofs.write.evidence import (
    MARGIN_MULTIPLES,
    Draft,
    Parts,
    cholesky_margin,
    lower_triangle,
    with_answer,
)

# Shares of each row's size that are added to D, tried in turn.
SLACK = (1e-13, 1e-11, 1e-9, 1e-7, 1e-5, 1e-3)


def drafts(problem: PartitionProblem, bracket: Bracket | None, result: Any) -> Iterator[Draft]:
    """The answer, with each kind of evidence that may pass, strongest first."""
    point = result.primal if isinstance(result, Bracket) else result.clusters
    dual = None if bracket is None else bracket.dual
    answer = _answer(problem, point)
    labels = answer.get("labels")
    if problem.together is None or isinstance(dual, ClusterDual):
        duals = _duals(problem, dual, labels, bracket)
    else:
        duals = _merged_duals(problem, dual, labels, bracket)
    return with_answer(duals, answer, problem, result)


def _answer(problem: PartitionProblem, point: Any) -> Parts:
    if isinstance(point, Clusters):
        return {"labels": problem.partition(point).labels}
    n = problem.graph.n_nodes
    Y = np.maximum(point.matrix(), 0) * (1 - 4 * cholesky_margin(n, n))
    groups = problem.constraints.groups(n)
    Y[groups[:, None] == groups] = 1
    return {"Y": lower_triangle(Y)}


def _merged_duals(
    problem: PartitionProblem, dual: Any, labels: Ints | None, bracket: Bracket | None
) -> Iterator[Draft]:
    """The evidence for the problem in which each group of nodes that must link is one node."""
    if isinstance(dual, Clusters):
        dual = merged_clusters(problem, dual)
    elif dual is not None:
        dual = merged_dual(problem, dual)
    labels = None if labels is None else labels[first_nodes(problem)]
    for draft in _duals(problem.merged, dual, labels, bracket):
        yield draft._replace(parameters=draft.parameters | {"merged": True})


def _duals(
    problem: PartitionProblem, dual: Any, labels: Ints | None, bracket: Bracket | None
) -> Iterator[Draft]:
    if isinstance(dual, Clusters):
        # The verifier can handle a zero row of B only in a group of one.
        groups = problem.partition(np.where(problem.strengths > 0, dual.labels, -1))
        yield Draft("closed-form", {"groups": groups.labels}, {})
        # The exact closed form fails on a tie, but the same dual point still gives a bracket.
        if problem.graph.n_nodes <= MAX_CHOLESKY_NODES:
            dense = certify_partition(problem, dual).dual_matrix
            if dense and labels is not None and bracket is not None:
                yield from _with_margin(problem, dense(), labels, bracket.upper)
        dual = ClusterDual(dual, -cluster_links(problem, dual).own_margin)
    if dual is None:
        yield Draft("none", {}, {})
    elif isinstance(dual, ClusterDual):
        sizes = problem.strengths + 1e-12 * (problem.strengths.max() or 1)
        for slack in SLACK:
            D = dual.diagonal + slack * sizes
            yield Draft("diagonal", {"groups": dual.clusters.labels, "D": D}, {})
    else:
        if labels is not None and bracket is not None:
            yield from _with_margin(problem, dual, labels, bracket.upper)
        yield from _negative_definite(dual, 0.0, {})


def _with_margin(
    problem: PartitionProblem, Z: Floats, labels: Ints, upper: float
) -> Iterator[Draft]:
    """If the gap is small, give Z a margin on the directions that split a cluster."""
    n, value = len(Z), problem.objective(labels)
    gap = max(upper - value, 0) + 16 * n * cholesky_margin(n, float(problem.strengths.sum()))
    if gap <= 1e-4 * problem.gap_scale(value, upper):
        cuts = 4 * gap * (np.eye(n) - projector(labels))
        first = next(_negative_definite(Z, cuts, {"margin": 4 * gap}))
        yield first._replace(only_if_optimal=True)


def _negative_definite(
    Z: Floats, cuts: Floats | float, parameters: dict[str, Any]
) -> Iterator[Draft]:
    """Z shifted until Z + cuts ≺ 0, which costs the bound n times the shift."""
    n, values = len(Z), eigvalsh(Z + cuts, driver="evd", check_finite=False)
    room = cholesky_margin(n, float(np.abs(Z).sum(axis=1).max() + (values[-1] - values).sum()))
    for multiple in MARGIN_MULTIPLES:
        shifted = Z - (values[-1] + multiple * room) * np.eye(n)
        yield Draft("dense", {"Z": lower_triangle(shifted)}, parameters)
