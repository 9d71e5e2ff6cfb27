"""Keep the best labels and the best bound while `bounding` runs one solver after another.

Labels are certified only by evidence that `verify` would also accept as exact.
"""

import time
from typing import Any

from graphcert._support.deadline import Deadline
from graphcert._support.errors import TooLargeError
from graphcert._support.interrupts import finished
from graphcert._support.text import counted
from graphcert.certificates.closed_form.partition import certify_partition
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Solution
from graphcert.solvers.driver import solution_from_certificate
from graphcert.solvers.leiden import Objective
from graphcert.solvers.leiden.runs import Leiden
from graphcert.solving import solve
from graphcert.workflows.clustering.answer import TIME_RAN_OUT, Answer
from graphcert.workflows.clustering.request import Request

# Only a proof that the labels are exactly optimal gives a gap this small.
CLOSED = 1e-300
# A relative gap that rounding alone can explain.
TINY_GAP = 1e-8


class Prover:
    """The best labels for one problem and the best bound on it, as the work goes on.

    Attributes:
        answer: What stands so far. It is whole at every moment, in case of Ctrl-C.
    """

    def __init__(
        self, problem: PartitionProblem, clusters: Clusters, request: Request, value: float
    ) -> None:
        self.problem, self.request = problem, request
        self.answer = Answer(clusters, value)
        # How the last solver ended, and whether any ran out of time.
        self._status, self._timed_out = "", False

    def offer(self, clusters: Clusters) -> bool:
        """Take these labels if they are better, and say whether they were."""
        value = self.problem.objective(clusters)
        better = (
            value - self.answer.value > 2 * self.problem.rounding
            and self.problem.allows(clusters)
            and self.request.n_clusters in (None, clusters.n_clusters)
        )
        if better:
            self.answer = Answer(clusters, value, self.answer.solution)
        return better

    def try_closed_form(self) -> bool:
        """Whether the labels are certified, after trying their closed form."""
        started, (clusters, value, _, certified) = time.monotonic(), self.answer
        if certified:
            return True
        report = certify_partition(self.problem, clusters, self.request.seed)
        if report.bracket is not None:
            seconds, callback = time.monotonic() - started, self.request.callback
            name = (self.request.solver or "closed-form").lower()
            solution = solution_from_certificate(name, report.bracket, seconds, callback)
            self.answer = Answer(clusters, value, solution, report.exact)
        return report.exact

    def solve(self, solver: str, deadline: Deadline, **options: Any) -> Solution:
        """Solve the tightening, and keep its bound if that is the best so far."""
        return finished(lambda: self._run(self.problem, solver, deadline, **options), self._keep)

    def solve_best(
        self, problem: BestPartitionProblem, solver: str, deadline: Deadline, **options: Any
    ) -> bool:
        """Keep the solver's bound and any better labels, and say whether it had the memory."""

        def keep(solution: Solution) -> None:
            assert isinstance(solution.primal, Clusters)
            if _is_connected(problem, solution.primal):
                self.offer(solution.primal)
            self._keep(solution)

        try:
            finished(lambda: self._run(problem, solver, deadline, tol=CLOSED, **options), keep)
        except TooLargeError:
            # Other programs hold the memory. A weaker bound is better than losing the labels.
            return False
        return True

    def may_go_on(self) -> bool:
        """Whether more work is wanted. The first solver always runs, so that there is a bound."""
        if self.answer.certified or self._status == "interrupted":
            return False
        return not self._status or not self.request.deadline.has_passed()

    def caveats(self) -> list[str]:
        """What a reader should know about how the proof ended."""
        solution, request = self.answer.solution, self.request
        if self.answer.certified:
            return []
        timed_out = request.deadline.cut_short or self._timed_out
        caveats = [TIME_RAN_OUT] if timed_out else []
        if solution is not None:
            caveats += self._causes_of_the_gap(solution)
        elif request.bound:
            caveats.append("The run was stopped before a bound was proved.")
        return caveats

    def _causes_of_the_gap(self, solution: Solution) -> list[str]:
        value, count = self.answer.value, self.request.n_clusters
        tiny, causes = TINY_GAP * self.problem.gap_scale(value, value), []
        is_limited = "max_clusters" in solution.problem.parameters
        if is_limited and solution.value > value + tiny:
            return [
                "Fewer clusters, or disconnected ones, score more than these. The bound covers "
                "those too, so more time would not close the gap."
            ]
        if self._status in ("time_limit", "iteration_limit", "interrupted"):
            limit = "A longer time limit" if self.request.deadline.is_set else "A long time limit"
            may_close = "" if solution.solver in ("piecewise", "low-rank") else " and may close it"
            causes.append(f"{limit} would narrow the gap{may_close}.")
        elif solution.upper - value < tiny:
            causes.append("The gap is so small that rounding may hide a tie or a slight gain.")
        if count is not None and not is_limited:
            causes.append(
                "The bound covers any number of clusters, so part of the gap may be the price of "
                f"having exactly {counted(count, 'cluster')}."
            )
        return causes

    def _run(
        self, problem: PartitionProblem, solver: str, deadline: Deadline, **options: Any
    ) -> Solution:
        request = self.request
        options |= {"seed": request.seed, "callback": request.callback}
        time_limit, start = deadline.time_limit, self.answer.clusters
        return solve(problem, solver, time_limit=time_limit, warm_start=start, **options)

    def _keep(self, solution: Solution) -> Solution:
        self._status = solution.status
        self._timed_out |= solution.status == "time_limit"
        clusters, value, earlier, _ = self.answer
        # A closed form that rounding leaves in doubt may be narrower, but is harder to verify.
        margin = TINY_GAP * self.problem.gap_scale(value, value)
        if earlier is None or solution.bound < earlier.bound + margin:
            self.answer = Answer(clusters, value, solution, solution.proves_optimal(clusters))
        return solution


def _is_connected(problem: BestPartitionProblem, clusters: Clusters) -> bool:
    """Whether each cluster is. Only a limit on their number can make the best ones fall apart."""
    # The camps of a signed graph need not be connected.
    if problem.max_clusters is None or problem.graph.is_signed:
        return True
    pieces = Leiden.of(Objective.of(problem)).partition(clusters.labels)
    return pieces.n_clusters == len(clusters.sizes)
