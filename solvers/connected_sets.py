"""Search for the set of highest score (Σ_{i∈S} x_i)²/|S| among those of conductance γ or more.

Such a set can drain γd_i units from each of its nodes to the root along its own edges, of capacity
1. That flow may be taken without cycles, so some node carries nobody else's flow and can be left
out. Hence every such set can be grown from the root one node at a time, through such sets only.

So a key for each node defines a set: grow it, always by the neighbour of largest key whose flow
can still be drained, and keep the stage of highest score. The search changes a few keys at a time
and keeps the changes that do little or no harm. It is a heuristic, which proves nothing.
"""

import heapq
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Floats, Ints, Sparse
from graphcert._support.compiled import borrowing_kernel, kernel
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.solvers.neighbourhood import in_structural_order
from graphcert.solvers.rounding import ConnectedSet, connected_set

# Budgets count the arcs that are looked at. From each start the search tries so many changes for
# each node within reach, unless its work runs out first.
CHANGES_PER_NODE, SEARCH_WORK = 15, 1_500_000
# One growth is cut off after this much work for each arc within reach.
GROWTH_WORK = 300
# At first a change may lose the score of this many average members, and at the end nothing.
FIRST_LOSS = 1.0
# No graph has a larger volume, so a finer γ would admit the same sets.
LARGEST_VOLUME = 2**31
# What a node is to the set that is being grown.
OUTSIDE, WAITING, INSIDE = 0, 1, 2


class _Network(NamedTuple):
    """The nodes within reach in breadth-first order, and work space for a flow on them.

    Attributes:
        reverse: For each arc, the arc that runs the other way.
        demands, capacity: pd_i and q, for γ = p/q.
        journal: A row (arc, amount) for each change to `flows` that may have to be undone.
        work: One counter, of the arcs looked at so far.
    """

    starts: Ints
    heads: Ints
    reverse: Ints
    demands: Ints
    capacity: int
    flows: Ints
    state: Ints
    seen: Ints
    path: Ints
    journal: Ints
    work: Ints


def best_set(
    problem: SubgraphProblem, seed: int = 0, deadline: Deadline = NO_DEADLINE
) -> ConnectedSet:
    """The best set found that holds the root and meets constraint (4), for a signal."""
    rows, A = _within_reach(problem)
    x, degrees = problem.reachable_signal[rows], problem.graph.degrees[rows]
    if not x[1:].any():
        return connected_set(problem, rows[:1])
    x = x / x.max()
    network = _network(A.indptr, A.indices, degrees, problem.gamma)
    ahead = _looking_ahead(network.starts, network.heads, x)
    rng, best, best_score = np.random.default_rng(seed), rows[:1], -1.0
    for keys in (x, ahead, x / degrees, ahead / degrees):
        members = np.empty(len(x), np.int64)
        size = _search(network, x, keys / keys.max(), members, rng)
        if (score := x[members[:size]].sum() ** 2 / size) > best_score:
            best, best_score = rows[members[:size]], score
        if deadline.has_passed():
            break
    return connected_set(problem, best)


def _within_reach(problem: SubgraphProblem) -> tuple[Ints, Sparse]:
    """The rows that such a set could hold, in an order that comes from structure, and their graph.

    All flow passes the root's edges, so the other nodes have a volume of at most d_r/γ.
    """
    (order, hops), graph = problem.layers, problem.graph
    volume = graph.degrees[order[0]] / problem.gamma * (1 + 1e-9)
    near = np.searchsorted(hops, int(min(volume, hops[-1])), side="right")
    layer_starts = np.flatnonzero(np.diff(hops[:near], prepend=-1))
    least_volumes = np.minimum.reduceat(graph.degrees[order[:near]], layer_starts)[1:].cumsum()
    rows = order[:near][hops[:near] <= np.searchsorted(least_volumes, volume, side="right")]
    return in_structural_order(problem, rows)


