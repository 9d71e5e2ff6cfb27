"""Choose the resolution of one model.

The search is run at a ladder of resolutions, and all partitions found go into one pool. The
champion of a resolution is the partition in the pool with the highest objective there. Of the
champions, the one that shortens the graph's description most is chosen, so the labels are always
the best found for the objective that is named.
"""

import math
from typing import NamedTuple

from graphcert.problems.partition import PartitionProblem
from graphcert.problems.weights import likelihood_threshold
from graphcert.solvers.local_search.climber import Climber, Partition
from graphcert.workflows.clustering.effort import Effort
from graphcert.workflows.clustering.evidence import Evidence, edge_units, weigh

# Real edges are not independent, so the likelihood overstates the case for finer clusters, and it
# is discounted when partitions are ranked. Set on the real graphs of benchmarks/communities.py:
# their mean AMI is 0.007 lower without the discount, and that of the random models is the same.
TRUST = 0.8


class Candidate(NamedTuple):
    """A partition in the pool.

    Attributes:
        merit: Whether it shortens the description at all, then the discounted nats that it saves.
        estimate: The resolution that it suggests, or NaN.
    """

    partition: Partition
    merit: tuple[bool, float]
    estimate: float

    @property
    def shortens(self) -> bool:
        return self.merit[0]

    @property
    def faint(self) -> bool:
        return self.merit[1] <= 0


class Ladder:
    """The partitions found for one model. Resolutions are multiples of `base`'s, its default."""

    def __init__(
        self, base: PartitionProblem, climber: Climber, effort: Effort, n_clusters: int | None
    ) -> None:
        self.base, self.climber, self.effort, self.n_clusters = base, climber, effort, n_clusters
        self.units = edge_units(base.graph, climber.components)
        self.pool: list[Candidate] = []
        self.champions: dict[float, Candidate] = {}
        # The number of clusters that each resolution gave when it was free to choose.
        self._counts: dict[float, int] = {}
        # A partition that two fresh runs found, which a few more passes are unlikely to improve.
        self._confirmed: Candidate | None = None

    def add(self, found: Partition) -> Candidate:
        for known in self.pool:
            if known.partition.same_as(found):
                return known
        evidence = weigh(found, self.climber.components, self.units)
        merit = evidence.gain > evidence.cost, TRUST * evidence.gain - evidence.cost
        candidate = Candidate(found, merit, fitted(self.base, evidence))
        self.pool.append(candidate)
        for rung, champion in self.champions.items():
            penalty = rung * self.base.penalty
            if found.value(penalty) > champion.partition.value(penalty):
                self.champions[rung] = candidate
        return candidate

    def probe(self, rung: float, start: Partition | None = None) -> Candidate:
        """Search at one resolution, afresh or from `start`."""
        penalty = rung * self.base.penalty
        found = self.climber.climb(penalty, start, self.effort.passes)
        self._counts[rung] = found.n_clusters
        if self.n_clusters not in (None, found.n_clusters):
            found = self.climber.polish(penalty, found, 1 + self.effort.passes, self.n_clusters)
        known = len(self.pool)
        candidate = self.add(found)
        self.champions[rung] = max(self.pool, key=lambda other: other.partition.value(penalty))
        if start is None and len(self.pool) == known:
            self._confirmed = candidate
        return candidate

    def deepen(self, rung: float) -> Partition:
        """Search further at a resolution that was probed, and return its champion."""
        champion, restarts = self.champions[rung], self.effort.restarts
        if restarts or (self.effort.patience and champion is not self._confirmed):
            penalty = rung * self.base.penalty
            self.add(self.climber.search(penalty, champion.partition, restarts, self.n_clusters))
        return self.champions[rung].partition

    def explore(self) -> None:
        """Go up from the default resolution while that pays, then down."""
        step, patience = self.effort.step, self.effort.patience
        if not patience:
            # At the default, a first run on a large graph joins clusters while they are impure.
            self.probe(1.0, self.probe(step).partition)
            return
        first = self.probe(1.0)
        if self._walk(first, step, patience) is first or self.effort.thorough:
            # One rung down often changes nothing, since a merge must pay for many pairs at once.
            self._walk(first, 1 / step, patience + 1)

    def settle(self) -> None:
        """Try the resolution that the chosen partition suggests, then search where it is best."""
        for _ in range(2 if self.effort.thorough else 1):
            rung, chosen = self.choice()
            # The estimate is too rough for a smaller difference to matter.
            if abs(math.log(chosen.estimate / rung)) > 0.03 and not self.climber.out_of_time:
                self.probe(chosen.estimate, chosen.partition)
        deepened: list[float] = []
        while len(deepened) < (4 if self.effort.thorough else 1):
            if (rung := self.choice()[0]) in deepened:
                return
            deepened.append(rung)
            self.deepen(rung)

    def choice(self) -> tuple[float, Candidate]:
        """The champion that saves most, and of its resolutions the one most likely to prove it."""

        def rank(pair: tuple[float, Candidate]) -> tuple[object, ...]:
            rung, known = pair
            distance = abs(math.log(known.estimate / rung)) if known.estimate > 0 else rung
            return known.merit, self._counts[rung] == self.n_clusters, -distance

        return max(self.champions.items(), key=rank)

    def _walk(self, first: Candidate, step: float, patience: int) -> Candidate:
        """Step from the default resolution until patience runs out. Returns the best met."""
        rung, best, last, misses = 1.0, first, first, 0
        rising, thorough = step > 1, self.effort.thorough
        while misses < patience and not self._is_last(rung, rising):
            rung = max(rung * step, last.estimate) if rising and not thorough else rung * step
            # Clusters merge readily, but are seldom cut well once they have formed.
            last = self.probe(rung, None if rising or thorough else last.partition)
            if last.merit > best.merit:
                best, misses = last, 0
            elif last is not best or not thorough:
                misses += 1
        return best

    def _is_last(self, rung: float, rising: bool) -> bool:
        """Past single nodes, whole components or too few clusters there is nothing to find."""
        count = self._counts[rung]
        if self.climber.out_of_time:
            return True
        if rising:
            return count == self.base.graph.n_nodes
        return count == self.climber.components.n_clusters or count < (self.n_clusters or 0)


def fitted(base: PartitionProblem, evidence: Evidence) -> float:
    """The multiple of `base`'s resolution at which its objective is the fitted likelihood.

    That penalty is the logarithmic mean of the two rates (Newman, 2016), or for 0/1 edges between
    equal nodes its Bernoulli form. NaN if the clusters are no denser than the rest.
    """
    inside, between = evidence.inside, evidence.between
    if not inside > between * (1 + 1e-9) > 0:
        return math.nan
    if base.model == "planted" and not base.graph.is_weighted:
        # At p = 1 the threshold would be 1, where joining a clique gains nothing.
        return likelihood_threshold(min(inside, (9 + between) / 10), between) / base.penalty
    return (inside - between) / math.log(inside / between) / base.penalty
