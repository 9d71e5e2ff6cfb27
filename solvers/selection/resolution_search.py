"""Search one model's objective at a ladder of resolutions.

All partitions found go into one pool. The best partition at a resolution is the one in the pool
with the highest objective there, whichever run found it. So the labels are always the best that
were found for the objective that is named.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert.certificates.closed_form.partition import certify_partition
from graphcert.graphs.graph import Graph
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.weights import likelihood_threshold
from graphcert.solvers.leiden.evolution import Evolution
from graphcert.solvers.leiden.objective import Objective
from graphcert.solvers.leiden.runs import PASSES, Leiden, Partition
from graphcert.solvers.selection.budget import SearchBudget
from graphcert.solvers.selection.description_length import (
    DECISIVE,
    Description,
    components_saving,
    describe,
    edge_units,
    links_of,
)
from graphcert.solvers.selection.ladder import (
    RUNGS_PER_OCTAVE,
    nearest_rung,
    resolution_at,
    resolutions_at,
    shortened,
)

# The description errs against small clusters, whose labels cost most. So a partition that saves
# this share of the most that any saves still counts as supported by the data.
NEAR_TIE = 0.8
# How far from the default the ladder may reach, and how far below it fresh runs are made.
MOST_RUNGS, FRESH_RUNGS = 30 * RUNGS_PER_OCTAVE, 10 * RUNGS_PER_OCTAVE
# Up to this size the closed form is tried before the final search, which costs more than it does.
QUICK_PROOF_NODES = 500


class Candidate(NamedTuple):
    """A partition in the pool.

    Attributes:
        gain: The nats of likelihood that it gains over the components.
        cost: The nats that it takes to state it.
        saving: Their difference.
        estimate: The resolution that it suggests, or NaN.
    """

    partition: Partition
    gain: float
    cost: float
    saving: float
    estimate: float

    def nearly_ties(self, best: "Candidate") -> bool:
        """Whether the data support this partition about as well as the one that saves most."""
        return best.saving > 0 and self.saving >= min(
            NEAR_TIE * best.saving, best.saving - DECISIVE
        )


class ResolutionSearch:
    """The partitions found for the model of `base`, whose resolution is the default.

    Attributes:
        probed: For each resolution that was probed, the number of clusters that it gave when it
            was free to choose.
        centre: The rung of the default resolution.
        reach: A resolution up to which the pool holds good partitions, though none was probed.
        linked: The same model on the graph that is described, which has no self-loops.
        start: The caller's labels, which are tried at each resolution that is searched further.
    """

    def __init__(
        self,
        base: PartitionProblem,
        leiden: Leiden,
        budget: SearchBudget,
        n_clusters: int | None,
        start: Ints | None = None,
    ) -> None:
        self.base, self.leiden, self.budget, self.n_clusters = base, leiden, budget, n_clusters
        self.start = None if start is None else leiden.partition(start)
        self.linked, self._tallier = base, leiden
        if (links := links_of(base)) is not base.graph:
            self.linked = PartitionProblem(links, "planted" if base.model == "planted" else None)
            if base.adjacency.diagonal().any():
                self._tallier = Leiden.of(Objective.of(self.linked))
        self.units = edge_units(links, self._tallier.components)
        self.centre = nearest_rung(base.resolution)
        self.reach = 0.0
        self.pool: list[Candidate] = []
        self._by_inner: dict[float, list[Candidate]] = {}
        self.probed: dict[float, int] = {}
        # A partition that two runs found, which a few more passes are unlikely to improve.
        self._confirmed: Candidate | None = None
        self._unit = 1.0 if base.model == "planted" else 1 / (base.total_weight or 1)

    @cached_property
    def components_saving(self) -> float:
        return components_saving(self._tallier.components, self.units)

    def penalty(self, resolution: float) -> float:
        return resolution * self._unit

    def add(self, found: Partition) -> Candidate:
        alike = self._by_inner.setdefault(found.inner, [])
        for known in alike:
            if known.partition.same_as(found):
                return known
        tallied = found if self._tallier is self.leiden else self._tallier.partition(found.labels)
        description = describe(tallied, self._tallier.components, self.units)
        gain, cost = description[:2]
        estimate = fitted_resolution(self.linked, description)
        if self.base.model != "planted" and self._tallier is not self.leiden:
            # Self-loops raise the degrees, and so the weight that is expected of each pair.
            estimate *= self.linked.total_weight / self.base.total_weight
        self.pool.append(Candidate(found, gain, cost, gain - cost, estimate))
        alike.append(self.pool[-1])
        return self.pool[-1]

    def best_at(self, resolution: float) -> Candidate:
        penalty = self.penalty(resolution)
        return max(self.pool, key=lambda known: known.partition.value(penalty))

    def places_of_best(self, resolutions: Floats) -> Ints:
        """For each resolution, where its best partition is in the pool."""
        inner, crowding = np.array([known.partition[2:] for known in self.pool]).T
        values = inner - np.multiply.outer(self._unit * resolutions, crowding)
        return np.asarray(values.argmax(axis=1))

    def probe(self, resolution: float, start: Partition | None = None) -> Candidate:
        """Search at one resolution, afresh or from `start`."""
        penalty = self.penalty(resolution)
        found = self.leiden.run(penalty, start, self.budget.passes)
        count = found.n_clusters
        if self.n_clusters not in (None, count):
            found = self.leiden.polish(penalty, found, 1 + self.budget.passes, self.n_clusters)
        known = len(self.pool)
        candidate = self.add(found)
        self.probed[resolution] = count
        if len(self.pool) == known:
            self._confirmed = candidate
        return candidate

    def search_further(self, resolution: float) -> Candidate:
        """Spend the budget's restarts at one resolution, and return its best partition."""
        if self.budget.patience and resolution < min(self.probed) / 1.5:
            # At so low a resolution the pool holds only merged clusters, which keep the mistakes of
            # their parts. A fresh run may avoid them.
            self.probe(resolution)
        if self.start is not None:
            self.add(
                self.leiden.polish(self.penalty(resolution), self.start, PASSES, self.n_clusters)
            )
        best, restarts = self.best_at(resolution), self.budget.restarts
        unpolished = self.budget.patience and not self.budget.passes
        if restarts or (unpolished and best is not self._confirmed):
            penalty = self.penalty(resolution)
            self.add(self.leiden.search(penalty, best.partition, restarts, self.n_clusters))
        return self.best_at(resolution)

    def finish(self, resolution: float, seed: int) -> bool:
        """Search hardest at the resolution that is settled on, and say whether that gained."""
        if not (work := self.budget.final_work(self.leiden)):
            return False
        best = self.best_at(resolution).partition
        if self.n_clusters is None and len(best.labels) <= QUICK_PROOF_NODES:
            problem = PartitionProblem.like(self.base, resolution=resolution)
            if certify_partition(problem, Clusters(best.labels), seed).holds:
                return False
        evolution = Evolution(self.leiden, self.penalty(resolution), best, seed, self.n_clusters)
        try:
            evolution.advance(work, until_settled=True)
        finally:
            # Ctrl-C keeps what was gained.
            self.add(evolution.best)
        return self.best_at(resolution).partition is not best

    def explore(self) -> None:
        """Raise the resolution from the default while the description shortens, then lower it."""
        default, step = resolution_at(self.centre), self.budget.step
        if not self.budget.patience:
            # At the default, a first run on a large graph joins clusters while they are impure.
            finer = self.probe(resolution_at(self.centre + step))
            if finer.estimate > resolution_at(self.centre + step - 1):
                self._merge(finer, self.centre + step)
            else:
                self._merge(self.probe(default, finer.partition), self.centre)
            return
        first = self.probe(default)
        best = self._climb(first)
        if self.budget.thorough or self.n_clusters is not None:
            self._merge(first, self.centre)
            self._descend(first)
        elif best is first and first is not self._confirmed:
            # Faint clusters come out in noisy pieces, which merging alone does not mend.
            lower = self.probe(resolution_at(self.centre - step), first.partition)
            self._merge(lower, self.centre - step)
        else:
            self._merge(self.best_at(default), self.centre)

    def _climb(self, first: Candidate) -> Candidate:
        """Step up until patience runs out. Returns the partition with the shortest description."""
        rung, best, last, misses = self.centre, first, first, 0
        thorough, n = self.budget.thorough, self.base.graph.n_nodes
        while misses < self.budget.patience and rung < self.centre + MOST_RUNGS:
            if self.probed[resolution_at(rung)] == n or self.leiden.out_of_time:
                break
            # A climb that has reached the resolution that its clusters suggest seldom gains more.
            arrived = rung > self.centre and last.estimate < resolution_at(rung + 1)
            if arrived and not thorough and self.n_clusters is None:
                break
            previous, rung = rung, rung + self.budget.step
            if not thorough and last.estimate > resolution_at(rung):
                rung = nearest_rung(last.estimate)
            # Each probe starts afresh, since clusters are seldom cut well once they have formed.
            found = self.probe(resolution_at(rung))
            if rung - previous > self.budget.step:
                self._merge(found, rung, previous)
            promising = self.n_clusters is None and (found is last or found.nearly_ties(best))
            if found.saving > best.saving:
                best, misses = found, 0
            elif not (thorough and promising):
                misses += 1
            last = found
        return best

    def _descend(self, last: Candidate) -> None:
        """Step down until only the components, or too few clusters, are left."""
        fewest = max(self.leiden.components.n_clusters + 1, self.n_clusters or 0)
        step, thorough = self.budget.step, self.budget.thorough
        for rung in range(self.centre, self.centre - FRESH_RUNGS, -step):
            if self.probed[resolution_at(rung)] < fewest or self.leiden.out_of_time:
                return
            last = self.probe(resolution_at(rung - step), None if thorough else last.partition)

    def _merge(self, found: Candidate, rung: int, stop: int | None = None) -> None:
        """Fill the rungs below this one, down to `stop`, by merging whole clusters."""
        if self.n_clusters is None:
            rungs = range(rung - 1, self.centre - MOST_RUNGS if stop is None else stop, -1)
            for merged in self.leiden.mergers(found.partition, self._unit * resolutions_at(rungs)):
                self.add(merged)


