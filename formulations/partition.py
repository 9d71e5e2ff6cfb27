"""The semidefinite tightening in CVXPY.

    maximise ⟨B,Y⟩  subject to  Y ⪰ 0,  diag Y = 1,  Y ≥ 0
    minimise tr D   subject to  D − B − Λ ⪰ 0,  D diagonal,  Λ ≥ 0

The checker's dual point is Z = B + Λ − D, which is minus the multiplier of Y ⪰ 0.
"""

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from graphcert.certificates.partition.checker import check
from graphcert.formulations.oracle import oracle_steps, require_small
from graphcert.problems.errors import InputError
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.solution import Bracket


@dataclass(frozen=True, eq=False)
class PartitionModel:
    """A CVXPY model of a `PartitionProblem`, to solve or to extend with constraints.

    Attributes:
        problem: The `cvxpy.Problem`.
        Y: Its n×n variable.
        semidefinite: The constraint Y ⪰ 0.
        unit: The objective is ⟨B,Y⟩/unit.
    """

    source: PartitionProblem
    problem: Any
    Y: Any
    semidefinite: Any
    unit: float

    def bracket(self) -> Bracket:
        """What the checker proves from the values that a solver left in the model."""
        if self.Y.value is None:
            raise InputError("The model has no values yet; solve `.problem` first.")
        return check(self.source, self.Y.value, -self.unit * self.semidefinite.dual_value)


def partition_model(problem: PartitionProblem, unit: float = 1.0) -> PartitionModel:
    """Build the model, with the objective measured in `unit`."""
    n = problem.graph.n_nodes
    Y = cp.Variable((n, n), symmetric=True, name="Y")
    semidefinite = Y >> 0
    constraints = [semidefinite, cp.diag(Y) == 1]
    if n > 1:
        constraints.append(cp.upper_tri(Y) >= 0)
    objective = cp.Maximize(cp.sum(cp.multiply(problem.B / unit, Y)))
    return PartitionModel(problem, cp.Problem(objective, constraints), Y, semidefinite, unit)


def scs(problem: PartitionProblem, goal: Goal) -> Steps:
    """Solve the model with SCS."""
    return _steps(problem, goal, "scs")


def clarabel(problem: PartitionProblem, goal: Goal) -> Steps:
    """Solve the model with Clarabel."""
    return _steps(problem, goal, "clarabel")


def _steps(problem: PartitionProblem, goal: Goal, solver: str) -> Steps:
    require_small(problem.graph.n_nodes, solver, "the solver 'alm' or 'low-rank'")
    if problem.total_weight == 0:
        # With no edges nothing beats leaving each node alone, and B may be 0.
        yield check(problem)
        return
    # The solvers' tolerances are partly absolute, so edge weights are brought to about 1.
    model = partition_model(problem, float(np.mean(problem.graph.adjacency.data)))
    yield from oracle_steps(model.problem, solver, goal, model.bracket)
