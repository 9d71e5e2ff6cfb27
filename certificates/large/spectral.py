"""The spectral bound, with B split between paths and an eigenvalue. It suits social graphs.

Every partition Y has three properties, and each gets multipliers.

Paths. If no pair on a path from i to k is cut, then i and k are together: 1 − Y_ik ≤ Σ (1 − Y_ab).
Sending an amount u ≥ 0 along it, as in the flow bound, moves u from each of its pairs to the pair
(i, k), and costs 2u for each pair beyond the first. A path of one pair says that Y_ik ≥ 0 instead,
and adds u there at no cost. Call A′ what becomes of A.

Y ≥ 0. The nodes fall into blocks z, and Λ_ij = F[z_i,z_j] (w_i v_j + v_i w_j)/2 for a small F ≥ 0.
With a block for each node that is any multiplier at all.

Y ⪰ 0 and diag Y = 1. For any diagonal D, and the diagonal S of the rows' sizes,

    ⟨B,Y⟩ ≤ costs + tr D + σ tr S,        σ = λ_max(S^-½ (A′ − ρ(wvᵀ + vwᵀ)/2 + Λ − D) S^-½).
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Floats, Ints, frozen
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.errors import InputError
from graphcert._support.threads import RowBlocks
from graphcert.certificates.closed_form.operators import top_eigenvalue_bound
from graphcert.certificates.closed_form.partition import objective_seed
from graphcert.certificates.large.piece import Piece, PieceBound, symmetric

# The nodes of a path. A shorter one repeats its last node.
PATH_NODES = 5
MAX_LANCZOS_STEPS, LANCZOS_STEPS_AT_A_TIME = 1500, 10
# A run keeps the best of several bounds on each piece, so each takes only a share of the risk.
MAX_ATTEMPTS = 1000
# The verifier needs a matrix that is definite by more than its own rounding.
ROOM_FOR_CHOLESKY, ROOM_FOR_LANCZOS = 1e-7, 1e-5


@dataclass(frozen=True, eq=False)
class SpectralDual:
    """The multipliers. In one that the checker returns, σ < 0.

    Attributes:
        paths, amounts: k×`PATH_NODES` nodes, and the u of each row.
        blocks, lift, diagonal: z, F and D.
    """

    paths: Ints
    amounts: Floats
    blocks: Ints
    lift: Floats
    diagonal: Floats


class BlockTerm:
    """Λ − ρ(wvᵀ + vwᵀ)/2, which is constant on pairs of blocks, up to the weights."""

    def __init__(self, piece: Piece, blocks: Ints, dtype: type = np.float64) -> None:
        def summing(weights: Floats) -> Any:
            columns = np.arange(len(piece) + 1)
            shape = int(blocks.max()) + 1, len(piece)
            return sparse.csc_array((weights.astype(dtype), blocks, columns), shape)

        self.out_sums = summing(piece.node_weights)
        directed = piece.in_weights is not piece.node_weights
        self.in_sums = summing(piece.in_weights) if directed else self.out_sums

    def product(self, table: Any, vectors: Any) -> Any:
        """Its product with the vectors, for `table` = F − ρ."""
        once = self.out_sums.T @ (table @ (self.in_sums @ vectors))
        if self.in_sums is self.out_sums:
            return once
        return (once + self.in_sums.T @ (table @ (self.out_sums @ vectors))) / 2


def row_sizes(piece: Piece) -> Floats:
    """S: the weight of the edges at each node, or that which is expected there if it is more."""
    w, v = piece.node_weights, piece.in_weights
    expected = piece.penalty * (w * v.sum() + v * w.sum()) / 2
    # At a high resolution, Λ cancels all but about as much as there is of the edges.
    expected *= min(1, piece.degrees.sum() / max(expected.sum(), 1e-300))
    sizes = np.maximum(piece.degrees, expected)
    return np.asarray(np.maximum(sizes, 1e-9 * sizes.max() or 1))


def spectral_bound(
    piece: Piece,
    dual: SpectralDual,
    seed: int = 0,
    accuracy: float = 1e-3,
    deadline: Deadline = NO_DEADLINE,
    max_steps: int = MAX_LANCZOS_STEPS,
) -> PieceBound:
    """Shift D until σ < 0, and give the bound that it then proves.

    Args:
        accuracy: Lanczos stops once it has σ within this. Its steps grow as 1/√accuracy.
        deadline, max_steps: When Lanczos settles for the bound that it has.
    """
    n, dual = len(piece), _validated(piece, dual)
    matrix, costs, moved = _with_paths(piece, dual)
    blocks, table = BlockTerm(piece, dual.blocks), dual.lift - piece.penalty
    S, D, rows = row_sizes(piece), dual.diagonal, RowBlocks(matrix)
    inverse, scaled_D = 1 / np.sqrt(S)[:, None], (D / S)[:, None]

    def operator(vectors: Floats) -> Floats:
        x = inverse * vectors
        return np.asarray(inverse * (rows @ x + blocks.product(table, x)) - scaled_D * vectors)

    inputs = piece.rows, piece.groups, *dual.paths.T, dual.amounts, dual.blocks, dual.lift, D
    shift, risk = top_eigenvalue_bound(
        operator,
        n,
        partial(objective_seed, seed, piece.problem, *inputs),
        attempts=MAX_ATTEMPTS,
        accuracy=accuracy,
        deadline=deadline,
        max_steps=max_steps,
        every=LANCZOS_STEPS_AT_A_TIME,
    )
    shift += ROOM_FOR_LANCZOS if risk else ROOM_FOR_CHOLESKY
    D = D + shift * S
    lifted = float(blocks.out_sums.sum(axis=1) @ dual.lift @ blocks.in_sums.sum(axis=1))
    terms = 4 * piece.problem.graph.n_nodes + PATH_NODES * len(dual.paths) + 16
    error = 2 * terms * EPS * (moved + lifted + float(np.abs(D).sum())) + 2 * piece.rounding
    upper = piece.inside + costs + float(D.sum()) + error
    return PieceBound(upper, replace(dual, diagonal=frozen(D)), risk)


def _with_paths(piece: Piece, dual: SpectralDual) -> tuple[Any, float, float]:
    """A′, the paths' costs, and the sum of the sizes of all changes to A."""
    u, tails, heads = dual.amounts, dual.paths[:, :-1], dual.paths[:, 1:]
    steps = tails != heads
    counts = steps.sum(axis=1)
    path, place = np.nonzero(steps & (counts > 1)[:, None])
    i, j, weights = piece.edges
    first = np.concatenate([i, dual.paths[:, 0], tails[path, place]])
    second = np.concatenate([j, dual.paths[:, -1], heads[path, place]])
    matrix = symmetric(len(piece), first, second, np.concatenate([weights, u, -u[path]]))
    return matrix, 2 * float(u @ np.maximum(counts - 1, 0)), 2 * float(u @ (counts + 1))


def _validated(piece: Piece, dual: SpectralDual) -> SpectralDual:
    n, size = len(piece), len(dual.lift)
    paths, u, z, F, D = dual.paths, dual.amounts, dual.blocks, dual.lift, dual.diagonal
    shapes = paths.shape, u.shape, z.shape, F.shape, D.shape
    if shapes != ((len(u), PATH_NODES), (len(u),), (n,), (size, size), (n,)):
        raise InputError("The arrays of the spectral bound do not have the sizes of this piece.")
    if paths.min(initial=0) < 0 or paths.max(initial=0) >= n or z.min() < 0 or z.max() != size - 1:
        raise InputError("A path or a block of the spectral bound is out of range.")
    if not all(float(np.abs(values).max(initial=0)) < 1e150 for values in (u, F, D)):
        raise InputError("The multipliers of the spectral bound must be finite and moderate.")
    if u.min(initial=0) < 0 or F.min() < 0 or not np.array_equal(F, F.T):
        raise InputError("The amounts and F may not be negative, and F must be symmetric.")
    return dual
