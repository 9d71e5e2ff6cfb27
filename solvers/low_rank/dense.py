"""An augmented Lagrangian method on a factor V, with a full n×n multiplier Λ for VVᵀ ≥ 0.

    Λ⁺ = (Λ − β S VVᵀ S)₊;    V ← a gradient step on ⟨B + Λ⁺,VVᵀ⟩;    Λ ← Λ + θ(Λ⁺ − Λ)

A step costs O(n²p), in single precision and with no eigendecomposition. Only a bound needs one:
Z = B + Λ − D loses its positive part, which costs far less than shifting all of it would. All
matrices are held scaled, as S^-½ · S^-½, with S about the degrees.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigvalsh

from graphcert._support.deadline import OutOfTime
from graphcert._support.eigen import eigenpairs
from graphcert._support.threads import in_threads
from graphcert.certificates.closed_form.partition import inverse_root
from graphcert.certificates.partition.checker import check
from graphcert.certificates.partition.cluster_dual import row_scales
from graphcert.certificates.partition.primal import Factor, Vectors, row_products, unit_rows
from graphcert.problems.goal import Goal
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.solvers.low_rank.ascent import Ascent

# From a search over social, citation and planted graphs. θ = 0.3 oscillates at this momentum.
STEP, MOMENTUM, THETA = 0.8, 0.85, 0.1
FIRST_STEPS = 120
FIRST_RANK, MAX_RANK = 64, 512
# Rows at a time, so that a block of VVᵀ stays in the cache.
BLOCK = 128
# Z stays this far below 0, relative to its norm, which single precision can tell apart.
MARGIN = 4e-6
FEASIBILITY_SWEEPS = 6
# The checker's and the eigensolver's work arrays included.
BYTES_PER_ENTRY = 64
# What one core of a recent processor does each second, in single precision.
FLOPS = 1e11
# From this size on, a step is shared between two threads.
THREADED_NODES = 700


class DenseBound:
    """Each round takes twice the steps of the last, with more columns where they were wanting."""

    def __init__(self, problem: PartitionProblem, clusters: Clusters, goal: Goal) -> None:
        self._problem, self._goal = problem, goal
        scales = row_scales(problem, clusters)
        self._roots, inverse = np.sqrt(scales)[:, None], inverse_root(scales)
        self._B = (problem.B * inverse * inverse.T).astype(np.float32)
        # B + Λ, of which only the blocks on and above the diagonal are kept up.
        self._C = np.maximum(self._B, 0)
        unit = math.sqrt(scales.mean())
        self._lengths = (self._roots / unit).astype(np.float32)
        self._inverse = (inverse * unit).astype(np.float32)
        rank = max(FIRST_RANK, 2 * round(scales.sum() ** 2 / _squares(clusters, scales)))
        shape = (len(scales), min(rank, MAX_RANK // 2, len(scales) + 1))
        start = np.random.default_rng(goal.seed).standard_normal(shape, np.float32)
        self._ascent = Ascent(self._pull, np.ones(len(start)), start, STEP, MOMENTUM)

    def improve(self, length: int) -> Bracket:
        """The bracket after a round of `length` times the first one's steps."""
        reserve = seconds_to_check(len(self._B))
        if self._goal.seconds_left < reserve and length > 1:
            raise OutOfTime
        for _ in range(FIRST_STEPS * length):
            if self._goal.seconds_left < reserve:
                break
            self._ascent.step()
        point = Factor(self._nearly_feasible())
        Z, rising = self._dual_point()
        self._widen(rising)
        return check(self._problem, point, Z, top_eigenvalue=0.0)

    def _pull(self, V: Vectors) -> Vectors:
        W = V * self._lengths
        # This β keeps the penalty's curvature at about 1, like that of B.
        scaled = W / -eigvalsh(W.T @ W, check_finite=False)[-1]

        def update(blocks: list[tuple[slice, slice]]) -> Vectors:
            product = np.zeros_like(W)
            for rows, onwards in blocks:
                C = self._C[rows, onwards]
                trial = scaled[rows] @ W[onwards].T
                trial += C
                np.maximum(trial, self._B[rows, onwards], out=trial)
                _add_symmetric_product(product, trial, W, rows)
                trial -= C
                trial *= THETA
                C += trial
            return product

        blocks = list(_blocks(len(W)))
        halves = [blocks[0::4] + blocks[3::4], blocks[1::4] + blocks[2::4]]
        products = in_threads(update, halves if len(W) >= THREADED_NODES else [blocks])
        return np.asarray(sum(products) * self._inverse)

    def _nearly_feasible(self) -> Vectors:
        """V, with each row moved by half a Polyak step against its negative inner products.

        The checker's repair pays for a row's worst entry, which this cuts a hundredfold.
        """
        V, weights = self._ascent.vectors, self._lengths**2
        for _ in range(FEASIBILITY_SWEEPS):
            weighted, push = V * weights, np.zeros_like(V)
            for rows, onwards in _blocks(len(V)):
                _add_symmetric_product(
                    push, np.maximum(1e-5 - V[rows] @ V[onwards].T, 0), weighted, rows
                )
            violation = -row_products(push, V)
            push += violation[:, None] * V
            V = unit_rows(V + (violation / (2 * row_products(push, push) + 1e-20))[:, None] * push)
        return V

    def _dual_point(self) -> tuple[Vectors, Vectors]:
        """Z ⪯ 0, and the eigenvectors that were taken out of it, the largest first."""
        Z = np.triu(self._C)
        Z += np.triu(Z, 1).T
        V = self._ascent.vectors
        diagonal = np.einsum("ii->i", Z)
        diagonal -= row_products(V, Z @ (V * self._lengths)) * self._inverse[:, 0]
        values, vectors = eigenpairs(Z)
        rising = (vectors[:, values > 0] * np.sqrt(values[values > 0]))[:, ::-1].copy()
        Z -= rising @ rising.T
        diagonal -= MARGIN * np.abs(values).max()
        return Z * self._roots * self._roots.T, rising

    def _widen(self, rising: Vectors) -> None:
        """Where V uses all its columns, add those along which the objective still rises."""
        V = self._ascent.vectors
        rank = V.shape[1]
        energies = eigvalsh(V.T @ V)
        added = rising[:, : min(rank, MAX_RANK - rank)] * self._inverse
        if added.size and energies[0] > 1e-3 * energies[-1]:
            self._ascent.restart(np.hstack([V, 0.1 * unit_rows(added)]))


def seconds_to_check(n: int) -> float:
    """A forecast of the time that a bound takes, for fitting it into a time limit."""
    return 12 * n**3 / FLOPS


def _squares(clusters: Clusters, scales: Vectors) -> float:
    return float((np.bincount(clusters.labels, scales) ** 2).sum())


def _blocks(n: int) -> Iterator[tuple[slice, slice]]:
    """Blocks of rows, each with the columns from its diagonal onwards."""
    return ((slice(start, start + BLOCK), slice(start, n)) for start in range(0, n, BLOCK))


def _add_symmetric_product(total: Vectors, block: Vectors, W: Vectors, rows: slice) -> None:
    """Add the share of MW that is due to one of `_blocks` of a symmetric M and to its mirror."""
    total[rows] += block @ W[rows.start :]
    total[rows.stop :] += block[:, BLOCK:].T @ W[rows]
