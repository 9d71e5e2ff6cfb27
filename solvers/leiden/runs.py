"""Steer Leiden passes on one graph, at whatever penalty ρ is asked for."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphcert._support.arrays import Floats, Ints, Sparse
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert.solvers.leiden.levels import (
    COLUMNS,
    IN_VOLUME,
    SIZE,
    SQUARES,
    VOLUME,
    connect,
    count_members,
    leiden_passes,
    merge_clusters,
    totals,
)
from graphcert.solvers.leiden.merging import merged_down
from graphcert.solvers.leiden.objective import Contracted, Objective
from graphcert.solvers.leiden.randomness import RANDOM, WORK, draw

# Later Leiden passes gain little: restarts are a better use of the time.
PASSES = 6
# What one arc of counted work takes, and how many arcs a call from Python is worth.
SECONDS_PER_ARC, CALL_WORK = 1.5e-9, 8000
# The temperatures for one pass in which no move may lose.
_GREEDY = np.zeros(1)


class Partition(NamedTuple):
    """Connected clusters, numbered by their first nodes, so that equal ones have equal labels.

    Attributes:
        tally: A row of figures for each cluster; `levels` names the columns.
        inner: Σ A_ij over all i, j in one cluster.
        crowding: Σ w_i v_j over the same pairs.
    """

    labels: Ints
    tally: Floats
    inner: float
    crowding: float

    @classmethod
    def of(cls, labels: Ints, tally: Floats) -> "Partition":
        return cls(labels, tally, *totals(tally))

    def with_unit_weights(self) -> "Partition":
        """The same clusters, tallied for w = 1."""
        tally = self.tally.copy()
        tally[:, VOLUME] = tally[:, IN_VOLUME] = tally[:, SQUARES] = tally[:, SIZE]
        return Partition.of(self.labels, tally)

    @property
    def n_clusters(self) -> int:
        return len(self.tally)

    def value(self, penalty: float) -> float:
        return self.inner - penalty * self.crowding

    def beats(self, other: "Partition", penalty: float, n_clusters: int | None = None) -> bool:
        """Whether it comes nearer to the count, if one is given, or else scores more."""
        if n_clusters is not None and self.n_clusters != other.n_clusters:
            return abs(self.n_clusters - n_clusters) < abs(other.n_clusters - n_clusters)
        return self.value(penalty) > other.value(penalty)

    def same_as(self, other: "Partition") -> bool:
        return self.inner == other.inner and self.labels.tobytes() == other.labels.tobytes()


class Leiden:
    """A local search with its own random state. Its work is counted, not timed.

    Every partition that it returns meets the constraints, except `components`.

    Args:
        deadline: After it no optional pass is begun.
        general: The fields of `Objective` that follow the penalty.
    """

    def __init__(
        self,
        adjacency: Sparse,
        node_weights: Floats,
        seed: int = 0,
        deadline: Deadline = NO_DEADLINE,
        **general: Any,
    ) -> None:
        self.adjacency, self.node_weights, self.deadline = adjacency, node_weights, deadline
        self._objective = Objective(adjacency, node_weights, 0.0, **general)
        self.contracted = Contracted(self._objective)
        self._arrays = self.contracted.arrays
        self.state = np.array([int(seed) % 2**64, 0], np.uint64)

    @classmethod
    def of(cls, objective: Objective, seed: int = 0, deadline: Deadline = NO_DEADLINE) -> "Leiden":
        A, w, _, v, together, apart = objective
        return cls(A, w, seed, deadline, in_weights=v, together=together, apart=apart)

    def fork(self, seed: int, number: int) -> "Leiden":
        """A search of the same graph for the thread with this number, with its own state."""
        other = copy.copy(self)
        other.state = np.zeros(2, np.uint64)
        other.state[RANDOM] = np.random.SeedSequence([seed, number]).generate_state(1, np.uint64)[0]
        return other

    def uniform(self) -> float:
        """A random number from 0 up to 1."""
        return (draw(self.state) >> 11) / 2**53

    @property
    def work(self) -> float:
        """The work that has been counted, in seconds of one core."""
        return int(self.state[WORK]) * SECONDS_PER_ARC

    @property
    def out_of_time(self) -> bool:
        return self.deadline.has_passed()

    @cached_property
    def components(self) -> Partition:
        """What positive edges and `together` connect. Every cluster lies within one of these."""
        if self.contracted.apart is not None:
            return Leiden.of(self._objective._replace(apart=None)).components
        return self.partition(np.zeros(len(self.node_weights), np.int32))

    def partition(self, labels: Ints) -> Partition:
        """The connected pieces of these clusters, changed to meet the constraints if need be.

        A node labelled −1 stands alone.
        """
        if labels.min() < 0:
            labels = np.where(labels < 0, labels.max() + np.cumsum(labels < 0), labels)
        if labels.max() >= len(labels):
            labels = np.unique(labels, return_inverse=True)[1]
        return self.connected(self.contracted.separated(self.contracted.of_groups(labels)))

    def run(self, penalty: float, start: Partition | None = None, passes: int = 0) -> Partition:
        """One Louvain pass from `start` or from single nodes, then up to `passes` of Leiden's."""
        # The first Leiden pass follows at once, which spares a tally.
        refinings = (False, True) if passes and not self.out_of_time else (False,)
        return self.polish(penalty, self._passes(penalty, start, refinings), passes - 1)

    def polish(
        self, penalty: float, best: Partition, passes: int, n_clusters: int | None = None
    ) -> Partition:
        """Up to `passes` Leiden passes, until one gains nothing, with the count met if given."""
        if n_clusters is not None:
            best = self._recounted(penalty, best, n_clusters)
        for _ in range(passes):
            if self.out_of_time:
                break
            found = self._passes(penalty, best, (True,), keep_count=n_clusters is not None)
            if n_clusters is not None:
                found = self._recounted(penalty, found, n_clusters)
            if not found.beats(best, penalty, n_clusters):
                break
            best = found
        return best

    def search(
        self, penalty: float, best: Partition, restarts: int, n_clusters: int | None = None
    ) -> Partition:
        """Improve on `best` by fresh runs, each then crossed with the best so far.

        A cross starts from the groups on which both agree (Ovelgönne and Geyer-Schulz, 2013).
        """
        best = self.polish(penalty, best, PASSES if restarts else 1, n_clusters)
        for _ in range(restarts):
            if self.out_of_time:
                break
            fresh = self.run(penalty, passes=2)
            if fresh.same_as(best):
                continue
            for found in (fresh, self.run(penalty, self.agreed(fresh, best), PASSES)):
                if n_clusters not in (None, found.n_clusters):
                    found = self.polish(penalty, found, PASSES, n_clusters)
                if found.beats(best, penalty, n_clusters):
                    best = found
        return best

    def agreed(self, first: Partition, second: Partition) -> Partition:
        """The connected groups of nodes that both partitions keep together."""
        self.state[WORK] += CALL_WORK + 16 * len(first.labels)
        pairs = first.labels.astype(np.int64) * second.n_clusters + second.labels
        return self.partition(np.unique(pairs, return_inverse=True)[1])

    def mergers(self, found: Partition, penalties: Floats) -> Iterator[Partition]:
        """Ever coarser partitions, as whole clusters merge at these falling penalties.

        After one pass over the edges, all the work is on the graph of the clusters.
        """
        k, most = found.n_clusters, min(len(penalties), found.n_clusters)
        merged_into, counts = np.empty((most, k), np.int32), np.empty(most, np.int32)
        # Only the rows that are written take up memory.
        tallies = np.empty((most * k, len(COLUMNS)))
        labels, outputs = self.contracted.of_groups(found.labels), (merged_into, tallies, counts)
        changes = merge_clusters(self._arrays, labels, found.tally, penalties, self.state, *outputs)
        used = 0
        for into, count in zip(merged_into, counts[:changes].tolist(), strict=False):
            yield Partition.of(into.take(found.labels), tallies[used : used + count])
            used += count

    def _passes(
        self,
        penalty: float,
        start: Partition | None,
        refinings: tuple[bool, ...],
        keep_count: bool = False,
    ) -> Partition:
        if start is None:
            labels: Ints = np.arange(self.contracted.n_nodes, dtype=np.int32)
        else:
            labels = self.contracted.of_groups(start.labels)
        before = labels.tobytes()
        self.state[WORK] += CALL_WORK
        for refining in refinings:
            leiden_passes(
                self._arrays, float(penalty), labels, self.state, refining, keep_count, _GREEDY
            )
        return start if start and labels.tobytes() == before else self.connected(labels)

    def connected(self, labels: Ints) -> Partition:
        """The connected pieces of the clusters that these labels of the groups give."""
        self.state[WORK] += CALL_WORK + 2 * len(self._arrays[1]) + 16 * len(labels)
        room = np.empty((len(labels), len(COLUMNS)))
        tally = room[: connect(self._arrays, labels, room)].copy()
        if self.contracted.tally is not None:
            count_members(tally, labels, self.contracted.tally)
        return Partition.of(self.contracted.of_nodes(labels), tally)

    def _recounted(self, penalty: float, found: Partition, n_clusters: int) -> Partition:
        """Reach `n_clusters`: cut by a rising penalty while too few, then merge the cheapest.

        Where connected clusters cannot have that number, or pairs that must stay apart are in the
        way, it comes as near as it can. So callers check the count.
        """
        graph = self.contracted
        n_clusters = min(max(n_clusters, self.components.n_clusters), graph.n_nodes)
        cutting = penalty
        while found.n_clusters < n_clusters:
            cutting = max(1.5 * cutting, abs(found.inner) / (found.crowding or 1) / 4) or 1.0
            found = self.run(cutting)
        if found.n_clusters == n_clusters:
            return found
        self.state[WORK] += 30 * (CALL_WORK + graph.adjacency.nnz)
        labels = graph.of_groups(found.labels)
        merged = merged_down(graph.adjacency, labels, found.tally, penalty, n_clusters)
        return self.connected(merged.astype(np.int32))
