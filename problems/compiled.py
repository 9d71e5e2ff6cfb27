"""The decorator for hot loops. Importing this module loads Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function once per machine. It keeps IEEE arithmetic and releases the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
