"""Upper bounds on the tightening. For any symmetric Z,

    optimum ≤ tr(B − Z) + Σ_{i≠j} (B − Z)₊ + n λ_max(Z),

because a feasible Y has 0 ≤ Y ≤ 1, a unit diagonal and trace n. Under constraints this is
applied to the merged problem and PᵀZP, and the pairs that cannot link are left out of the sum.
"""

from typing import Any, NamedTuple

import numpy as np

from graphcert._support.arrays import EPS, frozen
from graphcert.certificates.candidates import symmetric_part
from graphcert.certificates.merging import merged_dual, zero_where_apart
from graphcert.certificates.spectrum import CHOLESKY, largest_eigenvalue_bound
from graphcert.problems.partition import PartitionProblem


class Bound(NamedTuple):
    """The upper end of a bracket, with its evidence."""

    upper: float
    dual: Any
    basis: str
    failure_probability: float = 0.0


def edge_bound(problem: PartitionProblem) -> Bound:
    """The bound of Z = 0, in O(edges): B is positive only on edges."""
    merged = problem.merged
    A, w, v = merged.adjacency, merged.node_weights, merged.in_weights
    i, j = np.repeat(np.arange(len(w), dtype=np.int32), np.diff(A.indptr)), A.indices
    expected = (merged.penalty * w)[i] * v[j]
    if v is not w:
        expected = (expected + (merged.penalty * v)[i] * w[j]) / 2
    gains = np.maximum(A.data - expected, 0) * (i != j)
    if merged.apart is not None:
        keys = np.minimum(i, j).astype(np.int64) * len(w) + np.maximum(i, j)
        gains[np.isin(keys, merged.apart @ np.array([len(w), 1]))] = 0
    upper = float(gains.sum() + merged.diagonal.sum())
    return Bound(upper + merged.rounding, None, "a sum over the edges")


def dense_bound(problem: PartitionProblem, dual: Any, estimate: float | None = None) -> Bound:
    """The bound of an n×n array Z. An `estimate` at or above λ_max(Z) saves an eigensolve."""
    given = symmetric_part(dual, "The dual point", problem.graph.n_nodes)
    merged, Z = problem.merged, merged_dual(problem, given)
    n = len(Z)
    top = n * largest_eigenvalue_bound(Z, estimate)
    if top == np.inf:
        return edge_bound(problem)
    excess = zero_where_apart(merged, merged.B - Z)
    diagonal = excess.diagonal().copy()
    np.fill_diagonal(excess, 0)
    clipped = float(np.maximum(excess, 0, out=excess).sum(axis=1).sum())
    error = (n + 4) * EPS * (clipped + float(np.abs(diagonal).sum()) + abs(top))
    upper = float(diagonal.sum()) + clipped + top + error + merged.rounding
    return Bound(upper, frozen(given), CHOLESKY)
