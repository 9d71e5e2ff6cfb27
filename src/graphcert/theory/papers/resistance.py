"""Aksoylar, Orecchia and Saligrama: inequality (12) and the block form, from Theorem 3.3's proof.

With m_i = d_i M_ii (e_r − e_i), (12) says m_iᵀ L_G[M]⁺ m_i ≤ d_i M_ii/τ,
that is, d_i M_ii R_ri ≤ 1/τ.
"""

import numpy as np

from graphcert.theory.claims import Claim, assume, at_most, both, iff, semidefinite
from graphcert.theory.declaring import statement
from graphcert.theory.exact import Matrix, Number
from graphcert.theory.instances.points import Point


def _twelve(case: Point, resistances: Matrix) -> Claim:
    voltages = (
        current * R for current, R in zip(case.currents, resistances, strict=True) if current
    )
    return at_most(max(voltages, default=0), 1 / case.tau)


def _root_energy(case: Point) -> Number:
    """m_rᵀ L_G[M]⁺ m_r, where m_r = Σ_j m_j is the root's column of L_Star[M]."""
    m_r = case.L_Star()[case.root]
    return m_r @ case.pseudoinverse @ m_r


@statement(Point, "printed")
def block_form(case: Point) -> Claim:
    """[[L_G, L_Star], [L_Star, L_Star/τ]] ⪰ 0 just when Q_γ(M) ⪰ 0."""
    L_G, L_Star = case.grounded(case.L_G()), case.grounded(case.L_Star())
    return iff(semidefinite(np.block([[L_G, L_Star], [L_Star, L_Star / case.tau]])), case.feasible)


@statement(Point, "printed")
def inequality_12(case: Point) -> Claim:
    """Q_γ(M) ⪰ 0 implies (12) at every node, with the printed pseudoinverse or with R_ri = ∞."""
    assume(case.feasible)
    return _twelve(case, case.resistances)


@statement(Point, "ours", known_false=True)
def inequality_12_converse(case: Point) -> Claim:
    """(12) at every node, with R_ri = ∞ off the root's component, implies Q_γ(M) ⪰ 0."""
    assume(_twelve(case, case.resistances))
    return case.feasible


@statement(Point, "printed", known_false=True)
def inequality_12_connects(case: Point) -> Claim:
    """(12) with the printed pseudoinverse forces a path from the root to each node with current."""
    assume(_twelve(case, case.printed_resistances))
    return case.reached[case.currents > 0].all()


def _submatrices(case: Point) -> Claim:
    """Every 𝒜_i = [[L_G, m_i], [m_iᵀ, d_i M_ii/τ]] is ⪰ 0."""
    L_G, L_Star = case.L_G(), case.L_Star()
    block = np.block([[L_G, L_Star], [L_Star, L_Star / case.tau]])
    rows = ([*np.flatnonzero(case.currents), case.n + i] for i in np.flatnonzero(case.currents))
    return both(*(semidefinite(block[i][:, i]) for i in rows))


@statement(Point, "printed", known_false=True)
def inequality_12_schur(case: Point) -> Claim:
    """The submatrices 𝒜_i are ⪰ 0 just when (12) holds with the printed pseudoinverse."""
    return iff(_submatrices(case), _twelve(case, case.printed_resistances))


@statement(Point, "ours")
def inequality_12_schur_repaired(case: Point) -> Claim:
    """They are ⪰ 0 just when (12) holds with R_ri = ∞ off the root's component."""
    return iff(_submatrices(case), _twelve(case, case.resistances))


@statement(Point, "printed", known_false=True)
def inequality_12_at_root(case: Point) -> Claim:
    """Q_γ(M) ⪰ 0 implies m_rᵀ L_G[M]⁺ m_r ≤ Σ_{j≠r} M_jj/τ, for γ ≤ 1."""
    assume(case.gamma <= 1 and case.feasible)
    return at_most(_root_energy(case), (1 - case.M[case.root, case.root]) / case.tau)


@statement(Point, "ours")
def inequality_12_at_root_repaired(case: Point) -> Claim:
    """Q_γ(M) ⪰ 0 implies m_rᵀ L_G[M]⁺ m_r ≤ Σ_{j≠r} d_j M_jj/τ."""
    assume(case.feasible)
    return at_most(_root_energy(case), case.currents.sum() / case.tau)
