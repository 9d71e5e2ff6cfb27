"""A proved bracket on the slack form, which is the program that mirror descent solves.

    maximise ⟨C,M⟩ − ‖C‖s   subject to   M ⪰ 0,  M ≥ 0,  tr M = 1,  Q_γ(M) + sδD ⪰ 0.

The factor ‖C‖ makes δ free of the scale of C. Any M gives a lower bound with the least s that it
needs, and any Y ⪰ 0 with ⟨D,Y⟩ ≤ ‖C‖/δ gives the upper bound λ_max(C + P(Y)). The value is at
least the SDP's, and equal to it once δ is small enough.

Vectors here are over the nodes of `SubgraphProblem.connected`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import EPS, Floats, Sparse
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.eigen import norm_estimate
from graphcert.certificates.spectrum import (
    FAILURE_PROBABILITY,
    lanczos_estimates,
    largest_eigenvalue_bound,
    start_seed,
)
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.problems.subgraph_objective import arrays_of

# Up to here a Cholesky factorisation costs no more than the 400 Lanczos steps.
DENSE_SIZE = 500


class SlackBracket(NamedTuple):
    """lower ≤ the slack form's optimum ≤ upper, unless a random start failed."""

    lower: float
    upper: float
    failure_probability: float

    def tightened(self, other: "SlackBracket") -> "SlackBracket":
        return SlackBracket(
            max(self.lower, other.lower),
            min(self.upper, other.upper),
            self.failure_probability + other.failure_probability,
        )

    def details(self, delta: float) -> dict[str, float]:
        """The figures as they stand in `Bracket.details`."""
        return {"delta": delta, **{f"slack_{name}": end for name, end in self._asdict().items()}}


def objective_norm(problem: SubgraphProblem) -> float:
    """‖C‖ on the root's component, or 1 if C is zero there. On a large graph it is an estimate."""
    part = problem.connected
    if part.signal is not None:
        return float(part.signal @ part.signal) or 1.0
    return norm_estimate(lambda V: part.times_C(V), part.graph.n_nodes) or 1.0


def width(problem: SubgraphProblem, delta: float = 1.0) -> float:
    """ρ = max{1, τ(1 + d_max/d_r)}/δ ≥ ‖D^{-1/2} Q_γ(vvᵀ) D^{-1/2}‖/δ, for a unit v ≥ 0.

    Lemma 4.1 prints 2/δ, which fails when the root's degree is small.
    """
    part = problem.connected
    d = part.graph.degrees
    return max(1.0, part.tau * float(1 + d.max() / max(d[part.root_position], 1))) / delta


def by_degrees(part: SubgraphProblem, matrix: Sparse) -> Sparse:
    """D^{-1/2} matrix D^{-1/2}."""
    scale = np.maximum(part.graph.degrees, 1) ** -0.5
    scaled = matrix.copy()
    scaled.data *= np.repeat(scale, np.diff(matrix.indptr)) * scale[matrix.indices]
    return scaled


def slack_bracket(
    problem: SubgraphProblem,
    delta: float,
    masses: Floats,
    y: Floats,
    seed: int = 0,
    deadline: Deadline = NO_DEADLINE,
) -> SlackBracket:
    """The bounds from M = mmᵀ/mᵀm and from Y = yyᵀ, which is first made feasible."""
    part, norm = problem.connected, objective_norm(problem)
    n, d, rho = part.graph.n_nodes, part.graph.degrees, width(part)
    # Sums of n terms, each with a few roundings of its own.
    rounding = 4 * (n + 8) * EPS
    objective = arrays_of(part.objective).values()
    seed = start_seed(
        seed, part.graph, *objective, part.root_position, part.gamma, delta, masses, y
    )

    m = np.abs(masses) / np.linalg.norm(masses)
    G = by_degrees(part, part.Q(m, factored=True))
    s = (
        _top_bound(lambda V: -np.asarray(G @ V), n, rho, seed, deadline.share(1 / 2))
        + rounding * rho
    ) / delta
    lower = float(m @ part.times_C(m)) * (1 - rounding) - norm * s * (1 + rounding)

    # P ignores a constant added to y, so take the one that makes ⟨D,Y⟩ least.
    y = (y - d @ y / max(d.sum(), 1)) / math.sqrt(norm)
    y /= math.sqrt(max(1.0, delta * float(d @ y**2) * (1 + rounding)))
    P = part.P(y, factored=True)
    size = 1 + float(abs(P).sum(axis=1).max())
    top = _top_bound(lambda V: part.times_C(V) / norm + P @ V, n, size, seed, deadline)
    upper = norm * (top + rounding * size)
    return SlackBracket(lower, upper, 0.0 if n <= DENSE_SIZE else 2 * FAILURE_PROBABILITY)


def _top_bound(
    product: Callable[[Floats], Floats], n: int, depth: float, seed: int, deadline: Deadline
) -> float:
    """An upper bound on λ_max of an operator that is ⪰ −depth·I."""
    if n <= DENSE_SIZE:
        matrix = product(np.eye(n))
        return largest_eigenvalue_bound((matrix + matrix.T) / 2)
    for estimate in lanczos_estimates(lambda v: product(v) + depth * v, n, seed):
        upper = estimate.upper
        if deadline.has_passed():
            break
    return upper - depth
