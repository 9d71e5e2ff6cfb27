"""Run a user's solver on one problem, and say what is wrong with the answer."""

import copy
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from graphcert.problems.problem import Problem
from graphcert.problems.solution import Bracket
from graphcert.testing.answers import Cause, SolverFault, checked_answer
from graphcert.testing.command import CommandError
from graphcert.testing.ctrl_c import never_swallowed
from graphcert.testing.grading import Grade, grade
from graphcert.testing.instances import source_code

UserSolver: TypeAlias = Callable[[Any], Any]


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    """A problem on which a solver fails.

    Attributes:
        detail: What went wrong, with the error and the allowance where there is an answer.
        snippet: Python that reproduces the failure, given the solver under its own name.
    """

    problem: Problem
    cause: Cause
    detail: str
    snippet: str

    def __str__(self) -> str:
        return f"{self.headline}\n\n{self.snippet}"

    __repr__ = __str__

    @property
    def headline(self) -> str:
        """The cause, the problem and the detail."""
        return f"{self.cause.capitalize()} on {self.problem!r}: {self.detail}"


@dataclass(frozen=True, eq=False)
class Trial:
    """One run of a solver.

    Attributes:
        seconds: The solver's own time.
        grade: The measurements of its answer, if it gave one.
        finding: What is wrong, if anything is.
    """

    problem: Problem
    seconds: float
    grade: Grade | None
    finding: Finding | None


@dataclass(frozen=True)
class Examiner:
    """A solver under test, with the settings by which it is judged."""

    solver: UserSolver
    tol: float
    factor: bool

    def examine(self, problem: Problem, optimum: Callable[[Problem, float], Bracket]) -> Trial:
        """Run the solver. `optimum` proves a bracket that is narrow enough for a tolerance."""
        lent = copy.deepcopy(problem)
        started = time.perf_counter()
        try:
            try:
                returned = self._run(lent)
            finally:
                seconds = time.perf_counter() - started
            _require_unchanged(problem, lent)
            answer = checked_answer(problem, returned, self.factor)
            measured = grade(answer, optimum(problem, self.tol), self.tol)
        except SolverFault as fault:
            return Trial(problem, seconds, None, self._finding(problem, fault.cause, str(fault)))
        if measured.fault is None:
            return Trial(problem, seconds, measured, None)
        cause, detail = measured.fault
        finding = self._finding(problem, cause, f"{detail} {answer.note}".strip())
        return Trial(problem, seconds, measured, finding)

    def _run(self, problem: Problem) -> Any:
        try:
            with never_swallowed():
                return self.solver(problem)
        except (SolverFault, CommandError):
            raise
        except (Exception, SystemExit) as error:
            wrote = "read-only" in str(error) or "cannot be changed" in str(error)
            cause: Cause = "changed input" if wrote else "exception"
            raise SolverFault(cause, f"it raised {error!r}.") from None

    def _finding(self, problem: Problem, cause: Cause, detail: str) -> Finding:
        name = getattr(self.solver, "__name__", "")
        name = name if name.isidentifier() else "my_solver"
        options = f"tol={self.tol!r}" + (", factor=True" if self.factor else "")
        snippet = (
            f"import graphcert as gc\n\n{source_code(problem)}\n"
            f"gc.testing.assert_solves({name}, problem, {options})"
        )
        return Finding(problem, cause, detail, snippet)


def _require_unchanged(problem: Problem, lent: Problem) -> None:
    if not np.array_equal(problem.graph.adjacency.toarray(), lent.graph.adjacency.toarray()):
        raise SolverFault("changed input", "it changed `problem.graph`.")
    for name, value in vars(lent).items():
        comparable = isinstance(value, np.ndarray | float) and hasattr(problem, name)
        if comparable and not np.array_equal(value, getattr(problem, name)):
            raise SolverFault("changed input", f"it changed `problem.{name}`.")
