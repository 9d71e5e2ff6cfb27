"""Round the masses m = √diag M to a connected set that holds the root.

The support of a feasible M is connected (Theorem 3.3), but masses only decay, so the support is
everything and a plain threshold can be disconnected. Instead the set grows from the root, always
by its neighbour of largest mass. Of the sets on the way, the one kept is that whose point
1_S1_Sᵀ/|S| is nearest to mmᵀ in the Frobenius norm: the one of largest (Σ_{i∈S} m_i)²/|S|.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from graphcert._support.arrays import Bools, Floats, Ints, frozen
from graphcert._support.compiled import kernel
from graphcert._support.errors import InputError
from graphcert.certificates.subgraph.connectivity import conductance
from graphcert.graphs.align import NodeValues, node_numbers
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.problems.subgraph_objective import restricted


@kernel
def grow_from_root(
    indptr: Ints, indices: Ints, masses: Floats, root: int, order: Ints, heap: Ints, seen: Bools
) -> int:
    """Fill `order` with the root and then, each time, the set's neighbour of largest mass.

    It stops when `order` is full or no neighbour has positive mass, and returns the number of
    nodes taken. It allocates nothing, and its time depends only on the part that it visits.

    Args:
        heap: Work space for n nodes.
        seen: Work space of n False values, which it leaves False.
    """
    heap[0], seen[root] = root, True
    taken, waiting = 0, 1
    while waiting > 0 and taken < len(order):
        node = heap[0]
        order[taken] = node
        taken += 1
        waiting -= 1
        last, place = heap[waiting], 0
        while 2 * place + 1 < waiting:
            child = 2 * place + 1
            if child + 1 < waiting and masses[heap[child + 1]] > masses[heap[child]]:
                child += 1
            if masses[heap[child]] <= masses[last]:
                break
            heap[place], place = heap[child], child
        heap[place] = last
        for arc in range(indptr[node], indptr[node + 1]):
            neighbour = indices[arc]
            if not seen[neighbour] and masses[neighbour] > 0:
                seen[neighbour] = True
                place = waiting
                waiting += 1
                while place > 0 and masses[heap[(place - 1) // 2]] < masses[neighbour]:
                    heap[place], place = heap[(place - 1) // 2], (place - 1) // 2
                heap[place] = neighbour
    for place in range(taken):
        seen[order[place]] = False
    for place in range(waiting):
        seen[heap[place]] = False
    return taken


@dataclass(frozen=True, eq=False)
class ConnectedSet:
    """A connected set S that holds the root.

    Attributes:
        nodes: Its names, in the order in which it grew from the root.
        positions: Their rows in the graph.
        score: ⟨C, 1_S1_Sᵀ⟩/|S|, which is (Σ_{i∈S} x_i)²/|S| for a signal.
        conductance: The largest γ at which S meets constraint (4); infinite for the root alone.
        meets_constraint: Whether it does at the problem's γ. If so, the optimum bounds `score`.
            The SDP also admits sets of lower conductance, so a rounded set often does not.
    """

    nodes: tuple[Hashable, ...]
    positions: Ints
    score: float
    conductance: float
    meets_constraint: bool


def round_masses(problem: SubgraphProblem, masses: NodeValues) -> ConnectedSet:
    """Round m = √diag M, given at any scale for each node of the problem's graph."""
    graph, n = problem.graph, problem.graph.n_nodes
    m = node_numbers(graph, masses, "the masses")
    if not (np.isfinite(m) & (m >= 0)).all():
        raise InputError("Masses must be finite and not negative.")
    order, heap = np.empty((2, n), np.int32)
    rows = graph.adjacency.indptr, graph.adjacency.indices
    taken = grow_from_root(*rows, m, problem.root_position, order, heap, np.zeros(n, bool))
    closeness = np.cumsum(m[order[:taken]] / (m.max() or 1)) / np.sqrt(np.arange(1, taken + 1))
    return connected_set(problem, order[: closeness.argmax() + 1])


def connected_set(problem: SubgraphProblem, rows: Ints) -> ConnectedSet:
    """The set at these rows, with its score and with its conductance from maximum flows."""
    graph, positions = problem.graph, frozen(rows.copy())
    if problem.signal is None:
        total = (restricted(problem.objective, positions) @ np.ones(len(positions))).sum()
    else:
        total = problem.signal[positions].sum() ** 2
    nodes = tuple(graph.nodes[i] for i in positions.tolist())
    phi = conductance(graph, nodes, problem.root)
    return ConnectedSet(nodes, positions, float(total) / len(nodes), phi, phi >= problem.gamma)
