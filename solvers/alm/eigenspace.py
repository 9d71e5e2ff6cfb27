"""The eigenpairs that a proximal step keeps, found afresh or followed from the step before."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcert._support.arrays import Floats
from graphcert._support.eigen import eigenpairs
from graphcert._support.threads import matmul
from graphcert.solvers.alm.tridiagonal import outer_eigenpairs

# Eigenvectors followed beyond those kept, so that one that crosses the threshold is seen. With
# fewer than about 12, hard instances took more steps than the cheaper steps saved.
SPARE = 15
# Following more than this share of the spectrum costs as much as a decomposition, in double and in
# single precision.
LARGEST_SHARE, LARGEST_SHARE_IN_SINGLE = 0.2, 0.07


class Eigenspace:
    """Decomposes a slowly changing symmetric matrix.

    Attributes:
        basis: The vectors that are followed, or None if the next step must start afresh.
    """

    def __init__(self) -> None:
        self.basis: NDArray[Any] | None = None

    def kept_pairs(self, M: NDArray[Any], low: float, high: float) -> tuple[Floats, NDArray[Any]]:
        """The eigenvalues below `low` or above `high`, and their vectors, in M's precision."""
        single = M.dtype == np.float32
        most = (LARGEST_SHARE_IN_SINGLE if single else LARGEST_SHARE) * len(M)
        if self.basis is not None:
            values, vectors = _rayleigh_ritz(M, self.basis.astype(M.dtype, copy=False))
        elif single:
            values, vectors = outer_eigenpairs(M, low, high, SPARE if most > SPARE else 0)
        else:
            values, vectors = eigenpairs(M)
        excess = np.maximum(values - high, low - values)
        rank = int(np.count_nonzero(excess > 0))
        order = np.argsort(-excess)[: rank + SPARE]
        vectors = vectors[:, order]
        self.basis = vectors if rank + SPARE <= min(most, len(values)) else None
        return values[order[:rank]].astype(np.float64), vectors[:, :rank]


def _rayleigh_ritz(M: NDArray[Any], basis: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
    """The best approximations to eigenpairs in the span of the basis and its image."""
    space = np.linalg.qr(np.hstack([basis, matmul(M, basis)]))[0]
    values, rotation = eigenpairs(space.T @ matmul(M, space))
    return values, space @ rotation
