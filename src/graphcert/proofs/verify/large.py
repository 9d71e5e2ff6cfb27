"""Proofs about the best partition whose parts have trees, or lie in pieces with other arguments.

A piece is a union of parts, and B ≤ 0 between parts, so the bounds add up.
"""

from dataclasses import replace

import numpy as np

from graphcert._support.errors import InputError, TooLargeError
from graphcert.proofs.format import Proof
from graphcert.proofs.verify import cuts
from graphcert.proofs.verify.arithmetic import require
from graphcert.proofs.verify.conclusion import CHOLESKY, LANCZOS, RATIONALS, Bound, Conclusion
from graphcert.proofs.verify.partition import posed
from graphcert.proofs.verify.piece import Piece
from graphcert.proofs.verify.reader import Reader
from graphcert.proofs.verify.spectral import spectral_bound

# A record of the array `arguments` is one of these codes, and three numbers for its argument.
TRIVIAL, FLOWS, SPECTRAL = 0, 1, 2
ARRAYS = ("arguments", "masses", "capacities", "plans", "paths", "amounts", "blocks", "lift", "D")
MOST_PIECES = 20
# The parameter that puts the evidence at a lower resolution, and without the limit on the clusters.
LOWERED = "lowered_resolution"
# A flow declares its work in these units. The limit on all of it is about an hour.
ARCS_PER_UNIT, MOST_UNITS = 10**6, 2 * 10**6


def check(proof: Proof) -> Conclusion:
    if proof.evidence == "tree":
        return cuts.check(proof)
    if proof.evidence != "pieces":
        raise InputError("The evidence must be 'tree' or 'pieces'.")
    return _limited(proof) if LOWERED in proof.parameters else _summed(proof)


def _limited(proof: Proof) -> Conclusion:
    """At most K clusters have Σ W_c² ≥ W²/K, which bounds what a lower resolution adds to them."""
    B, parameters, labels, K = cuts.posed_with_limit(proof)
    others = {name: x for name, x in proof.parameters.items() if name != "max_clusters"}
    inner = replace(proof, parameters=others | {"resolution": others[LOWERED]})
    lower_B, one_cluster = posed(inner)[0], np.zeros(proof.n, int)
    if K is None or lower_B.rho > B.rho or (B.w != B.v).any():
        raise InputError(f"{LOWERED!r} needs 'max_clusters', w = v, and a resolution above it.")
    # Splitting the single cluster into K takes at most this much off Σ W_c².
    most_saved = B.w.sum() ** 2 * (K - 1) / K
    added = lower_B.of_labels(one_cluster) - B.of_labels(one_cluster)
    added -= (B.rho - lower_B.rho) * most_saved
    found, value = _summed(inner), B.of_labels(labels)
    upper, risk = found.upper - added, found.failure_probability
    return Conclusion(parameters, value, upper, found.arithmetic, risk, value, upper == value)


def _summed(proof: Proof) -> Conclusion:
    problem, piece_of = cuts.reduced(proof), proof.positions("pieces", proof.n, least=-1)
    of_part = np.empty(proof.n, int)
    of_part[problem.parts] = piece_of
    require((of_part[problem.parts] == piece_of).all(), "a part lies in two pieces")
    counts, reader = np.bincount(piece_of[piece_of >= 0]), Reader(proof, ARRAYS)
    if len(counts) > MOST_PIECES or not counts.all():
        raise InputError(f"There may be up to {MOST_PIECES} pieces, and none may be empty.")
    records = reader.take("arguments", 4 * len(counts)).reshape(-1, 4).tolist()
    if any(number < 0 for record in records for number in record):
        raise InputError("The array 'arguments' may not have a negative entry.")
    if sum(work for code, _, work, _ in records if code == FLOWS) > MOST_UNITS:
        raise TooLargeError("Its flows would take more than about an hour to route again.")
    upper = cuts.trees_bound(proof, problem, piece_of >= 0)
    bounds = [
        _bound(Piece.of(problem.B, problem.groups, piece_of == index), reader, *record)
        for index, record in enumerate(records)
    ]
    reader.require_all_used()
    # A false bound needs a false piece, which passes with no more than this chance.
    risk = max((bound.failure_probability for bound in bounds), default=0.0)
    factorised = len(proof.vector("tree")) or any(b.arithmetic == CHOLESKY for b in bounds)
    arithmetic = LANCZOS if risk else CHOLESKY if factorised else RATIONALS
    value, upper = problem.B.of_labels(problem.labels), upper + sum(b.value for b in bounds)
    return Conclusion(problem.parameters, value, upper, arithmetic, risk, value, upper == value)


def _bound(piece: Piece, reader: Reader, code: int, count: int, size: int, seed: int) -> Bound:
    if code == TRIVIAL:
        return Bound(piece.ceiling() - piece.rho * (piece.w * piece.v).sum(), RATIONALS)
    if code == SPECTRAL:
        return spectral_bound(piece, reader, count, size)
    if code == FLOWS:
        # Only a flow needs Numba.
        from graphcert.proofs.verify.flows import flow_bound

        return Bound(flow_bound(piece, reader, count, size * ARCS_PER_UNIT, seed), RATIONALS)
    raise InputError("A piece's code must be 0, 1 or 2.")
