"""Try to solve program (2) without the ALM: guess the optimum, and fit a dual point to the guess.

This settles most planted graphs for the price of a few matrix products. Where it does not, the
guess and the dual point are a good start for the ALM.
"""

from collections.abc import Generator

import numpy as np

from graphcert._support.arrays import Floats
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.nuclear.checker import check
from graphcert.certificates.nuclear.strict import strict_bracket
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.goal import Goal
from graphcert.problems.points import Clusters, Gram
from graphcert.problems.solution import Bracket
from graphcert.solvers.presolve.dual_fit import DualFit
from graphcert.solvers.presolve.exact import entry_margin, thinned_proof
from graphcert.solvers.presolve.memberships import ROUGHLY_SETTLED, SETTLED, memberships

# Up to this size the closed form is skipped. A fitted dual point costs about the same there, and
# passes more often.
CLOSED_FORM_NODES = 1500
# The n×n arrays alive at once in `guess_and_fit`.
FIT_ARRAYS = 7
FIT_ROUNDS = 3
# The power method's estimate of ‖W‖ runs a few per cent low.
PROMISING_NORM = 0.96
# A rank above this share of n counts as high, and a tolerance of at least this as rough.
HIGH_RANK, ROUGH_TOL = 0.03, 1e-2


def is_high_rank(rank: int, n: int) -> bool:
    return rank > max(HIGH_RANK * n, 10)


def closed_form_proof(problem: ClusteringProblem, clusters: Clusters, goal: Goal) -> Bracket | None:
    """On a large graph, try the certificates that need no n×n array."""
    if problem.graph.n_nodes <= CLOSED_FORM_NODES or problem.pair_weights is not None:
        return None
    plain = certify_clustering(problem, clusters, goal.seed, deadline=goal.deadline).bracket
    return plain or thinned_proof(problem, clusters, goal)


def guess_and_fit(
    problem: ClusteringProblem, goal: Goal, clusters: Clusters
) -> Generator[Bracket | None, None, tuple[Clusters | Gram, Floats | None]]:
    """Yield the brackets of a guess near these clusters, and of a dual point fitted to it.

    Returns:
        The guess and the dual point Z, or None for Z if the guess is proved to be optimal.
    """
    n = problem.graph.n_nodes
    rough = goal.tol >= ROUGH_TOL
    point = memberships(problem, clusters, ROUGHLY_SETTLED if rough else SETTLED, goal.deadline)
    yield (guess := check(problem, point))
    if rough and isinstance(point, Gram) and is_high_rank(point.factor.shape[1], n):
        # The fit would cost as much as the ALM's steps to a rough tolerance, and seldom succeeds.
        return point, np.zeros((n, n))

    # Scaling Z by 1/(1 + δ) costs up to about δ⟨C,A⟩ of the bound.
    allowance = goal.tol * problem.gap_scale(guess.lower, guess.upper) / problem.constant / 4
    if isinstance(point, Clusters):
        margin = entry_margin(problem)
        fit = DualFit(problem.B, point.indicator.toarray(), margin, problem.box.fixed)
        accuracy = margin * point.sizes.min(initial=n) / 4
    else:
        fit, accuracy = DualFit(problem.B, point.factor, 0.0, problem.box.fixed), allowance / 2
    norm = np.inf
    for _ in range(FIT_ROUNDS + 1):
        if not fit.balance(3e-2, goal.deadline):
            return point, np.zeros((n, n))
        norm, last_norm = fit.flatten(PROMISING_NORM), norm
        if norm <= PROMISING_NORM or norm > 0.9 * last_norm:
            break
        yield None
    if norm < 1 and fit.balance(accuracy, goal.deadline):
        if isinstance(point, Gram):
            yield check(problem, point, fit.Z, dual_norm=1 + allowance)
        elif proved := strict_bracket(problem, point, fit.Z):
            yield proved
            return point, None
    return point, fit.Z
