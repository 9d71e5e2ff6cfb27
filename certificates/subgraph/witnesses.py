"""The two certificates of the connected subgraph SDP. Both are sums and products over the edges.

Lower. Let m ≥ 0 and y_r = 0, and let every i ≠ r with m_i > 0 have y_i > 0 and

    Σ_{j~i} m_j (y_i − y_j) ≥ τ d_i m_i y_i.

The grounded Q_γ(mmᵀ) has no positive entry off its diagonal and maps y > 0 to a vector ≥ 0, so it
is ⪰ 0, and M = mmᵀ/mᵀm is feasible.

Upper. Let y_r = 0 and w > 0. If (I − P(yyᵀ))w ≥ x, that is

    (1 + τ d_i y_i²) w_i ≥ x_i + ½ Σ_{j~i} w_j (y_i − y_j)²,

then λ = xᵀw has (xxᵀ + λP)w ≤ λw and bounds the optimum (Collatz–Wielandt). Here w_i may be 0 where
y_j = y_i at every neighbour, since that row of P stands alone. For a general C the bound is the
largest ((C + P)w)_i / w_i.

Each test leaves room for its own rounding and underflow, so what passes also passes exactly.
"""

import math
from dataclasses import dataclass

import numpy as np

from graphcert._support.arrays import EPS, Floats, Ints, frozen
from graphcert._support.compiled import kernel
from graphcert.problems.points import require_matrix_memory
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.problems.subgraph_objective import Factored

# The least normal float64, which is 2⁵³ times the most that one underflow can lose.
TINY = float(np.finfo(np.float64).tiny)


@dataclass(frozen=True, eq=False)
class RankOne:
    """The point M = mmᵀ/mᵀm, and the y that proves it feasible. Both cover the whole graph."""

    m: Floats
    y: Floats

    def __post_init__(self) -> None:
        frozen(self.m), frozen(self.y)

    @property
    def masses(self) -> Floats:
        """√diag M."""
        scaled: Floats = self.m / self.m.max()
        return scaled / np.linalg.norm(scaled)

    def matrix(self) -> Floats:
        require_matrix_memory(len(self.m))
        return np.outer(self.masses, self.masses)


@dataclass(frozen=True, eq=False)
class UpperWitness:
    """A dual point and the w that proves its bound. Both cover the whole graph.

    The dual point is Y = upper·yyᵀ for a signal, and Y = yyᵀ for a general C.
    """

    y: Floats
    w: Floats

    def __post_init__(self) -> None:
        frozen(self.y), frozen(self.w)


def lower_bound(problem: SubgraphProblem, point: RankOne) -> float:
    """⟨C,M⟩ rounded down, or −∞ if the point fails the lower certificate."""
    A = problem.graph.adjacency
    if not _fit(problem, point.m, point.y) or not _is_feasible(
        A.indptr, A.indices, problem.root_position, problem.tau, point.m, point.y
    ):
        return -math.inf
    support = point.m.nonzero()[0]
    m = point.m[support] / point.m.max()
    if problem.signal is None:
        # An entry that underflowed must not count for more than it is.
        m[m < TINY] = 0
        whole = np.zeros_like(point.m)
        whole[support] = m
        total = m @ problem.times_C(whole)[support]
    else:
        total = (problem.signal[support] * m).sum() ** 2
    terms = 2 * len(m) + _factor_sizes(problem)[0] + 8
    return max(float(total / (m * m).sum()) * (1 - terms * EPS) - TINY, 0.0)


def upper_bound(problem: SubgraphProblem, witness: UpperWitness) -> float:
    """The bound that the witness proves, rounded up, or ∞ if it fails the upper certificate."""
    y, w = witness.y, witness.w
    if not _fit(problem, w, y):
        return math.inf
    if problem.signal is None:
        return _collatz_wielandt(problem.connected, y[problem.component], w[problem.component])
    A = problem.graph.adjacency
    return _proved_product(A.indptr, A.indices, problem.tau, problem.reachable_signal, y, w)


def _factor_sizes(problem: SubgraphProblem) -> tuple[int, float]:
    """For C = FFᵀ, the further terms in a product, and by how much F can magnify an underflow."""
    if problem.signal is not None or not isinstance(problem.objective, Factored):
        return 0, 1.0
    F = problem.objective.F
    return F.shape[1], 1 + F.shape[1] * math.ceil(F.max())


