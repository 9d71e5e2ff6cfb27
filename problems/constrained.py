"""One of the three programs with linear constraints of the user's own on its matrix X (Y or M).

    ⟨G_k,X⟩ = h_k for the first rows k,        ⟨G_k,X⟩ ≤ h_k for the rest,        X symmetric

Two kinds of constraint leave the semidefinite cone without an interior, which defeats solvers and
proofs alike. In the tightening, Y_ij = 1 makes rows i and j equal. In the subgraph SDP, M_ii = 0
makes row i zero. Both are taken out by writing X = HRHᵀ, with a row of R for each group of nodes.
"""

import math
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphcert._support.arrays import Floats, Ints, Sparse, frozen
from graphcert._support.errors import InputError, TooLargeError
from graphcert._support.text import counted
from graphcert._support.validation import LARGEST_COEFFICIENT
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.problem import Problem
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.programs import CONVEX_PROGRAMS

# The limit of SCS, which solves these problems.
MAX_NODES = 1000
# Up to this size Clarabel takes seconds, and it is far more accurate than SCS.
MAX_CLARABEL_NODES = 50


class ConstrainedProblem(Problem):
    """A program with added linear constraints. `Model.constrained` makes one from CVXPY's.

    As in SciPy's `linprog`, they are `A_ub @ x ≤ b_ub` and `A_eq @ x = b_eq`. Here x is the
    symmetric n×n matrix flattened, so entry (i, j) has column i·n + j.

    Args:
        base: The program. A `SubgraphProblem` must be connected, as its `.connected` is.

    Attributes:
        G, h: All rows and their right-hand sides, the equalities first.
        equalities: The number of equalities.
    """

    kind = "constrained"
    base: ClusteringProblem | PartitionProblem | SubgraphProblem
    G: Sparse
    h: Floats
    equalities: int

    def __init__(
        self,
        base: Problem,
        *,
        A_ub: Any = None,
        b_ub: Any = None,
        A_eq: Any = None,
        b_eq: Any = None,
    ) -> None:
        is_program = isinstance(base, ClusteringProblem | PartitionProblem | SubgraphProblem)
        if not is_program or base.kind not in CONVEX_PROGRAMS:
            name = type(base).__name__
            raise InputError(f"Expected one of the three convex programs, not a {name}.")
        if getattr(base, "constraints", None):
            raise InputError(
                "Pose the program without must_link, cannot_link and fixed labels, and add them "
                "here as the equations Y[i, j] = 1 and Y[i, j] = 0."
            )
        if isinstance(base, SubgraphProblem) and base.connected is not base:
            raise InputError("The root must reach every node: constrain `problem.connected`.")
        if (n := base.graph.n_nodes) > MAX_NODES:
            raise TooLargeError(f"Added constraints are limited to {MAX_NODES:,} nodes, not {n:,}.")
        (A_eq, b_eq), (A_ub, b_ub) = _rows(A_eq, b_eq, n, "eq"), _rows(A_ub, b_ub, n, "ub")
        G = sparse.csr_array(sparse.vstack([A_eq, A_ub]))
        G.sum_duplicates()
        G.eliminate_zeros()
        for array in (G.data, G.indices, G.indptr):
            frozen(array)
        super().__init__(
            graph=base.graph,
            base=base,
            maximises=base.maximises,
            G=G,
            h=frozen(np.concatenate([b_eq, b_ub])),
            equalities=len(b_eq),
        )

    @property
    def default_solver(self) -> str:
        return "clarabel" if self.graph.n_nodes <= MAX_CLARABEL_NODES else "scs"

    @property
    def parameters(self) -> dict[str, Any]:
        k = self.equalities
        return {"A_eq": self.G[:k], "b_eq": self.h[:k], "A_ub": self.G[k:], "b_ub": self.h[k:]}

    @property
    def objective_name(self) -> str:
        return self.base.objective_name

    def gap_scale(self, lower: float, upper: float) -> float:
        return self.base.gap_scale(lower, upper)

    @cached_property
    def groups(self) -> Clusters:
        """H: each node's row in R, or −1 where the node's row of X must be zero."""
        n, base = self.graph.n_nodes, self.base
        labels: Ints = np.arange(n)
        if isinstance(base, PartitionProblem):
            i, j = self._held_at(1)
            links = sparse.coo_array((np.ones(len(i)), (i, j)), shape=(n, n))
            labels = csgraph.connected_components(links, directed=False)[1]
        elif isinstance(base, SubgraphProblem):
            i, j = self._held_at(0)
            left = np.union1d(np.setdiff1d(labels, i[i == j]), [base.root_position])
            parts = csgraph.connected_components(self.graph.adjacency[left][:, left])[1]
            # Only what the root still reaches can have mass (Theorem 3.3).
            left = left[parts == parts[left == base.root_position]]
            labels = np.full(n, -1)
            labels[left] = np.arange(len(left))
        return Clusters(labels)

    def _held_at(self, limit: int) -> tuple[Ints, Ints]:
        """The entries held at 0, or at 1, by a row that only an extreme of 0 ≤ X ≤ 1 can meet."""
        held = [np.empty(0, np.intp)]
        for row, (start, end) in enumerate(pairwise(self.G.indptr)):
            for sign in (1, -1) if row < self.equalities else (1,):
                terms = sign * self.G.data[start:end]
                # The least value of the row is the sum of its negative terms. `fsum` is exact here.
                if math.fsum([*terms[terms < 0], -sign * self.h[row]]) == 0:
                    held.append(self.G.indices[start:end][(terms < 0) == limit])
        return np.divmod(np.concatenate(held), self.graph.n_nodes)

    def __repr__(self) -> str:
        return f"ConstrainedProblem({self.base!r}, {counted(len(self.h), 'constraint')})"


def _rows(A: Any, b: Any, n: int, name: str) -> tuple[Sparse, Floats]:
    if (A is None) != (b is None):
        raise InputError(f"Give both A_{name} and b_{name}, or neither.")
    if A is None:
        return sparse.csr_array((0, n * n)), np.empty(0)
    try:
        given: Any = A if sparse.issparse(A) else np.atleast_2d(A)
        matrix = sparse.csr_array(given)
        matrix = matrix.astype(np.float64, casting="same_kind")
        sides = np.ravel(b).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"A_{name} and b_{name} must be arrays of real numbers.") from None
    if matrix.shape != (len(sides), n * n):
        raise InputError(
            f"A_{name} must have a row for each entry of b_{name} and n² columns, so its shape "
            f"must be {(len(sides), n * n)} and not {matrix.shape}."
        )
    if not (np.abs(np.concatenate([matrix.data, sides])) <= LARGEST_COEFFICIENT).all():
        raise InputError(f"Each number in a constraint must be at most {LARGEST_COEFFICIENT:g}.")
    return matrix, sides
