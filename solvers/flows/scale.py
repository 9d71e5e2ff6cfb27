"""The scale of a flow: how far its trees should reach at first, and what that will cost."""

from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel
from graphcert.certificates.large.flows import network_of
from graphcert.certificates.large.piece import Piece
from graphcert.graphs.routing import ARCS_PER_NODE, Network, arcs_of

SAMPLES = 16
# A flow that is cut short proves most if its trees hold less than those of the best flow do.
FIRST_BALL = 0.7


class Scale(NamedTuple):
    """A piece's network, and a typical first tree: its radius in edges, sink mass and arcs."""

    network: Network
    radius: float
    mass: float
    arcs: float


def scale_of(piece: Piece, score: float, seed: int) -> Scale | None:
    """Grow balls round random nodes until sending to them would prove most of what is at stake.

    There is no flow without edges to carry it, and pairs that cost something to keep together.
    """
    demand = piece.penalty * piece.node_weights.sum() * piece.in_weights.sum()
    if demand == 0 or not len(piece.positive.first):
        return None
    network = network_of(piece)
    mass = FIRST_BALL * (piece.ceiling - score) / demand * network.sinks.sum()
    shares = np.cumsum(network.sources) / max(network.sources.sum(), 1)
    roots = np.searchsorted(shares[:-1], np.random.default_rng(seed).random(SAMPLES))
    indptr, heads, _ = arcs_of(len(piece), network.first, network.second)
    found = np.zeros((SAMPLES, 3))
    _balls(indptr, heads, network.sinks, roots, max(float(mass), 1.0), found)
    return Scale(network, *found.mean(axis=0).tolist())


@kernel
def _balls(indptr: Ints, heads: Ints, sinks: Ints, roots: Ints, mass: float, found: Floats) -> None:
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
