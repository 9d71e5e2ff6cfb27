"""Sum a product of node weights over exponentially many connected sets, in linear time.

A rooted tree inside the graph, with a chance p_c for each node c to follow its parent, defines a
random connected set S ∋ root. The mean of Π_{i∈S} w_i is Z_root, where

    Z_v = w_v Π_{children c} (1 − p_c + p_c Z_c).

A forest is a weighted mixture of such trees, which may overlap.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import uint64

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel


class Forest(NamedTuple):
    """Trees stored one after the other, each with its root first and parents before children.

    Attributes:
        sizes: The number of entries of each tree, at least 1.
        nodes: The node of each entry.
        parents: The place of its parent within the tree.
        chances: p for each entry; for a root, the weight of its tree.
    """

    sizes: Ints
    nodes: Ints
    parents: Ints
    chances: Floats

    @classmethod
    def empty(cls, trees: int, entries: int) -> "Forest":
        """Room for a kernel to fill."""
        nodes, parents = np.empty((2, entries), np.int32)
        return cls(np.empty(trees, np.int32), nodes, parents, np.empty(entries))

    def after(self, trees: int) -> "Forest":
        """The room that is left after the first trees, which have been filled."""
        used = self.sizes[:trees].sum()
        return Forest(
            self.sizes[trees:], self.nodes[used:], self.parents[used:], self.chances[used:]
        )

    def trimmed(self) -> "Forest":
        """Without the room that was not filled."""
        used = self.sizes.sum()
        return Forest(self.sizes, self.nodes[:used], self.parents[:used], self.chances[:used])

    @classmethod
    def join(cls, forests: Sequence["Forest"]) -> "Forest":
        return cls(*(np.concatenate(arrays) for arrays in zip(*forests, strict=True)))

    def mean_products(self, weights: Floats) -> Floats:
        """The mean of Π_{i∈S} w_i, for each column w of the n×k weights, in their precision."""
        table = np.empty((len(weights) + self.sizes.max(), weights.shape[1]), weights.dtype)
        table[: len(weights)] = weights
        return _sum_subtrees(*self, len(weights), table)


@kernel
def _sum_subtrees(
    sizes: Ints, nodes: Ints, parents: Ints, chances: Floats, n: int, table: Floats
) -> Floats:
    """The inner loops run over the columns, as vector instructions. Row views would stop that."""
    columns, real = table.shape[1], table.dtype.type
    # Z_v so far is in row `rows[v]`: at first that of its weight, which saves a copy for each
    # entry, and then row n + c, where the factor of its child c was multiplied in.
    totals, rows, first = np.zeros(columns), np.empty(len(table) - n, np.uint32), 0
    for size in sizes:
        for v in range(size):
            rows[uint64(v)] = nodes[uint64(first + v)]
        for c in range(size - 1, 0, -1):
            chance, parent = chances[uint64(first + c)], uint64(parents[uint64(first + c)])
            follows, stays = real(chance), real(1 - chance)
            old, child, new = rows[parent], rows[uint64(c)], uint64(n + c)
            for k in range(columns):
                table[new, k] = table[old, k] * (stays + follows * table[child, k])
            rows[parent] = new
        root, weight = rows[0], chances[first]
        for k in range(columns):
            totals[k] += weight * table[root, k]
        first += size
    return totals
