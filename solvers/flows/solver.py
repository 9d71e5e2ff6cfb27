"""Steer the flow bound of one piece: how coarse each pass is, and when to mix the passes."""

import math
from collections.abc import Iterator

import numpy as np

from graphcert._support.arrays import Ints
from graphcert.certificates.large.flows import Ledger, network_of
from graphcert.certificates.large.piece import Piece, PieceBound
from graphcert.graphs.routing import MAX_MASS, Plan
from graphcert.solvers.cuts.work import Budget
from graphcert.solvers.flows.mixture import best_shares

# All constants are from a search over a power grid, a web of trust, a mesh and a grid.
STEP, REACH = 0.25, 0.07
# At its finest, a tree sends its own cluster about this share of an edge's capacity.
LUMP = 0.6
# Passes are made as fine as leaves work for so many of them.
WANTED_PASSES, LEAST_PASSES = 24, 4
MAX_REACH, MAX_COARSENESS = 0.5, 1000.0
MAX_PASSES, MOST_BATCHES = 20_000, 96
# A batch should outweigh waking a thread and renewing each length.
ARCS_PER_BATCH, ARCS_PER_BATCH_AND_EDGE = 1e6, 24
BATCHES_PER_STEP = 200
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
        i, j, weights = piece.positive
        # At the optimum the edges are about as long in all as the cut ones are.
        level = min(float(weights[labels[i] != labels[j]].sum() / weights.sum()), 0.5) ** (1 / 3)
        network = network_of(piece)
        sources, sinks = np.bincount(labels, network.sources), np.bincount(labels, network.sinks)
        cluster_mass = max(float(sources @ sinks) / max(sources.sum(), 1), 1)
        finest_mass = LUMP * float(network.capacities.mean()) / cluster_mass
        # A first guess: a tree holds three clusters, and half of the trees are full.
        share = min(3 * cluster_mass / max(sinks.sum(), 1), 1)
        trees = 4 * min(sources.sum() / finest_mass + 1, len(piece))
        self._pass_work = WORK_PER_ARC * trees * share * (2 * self._m + 8 * len(piece))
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
            for arcs in ledger.run(self._plan(len(ledger.plans), coarseness, finest_mass)):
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

    def _plan(self, done: int, coarseness: float, finest_mass: float) -> Plan:
        step = STEP / math.sqrt(2 * done + 1)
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
