"""What a solver under test may return, and the ways in which it can fail to give an answer."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert.problems.problem import Problem
from graphcert.problems.solution import Bracket

Cause: TypeAlias = Literal[
    "exception",
    "changed input",
    "command failed",
    "time limit",
    "no answer",
    "wrong shape",
    "not finite",
    "infeasible",
    "suboptimal",
    "weak dual",
]


class SolverFault(InputError):
    """The solver gave nothing that can be measured. The message says why."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


class SolverAnswer(NamedTuple):
    """A matrix or its factor, and a dual point if the solver has one."""

    primal: Any
    dual: Any = None


class CheckedAnswer(NamedTuple):
    """A finite n×n matrix, the dual point as it was given, and a sentence if it was a factor."""

    matrix: Floats
    dual: Any
    note: str = ""


def checked_answer(problem: Problem, returned: Any, factor: bool) -> CheckedAnswer:
    """The answer, if it is a finite array with a row for each node. A factor U becomes UUᵀ.

    Args:
        factor: Whether a square array is a factor too. Any other always is.
    """
    n = problem.graph.n_nodes
    primal, dual = returned if _is_pair(returned) else (returned, None)
    matrix = _array(primal.matrix if isinstance(primal, Bracket) else primal, "the answer")
    if matrix.ndim != 2 or len(matrix) != n:
        raise SolverFault(
            "wrong shape",
            f"the answer has shape {matrix.shape}, not {(n, n)} or, for a factor, ({n}, r).",
        )
    if (factor and not isinstance(primal, Bracket)) or matrix.shape[1] != n:
        product = _array(matrix @ matrix.T, "the factor's product")
        note = f"The {n}×{matrix.shape[1]} answer was read as a factor U of UUᵀ."
        return CheckedAnswer(product, dual, note)
    return CheckedAnswer(matrix, dual)


def _is_pair(returned: Any) -> bool:
    """A tuple of two rows of numbers is a matrix, and not a pair of points."""
    if not isinstance(returned, tuple) or len(returned) != 2:
        return False
    first = returned[0]
    is_row = np.iterable(first) and all(map(np.isscalar, first))
    return isinstance(returned, SolverAnswer) or not is_row


def _array(given: Any, name: str) -> Floats:
    try:
        array = np.asarray(given.toarray() if hasattr(given, "toarray") else given)
        array = array.astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise SolverFault(
            "wrong shape",
            f"{name} is of type {type(given).__name__}, not an array of real numbers.",
        ) from None
    if not np.isfinite(array).all():
        raise SolverFault("not finite", f"{name} has NaN or infinite entries.")
    # Larger entries are no more wrong than these, and would overflow as they are measured.
    return np.asarray(array.clip(-1e150, 1e150))
