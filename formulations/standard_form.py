"""The three programs in the standard form that SDPA, CSDP and most other SDP solvers read.

    minimise cᵀx      subject to   S = Σ_k x_k F_k − F_0 ⪰ 0
    maximise ⟨F_0,X⟩  subject to   ⟨F_k,X⟩ = c_k,   X ⪰ 0

All matrices are symmetric and block diagonal. Program (2) is written as the first of this pair and
the other two as the second, so that a solver prints the program's own optimum, with its sign.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError, TooLargeError
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.subgraph import SubgraphProblem

Blocks: TypeAlias = Sequence[Floats]

# This gives about a million matrices F_k, far more than an interior point method can factorise.
MAX_NODES = 1000


@dataclass(frozen=True, eq=False)
class StandardForm:
    """The data of the pair above.

    Attributes:
        sizes: The number of rows of each block, negated for a block that is diagonal.
        entries: A row (k, block, i, j, value) for each entry of F_k with i ≤ j, all counted from 0.
        points: Takes the blocks of S and of X, and gives the program's matrix and its dual point.
    """

    sizes: Sequence[int]
    c: Floats
    entries: Floats
    points: Callable[[Blocks, Blocks], tuple[Floats, Floats]]


def nuclear(problem: ClusteringProblem) -> StandardForm:
    """Minimise tr W + ⟨C,E⟩ subject to W − Y ⪰ 0, W + Y ⪰ 0 and 0 ≤ E ≤ 1, where E = |A − Y|.

    The least trace of such a W is ‖Y‖_*. The vector x holds the upper triangles of W and of E.
    """
    n = _size(problem.graph.n_nodes)
    i, j = np.triu_indices(n)
    if problem.constraints:
        raise InputError("The standard form of program (2) cannot hold must_link or cannot_link.")
    A, pairs = problem.A[i, j], np.arange(len(i))
    W, E, ceilings = 1 + pairs, 1 + len(i) + pairs, len(i) + pairs
    # Y = A + sign∘E
    sign = 1 - 2 * A
    entries = _entries(
        *[(0, 0, i, j, A), (W, 0, i, j, 1), (E, 0, i, j, -sign)],
        *[(0, 1, i, j, -A), (W, 1, i, j, 1), (E, 1, i, j, sign)],
        (E, 2, pairs, pairs, 1),
        *[(0, 2, ceilings, ceilings, -1), (E, 2, ceilings, ceilings, -1)],
    )
    c = np.concatenate([i == j, np.where(i == j, 1, 2) * problem.C[i, j]])
    return StandardForm(
        [n, n, -2 * len(i)], c, entries, lambda S, X: ((S[1] - S[0]) / 2, X[0] - X[1])
    )


def partition(problem: PartitionProblem) -> StandardForm:
    """The blocks of X are Y, and a diagonal copy of its entries that keeps them at or above 0."""
    n = _size(problem.graph.n_nodes)
    if problem.constraints:
        raise InputError("The tightening's standard form cannot hold must_link or cannot_link.")
    i, j = np.triu_indices(n)
    nodes, pairs = np.arange(n), len(i) - n
    entries = _entries(
        (0, 0, i, j, problem.B[i, j]),
        (1 + nodes, 0, nodes, nodes, 1),
        *_no_negative_entry(n, first=1 + n, block=1),
    )
    c = np.concatenate([np.ones(n), np.zeros(pairs)])
    return StandardForm([n, -pairs] if pairs else [n], c, entries, lambda S, X: (X[0], -S[0]))


def subgraph(problem: SubgraphProblem) -> StandardForm:
    """The blocks of X are M on the root's component, Q_γ(M) without the root, and M's entries."""
    part, rows = problem.connected, problem.component
    n = _size(part.graph.n_nodes)
    i, j = np.triu_indices(n)
    nodes, A = np.arange(n), part.graph.adjacency.toarray()
    others = np.delete(nodes, part.root_position)
    # One equation for each entry (a, b) of Q, which stands for the nodes u and v.
    a, b = np.triu_indices(n - 1)
    u, v, equations = others[a], others[b], 2 + np.arange(len(a))
    of_node = equations[a == b]
    row, neighbour = np.nonzero(A[others])
    ends = np.sort([others[row], neighbour], axis=0)
    entries = _entries(
        (0, 0, i, j, part.C[i, j]),
        (1, 0, nodes, nodes, 1),
        # Q_uv = −A_uv M_uv, and Q_uu = Σ_j A_uj M_uj − τ d_u M_uu.
        (equations, 1, a, b, np.where(a == b, -1, -0.5)),
        (equations, 0, u, v, -A[u, v] / 2),
        (of_node[row], 0, ends[0], ends[1], 0.5),
        (of_node, 0, others, others, -part.tau * part.graph.degrees[others]),
        *_no_negative_entry(n, first=2 + len(a), block=2),
    )

    def points(S: Blocks, X: Blocks) -> tuple[Floats, Floats]:
        M, Y = np.zeros((2, problem.graph.n_nodes, problem.graph.n_nodes))
        M[np.ix_(rows, rows)] = X[0]
        if n > 1:
            Y[np.ix_(rows[others], rows[others])] = S[1]
        return M, Y

    c = np.append(1.0, np.zeros(2 * len(a)))
    return StandardForm([n, n - 1, -len(a)] if n > 1 else [1], c, entries, points)


def _no_negative_entry(n: int, first: int, block: int) -> list[tuple[Any, ...]]:
    """Equations, numbered from `first`, that copy block 0's upper triangle to a diagonal block."""
    i, j = np.triu_indices(n, 1)
    pairs = np.arange(len(i))
    return [(first + pairs, 0, i, j, 0.5), (first + pairs, block, pairs, pairs, -1)]


def _entries(*groups: Sequence[Any]) -> Floats:
    """The rows of all groups, sorted and without zeros. A number stands for a column of it."""
    table = np.vstack([np.column_stack(np.broadcast_arrays(*group)) for group in groups])
    table = table[table[:, 4] != 0]
    return np.asarray(table[np.lexsort(table.T[3::-1])], np.float64)


def _size(n: int) -> int:
    if n > MAX_NODES:
        raise TooLargeError(
            f"The SDPA form has a constraint for each pair of nodes and is limited to "
            f"{MAX_NODES:,} nodes, but this problem has {n:,}. Export it as a .mat file."
        )
    return n
