"""The semidefinite tightening in CVXPY.

    maximise ⟨B,Y⟩  subject to  Y ⪰ 0,  diag Y = 1,  Y ≥ 0
    minimise tr D   subject to  D − B − Λ ⪰ 0,  D diagonal,  Λ ≥ 0

The checker's dual point is Z = B + Λ − D, which is minus the multiplier of Y ⪰ 0.

Nodes that must link add Y_ij = 1, and pairs that cannot add Y_ij = 0. The first leaves no Y ≻ 0,
which conic solvers need, so they are given the merged problem in its place.
"""

import cvxpy as cp
import numpy as np

from graphcert.certificates.merging import first_nodes, spread_dual, spread_point
from graphcert.certificates.partition.checker import check
from graphcert.formulations.oracle import Model, oracle_steps, require_small
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.solution import Bracket

FASTER = "the solver 'alm' or 'low-rank'"


def partition_model(problem: PartitionProblem, unit: float = 1.0) -> Model:
    """The model, with the objective ⟨B,Y⟩/unit."""
    n = problem.graph.n_nodes
    require_small(n, "scs", FASTER)
    Y = cp.Variable((n, n), symmetric=True, name="Y")
    semidefinite = Y >> 0
    constraints = [semidefinite, cp.diag(Y) == 1]
    if n > 1:
        constraints.append(cp.upper_tri(Y) >= 0)
    if problem.together is not None:
        first = first_nodes(problem)[problem.together]
        later = np.flatnonzero(first != np.arange(n))
        constraints.append(Y[first[later], later] == 1)
    if problem.apart is not None:
        constraints.append(Y[problem.apart[:, 0], problem.apart[:, 1]] == 0)
    objective = cp.Maximize(cp.sum(cp.multiply(problem.B / unit, Y)))
    model = cp.Problem(objective, constraints)
    return Model(model, Y, lambda: -unit * semidefinite.dual_value, problem)


def scs(problem: PartitionProblem, goal: Goal) -> Steps:
    """Solve the model with SCS."""
    return _steps(problem, goal, "scs")


def clarabel(problem: PartitionProblem, goal: Goal) -> Steps:
    """Solve the model with Clarabel."""
    return _steps(problem, goal, "clarabel")


def _steps(problem: PartitionProblem, goal: Goal, solver: str) -> Steps:
    require_small(problem.graph.n_nodes, solver, FASTER)
    if problem.total_weight == 0:
        # With no edges, one cluster for each node is optimal, and B may be 0.
        yield check(problem)
        return
    # The solvers' tolerances are partly absolute, so edge weights are brought to about 1.
    unit = problem.total_weight / problem.adjacency.nnz
    model = partition_model(problem.merged, unit)

    def checked() -> Bracket:
        Y, Z = spread_point(problem, model.Y.value), spread_dual(problem, model.dual_point())
        return check(problem, Y, Z)

    yield from oracle_steps(model.problem, solver, goal, checked)
