"""The spectral bound of a piece, with paths and a multiplier of Y ≥ 0 on pairs of blocks.

Along any nodes from i to k, a partition has Σ Y_ab − Y_ik ≤ (the number of pairs) − 1. So an amount
u ≥ 0 can be moved from each pair of a path to (i, k), at the cost 2u for each pair but the first.
A path of one pair only adds u, since Y ≥ 0. With A′ the result, and F ≥ 0, let

    C_ij = A′_ij + (F[z_i,z_j] − ρ)(w_i v_j + v_i w_j)/2.

If D − C ⪰ 0, every partition has ⟨B,Y⟩ ≤ inside + costs + tr D.
"""

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Floats, Ints, Sparse
from graphcert._support.errors import InputError
from graphcert.proofs.format import unpacked
from graphcert.proofs.verify.arithmetic import UNDERFLOW, floats, moderate, rational, require, total
from graphcert.proofs.verify.conclusion import CHOLESKY, LANCZOS, Bound
from graphcert.proofs.verify.definite import Operator
from graphcert.proofs.verify.piece import Piece
from graphcert.proofs.verify.reader import Reader

PATH_NODES = 5


def spectral_bound(piece: Piece, reader: Reader, n_paths: int, n_blocks: int) -> Bound:
    """C is formed in floating point. Since |Y| ≤ 1, its errors add no more than their sizes."""
    n = piece.n
    paths = _below(reader.take("paths", PATH_NODES * n_paths), n).reshape(-1, PATH_NODES)
    u = moderate(reader.take("amounts", n_paths))
    z, D = _below(reader.take("blocks", n), n_blocks), moderate(reader.take("D", n))
    F = moderate(unpacked(reader.take("lift", n_blocks * (n_blocks + 1) // 2), n_blocks))
    require((u >= 0).all() and (F >= 0).all(), "a multiplier of the spectral bound is negative")
    entries = floats(piece.entries) if piece.entries.dtype == object else moderate(piece.entries)
    A, costs, size = _with_paths(piece, entries, paths, u)
    w, v, rho = floats(piece.w), floats(piece.v), float(floats(np.array([piece.rho]))[0])
    # Rounding keeps F − ρ at or above the float −ρ, which is all that Y ≥ 0 needs.
    G, K = _block_term(z, w, None if piece.v is piece.w else v, F - rho)
    # Any positive scales are valid. These are about the sizes of the rows, which suits Lanczos.
    scales = np.maximum(sum(np.bincount(x, np.abs(entries), n) for x in piece[:2]), np.abs(D))
    scales[scales < 2.0**-200] = 1
    M = Operator(1 / np.sqrt(scales), D, -A, G, -K)
    require(M.is_definite(), "D − C could not be shown to be positive semidefinite")
    terms = len(piece.entries) + PATH_NODES * n_paths + 8
    error = 2 * terms * rational(size) + 4 * piece.rho * piece.w.sum() * piece.v.sum()
    upper = piece.inside + rational(costs) + total(D) + rational(EPS) * error + rational(UNDERFLOW)
    return Bound(upper, LANCZOS if M.failure_probability else CHOLESKY, M.failure_probability)


def _below(values: Ints, limit: int) -> Ints:
    if ((values < 0) | (values >= limit)).any():
        raise InputError("A path or a block of the spectral bound is out of range.")
    return values.astype(np.int64)


def _with_paths(piece: Piece, A: Floats, paths: Ints, u: Floats) -> tuple[Sparse, float, float]:
    """A′, exactly symmetric; the paths' costs; and the sum of the sizes of the terms of A′."""
    n_pairs = np.count_nonzero(np.diff(paths, axis=1), axis=1)
    terms = [(piece.first, piece.second, A), (paths[:, 0], paths[:, -1], u)]
    for a, b in zip(paths.T, paths.T[1:], strict=False):
        taken = (a != b) & (n_pairs > 1)
        terms.append((a[taken], b[taken], -u[taken]))
    i, j, entries = map(np.concatenate, zip(*terms, strict=True))
    half = sparse.csr_array((entries, (i, j)), shape=(piece.n, piece.n))
    costs = 2 * float((u * np.maximum(n_pairs - 1, 0)).sum())
    return sparse.csr_array(half + half.T), costs, 2 * float(np.abs(entries).sum())


def _block_term(z: Ints, w: Floats, v: Floats | None, table: Floats) -> tuple[Sparse, Sparse]:
    """G and K with (GKGᵀ)_ij = table[z_i,z_j] (w_i v_j + v_i w_j)/2. None stands for v = w."""

    def by_block(weights: Floats) -> Sparse:
        return sparse.csr_array((weights, (np.arange(len(z)), z)), shape=(len(z), len(table)))

    if v is None:
        return by_block(w), sparse.csr_array(table)
    G = sparse.hstack([by_block(w), by_block(v)], format="csr")
    return sparse.csr_array(G), sparse.csr_array(np.kron(np.eye(2)[::-1] / 2, table))
