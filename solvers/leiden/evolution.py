"""A search that keeps improving for as long as it is given work: annealing and crossing.

Annealing is a series of Leiden passes at falling temperatures, so parts of every size may make
moves that lose. Crossing contracts the groups on which several partitions agree (Ovelgönne and
Geyer-Schulz, 2013), and anneals the much smaller graph that is left.

Fresh runs that are crossed only with the best so far soon all lead back to it. So they form a
tournament: every four fresh runs are crossed, then every four of those results, and so on without
end. Each winner is also crossed with the best so far.
"""

import math
from collections.abc import Generator, Iterator
from functools import reduce
from typing import TypeAlias

import numpy as np

from graphcert._support.arrays import Ints
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert._support.threads import in_threads
from graphcert.solvers.leiden.levels import FIRST, aggregated, leiden_passes
from graphcert.solvers.leiden.moves import NODE_WORK, Arrays
from graphcert.solvers.leiden.objective import Objective
from graphcert.solvers.leiden.runs import PASSES, Leiden, Partition

# Work is counted in arcs read, and stated in the seconds that one core takes for that many.
# A search gets this much by default, or less on a small graph: so much for each arc.
DEFAULT_WORK, DEFAULT_WORK_PER_ARC = 1.3, 1.2e-4
# A very large graph gets this much for each arc, enough for each tournament to anneal the start.
FIRST_ANNEALING_PER_ARC = 2.4e-7
# So many tournaments run side by side, whatever the number of cores. They share their best
# partition after each slice of work. The first slices are short, in case the search soon settles.
TOURNAMENTS, SHORTEST_SLICE, LONGEST_SLICE = 2, 0.001, 0.05
PARENTS = 4
# Temperatures are multiples of the mean positive weight. Annealing starts at a random one in a
# range, as the best one depends on the graph. These and the numbers of passes were set on the
# tuning instances of benchmarks/labels.py.
COLD, WARM, HOT = 0.11, (0.2, 0.8), (1.3, 5.5)
WARM_PASSES, FRESH_PASSES, CONTRACTED_PASSES = 5, 16, 50
# On graphs up to this size, in arcs, every second fresh run is annealed.
SMALL = 100_000
# A search is not settled before this share of its default work, or this much, unless all its runs
# agree. Greedy runs can find the second best partition many times over before the best is found.
LEAST_SHARE, LEAST_WORK = 1 / 8, 0.04

# Yields whenever it may be paused, and returns a partition.
Steps: TypeAlias = Generator[None, None, Partition]


class Evolution:
    """A search that can be resumed. The same calls give the same labels, whatever the load.

    Attributes:
        best: The best partition so far.
        work: The work done so far, in seconds of one core.
        work_at_last_gain: The same, when `best` last improved.
    """

    def __init__(
        self,
        leiden: Leiden,
        penalty: float,
        best: Partition,
        seed: int = 0,
        n_clusters: int | None = None,
    ) -> None:
        self.leiden, self.penalty, self.n_clusters = leiden, float(penalty), n_clusters
        self.best, self.work, self.work_at_last_gain = best, 0.0, 0.0
        weights = leiden.contracted.arrays[2]
        # Weights that are next to nothing would only lower the mean.
        binding = weights[weights > 1e-9 * weights.max(initial=0)]
        self.unit = float(binding.mean()) if len(binding) else 0.0
        self._tournaments = [_Tournament(self, seed, k) for k in range(TOURNAMENTS)]

    @classmethod
    def of(
        cls,
        objective: Objective,
        labels: Ints,
        seed: int = 0,
        deadline: Deadline = NO_DEADLINE,
        n_clusters: int | None = None,
    ) -> "Evolution":
        """A search that starts from these labels, and keeps to `n_clusters` if it is given."""
        leiden, penalty = Leiden.of(objective, seed, deadline), objective.penalty
        start = leiden.polish(penalty, leiden.partition(labels), 0, n_clusters)
        return cls(leiden, penalty, start, seed, n_clusters)

    @property
    def settled(self) -> bool:
        """Whether so many independent runs have reached the best value that more are of little use.

        That takes the first 8 runs, or else 16 of the first 42, or 42 of 300.
        """
        values = [value for each in self._tournaments for value in each.independent_values]
        least = self.best.value(self.penalty) - 1e-9 * self.unit
        hits = sum(value >= least for value in values)
        if self.unit == 0 or hits == len(values) >= 8:
            return True
        least_work = min(LEAST_SHARE * default_work(self.leiden), LEAST_WORK)
        return self.work >= least_work and hits >= 16 and hits**2 >= 6 * len(values)

    def offer(self, found: Partition) -> None:
        """Take a partition from elsewhere, such as `leiden.partition(labels)`, if it is better."""
        if found.beats(self.best, self.penalty, self.n_clusters):
            self.best, self.work_at_last_gain = found, self.work

    def advance(self, work: float, *, until_settled: bool = False) -> bool:
        """Search for about this much more work, or to the deadline, and say whether that gained."""
        before, goal = self.best, self.work + work
        very_large = default_work(self.leiden) > DEFAULT_WORK
        if until_settled and very_large and work < math.inf and not self.work:
            # If a whole pass over so large a graph gains nothing, its clusters are clear-cut, and
            # annealing is not worth its cost.
            self.offer(self.leiden.polish(self.penalty, before, 1, self.n_clusters))
            if self.best is before:
                return False
        while self.work < goal and not (self.leiden.out_of_time or self.unit == 0):
            if until_settled and self.settled:
                break
            share = min(max(self.work / 8, SHORTEST_SLICE), LONGEST_SLICE, goal - self.work)
            self._run_slice(share)
        return self.best is not before

    def _run_slice(self, share: float) -> None:
        try:
            in_threads(lambda each: each.advance(share), self._tournaments)
        finally:
            self.work = sum(each.leiden.work for each in self._tournaments)
            for each in self._tournaments:
                self.offer(each.best)


