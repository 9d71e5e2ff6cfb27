"""Array types, and small tools for dense and sparse arrays."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = "sparse.csr_array[np.float64]"

# Twice the largest relative error of one float64 operation.
EPS = float(np.finfo(np.float64).eps)

Array = TypeVar("Array", bound=NDArray[Any])


def frozen(array: Array) -> Array:
    """Make an array of ours read-only. A user's array must be copied first."""
    array.flags.writeable = False
    return array


def entry_rows(matrix: Sparse) -> Ints:
    """The row of each stored entry, as `matrix.indices` has its column."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def dense_ranks(values: NDArray[Any]) -> Floats:
    """Each value's place among the distinct ones, which does not depend on their unit."""
    return np.unique(values, return_inverse=True)[1].astype(np.float64)


def group_sums(groups: Ints, values: Floats, n_groups: int = 0) -> Floats:
    """The sum of each group's values. Added in sorted order, it does not depend on theirs."""
    order = np.argsort(values)
    return np.bincount(groups[order], values[order], n_groups).astype(np.float64, copy=False)


def read_only(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """A contiguous, read-only view: one form of array, so that a kernel is compiled only once."""
    array = np.ascontiguousarray(array, dtype)
    return frozen(array.view()) if array.flags.writeable else array
