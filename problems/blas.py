"""Keep NumPy's and SciPy's BLAS threads from fighting.

Their wheels each bring an OpenBLAS, whose threads spin for a while after every call. Code that
alternates between the two then waits for cores: on two of them, one solve took 8 s for 0.15 s. So
while we work, SciPy's runs on one thread and NumPy's keeps them all.
"""

import threading
from contextlib import ContextDecorator
from functools import cache
from pathlib import Path
from typing import Any


@cache
def _scipys_own() -> list[Any]:
    """SciPy's private BLAS, or nothing where the two share one."""
    import scipy.linalg  # noqa: F401  (loads it)
    from threadpoolctl import ThreadpoolController

    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    return [
        blas for blas in libraries if {"scipy", "scipy.libs"} & {*Path(blas.filepath).parts[-3:]}
    ]


class _OnePool(ContextDecorator):
    """It may be nested, and used from several threads; the last to leave restores the setting."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._saved: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._saved = [blas.get_num_threads() for blas in _scipys_own()]
                for blas in _scipys_own():
                    blas.set_num_threads(1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                for blas, threads in zip(_scipys_own(), self._saved, strict=True):
                    blas.set_num_threads(threads)


one_blas_pool = _OnePool()
