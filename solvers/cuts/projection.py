"""Project on the box and the cuts together, by Hildreth's method.

Over the pairs i > j a cut reads a·Y ≤ h, with a_ij = −b_i b_j. The projection of T is Y = clip(R)
for R = T − Σ w_k a_k∘W, where W holds the inverse weights of the norm. A sweep sets, cut by cut,

    Δ = max{−w_k, ω (a_k·clip(R) − h_k) / ⟨a_k, a_k∘W⟩};    w_k ← w_k + Δ;    R ← R − Δ a_k∘W.

The multipliers w are kept from one step of the ALM to the next, so a few sweeps a step are enough.
"""

from typing import Any

import numpy as np
from numpy import uint32

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel
from graphcert.certificates.cuts.inequalities import Cuts

# The usual sweeps in a step, and their over-relaxation ω. At ω = 1.6 the ALM can cycle for ever.
SWEEPS, OMEGA = 2, 1.3


class Projection:
    """A pool of cuts with their multipliers w.

    Args:
        mobility: The inverse of each node's weight in the norm, so W_ij = mobility_i · mobility_j.
    """

    def __init__(self, cuts: Cuts, w: Floats, mobility: Floats, max_clusters: int | None) -> None:
        self._mobility, self._max_clusters = mobility, max_clusters
        self._slots = np.zeros(len(mobility) ** 2, np.int32)
        self.sweeps = SWEEPS
        self._load(cuts, w)

    def renew(self, found: Cuts) -> None:
        """Drop the cuts that are not in use, and take in new ones."""
        cuts, w = self.cuts + found, np.append(self.w, np.zeros(len(found)))
        kept = np.append(np.flatnonzero(self.w), np.arange(len(self.w), len(w)))
        # Cuts round one centre share most of their pairs, which then stay in the cache.
        kept = kept[np.argsort(cuts.nodes[cuts.starts[kept]], kind="stable")]
        self._load(cuts[kept], w[kept])

    def sweep(self, R: Floats, C: Floats) -> None:
        """Move R's lower triangle, and by the same amount that of C, the objective less Σ w a."""
        _sweep(R.ravel(), C.ravel(), self.w, self.sweeps, *self._rows)

    def _load(self, cuts: Cuts, w: Floats) -> None:
        self.cuts, self.w = cuts, w
        room = int(cuts.sizes.astype(np.int64) @ (cuts.sizes - 1)) // 2
        starts, (slots, pairs) = np.zeros(len(w) + 1, uint32), np.empty((2, room), uint32)
        a, scaled = np.empty((2, room), np.float32)
        h, rates = -cuts.right_sides(self._max_clusters) / 2, np.zeros(len(w))
        rows: tuple[Any, ...] = starts, slots, a, scaled, h, rates
        count = _expand(*cuts.arrays, self._mobility, self._slots, pairs, *rows)
        self._rows: Any = pairs[:count], *rows
        self.n_entries = int(starts[-1])


@kernel
def _expand(
    sizes: Ints,
    nodes: Ints,
    coefficients: Ints,
    mobility: Floats,
    slot_of: Ints,
    pairs: Ints,
    starts: Ints,
    slots: Ints,
    a: Floats,
    scaled: Floats,
    h: Floats,
    rates: Floats,
) -> int:
    """Write the cuts as sparse rows over the pairs that they touch, and count those pairs."""
    n, filled, count, stop = len(mobility), 0, 0, 0
    members, b = np.empty(n, np.int64), np.empty(n, np.int64)
    for k in range(len(sizes)):
        start, stop, size = stop, stop + sizes[k], 0
        for term in range(start, stop):
            # After two nodes were joined, a cut may name one node twice.
            place = 0
            while place < size and members[place] != nodes[term]:
                place += 1
            if place == size:
                members[size], b[size] = nodes[term], 0
                size += 1
            b[place] += coefficients[term]
        norm = 0.0
        for p in range(size):
            h[k] += b[p] * b[p] / 2
            for q in range(p):
                i, j = max(members[p], members[q]), min(members[p], members[q])
                if slot_of[i * n + j] == 0:
                    pairs[count] = i * n + j
                    count += 1
                    slot_of[i * n + j] = count
                slots[filled], a[filled] = slot_of[i * n + j] - 1, -b[p] * b[q]
                scaled[filled] = a[filled] * mobility[i] * mobility[j]
                norm += a[filled] * scaled[filled]
                filled += 1
        rates[k] = OMEGA / norm if norm > 0 else 0
        starts[k + 1] = filled
    for p in range(count):
        slot_of[pairs[p]] = 0
    return count


@kernel
def _sweep(
    R: Floats,
    C: Floats,
    w: Floats,
    sweeps: int,
    pairs: Ints,
    starts: Ints,
    slots: Ints,
    a: Floats,
    scaled: Floats,
    h: Floats,
    rates: Floats,
) -> None:
    r = np.empty(len(pairs))
    for p in range(len(pairs)):
        r[p] = R[pairs[p]]
    for _ in range(sweeps):
        for k in range(len(w)):
            excess = -h[k]
            for e in range(starts[k], starts[k + 1]):
                excess += a[e] * min(max(r[slots[e]], 0.0), 1.0)
            change = max(rates[k] * excess, -w[k])
            if change != 0:
                w[k] += change
                for e in range(starts[k], starts[k + 1]):
                    r[slots[e]] -= change * scaled[e]
    for p in range(len(pairs)):
        C[pairs[p]] += r[p] - R[pairs[p]]
        R[pairs[p]] = r[p]
