"""The augmented Lagrangian method (ALM), written as its equations. `splitting` is its fast form.

Program (2) and its tightening both minimise g(X) − ⟨B,Y⟩ subject to X = Y, with Y in a box.

    program (2)    g is the nuclear norm         0 ≤ Y ≤ 1
    tightening     g is 0 if X ⪰ 0, else ∞       0 ≤ Y ≤ 1,  diag Y = 1

With a multiplier Z and a penalty μ > 0, the augmented Lagrangian is

    g(X) − ⟨B,Y⟩ + ⟨Z, Y − X⟩ + (μ/2) ‖Y − X‖².

A step minimises it over X, then over Y, and then updates Z. This alternating form is also called
ADMM. It converges for every μ, and for every relaxation ρ between 0 and 2.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.eigen import eigenpairs
from graphcert._support.memory import require_memory
from graphcert._support.validation import positive
from graphcert.certificates.nuclear.checker import check as check_nuclear
from graphcert.certificates.partition.checker import check as check_partition
from graphcert.problems.clustering import Box, ClusteringProblem
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.partition import PartitionProblem

__all__ = ["clip_to_box", "iterates", "nuclear_alm", "partition_alm", "shrink", "shrink_spectrum"]

# The n×n arrays alive at once in a checked step, the best bracket's among them.
ARRAYS = 16


def iterates(
    B: Floats,
    prox: Callable[[Floats, float], Floats],
    clip: Callable[[Floats], Floats],
    mu: float,
    rho: float = 1.0,
) -> Iterator[tuple[Floats, Floats]]:
    """Yield X and a dual point at each step. `prox(V, θ)` minimises θg(X) + ‖X − V‖²/2."""
    Y = Z = np.zeros_like(B)
    while True:
        X = prox(Y + Z / mu, 1 / mu)
        yield X, Z + mu * (Y - X)  # a subgradient of g at X, and so a dual point
        X_hat = rho * X + (1 - rho) * Y
        Y = clip(X_hat + (B - Z) / mu)
        Z = Z + mu * (Y - X_hat)


def shrink(values: Floats, theta: Floats | float) -> Floats:
    """Move each value towards 0 by θ, and stop at 0."""
    return np.asarray(np.sign(values) * np.maximum(np.abs(values) - theta, 0))


def shrink_spectrum(V: Floats, theta: float) -> Floats:
    """The proximal map of θ‖·‖_*."""
    values, vectors = eigenpairs(V)
    return (vectors * shrink(values, theta)) @ vectors.T


def positive_part(V: Floats, theta: float) -> Floats:
    """The nearest X ⪰ 0, which is the tightening's proximal map for every θ."""
    values, vectors = eigenpairs(V)
    return (vectors * np.maximum(values, 0)) @ vectors.T


def clip_to_box(V: Floats) -> Floats:
    return np.clip(V, 0, 1)


def clip_with_unit_diagonal(V: Floats) -> Floats:
    Y = np.clip(V, 0, 1)
    np.fill_diagonal(Y, 1)
    return Y


def default_mu(B: Floats) -> float:
    """The root mean square of B, which makes B/μ about as large as the box."""
    return float(np.linalg.norm(B)) / len(B) or 1.0


def nuclear_alm(
    problem: ClusteringProblem, goal: Goal, mu: float | None = None, steps: int = 5000
) -> Steps:
    """Solve program (2) with a fixed μ, and check each of at most `steps` steps."""
    for X, dual in _first_iterates(problem, shrink_spectrum, problem.box.clip, mu, steps):
        yield check_nuclear(problem, X, dual)


def partition_alm(
    problem: PartitionProblem, goal: Goal, mu: float | None = None, steps: int = 5000
) -> Steps:
    """Solve the tightening with a fixed μ, and check each of at most `steps` steps."""
    box = Box.of(problem.constraints, problem.graph.n_nodes)

    def clip(V: Floats) -> Floats:
        return box.clip(clip_with_unit_diagonal(V))

    for X, dual in _first_iterates(problem, positive_part, clip, mu, steps):
        yield check_partition(problem, X, dual)


def require_dense_memory(n: int, arrays: int, advice: str) -> None:
    """Refuse a dense solve that cannot fit."""
    require_memory(arrays * 8 * n * n, f"The dense ALM on {n:,} nodes", advice)


def _first_iterates(
    problem: ClusteringProblem | PartitionProblem,
    prox: Callable[[Floats, float], Floats],
    clip: Callable[[Floats], Floats],
    mu: float | None,
    steps: int,
) -> Iterator[tuple[Floats, Floats]]:
    require_dense_memory(problem.graph.n_nodes, ARRAYS, "Use the default solver.")
    mu = default_mu(problem.B) if mu is None else positive(mu, "mu")
    return islice(iterates(problem.B, prox, clip, mu), math.ceil(positive(steps, "steps")))
