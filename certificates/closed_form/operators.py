"""Bound the spectrum of a matrix-free operator: by Cholesky if it is small, or else by Lanczos."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import eigvalsh

from graphcert._support.arrays import Floats
from graphcert._support.deadline import Deadline
from graphcert.certificates.spectrum import (
    CHOLESKY,
    FAILURE_PROBABILITY,
    LANCZOS,
    cholesky_bound,
    lanczos_estimates,
    largest_eigenvalue_bound,
)

# A symmetric operator, applied to the columns of an n×p array.
Operator: TypeAlias = Callable[[Floats], Floats]

# Up to this size a Cholesky factorisation, which needs no random start, takes about 0.1 s.
MAX_CHOLESKY_NODES = 1500
MAX_LANCZOS_STEPS = 600
COLUMNS_AT_A_TIME = 256
# An eigenvalue this near to 1 is a tie: another point is as good. The excess goes into the bracket.
TIE = 1e-11
# An eigenvalue this far below 1 is proved to be below 1, whatever the rounding.
CLEAR = 1e-7
# The verifier's Lanczos steps, which allow for their own rounding, need more room than that.
CLEAR_FOR_LANCZOS = 1e-4
# The sizes of weights that its error bounds are sure to cover.
EXACT_RANGE = (1e-20, 1e20)
# And the most cancellation in the multiplier that leaves CLEAR above their errors.
MOST_CANCELLATION = 1e3


class SpectrumCheck(NamedTuple):
    """`excess` is a proved bound on how far the spectrum passes 1, or None if it is not a tie.

    It is `clear` if the spectrum ends so far below 1 that the verifier will see it too.
    """

    excess: float | None
    measure: Callable[[], float]
    basis: str
    failure_probability: float
    clear: bool = False


def as_matrix(operator: Operator, n: int) -> Floats:
    """The operator as an n×n array, symmetric up to rounding."""
    starts = range(0, n, COLUMNS_AT_A_TIME)
    return np.hstack([operator(np.eye(n, min(COLUMNS_AT_A_TIME, n - j), -j)) for j in starts])


def top_eigenvalue_bound(
    operator: Operator,
    n: int,
    start: Callable[[], int],
    *,
    attempts: int,
    accuracy: float,
    deadline: Deadline,
    max_steps: int,
    every: int = 1,
) -> tuple[float, float]:
    """An upper bound on λ_max, and the chance that it is false.

    Args:
        start: Gives the seed of the Lanczos start, if one is needed.
        attempts: The most bounds of which a solver keeps the best. They share that chance.
        accuracy: Lanczos stops once it has λ_max within this, or below 0.
        deadline, max_steps: When Lanczos settles for the bound that it has.
        every: The number of steps for each estimate.
    """
    if n <= MAX_CHOLESKY_NODES:
        matrix = as_matrix(operator, n)
        return largest_eigenvalue_bound((matrix + matrix.T) / 2), 0.0
    for lower, upper in lanczos_estimates(
        lambda v: operator(v[:, None])[:, 0],
        n,
        start(),
        max_steps,
        failure_probability=FAILURE_PROBABILITY / attempts,
        every=every,
    ):
        if upper <= 0 or upper - lower <= accuracy or deadline.has_passed():
            break
    return upper, FAILURE_PROBABILITY


def at_most_one(operator: Operator, n: int, seed: int, *, two_sided: bool = False) -> SpectrumCheck:
    """Try to prove λ_max ≤ 1 or, if `two_sided`, that the norm is."""
    if n <= MAX_CHOLESKY_NODES:
        return _by_cholesky(as_matrix(operator, n), (1.0, -1.0) if two_sided else (1.0,))
    for estimate in lanczos_estimates(
        lambda v: operator(v[:, None])[:, 0], n, seed, MAX_LANCZOS_STEPS, two_sided=two_sided
    ):
        clear, tied = (
            estimate.upper <= 1 - CLEAR_FOR_LANCZOS,
            estimate.lower > 1 - CLEAR_FOR_LANCZOS,
        )
        if clear or (tied and estimate.upper <= 1 + TIE):
            break
        if estimate.lower > 1 + TIE:
            return SpectrumCheck(None, partial(float, estimate.lower), LANCZOS, 0.0)
    measure = partial(float, estimate.upper)
    if estimate.upper > 1 + TIE:
        return SpectrumCheck(None, measure, LANCZOS, 0.0)
    return SpectrumCheck(max(estimate.upper - 1, 0), measure, LANCZOS, FAILURE_PROBABILITY, clear)


def _by_cholesky(matrix: Floats, signs: tuple[float, ...]) -> SpectrumCheck:
    measure = partial(_extreme_eigenvalue, matrix, signs)
    top = 1.0
    for sign in signs:
        if cholesky_bound(matrix, 1 - CLEAR, sign=sign) > 1:
            top = max(top, cholesky_bound(matrix, 1 + TIE, sign=sign))
        if top == np.inf:
            return SpectrumCheck(None, measure, CHOLESKY, 0.0)
    return SpectrumCheck(top - 1, measure, CHOLESKY, 0.0, clear=top == 1)


def _extreme_eigenvalue(matrix: Floats, signs: tuple[float, ...]) -> float:
    return float(np.outer(signs, eigvalsh(matrix, driver="evd")).max())
