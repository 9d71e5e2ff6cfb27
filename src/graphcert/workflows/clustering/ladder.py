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
from graphcert.workflows.clustering.evidence import Evidence, edge_units, weigh

# Real edges are not independent, so the likelihood overstates the case for finer clusters, and it
# is discounted when partitions are ranked. Set on the real graphs of benchmarks/communities.py:
# their mean AMI is 0.007 lower without the discount, and that of the random models is the same.
TRUST = 0.8


class Effort(NamedTuple):
    """How hard to search.

    Attributes:
        step: The ratio of one resolution to the next.
        patience: The rungs without a gain that end the ladder in each direction.
        passes: Leiden passes at each rung.
        restarts: Fresh runs at the chosen resolution.
    """

    step: float
    patience: int
    passes: int
    restarts: int


# About seven passes in all, which take as long as igraph's Leiden does for one resolution.
QUICK = Effort(step=1.6, patience=1, passes=0, restarts=0)


def thorough(restarts: int) -> Effort:
    """The effort for a graph that is small enough for this many restarts."""
    if restarts < 4:
        return Effort(step=1.6, patience=1, passes=2, restarts=max(restarts, 1))
    return Effort(step=math.sqrt(2), patience=3, passes=3, restarts=restarts)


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


class Ladder:
    """The partitions found for one model. Resolutions are multiples of `base`'s, its default."""

    def __init__(
        self, base: PartitionProblem, climber: Climber, effort: Effort, n_clusters: int | None
    ) -> None:
        self.base, self.climber, self.effort, self.n_clusters = base, climber, effort, n_clusters
        self.units = edge_units(base.graph, climber.components)
        self.pool: list[Candidate] = []
        # The number of clusters that each resolution gave when it was free to choose.
        self.rungs: dict[float, int] = {}
        # A partition that two fresh runs found, which further passes are unlikely to improve.
        self.confirmed: Candidate | None = None

    def add(self, found: Partition) -> Candidate:
        for known in self.pool:
            if known.partition.same_as(found):
                return known
        evidence = weigh(found, self.climber.components, self.units)
        merit = evidence.gain > evidence.cost, TRUST * evidence.gain - evidence.cost
        self.pool.append(Candidate(found, merit, fitted(self.base, evidence)))
        return self.pool[-1]

    def probe(self, rung: float, start: Partition | None = None) -> Candidate:
        penalty = rung * self.base.penalty
        found = self.climber.climb(penalty, start, self.effort.passes)
        count = found.n_clusters
        if self.n_clusters not in (None, count):
            found = self.climber.polish(penalty, found, 1 + self.effort.passes, self.n_clusters)
        known = len(self.pool)
        candidate = self.add(found)
        self.rungs[rung] = count
        if start is None and len(self.pool) == known:
            self.confirmed = candidate
        return candidate

    def explore(self) -> None:
        """Go up from the default resolution while that pays, then down."""
        first = self.probe(1.0)
        if self._walk(first, self.effort.step) is first or self.effort.patience > 1:
            self._walk(first, 1 / self.effort.step)

    def settle(self) -> None:
        """Try the resolution that the chosen partition estimates, then search where it is best."""
        searched = set()
        for _ in range(2 if self.effort.restarts else 1):
            rung, chosen = self.choice()
            # The estimate is too rough for a smaller difference to matter.
            if abs(math.log(chosen.estimate / rung)) > 0.03 and not self.climber.out_of_time:
                self.probe(chosen.estimate, chosen.partition)
        for _ in range(4 if self.effort.restarts else 1):
            rung, chosen = self.choice()
            if (
                rung in searched
                or self.climber.out_of_time
                or (self.confirmed is chosen and not self.effort.restarts)
            ):
                return
            searched.add(rung)
            self.add(
                self.climber.search(
                    rung * self.base.penalty,
                    chosen.partition,
                    self.effort.restarts,
                    self.n_clusters,
                )
            )

    def champion(self, rung: float) -> Candidate:
        penalty = rung * self.base.penalty
        return max(self.pool, key=lambda known: known.partition.value(penalty))

    def choice(self) -> tuple[float, Candidate]:
        """The champion that saves most, and of its resolutions the one most likely to prove it."""

        def rank(pair: tuple[float, Candidate]) -> tuple[float, ...]:
            rung, known = pair
            distance = abs(math.log(known.estimate / rung)) if known.estimate > 0 else rung
            return *known.merit, self.rungs[rung] == self.n_clusters, -distance

        return max(((rung, self.champion(rung)) for rung in self.rungs), key=rank)

    def _walk(self, first: Candidate, step: float) -> Candidate:
        """Step from the default resolution until patience runs out. Returns the best met."""
        rung, best, last, misses = 1.0, first, first, 0
        # Beyond these counts, single nodes or whole components, nothing changes.
        end = self.base.graph.n_nodes if step > 1 else self.climber.components.n_clusters
        thorough = self.effort.patience > 1
        while misses < self.effort.patience + (step < 1) and self.rungs[rung] != end:
            if self.climber.out_of_time:
                break
            rung = max(rung * step, last.estimate) if step > 1 and not thorough else rung * step
            # Clusters merge readily, but are seldom cut well once they have formed.
            last = self.probe(rung, None if step > 1 or thorough else last.partition)
            if last.merit > best.merit:
                best, misses = last, 0
            elif last is not best or not thorough:
                misses += 1
        return best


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
