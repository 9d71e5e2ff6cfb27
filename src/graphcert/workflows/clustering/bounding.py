"""Choose how to bound the best partition: by cuts if they can get far, and else piece by piece."""

import math

import numpy as np

from graphcert._support.arrays import entry_rows
from graphcert._support.deadline import Deadline
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.points import Clusters
from graphcert.solvers.cluster_limit import best_resolution
from graphcert.solvers.leiden import Evolution, Objective
from graphcert.workflows.clustering.proving import Prover
from graphcert.workflows.clustering.tightening import TOL, tighten

# The work of branch and cut without a time limit, in about seconds.
DEFAULT_WORK = 10.0
# Cuts beat the other bounds only if the work pays for so many checks of the largest part.
AMPLE_CHECKS = 16
# On a graph of more than FEW_NODES, flows and the spectral bound get this much work after cuts.
FEW_NODES, SHORT_TURN = 400, 1.5
# Beyond the reach of cuts, the bound gets this share of a time limit. The search for labels gets
# the rest, or MAX_SEARCH_WORK if the limit is infinite.
BOUND_SHARE, MAX_SEARCH_WORK = 0.88, 600.0
# If more than this share of the nodes have an edge to another cluster, the clusters may be planted
# ones, so the tightening is tried first. It gets TIGHTENING_SHARE of a time limit.
MIXED, TIGHTENING_SHARE = 0.25, 0.25
# Its gap is narrow if it is below this share of what the labels lose.
NARROW = 0.05


def bound(prover: Prover) -> None:
    """Bound every partition, and look for better labels on the way."""
    request = prover.request
    if not request.cuts or request.solver is not None:
        tighten(prover)
        return
    # Loads the kernels, which a run that the closed form settles is spared.
    from graphcert.solvers.cuts.work import affordable_checks

    problem = BestPartitionProblem.like(prover.problem, max_clusters=request.n_clusters)
    seconds = request.deadline.seconds_left if request.deadline.is_set else DEFAULT_WORK
    checks = affordable_checks(problem, seconds)
    narrow = checks < AMPLE_CHECKS and _tightening_is_narrow(prover)
    if not prover.may_go_on():
        return
    if (checks >= AMPLE_CHECKS or (checks and narrow)) and _branch_and_cut(prover, problem):
        return
    if request.deadline.is_set or not narrow:
        _piecewise(prover, request.deadline.share(BOUND_SHARE))
    if request.deadline.is_set and prover.may_go_on():
        _search(prover)


def _branch_and_cut(prover: Prover, problem: BestPartitionProblem) -> bool:
    """Run it, and say whether it had the memory."""
    deadline = prover.request.deadline
    work = None if deadline.is_set else DEFAULT_WORK
    seconds = work or deadline.seconds_left
    # Where cuts are slow to converge, a short turn of the other bounds may do better.
    turn = min(SHORT_TURN, seconds / 8) if problem.graph.n_nodes > FEW_NODES else 0
    own = deadline.share(1 - turn / seconds) if turn else deadline
    if not prover.solve_best(problem, "branch-and-cut", own, work=work):
        return False
    if turn and prover.may_go_on():
        _piecewise(prover, deadline, work=turn)
    return True


def _tightening_is_narrow(prover: Prover) -> bool:
    """Bound the tightening with the clusters' own multiplier, which suits planted clusters."""
    problem, deadline, z = prover.problem, prover.request.deadline, prover.answer.clusters.labels
    tails = entry_rows(problem.adjacency)
    on_boundary = np.bincount(tails[z[tails] != z[problem.adjacency.indices]])
    if np.count_nonzero(on_boundary) <= MIXED * len(z):
        return False
    options = {"rounds": 3 if deadline.is_set else 1, "full_multiplier": False, "tol": TOL}
    upper = prover.solve("low-rank", deadline.share(TIGHTENING_SHARE), **options).bound
    return upper - prover.answer.value < NARROW * (problem.ceiling - prover.answer.value)


def _piecewise(prover: Prover, deadline: Deadline, work: float | None = None) -> None:
    problem = BestPartitionProblem.like(prover.problem, max_clusters=prover.request.n_clusters)
    if best_resolution(problem, prover.answer.clusters, prover.request.seed, deadline) is None:
        # The limit would not lower the bound, and without it the graph reduces further.
        problem = BestPartitionProblem.like(problem, max_clusters=None)
    known = prover.answer.solution
    to_beat = math.inf if known is None else known.bound
    prover.solve_best(problem, "piecewise", deadline, work=work, to_beat=to_beat)


def _search(prover: Prover) -> None:
    """Look for better labels for the rest of the time."""
    request, deadline = prover.request, prover.request.deadline
    objective, labels = Objective.of(prover.problem), prover.answer.clusters.labels
    search = Evolution.of(objective, labels, request.seed + 1, deadline, request.n_clusters)
    most = MAX_SEARCH_WORK if deadline.seconds_left == math.inf else math.inf
    try:
        while search.work < most and search.unit and not deadline.has_passed():
            search.advance(1.0)
    finally:
        prover.offer(Clusters(search.best.labels))
