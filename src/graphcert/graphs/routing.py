"""Send flow between nearby nodes along shortest-path trees, and count in integers what is sent.

Node i has a source mass a_i and a sink mass b_i. In one covering, each node's source mass is handed
out once among trees, and a tree sends from each of its sources i to each of its nodes j the product
of their masses. So no ordered pair gets more than a_i b_j. If the tree holds the masses A and B, of
which a and b lie below an edge, then that edge carries a(B − b) + (A − a)b.

A tree holds the nodes within distance 1 of its root. An edge grows longer while it carries more
than its capacity, and shorter while it carries less. Lengths decide only how good the flow is.

The trees are too many to store, so a proof file holds the plans of the passes, and the verifier
runs them again. Every operation here is on integers or is one IEEE 754 operation, so the same plans
give the same trees on any machine. Stored proofs rely on that: do not change which trees are grown.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint32, uint64
from scipy import sparse

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel
from graphcert._support.errors import InputError
from graphcert._support.hashing import mixed
from graphcert._support.threads import in_threads

# The coverings of one pass. They run side by side and share the lengths.
COVERINGS = 2
# With no more than this mass of either kind, the loads of a pass fit into 64 bits.
MAX_MASS = 2**30
# The share of a pass in a mixture of passes is a whole number out of this.
WHOLE = 2**30
CAPACITY_RANGE = (2.0**-64, 2.0**64)
# Dijkstra's queue tells apart so many distances from 0 to 1.
BUCKETS = 128
# Work is counted in arcs that are looked along. A node and a batch cost as much as so many.
ARCS_PER_NODE, ARCS_PER_BATCH = 8, 50_000
ARCS_AT_A_TIME = 10_000_000
MAX_BATCHES = 4096
# All passes together get so many arcs for each node and edge, so a small proof is quick to verify.
MAX_ARCS_PER_SIZE = 10**8
# An edge's level may rise above 1, where its length stops growing, by the overload of so many
# median capacities. It then stays long until it has made up for that overload.
DEBT = 2.0


class Network(NamedTuple):
    """A graph with the edges (`first`, `second`), and the masses of its nodes.

    Attributes:
        capacities: The load above 0 that each edge should carry in one covering.
    """

    first: Ints
    second: Ints
    capacities: Floats
    sources: Ints
    sinks: Ints

    @property
    def most_arcs(self) -> int:
        return MAX_ARCS_PER_SIZE * (len(self.sources) + len(self.first))

    def validated(self, n: int) -> "Network":
        """The same network, if its n nodes have masses and its edges capacities within range."""
        for masses in (self.sources, self.sinks):
            whole = masses.shape == (n,) and masses.dtype.kind == "i" and masses.min() >= 0
            if not (whole and masses.sum(dtype=np.float64) <= MAX_MASS):
                raise InputError("Each node needs whole masses from 0 that add up to 2³⁰ at most.")
        least, most = CAPACITY_RANGE
        within = (least <= self.capacities) & (self.capacities <= most)
        if within.shape != self.first.shape or not within.all():
            raise InputError("Each edge needs a capacity from 2⁻⁶⁴ to 2⁶⁴.")
        return self


class Plan(NamedTuple):
    """The settings of one pass.

    Attributes:
        step: How fast the lengths follow the loads.
        reach: A tree takes its sources from within this distance of its root.
        group_mass: The most source mass that one tree takes; at least the mean of a node.
        batches: The number of times that the lengths are renewed.
    """

    step: float
    reach: float
    group_mass: int
    batches: int

    def validated(self) -> "Plan":
        """The same plan, if it is one that `Router` can run."""
        step, reach, group_mass, batches = self
        whole = 1 <= group_mass <= MAX_MASS and 1 <= batches <= MAX_BATCHES
        if not (whole and group_mass % 1 == batches % 1 == 0 and 0 <= step <= 1 >= reach >= 0):
            raise InputError(
                "A pass needs a step and a reach from 0 to 1, a whole group mass from 1 to 2³⁰, "
                f"and from 1 to {MAX_BATCHES:,} batches."
            )
        return Plan(float(step), float(reach), int(group_mass), int(batches))


class Router:
    """Runs passes one after the other, each from the lengths that the last one left.

    Args:
        first_level: Where each edge's level starts. Its length is the cube of its level.

    Attributes:
        sent, loads: All that the last pass sent, i to i included, and what each edge carried.
        trees, progress: That pass's number of trees, and the share of it that is done.
        arcs: The work of all passes, as a number of arcs.
    """

    def __init__(self, network: Network, first_level: float, seed: int) -> None:
        if not 0 <= first_level <= 1:
            raise InputError("The first level must be from 0 to 1.")
        n, m = len(network.sources), len(network.first)
        self._graph = arcs_of(n, network.first, network.second)
        self._capacities = np.array(network.capacities, np.float64)
        self._most_debt = DEBT * float(np.median(self._capacities)) if m else 0.0
        self._sources, self._sinks = (np.array(x, np.int64) for x in network[3:])
        self._levels, self._lengths = np.full(m, float(first_level)), np.empty(2 * m, float32)
        self._batch_loads = np.zeros((COVERINGS, m), np.int64)
        self._scratch = [_scratch(n, m) for _ in range(COVERINGS)]
        self._seed, self._coverings = seed, 0
        self.sent, self.loads = 0, np.zeros(m, np.int64)
        self.trees, self.progress, self.arcs = 0, 0.0, 0
        self._renew_lengths(0.0, 0.0)

    def run(self, plan: Plan) -> Iterator[int]:
        """One pass. Many times a second it yields its work since the last time, in arcs."""
        total = int(self._sources.sum())
        group_mass = max(plan.group_mass, total // len(self._sources))
        roots = [self._roots(group_mass) for _ in range(COVERINGS)]
        unsent = [self._sources.copy() for _ in range(COVERINGS)]
        tallies, done = np.zeros((COVERINGS, 4), np.int64), 0
        self.loads = np.zeros_like(self.loads)

        def cover(k: int) -> int:
            nodes = unsent[k], self._sinks, roots[k]
            limits = float32(plan.reach * BUCKETS), group_mass, until
            found = self._batch_loads[k], tallies[k], *self._scratch[k]
            return _grow_trees(*self._graph, self._lengths, *nodes, *limits, *found)

        for batch in range(1, plan.batches + 1):
            until = total * batch // plan.batches
            while (tallies[:, 1] < until).any():
                arcs = sum(in_threads(cover, range(COVERINGS)))
                _, handed_out, self.sent, self.trees = tallies.sum(axis=0).tolist()
                self.progress = handed_out / (COVERINGS * total)
                yield self._counted(arcs)
            now_done = int(tallies[:, 1].sum())
            self._renew_lengths(plan.step, (now_done - done) / max(total, 1))
            done = now_done
            yield self._counted(len(self._lengths) + ARCS_PER_BATCH)

    def _counted(self, arcs: int) -> int:
        self.arcs += arcs
        return arcs

    def _roots(self, group_mass: int) -> Ints:
        """The nodes in a random order, and those that need several trees several times."""
        roots = np.repeat(np.arange(len(self._sources)), -(-self._sources // group_mass))
        self._coverings += 1
        _shuffle(roots, uint64((self._seed * 2**32 + self._coverings) % 2**64))
        return roots

    def _renew_lengths(self, step: float, coverings: float) -> None:
        edges = self._levels, self._capacities, self._batch_loads, self.loads
        _follow_loads(*edges, step, coverings, self._most_debt, self._graph[2], self._lengths)


def arcs_of(n: int, first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Row pointers, and the head and the edge of each arc. Edges may repeat.

    A node's arcs are those of the edges that it is `first` in, in order, and then the others.
    """
    tails, heads = np.append(first, second), np.append(second, first)
    ones, columns = np.ones(len(tails), np.int8), np.arange(len(tails) + 1, dtype=np.int32)
    by_tail = sparse.csc_array((ones, tails.astype(np.int32), columns), (n, len(tails))).tocsr()
    arcs = by_tail.indices
    edges = np.where(arcs < len(first), arcs, arcs - len(first))
    return by_tail.indptr.astype(uint32), heads[arcs].astype(uint32), edges.astype(uint32)


