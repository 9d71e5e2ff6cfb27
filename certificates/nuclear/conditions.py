"""Proposition 1's four conditions, and Proposition 2's certificate W = W₁ + W₂.

R is the support of Y*, S* = A − Y* the disagreements and Ω their support. Y* is the unique optimum
of program (2) if, for some W and 0 < ε < 1,

1. ‖P_T⊥(W)‖ ≤ 1
2. ‖P_T(W)‖_∞ ≤ (ε/2) min{c_A, c_Ac}
3. U₀U₀ᵀ + W = (1 + ε) C∘S* on Ω
4. U₀U₀ᵀ + W ≤ (1 − ε) c_A on R∖Ω, and −W ≤ (1 − ε) c_Ac outside R ∪ Ω.

The proof leaves (ε/2) min{c_A, c_Ac} to spare on every entry, which absorbs rounding in 3 and 4.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcert._support.arrays import EPS, Floats, frozen
from graphcert._support.blas import one_blas_thread
from graphcert._support.errors import InputError
from graphcert._support.markup import card
from graphcert.certificates.candidates import finite_array
from graphcert.certificates.nuclear.proposition_2 import Construction
from graphcert.certificates.spectrum import norm_bound
from graphcert.graphs.align import NodeValues
from graphcert.problems.clustering import ClusteringProblem

# Condition 3 is an equation. It may be off by this share of what the proof has to spare.
EQUATION_SHARE = 1e-6
# With a smaller ε, rounding would use up what the proof has to spare.
LEAST_EPSILON = 1e-6


@dataclass(frozen=True)
class Condition:
    """One condition: it holds if `value` ≤ `limit`.

    Attributes:
        worst_entry: The two nodes of the entry that decides `value` (for the norm, the largest
            entry), or None if the condition is about no entry.
    """

    statement: str
    value: float
    limit: float
    worst_entry: tuple[Hashable, Hashable] | None

    @property
    def holds(self) -> bool:
        return self.value <= self.limit


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ConditionsReport:
    """The four conditions for one W. If they fail, nothing follows about the clustering.

    Attributes:
        labels: The clustering Y*, in the order of the graph's nodes.
        w: The matrix that was checked: `w1 + w2`, unless another was given.
    """

    problem: ClusteringProblem
    labels: Any
    conditions: tuple[Condition, Condition, Condition, Condition]
    w1: Floats
    w2: Floats
    w: Floats
    p: float
    q: float
    epsilon: float

    @property
    def holds(self) -> bool:
        return all(condition.holds for condition in self.conditions)

    def explain(self) -> str:
        """In plain words, what is proved."""
        if self.holds:
            return "The conditions hold, so the clustering is the unique optimum of program (2)."
        failed = ", ".join(str(k) for k, c in enumerate(self.conditions, 1) if not c.holds)
        return (
            f"This W misses condition {failed}. The conditions are only sufficient, "
            "so the clustering may still be optimal."
        )

    def __repr__(self) -> str:
        lines = (
            f"  {k}. {c.statement}: {c.value:.4g} {'≤' if c.holds else '>'} {c.limit:.4g}"
            for k, c in enumerate(self.conditions, 1)
        )
        return "\n".join([f"ConditionsReport(holds={self.holds}, ε={self.epsilon:.3g})", *lines])

    def _repr_html_(self) -> str:
        rows = (
            (k, c.statement, f"{c.value:.4g}", f"{c.limit:.4g}", "holds" if c.holds else "fails")
            for k, c in enumerate(self.conditions, 1)
        )
        title = f"The four conditions at ε = {self.epsilon:.3g}, p = {self.p:.3g}, q = {self.q:.3g}"
        return card(title, {}, self.explain(), rows, ("", "Condition", "Value", "Limit", "Verdict"))


@one_blas_thread
def four_conditions(
    problem: ClusteringProblem,
    labels: NodeValues,
    p: float | None = None,
    q: float | None = None,
    epsilon: float | None = None,
    *,
    w: Any = None,
) -> ConditionsReport:
    """Build W₁ and W₂ for a clustering and check Proposition 1's conditions.

    Args:
        labels: Each node's cluster, or −1 for an outlier.
        p: The density inside clusters; estimated if not given.
        q: The density between them; likewise.
        epsilon: ε; by default the one that leaves the most room.
        w: A certificate of your own, to check in place of W₁ + W₂.
    """
    problem.require_uniform("Proposition 1")
    parts = Construction(problem.graph, labels, p, q)
    if epsilon is None:
        epsilon = parts.best_epsilon(problem.weights)[0]
    if not LEAST_EPSILON <= epsilon < 1:
        raise InputError(
            f"epsilon must be at least {LEAST_EPSILON:g} and below 1, not {epsilon!r}."
        )
    W1, W2 = parts.W1(), parts.W2(problem.weights, epsilon)
    W = W1 + W2 if w is None else finite_array(w, "w", problem.graph.n_nodes).copy()

    def condition(statement: str, entries: Floats, where: Any, limit: float) -> Condition:
        chosen = np.where(where, entries, -math.inf)
        i, j = divmod(int(chosen.argmax()), len(chosen))
        if chosen[i, j] == -math.inf:
            return Condition(statement, 0.0, limit, None)
        nodes = problem.graph.nodes
        return Condition(statement, float(chosen[i, j]), limit, (nodes[i], nodes[j]))

    off = parts.tangent.project_off(W)
    spare = epsilon / 2 * min(problem.weights)
    largest = condition("", np.abs(off), True, 1).worst_entry
    rounding = 4 * (len(W) + 2) * EPS * float(np.abs(W).max())
    subgradient = parts.UUt + W
    conditions = (
        Condition("‖P_T⊥(W)‖ ≤ 1", _norm(off, W), 1.0, largest),
        condition("‖P_T(W)‖_∞ ≤ (ε/2) min C", np.abs(W - off) + rounding, True, spare),
        condition(
            "|U₀U₀ᵀ + W − (1+ε) C∘S*| = 0 on Ω",
            np.abs(subgradient - (1 + epsilon) * problem.C * parts.S),
            parts.Omega,
            EQUATION_SHARE * spare,
        ),
        # Off Ω, B is c_A on R and −c_Ac outside it.
        condition(
            "(U₀U₀ᵀ + W)/B ≤ 1 − ε off Ω",
            subgradient / problem.B,
            ~parts.Omega,
            1 - epsilon,
        ),
    )
    return ConditionsReport(
        problem=problem,
        labels=parts.tangent.clusters.labels,
        conditions=conditions,
        w1=frozen(W1),
        w2=frozen(W2),
        w=frozen(W),
        p=parts.p,
        q=parts.q,
        epsilon=epsilon,
    )


def _norm(off: Floats, W: Floats) -> float:
    """An upper bound on ‖P_T⊥(W)‖ from its computed value: the symmetric part's, plus the rest."""
    n, symmetric = len(W), (off + off.T) / 2
    rounding = 4 * (n + 2) * EPS * float(np.linalg.norm(W))
    return norm_bound(symmetric) + float(np.linalg.norm(off - symmetric)) + rounding
