"""Sum a product of node weights over exponentially many connected sets, in linear time.

A rooted tree inside the graph, with a chance p_c for each node c to follow its parent, defines a
random connected set S ∋ root. The mean of Π_{i∈S} w_i is Z_root, where

    Z_v = w_v Π_{children c} (1 − p_c + p_c Z_c).

The part of that mean from sets that hold c is U_c = U_parent · p_c Z_c / (1 − p_c + p_c Z_c).
A forest is a weighted mixture of such trees, which may overlap.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphcert.problems.arrays import Floats, Ints
from graphcert.problems.compiled import kernel


class Forest(NamedTuple):
    """Trees stored one after the other, each with its root first and parents before children.

    Attributes:
        sizes: The number of entries of each tree, at least 1.
        nodes: The node of each entry.
        parents: The place of its parent within the tree.
        chances: p for each entry, below 1; for a root, the weight of its tree.
    """

    sizes: Ints
    nodes: Ints
    parents: Ints
    chances: Floats

    @classmethod
    def join(cls, forests: Sequence["Forest"]) -> "Forest":
        return cls(*(np.concatenate(arrays) for arrays in zip(*forests, strict=True)))

    def mean_products(self, weights: Floats) -> Floats:
        """The mean of Π_{i∈S} w_i, for each column w of the n×k weights."""
        return _sum_subtrees(*self, weights, np.empty((0, 0)))

    def mean_products_by_node(self, weights: Floats) -> Floats:
        """For each node and column, the part of that mean from the sets that hold the node."""
        parts = np.zeros_like(weights)
        _sum_subtrees(*self, weights, parts)
        return parts


@kernel
def _sum_subtrees(
    sizes: Ints, nodes: Ints, parents: Ints, chances: Floats, weights: Floats, parts: Floats
) -> Floats:
    """The inner loops run over the columns, as vector instructions. Row views would stop that."""
    columns = weights.shape[1]
    largest = 0
    for size in sizes:
        largest = max(largest, size)
    totals = np.zeros(columns)
    # Row v holds Z_v on the way up and U_v on the way down.
    table = np.empty((largest, columns))
    first = 0
    for size in sizes:
        for v in range(size):
            node = nodes[first + v]
            for k in range(columns):
                table[v, k] = weights[node, k]
        for c in range(size - 1, 0, -1):
            p, parent = chances[first + c], parents[first + c]
            for k in range(columns):
                table[parent, k] *= 1 - p + p * table[c, k]
        for k in range(columns):
            table[0, k] *= chances[first]
            totals[k] += table[0, k]
        if len(parts):
            for c in range(1, size):
                p, parent = chances[first + c], parents[first + c]
                for k in range(columns):
                    table[c, k] = table[parent, k] * (p * table[c, k] / (1 - p + p * table[c, k]))
            for v in range(size):
                node = nodes[first + v]
                for k in range(columns):
                    parts[node, k] += table[v, k]
        first += size
    return totals
