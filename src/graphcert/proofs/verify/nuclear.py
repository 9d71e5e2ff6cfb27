"""Proofs for program (2): minimise ⟨C,A⟩ − ⟨B,Y⟩ + ‖Y‖_* subject to 0 ≤ Y ≤ 1.

Here a_ii = 1 and B = λA − c_Ac J. Every Z with ‖Z‖ ≤ 1 bounds the optimum below by
⟨C,A⟩ − Σ(B − Z)₊. That is the cost of a clustering HHᵀ if ZH = H, with Z ≤ B inside the clusters
and Z ≥ B elsewhere. Pair weights multiply C and B entry by entry. An entry of Y that a constraint
fixes adds (B − Z)_ij Y_ij to the sum, and needs no inequality.

The problem "best-clustering" allows only clusterings. They have Y ⪰ 0, so Z ⪯ I is enough for them.
"""

import math

import numpy as np
from gmpy2 import mpq

from graphcert._support.arrays import EPS, Bools, Floats, Ints
from graphcert._support.errors import InputError
from graphcert.proofs.format import Proof
from graphcert.proofs.identity import Fingerprints
from graphcert.proofs.verify.arithmetic import (
    UNDERFLOW,
    Rational,
    exact,
    floats,
    nearest,
    rational,
    require,
    total,
)
from graphcert.proofs.verify.conclusion import CHOLESKY, LANCZOS, RATIONALS, Bound, Conclusion
from graphcert.proofs.verify.definite import Operator, is_definite
from graphcert.proofs.verify.low_rank_nuclear import block_bound, factor_cost, thinned
from graphcert.proofs.verify.multiplier import Links
from graphcert.proofs.verify.nuclear_costs import Box, objective, same_cluster
from graphcert.proofs.verify.objective import Objective, projector


def check(proof: Proof) -> Conclusion:
    prices = {name: proof.positive(name) for name in ("c_edge", "c_non_edge")}
    c_edge, c_non_edge = map(rational, prices.values())
    B = objective(proof, c_edge, c_non_edge)
    parameters = prices | _stated_weights(proof)
    lower, arithmetic, risk = _bound(proof, B)
    require(proof.problem == "clustering" or "labels" in proof.arrays, "it has no labels")
    if "labels" not in proof.arrays and "Y" not in proof.arrays and "U" in proof.arrays:
        plain = proof.arrays.keys().isdisjoint(("W", "together", "apart"))
        require(plain, "a factor of Y is not checked under pair weights or constraints")
        return Conclusion(parameters, lower, factor_cost(proof, B, _constant(B)), arithmetic, risk)
    if "labels" not in proof.arrays:
        return Conclusion(
            parameters, lower, _matrix_cost(proof, B), LANCZOS if risk else CHOLESKY, risk
        )
    cost = _cost(B, proof.positions("labels", proof.n, least=-1))
    # Without pair weights, the cost of any clustering is a whole multiple of this.
    step = mpq(1, math.lcm(int(c_edge.denominator), int(c_non_edge.denominator)))
    optimal = cost <= lower or ("W" not in proof.arrays and cost - lower < step)
    return Conclusion(parameters, lower, cost, arithmetic, risk, cost, optimal)


def _stated_weights(proof: Proof) -> dict[str, float | str]:
    """What a verdict says of the pair weights: their fingerprint, and how many are 0."""
    if "W" not in proof.arrays:
        return {}
    W = proof.symmetric("W")
    unobserved = int(np.count_nonzero(np.triu(W == 0, 1)))
    return {"pair_weights": Fingerprints(proof.nodes).of_values(W), "unobserved": unobserved}


def _constant(B: Objective) -> Rational:
    """⟨C,A⟩."""
    return (B.scale - B.rho) * total(B.entries)


def _cost(B: Objective, labels: Ints) -> Rational:
    return _constant(B) - B.of_labels(labels) + int((labels >= 0).sum())


def _bound(proof: Proof, B: Objective) -> Bound:
    dense = proof.evidence in ("none", "dense", "strict")
    require(dense or "W" not in proof.arrays, "this evidence does not allow for pair weights")
    match proof.evidence:
        case "none":
            # Z = min{1, C_ii} I
            price = (B.scale - B.rho) * rational(float(B.entries[-proof.n :].min()))
            return Bound(proof.n * min(mpq(1), price), RATIONALS)
        case "dense":
            Z, (held, fixed) = proof.symmetric("Z"), Box.of(proof)
            _require_contraction(Z, 0.0)
            free_part = B.excess(Z, unit_diagonal=False, apart=np.argwhere(fixed))
            fixed_part = B.of_labels(held) - total(Z[same_cluster(held)])
            return Bound(_constant(B) - free_part - fixed_part, CHOLESKY)
        case "strict":
            groups, Z = proof.positions("groups", proof.n, least=-1), proof.symmetric("Z")
            box = Box.of(proof)
            require(box.holds(same_cluster(groups)), "its groups break a constraint")
            return _strict(B, groups, Z, box.fixed)
        case "closed-form":
            groups = proof.positions("groups", proof.n, least=-1)
            return _closed_form(B, B, groups, semidefinite=proof.problem == "best-clustering")
        case "thinned":
            groups = proof.positions("groups", proof.n, least=-1)
            return _closed_form(B, thinned(proof, B, groups), groups)
        case "blocks":
            return block_bound(proof, B, _constant(B))
    raise InputError(
        "The evidence must be 'none', 'dense', 'strict', 'closed-form', 'thinned' or 'blocks'."
    )


