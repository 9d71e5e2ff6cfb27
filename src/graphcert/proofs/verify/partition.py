"""Proofs for the tightening: maximise ⟨B,Y⟩ subject to Y ⪰ 0, diag Y = 1 and Y ≥ 0.

Nodes that must link add Y_ij = 1, so that Y = PY′Pᵀ for the indicator matrix P of their groups.
Evidence that is marked as "merged" is about Y′ and PᵀBP. Pairs that cannot link add Y_ij = 0.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from gmpy2 import mpq
from scipy import sparse

from graphcert._support.arrays import EPS, Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.granularity import common_unit, least_distance
from graphcert.proofs.format import Proof, number
from graphcert.proofs.verify.arithmetic import (
    Exact,
    Rational,
    exact,
    floats,
    moderate,
    nearest,
    rational,
    require,
    sums,
)
from graphcert.proofs.verify.conclusion import CHOLESKY, LANCZOS, RATIONALS, Bound, Conclusion
from graphcert.proofs.verify.definite import Operator, is_definite
from graphcert.proofs.verify.multiplier import Links
from graphcert.proofs.verify.objective import Objective, projector
from graphcert.proofs.verify.pairs import constraints


def posed(proof: Proof) -> tuple[Objective, dict[str, float | str]]:
    """B, and the parameters that define it."""
    model, n = proof.parameters.get("model"), proof.n
    if model not in ("modularity", "barber", "planted", "correlation"):
        raise InputError("The model must be 'modularity', 'barber', 'planted' or 'correlation'.")
    no_threshold = model == "correlation" and number(proof.parameters, "resolution") == 0
    resolution = 0.0 if no_threshold else proof.positive("resolution")
    i, j, weights, symmetric = _arcs(proof, model)
    w = v = exact(np.ones(n))
    rho = rational(resolution)
    if model in ("modularity", "barber"):
        w = sums(i, weights, n)
        v = w if symmetric or np.array_equal(w, v := sums(j, weights, n)) else v
        rho /= w.sum() or 1
    if not symmetric:
        i, j, weights = _symmetric_part(n, i, j, moderate(weights))
    if model == "correlation":
        # The diagonal of A is the threshold, which makes that of B zero.
        off, nodes = i != j, np.arange(0 if no_threshold else n)
        i, j = np.append(i[off], nodes), np.append(j[off], nodes)
        weights = np.append(
            weights[off], np.full(len(nodes), rho if weights.dtype == object else resolution)
        )
    return Objective(i, j, weights, mpq(1), rho, w, v), {"model": model, "resolution": resolution}


def _arcs(proof: Proof, model: str) -> tuple[Ints, Ints, Floats, bool]:
    """The entries of G, and whether it is known to be symmetric."""
    i, j, weights = proof.edges()
    if model == "barber":
        sides = proof.vector("sides", proof.n)
        require(((sides[i] == 0) != (sides[j] == 0)).all(), "an edge lies within one side")
        forward = sides[i] == 0
        G = sparse.coo_array(
            (weights, (np.where(forward, i, j), np.where(forward, j, i))), shape=(proof.n, proof.n)
        )
        G.sum_duplicates()
        return G.row.astype(np.int64), G.col.astype(np.int64), G.data, False
    if proof.directed:
        return i, j, weights, False
    # An undirected edge is an arc each way, so a self-loop counts twice.
    off = i != j
    weights = np.append(np.where(off, weights, 2 * weights), weights[off])
    return np.append(i, j[off]), np.append(j, i[off]), moderate(weights), True


def _symmetric_part(n: int, i: Ints, j: Ints, weights: Floats) -> tuple[Ints, Ints, Any]:
    """The entries of (G + Gᵀ)/2: floats if none of them rounds, and otherwise rationals."""
    keys, entry = np.unique(np.append(i * n + j, j * n + i), return_inverse=True)
    there, back = (
        np.bincount(part, weights, len(keys)).astype(float) for part in np.split(entry, 2)
    )
    A: Any = (there + back) / 2
    # A float sum is exact if taking away its larger term leaves the other (Dekker, 1971).
    if (2 * A - there != back).any() or (2 * A - back != there).any():
        A = (exact(there) + exact(back)) / 2
    return keys // n, keys % n, A


def check(proof: Proof) -> Conclusion:
    B, parameters = posed(proof)
    about, B_about = _merged(proof, B) if proof.flag("merged") else (proof, B)
    upper, arithmetic, risk = _bound(about, B_about)
    if "labels" not in proof.arrays:
        lower = _matrix_value(proof, B)
        return Conclusion(parameters, lower, upper, LANCZOS if risk else CHOLESKY, risk)
    value = B.of_labels(proof.positions("labels", proof.n))
    gap = upper - value
    optimal = gap == 0 or _no_cut_or_union_gains(about, B_about, gap) or gap < least_step(B)
    return Conclusion(parameters, value, upper, arithmetic, risk, value, optimal)


def _merged(proof: Proof, B: Objective) -> tuple[Proof, Objective]:
    """The proof and the objective with a node for each group. The edges no longer apply."""
    together, apart = constraints(proof)
    if together is None or proof.evidence not in ("none", "dense", "diagonal", "closed-form"):
        raise InputError("This evidence cannot be merged, or no nodes must link.")
    first = np.unique(together, return_index=True)[1]
    arrays = {name: proof.arrays[name] for name in ("groups", "D", "Z") if name in proof.arrays}
    if apart is not None:
        arrays["apart"] = together[apart].ravel()
    if "labels" in proof.arrays:
        labels = proof.positions("labels", proof.n)[first]
        arrays["labels"] = np.unique(labels, return_inverse=True)[1]
    return replace(proof, nodes=list(range(len(first))), arrays=arrays), B.merged(together)


def _bound(proof: Proof, B: Objective) -> Bound:
    match proof.evidence:
        case "none":
            return Bound(_edge_bound(B, constraints(proof).apart), RATIONALS)
        case "dense":
            return _dense_bound(proof, B, constraints(proof).apart)
        case "diagonal":
            links = Links(B, proof.positions("groups", proof.n))
            return _trace_bound(links, exact(proof.vector("D", proof.n)), deflated=False)
        case "closed-form":
            links = Links(B, proof.positions("groups", proof.n))
            U = links.expected - links.found
            require((U[~links.inside] >= 0).all(), "a node gains by joining another cluster")
            D = -sums(links.nodes[links.inside], U[links.inside], proof.n)
            return _trace_bound(links, D, deflated=True)
    raise InputError("The evidence must be 'none', 'dense', 'diagonal' or 'closed-form'.")


def _edge_bound(B: Objective, apart: Ints | None) -> Rational:
    """Y ≤ 1, and off the diagonal B is positive only on edges."""
    i, j, n = B.rows, B.columns, len(B.w)
    entries = B.entries if B.entries.dtype == object else exact(B.entries)
    gains = entries - B.expected(i, j)
    counted = (gains > 0) & (i != j)
    if apart is not None:
        counted &= ~np.isin(i * n + j, np.append(apart @ [n, 1], apart @ [1, n]))
    return gains[counted].sum() + entries[i == j].sum() - B.rho * (B.w * B.v).sum()


def _trace_bound(links: Links, D: Exact, *, deflated: bool) -> Bound:
    """With Λ ≥ 0 and M = D − B − Λ ⪰ 0, every feasible Y has ⟨B,Y⟩ ≤ tr D.

    In the closed form MH = 0 exactly. Then M ⪰ 0 if it is ≻ 0 with one term qqᵀ for each cluster.
    """
    B, d = links.B, floats(D)
    # Any positive scales are valid. These are about the diagonal of M, which suits Lanczos.
    entries, loops = B.float_entries(), B.rows == B.columns
    w, v, rho = floats(B.w), floats(B.v), nearest(B.rho)
    sizes = np.bincount(B.rows, np.abs(entries), len(d)) + rho * (w * v.sum() + v * w.sum()) / 2
    diagonal = d + rho * w * v - np.bincount(B.rows[loops], entries[loops], len(d))
    scales = np.maximum(diagonal, sizes / 1000)
    scales[scales < 2.0**-200] = 1
    kept = np.minimum(links.found, links.expected)
    A, G, K = links.lifted(kept, np.zeros(len(links.volumes), int), scales * deflated)
    M = Operator(1 / np.sqrt(scales), d, -A, G, -K)
    require(M.is_definite(), "D − B − Λ could not be shown to be positive semidefinite")
    return Bound(D.sum(), LANCZOS if M.failure_probability else CHOLESKY, M.failure_probability)


def _dense_bound(proof: Proof, B: Objective, apart: Ints | None = None) -> Bound:
    """With Z + μP⊥ ⪯ 0, every feasible Y has ⟨B,Y⟩ ≤ ⟨B − Z,Y⟩ − μ⟨P⊥,Y⟩."""
    Z = proof.symmetric("Z")
    upper = B.excess(Z, unit_diagonal=True, apart=apart)
    error = 0.0
    if margin := _margin(proof):
        error = 2 * EPS * (np.abs(Z).sum(axis=1).max() + 2 * margin)
        Z += margin * (np.eye(proof.n) - projector(proof.positions("labels", proof.n)))
    require(
        is_definite(np.negative(Z, out=Z), error), "Z could not be shown to be negative definite"
    )
    return Bound(upper, CHOLESKY)


def _margin(proof: Proof) -> float:
    """μ, which only the dense bound verifies."""
    return (
        proof.positive("margin")
        if proof.evidence == "dense" and "margin" in proof.parameters
        else 0.0
    )


def _no_cut_or_union_gains(proof: Proof, B: Objective, gap: Rational) -> bool:
    """Whether the labels are optimal because neither cutting nor joining clusters can gain.

    A partition that cuts a cluster has ⟨P⊥,Y⟩ ≥ 1, so it falls at least μ short of the bound. Any
    other joins whole clusters, and loses 2(HᵀU)_ab for each pair that it joins.
    """
    if gap > rational(_margin(proof)):
        return False
    links = Links(B, proof.positions("labels", proof.n))
    between = links.cluster_of[links.first] != links.cluster_of[links.second]
    return bool((links.block_sums(links.found)[between] >= 0).all())


def least_step(B: Objective) -> Rational:
    """A lower bound on the difference between two partitions' values, where they differ.

    Off the diagonal, let A, w and v be whole multiples of u, p and q. The difference is then
    2u|a − θb| for θ = ρpq/2u and integers a and |b| ≤ ΣwΣv/pq. If v = w, b is even.
    """
    u = common_unit(np.unique(B.entries[B.rows != B.columns]).tolist())
    p = common_unit(B.w)
    q, halves = (p, 1) if B.v is B.w else (common_unit(B.v), 2)
    theta = B.rho * p * q / (halves * u)
    return 2 * u * least_distance(theta, B.w.sum() * B.v.sum() / (p * q))


def _matrix_value(proof: Proof, B: Objective) -> Rational:
    Y, (together, apart) = proof.symmetric("Y"), constraints(proof)
    require((Y >= 0).all() and (Y.diagonal() == 1).all(), "Y must be ≥ 0 with a unit diagonal")
    require(apart is None or not Y[tuple(apart.T)].any(), "Y must be 0 where nodes cannot link")
    groups = np.arange(proof.n) if together is None else together
    first = np.unique(groups, return_index=True)[1]
    require(np.array_equal(Y, Y[first[groups]]), "nodes that must link must have equal rows of Y")
    require(is_definite(Y[np.ix_(first, first)]), "Y could not be shown to be positive definite")
    return B.at_least(Y)
