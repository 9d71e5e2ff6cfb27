"""The nodes nearest to a root, in an order in which each touches an earlier one.

Nearness is distance, if the root has coordinates. Otherwise it is one sweep of personalised
PageRank: the root has 1, and another node has the sum over its nearer neighbours divided by twice
its degree. Unlike a count of hops that tells nearly all nodes apart, and it follows distance on a
map closely.
"""

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel

# Few areas of a map have more neighbours. A node that does is a hub, and counts as having so many.
HUB_DEGREE = 8


@kernel
def fill_ball(
    indptr: Ints,
    indices: Ints,
    points: Floats,
    root: int,
    size: int,
    most_arcs: int,
    ball: Ints,
    ranks: Floats,
    inflow: Floats,
) -> int:
    """Put the `size` nearest nodes in `ball`, and any that tie with the last. Return their number.

    Args:
        points: The coordinates, with NaN for a node that has none; or no rows at all.
        most_arcs: The ball does not grow through a node that has more neighbours.
        ball: Room for n nodes.
        ranks: Gets each node's place in the ball, from 0. Tied nodes share their mean place.
        inflow: Work space of n zeros, which it leaves zero.
    """
    # ball[:taken] is settled, and ball[taken:seen] is its boundary.
    ball[0], inflow[root] = root, 1.0
    taken, seen = 0, 1
    by_distance = len(points) > 0 and not np.isnan(points[root, 0])
    while taken < min(seen, size):
        first, nearness = taken, 0.0
        for k in range(first, seen):
            nearness = max(nearness, inflow[ball[k]])
        for k in range(first, seen):
            if inflow[ball[k]] >= nearness * (1 - 1e-9):
                ball[taken], ball[k] = ball[k], ball[taken]
                taken += 1
        for k in range(first, taken):
            node = ball[k]
            ranks[k] = (first + taken - 1) / 2
            if indptr[node + 1] - indptr[node] > most_arcs:
                continue
            for arc in range(indptr[node], indptr[node + 1]):
                other = indices[arc]
                if inflow[other] == 0:
                    ball[seen] = other
                    seen += 1
                if by_distance:
                    x, y = points[other, 0] - points[root, 0], points[other, 1] - points[root, 1]
                    closeness = 1 / (x * x + y * y)
                else:
                    degree = min(indptr[other + 1] - indptr[other], HUB_DEGREE)
                    closeness = inflow[other] + nearness / (2 * degree)
                # The floor keeps a far node, or one without coordinates, from looking unseen.
                inflow[other] = closeness if closeness > 1e-300 else 1e-300
    for k in range(seen):
        inflow[ball[k]] = 0
    return taken


@kernel
def sum_balls(
    indptr: Ints, indices: Ints, roots: Ints, size: int, values: Floats, sums: Floats
) -> None:
    """For each root and column of the values, the sums over the first 1, 2, 4, ... of its ball."""
    n = len(values)
    ball, ranks, inflow = np.empty(n, np.int32), np.empty(n), np.zeros(n)
    nowhere = np.empty((0, 2))
    for r in range(len(roots)):
        for k in range(fill_ball(indptr, indices, nowhere, roots[r], size, n, ball, ranks, inflow)):
            for level in range(sums.shape[1]):
                if ranks[k] < 2**level:
                    for column in range(values.shape[1]):
                        sums[r, level, column] += values[ball[k], column]
