"""What both repairs use: the search for the point at which diag(v) − B stops being definite.

For B ≥ 0 that matrix is positive definite just when it maps some positive vector to a positive one.
Elimination without pivoting then adds only terms of one sign off the diagonal, so each row's
residual is small against that row's own terms, however widely the rows differ in size.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import qdldl
from scipy import sparse

from graphcert.problems.arrays import EPS, Floats, Ints
from graphcert.problems.subgraph import Sparse, SubgraphProblem

# Eliminating layer by layer takes about Σ width³ operations; a good ordering takes far fewer.
MAX_OPERATIONS = 1e11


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


def margins(degrees: Floats) -> Floats:
    """The relative room to leave in each row, for the elimination's rounding and the test's."""
    return 16 * EPS * (degrees + 16)


def bisect(holds: Callable[[Any], Any], good: Any, bad: Any, precision: float) -> Any:
    """The point nearest to `bad` at which `holds` is true, for positive numbers or arrays."""
    while np.abs(np.log(good) - np.log(bad)).max() > precision:
        middle = np.sqrt(good) * np.sqrt(bad)
        passed = holds(middle)
        good, bad = np.where(passed, middle, good), np.where(passed, bad, middle)
    return good


def out_of_reach(problem: SubgraphProblem) -> Ints:
    """The layers of the root's component that are too wide, or too far, to factorise."""
    order, hops = problem.layers
    cycles = problem.graph.degrees[order].sum() / 2 - len(order) + 1
    # Leaves and chains cause no fill, and at most 2·cycles nodes are neither.
    widths = np.minimum(np.bincount(hops), 2 * cycles)
    return order[(np.cumsum(widths**3) > MAX_OPERATIONS)[hops]]
