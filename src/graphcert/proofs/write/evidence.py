"""What the programs share in turning a checker's evidence into drafts of a proof file.

The verifier proves strict inequalities only, so a point on the edge of its cone is moved inside.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphcert._support.arrays import EPS, Floats
from graphcert.problems.problem import Problem
from graphcert.problems.solution import Bracket

Parts: TypeAlias = dict[str, NDArray[Any]]

# Multiples of the margin that a factorisation should need, tried in turn.
MARGIN_MULTIPLES = (4, 4e2, 4e4)


class Draft(NamedTuple):
    """A proof to try.

    Attributes:
        only_if_optimal: It gives up some of the bound, so it is of use only if it is exact.
        stand_ins, gain: Arrays that are quicker to check than those of the same names, and by how
            much the upper end is then too high, according to the checker.
    """

    evidence: str
    arrays: Parts
    parameters: dict[str, Any]
    only_if_optimal: bool = False
    stand_ins: Mapping[str, NDArray[Any]] = {}
    gain: float = 0.0


def with_answer(
    duals: Iterator[Draft], answer: Parts, problem: Problem, result: Any
) -> Iterator[Draft]:
    """Add the answer and the problem's parameters to each draft of the dual evidence."""
    for draft in duals:
        # A solution's claim is its bracket, which must not be traded for the labels' exactness.
        if not (draft.only_if_optimal and isinstance(result, Bracket)):
            parameters = {**problem.parameters, **draft.parameters}
            yield draft._replace(arrays=answer | draft.arrays, parameters=parameters)


def lower_triangle(matrix: Floats) -> Floats:
    return np.asarray(matrix[np.tri(len(matrix), dtype=bool)])


def cholesky_margin(n: int, trace: float) -> float:
    """The least eigenvalue that the verifier's Cholesky factorisation can tell from 0."""
    return (n + 8) * EPS * trace + 1e-60