def _scratch(n: int, m: int) -> tuple[Any, ...]:
    return (
        np.full(n, BUCKETS, float32),
        np.zeros((n, 2), uint32),
        np.zeros((n, 3), np.int64),
        np.zeros((2 * m + 2, 2), uint32),
        np.zeros((BUCKETS, 2), uint32),
    )


@kernel
def _shuffle(values: Ints, state: Any) -> None:
    for k in range(len(values) - 1, 0, -1):
        state = mixed(state)
        other = np.int64(state % uint64(k + 1))
        values[k], values[other] = values[other], values[k]


@kernel
def _follow_loads(
    levels: Floats,
    capacities: Floats,
    batch_loads: Ints,
    loads: Ints,
    step: float,
    coverings: float,
    most_debt: float,
    edge_of_arc: Ints,
    lengths: Any,
) -> None:
    """A level adds up past overloads, so an edge that stays short is within its capacity."""
    for e in range(len(levels)):
        load = 0
        for k in range(COVERINGS):
            load += batch_loads[k, e]
            batch_loads[k, e] = 0
        loads[e] += load
        level = levels[e] + step * (load / capacities[e] - coverings)
        levels[e] = min(max(level, 0.0), 1 + step * (most_debt / capacities[e]))
    for arc in range(len(lengths)):
        level = min(levels[edge_of_arc[arc]], 1.0)
        lengths[arc] = level * level * level * BUCKETS