def _network(starts: Ints, heads: Ints, degrees: Floats, gamma: float) -> _Network:
    # The ratio is never one that rounds to less than γ, and 0.1 stands for 1/10.
    ratio = Fraction(gamma).limit_denominator(LARGEST_VOLUME)
    if float(ratio) < gamma:
        ratio = Fraction(math.ceil(gamma * LARGEST_VOLUME), LARGEST_VOLUME)
    n, arcs = len(degrees), len(heads)
    state, seen, path = np.zeros((3, n), np.int64)
    return _Network(
        starts=starts.astype(np.int64),
        heads=heads.astype(np.int64),
        reverse=np.argsort(heads, kind="stable"),
        demands=ratio.numerator * degrees.astype(np.int64),
        capacity=ratio.denominator,
        flows=np.zeros(arcs, np.int64),
        state=state,
        seen=seen,
        path=path,
        journal=np.empty((2 * arcs + 1000, 2), np.int64),
        work=np.ones(1, np.int64),
    )


@kernel
def _looking_ahead(starts: Ints, heads: Ints, x: Floats) -> Floats:
    """x, raised at the nodes that lead outwards to higher values."""
    keys = x.copy()
    for i in range(len(x) - 1, 0, -1):
        for arc in range(starts[i], starts[i + 1]):
            if heads[arc] > i:
                keys[i] = max(keys[i], (x[i] + keys[heads[arc]]) / 2)
    return keys


@kernel
def _search(
    network: _Network, x: Floats, first_keys: Floats, best: Ints, rng: np.random.Generator
) -> int:
    """Fill `best` with the best set that is found from these keys, and return its size."""
    n, keys = len(x), first_keys.copy()
    current, trial = np.empty(n, np.int64), np.empty(n, np.int64)
    size, score = _grow(network, x, keys, n, current)
    best_size, best_score, started = size, score, network.work[0]
    for k in range(size):
        best[k] = current[k]
    for change in range(CHANGES_PER_NODE * n):
        spent = max(change / (CHANGES_PER_NODE * n), (network.work[0] - started) / SEARCH_WORK)
        if spent >= 1:
            break
        changes = _changed_keys(network, x, first_keys, keys, current[:size], rng)
        trial_size, trial_score = _grow(network, x, keys, 2 * size + len(changes) + 4, trial)
        if trial_score >= score * (1 - FIRST_LOSS / size * (1 - spent) * rng.random()):
            current, trial, size, score = trial, current, trial_size, trial_score
        else:
            while changes:
                node, key = changes.pop()
                keys[node] = key
        if score > best_score:
            best_size, best_score = size, score
            for k in range(size):
                best[k] = current[k]
    return best_size


@kernel
def _changed_keys(
    network: _Network,
    x: Floats,
    first_keys: Floats,
    keys: Floats,
    members: Ints,
    rng: np.random.Generator,
) -> list[tuple[int, float]]:
    """Lower a member's key, or raise the keys on a path. Returns the nodes with their old keys."""
    starts, heads = network.starts, network.heads
    member = members[int(rng.random() * len(members))]
    changes = [(member, keys[member])]
    kind = rng.random()
    if kind < 0.5:
        keys[member] = first_keys[member] * rng.random() if kind < 0.25 else -rng.random()
    if kind > 0.35:
        # The path starts at the highest value on a random walk, and leads back to the set.
        node = target = members[int(rng.random() * len(members))]
        for step in range(1 + int(12 * rng.random() ** 2)):
            node = heads[starts[node] + int(rng.random() * (starts[node + 1] - starts[node]))]
            if step == 0 or (x[node] > x[target] and not _holds(members, node)):
                target = node
        level = 1.2 * rng.random()
        while target != 0:
            changes.append((target, keys[target]))
            keys[target] = max(keys[target], level)
            if _holds(members, target) and rng.random() < 0.7:
                break
            parent, appeal = 0, -np.inf
            for arc in range(starts[target], starts[target + 1]):
                drawn = keys[heads[arc]] + rng.random()
                if heads[arc] < target and drawn > appeal:
                    parent, appeal = heads[arc], drawn
            target = parent
    return changes