def _require_contraction(W: Floats, error: float) -> None:
    for sign in (1.0, -1.0):
        shifted = sign * W
        shifted[np.diag_indices(len(W))] += 1
        require(is_definite(shifted, error + 2 * EPS), "the dual point's norm is not below 1")


def _strict(B: Objective, groups: Ints, Z: Floats, fixed: Bools | bool = False) -> Bound:
    """With W = Z − P and ‖W‖ < 1, the dual point is P + P⊥WP⊥, within 3 max|PW| of Z entrywise."""
    n, P = len(Z), projector(groups)
    W = Z - P
    _require_contraction(W, (n + 1) * EPS)
    # From here on |W| < 1 and |Z| < 2, entry by entry.
    one_of_each = np.unique(groups, return_index=True)[1]
    drift = 3 * (np.abs(P[one_of_each] @ W).max() + (n + 4) * EPS)
    rounding = 4 * EPS * (nearest(B.scale + B.rho) + 2) + UNDERFLOW
    margins = B.matrix() - Z
    np.negative(margins, out=margins, where=P == 0)
    np.copyto(margins, np.inf, where=fixed)
    require(
        margins.min() > drift + rounding, "Z is not below B in the clusters and above it elsewhere"
    )
    return Bound(_cost(B, groups), CHOLESKY)


def _closed_form(
    B: Objective, lowered: Objective, groups: Ints, semidefinite: bool = False
) -> Bound:
    """Z = B′ + Λ for U = H − B′H, so ZH = H. Outliers are a group whose column of U′ is constant.

    Args:
        lowered: B′, which is at most B inside the clusters and equal to it elsewhere.
        semidefinite: Show only Z ⪯ I. Inside clusters Λ is then the diagonal of the U[i,z_i].
    """
    links, clustered = Links(lowered, groups), groups >= 0
    is_cluster = np.bincount(links.groups, clustered) > 0
    to_cluster = is_cluster[links.targets]
    links.found[links.inside & to_cluster] -= 1
    U = links.expected - links.found
    require((U[to_cluster & ~links.inside] >= 0).all(), "a node gains by joining another cluster")
    require((U[to_cluster & links.inside] <= 0).all(), "a node has too few edges in its cluster")
    kept = np.where(to_cluster, links.found, mpq(0))
    d = np.ones(len(groups))
    if semidefinite:
        d[clustered] = floats(1 - U[to_cluster & links.inside])
    own_signs = np.where(is_cluster, 0 if semidefinite else -1, 1)
    # I − Z annihilates H, so it is semidefinite if one term for each cluster makes it definite.
    A, G, K = links.lifted(kept, own_signs, d * clustered)
    s = 1 / np.sqrt(d)
    sides = [] if semidefinite else [Operator(s, d, A, G, K)]
    sides.append(Operator(s, d, -A, G, -K))
    require(all(M.is_definite() for M in sides), "‖Z − U₀U₀ᵀ‖ could not be shown to be below 1")
    # A false claim has a side that is not definite, and must pass that side's test.
    risk = sides[0].failure_probability
    return Bound(_cost(B, groups), LANCZOS if risk else CHOLESKY, risk)


def _matrix_cost(proof: Proof, B: Objective) -> Rational:
    """With N ⪰ 0 and Y + N ⪰ 0, ‖Y‖_* ≤ tr Y + 2 tr N."""
    Y, N = proof.symmetric("Y"), proof.symmetric("N")
    require(((Y >= 0) & (Y <= 1)).all(), "Y must lie between 0 and 1")
    require(Box.of(proof).holds(Y), "Y breaks a constraint")
    positive = Y + N
    require(is_definite(N.copy()), "N could not be shown to be positive definite")
    error = EPS * np.abs(positive).sum(axis=1).max()
    require(is_definite(positive, error), "Y + N could not be shown to be positive definite")
    norm = exact(Y.diagonal()).sum() + 2 * exact(N.diagonal()).sum()
    return _constant(B) - B.at_least(Y) + norm
