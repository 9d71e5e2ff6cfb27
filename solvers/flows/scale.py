"""The scale of a flow: how far its trees should reach at first, and what that will cost."""

from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Ints
from graphcert._support.compiled import kernel
from graphcert.graphs.routing import ARCS_PER_NODE, Network

SAMPLES = 24


class Ball(NamedTuple):
    """A typical ball of nodes: its radius in edges, its sink mass, and its work in arcs."""

    radius: float
    mass: float
    arcs: float


def typical_ball(graph: tuple[Ints, Ints, Ints], network: Network, mass: float, seed: int) -> Ball:
    """The ball that holds this sink mass, or its whole component, round some random nodes."""
    shares = np.cumsum(network.sources) / max(network.sources.sum(), 1)
    roots = np.searchsorted(shares[:-1], np.random.default_rng(seed).random(SAMPLES))
    found = np.zeros((SAMPLES, 3))
    _balls(graph[0], graph[1], network.sinks.astype(np.int64), roots, mass, found)
    return Ball(*found.mean(axis=0).tolist())


@kernel
def _balls(indptr: Ints, heads: Ints, sinks: Ints, roots: Ints, mass: float, found: Ints) -> None:
    seen, queue = np.full(len(sinks), -1), np.empty((len(sinks), 2), np.int64)
    for k in range(len(roots)):
        queue[0, 0], queue[0, 1], seen[roots[k]], size, place = roots[k], 0, k, 1, 0
        while place < size and found[k, 1] < mass:
            i, depth = queue[place, 0], queue[place, 1]
            for arc in range(indptr[i], indptr[i + 1]):
                if seen[heads[arc]] != k:
                    seen[heads[arc]], queue[size, 0], queue[size, 1] = k, heads[arc], depth + 1
                    size += 1
            found[k, 0] = depth + 0.5
            found[k, 1] += sinks[i]
            found[k, 2] += ARCS_PER_NODE + indptr[i + 1] - indptr[i]
            place += 1
