"""Merge neighbouring clusters, those that lose least first, until a given number is left."""

import math

import numpy as np

from graphcert._support.arrays import Floats, Ints, Sparse
from graphcert.solvers.leiden.levels import IN_VOLUME, VOLUME

# Each round makes this share of the merges still needed, so the rounds are logarithmic in number.
_SHARE = 0.2


def merged_down(
    adjacency: Sparse,
    labels: Ints,
    tally: Floats,
    penalty: float,
    n_clusters: int,
) -> Ints:
    """Labels with `n_clusters` connected clusters, or more if no others may merge.

    Merging clusters a and b adds twice link(a, b) − penalty·(W_a·V_b + V_a·W_b)/2.
    """
    count, W, V = len(tally), tally[:, VOLUME], tally[:, IN_VOLUME]
    a, b = np.repeat(labels, np.diff(adjacency.indptr)), labels[adjacency.indices]
    links, merged = adjacency.data, np.arange(count)
    touching, constrained = links > 0, np.isinf(links).any()
    excess = count - n_clusters
    while excess:
        # Only the smaller of two may ask to join the other, so requests form no cycle.
        rank = np.argsort(np.argsort(W + V, kind="stable"))
        apart = a != b
        pairs, pair = np.unique(a[apart] * np.int64(count) + b[apart], return_inverse=True)
        (a, b), links = np.divmod(pairs, count), np.bincount(pair, links[apart]).astype(np.float64)
        touching = np.bincount(pair, touching[apart]) > 0
        asking = np.flatnonzero((rank[a] < rank[b]) & touching & (links > -np.inf))
        if not len(asking):
            break
        losses = (penalty / 2 * (W[a] * V[b] + V[a] * W[b]) - links)[asking]
        asking = asking[np.argsort(losses, kind="stable")]
        first_choices = np.sort(np.unique(a[asking], return_index=True)[1])
        granted = asking[first_choices[: math.ceil(_SHARE * excess)]]
        if constrained:
            # Two that may each join a third may still have to stay apart, so each merges once.
            ends = np.column_stack([a[granted], b[granted]])
            first_uses = np.unique(ends, return_index=True)[1]
            granted = granted[np.bincount(first_uses // 2, minlength=len(granted)) == 2]
        target = np.arange(count)
        target[a[granted]] = b[granted]
        while (target[target] != target).any():
            target = target[target]
        a, b, merged = target[a], target[b], target[merged]
        W, V = (np.bincount(target, side, count).astype(np.float64) for side in (W, V))
        excess -= len(granted)
    return merged[labels]
