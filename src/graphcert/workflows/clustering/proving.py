"""Prove what can be proved about proposed labels: by the closed form, then by cuts and branching.

Labels are certified only by evidence that `verify` would also accept as exact. A graph that is too
large for cuts is bounded piece by piece, by flows or by the spectral bound. Callers who ask for it
get the bound of the plain semidefinite tightening.
"""

import math
import time
from typing import Any

import numpy as np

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
from graphcert.solvers.leiden import Evolution, Objective, polish, round_matrix, with_n_clusters
from graphcert.solvers.leiden.runs import Leiden
from graphcert.solving import solve
from graphcert.workflows.clustering.answer import TIME_RAN_OUT, Answer
from graphcert.workflows.clustering.request import Request

# The work of branch and cut without a time limit, in about seconds.
DEFAULT_WORK = 10.0
# Cuts beat the other bounds only with several times the work that their first useful bound takes.
CUTS_HEADROOM = 4
# Above so many nodes, the other bounds get this much work after cuts that have not closed.
FEW_NODES, SHORT_TURN = 400, 1.5
# Beyond the reach of cuts, the bound gets this share of a time limit. The search for labels gets
# the rest, or so much work if the limit is infinite.
BOUND_SHARE, MAX_SEARCH_WORK = 0.88, 600.0
# Where more than the first share of the nodes have an edge to another cluster, the tightening gets
# the second share of the time. A gap below the third share of what is at stake is then plenty.
MIXED, TIGHTENING_SHARE, PLENTY = 0.25, 0.25, 0.05
# Only a proof that the labels are exactly optimal gives a gap this small.
CLOSED = 1e-300
TINY_GAP = 1e-8
# Enough for the tightening's gap to be shown to three digits.
TOL = 1e-4
# Labels within this gap of the tightening are worth trying to prove by it, with this much work.
NEAR, CLOSING_WORK = 1e-3, 4.0
# Up to the first size the ALM is the quicker solver; up to the second Y is formed and rounded.
ALM_NODES, ROUNDING_NODES = 100, 3000
# The tightening's work without a time limit, which takes up to about eight seconds: the ALM's
# steps, and the sizes up to which the low-rank solver gets three rounds and a full multiplier.
ALM_STEPS, THREE_ROUNDS_NODES, FULL_MULTIPLIER_NODES = 10_000, 1300, 3500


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
        # How the last solver ended.
        self._status = ""

    def offer(self, clusters: Clusters) -> bool:
        """Take these labels if they are better, and say whether they were."""
        value = self.problem.objective(clusters)
        better = value - self.answer.value > 2 * self.problem.rounding
        better = better and self.problem.allows(clusters)
        if better := better and self.request.n_clusters in (None, len(clusters.sizes)):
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

    def bound(self) -> None:
        """Bound every partition, and look for better labels on the way."""
        request = self.request
        if request.cuts and request.solver is None:
            self._bound_the_best_partition()
        else:
            self._tighten()

    def caveats(self) -> list[str]:
        """What a reader should know about how the proof ended."""
        solution, request = self.answer.solution, self.request
        if self.answer.certified:
            return []
        timed_out = request.deadline.cut_short or self._status == "time_limit"
        caveats = [TIME_RAN_OUT] if timed_out else []
        if solution is None:
            return caveats + ["The run was stopped before a bound was proved."] * request.bound
        return caveats + self._causes_of_the_gap(solution)

    def _causes_of_the_gap(self, solution: Solution) -> list[str]:
        value, count = self.answer.value, self.request.n_clusters
        tiny, causes = TINY_GAP * self.problem.gap_scale(value, value), []
        exact = getattr(solution.problem, "max_clusters", None) is not None
        if count is not None and exact and solution.value > value + tiny:
            return [
                "Fewer clusters, or disconnected ones, score more than these. The bound covers "
                "those too, so more time would not close the gap."
            ]
        if self._status in ("time_limit", "iteration_limit", "interrupted"):
            may_close = " and may close it" * (solution.solver != "piecewise")
            causes.append(f"More time, as a time limit, would narrow the gap{may_close}.")
        elif solution.upper - value < tiny:
            causes.append("The gap is so small that rounding may hide a tie or a slight gain.")
        if count is not None and not exact:
            causes.append(
                "The bound covers any number of clusters, so part of the gap may be the price of "
                f"having exactly {counted(count, 'cluster')}."
            )
        return causes

    def _bound_the_best_partition(self) -> None:
        """By cuts if they can get far in the time, and piece by piece if not."""
        # Loads the kernels, which a run that the closed form settles is spared.
        from graphcert.solvers.cuts.work import is_within_reach

        deadline = self.request.deadline
        problem = BestPartitionProblem.like(self.problem, max_clusters=self.request.n_clusters)
        work = None if deadline.is_set else DEFAULT_WORK
        seconds = work or deadline.seconds_left
        # Where cuts are slow to converge, a short turn of the other bounds may do better.
        turn = min(SHORT_TURN, seconds / 8) * (problem.graph.n_nodes > FEW_NODES)
        own = deadline.share(1 - turn / seconds) if turn else deadline
        within_reach = is_within_reach(problem, seconds / CUTS_HEADROOM)
        if not (within_reach and self._solve_best(problem, "branch-and-cut", own, work=work)):
            self._bound_a_large_graph()
        elif turn and self._may_go_on():
            self._solve_piecewise(deadline, work=turn)

    def _bound_a_large_graph(self) -> None:
        deadline = self.request.deadline
        if _boundary_share(self.problem, self.answer.clusters) > MIXED:
            # The clusters' own multiplier is quick, and on planted clusters it is the best one.
            options = {"rounds": 3 if deadline.is_set else 1, "full_multiplier": False, "tol": TOL}
            own = deadline.share(TIGHTENING_SHARE)
            finished(lambda: self._solve(self.problem, "low-rank", own, **options), self._keep)
            _, value, solution, _ = self.answer
            assert solution is not None
            plenty = solution.bound - value < PLENTY * (self.problem.ceiling - value)
            if not self._may_go_on() or (plenty and not deadline.is_set):
                return
        self._solve_piecewise(deadline.share(BOUND_SHARE))
        if deadline.is_set and self._may_go_on():
            self._search(deadline)

    def _solve_piecewise(self, deadline: Deadline, work: float | None = None) -> None:
        problem, known = (
            BestPartitionProblem.like(self.problem, max_clusters=None),
            self.answer.solution,
        )
        to_beat = math.inf if known is None else known.bound
        self._solve_best(problem, "piecewise", deadline, work=work, to_beat=to_beat)

    def _search(self, deadline: Deadline) -> None:
        """Look for better labels for the rest of the time."""
        objective, labels = Objective.of(self.problem), self.answer.clusters.labels
        search = Evolution.of(
            objective, labels, self.request.seed + 1, deadline, self.request.n_clusters
        )
        most = MAX_SEARCH_WORK if deadline.seconds_left == math.inf else math.inf
        try:
            while search.work < most and search.unit and not deadline.has_passed():
                search.advance(1.0)
        finally:
            self.offer(Clusters(search.best.labels))

    def _solve_best(
        self, problem: BestPartitionProblem, solver: str, deadline: Deadline, **options: Any
    ) -> bool:
        """Keep the solver's bound and any better labels, and say whether it had the memory."""

        def keep(solution: Solution) -> None:
            assert isinstance(solution.primal, Clusters)
            if _is_connected(problem, solution.primal):
                self.offer(solution.primal)
            self._keep(solution)

        try:
            finished(lambda: self._solve(problem, solver, deadline, tol=CLOSED, **options), keep)
        except TooLargeError:
            # Other programs hold the memory. A weaker bound is better than losing the labels.
            return False
        return True

    def _tighten(self) -> None:
        """Solve the tightening, round its point, and close the bracket if it is narrow."""
        n, request = self.problem.graph.n_nodes, self.request
        solver = request.solver or ("alm" if n <= ALM_NODES else "low-rank")
        limited = request.solver is not None or request.deadline.is_set
        options = {} if limited else _default_budget(solver, n)
        finished(
            lambda: self._solve(self.problem, solver, request.deadline, tol=TOL, **options),
            self._keep,
        )
        if not self._may_go_on():
            return
        if self._round() or request.solver is not None:
            self.try_closed_form()
        if request.solver is None and self._may_close():
            from graphcert.solvers.cuts.work import is_within_reach

            best = BestPartitionProblem.like(self.problem, max_clusters=None)
            if is_within_reach(best, CLOSING_WORK):
                options = {"work": CLOSING_WORK, "cuts": False}
                self._solve_best(best, "branch-and-cut", request.deadline, **options)

    def _solve(
        self, problem: PartitionProblem, solver: str, deadline: Deadline, **options: Any
    ) -> Solution:
        request = self.request
        options |= {"seed": request.seed, "callback": request.callback}
        time_limit, start = deadline.time_limit, self.answer.clusters
        return solve(problem, solver, time_limit=time_limit, warm_start=start, **options)

    def _keep(self, solution: Solution) -> None:
        self._status = solution.status
        clusters, value, earlier, _ = self.answer
        # A closed form that rounding leaves in doubt may be narrower, but is harder to verify.
        margin = TINY_GAP * self.problem.gap_scale(value, value)
        if earlier is None or solution.bound < earlier.bound + margin:
            self.answer = Answer(clusters, value, solution, solution.proves_optimal(clusters))

    def _may_go_on(self) -> bool:
        stopped = self.answer.certified or self._status == "interrupted"
        return not (stopped or self.request.deadline.has_passed())

    def _may_close(self) -> bool:
        """Whether the bound is near, and no fractional point is known to stand between."""
        _, value, solution, _ = self.answer
        assert solution is not None
        scale = self.problem.gap_scale(value, solution.bound)
        near = solution.bound - value < NEAR * scale and solution.value - value < 1e-9 * scale
        return near and self._may_go_on()

    def _round(self) -> bool:
        """Round the solver's point, and say whether that gave better labels."""
        problem, solution = self.problem, self.answer.solution
        seed, n_clusters = self.request.seed, self.request.n_clusters
        assert solution is not None
        objective = Objective.of(problem)
        if isinstance(solution.primal, Clusters):
            if solution.value <= self.answer.value:
                return False
            labels = polish(objective, solution.primal.labels, seed)
            if n_clusters is not None:
                labels = with_n_clusters(objective, labels, n_clusters, seed)
        elif problem.graph.n_nodes <= ROUNDING_NODES:
            labels = round_matrix(objective, solution.primal.matrix(), seed, n_clusters)
        else:
            return False
        return self.offer(Clusters(labels))


def _is_connected(problem: BestPartitionProblem, clusters: Clusters) -> bool:
    """Whether each cluster is. Only a limit on their number can make the best ones fall apart."""
    # The camps of a signed graph need not be connected.
    if problem.max_clusters is None or problem.graph.is_signed:
        return True
    pieces = Leiden.of(Objective.of(problem)).partition(clusters.labels)
    return pieces.n_clusters == len(clusters.sizes)


def _boundary_share(problem: PartitionProblem, clusters: Clusters) -> float:
    """The share of the nodes that have an edge to another cluster."""
    A, z = problem.adjacency, clusters.labels
    tails = np.repeat(np.arange(len(z), dtype=np.int32), np.diff(A.indptr))
    return np.count_nonzero(np.bincount(tails[z[tails] != z[A.indices]])) / len(z)


def _default_budget(solver: str, n: int) -> dict[str, Any]:
    if solver == "alm":
        return {"max_iterations": ALM_STEPS}
    rounds = 3 if n <= THREE_ROUNDS_NODES else 1
    return {"rounds": rounds, "full_multiplier": n <= FULL_MULTIPLIER_NODES}
