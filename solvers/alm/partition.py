"""The ALM for the semidefinite tightening: the same iteration, projecting on the PSD cone."""

from functools import partial

import numpy as np

from graphcert.certificates.merging import first_nodes, merged_dual, spread_dual, zero_where_apart
from graphcert.certificates.partition.checker import check
from graphcert.certificates.partition.primal import Factor
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import reordered
from graphcert.problems.solution import Bracket
from graphcert.solvers.alm.plain import ARRAYS, require_dense_memory
from graphcert.solvers.alm.splitting import Splitting, Step, iterate, warm_start


def alm(
    problem: PartitionProblem,
    goal: Goal,
    accelerate: bool = True,
    check_every: int | None = None,
) -> Steps:
    """Solve the tightening. Nodes that must link are merged, and pairs that cannot are held at 0.

    Args:
        accelerate: If False, keep μ fixed and do not extrapolate.
        check_every: Iterations between checks; by default 5, and more as the run goes on.
    """
    require_dense_memory(problem.graph.n_nodes, ARRAYS, 'Use solver="low-rank".')
    point, Z = yield from warm_start(problem, goal, check)
    merged = problem.merged
    if merged is not problem and point is not None:
        point = reordered(point, first_nodes(problem))
        Z = merged_dual(problem, Z) if isinstance(Z, np.ndarray) else None
    box = False, zero_where_apart(merged, np.ones(merged.B.shape)) > 0
    splitting = Splitting(merged.B, point, Z, semidefinite=True, accelerate=accelerate, box=box)
    yield from iterate(splitting, goal, partial(_check_step, problem), check_every)


def _check_step(problem: PartitionProblem, step: Step) -> Bracket:
    """The bracket of a step, whose Z ⪯ 0. Where X is near 0/1, its rounding is checked too."""
    groups = problem.constraints.groups(problem.graph.n_nodes)
    factor = Factor((step.vectors * np.sqrt(step.values))[groups])
    bracket = check(problem, factor, spread_dual(problem, step.Z), top_eigenvalue=0.0)
    if np.abs(step.X - np.round(step.X)).max() < 0.25:
        return bracket.tightened(check(problem, np.argmax(step.X > 0.5, axis=1)[groups]))
    return bracket
