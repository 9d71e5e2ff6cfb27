"""The decorator for hot loops. Importing this module loads Numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from graphcert._support.deadline import CLOCK

# Loading Numba, like compiling and loading kernels, does not count against a time limit.
CLOCK.pause()
try:
    import numba
    from numba.core import event

    from graphcert._support.compiler import Kernel
finally:
    CLOCK.resume()


class _PauseWhileCompiling(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        CLOCK.pause()

    def on_end(self, _: object) -> None:
        CLOCK.resume()


event.register("numba:compiler_lock", _PauseWhileCompiling())

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function once per machine. It keeps IEEE arithmetic and releases the GIL.

    One that Python calls must not return a tuple of arrays: Numba would turn a Ctrl-C that arrives
    meanwhile into a SystemError. Pass the arrays in, and return a count.
    """
    return _compiled(function, set())


def vector_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered and fused for speed. No proof may rest on one."""
    return _compiled(function, {"reassoc", "contract"})


def borrowing_kernel(function: Function) -> Function:
    """Like `kernel`, but it may not allocate, and so need not count references to its arrays.

    For a short kernel that another calls very often, the counting can take most of the time.
    """
    return _compiled(function, set(), _nrt=False)


def _compiled(function: Function, liberties: set[str], **options: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    compiled = Kernel(function, nogil=True, error_model="numpy", fastmath=liberties, **options)
    # Numba refuses to cache where neither the install nor the user's cache folder can be written.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
