"""The flow bound. It needs no eigenvalue, and is strongest where edges join nearby nodes.

A partition falls short of the piece's ceiling by 2A_e for each edge e that it cuts, and by
ρ w_i v_j for each ordered pair (i, j) that it keeps together. Send at most that much from i to j
along paths. Either the pair is together, or each of those paths has a cut edge. So

    ⟨B,Y⟩ ≤ ceiling − (all that is sent) + Σ_e (load_e − 2A_e)₊.

`graphs.routing` makes such flows, and any mixture of them with shares that add up to 1 is another.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from graphcert._support.arrays import EPS, Floats, Ints, frozen
from graphcert._support.errors import InputError
from graphcert.certificates.large.piece import Piece, PieceBound
from graphcert.graphs.routing import (
    CAPACITY_RANGE,
    COVERINGS,
    MAX_MASS,
    WHOLE,
    Network,
    Plan,
    Router,
)

# To save memory, successive passes are pooled into at most so many runs.
# The passes of one run get equal shares.
MAX_RUNS = 14


@dataclass(frozen=True, eq=False)
class FlowDual:
    """A flow, as the recipe from which it is routed again.

    Attributes:
        network, first_level, seed, plans: What `Router` takes.
        shares: Those of the passes in the mixture, out of `WHOLE`.
        arcs: The work of routing it.
        gain: How far it brings the bound below the ceiling, at least. The checker fills in both.
    """

    network: Network
    first_level: float
    seed: int
    plans: tuple[Plan, ...]
    shares: Ints
    arcs: int = 0
    gain: float = 0.0


def network_of(piece: Piece) -> Network:
    """The piece's positive edges, with w and v as whole masses."""

    def whole(weights: Floats) -> Ints:
        # A power of two keeps whole weights exact.
        scale = MAX_MASS / 2.0 ** math.frexp(float(weights.sum()))[1]
        return np.floor(weights * scale).astype(np.int64)

    i, j, weights = piece.positive
    network = Network(i, j, weights, whole(piece.node_weights), whole(piece.in_weights))
    capacities = 2 * weights / max(_unit(piece, network), 1e-200)
    return network._replace(capacities=np.clip(capacities, *CAPACITY_RANGE))


def _unit(piece: Piece, network: Network) -> float:
    """The most flow that a product of masses can stand for, with no pair above its ρ w_i v_j."""
    unit = piece.penalty
    for weights, masses in (piece.node_weights, network.sources), (piece.in_weights, network.sinks):
        unit *= float((weights[masses > 0] / masses[masses > 0]).min()) if masses.any() else 0
    return unit


class Ledger:
    """The passes that have been routed on a piece. A solver plans them; this adds up their loads.

    Attributes:
        sent, loads, counts: For each run of passes, its totals in units of B and its length.
    """

    def __init__(self, piece: Piece, network: Network, first_level: float, seed: int) -> None:
        # The edges are the piece's own, whatever the network says.
        network = network._replace(first=piece.positive.first, second=piece.positive.second)
        self.piece, self._start = piece, (network, first_level, seed)
        self.router = Router(network.validated(len(piece)), first_level, seed)
        self._unit, self._arcs = _unit(piece, network) / COVERINGS, 0
        self.plans: list[Plan] = []
        self.sent: list[float] = []
        self.loads: list[Floats] = []
        self.counts: list[int] = []

    def run(self, plan: Plan) -> Iterator[int]:
        """Route one more pass, as `Router.run` does. A pass that is cut short is left out."""
        yield from self.router.run(plan.validated())
        self.plans.append(plan)
        self._arcs = self.router.arcs
        self.sent.append(self._unit * self.router.sent)
        self.loads.append(self._unit * self.router.loads.astype(np.float64))
        self.counts.append(1)
        if len(self.counts) > MAX_RUNS:
            k = int(np.argmin(np.add(self.counts[:-1], self.counts[1:])))
            self.sent[k] += self.sent.pop(k + 1)
            self.loads[k] += self.loads.pop(k + 1)
            self.counts[k] += self.counts.pop(k + 1)

    def bound(self, shares: Floats) -> PieceBound:
        """The bound of the mixture that gives each run this share, up to 1 in all."""
        shares = np.maximum(shares, 0) / max(np.maximum(shares, 0).sum(), 1)
        each = np.floor(shares * (WHOLE - 1) / self.counts).astype(np.int64)
        sent = float(each @ self.sent) / WHOLE
        loads = sum(share / WHOLE * run for share, run in zip(each, self.loads, strict=True))
        of_passes = frozen(np.repeat(each, self.counts))
        dual = FlowDual(*self._start, tuple(self.plans), of_passes, self._arcs)
        return _bound(self.piece, sent, np.asarray(loads), dual)


def flow_bound(piece: Piece, dual: FlowDual) -> PieceBound:
    """Route a flow again, and give the bound that it proves."""
    shares = np.asarray(dual.shares)
    if shares.shape != (len(dual.plans),) or (shares < 0).any() or sum(shares.tolist()) > WHOLE:
        raise InputError("Each pass needs a share of 0 or more, and the shares may not exceed 1.")
    ledger = Ledger(piece, dual.network, dual.first_level, dual.seed)
    sent, loads = 0.0, np.zeros(len(piece.positive.first))
    for plan, share in zip(dual.plans, shares.tolist(), strict=True):
        for _ in ledger.run(plan):
            pass
        sent += share / WHOLE * ledger.sent.pop()
        loads += share / WHOLE * ledger.loads.pop()
        ledger.counts.pop()
    return _bound(piece, sent, loads, replace(dual, arcs=ledger.router.arcs))


def _bound(piece: Piece, sent: float, loads: Floats, dual: FlowDual) -> PieceBound:
    overload = float(np.maximum(loads - 2 * piece.positive.weights, 0).sum())
    # ρ, w and v are each a sum of n terms, and the other long sums are over passes and edges.
    terms = 3 * piece.problem.graph.n_nodes + len(dual.plans) + len(loads) + 16
    error = 2 * terms * EPS * (sent + float(loads.sum())) + piece.rounding
    gain = sent - overload - error
    return PieceBound(piece.ceiling - gain, replace(dual, gain=gain))
