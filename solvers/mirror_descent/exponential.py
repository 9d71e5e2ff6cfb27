"""The mirror map X = exp(−H)/tr exp(−H), as a factor F with X = FFᵀ.

H is a sum of gradients D^{-1/2} Q D^{-1/2}, so D^{1/2}1 is always an eigenvector, of eigenvalue 0.
Each map also returns the depth −λ_min(H) ≥ 0, or an estimate of it.
"""

import math

import numpy as np
from scipy import sparse, special

from graphcert._support.arrays import Floats, Sparse
from graphcert._support.deadline import NO_DEADLINE, Deadline, OutOfTime
from graphcert._support.eigen import eigenpairs

# The error of the series, relative to the largest value of the exponential.
ACCURACY = 1e-5


def exact_exponential(H: Sparse) -> tuple[Floats, float]:
    """By an eigendecomposition, in cubic time."""
    values, vectors = eigenpairs(H.toarray())
    weights = np.exp(values[0] - values)
    return vectors * np.sqrt(weights / weights.sum()), -float(values[0])


class SketchedExponential:
    """F ∝ exp(−H/2)Ω for a random Ω with few columns and E[ΩΩᵀ] = I.

    X ends up almost wholly on two directions, D^{1/2}1 and the lowest eigenvector. So two columns
    of Ω are those, and the Gaussian ones sketch only the rest, which removes most of the noise.

    Attributes:
        products: The number of products with H so far.
    """

    def __init__(
        self,
        degrees: Floats,
        columns: int,
        rng: np.random.Generator,
        deadline: Deadline = NO_DEADLINE,
    ) -> None:
        self.constant = np.sqrt(degrees / degrees.sum())
        self.columns, self.rng, self.deadline = columns, rng, deadline
        self.lowest = rng.standard_normal(len(degrees))
        self.products = 0

    def __call__(self, H: Sparse) -> tuple[Floats, float]:
        u = self.lowest - self.constant * (self.constant @ self.lowest)
        u /= np.linalg.norm(u)
        known = np.column_stack([self.constant, u])
        noise = self.rng.standard_normal((len(u), self.columns)) / math.sqrt(self.columns)
        noise -= known @ (known.T @ noise)
        depth = max(-float(u @ (H @ u)), 0.0)
        # Gershgorin's bound for the similar matrix D^{-1/2} H D^{1/2}.
        height = float((abs(H) @ self.constant / self.constant).max())
        F = self._series(H, np.column_stack([u, noise]), -depth - 1, height + 1)
        # One step of subspace iteration keeps `lowest` up to date with no further product.
        self.lowest = np.linalg.svd(F, full_matrices=False)[0][:, 0]
        F = np.column_stack([F, self.constant * math.exp(-(depth + 1) / 2)])
        return F / np.linalg.norm(F), depth

    def _series(self, H: Sparse, V: Floats, low: float, high: float) -> Floats:
        """exp((low − H)/2)V by its Chebyshev series on [low, high], of O(√(high − low)) terms."""
        radius = (high - low) / 2
        # exp(z(t − 1)) = e^{−z}(I₀(z) + 2 Σ I_k(z) T_k(t)), for t in [−1, 1].
        terms = 2 * special.ive(np.arange(10 + 6 * math.sqrt(radius)), radius / 2)
        terms = terms[terms[::-1].cumsum()[::-1] > ACCURACY]
        twice_t = (sparse.eye_array(len(V), format="csr") * (low + radius) - H) * (2 / radius)
        previous, current = V, np.asarray(twice_t @ V) / 2
        total = terms[0] / 2 * previous + terms[1] * current
        for term in terms[2:]:
            if self.deadline.has_passed():
                raise OutOfTime
            following = np.asarray(twice_t @ current)
            following -= previous
            previous, current = current, following
            total += term * current
        self.products += len(terms) - 1
        return np.asarray(total)
