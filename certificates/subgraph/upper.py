"""Turn any dual point into an upper certificate.

Only y_i = √⟨L_ri,Y⟩ is kept of Y ⪰ 0. By the triangle inequality P(yyᵀ) ≤ P(Y) entry by entry, with
the same diagonal, so λ_max(C + P) does not rise.
"""

from typing import Any

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.sparse import csgraph

from graphcert._support.arrays import Floats
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert.certificates.subgraph.elimination import bisect, margins, out_of_reach, z_matrix
from graphcert.certificates.subgraph.lower import branches
from graphcert.certificates.subgraph.witnesses import (
    RankOne,
    UpperWitness,
    raise_weights,
    upper_bound,
)
from graphcert.problems.subgraph import SubgraphProblem

# The range of `upper_bound` for a general C, and ample for a signal.
LARGEST_Y, LEAST_WEIGHT = 1e75, 1e-99
# Up to here a general C gets some 45 Cholesky factorisations, and beyond only products.
DENSE_SIZE = 300
# The most products with C that a witness is given, and the signals that are tried in its place.
PRODUCTS, SIGNALS = 10, 3


def repaired_witness(
    problem: SubgraphProblem, y: Floats, deadline: Deadline = NO_DEADLINE
) -> UpperWitness:
    """The better of the witnesses for y ≥ 0 and for no constraint at all."""
    if problem.signal is not None:
        build = _scaled_witness
    else:
        build = _eigenvector_witness if len(problem.component) <= DENSE_SIZE else _product_witness
    on_component = np.zeros_like(y)
    witnesses = [build(problem, on_component.copy(), deadline)]
    on_component[problem.component] = y[problem.component]
    if 0 < on_component.max() < np.inf and not deadline.has_passed():
        witnesses.append(build(problem, on_component, deadline))
    return min(witnesses, key=lambda witness: upper_bound(problem, witness))


def matrix_witness(problem: SubgraphProblem, start: UpperWitness, bound: float) -> UpperWitness:
    """A witness for a general C, from one for a signal that is near Cw/√(wᵀCw).

    If (I − P(yyᵀ))w ≥ Cw/bound, then (C + bound·P)w ≤ bound·w. So w is raised until that holds.
    """
    A, rows, y, w = problem.graph.adjacency, problem.layers[0], start.y, start.w.copy()
    if not (0 < bound < np.inf and 0 < w.max() < np.inf):
        return UpperWitness(np.zeros_like(w), np.ones_like(w))
    w /= w.max()
    w[rows] = np.maximum(w[rows], max(w[w > 0].min(), LEAST_WEIGHT))
    for _ in range(PRODUCTS):
        before = w.copy()
        raise_weights(A.indptr, A.indices, problem.tau, problem.times_C(w) / bound, y, w, rows)
        witness = UpperWitness(y * np.sqrt(bound), w / w[rows].min())
        if np.array_equal(w, before) or upper_bound(problem, witness) <= bound:
            break
    return witness


def implied_dual(problem: SubgraphProblem, point: RankOne, value: float) -> Floats:
    """The y that would go with this point if it were optimal.

    On each branch it is a multiple of the point's own y, which Q_γ maps to nearly 0. Summing
    m_i ((C + P − value) m)_i = 0 over the branch leaves

        ½ m_r Σ_{j~r} m_j y_j² = Σ m_i ((C − value) m)_i.
    """
    A, root, m = problem.graph.adjacency, problem.root_position, point.masses
    nodes, branch = branches(problem, m)
    y = np.zeros_like(m)
    if len(nodes) == 0:
        return y
    pull = problem.times_C(m)
    surplus = np.bincount(branch, (m * (pull - value * m))[nodes])
    y[nodes] = point.y[nodes] / point.y.max()
    at_root = np.bincount(branch, (m[root] * A[[root]].toarray()[0] * m * y * y / 2)[nodes])
    y[nodes] *= np.sqrt(np.maximum(surplus, 0) / np.maximum(at_root, 1e-150))[branch]
    # A node without mass copies the nearest that has some.
    sources = np.append(nodes, root)
    nearest = csgraph.dijkstra(A, indices=sources, min_only=True, return_predecessors=True)[2]
    return np.where(nearest >= 0, y[np.maximum(nearest, 0)], 0)


