"""From a small gap to an exact proof that some clusters are the optimum of program (2)."""

import numpy as np

from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.nuclear.best_clustering import check as check_best
from graphcert.certificates.nuclear.block_dual import BlockDual
from graphcert.certificates.nuclear.strict import StrictDual, strict_bracket
from graphcert.certificates.nuclear.thinned import ThinnedDual, least_levels, thinned_bracket
from graphcert.problems.clustering import BestClusteringProblem, ClusteringProblem
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.points import Clusters, by_falling_size
from graphcert.problems.solution import Bracket, Solution
from graphcert.solvers.alm.splitting import Splitting
from graphcert.solvers.presolve.labels import guess_clusters, paying

# The share by which a strict dual point is kept inside its inequalities.
MARGIN = 1e-3
STRICT_STEPS, MOST_STRICT_NODES = 300, 12_000


def exact_proof(
    problem: ClusteringProblem, clusters: Clusters, solution: Solution, goal: Goal
) -> Bracket | None:
    """A proof that these very clusters are optimal, if the solution has one or leads to one.

    It holds beyond all rounding, so that `verify` calls the clusters optimal. A closed form that
    holds only with a tie is not enough.
    """
    dual = solution.dual
    if isinstance(solution.problem, BestClusteringProblem):
        return solution if _same(dual, clusters) else None
    if isinstance(dual, StrictDual | ThinnedDual) and _same(dual.clusters, clusters):
        return solution
    beaten = problem.clustering_objective(clusters) > solution.upper * (1 + 1e-12)
    if beaten or solution.status != "optimal":
        return None
    if problem.pair_weights is None:
        closed_form = certify_clustering(problem, clusters, goal.seed, deadline=goal.deadline)
        if closed_form.exact:
            return closed_form.bracket
        if isinstance(dual, BlockDual) or problem.graph.n_nodes > MOST_STRICT_NODES:
            return thinned_proof(problem, clusters, goal)
    return _strict_proof(problem, clusters, dual, goal)


def entry_margin(problem: ClusteringProblem) -> float:
    """How far inside its inequalities an entry of a strict dual point is kept."""
    return MARGIN * min(problem.weights) * problem.usual_weight


def thinned_proof(problem: ClusteringProblem, clusters: Clusters, goal: Goal) -> Bracket | None:
    """The closed form with the edges inside clusters thinned as far as they can be."""
    dual = ThinnedDual(clusters, least_levels(problem, clusters))
    return thinned_bracket(problem, dual, goal.seed, goal.deadline)


def best_clustering(problem: BestClusteringProblem, goal: Goal) -> Steps:
    """Search for clusters, and try the closed form on them."""
    start = check_best(problem, getattr(goal.warm_start, "primal", goal.warm_start)).primal
    clusters = paying(problem, guess_clusters(problem, goal.seed, start).labels)
    yield check_best(problem, clusters, clusters)


def _same(first: Clusters, second: Clusters) -> bool:
    return np.array_equal(by_falling_size(first.labels), by_falling_size(second.labels))


def _strict_proof(
    problem: ClusteringProblem, clusters: Clusters, dual: object, goal: Goal
) -> Bracket | None:
    """Seek a strict dual point, starting from `dual`.

    If Y* is also optimal for the less favourable B′ = (B − δU₀U₀ᵀ − δ′(2Y* − J))/(1 − δ), with dual
    point Z′, then δU₀U₀ᵀ + (1 − δ)Z′ has room δ in its norm and δ′ in its entries.
    """
    Y = clusters.matrix()
    pull = MARGIN * Y / np.maximum(Y.sum(axis=0), 1)
    harder = (problem.B - pull - entry_margin(problem) * (2 * Y - 1)) / (1 - MARGIN)
    splitting = Splitting(harder, clusters, dual, box=problem.box)
    for _ in range(STRICT_STEPS):
        step = splitting.step(exact=True)
        if step is None or goal.deadline.has_passed():
            break
        if proved := strict_bracket(problem, clusters, pull + (1 - MARGIN) * step.Z):
            return proved
    return None
