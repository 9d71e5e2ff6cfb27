"""Turn any candidate for program (2) into a proved bracket on its optimum.

Upper end: the objective ⟨C,A⟩ − ⟨B,Y⟩ + ‖Y‖_* at a Y in the box.
Lower end: ‖Y‖_* ≥ ⟨Z,Y⟩ whenever ‖Z‖ ≤ 1, so the optimum is at least ⟨C,A⟩ − Σ_ij (B − Z)₊.
Where a constraint fixes Y_ij, the term of that entry is (B − Z)_ij Y_ij.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from graphcert._support.arrays import EPS, Floats, frozen
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert.certificates.candidates import (
    dimensions,
    finite_array,
    symmetric_part,
    valid_clusters,
)
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.nuclear.block_dual import BlockDual, block_bound
from graphcert.certificates.nuclear.strict import StrictDual, strict_bracket
from graphcert.certificates.nuclear.thinned import ThinnedDual, thinned_bracket
from graphcert.certificates.spectrum import CHOLESKY, FAILURE_PROBABILITY, LANCZOS, norm_bound
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.points import Clusters, Dense, Gram, Point, as_clusters
from graphcert.problems.solution import Bracket


def check(
    problem: ClusteringProblem,
    candidate: Any = None,
    dual: Any = None,
    *,
    dual_norm: float | None = None,
    deadline: Deadline = NO_DEADLINE,
) -> Bracket:
    """Prove lower ≤ optimum ≤ upper, trusting neither point.

    Args:
        candidate: A matrix Y, which is made symmetric and clipped to the box; or labels, which
            are changed if they break a constraint.
        dual: A matrix Z, which is scaled into the unit ball; or the `dual` of another bracket.
            Without one, the bound is that of the best multiple of the identity.
        dual_norm: A guess at or above ‖Z‖. If it is right, it saves an eigensolve.
        deadline: Cuts short the Lanczos steps for a `BlockDual`, which only widens the bracket.
    """
    point, upper = _feasible_point(problem, candidate)
    lone_nodes = problem.graph.n_nodes * min(1.0, problem.c_diagonal) * (1 - 2 * EPS)
    bracket = Bracket(
        problem=problem,
        lower=lone_nodes,
        upper=upper,
        primal=point,
        dual=None,
        basis="the least cost of each node on its own",
    )
    if dual is None:
        return bracket
    if isinstance(dual, Clusters):
        proved = certify_clustering(problem.unconstrained, dual).bracket
    elif isinstance(dual, ThinnedDual):
        proved = thinned_bracket(problem.unconstrained, dual)
    elif isinstance(dual, BlockDual):
        checked, lower = block_bound(problem.unconstrained, dual, deadline)
        risk = FAILURE_PROBABILITY
        proved = replace(
            bracket, lower=lower, dual=checked, basis=LANCZOS, failure_probability=risk
        )
    elif isinstance(dual, StrictDual):
        proved = strict_bracket(problem, dual.clusters, dual.Z)
    else:
        Z, lower = _dual_bound(problem, dual, dual_norm)
        proved = replace(bracket, lower=lower, dual=Z, basis=CHOLESKY)
    return (
        bracket if proved is None else replace(proved, problem=problem, upper=upper, primal=point)
    )


def _feasible_point(problem: ClusteringProblem, candidate: Any) -> tuple[Point, float]:
    """A feasible point near the candidate, and an upper bound on its objective."""
    n = problem.graph.n_nodes
    if candidate is None:
        candidate = np.full(n, -1)
    if isinstance(candidate, Gram):
        factor = finite_array(candidate.factor, "The factor", n, square=False)
        if problem.pair_weights is None and not problem.constraints:
            return _gram_point(problem, factor)
        candidate = factor @ factor.T
    if isinstance(candidate, Dense) or dimensions(candidate) >= 2:
        Y = symmetric_part(candidate, "The candidate", n)
        problem.box.clip(Y, out=Y)
        candidate = None if ((Y > 0) & (Y < 1)).any() else as_clusters(Y)
        if candidate is None:
            return Dense(Y), _dense_value(problem, Y)
    clusters = problem.feasible(valid_clusters(problem.graph, candidate))
    return clusters, problem.clustering_objective(clusters) * (1 + 4 * EPS)


def _dense_value(problem: ClusteringProblem, Y: Floats) -> float:
    """LAPACK's eigenvalues are exact for a matrix within about n ε ‖Y‖ of Y."""
    n = len(Y)
    sizes = np.abs(np.linalg.eigvalsh(Y))
    value = float(sizes.sum() + (problem.C * np.abs(problem.A - Y)).sum(axis=1).sum())
    return value + (n + 4) * EPS * (2 * value + n * float(sizes.max()))


def _gram_point(problem: ClusteringProblem, factor: Floats) -> tuple[Gram, float]:
    """UUᵀ is in the box if U ≥ 0 has no row longer than 1, and its nuclear norm is ‖U‖²_F."""
    n, r = factor.shape
    U = np.maximum(factor, 0)
    U /= np.maximum(np.linalg.norm(U, axis=1, keepdims=True) * (1 + (r + 4) * EPS), 1)
    trace = float((U * U).sum())
    gain = problem.scale * (float((U * (problem.graph.adjacency @ U)).sum()) + trace)
    cost = problem.constant + trace + problem.c_non_edge * float((U.sum(axis=0) ** 2).sum())
    return Gram(U), cost - gain + 2 * (n + r + 8) * EPS * (cost + gain)


def _dual_bound(
    problem: ClusteringProblem, dual: Any, estimate: float | None
) -> tuple[Floats, float]:
    """Z scaled so that ‖Z‖ ≤ 1 although the division rounds, and its bound."""
    n = problem.graph.n_nodes
    Z = symmetric_part(dual, "The dual point", n)
    Z /= max(norm_bound(Z, estimate) * (1 + (n + 2) * EPS), 1)
    excess = problem.B - Z
    # The Y in the box at which ⟨B − Z,Y⟩ is largest.
    excess *= ((excess > 0) | problem.box.floor) & problem.box.ceiling
    loss, size = (float(terms.sum(axis=1).sum()) for terms in (excess, np.abs(excess)))
    # A weighted entry of B is rounded, which matters only where it is about as large as Z's.
    rounded = 0.0 if problem.pair_weights is None else EPS * float(np.abs(Z).sum())
    return frozen(Z), problem.constant - loss - (n + 4) * EPS * (problem.constant + size) - rounded