@kernel
def _grow_trees(
    indptr: Ints,
    heads: Ints,
    edge_of_arc: Ints,
    lengths: Any,
    unsent: Ints,
    sinks: Ints,
    roots: Ints,
    reach: Any,
    group_mass: int,
    until: int,
    loads: Ints,
    tally: Ints,
    distance: Any,
    parent: Ints,
    tree: Ints,
    queue: Ints,
    buckets: Ints,
) -> int:
    """Grow trees until the source mass `until` is handed out, or for a while. Give the arcs seen.

    Args:
        tally: The next place in `roots`, the mass handed out, the flow sent, and the trees.
        distance: From the root, times `BUCKETS`; −1 once the node is in the tree.
        parent: For each node, its parent's place in `tree` and the arc from there.
        tree: For each place, its node and the masses a and b below it.
        queue, buckets: Linked lists of (node, next entry), and their first and last entries.
    """
    arcs = 0
    while tally[1] < until and arcs < ARCS_AT_A_TIME:
        root = roots[tally[0]]
        tally[0] += 1
        if unsent[root] == 0:
            continue
        distance[root], queue[1, 0], queue[1, 1], buckets[0, 0], buckets[0, 1] = 0, root, 0, 1, 1
        entries, size, A, B = uint32(1), 0, 0, 0
        for bucket in range(BUCKETS):
            entry = buckets[bucket, 0]
            while entry:
                i = queue[entry, 0]
                here = distance[i]
                if here >= 0:
                    a = min(unsent[i], group_mass - A) if here <= reach else 0
                    unsent[i] -= a
                    distance[i], A, B = -1, A + a, B + sinks[i]
                    tree[size, 0], tree[size, 1], tree[size, 2] = i, a, sinks[i]
                    for arc in range(indptr[i], indptr[i + 1]):
                        j, there = heads[arc], here + lengths[arc]
                        before = distance[j]
                        if there < before:
                            distance[j], parent[j, 0], parent[j, 1] = there, size, arc
                            into = uint32(there)
                            if into != uint32(before):
                                entries = uint32(entries + 1)
                                queue[entries, 0], queue[entries, 1] = j, 0
                                if buckets[into, 0]:
                                    queue[buckets[into, 1], 1] = entries
                                else:
                                    buckets[into, 0] = entries
                                buckets[into, 1] = entries
                    size += 1
                    arcs += ARCS_PER_NODE + len(heads[indptr[i] : indptr[i + 1]])
                entry = queue[entry, 1]
            buckets[bucket, 0] = 0
        for place in range(size - 1, 0, -1):
            i, a, b = uint32(tree[place, 0]), tree[place, 1], tree[place, 2]
            loads[edge_of_arc[parent[i, 1]]] += a * (B - b) + (A - a) * b
            tree[parent[i, 0], 1] += a
            tree[parent[i, 0], 2] += b
            distance[i] = BUCKETS
        distance[root] = BUCKETS
        tally[1] += A
        tally[2] += A * B
        tally[3] += 1
        arcs += BUCKETS
    return arcs
