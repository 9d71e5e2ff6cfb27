"""The ALM of `solvers/alm/plain.py` for the tightening with cuts, for any symmetric B.

    X ← the projection of Y + Z/μ on the semidefinite cone, or on X ⪰ J/K for at most K clusters
    X̂ = ρX + (1 − ρ)Y;    Y ← the projection of X̂ + (B − Z)/μ on the box and the cuts
    Z ← Z + μ(Y − X̂)

Neither projection is exact: each goes on from where the last step left it, the first by
`linearised` or `subspace` and the second by `projection`. The norm weighs the pair ij by
(s_i s_j)², where s grows with a node's share of B.

The state is two lower triangles. C = (B + Σ u bbᵀ)/μ is the objective with the cuts priced in, and
R = Y + C − Z/μ has Y = clip(R). So X projects C + 2Y − R, and a step adds ρ(X − Y) to R.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphcert._support.arrays import Bools, Floats, Ints
from graphcert._support.compiled import kernel
from graphcert._support.threads import in_threads
from graphcert.certificates.cuts.subproblem import CutDual, Subproblem, contract
from graphcert.solvers.cuts.linearised import Linearised
from graphcert.solvers.cuts.projection import Projection
from graphcert.solvers.cuts.separation import violated_cuts
from graphcert.solvers.cuts.subspace import Matrix, Subspace

RHO = 1.8
# `Linearised` is the quicker projection up to this size, and above this share of the full rank.
LINEAR_NODES, LINEAR_SHARE = 80, 0.2
# s is the sum of a row's positive entries to this power.
SCALING = 0.4
# From this size on, a second thread saves time.
THREADED_NODES = 700
# Z is lowered by this share of its norm, for the error of an eigendecomposition.
ROOM = {np.float32: 4e-7, np.float64: 2e-15}
# The side of the square blocks in which a matrix is mirrored, which fit in the cache.
TILE = 32


class CutALM:
    """The iteration on one subproblem, from a point Y = FFᵀ and a dual point.

    Attributes:
        X: The latest point, which is nearly semidefinite.
        scales: s.
        unit_mu: The usual value of μ, which is the mean size of B's entries.
    """

    def __init__(self, problem: Subproblem, F: Floats, dual: CutDual, seed: int) -> None:
        n = len(problem)
        self.problem, self._random = problem, np.random.default_rng(seed)
        self._floor = 1 / problem.max_clusters if problem.max_clusters else 0.0
        B = problem.B - np.diag(problem.B.diagonal())
        pull = np.maximum(B, 0).sum(axis=1) + np.abs(B).sum(axis=1) / 100
        pull += pull.mean() / 100 or 1
        # The mobility is 1/s², rounded to 8 bits. Its products are then exact, so that C and the
        # multipliers do not drift apart.
        s = (pull / pull.mean()) ** SCALING
        fraction, exponent = np.frexp(s**-2)
        self._mobility = np.ldexp(np.round(fraction * 256) / 256, exponent)
        self.scales = s = self._mobility**-0.5
        self._inverse_scales = np.sqrt(self._mobility)
        self.mu = self.unit_mu = float(np.linalg.norm(B / s / s[:, None]) / (s @ s)) or 1.0
        self.X: Matrix = F @ F.T
        Z = -np.diag(np.maximum((B * self.X).sum(axis=1), 0)) if dual.Z is None else dual.Z
        # A pair that must stay apart gets a score so low that joining it never pays.
        B[problem.apart] = -4 * np.abs(B).sum(axis=1).max()
        dual.cuts.add_to(B, dual.multipliers)
        self._C = self._weighted(B)
        self._R = np.clip(self.X, 0, 1) + self._C - self._weighted(Z)
        np.fill_diagonal(self._R, 1 + self._C.diagonal() - self._weighted(Z).diagonal())
        self.projection = Projection(
            dual.cuts, dual.multipliers / self.mu, self._mobility, problem.max_clusters
        )
        self._M: Matrix = np.empty((n, n), np.float32)
        self.cone = self._cone_from((F * s[:, None]).astype(self._M.dtype))
        self.steps = 0
        self._push: Matrix | float = 0.0

    def separate(self, tolerance: float, deep: bool) -> int:
        """Take in cuts that X violates, drop those that are not in use, and count the new ones."""
        seed = int(self._random.integers(2**31))
        found = violated_cuts(self.X, tolerance, self.problem.max_clusters, seed, deep)
        self.projection.renew(found)
        self.cone.expire()
        return len(found)

    def step(self) -> None:
        self.steps += 1
        self._form()
        self.X = self.cone.positive_part(self._M, self._inverse_scales)
        if self._floor:
            self.X += self._floor
        self._by_rows(_advance, self._R, self.X)

    def dual_point(self) -> CutDual:
        """The multipliers of the cuts, and the negative part of μ(Y − X) + Z as Z."""
        self._form()
        Z, norm = self.cone.negative_part(self._M)
        Z.flat[:: len(Z) + 1] -= ROOM[Z.dtype.type] * (1 + len(Z) / 700) * norm
        if isinstance(self.cone, Linearised) != _is_linearised(len(Z), self.cone.rank):
            self.cone = self._cone_from(self.cone.factor())
        root = np.sqrt(self.mu) * self.scales
        with np.errstate(over="ignore"):
            # Weights near the ends of single precision's range need double.
            Z = Z * np.outer(root, root).astype(Z.dtype if 1e-15 < self.mu < 1e15 else np.float64)
        return CutDual(self.projection.cuts, self.mu * self.projection.w, Z)

    def set_mu(self, mu: float) -> None:
        """Change μ, and keep Y, Z and the multipliers."""
        self._by_rows(_rescale, self._R, self._C, self.mu / mu)
        self.projection.w *= self.mu / mu
        self.mu = mu
        self.cone.expire()

    def widen(self) -> None:
        """Make room for a higher rank. `dual_point` does the same, with better vectors."""
        self.cone.widen(self._M.dtype)

    def full_factor(self) -> Matrix:
        """A factor of X itself, from which another subproblem can start."""
        F = self.cone.factor() / self.scales[:, None]
        return np.column_stack([F, np.full(len(F), np.sqrt(self._floor))])

    def use_double_precision(self) -> None:
        if self._M.dtype != np.float64:
            self._M = self._M.astype(np.float64)
            self.widen()

    def restart_at(self, labels: Ints) -> None:
        """Put Y at a partition, and keep Z and the multipliers."""
        Y = np.clip(self._R, 0, 1)
        np.fill_diagonal(Y, 1)
        self._R += (labels[:, None] == labels) - Y

    def push_away(self, labels: Ints | None, delta: float, distance: float) -> None:
        """Solve for B − δ(2Y* − J), under which the partition Y* of `labels` is harder to prove.

        If Y* is optimal even so, every R_ij of the checker ends δ clear of 0, on Y*'s side. Errors
        below δ then cost the bound nothing, and the proof has a margin. Two clusters with no scored
        pair between them tie with their union, so they are not pushed together.

        Args:
            labels: None ends the push.
            delta, distance: δ is at least `delta`, and otherwise such that it changes the objective
                at X by about `distance`.
        """
        if labels is None and np.isscalar(self._push):
            return
        push: Matrix | float = 0.0
        if labels is not None:
            together = labels[:, None] == labels
            pushed = together | _linked(self.problem.scored, labels)
            moved = max(float(np.abs(self.X - together).sum(where=pushed)), len(labels))
            push = (1 - 2 * together.astype(np.float32)) * pushed
            push *= np.float32(max(delta, distance / moved) / self.unit_mu)
        change = self._weighted(np.subtract(push, self._push, dtype=np.float64)) * self.unit_mu
        self._C += change
        self._R += change
        self._push = push

    def _form(self) -> None:
        """Bring Y up to date with the cuts, and form the matrix M that X projects."""
        self.projection.sweep(self._R, self._C)
        self._by_rows(_form, self._R, self._C, self.scales, self._floor, self._M)

    def _cone_from(self, F: Matrix) -> Linearised | Subspace:
        """The cheaper way to project a matrix whose positive part is about FFᵀ."""
        return Linearised(F) if _is_linearised(*F.shape) else Subspace(F, self._random)

    def _weighted(self, matrix: Floats) -> Floats:
        return np.asarray(matrix * (self._mobility / self.mu) * self._mobility[:, None])

    def _by_rows(self, job: Callable[..., None], *arguments: Any) -> None:
        """Run a kernel on all of a lower triangle. Rows up to 0.707 n hold half of it."""
        n = len(self._R)
        middle = int(0.707 * n) // TILE * TILE
        pieces = [(0, middle), (middle, n)] if n >= THREADED_NODES else [(0, n)]
        in_threads(lambda rows: job(*arguments, *rows), pieces)


def _linked(scored: Bools, labels: Ints) -> Bools:
    """For each pair of nodes, whether their clusters have a scored pair between them."""
    if scored.all():
        return scored
    z = np.unique(labels, return_inverse=True)[1]
    return np.asarray(contract(scored, z)[z][:, z])


def _is_linearised(n: int, rank: int) -> bool:
    return n <= LINEAR_NODES or rank > LINEAR_SHARE * n


@kernel
def _form(R: Floats, C: Floats, s: Floats, floor: float, M: Matrix, start: int, stop: int) -> None:
    """M = S(C + 2Y − R − J/K)S, in both triangles."""
    for top in range(start, stop, TILE):
        bottom = min(top + TILE, stop)
        for i in range(top, bottom):
            r, c, m = R[i], C[i], M[i]
            for j in range(i):
                m[j] = (c[j] + 2 * min(max(r[j], 0.0), 1.0) - r[j] - floor) * s[i] * s[j]
            m[i] = (c[i] + 2 - r[i] - floor) * s[i] * s[i]
        for j in range(bottom):
            for i in range(max(top, j + 1), bottom):
                M[np.uint32(j), np.uint32(i)] = M[np.uint32(i), np.uint32(j)]


@kernel
def _advance(R: Floats, X: Matrix, start: int, stop: int) -> None:
    """R ← R + ρ(X − Y), where Y has ones on its diagonal."""
    for i in range(start, stop):
        r, x = R[i], X[i]
        for j in range(i):
            r[j] += RHO * (x[j] - min(max(r[j], 0.0), 1.0))
        r[i] += RHO * (x[i] - 1)


@kernel
def _rescale(R: Floats, C: Floats, factor: float, start: int, stop: int) -> None:
    for i in range(start, stop):
        for j in range(i + 1):
            Y = min(max(R[i, j], 0.0), 1.0) if j < i else 1.0
            R[i, j], C[i, j] = Y + factor * (R[i, j] - Y), factor * C[i, j]
