"""Repair any masses m into a feasible point that loses little value.

Put g = m∘y and s = τd. Then Q_γ(mmᵀ) ⪰ 0 says that diag(V − s) − A ⪰ 0 on the nodes other than the
root, where V = Am/m. Conversely, V fixes the masses through (diag V − A) m = 0 at those nodes.
So the repair raises V until the first matrix is definite and solves the second for the masses.
They only fall, and fall more the further out they lie, as is right for a tail that is too heavy.
"""

from typing import Any

import numpy as np
from scipy.sparse import csgraph

from graphcert._support.arrays import Floats, Ints
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert.certificates.subgraph.elimination import bisect, margins, out_of_reach, z_matrix
from graphcert.certificates.subgraph.witnesses import RankOne, lower_bound
from graphcert.problems.subgraph import SubgraphProblem

# Lighter nodes are dropped, so that 1/m² cannot overflow.
LIGHTEST = 1e-100
# V is raised by λ/m^p. An error that is absolute, as a conic solver's, is mended best with p = 2,
# and one that is relative with p = 0.
POWERS = (0, 1, 2)


def root_alone(problem: SubgraphProblem) -> RankOne:
    """M = e_r e_rᵀ, which is always feasible."""
    m, y = np.zeros((2, problem.graph.n_nodes))
    m[problem.root_position] = 1
    return RankOne(m, y)


def branches(problem: SubgraphProblem, m: Floats) -> tuple[Ints, Ints]:
    """The other nodes that the root reaches through positive m, and the branch of each.

    A branch is a component of these nodes. Q_γ constrains each branch separately.
    """
    A, root = problem.graph.adjacency, problem.root_position
    nodes = np.setdiff1d(m.nonzero()[0], root)
    labels = csgraph.connected_components(A[nodes][:, nodes], directed=False)[1]
    at_root = np.isin(nodes, A.indices[A.indptr[root] : A.indptr[root + 1]])
    kept = np.isin(labels, labels[at_root])
    return nodes[kept], np.unique(labels[kept], return_inverse=True)[1]


def repaired_point(
    problem: SubgraphProblem, masses: Floats, deadline: Deadline = NO_DEADLINE
) -> RankOne:
    """The best of the repairs of masses ≥ 0 that passes the lower certificate."""
    points = _repairs(problem, masses, deadline)
    for point in points[:]:
        # Masses that underflowed can make their neighbours fail, so the repair runs twice.
        if lower_bound(problem, point) < 0:
            points += _repairs(problem, point.m, deadline)
    passed = [(value, point) for point in points if (value := lower_bound(problem, point)) >= 0]
    return max(passed, key=lambda pair: pair[0])[1] if passed else root_alone(problem)


def _repairs(problem: SubgraphProblem, masses: Floats, deadline: Deadline) -> list[RankOne]:
    A, root = problem.graph.adjacency, problem.root_position
    if deadline.has_passed() or not (np.isfinite(masses).all() and masses[root] > 0):
        return []
    m = masses / masses.max()
    m[m < LIGHTEST] = 0
    m[out_of_reach(problem)] = 0
    nodes, branch = branches(problem, m)
    if len(nodes) == 0 or m[root] == 0:
        return []
    rows, degrees = A[nodes], problem.graph.degrees[nodes]
    system = z_matrix(problem, rows[:, nodes])
    V, s, shrink = rows @ m / m[nodes], problem.tau * degrees, 1 - margins(degrees)
    from_root = m[root] * rows[:, [root]].toarray().ravel()

    def potential(raised: Floats) -> Floats:
        """g, which is positive on the branches that are feasible with this V."""
        return system.solve(shrink * raised - s, np.ones(len(nodes)))

    def point(kept: Floats, g: Floats) -> RankOne:
        new_m, y = np.zeros((2, len(m)))
        new_m[root], new_m[nodes] = m[root], np.where(kept > LIGHTEST**2, kept, 0)
        y[nodes] = g / np.maximum(kept, LIGHTEST**2)
        return RankOne(new_m, y)

    def feasible(raised: Floats) -> Any:
        return np.bincount(branch, ~(potential(raised) > 0)) == 0

    def repair(power: int) -> RankOne:
        weights = m[nodes] ** -power
        enough = np.full(branch.max() + 1, 2 * ((s + degrees) / weights).max())
        nothing = np.full_like(enough, 1e-17 * (V / weights).min())
        # The loss is in proportion to λ, so an excess of 0.1% adds as little to it.
        least = bisect(
            lambda extra: feasible(V + extra[branch] * weights), enough, nothing, 1e-3, deadline
        )
        raised = V + least[branch] * weights
        return point(system.solve(raised, from_root), potential(raised))

    if feasible(V).all():
        return [point(m[nodes], potential(V))]
    return [repair(power) for power in POWERS if not deadline.has_passed()]
