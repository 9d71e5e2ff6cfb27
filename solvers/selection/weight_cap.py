"""Decide whether a few heavy edges drown the rest, and where to cap the weights if they do.

Where the weights have a heavy tail, modularity mostly rewards keeping the heaviest edges whole, at
every resolution. Capping them is Winsorising: the ordinary weights keep their meaning. The cap is
the highest under which clusters stand out well from the noise, by the likelihood that they gain.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Sparse
from graphcert._support.deadline import Deadline
from graphcert._support.validation import LARGEST_COEFFICIENT
from graphcert.graphs.graph import Graph
from graphcert.solvers.leiden.runs import Leiden, Partition
from graphcert.solvers.selection.description_length import Description, describe, edge_units

# The caps that are tried, as quantiles of the weights. The last makes all edges alike.
QUANTILES = (0.97, 0.9, 0.75, 0.5, 0.0)
# The highest cap is taken, or none, under which the clusters gain this share of the most.
NEARLY_BEST = 0.9


def capped(graph: Graph, cap: float | None) -> Graph:
    """The graph with no weight of either sign larger than `cap`."""
    if cap is None:
        return graph
    arcs = (
        None if graph.arcs is None else _clipped(graph.arcs, cap, twice_on_loops=not graph.directed)
    )
    return replace(graph, adjacency=_clipped(graph.adjacency, cap), arcs=arcs)


def _clipped(matrix: Sparse, cap: float, *, twice_on_loops: bool = False) -> Sparse:
    limits: Floats | float = cap
    if twice_on_loops:
        limits = np.where(matrix.tocoo().row == matrix.indices, 2 * cap, cap)
    weights = np.clip(matrix.data, -limits, limits)
    return sparse.csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape)


def is_skewed(graph: Graph) -> bool:
    """Whether the weights' standard deviation exceeds their mean, as beyond an exponential tail."""
    if not graph.is_weighted:
        return False
    shares = graph.adjacency.data / graph.adjacency.data.max()
    return bool(shares.std() > shares.mean())


def choose_cap(graph: Graph, seed: int, deadline: Deadline) -> float | None:
    """One of the graph's own weights, or None if the weights are best left as they are.

    It is chosen on the simple graph, so self-loops and repeats without weights never call for one.
    """
    if graph.is_signed or not is_skewed(graph := graph.simple()):
        return None
    weights = graph.adjacency.data
    quantiles = np.unique(np.quantile(weights, QUANTILES, method="lower")).tolist()
    caps = [cap for cap in quantiles if 1 / LARGEST_COEFFICIENT <= cap < weights.max()]
    trials: dict[float | None, tuple[Partition, Description]] = {None: _trial(graph, seed)}
    for cap in reversed(caps):
        if not deadline.has_passed():
            trials[cap] = _trial(capped(graph, cap), seed)
    most = max(description.gain for _, description in trials.values())
    highest = next(cap for cap in trials if trials[cap][1].gain >= min(NEARLY_BEST * most, most))
    (as_given, description), (found, _) = trials[None], trials[highest]
    makes_no_difference = np.array_equal(found.labels, as_given.labels)
    return None if makes_no_difference and description.gain > description.cost else highest


def _trial(graph: Graph, seed: int) -> tuple[Partition, Description]:
    """One run on modularity, and the evidence for its clusters."""
    leiden = Leiden(graph.adjacency, graph.degrees, seed)
    found = leiden.run(1 / float(graph.degrees.sum()), passes=1)
    return found, describe(found, leiden.components, edge_units(graph, leiden.components))