def _fit(problem: SubgraphProblem, vector: Floats, y: Floats) -> bool:
    shape = (problem.graph.n_nodes,)
    if not (vector.shape == y.shape == shape and vector.dtype == y.dtype == np.float64):
        return False
    return bool(y[problem.root_position] == 0)


@kernel
def _is_feasible(indptr: Ints, indices: Ints, root: int, tau: float, m: Floats, y: Floats) -> bool:
    """Mass off the root's component always fails, at the node there that has the least y."""
    for i in range(len(m)):
        if not (0 <= m[i] < math.inf and abs(y[i]) < math.inf):
            return False
        if i == root or m[i] == 0:
            continue
        degree = indptr[i + 1] - indptr[i]
        demand = tau * degree
        inflow, outflow = 0.0, demand * (m[i] * y[i])
        for k in range(indptr[i], indptr[i + 1]):
            flow = m[indices[k]] * (y[i] - y[indices[k]])
            if flow > 0:
                inflow += flow
            else:
                outflow -= flow
        # One TINY covers an underflow in every flow. `demand` magnifies the one in m_i y_i.
        needed = outflow * (1 + (degree + 8) * EPS) + TINY * (1 + demand)
        if not (y[i] > 0 and needed <= inflow < math.inf):
            return False
    return bool(m[root] > 0)


@kernel
def least_weight(
    indptr: Ints, indices: Ints, tau: float, x: Floats, y: Floats, w: Floats, i: int
) -> float:
    """A value of w_i from which on row i of the upper certificate surely holds."""
    gain = underflow = 0.0
    for k in range(indptr[i], indptr[i + 1]):
        step = abs(y[i] - y[indices[k]])
        if step != 0:
            gain += w[indices[k]] * step * step
            underflow += TINY * (1 + step)
    if underflow == 0 and (x[i] == 0 or y[i] == 0):
        return float(x[i])
    degree = indptr[i + 1] - indptr[i]
    diagonal = min(1 + tau * degree * y[i] * y[i], 1e308)
    return float((x[i] + 0.5 * gain + underflow) / diagonal * (1 + (degree + 8) * EPS) + TINY)


@kernel
def raise_weights(
    indptr: Ints, indices: Ints, tau: float, x: Floats, y: Floats, w: Floats, nodes: Ints
) -> None:
    """Raise w at those of `nodes` that fail the upper certificate, until none does or it gives up.

    Each rise overshoots by a part of itself, so that the neighbours' answers die out.
    """
    for _ in range(200):
        raised = False
        for i in nodes:
            least = least_weight(indptr, indices, tau, x, y, w, i)
            if w[i] < least:
                w[i] = least + 0.5 * (least - w[i])
                raised = True
        if not raised:
            return


@kernel
def _proved_product(
    indptr: Ints, indices: Ints, tau: float, x: Floats, y: Floats, w: Floats
) -> float:
    total, terms = 0.0, 0
    for i in range(len(x)):
        least = least_weight(indptr, indices, tau, x, y, w, i)
        if not (0 <= least <= w[i] < math.inf and abs(y[i]) < math.inf):
            return math.inf
        if x[i] > 0:
            total += x[i] * w[i]
            terms += 1
    return total * (1 + (terms + 2) * EPS) + TINY if terms else 0.0


def _collatz_wielandt(problem: SubgraphProblem, y: Floats, w: Floats) -> float:
    # In this range nothing below overflows, and all underflows together are less than TINY.
    if not (w.min() >= 1 and w.max() <= 1e100 and np.abs(y).max() <= 1e75):
        return math.inf
    pull, (terms, magnified) = problem.times_C(w), _factor_sizes(problem)
    # With w ≥ 1, only a product of two factors can underflow to 0.
    if not (pull.any() or y.any() or magnified > 1):
        return 0.0
    P = problem.P(y, factored=True)
    losses = -P.diagonal()
    P.setdiag(0)
    rounding = (len(w) + terms + 8) * EPS
    gains = (pull + P @ w + TINY * magnified * (1 + w.sum())) / w
    bound = gains * (1 + rounding) - losses * (1 - rounding) + TINY * (1 + problem.tau * len(w))
    return math.nextafter(float(bound.max()), math.inf)
