"""Program (2) in CVXPY, as printed and in the linear form.

    primal:  minimise ‖Y‖_* + ‖C∘S‖₁  subject to  Y + S = A,  0 ≤ Y ≤ 1
    dual:    maximise ⟨C,A⟩ − Σ_ij (B − Z)₊  subject to  ‖Z‖ ≤ 1

B is c_A on the ones of A and −c_Ac on its zeros, times the pair's weight if it has one.
Constraints raise the floor of some entries to 1 and lower the ceiling of others to 0.
At the optimum Z is a subgradient of ‖·‖_* at Y.
"""

import cvxpy as cp
import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert.certificates.nuclear.checker import check
from graphcert.formulations.oracle import Model, oracle_steps, require_small
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.goal import Goal, Steps

FASTER = 'the ALM, solver="alm"'


def as_printed(problem: ClusteringProblem) -> Model:
    """The program as the paper states it."""
    n = problem.graph.n_nodes
    require_small(2 * n, "scs", FASTER)
    A, C, (least, most) = problem.A, problem.C, _limits(problem)
    Y, S = cp.Variable((n, n), name="Y"), cp.Variable((n, n), name="S")
    objective = cp.normNuc(Y) + cp.sum(cp.abs(cp.multiply(C, S)))
    split, floor, ceiling = Y + S == A, least <= Y, most >= Y

    def dual_point() -> Floats:
        # Stationarity in Y: Z + split − floor + ceiling = 0.
        return np.asarray(floor.dual_value - ceiling.dual_value - split.dual_value)

    return Model(
        cp.Problem(cp.Minimize(objective), [split, floor, ceiling]), Y, dual_point, problem
    )


def linear_form(problem: ClusteringProblem) -> Model:
    """A smaller model with the same optimum: Y = P − N with P, N ⪰ 0, and ‖Y‖_* = tr(P + N)."""
    n = problem.graph.n_nodes
    require_small(n, "scs", FASTER)
    B = problem.B
    P, N = cp.Variable((n, n), PSD=True, name="P"), cp.Variable((n, n), PSD=True, name="N")
    Y = P - N
    objective = problem.constant - cp.sum(cp.multiply(B, Y)) + cp.trace(P + N)
    upper = np.triu_indices(n)
    least, most = _limits(problem)
    floor, ceiling = Y[upper] >= least[upper], Y[upper] <= most[upper]

    def dual_point() -> Floats:
        # Each multiplier off the diagonal stands for two entries.
        multipliers = np.zeros((n, n))
        multipliers[upper] = floor.dual_value - ceiling.dual_value
        return B + (multipliers + multipliers.T) / 2

    return Model(cp.Problem(cp.Minimize(objective), [floor, ceiling]), Y, dual_point, problem)


def _limits(problem: ClusteringProblem) -> tuple[Floats, Floats]:
    """The floor and the ceiling of each entry."""
    zeros = np.zeros_like(problem.A)
    return zeros + problem.box.floor, zeros + problem.box.ceiling


def scs(problem: ClusteringProblem, goal: Goal, form: str = "linear") -> Steps:
    """Solve the "linear" or the "printed" form with SCS."""
    return _steps(problem, goal, form, "scs")


def clarabel(problem: ClusteringProblem, goal: Goal, form: str = "linear") -> Steps:
    """Solve the "linear" or the "printed" form with Clarabel."""
    return _steps(problem, goal, form, "clarabel")


def _steps(problem: ClusteringProblem, goal: Goal, form: str, solver: str) -> Steps:
    if form not in ("linear", "printed"):
        raise InputError(f'form must be "linear" or "printed", not {form!r}.')
    printed = form == "printed"
    require_small(problem.graph.n_nodes * (2 if printed else 1), solver, FASTER)
    model = as_printed(problem) if printed else linear_form(problem)
    return oracle_steps(
        model.problem, solver, goal, lambda: check(problem, model.Y.value, model.dual_point())
    )
