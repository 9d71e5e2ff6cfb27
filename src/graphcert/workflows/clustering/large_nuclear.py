"""Program (2) on a large graph: guess the clusters, then choose weights that can be proved."""

import time
from dataclasses import replace
from typing import cast

import numpy as np

from graphcert._support.arrays import Ints
from graphcert._support.deadline import OutOfTime
from graphcert._support.interrupts import Interrupted
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.nuclear.checker import check
from graphcert.certificates.nuclear.thinned import ThinnedDual
from graphcert.graphs.spectral import spectral_guess
from graphcert.problems.clustering import BestClusteringProblem, ClusteringProblem
from graphcert.problems.goal import Goal
from graphcert.problems.points import Clusters, Gram, by_falling_size
from graphcert.problems.solution import Solution
from graphcert.problems.weights import inner_edges
from graphcert.solvers.alm.nuclear import DENSE_NODES
from graphcert.solvers.driver import solution_from_certificate
from graphcert.solvers.presolve.exact import thinned_proof
from graphcert.solvers.presolve.labels import costly_nodes, paying, strongest_memberships
from graphcert.solvers.presolve.weights import Strength, clear_weights, weak_weights
from graphcert.solvers.selection.budget import QUICK, SKETCH
from graphcert.solvers.selection.choice import select
from graphcert.solving import solve
from graphcert.workflows.clustering.request import Request

# Rounding weak clusters loses more than this.
TOL = 1e-2
# Nodes that cost more than they gain are left out, unless they are more than this share.
MOST_OUTLIERS = 0.1
# Clusters that hold this share of the edges, as on a path or a grid, need no spectral guess.
LEAST_INSIDE = 0.85
# The share of a time limit that the search and the proof get. The rest is for the answer.
SOLVER_SHARE = 0.92
# A time limit must allow so many seconds for each n³, or n×n arrays would not even get started.
DENSE_SECONDS = 2e-10

ONLY_CLUSTERINGS = (
    "The proof covers every clustering, but not the fractional Y that program (2) also allows."
)


class LargeRun:
    """Search for clusters, try the closed form on them, and failing that run the low-rank ALM.

    Args:
        unpriced: The problem, whose c_A and c_Ac are still to be chosen.

    Attributes:
        guess: The best clusters so far, from which the weights come.
        fits_densely: Whether the graph is small enough for n×n arrays, and for the time limit.
    """

    def __init__(self, unpriced: ClusteringProblem, request: Request) -> None:
        self.unpriced, self.graph, self.request = unpriced, unpriced.graph, request
        self.guess: Clusters | None = None
        self.deadline = request.deadline.share(SOLVER_SHARE)
        n = self.graph.n_nodes
        self.fits_densely = (
            n <= DENSE_NODES and DENSE_SECONDS * n**3 < request.deadline.seconds_left
        )

    def solve(self) -> Solution | None:
        """None if the first search gives no proof and the graph is small enough for n×n arrays."""
        try:
            found = self._search()
        except KeyboardInterrupt:
            if self.guess is None:
                raise
            problem = self.unpriced.with_weights(weak_weights(self._strength()))
            unsolved = solution_from_certificate("alm", check(problem, self.guess), 0.0)
            message = "Interrupted before any bound was sought."
            raise Interrupted(replace(unsolved, status="interrupted", message=message)) from None
        if not isinstance(found, Strength):
            return found
        return solve(
            self.unpriced.with_weights(weak_weights(found)),
            tol=TOL,
            time_limit=self.deadline.time_limit,
            warm_start=self.guess,
            callback=self.request.callback,
            seed=self.request.seed,
            matrix_free=True,
        )

    def clusters(self, solution: Solution) -> Clusters:
        """The solution rounded; or the guess, if too many of its nodes do not pay as members."""
        point, guess = solution.primal, self.unpriced.feasible(cast(Clusters, self.guess))
        if isinstance(solution.dual, ThinnedDual | Clusters):
            return cast(Clusters, point)
        problem, most = cast(ClusteringProblem, solution.problem), MOST_OUTLIERS * len(guess.labels)
        if np.count_nonzero(costly_nodes(problem, guess.labels)) > most:
            return guess
        rounded = strongest_memberships(point.factor) if isinstance(point, Gram) else guess
        kept = paying(problem, rounded.labels, self.request.deadline)
        return kept if np.count_nonzero(kept.labels < 0) <= 2 * most else guess

    def remarks(self, solution: Solution) -> list[str]:
        """What a reader should know about the weights and the proof."""
        chosen = "The weights were chosen to suit the clusters of a first search."
        if isinstance(solution.problem, BestClusteringProblem):
            return [chosen, ONLY_CLUSTERINGS]
        return [chosen]

    def _search(self) -> Solution | Strength | None:
        """An exact proof; or else the strength of the best guess, if the graph is large."""
        request, choice = self.request, None
        searching = replace(request, n_clusters=None, deadline=request.deadline.share(1 / 2))
        for budget in (SKETCH, QUICK):
            before = self.deadline.seconds_left
            try:
                choice = select(self.graph, searching, budget, choice)
            except Interrupted as stop:
                self.guess = Clusters(by_falling_size(stop.result.partition.labels))
                raise
            labels = by_falling_size(choice.partition.labels)
            if self.guess is None or not np.array_equal(labels, self.guess.labels):
                self.guess = Clusters(labels)
                # Setting up a closed form takes about as long as the first search.
                left = self.deadline.seconds_left
                hurried = budget is SKETCH and left < 0.7 * (before - left)
                if not hurried and (proved := self._closed_form(labels)):
                    return proved
                if self.fits_densely:
                    return None
                strength = self._strength()
            if searching.deadline.has_passed():
                break
            mixed = inner_edges(self.graph, self.guess) < LEAST_INSIDE * self.graph.n_edges
            if (mixed and strength.contrast < strength.noise) or len(self.guess.sizes) == 1:
                # Local moves fit the noise of clusters as weak as these, or miss them.
                try:
                    labels = spectral_guess(
                        self.graph, request.n_clusters, self.deadline.share(2 / 3)
                    )
                except OutOfTime:
                    break
                self.guess = Clusters(by_falling_size(np.where(self.graph.degrees, labels, -1)))
                return self._strength()
        return strength

    def _strength(self) -> Strength:
        assert self.guess is not None
        return Strength.of(self.graph, self.guess, self.deadline.share(1 / 2))

    def _closed_form(self, labels: Ints) -> Solution | None:
        started, request, deadline = time.monotonic(), self.request, self.deadline
        if deadline.has_passed() or not (found := clear_weights(self.graph, labels)):
            return None
        clusters, weights = found
        name, problem = "alm", self.unpriced.with_weights(weights)
        proof = thinned_proof(problem, clusters, Goal(deadline=deadline, seed=request.seed))
        if proof is None and not self.fits_densely and not deadline.has_passed():
            # The program's own optimum is out of reach, but the best clustering may not be.
            name, problem = "closed-form", BestClusteringProblem.like(problem)
            report = certify_clustering(problem, clusters, request.seed, deadline=deadline)
            proof = report.bracket if report.exact else None
        if proof is None:
            return None
        return solution_from_certificate(name, proof, time.monotonic() - started, request.callback)
