"""What the convex programs have in common."""

import math
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from graphcert.problems.arrays import frozen
from graphcert.problems.errors import InputError
from graphcert.problems.graph import Graph

# Norms square products of three coefficients, which must stay inside float64's 10^±308.
LARGEST_COEFFICIENT = 1e50


class Problem:
    """Validated data that nobody changes. A solver takes one and returns a new `Solution`."""

    kind: ClassVar[str]
    maximises: ClassVar[bool]
    graph: Graph

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed; make a new one.")

    __delattr__ = __setattr__

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickling and copying make arrays writable."""
        for name, value in state.items():
            vars(self)[name] = frozen(value) if isinstance(value, np.ndarray) else value

    @property
    def default_solver(self) -> str:
        """The name of the fast solver for this problem."""
        return "alm"

    def gap_scale(self, lower: float, upper: float) -> float:
        """The size against which the width of a bracket is measured."""
        return max(abs(lower), abs(upper))


def positive(value: object, name: str) -> float:
    """`value` as a float, if it is a finite number above 0."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}.")
    return float(value)


def coefficient(value: object, name: str) -> float:
    """`value` as a float, if it is positive and of a size that the solvers can work with."""
    number = positive(value, name)
    if not 1 / LARGEST_COEFFICIENT <= number <= LARGEST_COEFFICIENT:
        raise InputError(
            f"{name} must be from {1 / LARGEST_COEFFICIENT:g} to {LARGEST_COEFFICIENT:g}, "
            f"not {number:g}."
        )
    return number


def seconds_allowed(time_limit: object) -> float:
    """A time limit as a float. None and infinity are no limit."""
    return math.inf if time_limit in (None, math.inf) else positive(time_limit, "The time limit")


def whole(value: object, name: str, least: int) -> int:
    """`value` as an int, if it is a whole number of at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def valid_seed(seed: object) -> int:
    """`seed` as an int, if NumPy's generators can take it."""
    return whole(seed, "The seed", least=0)