def fitted_problems(graph: Graph, labels: Ints) -> Iterator[PartitionProblem]:
    """For each model, the problem whose objective is the likelihood fitted to these labels.

    The graph must be simple and undirected.
    """
    for base in (PartitionProblem(graph, "modularity"), PartitionProblem(graph, "planted")):
        leiden = Leiden.of(Objective.of(base))
        units = edge_units(graph, leiden.components)
        description = describe(leiden.partition(labels), leiden.components, units)
        if (resolution := fitted_resolution(base, description)) > 0:
            yield PartitionProblem(graph, base.model, shortened(resolution))


def fitted_resolution(base: PartitionProblem, description: Description) -> float:
    """The resolution at which the objective of `base`'s model is the fitted likelihood.

    That penalty is the logarithmic mean of the two rates (Newman, 2016), or for 0/1 edges between
    equal nodes its Bernoulli form. NaN if the clusters are no denser than the rest.
    """
    inside, between = description.inside, description.between
    if not inside > between * (1 + 1e-9) > 0:
        return math.nan
    if base.model == "planted" and not base.graph.is_weighted:
        # At p = 1 the threshold would be 1, where joining a clique gains nothing.
        return likelihood_threshold(min(inside, (9 + between) / 10), between)
    penalty = (inside - between) / math.log(inside / between)
    return penalty if base.model == "planted" else penalty * base.total_weight
