"""Find the point at which diag(v) − B stops being definite. Both repairs use this search.

For B ≥ 0 that matrix is positive definite just when it maps some positive vector to a positive one.
Elimination without pivoting then adds only terms of one sign off the diagonal, so each row's
residual is small against that row's own terms, however widely the rows differ in size.
On a small-world graph elimination fills in, and conjugate gradients take its place.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import qdldl
from scipy import sparse

from graphcert._support.arrays import EPS, Floats, Ints, Sparse
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert.problems.subgraph import SubgraphProblem

# Eliminating layer by layer takes about Σ width³ operations; a good ordering takes far fewer.
MAX_OPERATIONS = 1e11
# Conjugate gradients are faster if elimination needs this many operations within this many hops.
MANY_OPERATIONS, FEW_HOPS = 2e7, 30
MAX_ITERATIONS = 300


class ZMatrix:
    """diag(v) − B for one symmetric B ≥ 0 and many v."""

    def __init__(self, B: Sparse) -> None:
        self._upper = sparse.triu(sparse.eye_array(B.shape[0]) - B, format="csc")
        self._upper.sort_indices()
        self._diagonal = self._upper.indptr[1:] - 1
        self._upper.data[self._diagonal] = 1 + 2 * B.sum(axis=0)
        self._factors = qdldl.Solver(self._upper, upper=True)

    def solve(self, v: Floats, right: Floats) -> Floats:
        """The solution, which has a negative or NaN entry if the matrix is not definite."""
        self._upper.data[self._diagonal] = v
        self._factors.update(self._upper, upper=True)
        solution: Floats = self._factors.solve(right)
        return solution


class IterativeZMatrix:
    """The same by conjugate gradients. SciPy's cannot stop on finding the matrix indefinite."""

    def __init__(self, B: Sparse) -> None:
        self._B = B

    def solve(self, v: Floats, right: Floats) -> Floats:
        solution, direction = np.zeros((2, len(v)))
        residual, previous = right.copy(), 1.0
        for _ in range(MAX_ITERATIONS):
            scaled = residual / v
            if (np.abs(scaled) <= 16 * EPS * solution).all():
                break
            product = np.einsum("i,i", residual, scaled)
            direction = scaled + product / previous * direction
            image = v * direction - self._B @ direction
            curvature = np.einsum("i,i", direction, image)
            if not (product > 0 and curvature > 0):
                return np.full_like(v, np.nan)
            solution += product / curvature * direction
            residual -= product / curvature * image
            previous = product
        return np.asarray(solution)


def z_matrix(problem: SubgraphProblem, B: Sparse) -> ZMatrix | IterativeZMatrix:
    """The faster of the two linear solvers for a B on some of this problem's edges."""
    return IterativeZMatrix(B) if _is_small_world(_operations(problem)) else ZMatrix(B)


def margins(degrees: Floats) -> Floats:
    """The relative room to leave in each row, for the elimination's rounding and the test's."""
    return 16 * EPS * (degrees + 16)


def bisect(
    holds: Callable[[Any], Any],
    good: Any,
    bad: Any,
    precision: float,
    deadline: Deadline = NO_DEADLINE,
) -> Any:
    """The point nearest to `bad` at which `holds` is true, for positive numbers or arrays.

    At the deadline it is the nearest so far.
    """
    while np.abs(np.log(good) - np.log(bad)).max() > precision and not deadline.has_passed():
        middle = np.sqrt(good) * np.sqrt(bad)
        passed = holds(middle)
        good, bad = np.where(passed, middle, good), np.where(passed, bad, middle)
    return good


def out_of_reach(problem: SubgraphProblem) -> Ints:
    """The layers of the root's component that are too wide, or too far, to factorise."""
    (order, hops), operations = problem.layers, _operations(problem)
    if _is_small_world(operations):
        return order[:0]
    return order[(operations > MAX_OPERATIONS)[hops]]


def _is_small_world(operations: Floats) -> bool:
    return bool(len(operations) <= FEW_HOPS and operations[-1] > MANY_OPERATIONS)


def _operations(problem: SubgraphProblem) -> Floats:
    """The operations needed to eliminate each layer and all that are nearer to the root."""
    order, hops = problem.layers
    cycles = problem.graph.degrees[order].sum() / 2 - len(order) + 1
    # Leaves and chains cause no fill, and at most 2·cycles nodes are neither.
    widths = np.minimum(np.bincount(hops), 2 * cycles)
    return np.cumsum(widths**3, dtype=np.float64)
