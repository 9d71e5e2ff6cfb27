"""The evidence in a proof file for program (2)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import eigvalsh

from graphcert._support.eigen import eigenpairs
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.nuclear.block_dual import BlockDual
from graphcert.certificates.nuclear.strict import StrictDual
from graphcert.certificates.nuclear.thinned import ThinnedDual
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.points import Clusters, Gram
from graphcert.problems.solution import Bracket
from graphcert.proofs.write.evidence import (
    MARGIN_MULTIPLES,
    Draft,
    Parts,
    cholesky_margin,
    lower_triangle,
    with_answer,
)

# Added in turn to a norm that Lanczos steps have proved, as the verifier allows for more rounding.
NORM_ROOMS = (0, 1e-4, 1e-2)


def drafts(problem: ClusteringProblem, bracket: Bracket | None, result: Any) -> Iterator[Draft]:
    """The answer, with each kind of evidence that may pass, strongest first."""
    point = result.primal if isinstance(result, Bracket) else result.clusters
    dual = None if bracket is None else bracket.dual
    W = problem.pair_weights
    arrays = _answer(point) | ({} if W is None else {"W": lower_triangle(W)})
    return with_answer(_duals(problem, dual), arrays, problem, result)


def _answer(point: Any) -> Parts:
    if isinstance(point, Clusters):
        return {"labels": point.labels}
    if isinstance(point, Gram):
        return {"U": point.factor.ravel()}
    Y = np.clip(point.matrix(), 0, 1)
    values, vectors = eigenpairs(Y)
    N = (vectors * np.maximum(-values, 0)) @ vectors.T
    N += 4 * cholesky_margin(len(Y), float(np.abs(values).sum())) * np.eye(len(Y))
    return {"Y": lower_triangle(Y), "N": lower_triangle(N)}


def _duals(problem: ClusteringProblem, dual: Any) -> Iterator[Draft]:
    n = problem.graph.n_nodes
    if dual is None:
        yield Draft("none", {}, {})
        return
    if isinstance(dual, ThinnedDual):
        yield Draft("thinned", {"groups": dual.clusters.labels, "levels": dual.levels}, {})
        return
    if isinstance(dual, BlockDual):
        arrays = {"groups": dual.clusters.labels, "levels": dual.levels, "F": dual.F.ravel()}
        arrays["shifts"] = dual.shifts
        for room in NORM_ROOMS:
            numbers = {"edge_share": dual.edge_share, "norm": dual.norm + room}
            yield Draft("blocks", arrays, numbers)
        return
    if isinstance(dual, Clusters):
        yield Draft("closed-form", {"groups": dual.labels}, {})
        # The exact closed form fails on a tie, but the same dual point still gives a bracket.
        if (
            problem.kind != "clustering"
            or (dense := certify_clustering(problem.unconstrained, dual).dual_matrix) is None
        ):
            return
        dual = dense()
    elif isinstance(dual, StrictDual):
        yield Draft("strict", {"groups": dual.clusters.labels, "Z": lower_triangle(dual.Z)}, {})
        dual = dual.Z / max(np.abs(eigvalsh(dual.Z)).max(), 1)
    for multiple in MARGIN_MULTIPLES:
        yield Draft(
            "dense", {"Z": lower_triangle(dual) / (1 + multiple * cholesky_margin(n, 2 * n))}, {}
        )
