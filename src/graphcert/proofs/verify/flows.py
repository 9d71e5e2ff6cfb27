"""The flow bound of a piece, in integers and rationals.

A partition falls short of the ceiling by 2A_e for each edge that it cuts, and by ρ w_i v_j for each
ordered pair that it keeps together. If at most ρ w_i v_j is sent from i to j along paths, then

    ⟨B,Y⟩ ≤ ceiling − (all that is sent) + Σ_e (load_e − 2A_e)₊,

since a pair that is not together has a cut edge on each path.
"""

import numpy as np
from gmpy2 import mpq

from graphcert._support.arrays import Ints
from graphcert._support.errors import InputError, TooLargeError
from graphcert.graphs.routing import COVERINGS, WHOLE, Network, Plan, Router
from graphcert.proofs.verify.arithmetic import Exact, Rational, require, sums
from graphcert.proofs.verify.piece import Piece
from graphcert.proofs.verify.reader import Reader

# A load is below 2⁶², so each half of it can be multiplied by shares that add up to `WHOLE`.
HALF = 2**31


def flow_bound(piece: Piece, reader: Reader, n_passes: int, most_arcs: int, seed: int) -> Rational:
    """Route the passes again. Their masses and capacities only steer, and need not be true."""
    n, positive = piece.n, piece.entries > 0
    keys, edge = np.unique((piece.first * n + piece.second)[positive], return_inverse=True)
    sources, sinks = reader.take("masses", 2 * n).reshape(2, n)
    network = Network(*np.divmod(keys, n), reader.take("capacities", len(keys)), sources, sinks)
    if most_arcs > network.most_arcs:
        raise TooLargeError("Its flows would take far longer to route than their size suggests.")
    router = Router(network.validated(n), float(reader.take("plans", 1)[0]), seed)
    rows = reader.take("plans", 5 * n_passes).reshape(-1, 5)
    plans, shares = [Plan(*row).validated() for row in rows[:, :4].tolist()], rows[:, 4]
    require((shares >= 0).all() and (shares % 1 == 0).all(), "a share is not a whole number")
    require(shares.sum() <= WHOLE, "its flows add up to more than one flow")
    sent, high, low = 0, np.zeros(len(keys), np.int64), np.zeros(len(keys), np.int64)
    for plan, share in zip(plans, map(int, shares), strict=True):
        for _ in router.run(plan):
            if router.arcs > most_arcs:
                raise InputError("Its flows take longer to route than it declares.")
        sent += share * router.sent
        high += share * (router.loads // HALF)
        low += share * (router.loads % HALF)
    unit = piece.rho * _unit(piece.w, sources) * _unit(piece.v, sinks) / (COVERINGS * WHOLE)
    loads = (high.astype(object) * HALF + low.astype(object)) * unit
    overloads = loads - 2 * sums(edge, piece.entries[positive], len(keys))
    return piece.ceiling() - unit * sent + overloads[overloads > 0].sum()


def _unit(weights: Exact, masses: Ints) -> Rational:
    """The most weight that a unit of mass can stand for."""
    return min(weights[masses > 0] / masses[masses > 0].astype(object), default=mpq(0))
