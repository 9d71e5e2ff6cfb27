"""The planted partition model: a pair is joined with probability p in a cluster, else with q."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from graphcert._support.arrays import Bools, Ints, frozen
from graphcert._support.errors import InputError
from graphcert._support.memory import require_memory
from graphcert.graphs.align import OUTLIER
from graphcert.graphs.graph import Graph
from graphcert.problems.points import Clusters

BYTES_PER_EDGE = 100


@dataclass(frozen=True, eq=False)
class PlantedPartition:
    """A sampled graph with its truth.

    Attributes:
        labels: Each node's cluster, or −1 for an outlier.
        p: The chance of an edge inside a cluster, missing observations allowed for.
        q: The same for every other pair.
        observed: The chance that a pair is observed.
    """

    graph: Graph
    labels: Ints
    p: float
    q: float
    observed: float = 1.0
    seed: int = 0

    @cached_property
    def mask(self) -> Bools:
        """Which pairs were observed, n×n, as `pair_weights` takes it. Every edge is among them."""
        n = self.graph.n_nodes
        require_memory(30 * n * n, f"The mask of {n:,} nodes", "Sample fewer nodes.")
        # Given that a pair shows no edge, it was unobserved with the chance (1 − s)/(1 − P(edge)).
        no_edge = 1 - np.where(Clusters(self.labels).matrix() > 0, self.p, self.q)
        draws = np.random.default_rng([self.seed, *b"mask"]).random((n, n))
        hidden = np.triu(draws * no_edge < 1 - self.observed, 1)
        hidden[self.graph.edges] = False
        return frozen(np.asarray(~(hidden | hidden.T)))


def planted_partition(
    sizes: Sequence[int],
    p: float,
    q: float,
    *,
    outliers: int = 0,
    observed: float = 1.0,
    shuffle: bool = False,
    seed: int = 0,
) -> PlantedPartition:
    """Sample the model in time linear in its nodes and edges.

    Args:
        sizes: The number of nodes in each cluster.
        outliers: The number of further nodes, which are in no cluster.
        observed: The chance that a pair is observed. One that is not has no edge; the result's
            `mask` tells it from a pair that was seen to have none.
        shuffle: Put the nodes in random order, not cluster by cluster.
    """
    for name, probability in (("p", p), ("q", q), ("observed", observed)):
        if not 0 <= probability <= 1:
            raise InputError(f"{name} is a probability, so it cannot be {probability!r}.")
    if not all(isinstance(size, Integral) and size > 0 for size in sizes):
        raise InputError(f"Cluster sizes must be whole numbers above 0, not {list(sizes)}.")
    n = int(sum(sizes) + outliers)
    if outliers < 0 or n == 0:
        raise InputError("The model needs at least one node, and outliers cannot be negative.")
    p, q = p * observed, q * observed
    expected_edges = ((p - q) * sum(float(size) ** 2 for size in sizes) + q * n * n) / 2
    require_memory(BYTES_PER_EDGE * (expected_edges + n), "This graph", "Lower n, p or q.")

    rng = np.random.default_rng(seed)
    counts = np.asarray(sizes, dtype=np.int64)
    labels = np.append(np.repeat(np.arange(len(counts)), counts), np.full(outliers, OUTLIER))
    following = np.arange(1, n + 1)
    cluster_end = np.append(np.repeat(np.cumsum(counts), counts), following[n - outliers :])
    inside = _sample_rows(following, cluster_end, p, rng)
    between = _sample_rows(cluster_end, np.full(n, n), q, rng)
    ends = np.concatenate([inside, between], axis=1)
    if shuffle:
        position = rng.permutation(n)
        ends, labels = position[ends], labels[np.argsort(position)]
    graph = Graph.from_edges(n, ends[0], ends[1])
    return PlantedPartition(graph, frozen(labels), p, q, observed, seed)


def _sample_rows(start: Ints, stop: Ints, probability: float, rng: np.random.Generator) -> Ints:
    """Keep each pair (i, j) with start_i ≤ j < stop_i with the given probability; 2×edges."""
    row_ends = np.cumsum(stop - start)
    kept = _successes(int(row_ends[-1]), probability, rng)
    rows = np.repeat(np.arange(len(start)), np.diff(np.searchsorted(kept, row_ends), prepend=0))
    return np.stack([rows, kept + (stop - row_ends)[rows]])


def _successes(trials: int, probability: float, rng: np.random.Generator) -> Ints:
    """Which of so many Bernoulli trials succeed. The waits between successes are geometric."""
    found = np.array([-1])
    while probability > 0 and found[-1] < trials:
        expected = (trials - found[-1]) * probability
        waits = rng.geometric(probability, math.ceil(expected + 4 * math.sqrt(expected)) + 1)
        found = np.append(found, found[-1] + np.cumsum(np.minimum(waits, trials + 1)))
    return found[1 : np.searchsorted(found, trials)]
