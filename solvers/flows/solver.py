"""Steer the flow bound of one piece: how coarse each pass is, and when to mix the passes.

A coarser pass has fewer trees, each with more sources. It is quicker, but its loads come in lumps,
so the lengths must follow them more slowly.
"""

import math
from collections.abc import Iterator

from graphcert._support.budget import Budget
from graphcert.certificates.large.flows import Ledger
from graphcert.certificates.large.piece import Piece, PieceBound
from graphcert.graphs.routing import COVERINGS, MAX_MASS, Plan
from graphcert.solvers.flows.mixture import best_shares
from graphcert.solvers.flows.scale import Scale

# These are from a search over a power grid, a web of trust, a mesh, a grid and a geometric graph.
# At coarseness 1 a full tree sends one edge's capacity, with this first step and this reach.
STEP, REACH = 0.4, 0.12
# At coarseness c, the step is at most this multiple of the first level over c.
STEP_PER_LEVEL = 1.5
MAX_REACH, MAX_COARSENESS = 0.7, 1000.0
# The last trees of a covering find few sources left.
TREES_PER_FULL_TREE = 1.6
# Passes are as fine as leaves work for the first number. With fewer than the second it gives up.
WANTED_PASSES, FEWEST_PASSES = 12, 3
# After so many passes a group's own width costs more than the noise does, so groups shrink further.
FINE_PASSES = 12
MAX_PASSES = 50_000
# A batch should outweigh waking a thread and renewing each length, yet move the lengths little.
ARCS_PER_BATCH, ARCS_PER_BATCH_AND_EDGE, BATCHES_PER_STEP, MOST_BATCHES = 1e6, 24, 150, 96


class Flows:
    """Rounds of passes, each of which ends with a proved bound.

    Args:
        horizon: The work that it can expect in all.
    """

    def __init__(
        self, piece: Piece, scale: Scale, horizon: float, budget: Budget, seed: int
    ) -> None:
        self._piece, self._network, self._budget, self._seed = piece, scale.network, budget, seed
        self._horizon, self._m = horizon, len(scale.network.first)
        self._level = min(1 / scale.radius, 0.5) ** (1 / 3)
        self._finest_mass = float(scale.network.capacities.mean()) / max(scale.mass, 1)
        # An arc costs twice as much once the graph has outgrown the cache.
        self._arc_work = 1.5e-9 * (1 + 1.4 * self._m / (self._m + 5e5))
        trees = min(scale.network.sources.sum() / self._finest_mass + 1, len(piece))
        self._pass_work = self._arc_work * COVERINGS * TREES_PER_FULL_TREE * trees * scale.arcs
        self._coarseness, self._mixed = 1.0, 0
        self._adapt(0, 1.0)
        self._finished = self._pass_work > horizon / FEWEST_PASSES
        self._ledger: Ledger | None = None
        self._passes = self._route()

    @property
    def least_work(self) -> float:
        return math.inf if self._finished else self._pass_work + self._closing_work()

    def improve(self, work: float) -> PieceBound | None:
        budget, closing = self._budget, self._closing_work()
        end = budget.spent + work - closing
        for whole in self._passes:
            if budget.left < closing + whole * self._pass_work:
                break
            if whole and budget.spent + self._pass_work / 2 > end:
                break
        else:
            self._finished = True
        if self._ledger is None or len(self._ledger.plans) == self._mixed:
            return None
        budget.spent, self._mixed = budget.spent + closing, len(self._ledger.plans)
        return self._ledger.bound(best_shares(self._ledger))

    def _route(self) -> Iterator[bool]:
        """Pass after pass, saying now and then whether the last one is whole."""
        self._ledger = ledger = Ledger(self._piece, self._network, self._level, self._seed % 2**31)
        self._budget.spent += 1e-7 * self._m
        for done in range(MAX_PASSES):
            work, most = 0.0, self._horizon / FEWEST_PASSES
            for arcs in ledger.run(self._plan(done)):
                work += self._arc_work * arcs
                self._budget.spent += self._arc_work * arcs
                if work > most * max(1.5 * ledger.router.progress, 0.1) and done < FEWEST_PASSES:
                    # As edges shorten, the trees of a graph of small diameter take in all of it.
                    return
                if ledger.router.arcs > self._network.most_arcs:
                    return
                yield False
            self._pass_work = work
            self._adapt(done, 0.6)
            yield True

    def _adapt(self, done: int, boldness: float) -> None:
        """Move the coarseness towards that at which a pass takes its share of the work."""
        wanted = self._coarseness * (self._pass_work * WANTED_PASSES / self._horizon) ** boldness
        finest = min(1, FINE_PASSES / (1 + done))
        coarseness = min(max(wanted, finest), MAX_COARSENESS)
        self._pass_work *= max(self._coarseness, 1) / max(coarseness, 1)
        self._coarseness = coarseness

    def _plan(self, done: int) -> Plan:
        c = self._coarseness
        step = min(STEP, STEP_PER_LEVEL * self._level / c) / math.sqrt(COVERINGS * done + 1)
        per_batch = max(ARCS_PER_BATCH, ARCS_PER_BATCH_AND_EDGE * self._m)
        batches = min(self._pass_work / self._arc_work / per_batch, MOST_BATCHES)
        return Plan(
            step,
            min(REACH * math.sqrt(c), MAX_REACH),
            int(min(max(c * self._finest_mass, 1), MAX_MASS)),
            math.ceil(max(batches, BATCHES_PER_STEP * step)),
        )

    def _closing_work(self) -> float:
        """That of mixing the passes."""
        return 5e-3 + 1e-6 * min(self._m, 30_000) + 5e-8 * self._m
