"""The flow bound. It needs no eigenvalue, and is strongest where edges join nearby nodes.

A partition falls short of the piece's ceiling by 2A_e for each edge e that it cuts, and by ρ w_i v_j
for each ordered pair (i, j) that it keeps together. Send at most ρ w_i v_j from i to j along paths.
Either the pair is together, or each of those paths has a cut edge. So for every partition

    ⟨B,Y⟩ ≤ ceiling − (all that is sent) + Σ_e (load_e − 2A_e)₊.

`graphs.routing` makes such flows, and any mixture of them with shares that add up to 1 is another.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphcert._support.arrays import EPS, Floats, Ints, frozen
from graphcert._support.errors import InputError
from graphcert.certificates.large.piece import Piece, PieceBound
from graphcert.graphs.routing import COVERINGS, MAX_MASS, Network, Plan, Router

# Shares are whole multiples of one part in so many.
WHOLE = 2**30
# The loads are kept for at most so many runs of passes, which all get the same share.
MAX_RUNS = 14


@dataclass(frozen=True, eq=False)
class FlowDual:
    """A flow, as the recipe from which it is routed again.

    Attributes:
        first_level, seed, plans: What `Router` takes.
        shares: Those of the passes in the mixture, out of `WHOLE`.
    """

    first_level: float
    seed: int
    plans: tuple[Plan, ...]
    shares: Ints


def network_of(piece: Piece) -> tuple[Network, float, float]:
    """The piece with whole masses, rounded down, and the most w and v that a unit can stand for."""

    def whole(weights: Floats) -> tuple[Ints, float]:
        # A power of two keeps whole weights exact.
        scale = MAX_MASS / 2.0 ** math.frexp(float(weights.sum()))[1]
        masses = np.floor(weights * scale).astype(np.int64)
        units = weights[masses > 0] / masses[masses > 0]
        return masses, float(units.min()) if len(units) else 0.0

    sources, source_unit = out = whole(piece.out_weights)
    sinks, sink_unit = out if piece.in_weights is piece.out_weights else whole(piece.in_weights)
    i, j, weights = piece.positive
    with np.errstate(all="ignore"):
        capacities = 2 * weights / (piece.penalty * source_unit * sink_unit)
    network = Network(i, j, np.clip(capacities, 2.0**-64, 2.0**64), sources, sinks)
    return network, source_unit, sink_unit


class Ledger:
    """The passes that have been routed on a piece. A solver plans them, and this keeps the books.

    Attributes:
        sent, loads, counts: For each run of passes, its totals in units of B and its length.
    """

    def __init__(self, piece: Piece, first_level: float, seed: int) -> None:
        self.piece, self._start = piece, (first_level, seed)
        self.network, source_unit, sink_unit = network_of(piece)
        self.router = Router(self.network, first_level, seed)
        self._unit = piece.penalty * source_unit * sink_unit / COVERINGS
        self.plans: list[Plan] = []
        self.sent: list[float] = []
        self.loads: list[Floats] = []
        self.counts: list[int] = []

    def run(self, plan: Plan, merge: bool = True) -> Iterator[int]:
        """Route one more pass, as `Router.run` does. It counts once it is whole."""
        yield from self.router.run(plan)
        self.plans.append(plan)
        self.sent.append(self._unit * self.router.sent)
        self.loads.append(self._unit * self.router.loads)
        self.counts.append(1)
        if merge and len(self.counts) > MAX_RUNS:
            self.join(int(np.argmin(np.add(self.counts[:-1], self.counts[1:]))))

    def join(self, k: int) -> None:
        """Make one run of the runs k and k + 1."""
        for column in (self.sent, self.loads, self.counts):
            column[k] += column.pop(k + 1)  # type: ignore[operator]

    def bound(self, shares: Floats) -> PieceBound:
        """The bound of the mixture that gives each run this share, up to 1 in all."""
        shares = np.maximum(shares, 0) / max(np.maximum(shares, 0).sum(), 1)
        each = np.floor(shares * (WHOLE - 1) / self.counts).astype(np.int64)
        sent = float(each @ self.sent) / WHOLE
        loads = sum(share / WHOLE * run for share, run in zip(each, self.loads, strict=True))
        dual = FlowDual(*self._start, tuple(self.plans), frozen(np.repeat(each, self.counts)))
        return _bound(self.piece, sent, np.asarray(loads), dual)


def flow_bound(piece: Piece, dual: FlowDual) -> PieceBound:
    """Route a flow again, and give the bound that it proves."""
    shares = np.asarray(dual.shares)
    if shares.shape != (len(dual.plans),) or (shares < 0).any() or sum(shares.tolist()) > WHOLE:
        raise InputError("Each pass needs a share of 0 or more, and the shares may not exceed 1.")
    ledger = Ledger(piece, dual.first_level, dual.seed)
    sent, loads = 0.0, np.zeros(len(piece.positive.first))
    for plan, share in zip(dual.plans, shares.tolist(), strict=True):
        for _ in ledger.run(plan.validated(), merge=False):
            pass
        sent += share / WHOLE * ledger.sent.pop()
        loads += share / WHOLE * ledger.loads.pop()
    return _bound(piece, sent, loads, dual)


def _bound(piece: Piece, sent: float, loads: Floats, dual: FlowDual) -> PieceBound:
    overload = float(np.maximum(loads - 2 * piece.positive.weights, 0).sum())
    # ρ, w and v are each a sum of n terms, and the other long sums are over passes and edges.
    terms = 3 * piece.problem.graph.n_nodes + len(dual.plans) + len(loads) + 16
    error = 2 * terms * EPS * (sent + float(loads.sum())) + piece.rounding
    return PieceBound(piece.ceiling - sent + overload + error, dual)