def default_work(leiden: Leiden) -> float:
    """The work of a search without a time limit."""
    size = _size(leiden.contracted.arrays)
    return max(min(DEFAULT_WORK_PER_ARC * size, DEFAULT_WORK), FIRST_ANNEALING_PER_ARC * size)


def evolve(
    leiden: Leiden, penalty: float, best: Partition, seed: int, n_clusters: int | None = None
) -> Partition:
    """A partition that is at least as good as `best`, after the default work at most."""
    evolution = Evolution(leiden, penalty, best, seed, n_clusters)
    evolution.advance(default_work(leiden), until_settled=True)
    return evolution.best


class _Tournament:
    """One thread's share of the search, with random numbers of its own.

    Attributes:
        independent_values: The values of the partitions that owe nothing to the best so far.
    """

    def __init__(self, shared: Evolution, seed: int, number: int) -> None:
        self._shared, self._penalty, self._unit = shared, shared.penalty, shared.unit
        self.leiden, self.best = shared.leiden.fork(seed, number), shared.best
        self.independent_values: list[float] = []
        self._steps = self._search()

    def advance(self, work: float) -> None:
        self.best, goal = self._shared.best, self.leiden.work + work
        while self.leiden.work < goal and not self.leiden.out_of_time:
            next(self._steps)

    def _search(self) -> Iterator[None]:
        # On a large graph, annealing the start gains sooner than any fresh run does.
        self._offer((yield from self._annealed(self.best)))
        yield
        rounds: list[list[Partition]] = [[]]
        while True:
            rounds[0].append((yield from self._fresh(annealing=len(rounds[0]) % 2 == 1)))
            self._offer(rounds[0][-1], independent=True)
            yield
            k = 0
            while len(rounds[k]) == PARENTS:
                winner = yield from self._crossed(rounds[k])
                self._offer(winner, independent=not any(winner is each for each in rounds[k]))
                rounds[k], k = [], k + 1
                if k == len(rounds):
                    rounds.append([])
                rounds[k].append(winner)
            if k and not winner.same_as(self.best):
                self._offer((yield from self._crossed([self.best, winner])))

    def _offer(self, found: Partition, *, independent: bool = False) -> None:
        count = self._shared.n_clusters
        if count not in (None, found.n_clusters):
            found = self.leiden.polish(self._penalty, found, PASSES, count)
        if independent:
            self.independent_values.append(found.value(self._penalty))
        if found.beats(self.best, self._penalty, count):
            self.best = found

    def _fresh(self, *, annealing: bool) -> Steps:
        """A run from single nodes. For variety, it starts under up to 8 times the penalty."""
        leiden, factor = self.leiden, 2 ** int(4 * self.leiden.uniform())
        found = leiden.run(factor * self._penalty)
        yield
        if annealing and _size(leiden.contracted.arrays) < SMALL:
            return (yield from self._annealed(found, HOT, FRESH_PASSES))
        return leiden.polish(self._penalty, found, 1 + (factor > 1))

    def _annealed(
        self, start: Partition, heat: tuple[float, float] = WARM, passes: int = WARM_PASSES
    ) -> Steps:
        graph = self.leiden.contracted
        labels = graph.of_groups(start.labels)
        yield from self._cool(graph.arrays, labels, heat, passes)
        return self._best_of(start, self._polished(labels))

    def _crossed(self, parents: list[Partition]) -> Steps:
        leiden, graph = self.leiden, self.leiden.contracted
        agreed, best = reduce(leiden.agreed, parents), self._best_of(*parents)
        groups = graph.of_groups(agreed.labels)
        labels = np.arange(agreed.n_clusters, dtype=np.int32)
        if leiden.uniform() < 0.5:
            labels = best.labels[agreed.tally[:, FIRST].astype(int)]
        contracted = aggregated(graph.arrays, groups, agreed.n_clusters)
        yield from self._cool(contracted, labels, HOT, CONTRACTED_PASSES)
        return (yield from self._annealed(self._best_of(best, self._polished(labels[groups]))))

    def _cool(
        self, graph: Arrays, labels: Ints, heat: tuple[float, float], passes: int
    ) -> Iterator[None]:
        first = heat[0] * (heat[1] / heat[0]) ** self.leiden.uniform()
        temperatures = self._unit * first * (COLD / first) ** np.linspace(0, 1, passes)
        # On a small graph one call makes many passes, so that threads seldom wait for the GIL.
        at_once = math.ceil(100_000 / _size(graph))
        for k in range(0, passes, at_once):
            some = temperatures[k : k + at_once]
            leiden_passes(graph, self._penalty, labels, self.leiden.state, True, False, some)
            yield

    def _polished(self, labels: Ints) -> Partition:
        return self.leiden.polish(self._penalty, self.leiden.connected(labels), 1)

    def _best_of(self, *found: Partition) -> Partition:
        return max(found, key=lambda each: each.value(self._penalty))


def _size(graph: Arrays) -> int:
    return len(graph[1]) + NODE_WORK * (len(graph[0]) - 1)
