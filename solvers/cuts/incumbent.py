"""The best partition of a part that is known, and the search for a better one."""

import numpy as np

from graphcert._support.arrays import Ints
from graphcert.certificates.cuts.parts import Part
from graphcert.certificates.cuts.subproblem import Subproblem, first_members
from graphcert.solvers.cuts.subspace import Matrix
from graphcert.solvers.leiden import Objective
from graphcert.solvers.leiden.evolution import Evolution
from graphcert.solvers.leiden.proposals import pivot_rounding
from graphcert.solvers.leiden.runs import PASSES, Leiden, Partition


class Incumbent:
    """The best labels so far for the nodes of a part's root problem.

    Attributes:
        value: A lower bound on their score.
    """

    def __init__(self, part: Part, labels: Ints, seed: int) -> None:
        self._part, self._penalty = part, part.problem.penalty
        apart = np.argwhere(np.triu(part.root.apart)) if part.root.apart.any() else None
        objective = Objective(
            part.adjacency, part.node_weights, self._penalty, part.in_weights, apart=apart
        )
        self._leiden, self._random = Leiden.of(objective, seed), np.random.default_rng(seed)
        self.labels = first_members(labels[part.heads])
        self.value, self._seed = part.value(self.labels), seed
        self._evolution: Evolution | None = None

    def round(self, X: Matrix, problem: Subproblem) -> Ints:
        """Round a subproblem's point X, polish the labels, and keep them if they are better.

        Returns the labels of the root's nodes as they were before polishing.
        """
        labels = first_members(pivot_rounding(X, self._random)[problem.groups])
        if not np.array_equal(labels, self.labels):
            self._offer(labels)
            start = self._leiden.partition(labels)
            self._offer_partition(self._leiden.polish(self._penalty, start, PASSES))
        return labels

    def search(self, work: float) -> float:
        """Search for about so much work, or until the search settles. Returns the work done."""
        best = self._leiden.partition(self.labels)
        if self._evolution is None:
            self._evolution = Evolution(self._leiden, self._penalty, best, self._seed)
        self._evolution.offer(best)
        before = self._evolution.work
        if self._evolution.advance(work, until_settled=True):
            self._offer_partition(self._evolution.best)
        return self._evolution.work - before

    def _offer_partition(self, found: Partition) -> None:
        limit = self._part.root.max_clusters
        if limit is not None and self._leiden.components.n_clusters <= limit < found.n_clusters:
            found = self._leiden.polish(self._penalty, found, PASSES, limit)
        self._offer(first_members(found.labels))

    def _offer(self, labels: Ints) -> None:
        root = self._part.root
        if not np.array_equal(labels, self.labels) and root.allows(labels):
            value = self._part.value(labels)
            # A gain within the rounding error may be a tie, and the labels that were given stay.
            if value > self.value + root.error / 2:
                self.labels, self.value = labels, value
