"""Exact numbers, and the conditions under which floating point may replace them.

An array of exact numbers is a NumPy array of gmpy2 rationals. Floating point is used only
with an a-priori bound on its error, which needs IEEE 754 operations but no order of summation.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from graphcert._support.arrays import Floats, Ints

Rational: TypeAlias = Any
Exact: TypeAlias = NDArray[Any]

# No float that enters an error bound is above LARGEST. A result is a sum of under 2¹²⁴ products of
# at most five of them, so nothing overflows, and all underflows together lose less than UNDERFLOW.
LARGEST, UNDERFLOW = 2.0**150, 2.0**-250


class Rejected(Exception):
    """A step of a proof does not hold. The message says which."""


def require(condition: object, failure: str) -> None:
    if not condition:
        raise Rejected(failure)


def rational(value: float) -> Rational:
    return mpq(*value.as_integer_ratio())


def exact(values: Floats, convert: Callable[[float], Any] = rational) -> Exact:
    """The same numbers as rationals or balls. Each distinct one is converted once."""
    distinct = np.unique(values)
    converted = np.fromiter(map(convert, distinct.tolist()), object, len(distinct))
    return np.asarray(converted[np.searchsorted(distinct, values)])


def is_summed_exactly(values: Floats) -> bool:
    """Floating point adds integers exactly while they are small, and so their halves too."""
    return bool((values == np.floor(values)).all() and np.abs(values).sum() < 2**53)


def sums(keys: Ints, values: Floats | Exact, size: int) -> Exact:
    """The exact total of the values that have each key."""
    if values.dtype != object and is_summed_exactly(2 * values):
        return exact(np.bincount(keys, values, size).astype(np.float64))
    totals = np.full(size, mpq(0), object)
    if values.dtype == object:
        np.add.at(totals, keys, values)
        return totals
    require(np.isfinite(values).all(), "a number is not finite")
    # Each round takes the leading bits off the values, as multiples of 2^shift so small that their
    # sizes add up to less than 2⁵³. Neither taking them off nor adding them up rounds.
    while len(values):
        shift = math.frexp(np.abs(values).max())[1] + len(values).bit_length() - 53
        multiples = np.trunc(np.ldexp(values, -shift))
        found = np.bincount(keys, multiples, size).astype(np.int64)
        totals[found != 0] += found[found != 0].astype(object) * mpq(2) ** shift
        values = values - np.ldexp(multiples, shift)
        keys, values = keys[values != 0], values[values != 0]
    return totals


def total(values: Floats | Exact) -> Rational:
    """The exact sum."""
    return sums(np.zeros(len(values), np.int8), values, 1)[0]


def nearest(value: Rational) -> float:
    """The nearest float: Python rounds a quotient of integers correctly."""
    try:
        return int(value.numerator) / int(value.denominator)
    except OverflowError:
        raise Rejected("a number is too large for floating point") from None


def rounded_up(value: Rational) -> float:
    near = nearest(value)
    return near if rational(near) >= value else math.nextafter(near, math.inf)


def rounded_down(value: Rational) -> float:
    return 0.0 - rounded_up(-value)


def floats(values: Exact) -> Floats:
    """The nearest floats, which must be `moderate`."""
    return moderate(np.fromiter(map(nearest, values), np.float64, len(values)))


def moderate(values: Floats) -> Floats:
    """The values, if the error bounds hold for them."""
    require(
        values.max(initial=0) <= LARGEST and values.min(initial=0) >= -LARGEST,
        f"a number is beyond {LARGEST:.0e}, where rounding errors are no longer bounded",
    )
    return values