@borrowing_kernel
def _holds(members: Ints, node: int) -> bool:
    """`node in members`. Without an early exit, it compiles to vector instructions."""
    found = False
    for k in range(len(members)):
        found |= members[k] == node
    return found


@kernel
def _grow(
    network: _Network, x: Floats, keys: Floats, most: int, members: Ints
) -> tuple[int, float]:
    """Grow a set of at most `most` nodes in `members`. Returns the best stage's size and score."""
    starts, heads, state = network.starts, network.heads, network.state
    limit = network.work[0] + GROWTH_WORK * len(heads)
    room = network.capacity * (starts[1] - starts[0])
    size, total, best_size, best_score = 0, 0.0, 0, -1.0
    waiting = [(0.0, 0)]
    while waiting and size < most and network.work[0] < limit:
        node = heapq.heappop(waiting)[1]
        if node != 0:
            if network.demands[node] > room or not _drain(network, node):
                # It is tried again if another of its neighbours joins.
                state[node] = OUTSIDE
                continue
            room -= network.demands[node]
        state[node], members[size] = INSIDE, node
        size, total = size + 1, total + x[node]
        if total * total / size > best_score:
            best_size, best_score = size, total * total / size
        for arc in range(starts[node], starts[node + 1]):
            if state[heads[arc]] == OUTSIDE:
                state[heads[arc]] = WAITING
                heapq.heappush(waiting, (-keys[heads[arc]], heads[arc]))
        network.work[0] += 4 * (starts[node + 1] - starts[node])
    for node in members[:size]:
        state[node] = OUTSIDE
        for arc in range(starts[node], starts[node + 1]):
            state[heads[arc]], network.flows[arc] = OUTSIDE, 0
    return best_size, best_score


@borrowing_kernel
def _drain(network: _Network, node: int) -> bool:
    """Send a new node's demand to the root by augmenting paths, or leave the flow as it was."""
    flows, reverse, journal = network.flows, network.reverse, network.journal
    left, entries = network.demands[node], 0
    while left > 0:
        length = _find_path(network, node)
        if length == 0 or entries + length > len(journal):
            for k in range(entries):
                flows[journal[k, 0]] -= journal[k, 1]
                flows[reverse[journal[k, 0]]] += journal[k, 1]
            return False
        amount = left
        for arc in network.path[:length]:
            amount = min(amount, network.capacity - flows[arc])
        for arc in network.path[:length]:
            flows[arc] += amount
            flows[reverse[arc]] -= amount
            journal[entries, 0], journal[entries, 1] = arc, amount
            entries += 1
        left -= amount
    return True


@borrowing_kernel
def _find_path(network: _Network, node: int) -> int:
    """Fill `path` with arcs that have room, from `node` to the root. Returns their number, or 0.

    The search is depth-first. Neighbours nearer to the root come first, so it seldom turns back.
    """
    starts, heads, path, seen = network.starts, network.heads, network.path, network.seen
    # The work only rises, so it marks the nodes of this search apart from those of earlier ones.
    mark = seen[node] = network.work[0]
    length, arc, work = 0, starts[node], 1
    while node != 0:
        work += 1
        if arc < starts[node + 1]:
            head = heads[arc]
            is_open = network.state[head] == INSIDE and network.flows[arc] < network.capacity
            if is_open and seen[head] != mark:
                path[length], seen[head] = arc, mark
                length, node, arc = length + 1, head, starts[head]
            else:
                arc += 1
        elif length == 0:
            break
        else:
            length -= 1
            node, arc = heads[network.reverse[path[length]]], path[length] + 1
    network.work[0] += work
    return length
