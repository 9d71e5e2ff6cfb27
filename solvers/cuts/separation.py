"""Find cuts that a point Y violates, by a local search on b.

With g = Yb, adding e_t to b changes bᵀYb − 1ᵀb by 2g_t, and subtracting it by 2(1 − g_t). A search
starts from −e_s and a random t, and makes the best such move while one gains, which gives a star.
A deep search goes on through losing moves, and may not undo recent ones (tabu search). That finds
the 2-partition inequalities, with several negative entries. With at most K clusters, every other
search starts from +e_s and grows a clique.

Y is held in fixed point, because minima of integers compile to vector instructions.
"""

from typing import Any

import numpy as np
from numpy import int32, uint64
from numpy.typing import NDArray

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import borrowing_kernel, kernel
from graphcert._support.hashing import mixed
from graphcert._support.threads import in_threads
from graphcert.certificates.cuts.inequalities import Cuts

# The most nodes in a cut.
WIDTH = 14
# For each centre s: the searches, how many of them are deep, and how many cuts are kept.
TRIES, DEEP_TRIES, KEPT = 16, 4, 10
# The moves of a deep search, and for how many of them a node that has moved must rest.
DEPTH, TENURE = 30, 4
# Cuts are ranked by violation over their number of pairs to this power.
POWER = 0.7
ONE = 1 << 24
# Added to g at a node that may not be chosen.
BARRED = 3 * WIDTH * ONE
# A move that shortens b is preferred by this much.
SHORTER = ONE // 200
THREADED_NODES = 250


def violated_cuts(
    Y: NDArray[Any], tolerance: float, max_clusters: int | None, seed: int, deep: bool = False
) -> Cuts:
    """Cuts that Y violates by more than `tolerance`, in the order of their centres."""
    n = len(Y)
    fixed = (np.clip(Y, 0, 1) * ONE).astype(np.int32)
    np.fill_diagonal(fixed, ONE)
    nodes, coefficients = np.zeros((2, n, KEPT, WIDTH), np.int16)
    scores = np.zeros((n, KEPT))
    settings = max(int(tolerance * ONE), 4), max_clusters or WIDTH, seed, DEEP_TRIES * deep
    stride = 2 if n >= THREADED_NODES else 1
    in_threads(
        lambda first: _search_all(fixed, first, stride, *settings, nodes, coefficients, scores),
        range(stride),
    )
    used = coefficients != 0
    return Cuts(used.sum(axis=2, dtype=np.int16)[scores > 0], nodes[used], coefficients[used])


@kernel
def _search_all(
    Y: Ints,
    first: int,
    stride: int,
    tolerance: int,
    K: int,
    seed: int,
    deep_tries: int,
    nodes: Ints,
    coefficients: Ints,
    scores: Floats,
) -> None:
    """Fill row s of the last three arrays with the best distinct cuts round each centre s."""
    n, kept, width = nodes.shape
    partners, work = np.empty(n, int32), np.empty((2, n), int32)
    terms, hashes = np.empty((4, width + DEPTH), np.int64), np.empty(kept, uint64)
    sizes = np.empty(width + 1)
    for size in range(width + 1):
        sizes[size] = (size * (size - 1) / 2) ** POWER
    for s in range(first, n, stride):
        # A cut whose first pair is integral is found again from a fractional one.
        count = 0
        for t in range(n):
            partners[count] = t
            count += (Y[s, t] > 4 * tolerance) & (Y[s, t] < ONE - 4 * tolerance)
        hashes[:] = 0
        state = mixed(uint64(seed * n + s))
        for attempt in range(min(TRIES, count)):
            state = mixed(state)
            pick = attempt + int(state % uint64(count - attempt))
            t, partners[pick] = partners[pick], partners[attempt]
            sign = 1 if width > K and attempt % 2 else -1
            depth = DEPTH if attempt < deep_tries else 0
            score, size = _search(Y, s, sign, t, depth, tolerance, K, sizes, work, terms)
            code, worst, known = uint64(0), 0, False
            for k in range(size):
                code += mixed(uint64(terms[1, k] + n))
            for k in range(kept):
                known |= hashes[k] == code
                worst = k if scores[s, k] < scores[s, worst] else worst
            if score > scores[s, worst] and not known:
                scores[s, worst], hashes[worst] = score, code
                for k in range(width):
                    term = terms[1, k] if k < size else 0
                    nodes[s, worst, k] = max(term, ~term)
                    coefficients[s, worst, k] = (k < size) * (1 if term >= 0 else -1)


