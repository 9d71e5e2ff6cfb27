"""A quick primal point for program (2): Y = UUᵀ, where row i of U holds node i's memberships.

If U ≥ 0 has no row longer than 1, Y is in the box and the objective is ⟨C,A⟩ − ⟨B − I, UUᵀ⟩. That
is not convex, but from good labels a few sweeps reach the true optimum of most planted graphs,
fractional or not. Whether they did is for the dual point to show. A node that a constraint names
stays wholly in its cluster.
"""

import numpy as np

from graphcert._support.arrays import Bools, Floats, Ints
from graphcert._support.compiled import kernel
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.points import Clusters, Gram, by_falling_size

MAX_SWEEPS = 200
# The change in a membership at which the sweeps end, for a proof and for a rough answer.
SETTLED, ROUGHLY_SETTLED = 1e-10, 1e-4


def memberships(
    problem: ClusteringProblem,
    clusters: Clusters,
    settled: float = SETTLED,
    deadline: Deadline = NO_DEADLINE,
) -> Clusters | Gram:
    """A local optimum near these clusters; a clustering if no membership is partial.

    Args:
        settled: The sweeps end when no membership changes by as much.
    """
    (S, rho), scale = problem.links, problem.scale
    # Where the links are the graph's edges, their weights need not be read.
    entries = S.data[:0] if problem.pair_weights is None else S.data
    prices = scale, scale * rho, 1 - problem.c_diagonal
    U = clusters.indicator.toarray()
    for _ in range(MAX_SWEEPS):
        change = _sweep(S.indptr, S.indices, entries, problem.held, U, *prices)
        if change < settled or deadline.has_passed():
            break
    U = U[:, U.max(axis=0) > 1e3 * SETTLED]
    if ((U > 0) & (U < 1)).any():
        return Gram(U)
    return Clusters(by_falling_size((U @ np.arange(1, U.shape[1] + 1)).astype(int) - 1))


@kernel
def _sweep(
    indptr: Ints,
    indices: Ints,
    entries: Floats,
    held: Bools,
    U: Floats,
    scale: float,
    crowding: float,
    own_price: float,
) -> float:
    """Give each row in turn its best value, and return the largest change.

    Row u gains 2gᵀu − own_price·‖u‖², where g = Σ_{j≠i} B_ij u_j and B = scale·S − crowding·J.
    """
    n, r = U.shape
    totals, g = np.zeros(r), np.zeros(r)
    for i in range(n):
        for m in range(r):
            totals[m] += U[i, m]
    change = 0.0
    for i in range(n):
        if held[i]:
            continue
        g[:] = 0
        for edge in range(indptr[i], indptr[i + 1]):
            j, entry = indices[edge], entries[edge] if len(entries) else 1.0
            for m in range(r):
                g[m] += entry * U[j, m]
        square = 0.0
        for m in range(r):
            g[m] = max(scale * g[m] - crowding * (totals[m] - U[i, m]), 0)
            square += g[m] * g[m]
        length = max(np.sqrt(square), own_price)
        if length > 0:
            for m in range(r):
                shift = g[m] / length - U[i, m]
                U[i, m] = g[m] / length
                totals[m] += shift
                change = max(change, abs(shift))
    return change
