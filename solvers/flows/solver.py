"""Steer the flow bound of one piece: how coarse each pass is, and when to mix the passes."""

import math
from collections.abc import Iterator

import numpy as np

from graphcert._support.arrays import Ints
from graphcert.certificates.large.flows import Ledger, network_of
from graphcert.certificates.large.piece import Piece, PieceBound
from graphcert.graphs.routing import COVERINGS, MAX_MASS, Plan, arcs_of
from graphcert.solvers.flows.scale import typical_ball
from graphcert.solvers.cuts.work import Budget
from graphcert.solvers.flows.mixture import best_shares

# All constants are from a search over a power grid, a web of trust, a mesh and a grid.
STEP, REACH = 0.4, 0.12
# At its finest, a tree sends its own cluster about this share of an edge's capacity.
LUMP = 1.0
FIRST_BALL, TREES_PER_FULL_TREE = 0.7, 1.6
JOLT = 1.5
# Passes are made as fine as leaves work for so many of them.
WANTED_PASSES, LEAST_PASSES = 12, 3
MAX_REACH, MAX_COARSENESS = 0.7, 1000.0
MAX_PASSES, MOST_BATCHES = 20_000, 96
# A batch should outweigh waking a thread and renewing each length.
ARCS_PER_BATCH, ARCS_PER_BATCH_AND_EDGE = 1e6, 24
BATCHES_PER_STEP = 150
WORK_PER_ARC = 1.7e-9


class Flows:
    """Rounds of passes, each of which ends with a proved bound.

    Args:
        labels: Good clusters of the piece, which give the scale of the lengths and of the trees.
        horizon: The work that it can expect in all.
    """

    def __init__(
        self, piece: Piece, labels: Ints, horizon: float, budget: Budget, seed: int
    ) -> None:
        self._piece, self._labels, self._budget, self._seed = piece, labels, budget, seed % 2**31
        self._horizon, self._m = horizon, len(piece.positive.first)
        self._passes = self._route()
        self._ledger: Ledger | None = None
        self._pass_work, self._mixed = horizon / WANTED_PASSES, 0
        self.finished = self._m == 0 or piece.penalty == 0

    @property
    def least_work(self) -> float:
        """That of the shortest round that is worth its check."""
        return min(self._pass_work, 1e-3 + 1e-5 * self._m) + self._closing_work()

    def improve(self, work: float) -> PieceBound | None:
        budget = self._budget
        end = budget.spent + work - self._closing_work()
        for whole in self._passes:
            if budget.left < self._closing_work() + whole * self._pass_work:
                break
            if whole and budget.spent + self._pass_work / 2 > end:
                break
        else:
            self.finished = True
        if self._ledger is None or len(self._ledger.plans) == self._mixed:
            return None
        budget.spent += self._closing_work()
        self._mixed = len(self._ledger.plans)
        return self._ledger.bound(best_shares(self._ledger))

    def _route(self) -> Iterator[bool]:
        """Pass after pass, saying now and then whether the last one is whole."""
        piece, labels, budget = self._piece, self._labels, self._budget
        network = network_of(piece)
        # If all that the labels lose were proved by what is sent, a tree would hold this share.
        demand = piece.penalty * piece.out_weights.sum() * piece.in_weights.sum()
        share = (piece.ceiling - piece.score(labels)) / demand
        graph = arcs_of(len(piece), network.first, network.second)
        ball = typical_ball(graph, network, FIRST_BALL * share * network.sinks.sum(), self._seed)
        level = min(1 / ball.radius, 0.5) ** (1 / 3)
        finest_mass = LUMP * float(network.capacities.mean()) / max(ball.mass, 1)
        trees = TREES_PER_FULL_TREE * min(network.sources.sum() / finest_mass + 1, len(piece))
        self._pass_work = WORK_PER_ARC * COVERINGS * trees * ball.arcs
        coarseness, wanted, retried = 1.0, self._horizon / WANTED_PASSES, False
        while self._ledger is None or len(self._ledger.plans) < MAX_PASSES:
            if self._ledger is None:
                self._ledger = Ledger(piece, network, level, self._seed)
                budget.spent += 1e-7 * self._m
            ledger, router = self._ledger, self._ledger.router
            change = self._pass_work / wanted
            change = change ** (0.6 if ledger.plans else 1)
            change = min(max(change, 1 / coarseness), MAX_COARSENESS / coarseness)
            coarseness, self._pass_work = coarseness * change, self._pass_work / change
            work = 0.0
            for arcs in ledger.run(self._plan(len(ledger.plans), level, coarseness, finest_mass)):
                budget.spent, work = budget.spent + WORK_PER_ARC * arcs, work + WORK_PER_ARC * arcs
                yield False
                if work > wanted / 4 and work > router.progress * self._horizon / LEAST_PASSES:
                    break
            else:
                self._pass_work = work
                yield True
                continue
            # The trees are too large. A pass cannot be left out, so only the first is tried again.
            if ledger.plans or coarseness == MAX_COARSENESS or retried:
                return
            self._ledger, self._pass_work, retried = None, work / router.progress, True

    def _plan(self, done: int, level: float, coarseness: float, finest_mass: float) -> Plan:
        step = min(STEP, JOLT * level / coarseness) / math.sqrt(2 * done + 1)
        per_batch = max(ARCS_PER_BATCH, ARCS_PER_BATCH_AND_EDGE * self._m)
        batches = min(self._pass_work / WORK_PER_ARC / per_batch, MOST_BATCHES)
        return Plan(
            step,
            min(REACH * math.sqrt(coarseness), MAX_REACH),
            int(min(max(coarseness * finest_mass, 1), MAX_MASS)),
            math.ceil(max(batches, BATCHES_PER_STEP * step)),
        )

    def _closing_work(self) -> float:
        return 5e-3 + 4e-6 * min(self._m, 30_000) + 5e-8 * self._m
