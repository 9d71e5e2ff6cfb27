"""Random numbers inside kernels, and the orders in which nodes are visited.

A search's `state` holds two uint64: the state of its generator, and the work that it has done.
"""

from typing import Any

import numpy as np
from numpy import uint32, uint64

from graphcert._support.arrays import Ints
from graphcert._support.compiled import kernel
from graphcert._support.hashing import mixed

RANDOM, WORK = range(2)
# Quantiles of the exponential distribution. Looking one up is much quicker than a logarithm.
_BITS = 10
_EXPONENTIALS = -np.log((np.arange(2**_BITS) + 0.5) / 2**_BITS)
# Nodes with more edges than this are visited last, in no particular order.
_MANY_EDGES = 63


@kernel
def following(random: Any) -> Any:
    """The next state of Knuth's MMIX generator. Its high bits are the random ones."""
    return random * uint64(6364136223846793005) + uint64(1442695040888963407)


@kernel
def draw(state: Ints) -> int:
    """64 random bits."""
    state[RANDOM] = following(state[RANDOM])
    return mixed(state[RANDOM])  # type: ignore[no-any-return]


@kernel
def exponential(random: Any) -> float:
    """A draw with mean 1, from a state of the generator."""
    return float(_EXPONENTIALS[random >> uint64(64 - _BITS)])


@kernel
def shuffled(n: int, state: Ints) -> Ints:
    """0 to n − 1 in random order.

    On large graphs short runs of nodes stay together, so that their edges are read in one stream.
    """
    run, random = min(1 + n // 4096, 32), state[RANDOM]
    runs = np.empty((n + run - 1) // run, np.int32)
    for i in range(len(runs)):
        random = following(random)
        j = ((random >> uint64(32)) * uint64(i + 1)) >> uint64(32)
        runs[i] = runs[j]
        runs[j] = i
    state[RANDOM] = random
    if run == 1:
        return runs
    order, filled = np.empty(n, np.int32), 0
    for k in range(len(runs)):
        first = runs[k] * run
        for i in range(first, min(first + run, n)):
            order[uint32(filled)] = i
            filled += 1
    return order


@kernel
def fewest_edges_first(starts: Ints, state: Ints) -> Ints:
    """The nodes by rising number of edges, with ties in random order.

    A node with few edges has a clear choice, and those that come later can see it. Each block of
    the random order is sorted by itself, so that it stays in the cache.
    """
    given = shuffled(len(starts) - 1, state)
    order, places = np.empty(len(given), np.int32), np.empty(_MANY_EDGES + 2, np.int32)
    for first in range(0, len(given), 2**14):
        block = given[first : first + 2**14]
        places[:] = 0
        places[0] = first
        for i in block:
            places[uint32(min(starts[uint32(i + 1)] - starts[uint32(i)], _MANY_EDGES) + 1)] += 1
        for edges in range(_MANY_EDGES):
            places[edges + 1] += places[edges]
        for i in block:
            key = uint32(min(starts[uint32(i + 1)] - starts[uint32(i)], _MANY_EDGES))
            order[uint32(places[key])] = i
            places[key] += 1
    return order
