"""Algorithm 1 of the clustering supplement, for study. It ends near the optimum of program (2).

    Y ← clip(threshold the singular values of A − S + M/μ by 1/μ, 0, 1)
    S ← threshold the entries of A − Y + M/μ by C/μ²
    M ← M + μ(A − Y − S)

It has two typos: C/μ² should be C/μ, and μ should grow by α at each step. Even when they are
mended the first line is an approximation, since clipping after thresholding is not the proximal
map of their sum. The supplement leaves μ₀, α and the stopping rule open, so the defaults here are
the best that we found. The iterates go through the checker like any others.
"""

import numpy as np

from graphcert._support.errors import InputError
from graphcert._support.validation import positive
from graphcert.certificates.nuclear.checker import check
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.goal import Goal, Steps
from graphcert.solvers.alm.plain import shrink

# The usual inexact ALM for robust PCA starts at μ₀ = 1.25/‖A‖ and stops at this relative residual.
FIRST_MU, RESIDUAL = 1.25, 1e-7
# On four planted graphs and the karate club, 1.5 ended up to 6% above the optimum, 1.1 up to 0.13%,
# and 1.05 or less up to 0.05%. The number of steps grows as 1/log α.
ALPHA = 1.02
MAX_STEPS = 1000
CHECK_EVERY = 10


def as_printed(problem: ClusteringProblem, goal: Goal, mu: float = 1.0) -> Steps:
    """The algorithm exactly as printed.

    Args:
        mu: μ, which never changes. The threshold C/μ² turns the weights into C/μ, so only μ = 1
            aims at the program that was posed.
    """
    return _steps(problem, positive(mu, "mu"), alpha=1.0, power=2)


def mended(
    problem: ClusteringProblem, goal: Goal, mu: float | None = None, alpha: float = ALPHA
) -> Steps:
    """The algorithm with both typos mended.

    Args:
        mu: μ₀, by default 1.25/‖A‖.
        alpha: The factor by which μ grows at each step. A large μ freezes the iterates, so a factor
            nearer to 1 is slower and more accurate.
    """
    if positive(alpha, "alpha") < 1:
        raise InputError(f"alpha is the factor by which mu grows, so it cannot be {alpha!r}.")
    first = FIRST_MU / float(np.linalg.norm(problem.A, 2)) if mu is None else positive(mu, "mu")
    return _steps(problem, first, alpha, power=1)


def _steps(problem: ClusteringProblem, mu: float, alpha: float, power: int) -> Steps:
    A, C = problem.A, problem.C
    S, M = np.zeros_like(A), np.zeros_like(A)
    small = RESIDUAL * np.linalg.norm(A)
    for k in range(1, MAX_STEPS + 1):
        U, sigma, Vt = np.linalg.svd(A - S + M / mu, hermitian=True)
        Y = problem.box.clip((U * shrink(sigma, 1 / mu)) @ Vt)
        S, last_S = shrink(A - Y + M / mu, C / mu**power), S
        residual = A - Y - S
        M = M + mu * residual
        # The residual can vanish while the iterates still move, which is too early to stop.
        done = k == MAX_STEPS or max(np.linalg.norm(residual), np.linalg.norm(S - last_S)) <= small
        if done or k % CHECK_EVERY == 0:
            # What the threshold removed, times μ, has norm at most 1 and so is a dual point.
            yield check(problem, Y, (U * np.minimum(mu * sigma, 1)) @ Vt)
        else:
            yield None
        if done:
            return
        mu *= alpha