@borrowing_kernel
def _search(
    Y: Ints,
    s: int,
    sign: int,
    partner: int,
    depth: int,
    tolerance: int,
    K: int,
    sizes: Floats,
    work: Ints,
    terms: Ints,
) -> tuple[float, int]:
    """Search from b = sign·e_s + e_partner. Returns the best score, and the size of its cut.

    A term is t for +e_t, and ~t for −e_t. The rows of `terms` are b, the best b, the move at which
    each term of b came in, and the node that left b at each move.
    """
    g, barred = work[0], work[1]
    b, best_b, entered, left = terms[0], terms[1], terms[2], terms[3]
    for k in range(len(g)):
        g[k] = barred[k] = 0
    width, clique = min(len(sizes) - 1, len(g)), sign > 0
    t, place, best = s, -1, 0.0
    # The violation is half of the right side less bᵀYb.
    size = total = best_size = violation = 0
    for move in range(width + depth):
        violation += _gain(g[t], sign, total, K)
        total, left[move] = total + sign, -1
        if place < 0:
            b[size], entered[size], barred[t] = t if sign > 0 else ~t, move, BARRED
            size += 1
        else:
            size -= 1
            b[place], entered[place], left[move] = b[size], entered[size], t
        if move >= TENURE and left[move - TENURE] >= 0:
            barred[left[move - TENURE]] = 0
        least, most = _add_row(g, barred, Y[t], int32(sign))
        if violation > tolerance and size > 2 and violation > best * sizes[size]:
            best, best_size = violation / sizes[size], size
            for k in range(size):
                best_b[k] = b[k]
        if move == 0:
            t, sign = partner, 1
            continue
        gain, place, sign = -BARRED, -1, 0
        forced = clique and move < K
        if size < width and least < BARRED // 2:
            # A node that no other is tied to adds nothing, but would waste the moves.
            if forced or _gain(least, 1, total, K) > SHORTER * (depth > 0):
                gain, sign = _gain(least, 1, total, K), 1
            if depth and not forced and _gain(most, -1, total, K) > gain:
                gain, sign = _gain(most, -1, total, K), -1
        for k in range(1, size if depth and not forced else 0):
            undo = -1 if b[k] >= 0 else 1
            removal = _gain(g[max(b[k], ~b[k])], undo, total, K) + SHORTER
            if move - entered[k] >= TENURE and removal > gain:
                gain, place, sign = removal, k, undo
        if sign == 0:
            break
        t = (
            max(b[place], ~b[place])
            if place >= 0
            else _find(g, barred, least if sign > 0 else most)
        )
    return best, best_size


@kernel
def _gain(g_t: int, sign: int, total: int, K: int) -> int:
    """What adding sign·e_t does to the violation, when 1ᵀb is `total`."""
    below = total - (sign < 0)
    rise = below // K * ONE if below >= K else 0
    return rise - g_t if sign > 0 else g_t - ONE - rise


@borrowing_kernel
def _add_row(g: Ints, barred: Ints, row: Ints, sign: Any) -> tuple[Any, Any]:
    """Add ± a row of Y to g, and return the least and the largest entry that is not barred."""
    least, most = int32(BARRED), int32(-BARRED)
    for k in range(len(g)):
        entry = int32(g[k] + int32(sign * row[k]))
        g[k] = entry
        least, most = min(least, int32(entry + barred[k])), max(most, int32(entry - barred[k]))
    return least, most


@borrowing_kernel
def _find(g: Ints, barred: Ints, value: Any) -> Any:
    """The first node that is not barred and has this entry."""
    place = int32(len(g) - 1)
    for k in range(len(g)):
        place = min(place, int32(k) if int32(g[k] + barred[k]) == int32(value) else int32(2**30))
    return place
