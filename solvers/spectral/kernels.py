"""The hot loops of `Paths`. V is n×p, and a graph is its row pointers, heads and pairs."""

from typing import Any

import numpy as np
from numpy import float32, uint32, uint64

from graphcert._support.arrays import Ints
from graphcert._support.compiled import vector_kernel
from graphcert._support.hashing import mixed
from graphcert.certificates.large.spectral import PATH_NODES
from graphcert.certificates.partition.primal import Vectors

# The neighbours that are tried for each further edge, and what it must add to the violation.
TRIES, LEAST_GAIN = 8, 0.02


@vector_kernel
def _length(V: Vectors, i: Any, j: Any) -> Any:
    product = float32(0)
    for c in range(V.shape[1]):
        product += V[i, c] * V[j, c]
    return float32(1) - product


@vector_kernel
def measure(start: int, stop: int, V: Vectors, first: Ints, second: Ints, lengths: Vectors) -> None:
    for pair in range(uint32(start), uint32(stop)):
        lengths[pair] = _length(V, first[pair], second[pair])


@vector_kernel
def follow_violations(
    steps: Ints,
    spans: Vectors,
    betas: Vectors,
    amounts: Vectors,
    wanted: Vectors,
    lengths: Vectors,
    push: Any,
    theta: Any,
    loads: Vectors,
) -> None:
    """Set `wanted` to (u + push × β × violation)₊, move u towards it, and add it to loads."""
    for path in range(len(steps)):
        violation = spans[path]
        for k in range(PATH_NODES - 1):
            violation -= lengths[steps[path, k]]
        wanted[path] = u = max(amounts[path] + push * betas[path] * violation, float32(0))
        moved = amounts[path] + theta * (u - amounts[path])
        # An amount that decayed for ever would reach the slow subnormal numbers.
        amounts[path] = moved if moved > 1e-20 else 0
        for k in range(PATH_NODES - 1):
            loads[steps[path, k]] += u


@vector_kernel
def add_product(
    start: int,
    stop: int,
    V: Vectors,
    indptr: Ints,
    heads: Ints,
    pairs: Ints,
    entries: Vectors,
    total: Vectors,
) -> None:
    """Four arcs at a time, which spares most reads and writes of the row of `total`."""
    for i in range(uint32(start), uint32(stop)):
        arc, end = indptr[i], indptr[i + 1]
        while arc + 4 <= end:
            j, k, l, m = heads[arc], heads[arc + 1], heads[arc + 2], heads[arc + 3]
            a, b = entries[pairs[arc]], entries[pairs[arc + 1]]
            c, d = entries[pairs[arc + 2]], entries[pairs[arc + 3]]
            for x in range(V.shape[1]):
                total[i, x] += a * V[j, x] + b * V[k, x] + c * V[l, x] + d * V[m, x]
            arc = uint32(arc + 4)
        for rest in range(arc, end):
            j, a = heads[rest], entries[pairs[rest]]
            for x in range(V.shape[1]):
                total[i, x] += a * V[j, x]


@vector_kernel
def separate(
    start: int,
    stop: int,
    V: Vectors,
    indptr: Ints,
    heads: Ints,
    edges: Ints,
    lengths: Vectors,
    share: float,
    state: Any,
    nodes: Ints,
    steps: Ints,
) -> int:
    """From a share of the arcs, walk on while the violation grows. Give the number of paths."""
    found, due = 0, mixed(state) / 2.0**64
    for i in range(start, stop):
        for arc in range(indptr[i], indptr[i + 1]):
            due += share
            if due < 1:
                continue
            due -= 1
            last, length, best, count = heads[arc], lengths[edges[arc]], LEAST_GAIN / 2, 1
            nodes[found, 0], nodes[found, 1], steps[found, 0] = i, last, edges[arc]
            for place in range(1, PATH_NODES - 1):
                degree, chosen = len(heads[indptr[last] : indptr[last + 1]]), np.int64(-1)
                for attempt in range(min(TRIES, degree) if count == place else 0):
                    state = mixed(state)
                    offset = uint64(attempt) if degree <= TRIES else state % uint64(degree)
                    onward = np.int64(indptr[last] + offset)
                    span = _length(V, uint32(i), heads[onward])
                    violation = span - length - lengths[edges[onward]]
                    if violation > best:
                        best, chosen = violation, onward
                if chosen >= 0:
                    last, steps[found, place] = heads[chosen], edges[chosen]
                    length, count = length + lengths[edges[chosen]], count + 1
                    best += LEAST_GAIN
                nodes[found, place + 1] = last
            found += count > 1
    return found