def _scaled_witness(problem: SubgraphProblem, y: Floats, deadline: Deadline) -> UpperWitness:
    """The best multiple of y. The bound xᵀ(I − tP)⁻¹x is convex in t, with slope wᵀPw."""
    x, A = problem.reachable_signal, problem.graph.adjacency
    if len(far := out_of_reach(problem)):
        y = np.minimum(y, y[far].min())
    if not (x.any() and y.any()):
        return UpperWitness(np.zeros_like(x), x)
    y = y / y.max()
    P = problem.P(y, factored=True)
    losses, shrink = -P.diagonal(), 1 - margins(problem.graph.degrees)
    P.setdiag(0)
    P.eliminate_zeros()
    system = z_matrix(problem, P)
    # Without a source in every row, an indefinite block could go unseen.
    source = x / x.max() + 1e-100

    def weights(t: Any) -> Floats:
        return system.solve(shrink * (1 / t + losses), source)

    def still_falling(t: Any) -> bool:
        w = weights(t)
        if not (w.min() > 0 and w.max() < np.inf):
            return False
        w /= w.max()
        return bool(np.dot(w, P.dot(w) - losses * w) < 0)

    # Stepping back a little keeps clear of a pole, at which the best t often lies.
    t = bisect(still_falling, 1e-20, LARGEST_Y**2, 1e-9, deadline) * (1 - 1e-9)
    y, w = y * np.sqrt(t), weights(t) / t * x.max()
    raise_weights(A.indptr, A.indices, problem.tau, x, y, w, problem.layers[0])
    return UpperWitness(y, w)


def _product_witness(problem: SubgraphProblem, y: Floats, deadline: Deadline) -> UpperWitness:
    """For a large C: the power method if y is 0, and otherwise by way of the signal Cw/√(wᵀCw)."""
    x, rows = problem.first_signal, problem.component
    if not (x.any() and y.any()):
        w = np.zeros_like(y)
        w[rows] = 1
        for _ in range(PRODUCTS // 3):
            pull = problem.signal_at(w)
            # Keeping a little of the old w keeps it above 0.
            w = pull / (pull.max() or 1) + 1e-3 * w
        return UpperWitness(np.zeros_like(y), w / w[rows].min())
    for _ in range(SIGNALS):
        single = SubgraphProblem(problem.graph, x, root=problem.root, gamma=problem.gamma)
        witness = _scaled_witness(single, y, deadline)
        if deadline.has_passed() or not (0 < witness.w.max() < np.inf and witness.w.min() >= 0):
            break
        x = problem.signal_at(witness.w)
    return matrix_witness(problem, witness, 1.01 * float(x @ witness.w))


def _eigenvector_witness(problem: SubgraphProblem, y: Floats, deadline: Deadline) -> UpperWitness:
    """w = (λI − C − P)⁻¹1 for λ just above λ_max. An eigensolver would lose the small entries."""
    part, rows, y = problem.connected, problem.component, np.minimum(y, LARGEST_Y)
    P = part.P(y[rows], factored=True).toarray()
    np.fill_diagonal(P, P.diagonal() * (1 - margins(np.full(len(rows), float(len(rows))))))
    K = part.C + P
    w = np.zeros_like(y)
    w[rows] = 1

    def solves(bound: Any) -> bool:
        _, solution, failed = dposv(bound * np.eye(len(rows)) - K, np.full(len(rows), bound))
        if failed or not 0 < solution.max() * 1e-100 < solution.min():
            return False
        w[rows] = solution / solution.min()
        return True

    if (largest := K.sum(axis=1).max()) > 1e-200:
        bisect(solves, 2 * largest, 1e-200, 1e-11, deadline)
    return UpperWitness(y, w)
