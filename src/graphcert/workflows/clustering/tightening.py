"""Bound labels by the plain semidefinite tightening, for callers who ask for it."""

from typing import Any

from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.points import Clusters
from graphcert.solvers.leiden import Objective, polish, round_matrix, with_n_clusters
from graphcert.workflows.clustering.proving import Prover

# Enough for the tightening's gap to be shown to three digits.
TOL = 1e-4
# If the gap is below NEAR, the tightening may prove the labels. That attempt gets CLOSING_WORK.
NEAR, CLOSING_WORK = 1e-3, 4.0
# The ALM is the quicker solver up to ALM_NODES. Y is formed and rounded up to ROUNDING_NODES.
ALM_NODES, ROUNDING_NODES = 100, 3000
# The tightening's work without a time limit, which takes up to about eight seconds: the ALM's
# steps, and the sizes up to which the low-rank solver gets three rounds and a full multiplier.
ALM_STEPS, THREE_ROUNDS_NODES, FULL_MULTIPLIER_NODES = 10_000, 1300, 3500


def tighten(prover: Prover) -> None:
    """Solve the tightening, round its point, and close the bracket if it is narrow."""
    n, request = prover.problem.graph.n_nodes, prover.request
    solver = request.solver or ("alm" if n <= ALM_NODES else "low-rank")
    limited = request.solver is not None or request.deadline.is_set
    options = {} if limited else _default_budget(solver, n)
    prover.solve(solver, request.deadline, tol=TOL, **options)
    if not prover.may_go_on():
        return
    if _round(prover) or request.solver is not None:
        prover.try_closed_form()
    if request.solver is None and _may_close(prover):
        from graphcert.solvers.cuts.work import affordable_checks

        best = BestPartitionProblem.like(prover.problem, max_clusters=None)
        if affordable_checks(best, CLOSING_WORK):
            options = {"work": CLOSING_WORK, "cuts": False}
            prover.solve_best(best, "branch-and-cut", request.deadline, **options)


def _default_budget(solver: str, n: int) -> dict[str, Any]:
    if solver == "alm":
        return {"max_iterations": ALM_STEPS}
    rounds = 3 if n <= THREE_ROUNDS_NODES else 1
    return {"rounds": rounds, "full_multiplier": n <= FULL_MULTIPLIER_NODES}


def _may_close(prover: Prover) -> bool:
    """Whether the bound is near, and no fractional point is known to stand between."""
    _, value, solution, _ = prover.answer
    assert solution is not None
    scale = prover.problem.gap_scale(value, solution.bound)
    near = solution.bound - value < NEAR * scale and solution.value - value < 1e-9 * scale
    return near and prover.may_go_on()


def _round(prover: Prover) -> bool:
    """Round the solver's point, and say whether that gave better labels."""
    problem, solution = prover.problem, prover.answer.solution
    seed, n_clusters = prover.request.seed, prover.request.n_clusters
    assert solution is not None
    objective = Objective.of(problem)
    if isinstance(solution.primal, Clusters):
        if solution.value <= prover.answer.value:
            return False
        labels = polish(objective, solution.primal.labels, seed)
        if n_clusters is not None:
            labels = with_n_clusters(objective, labels, n_clusters, seed)
    elif problem.graph.n_nodes <= ROUNDING_NODES:
        labels = round_matrix(objective, solution.primal.matrix(), seed, n_clusters)
    else:
        return False
    return prover.offer(Clusters(labels))
