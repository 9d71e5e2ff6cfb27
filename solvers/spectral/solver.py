"""Steer the spectral bound of one piece: how large its parts may be, and when to check it."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from numpy import float32

from graphcert._support.arrays import Ints
from graphcert._support.budget import Budget
from graphcert.certificates.closed_form.operators import MAX_CHOLESKY_NODES
from graphcert.certificates.large.piece import Piece, PieceBound
from graphcert.certificates.large.spectral import SpectralDual, row_sizes, spectral_bound
from graphcert.certificates.partition.primal import Vectors, row_products
from graphcert.problems.goal import Goal
from graphcert.solvers.low_rank.ascent import Ascent
from graphcert.solvers.spectral.blocks import Blocks
from graphcert.solvers.spectral.paths import Paths

# All constants are from a search over a voting, a collaboration and an LFR network.
STEP, MOMENTUM = 0.7, 0.85
# V, the paths and the blocks are made as large as leaves work for so many steps.
WANTED_STEPS = 260
LEAST_RANK, MAX_RANK, MAX_ENTRIES = 16, 256, 50_000_000
PATHS_PER_EDGE, MAX_PATHS, MAX_BLOCKS = 10, 4_000_000, 1500
FIRST_STEPS, FEWEST_STEPS, FIRST_POLISH, EXTRA_RANK = 24, 16, 10, 16
COARSEST_ACCURACY, FINEST_ACCURACY = 0.02, 2e-4


class Spectral:
    """Rounds of steps on V and the multipliers, each of which ends with a proved bound.

    Args:
        labels: Good clusters of the piece, from which V starts.
        horizon: The work that it can expect in all.
    """

    def __init__(
        self, piece: Piece, labels: Ints, horizon: float, budget: Budget, goal: Goal
    ) -> None:
        self._given, self._labels, self._budget, self._goal = piece, labels, budget, goal
        self._piece, self._unit, self._lift_unit = _of_moderate_size(piece)
        self._rng, self._sizes = np.random.default_rng(goal.seed), row_sizes(self._piece)
        self._n, self._m = len(piece), len(piece.edges.first)
        self._rank, self._n_blocks, self._n_paths = self._dimensions(horizon / WANTED_STEPS)
        self._steps, self._next_regroup, self._next_renewal = 0, 6, 10
        self._score, self._accuracy = piece.score(labels), COARSEST_ACCURACY
        self._pairs = self._m + len(piece.negative.first)

    @property
    def least_work(self) -> float:
        steps = FEWEST_STEPS if self._steps else FIRST_STEPS
        return steps * self._step_work() + self._closing_work() if self._m else math.inf

    def improve(self, work: float) -> PieceBound | None:
        if not self._steps:
            self._begin()
        budget, end = self._budget, self._budget.spent + work
        # The first paths make the steps dearer, but a bound from before them would mislead.
        earliest = max(self._steps + FEWEST_STEPS, FIRST_STEPS)
        while True:
            self._step()
            left = end - budget.spent if self._steps >= earliest else math.inf
            if min(left, budget.left / 1.1) < self._closing_work():
                return self._proved(self._polished_dual())

    def _dimensions(self, step_work: float) -> tuple[int, int, int]:
        """The columns of V, the blocks and the paths that a step of this much work allows."""
        n, m = self._n, self._m
        shares = np.bincount(self._labels, self._sizes) / self._sizes.sum()
        clusters = 1 / float(shares @ shares)
        wanted = min(32 + 4 * clusters, MAX_RANK, MAX_ENTRIES / n, n + 1)
        rank = 32 * math.ceil(wanted / 32)
        while rank > LEAST_RANK and _step_work(n, 3 * m, rank, 1) > step_work:
            rank -= 32 if rank > 32 else 16
        per_entry = _step_work(0, 0, rank, 1) - _step_work(0, 0, rank, 0)
        # Y ≥ 0 needs a dimension for each cluster, or V cannot meet it.
        blocks = min(math.sqrt(step_work / 6 / per_entry), MAX_BLOCKS, 1e8 / n, n)
        blocks = int(max(blocks, 1)) if clusters < rank else 1
        per_path = _step_work(n, 1, rank, 0) - _step_work(n, 0, rank, 0)
        paths = (step_work - _step_work(n, m, rank, blocks)) / per_path
        return rank, blocks, int(min(paths, PATHS_PER_EDGE * m, MAX_PATHS)) * (paths > m / 2)

    def _begin(self) -> None:
        piece, rng = self._piece, self._rng
        self._paths = Paths(piece.edges, len(piece.positive.first), self._sizes)
        self._blocks = Blocks(piece, self._sizes)
        V = rng.standard_normal((self._labels.max() + 1, self._rank), float32)[self._labels]
        V += rng.random(V.shape, float32) - float32(0.5)
        self._ascent = Ascent(partial(self._pull, follow=True), 1 / self._sizes, V, STEP, MOMENTUM)
        self._budget.spent += 6 * self._step_work()

    def _pull(self, V: Vectors, follow: bool) -> Vectors:
        total = self._blocks.product(V, follow)
        if follow:
            self._paths.follow(V)
        self._paths.add_product(V, total)
        return total

    def _step(self) -> None:
        self._steps += 1
        V, steps = self._ascent.vectors, self._steps
        if steps == self._next_regroup and self._n_blocks > 1:
            self._blocks.regroup(V, self._n_blocks, self._rng)
            self._next_regroup = int(2.5 * steps)
            self._budget.spent += self._n * self._n_blocks * (2e-9 + 2e-11 * self._rank)
        if steps == self._next_renewal and self._n_paths:
            room = max(self._n_paths - len(self._paths.amounts), self._n_paths // 8)
            self._paths.renew(V, room, int(self._rng.integers(2**31)))
            self._next_renewal, self._pairs = steps + 10 + steps // 8, self._paths.n_pairs
            self._budget.spent += (
                6e-8 * self._pairs + 4e-9 * min(room, 2 * self._m) * self._rank**0.5 * 4
            )
        self._ascent.step()
        self._budget.spent += self._step_work()

    def _polished_dual(self) -> SpectralDual:
        """The multipliers as they stand, with the D that suits them best.

        V itself answers multipliers that have since moved, so it would leave a large eigenvalue.
        """
        paths, blocks, V = self._paths, self._blocks, self._ascent.vectors
        paths.freeze()
        blocks.lift = (blocks.lift + blocks.lift.T) / 2
        if V.shape[1] > LEAST_RANK:
            V = np.hstack([V, (self._rng.random((self._n, EXTRA_RANK), float32) - 0.5) / 6])
        pull = partial(self._pull, follow=False)
        ascent = Ascent(pull, 1 / self._sizes, V, STEP, MOMENTUM)
        pause = self._goal.deadline.share(2 / 3)
        for _ in range(self._polishing_steps()):
            if pause.has_passed():
                break
            ascent.step()
        D = row_products(ascent.vectors, pull(ascent.vectors)).astype(np.float64)
        used = paths.amounts > 0
        amounts, lift = paths.amounts[used].astype(np.float64), blocks.lift.astype(np.float64)
        unit, nodes = self._unit, paths.nodes[used]
        return SpectralDual(nodes, unit * amounts, blocks.labels, self._lift_unit * lift, unit * D)

    def _proved(self, dual: SpectralDual) -> PieceBound:
        self._budget.spent += self._closing_work()
        bound = spectral_bound(
            self._given, dual, self._goal.seed, self._accuracy, self._goal.deadline
        )
        # An eigenvalue that is too coarse would give back much of what the next round gains.
        gap = (bound.upper - self._score) / self._unit / self._sizes.sum()
        self._accuracy = min(max(float(gap) / 20, FINEST_ACCURACY), self._accuracy)
        return bound

    def _polishing_steps(self) -> int:
        return FIRST_POLISH + self._steps // 5

    def _step_work(self) -> float:
        return _step_work(self._n, self._pairs, self._rank, self._n_blocks)

    def _closing_work(self) -> float:
        """That of polishing D and bounding the eigenvalue."""
        n, entries = self._n, self._n_blocks**2
        product = 1e-4 + 1e-8 * n + 1.2e-9 * self._pairs + 2e-10 * entries
        eigenvalue = 16 / math.sqrt(self._accuracy) * product
        if n <= MAX_CHOLESKY_NODES:
            eigenvalue = 1e-3 + 1e-10 * n**3 + 5e-10 * n * self._pairs
        return 0.7 * self._polishing_steps() * self._step_work() + 1.5e-7 * self._pairs + eigenvalue


def _of_moderate_size(piece: Piece) -> tuple[Piece, float, float]:
    """The piece with A, w and v scaled to suit single precision, and the units of A and of F."""
    w, v = piece.node_weights, piece.in_weights
    unit, w_unit, v_unit = (float(np.abs(x).max(initial=0)) or 1.0 for x in (piece.edges[2], w, v))
    lift_unit, scaled_w = unit / w_unit / v_unit, w / w_unit
    scaled = replace(
        piece,
        positive=piece.positive._replace(weights=piece.positive.weights / unit),
        negative=piece.negative._replace(weights=piece.negative.weights / unit),
        node_weights=scaled_w,
        in_weights=scaled_w if v is w else v / v_unit,
        penalty=piece.penalty / lift_unit,
    )
    return scaled, unit, lift_unit


def _step_work(n: int, pairs: int, rank: int, blocks: int) -> float:
    # A pair costs up to four times as much once V has outgrown the cache.
    size = (n * rank / 8e6) ** 2
    per_pair = (8e-9 + 1.2e-10 * rank) * (1 + 3 * size / (1 + size))
    return 2e-4 + n * rank * 1.5e-9 + pairs * per_pair + blocks**2 * (1.5e-9 + 2e-11 * rank)
